package page

import (
	"net/http"
	"slices"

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
		v.saveTyped()
	}
	if v.needsProof(s) {
		return v.Redirect(v.proofPath(s.ID, c.Query()))
	}
	v.Back = v.otherTimes(c)
	place, err := v.place(s)
	var hold *model.Hold
	if err == nil {
		hold, err = v.holdInstead(who, c, place)
	}
	switch {
	case err == nil:
		return v.Redirect(v.orderOf(hold, c).path)
	case web.Refused(err, schcp.CodeLimited) && !v.holdsSome(who, c.Service):
		return v.Redirect(unheldPath(c))
	case web.Refused(err, schcp.CodeSlotUnavailable):
		v.refuseGoneTime()
		return v.showTimes(s, c)
	case web.Refused(err, schcp.CodeInvalidRequest):
		v.Fail(err)
		return v.showChoice(s, c)
	}
	return err
}

// heldBy lists what a browser holds of a service.
func (v *visit) heldBy(who model.Requester, service string) ([]*model.Hold, error) {
	if who.Guest == "" {
		return nil, nil
	}
	return v.as(who).Holds(v.Ctx, service)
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
		if v.isFor(hold, ask) && hold.Mailbox == who.Mailbox {
			return hold, nil
		}
	}
	var where string
	if place != nil {
		where = place.String()
	}
	return v.as(who, "hold", v.Form.Get("key"), c.Path(), where).HoldInstead(v.Ctx, ask)
}

// isFor reports whether a hold is just what is asked for.
func (v *visit) isFor(hold *model.Hold, ask booking.Ask) bool {
	s, had := v.Host.Service(ask.Service), v.askFor(v.choiceOf(hold.Terms), hold.Place)
	return had.Start.Equal(ask.Start) && had.End.Equal(ask.End) && had.Resource == ask.Resource && slices.Equal(had.Addons, ask.Addons) &&
		(ask.Location == "" || ask.Location == had.Location) && schcp.SamePlace(had.Place, ask.Place) &&
		hold.PartySize == max(ask.PartySize, s.Party.Min)
}

// onHold serves a hold's private link.
func onHold(serve func(*visit, order) error) func(*visit) error {
	return onLink(pagelink.Hold, func(v *visit, hold *model.Hold) error {
		asked, err := pagelink.ParseChoice(v.Host, hold.Service, v.Query)
		if err != nil {
			return err
		}
		o := v.orderOf(hold, asked)
		v.Back = v.otherTimes(o.choice)
		return serve(v, o)
	})
}

// orderOf repeats a hold as a choice does. The hold is of the first date alone, so its path carries the rest.
func (v *visit) orderOf(hold *model.Hold, repeated pagelink.Choice) order {
	repeat := pagelink.Choice{Dates: repeated.Dates, Weeks: repeated.Weeks}
	o := order{
		who: hold.Requester, choice: v.choiceOf(hold.Terms), deal: hold.Deal, hold: hold,
		path: pagelink.WithQuery(pagelink.Hold.Path(v.Host, hold.ID), repeat.Query()),
	}
	o.choice.Dates, o.choice.Weeks = repeat.Dates, repeat.Weeks
	return o
}

// showHeld shows the details form, or what has become of its hold.
func (v *visit) showHeld(o order) error {
	switch o.hold.Status {
	case schcp.HoldBooked:
		return v.Redirect(pagelink.Booking.Path(v.Host, o.hold.BookingID))
	case schcp.HoldReleased:
		return v.RenderProblem(web.Problem{
			Status: http.StatusGone, Title: v.T("This time is no longer held"), Text: v.T("You let it go, or chose another. Nothing was booked at this time."),
		})
	}
	return v.showDetails(o)
}

// answerHeld answers the details form of a hold.
func (v *visit) answerHeld(o order) error {
	switch {
	case o.hold.Status == schcp.HoldBooked && (web.Showing(v.R) || v.Form.Has("other")):
		return v.showHeld(o)
	case o.hold.Status == schcp.HoldBooked:
		return v.answerBooked(o.who, o.hold.BookingID)
	case o.hold.Status == schcp.HoldReleased && web.InPlace(v.R):
		return v.Redirect(o.path)
	case o.hold.Status == schcp.HoldReleased && !v.Form.Has("other"):
		v.saveTyped()
		return v.showHeld(o)
	}
	return v.answerDetails(o)
}
