package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// sessionNotice is what one step did to a whole session. It holds nothing of its guests.
type sessionNotice struct {
	Service string `json:"service,omitzero"`
	Name    string `json:"name"`
	// Was, Is, Had and Has are as in engine.SessionNews.
	Was     timeline.Span `json:"was,omitzero"`
	Is      timeline.Span `json:"is,omitzero"`
	Had     []string      `json:"had,omitempty"`
	Has     []string      `json:"has,omitempty"`
	Message string        `json:"message,omitzero"`
	// SeatIDs, for the host and staff, name its bookings. Those are read when the notice is sent.
	SeatIDs []string `json:"seats,omitempty"`
	seats   []*model.Booking
}

func noticeOf(news *engine.SessionNews) *sessionNotice {
	if news == nil {
		return nil
	}
	return &sessionNotice{Service: news.Service.ID, Name: news.Service.Name, Was: news.Was, Is: news.Is, Had: news.Had, Has: news.Has, Message: news.Message}
}

// aboutSession tells the host, and whoever has or had the session, once for all its seats.
func (b *batch) aboutSession() error {
	session := noticeOf(b.Session)
	for _, seat := range b.Session.Seats {
		session.SeatIDs = append(session.SeatIDs, seat.ID)
	}
	has := b.addresses(session.Has)
	for _, address := range b.addresses(slices.Concat(session.Had, session.Has)) {
		n := notice{News: sessionChanged, ToHost: true, Invite: true, Session: session}
		if !session.cancelled() && !slices.Contains(has, address) {
			n.News = reassigned
		}
		if err := b.add(address, n); err != nil {
			return err
		}
	}
	return nil
}

func (s *sessionNotice) cancelled() bool { return s.Is.Empty() }

func (s *sessionNotice) moved() bool {
	return !s.cancelled() && !s.Was.Empty() && s.Is.Start != s.Was.Start
}

// readSeats loads those of the bookings that have not been erased since. It does nothing for nil.
func (s *sessionNotice) readSeats(ctx context.Context, desk *engine.Desk) error {
	if s == nil {
		return nil
	}
	for _, id := range s.SeatIDs {
		seat, err := desk.Booking(ctx, id)
		if _, erased := errors.AsType[*schcp.Refusal](err); erased {
			continue
		} else if err != nil {
			return fmt.Errorf("read a seat of the class: %w", err)
		}
		s.seats = append(s.seats, seat)
	}
	return nil
}

// sessionNews says what became of a session, with the host's words, and returns the words that head the subject.
func (w *writer) sessionNews() (heading string) {
	s, name := w.Session, w.h.Name
	switch was, is := w.at(s.Was.Start.Time()), w.at(s.Is.Start.Time()); {
	case s.cancelled():
		heading = "Class cancelled"
		w.say("%s has cancelled %s on %s.", name, s.Name, was)
	case s.Was.Empty():
		heading = "Class is back on"
		w.say("%s on %s takes place after all, and can be booked again.", s.Name, is)
	case s.moved():
		heading = "Class moved"
		w.say("%s has moved %s from %s to %s.", name, s.Name, was, is)
	default:
		heading = "Class changed"
		w.say("%s on %s keeps its time.", s.Name, is)
	}
	if teachers := w.otherTeachers(s.Had, s.Has); teachers != "" {
		w.lines = append(w.lines, "It is now with "+teachers+".")
	}
	for _, id := range s.Has {
		if r := w.h.Resource(id); r != nil && r.Type != host.Staff && len(s.Had) > 0 && !slices.Contains(s.Had, id) {
			w.fact("Now using", r.Name)
		}
	}
	w.fact(name+" wrote", s.Message)
	return heading
}

// otherTeachers is "Ben instead of Ana", or empty if the staff among some resources are the same.
func (w *writer) otherTeachers(had, has []string) string {
	return model.Terms{ResourceName: w.h.StaffAmong(has)}.InsteadOf(w.h.StaffAmong(had))
}

// seatNews is guestNews for a seat in a session that has changed.
func (w *writer) seatNews() string {
	heading, b := w.sessionNews(), w.Booking
	switch {
	case w.News == closed:
		w.say("Your booking is off.")
	case w.News == proposed:
		w.say("Your place in it is kept until %s. Unless you accept it by then, your booking is cancelled.", w.at(b.Proposal.Expires))
	case b.Status == schcp.StatusConfirmed:
		w.say("You keep your place in it, and need do nothing.")
	default:
		w.say("Your booking goes with it, and is not final yet.")
		w.payment()
	}
	return heading
}

func (w *writer) waitClosed() {
	w.zone = cmp.Or(w.Entry.Zone, w.zone)
	w.headline("Waitlist closed", w.Session.Name+" at "+w.h.Name, w.Session.Was.Start.Time())
	w.sessionNews()
	w.say("So its waitlist is closed, and you are no longer on it. Nothing was booked.")
	if w.Entry.Door != model.DoorSchCP {
		w.say("To see the other times:\n%s", w.h.URL+pagelink.Choice{Service: w.Entry.Wish.Service}.Path())
	}
	w.sign()
}

func (w *writer) sessionForHost() {
	s := w.Session
	heading, start := w.sessionNews(), cmp.Or(s.Is.Start, s.Was.Start)
	if w.News == reassigned {
		heading, start = "No longer yours", s.Was.Start
	}
	w.headline(heading, s.Name, start.Time())
	if w.News != reassigned && len(s.seats) > 0 {
		w.say("Its bookings:")
	}
	for _, seat := range s.seats {
		if w.News != reassigned {
			w.lines = append(w.lines, seatWords(seat))
		}
		w.inviteToSeat(seat)
	}
	link := w.h.URL + "/desk"
	if s.Service != "" && w.News != reassigned {
		link += deskapi.SessionID{Service: s.Service, Start: deskapi.At(start.Time())}.Path()
	}
	w.say("At the desk: %s", link)
}

// seatWords names a seat's guest, with what the host may have to follow up.
func seatWords(seat *model.Booking) string {
	words := []string{"- " + bookedName(seat)}
	if seat.PartySize > 1 {
		words = append(words, fmt.Sprintf("%d people", seat.PartySize))
	}
	if seat.LeftBehind {
		words = append(words, "has yet to agree")
	}
	if seat.Contact.Email == "" {
		words = append(words, strings.TrimSpace("gave no e-mail address, so was not mailed. "+seat.Contact.Phone))
	}
	return strings.Join(words, ", ")
}

// inviteToSeat brings the entry that the host and staff were sent for a seat into line with its session.
func (w *writer) inviteToSeat(seat *model.Booking) {
	if seat.LeftBehind && seat.Proposal != nil {
		seat.Deal = seat.Proposal.Deal
		seat.Sequence++
	}
	switch event := calendars.EventOf(w.h.Definition, seat); {
	case event.Status == ical.Tentative:
		// Calendars get only what is firm.
	case w.News == reassigned:
		event.Summary, event.Description = seat.ServiceName, ""
		w.invite(event)
	default:
		w.invite(event)
	}
}
