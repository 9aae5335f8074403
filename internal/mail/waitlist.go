package mail

import (
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
)

func (w *writer) joined() {
	entry := w.Entry
	wished := model.Terms{Service: entry.Wish.Service, Addons: entry.Wish.Addons, ServiceName: entry.Wish.Service}
	if service := w.h.Service(wished.Service); service != nil {
		addons, _ := service.AddonsNamed(wished.Addons)
		wished.ServiceName = service.NameWith(addons)
	}
	bounds := entry.Wish.Bounds()
	w.subject = w.T("On the waitlist: %s at %s", w.serviceName(wished), w.h.Name)
	w.say("You are on the waitlist at %s. Nothing is booked yet. If a time comes free, it is offered to you by e-mail.", w.h.Name)
	w.what(wished)
	from, until := w.Deadline(bounds.Start.Time()), w.Deadline(bounds.End.Time())
	// Whole days are named as the guest chose them, and not by the midnight after.
	if first, last := w.DateOf(bounds.Start.Time()), w.DateOf((bounds.End - 1).Time()); w.Bounds(last).End == bounds.End {
		from, until = w.Date(first, locale.FullDate), w.Date(last, locale.FullDate)
	}
	w.fact("From: %s", from)
	w.fact("Until: %s", until)
	w.say("See your place, or leave the waitlist, at this private link:\n%s", w.h.URL+pagelink.Entry.Path(w.h, entry.ID))
	w.sign()
}

func (w *writer) offer() {
	entry, hold := w.Entry, w.Entry.Hold
	w.subject = w.T("A time came free: %s at %s, %s", w.serviceName(hold.Terms), w.h.Name, w.briefly(hold.Start))
	w.say("A time that you were waiting for is held for you until %s.", w.Deadline(hold.Expires))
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
	w.subject = w.T("No longer free: %s at %s, %s", w.serviceName(hold.Terms), w.h.Name, w.briefly(hold.Start))
	w.say("%s can no longer give you the time that was held for you, %s. Nothing was booked.", w.h.Name, w.Deadline(hold.Start))
	if entry.Open() {
		w.say("You keep your place on the waitlist:\n%s", w.h.URL+pagelink.Entry.Path(w.h, entry.ID))
	} else {
		w.say("You are no longer on the waitlist, and can join it again.")
	}
	w.sign()
}

func (w *writer) waitClosed() {
	w.subject = w.T("Waitlist closed: %s at %s, %s", w.sessionName(), w.h.Name, w.briefly(w.Session.Was.Start.Time()))
	w.sessionNews()
	w.say("So its waitlist is closed, and you are no longer on it. Nothing was booked.")
	if w.Entry.Door != model.DoorSchCP {
		w.say("To see the other times:\n%s", w.pageLink(pagelink.Choice{Service: w.Entry.Wish.Service}.Path()))
	}
	w.sign()
}
