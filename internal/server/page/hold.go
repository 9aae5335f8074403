package page

import (
	"net/http"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/pagelink"
	"github.com/pencil-scheduling/pencil/internal/timeline"
	"github.com/pencil-scheduling/pencil/schcp"
)

// takeHold holds the chosen time, and sends the visitor on to type their details.
func (v *visit) takeHold() error {
	s, c, err := v.choice()
	if err != nil {
		return err
	}
	who, err := v.sender()
	if err != nil {
		return err
	}
	if c.Start.IsZero() {
		return v.showTimes(s, c, http.StatusBadRequest, "Please choose a time.")
	}
	place, err := v.place(s)
	var hold *model.Hold
	if err == nil {
		hold, err = v.holdInstead(who, c, place)
	}
	switch refusal := refusalIn(err); {
	case err == nil:
		v.setCookie(heldCookie, hold.ID, s.Hold)
		return v.goTo(pagelink.Hold.Path(v.h, hold.ID))
	case refusal == nil:
	case refusal.Code == schcp.CodeSlotUnavailable:
		return v.showTimes(s, c, http.StatusConflict, timeGone)
	case refusal.Code == schcp.CodeInvalidRequest && s.Place != host.PlaceHost:
		return v.showChosen(s, c, http.StatusBadRequest, sentence(refusal.Detail))
	}
	return err
}

// holdInstead takes a hold in place of the browser's last of that service: someone
// who went back for another time does not want both.
func (v *visit) holdInstead(who model.Requester, c pagelink.Choice, place *schcp.Place) (*model.Hold, error) {
	if last := v.held(); last != nil && last.Service == c.Service {
		if ask := v.askFor(c, place); v.isFor(last, ask) {
			return last, nil
		}
		if _, err := v.as(who).Release(v.ctx, last.ID); err != nil && refusalIn(err) == nil {
			return nil, err
		}
	}
	var where string
	if place != nil {
		where = place.String()
	}
	return v.as(who, "hold", v.form.Get("key"), c.Path(), where).Hold(v.ctx, v.askFor(c, place))
}

func (v *visit) askFor(c pagelink.Choice, place *schcp.Place) booking.Ask {
	ask := booking.Ask{Service: c.Service, Start: c.Start, Resource: c.Resource, Location: c.Location, PartySize: c.Party, Place: place}
	if end := availability.EndAfter(v.h.Definition, v.h.Service(c.Service), timeline.Of(c.Start), c.Length); c.Length > 0 && end != 0 {
		ask.End = end.Time()
	}
	return ask
}

// choiceOf is what asks for some terms again.
func (v *visit) choiceOf(t model.Terms) pagelink.Choice {
	c := pagelink.Choice{Service: t.Service, Start: t.Start, Location: t.Location}
	if t.Chosen {
		c.Resource = t.Resource
	}
	if s := v.h.Service(t.Service); s != nil {
		if t.PartySize != s.Party.Min {
			c.Party = t.PartySize
		}
		if span := t.Span(); s.Length.Variable() {
			c.Length = availability.Request{Service: s.ID, Start: span.Start, End: span.End}.Length(v.h.Definition)
		}
	}
	return c
}

// isFor reports whether a hold is just what is asked for.
func (v *visit) isFor(hold *model.Hold, ask booking.Ask) bool {
	s, had := v.h.Service(ask.Service), v.askFor(v.choiceOf(hold.Terms), hold.Place)
	return had.Start.Equal(ask.Start) && had.End.Equal(ask.End) && had.Resource == ask.Resource &&
		(ask.Location == "" || ask.Location == had.Location) && schcp.SamePlace(had.Place, ask.Place) &&
		hold.PartySize == max(ask.PartySize, s.Party.Min)
}

func (v *visit) showHold() error {
	hold, err := linked[*model.Hold](v, pagelink.Hold)
	if err != nil {
		return err
	}
	return v.showDetails(hold, http.StatusOK, "")
}

func (v *visit) showDetails(hold *model.Hold, status int, problem string) error {
	switch hold.Status {
	case schcp.HoldBooked:
		return v.goTo(pagelink.Booking.Path(v.h, hold.BookingID))
	case schcp.HoldReleased:
		v.back = v.otherTimes(v.choiceOf(hold.Terms))
		const title = "This time is no longer held"
		return v.show(http.StatusGone, title, v.problemPage(title, "You let it go, or chose another. Nothing was booked at this time."))
	default:
		return v.show(status, "Your details", v.detailsPage(hold, problem))
	}
}

// confirm books a hold. The engine answers a hold that is already booked with its booking.
func (v *visit) confirm() error {
	hold, err := linked[*model.Hold](v, pagelink.Hold)
	if err != nil {
		return err
	}
	if hold.Status == schcp.HoldBooked || hold.Status == schcp.HoldReleased {
		return v.showDetails(hold, http.StatusOK, "")
	}
	v.back = v.otherTimes(v.choiceOf(hold.Terms))
	details, err := v.details()
	if err == nil && !hold.Active() {
		// Someone who typed slowly still gets the time, if it is free and on the terms that they read.
		read := v.termsText(hold.Terms, nil)
		again, err := v.as(hold.Requester, "again", hold.ID).Hold(v.ctx, v.askFor(v.choiceOf(hold.Terms), hold.Place))
		if refusal := refusalIn(err); refusal != nil && refusal.Code == schcp.CodeSlotUnavailable {
			const title = "That time has gone"
			return v.show(http.StatusConflict, title, v.problemPage(title, "Your hold ran out, and the time is no longer free. Nothing was booked."))
		} else if err != nil {
			return err
		}
		if hold = again; v.termsText(hold.Terms, nil) != read {
			return v.showDetails(hold, http.StatusConflict, "Your hold ran out, and the terms have changed since. Please read them again.")
		}
	}
	var b *model.Booking
	if err == nil {
		b, err = v.as(hold.Requester).Confirm(v.ctx, engine.Confirm{HoldID: hold.ID, Details: details})
	}
	if refusal := refusalIn(err); refusal != nil && refusal.Code == schcp.CodeInvalidRequest {
		return v.showDetails(hold, http.StatusBadRequest, sentence(refusal.Detail))
	} else if err != nil {
		return err
	}
	return v.goTo(pagelink.Booking.Path(v.h, b.ID))
}

func (v *visit) release() error {
	hold, err := linked[*model.Hold](v, pagelink.Hold)
	if err != nil {
		return err
	}
	if hold.Status == schcp.HoldBooked {
		return v.showDetails(hold, http.StatusOK, "")
	}
	if _, err := v.as(hold.Requester).Release(v.ctx, hold.ID); err != nil {
		return err
	}
	return v.goTo(v.otherTimes(v.choiceOf(hold.Terms)))
}

func (v *visit) secondsLeft(until time.Time) int { return int(until.Sub(v.now).Seconds()) }

// place reads where a service is wanted, unless that is the host's own.
func (v *visit) place(s *host.Service) (*schcp.Place, error) {
	if s.Place == host.PlaceHost {
		return nil, nil
	}
	place := &schcp.Place{Address: v.line("address"), PostalCode: v.line("postal_code"), Country: strings.ToUpper(v.line("country"))}
	if place.Address == "" {
		return nil, booking.Invalid("address", "please say where")
	}
	_, err := schcp.Encode(place)
	return place, err
}

func (v *visit) country(s *host.Service) string {
	if s.Area != nil && !v.form.Has("country") {
		return s.Area.Country
	}
	return v.line("country")
}
