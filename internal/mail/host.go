package mail

import (
	"cmp"
	"time"

	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (w *writer) forHost() {
	b := w.Booking
	word, start := w.hostNews()
	w.headline(word, b.ServiceName+" for "+bookedName(b), start)
	w.inviteHost()
	// They keep no details of a guest who is now someone else's.
	if w.News == reassigned {
		return
	}
	w.terms(b.Deal)
	w.guestsDetails()
	if question, _ := b.Question(); w.h.Kind == host.Person && question != "" {
		w.say("Only your signature says yes. Answer in your key app (pencil me).")
	} else if w.h.Kind != host.Person {
		w.say("At the desk: %s", w.deskLink())
	}
}

// bookedName names whom a booking is for.
func bookedName(b *model.Booking) string { return cmp.Or(b.BookedFor().Name, b.Contact.Name) }

func (w *writer) deskLink() string { return w.h.URL + "/desk/bookings/" + w.Booking.ID }

// knownStart is the booking's start or, for someone who no longer has it, the one at which they did.
func (n *notice) knownStart() time.Time {
	if n.News == reassigned {
		return cmp.Or(n.Was, n.Booking.Start)
	}
	return n.Booking.Start
}

// hostNews says what happened, and returns the word or two that head the subject, with the time that it is about.
func (w *writer) hostNews() (word string, start time.Time) {
	b := w.Booking
	switch question, _ := b.Question(); {
	case w.News == reassigned:
		start = w.knownStart()
		w.say("The booking of %s for %s on %s has gone to someone else.", b.ServiceName, bookedName(b), w.at(start))
		return "No longer yours", start
	case w.News == closed:
		w.say("This booking is off: %s.", b.Refusal.Words(w.h.Name))
		w.fact("Message", b.Refusal.Message)
		if b.CancelledLate() {
			w.say("This was a late cancellation.")
		}
		return endings[b.Status], b.Start
	case w.News == offerDeclined:
		w.say("The guest said no to your offer of %s.", w.at(b.DeclinedChange.Start))
		w.fact("Message", b.DeclinedChange.Refusal.Message)
		w.afterOffer()
		return "Offer declined", b.Start
	case w.News == offerLapsed:
		w.say("The guest did not answer your offer of %s in time.", w.at(b.DeclinedChange.Start))
		w.afterOffer()
		return "Offer lapsed", b.Start
	case question == model.AskBooking:
		w.say("This request waits for your answer until %s.", w.at(b.AnswerBy))
		return "Please answer", b.Start
	case question != "" && len(b.Changes()) > 0:
		asked := b.Changes()[0]
		w.say("The guest asks to change this booking to %s. That waits for your answer until %s.", w.slot(asked.Slot()), w.at(asked.Expires))
		w.otherOrder(asked.Terms)
		return "Please answer", asked.Start
	case w.News == changed:
		w.say("This booking has changed.")
		w.swap = b.InsteadOf(b.WasWith)
		w.newResources()
		return "Changed", b.Start
	}
	w.say("%s has a new booking.", w.h.Name)
	return "Booked", b.Start
}

// otherOrder lists what a change that is asked for alters, besides the time.
func (w *writer) otherOrder(asked model.Terms) {
	b := w.Booking
	if asked.ServiceName != b.ServiceName {
		w.fact("It would be", asked.ServiceName)
	}
	w.fact("It would be with", asked.InsteadOf(b.ResourceName))
	if total := asked.Pricing.Total; total != nil && !booking.SamePrice(asked, b.Terms) {
		w.fact("It would cost", total.String())
	}
}

// afterOffer tells the host how a booking stands once their offer is gone.
func (w *writer) afterOffer() {
	if b := w.Booking; b.Status == schcp.StatusPendingHost {
		w.say("Their request waits for your answer until %s.", w.at(b.AnswerBy))
	} else {
		w.say("The booking stays as it was.")
	}
}

func (w *writer) guestsDetails() {
	b := w.Booking
	w.say("The guest gave:")
	w.fact("Name", b.Contact.Name)
	w.fact("E-mail", b.Contact.Email)
	w.fact("Phone", b.Contact.Phone)
	w.fact("Notes", b.Notes)
	w.replyTo = b.Contact.Email
}

func (w *writer) inviteHost() {
	b := w.Booking
	event := calendars.EventOf(w.h.Definition, b)
	if start := w.knownStart(); w.News == reassigned {
		event.Start, event.End, event.Description, event.Location = start, start.Add(b.End.Sub(b.Start)), "", ""
	}
	w.invite(event)
}
