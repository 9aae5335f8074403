package mail

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// stale reports whether a notice that was held up would now mislead.
func (n *notice) stale(now time.Time) bool {
	switch n.News {
	case offered:
		return model.Passed(n.Entry.Hold.Expires, now)
	case proposed:
		return n.Booking.Proposal != nil && model.Passed(n.Booking.Proposal.Expires, now)
	case proofAsked:
		return model.Passed(n.Proof.LinkExpires(), now)
	case reminder:
		return model.Passed(n.Booking.Start, now)
	case reconfirm:
		return model.Passed(n.Booking.ReconfirmBy(), now) || booking.TooLateToAsk(n.Booking, now)
	default:
		return false
	}
}

func (n *notice) write(h *engine.Host) letter {
	w := newWriter(n, h)
	switch {
	case n.News == limitsReached:
		w.subject = "Some new guests now wait for approval"
		w.tell("New guests, or the guests at one network address, have booked more at %s than its limits let through at once.", h.Name)
		w.tell("Their further bookings keep their time, and wait for your yes. Those made on your booking page can also be confirmed by a link in the guest's e-mail.")
		w.tell("You are mailed at most %d of the others in an hour, so look at the desk for the rest.", perCrowdHourly)
		w.tell("If they are real, approve them all at once, or trust their network address. If not, cancel all that it made: %s/desk/waiting", h.URL)
	case n.News == proofAsked:
		w.proof()
	case n.ToHost && n.Session != nil:
		w.sessionForHost()
	case n.ToHost && len(n.Later) > 0:
		w.datesForHost()
	case n.ToHost:
		w.forHost()
	case len(n.Later) > 0:
		w.datesForGuest()
	case n.News == waitClosed:
		w.waitClosed()
	case n.Entry != nil && n.News == withdrawn:
		w.withdrawnOffer()
	case n.News == joined:
		w.joined()
	case n.Entry != nil:
		w.offer()
	default:
		w.forGuest()
	}
	return w.letter
}

// invite sends a booking along for a calendar, if the notice is one that does.
func (w *writer) invite(event ical.Event) {
	if w.News == closed || w.News == reassigned {
		event.Status = ical.Cancelled
	}
	if w.Invite {
		w.attach(event)
	}
}

func (w *writer) attach(event ical.Event) {
	if w.invitation == nil {
		w.invitation = &ical.Calendar{Method: ical.Request}
	}
	if event.Status == ical.Cancelled {
		w.invitation.Method = ical.Cancel
	}
	w.invitation.Events = append(w.invitation.Events, event)
}
