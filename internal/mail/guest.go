package mail

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A guest's address may be a stranger's. So these letters repeat nothing that the
// guest typed: no name, note, reply, place, title or message. Only forWhom makes an exception.

func (w *writer) forGuest() {
	b, name := w.Booking, w.h.Name
	w.zone = cmp.Or(b.Zone, w.zone)
	deal := b.Deal
	if w.News == proposed && b.Proposal != nil {
		deal, w.Was = b.Proposal.Deal, b.Start
		w.swap = deal.InsteadOf(b.ResourceName)
	} else if w.News == changed {
		w.swap = deal.InsteadOf(b.WasWith)
	}
	w.headline(w.guestNews(), b.ServiceName+" at "+name, deal.Start)
	if w.News == linkReplaced {
		w.say("For safety, %s has replaced its private links. The one in earlier messages no longer works.", name)
	}
	w.terms(deal)
	w.goodToKnow()
	w.cancellation(deal.Terms)
	w.askedToReconfirm()
	link := w.privateLink()
	switch {
	case w.News == closed && b.Door != model.DoorSchCP:
		w.say("To book another time:\n%s", w.h.URL+pagelink.Choice{Service: b.Service}.Path())
	case w.News == closed:
	case b.Door == model.DoorSchCP:
		w.say("To answer, move or cancel, ask the assistant that booked this.")
	case b.Door == model.DoorDesk:
		w.say("To move or cancel, contact %s. To see the booking:\n%s", name, link)
	case w.News == proposed:
		w.say("Accept or decline it at this private link:\n%s", link)
	case w.News == reconfirm:
		w.say("Reconfirm, move or cancel it at this private link:\n%s", link)
	default:
		w.say("See, move or cancel it at this private link:\n%s", link)
	}
	w.sign()
	w.inviteGuest()
}

// privateLink is empty for a booking that is off, or that only its agent may change.
func (w *writer) privateLink() string {
	if w.News == closed || w.Booking.Door == model.DoorSchCP {
		return ""
	}
	return w.h.URL + pagelink.Booking.Path(w.h, w.Booking.ID)
}

func (w *writer) inviteGuest() {
	b := *w.Booking
	b.For, b.Extra = w.forWhom(), nil
	event := calendars.GuestEventOf(w.h.Definition, &b, w.privateLink())
	if b.Place != nil {
		event.Location = ""
	}
	w.invite(event)
}

// plainName has no room for an address, a number or a sentence.
var plainName = regexp.MustCompile(`^[\p{L}\p{M}'’-]{1,20}( [\p{L}\p{M}'’-]{1,20}){0,3}$`)

// forWhom names the someone else that a booking is for. A mailbox that may be a stranger's gets only a plain name.
func (w *writer) forWhom() string {
	var who model.Requester
	var name string
	if w.Booking != nil {
		who, name = w.Booking.Requester, w.Booking.BookedFor().Name
	} else {
		who, name = w.Entry.Requester, w.Entry.BookedFor().Name
	}
	name = strings.TrimSpace(name)
	if name == "" || w.ToHost || who.Door == model.DoorDesk || who.Mailbox != "" || plainName.MatchString(name) {
		return name
	}
	return "someone else"
}

func (w *writer) goodToKnow() {
	w.fact("Join at", w.Booking.JoinURL(w.h.Definition))
	w.fact("Good to know", w.Booking.Instructions(w.h.Definition, locale.Locale{}))
}

// cancellation gives the host's terms while a booking stands, and after it has been cancelled late.
func (w *writer) cancellation(t model.Terms) {
	late := w.Booking != nil && w.Booking.CancelledLate()
	switch {
	case t.Cancellation == model.Cancellation{} || w.News == closed && !late:
		return
	case late:
		w.say("You cancelled with less than %s of notice, which is late.", t.Cancellation.Notice.Words())
	case t.Cancellation.Notice > 0:
		w.say("Cancelling with less than %s of notice is late.", t.Cancellation.Notice.Words())
	default:
		w.say("If you cancel:")
	}
	w.fact("The terms of "+w.h.Name, t.Cancellation.Terms)
}

func (w *writer) askedToReconfirm() {
	b := w.Booking
	if b.Door == model.DoorPage && b.Status.Live() && !b.AskReconfirmAt.IsZero() && w.News != proposed {
		w.say("You will be asked by e-mail whether you are still coming. You must then answer by %s, or the booking is released.", w.at(b.ReconfirmBy()))
	}
}

