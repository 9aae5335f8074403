package mail

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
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
	case reminder:
		return model.Passed(n.Booking.Start, now)
	case reconfirm:
		return model.Passed(n.Booking.ReconfirmBy(), now) || booking.TooLateToAsk(n.Booking, now)
	default:
		return false
	}
}

func (n *notice) write(h *engine.Host, to string) letter {
	w := writer{notice: n, h: h, zone: h.Timezone}
	w.to = to
	switch {
	case n.News == limitsReached:
		w.subject = "Some new guests now wait for approval"
		w.say("New guests, or the guests at one network address, have booked more at %s than its limits let through at once.", h.Name)
		w.say("Their further bookings keep their time, and wait for your yes. Those made on your booking page can also be confirmed by a link in the guest's e-mail.")
		w.say("You are mailed at most %d of the others in an hour, so look at the desk for the rest.", perCrowdHourly)
		w.say("If they are real, approve them all at once, or trust their network address. If not, cancel all that it made: %s/desk/waiting", h.URL)
	case n.ToHost:
		w.forHost()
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
	w.subject = word + ": " + what + ", " + start.In(cmp.Or(host.LoadZone(w.zone), w.h.Zone)).Format("Mon 2 Jan, 15:04 MST")
}

// terms lists what was agreed, in the host's words only.
func (w *writer) terms(t model.Terms) {
	w.say("What: %s", t.ServiceName)
	w.fact("With", cmp.Or(w.swap, t.ResourceName))
	w.fact("When", w.slot(t.Slot()))
	if w.zone != w.h.Timezone {
		w.fact("For "+w.h.Name, localtime.Slot(t.Slot(), w.h.Timezone))
	}
	if !w.Was.IsZero() {
		w.fact("Instead of", w.at(w.Was))
	}
	if t.Place != nil && !w.ToHost {
		w.fact("Where", "the place that you gave")
	} else {
		w.fact("Where", t.Where(w.h.Definition))
	}
	if t.PartySize > 1 {
		w.fact("People", fmt.Sprint(t.PartySize))
	}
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

func (w *writer) invite(event ical.Event) {
	if !w.Invite {
		return
	}
	method := ical.Request
	if w.News == closed || w.News == reassigned {
		method, event.Status = ical.Cancel, ical.Cancelled
	}
	event.Attendee = ical.Person{Email: w.to}
	w.invitation = &ical.Calendar{Method: method, Events: []ical.Event{event}}
}

// endings head the notice of a booking that will not happen.
var endings = map[schcp.Status]string{schcp.StatusCancelled: "Cancelled", schcp.StatusDeclined: "Declined", schcp.StatusExpired: "Lapsed"}

func (w *writer) forHost() {
	b := w.Booking
	what, start := b.ServiceName+" for "+b.Contact.Name, b.Start
	question, _ := b.Question()
	switch {
	case w.News == reassigned:
		// They keep no details of a guest who is now someone else's.
		start = cmp.Or(w.Was, start)
		w.headline("No longer yours", what, start)
		w.say("The booking of %s on %s has gone to someone else.", what, w.at(start))
		event := calendars.EventOf(w.h.Definition, b)
		event.Start, event.End, event.Description, event.Location = start, start.Add(b.End.Sub(b.Start)), "", ""
		w.invite(event)
		return
	case w.News == closed:
		w.headline(endings[b.Status], what, start)
		w.say("This booking is off: %s.", b.Refusal.Words(w.h.Name))
		w.fact("Message", b.Refusal.Message)
	case w.News == offerDeclined:
		w.headline("Offer declined", what, start)
		w.say("The guest said no to your offer of %s.", w.at(b.DeclinedChange.Start))
		w.fact("Message", b.DeclinedChange.Refusal.Message)
		w.afterOffer()
	case w.News == offerLapsed:
		w.headline("Offer lapsed", what, start)
		w.say("The guest did not answer your offer of %s in time.", w.at(b.DeclinedChange.Start))
		w.afterOffer()
	case question == model.AskBooking:
		w.headline("Please answer", what, start)
		w.say("This request waits for your answer until %s.", w.at(b.AnswerBy))
	case question != "" && len(b.Changes()) > 0:
		asked := b.Changes()[0]
		w.headline("Please answer", what, asked.Start)
		w.say("The guest asks to change this booking to %s. That waits for your answer until %s.", w.slot(asked.Slot()), w.at(asked.Expires))
	case w.News == changed:
		w.headline("Changed", what, start)
		w.say("This booking has changed.")
		w.newResources()
	default:
		w.headline("Booked", what, start)
		w.say("%s has a new booking.", w.h.Name)
	}
	w.terms(b.Terms)
	w.say("The guest gave:")
	w.fact("Name", b.Contact.Name)
	w.fact("E-mail", b.Contact.Email)
	w.fact("Phone", b.Contact.Phone)
	w.fact("Notes", b.Notes)
	if w.h.Kind == host.Person && question != "" {
		w.say("Only your signature says yes. Answer in your key app (pencil me).")
	} else if w.h.Kind != host.Person {
		w.say("At the desk: %s/desk/bookings/%s", w.h.URL, b.ID)
	}
	w.replyTo = b.Contact.Email
	w.invite(calendars.EventOf(w.h.Definition, b))
}

// afterOffer tells the host how a booking stands once their offer is gone.
func (w *writer) afterOffer() {
	if b := w.Booking; b.Status == schcp.StatusPendingHost {
		w.say("Their request waits for your answer until %s.", w.at(b.AnswerBy))
	} else {
		w.say("The booking stays as it was.")
	}
}
