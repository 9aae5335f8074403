package page

import (
	"net/http"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// takeHold holds the chosen time, and sends the visitor on to type their details.
func (v *visit) takeHold(s *host.Service, c pagelink.Choice) error {
	who, err := v.sender()
	if err != nil {
		return err
	}
	if s.Place != host.PlaceHost {
		v.remember()
	}
	v.back = v.otherTimes(c)
	place, err := v.place(s)
	var hold *model.Hold
	if err == nil {
		hold, err = v.holdInstead(who, c, place)
	}
	switch refusal := refusalIn(err); {
	case err == nil:
		return v.goTo(pagelink.Hold.Path(v.h, hold.ID))
	case refusal == nil:
	case noHoldToBeHad(err) && !v.holdsSome(who, c.Service):
		return v.goTo(unheldPath(c))
	case refusal.Code == schcp.CodeSlotUnavailable:
		return v.showTimes(s, c, http.StatusConflict, timeGone)
	case refusal.Code == schcp.CodeInvalidRequest:
		return v.showAgain(s, c, http.StatusBadRequest, sentence(refusal.Detail))
	}
	return err
}

// heldBy lists what a browser holds of a service.
func (v *visit) heldBy(who model.Requester, service string) ([]*model.Hold, error) {
	if who.Guest == "" {
		return nil, nil
	}
	return v.as(who).Holds(v.ctx, service)
}

// holdInstead takes a hold in place of the browser's others of that service: someone
// who went back for another time does not want both.
func (v *visit) holdInstead(who model.Requester, c pagelink.Choice, place *schcp.Place) (*model.Hold, error) {
	ask := v.askFor(c, place)
	holds, err := v.heldBy(who, c.Service)
	if err != nil {
		return nil, err
	}
	for _, hold := range holds {
		if v.isFor(hold, ask) {
			return hold, nil
		}
	}
	var where string
	if place != nil {
		where = place.String()
	}
	return v.as(who, "hold", v.form.Get("key"), c.Path(), where).HoldInstead(v.ctx, ask)
}

// isFor reports whether a hold is just what is asked for.
func (v *visit) isFor(hold *model.Hold, ask booking.Ask) bool {
	s, had := v.h.Service(ask.Service), v.askFor(v.choiceOf(hold.Terms), hold.Place)
	return had.Start.Equal(ask.Start) && had.End.Equal(ask.End) && had.Resource == ask.Resource &&
		(ask.Location == "" || ask.Location == had.Location) && schcp.SamePlace(had.Place, ask.Place) &&
		hold.PartySize == max(ask.PartySize, s.Party.Min)
}

// heldOrder reads the order of the hold whose private link the path is.
func (v *visit) heldOrder() (order, error) {
	hold, err := linked[*model.Hold](v, pagelink.Hold)
	if err != nil {
		return order{}, err
	}
	o := v.orderOf(hold)
	v.back = v.otherTimes(o.choice)
	return o, nil
}

func (v *visit) orderOf(hold *model.Hold) order {
	return order{who: hold.Requester, choice: v.choiceOf(hold.Terms), terms: hold.Terms, admission: hold.Admission, path: pagelink.Hold.Path(v.h, hold.ID), hold: hold}
}

func (v *visit) showHold() error {
	o, err := v.heldOrder()
	if err != nil {
		return err
	}
	return v.showHeld(o)
}

// showHeld shows the details form, or what has become of its hold.
func (v *visit) showHeld(o order) error {
	switch o.hold.Status {
	case schcp.HoldBooked:
		return v.goTo(pagelink.Booking.Path(v.h, o.hold.BookingID))
	case schcp.HoldReleased:
		const title = "This time is no longer held"
		return v.show(http.StatusGone, title, v.problemPage(title, "You let it go, or chose another. Nothing was booked at this time."))
	}
	return v.showDetails(o, http.StatusOK, "")
}

// confirm answers the details form of a hold.
func (v *visit) confirm() error {
	o, err := v.heldOrder()
	switch {
	case err != nil:
		return err
	case o.hold.Status == schcp.HoldBooked && (web.Showing(v.r) || v.form.Has("other")):
		return v.showHeld(o)
	case o.hold.Status == schcp.HoldBooked:
		return v.answerBooked(o.who, o.hold.BookingID)
	case o.hold.Status == schcp.HoldReleased && web.InPlace(v.r):
		return v.goTo(o.path)
	case o.hold.Status == schcp.HoldReleased && !v.form.Has("other"):
		v.remember()
		return v.showHeld(o)
	}
	return v.answerDetails(o)
}