// guestNews says what happened, and returns the word or two that head the subject.
func (w *writer) guestNews() string {
	b, name := w.Booking, w.h.Name
	switch {
	case w.Session != nil:
		return w.seatNews()
	case w.News == closed:
		w.say("Your booking at %s is off. %s", name, b.WhyOff(locale.Locale{}, name))
		w.hostsWords(b.Refusal)
		return endings[b.Status]
	case w.News == linkReplaced && b.Status == schcp.StatusConfirmed:
		w.say("Your booking at %s stands.", name)
		return "New link"
	case w.News == reminder:
		w.say("This is a reminder of your booking at %s.", name)
		return "Reminder"
	case w.News == reconfirm:
		w.say("%s asks whether you are still coming. Reconfirm by %s, or the booking is released.", name, w.at(b.ReconfirmBy()))
		return "Please reconfirm"
	case w.News == moveRefused || w.News == offerLapsed:
		w.say("Your booking at %s was not changed to %s. It stays as it was.", name, w.at(b.DeclinedChange.Start))
		w.hostsWords(&b.DeclinedChange.Refusal)
		return "Not moved"
	case w.News == proposed && b.Proposal != nil:
		w.say("%s proposes %s instead, and waits for your answer until %s.", name, w.slot(b.Proposal.Slot()), w.at(b.Proposal.Expires))
		w.fact(name+" wrote", b.Proposal.Answer.Message)
		return "Another time proposed"
	case w.News == withdrawn && b.Status == schcp.StatusPendingHost:
		w.say("%s no longer offers the other time. Your request stands, and is not final yet.", name)
		return "Offer withdrawn"
	case w.News == withdrawn:
		w.say("%s no longer offers the other time. Your booking stays as it was.", name)
		return "Offer withdrawn"
	case w.News == moveAsked && len(b.Changes()) > 0:
		w.say("Your change to %s waits for an answer. Until then the booking stays as it is.", w.slot(b.Changes()[0].Slot()))
		w.otherOrder(b.Changes()[0].Terms)
		return "Move requested"
	case booking.ConfirmsByMail(w.h.Definition, b):
		w.say("Your booking at %s is not final yet. To confirm it, open this link by %s:\n%s", name, w.at(b.AnswerBy), w.h.URL+pagelink.Confirm.Path(w.h, b.ID))
		w.payment()
		return "Please confirm"
	case b.Status == schcp.StatusPendingHost:
		w.say("%s has your request, and has until %s to answer. It is not final yet.", name, w.at(b.AnswerBy))
		w.payment()
		return "Requested"
	case b.Status == schcp.StatusTentative:
		w.say("Your booking at %s is not final yet. The time is kept until %s.", name, w.at(b.ExpiresAt()))
		w.payment()
		return "Not final yet"
	case w.News == changed:
		w.say("Your booking at %s has changed.", name)
		w.newResources()
		w.answer()
		return "Changed"
	}
	w.say("Your booking at %s is confirmed.", name)
	w.answer()
	return "Confirmed"
}

func (w *writer) payment() {
	if by := w.Booking.PayBy(); !by.IsZero() {
		w.say("Please pay %s by %s, at the link below.", w.Booking.Payment.Amount, w.at(by))
	}
}

func (w *writer) answer() {
	if answer := w.Booking.Answer; answer != nil {
		w.fact(w.h.Name+" wrote", answer.Message)
	}
}

func (w *writer) hostsWords(why *model.Refusal) {
	if why.Reason == schcp.ReasonHostCancelled || why.Reason == schcp.ReasonHostDeclined {
		w.fact(w.h.Name+" wrote", why.Message)
	}
}

func (w *writer) joined() {
	entry, what := w.Entry, w.Entry.Wish.Service
	w.zone = cmp.Or(entry.Zone, w.zone)
	if service := w.h.Service(what); service != nil {
		addons, _ := service.AddonsNamed(entry.Wish.Addons)
		what = service.NameWith(addons)
	}
	bounds := entry.Wish.Bounds()
	w.subject = "On the waitlist: " + what + " at " + w.h.Name
	w.say("You are on the waitlist at %s. Nothing is booked yet. If a time comes free, it is offered to you by e-mail.", w.h.Name)
	w.what(model.Terms{ServiceName: what})
	w.fact("From", w.at(bounds.Start.Time()))
	w.fact("Until", w.at(bounds.End.Time()))
	w.say("See your place, or leave the waitlist, at this private link:\n%s", w.h.URL+pagelink.Entry.Path(w.h, entry.ID))
	w.sign()
}

func (w *writer) offer() {
	entry, hold := w.Entry, w.Entry.Hold
	w.zone = cmp.Or(entry.Zone, w.zone)
	w.headline("A time came free", hold.ServiceName+" at "+w.h.Name, hold.Start)
	w.say("A time that you were waiting for is held for you until %s.", w.at(hold.Expires))
	w.terms(hold.Deal)
	w.cancellation(hold.Terms)
	if entry.Door == model.DoorSchCP {
		w.say("To take it, ask the assistant that put you on the waitlist.")
	} else {
		w.say("Take it, or pass it on, at this private link:\n%s", w.h.URL+pagelink.Entry.Path(w.h, entry.ID))
	}
	if entry.Door == model.DoorPage {
		w.say("If you pass or miss it, you keep your place for any other times that you asked for.")
	}
	w.sign()
}

func (w *writer) withdrawnOffer() {
	entry, hold := w.Entry, w.Entry.Hold
	w.zone = cmp.Or(entry.Zone, w.zone)
	w.headline("No longer free", hold.ServiceName+" at "+w.h.Name, hold.Start)
	w.say("%s can no longer give you the time that was held for you, %s. Nothing was booked.", w.h.Name, w.at(hold.Start))
	if entry.Open() {
		w.say("You keep your place on the waitlist:\n%s", w.h.URL+pagelink.Entry.Path(w.h, entry.ID))
	} else {
		w.say("You are no longer on the waitlist, and can join it again.")
	}
	w.sign()
}

func (w *writer) sign() {
	w.say("%s", w.h.Name)
	w.fact("Phone", w.h.Phone)
	w.fact("E-mail", w.h.Email)
	w.say("If this was not you, someone typed your address by mistake.")
	w.replyTo = w.h.Email
}
