package mail

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// dates has a writer for each date of a notice that has several.
func (w *writer) dates() (dates []*writer) {
	for _, n := range slices.Concat([]notice{*w.notice}, w.Later) {
		dates = append(dates, &writer{notice: &n, h: w.h, zone: w.zone})
	}
	return dates
}

func (w *writer) headlineOfDates(word, what string) {
	w.subject = fmt.Sprintf("%s: %s, %d dates from %s", word, what, 1+len(w.Later), w.briefly(w.knownStart()))
}

// date lists what may differ from one date to the next, and what its writer has said of it unless that is plain.
func (w *writer) date(date *writer, word string, plain bool) {
	b := date.Booking
	if date.News == reassigned {
		w.say("%s: %s", word, w.at(date.knownStart()))
		return
	}
	w.say("%s: %s", word, w.slot(b.Slot()))
	if !date.Was.IsZero() {
		w.fact("Instead of", w.at(date.Was))
	}
	if b.ServiceName != w.Booking.ServiceName {
		w.fact("What", b.ServiceName)
	}
	w.fact("With", b.With(w.h.Definition))
	w.price(b.Terms)
	if b.CancelledLate() {
		w.lines = append(w.lines, "This was a late cancellation.")
	}
	if !plain {
		w.lines = append(w.lines, slices.DeleteFunc(date.lines, func(line string) bool { return line == "" })...)
	}
}

// datesForGuest is one letter about all the dates of a repeat that one step changed.
func (w *writer) datesForGuest() {
	b, name := w.Booking, w.h.Name
	w.zone = cmp.Or(b.Zone, w.zone)
	dates := w.dates()
	var words []string
	for _, date := range dates {
		words = append(words, date.guestNews())
	}
	heading := words[0]
	switch i := slices.IndexFunc(dates, func(d *writer) bool { return booking.ConfirmsByMail(w.h.Definition, d.Booking) }); {
	case w.News == closed:
		w.say("Each of these %d bookings at %s is off. %s", len(dates), name, b.WhyOff(locale.Locale{}, name))
		w.hostsWords(b.Refusal)
	case i >= 0:
		heading = words[i]
		w.say("Some of these dates at %s are not final yet. To confirm them all, open this link by %s:\n%s",
			name, w.at(dates[i].Booking.AnswerBy), w.h.URL+pagelink.Confirm.Path(w.h, dates[i].Booking.ID))
	default:
		w.say("This is how your %d dates at %s stand. Each is a booking of its own, with a private link to see, move or cancel it.", len(dates), name)
		w.answer()
	}
	w.headlineOfDates(heading, b.ServiceName+" at "+name)
	w.what(b.Terms)
	w.whereAndWho(b.Terms)
	w.goodToKnow()
	for i, date := range dates {
		final := date.Booking.Status == schcp.StatusConfirmed && (date.News == confirmed || date.News == changed)
		w.date(date, words[i], final || date.News == closed || booking.ConfirmsByMail(w.h.Definition, date.Booking))
		w.fact("Link", date.privateLink())
		date.inviteGuest()
		w.takeInvitation(date)
	}
	if b.Door == model.DoorDesk && w.News != closed {
		w.say("To move or cancel, contact %s.", name)
	}
	w.cancellation(b.Terms)
	w.askedToReconfirm()
	w.sign()
}

// datesForHost is datesForGuest for the host, or for one of the staff with the dates that concern them.
func (w *writer) datesForHost() {
	b, dates := w.Booking, w.dates()
	w.what(b.Terms)
	w.whereAndWho(b.Terms)
	if w.News == closed {
		w.say("Each of these bookings is off. %s", b.Refusal.Words(w.h.Name))
		w.fact("Message", b.Refusal.Message)
	}
	heading := ""
	for _, date := range dates {
		word, _ := date.hostNews()
		if question, _ := date.Booking.Question(); heading == "" || question != "" && date.News != reassigned {
			heading = word
		}
		w.date(date, word, date.Invite || date.News == closed)
		if date.News != reassigned {
			w.fact("At the desk", date.deskLink())
		}
		date.inviteHost()
		w.takeInvitation(date)
	}
	w.headlineOfDates(heading, b.ServiceName+" for "+bookedName(b))
	if slices.ContainsFunc(dates, func(d *writer) bool { return d.News != reassigned }) {
		w.guestsDetails()
	}
}

func (w *writer) takeInvitation(date *writer) {
	if date.invitation != nil {
		w.attach(date.invitation.Events[0])
	}
}
