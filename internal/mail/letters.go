package mail

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/text/localtime"
	"github.com/pencil-scheduling/pencil/schcp"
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
	w := writer{notice: n, h: h, zone: h.Timezone}
	switch {
	case n.News == limitsReached:
		w.subject = "Some new guests now wait for approval"
		w.say("New guests, or the guests at one network address, have booked more at %s than its limits let through at once.", h.Name)
		w.say("Their further bookings keep their time, and wait for your yes. Those made on your booking page can also be confirmed by a link in the guest's e-mail.")
		w.say("You are mailed at most %d of the others in an hour, so look at the desk for the rest.", perCrowdHourly)
		w.say("If they are real, approve them all at once, or trust their network address. If not, cancel all that it made: %s/desk/waiting", h.URL)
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

// writer puts a notice into words.
type writer struct {
	*notice
	letter
	h *engine.Host
	// zone is the reader's.
	zone string
	// swap is set if the news is that someone else has the booking, or would.
	swap string
}

// say adds a paragraph.
func (w *writer) say(format string, args ...any) {
	if len(w.lines) > 0 {
		w.lines = append(w.lines, "")
	}
	w.lines = append(w.lines, fmt.Sprintf(format, args...))
}

// fact adds a line to the last paragraph, if there is a value.
func (w *writer) fact(label, value string) {
	if value != "" {
		w.lines = append(w.lines, label+": "+strings.ReplaceAll(value, "\n", "\n    "))
	}
}

func (w *writer) at(t time.Time) string { return localtime.At(t, w.zone) }

func (w *writer) slot(slot schcp.Slot) string { return localtime.Slot(slot, w.zone) }

func (w *writer) headline(word, what string, start time.Time) {
	w.subject = word + ": " + what + ", " + w.briefly(start)
}

func (w *writer) briefly(t time.Time) string {
	return t.In(cmp.Or(host.LoadZone(w.zone), w.h.Zone)).Format("Mon 2 Jan, 15:04 MST")
}

// terms lists what was agreed, in the host's words only.
func (w *writer) terms(deal model.Deal) {
	t := deal.Terms
	w.what(t)
	w.fact("With", cmp.Or(w.swap, deal.With(w.h.Definition)))
	w.fact("When", w.slot(t.Slot()))
	if w.zone != w.h.Timezone {
		w.fact("For "+w.h.Name, localtime.Slot(t.Slot(), w.h.Timezone))
	}
	if !w.Was.IsZero() && !w.Was.Equal(t.Start) {
		w.fact("Instead of", w.at(w.Was))
	}
	w.whereAndWho(t)
	w.price(t)
}

// what begins the paragraph of the terms.
func (w *writer) what(t model.Terms) {
	w.say("What: %s", t.ServiceName)
	w.fact("For", w.forWhom())
}

func (w *writer) whereAndWho(t model.Terms) {
	if t.Place != nil && !w.ToHost {
		w.fact("Where", "the place that you gave")
	} else {
		w.fact("Where", t.Where(w.h.Definition, locale.Locale{}))
	}
	if t.PartySize > 1 {
		w.fact("People", fmt.Sprint(t.PartySize))
	}
}

func (w *writer) price(t model.Terms) {
	if t.Pricing.Total != nil {
		w.fact("Price", t.Pricing.Total.String())
	}
}

// newResources names whom a changed booking has gone to, also where the guest had no
// choice. A room or equipment is news only if the time is not.
func (w *writer) newResources() {
	for _, id := range w.Booking.MovedTo {
		switch r := w.h.Resource(id); {
		case r == nil || id == host.SelfResource:
		case id == w.Booking.Resource && w.swap != "":
			// The terms say it.
		case r.Type == host.Staff:
			w.fact("Now with", r.Name)
		case w.Was.IsZero():
			w.fact("Now using", r.Name)
		}
	}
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

// endings head the notice of a booking that will not happen.
var endings = map[schcp.Status]string{schcp.StatusCancelled: "Cancelled", schcp.StatusDeclined: "Declined", schcp.StatusExpired: "Lapsed"}
