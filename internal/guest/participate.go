package guest

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file has the person as a required participant in someone else's booking.
// No host tells a participant anything, so whoever booked passes a code on.

// KindParticipate is an errand that carries the person's yes or no.
const KindParticipate Kind = "answer"

const participantMark = "/#booking="

// ParticipantCode names a booking to its required participants. It lets nobody else read it.
func ParticipantCode(hostURL, bookingID string) string {
	return hostURL + participantMark + url.QueryEscape(bookingID)
}

// ParseParticipantCode finds a code in a message.
func ParseParticipantCode(text string) (Ref, bool) {
	for word := range strings.FieldsSeq(text) {
		address, escaped, found := strings.Cut(strings.TrimRight(word, ".,"), participantMark)
		if id, err := url.QueryUnescape(escaped); found && err == nil {
			return Ref{URL: address, ID: id}, true
		}
	}
	return Ref{}, false
}

// Participate puts the person's answer to a booking before them. Asking again for the same finds the first errand.
func (s *Session) Participate(ctx context.Context, ref Ref, answer schcp.ParticipantAnswer) (*Errand, error) {
	at, err := s.Look(ctx, ref.URL)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(at.CheckSigns(), s.Use(ctx, at)); err != nil {
		return nil, err
	}
	unlock, err := s.lock(lockHost, at.URL)
	if err != nil {
		return nil, err
	}
	defer unlock()
	e := s.newErrand(KindParticipate, StageAsking, at.URL)
	e.Answer = &keyapi.Participate{BookingID: ref.ID, ParticipantAnswer: answer}
	b, err := s.Participation(ctx, e)
	if err != nil {
		return nil, err
	}
	e.Offer, e.Answer.Offer, e.Until = b.Offer, b.Offer.JWS, agent.EndOf(b.Slot)
	earlier, err := s.Errands(ctx, func(e Summary) bool {
		return e.Kind == KindParticipate && e.Host == at.URL && (e.Open() || e.Stage == StageDone)
	})
	if err != nil {
		return nil, err
	}
	for _, was := range earlier {
		if *was.Answer == *e.Answer {
			return was, s.advance(ctx, was)
		}
		if was.Answer.BookingID == ref.ID && was.Open() {
			if err := s.makeWay(ctx, was); err != nil {
				return nil, err
			}
		}
	}
	switch {
	case b.Receipt != "":
		return nil, errors.New("that is your own booking: the message is for the others to answer")
	case !b.Status.Live():
		return nil, &EndedError{b.Status}
	case b.Status == schcp.StatusConfirmed:
		return nil, errors.New("everyone has said yes already, and now only whoever booked it can cancel it")
	}
	e.Conflict = s.ConflictWith(ctx, b.Slot)
	return e, s.start(ctx, e)
}

// Participation reads the booking that an errand answers, as a participant may see it.
func (s *Session) Participation(ctx context.Context, e *Errand) (*agent.Booking, error) {
	return s.readAsParticipant(ctx, e.Host, e.Answer.BookingID)
}

func (s *Session) readAsParticipant(ctx context.Context, url, id string) (*agent.Booking, error) {
	host, err := s.revisit(ctx, url)
	if err != nil {
		return nil, err
	}
	b, err := host.Booking(ctx, id)
	if err != nil {
		return nil, err
	}
	kept, _, err := s.Person.Booking(ctx, url, id)
	if err != nil || kept.Joined == nil {
		return b, err
	}
	return b, s.Person.KeepJoined(ctx, url, b)
}

// readJoined keeps a booking that the person has joined up to date. No host lists those.
func (s *Session) readJoined(ctx context.Context, entry person.Entry) error {
	_, err := s.readAsParticipant(ctx, entry.Host, entry.ID)
	if agent.IsNotFound(err) && !entry.Lost && s.Now.Before(entry.Slot.Start) {
		return s.Person.NoteLost(ctx, entry.Host, entry.ID)
	}
	if agent.IsNotFound(err) {
		return nil
	}
	return err
}

// sendAnswer delivers a yes. The key app has sent a no by itself.
func (s *Session) sendAnswer(ctx context.Context, e *Errand) error {
	if e.Answer.Accept {
		host, err := s.revisit(ctx, e.Host)
		if err != nil {
			return err
		}
		b, err := host.Under(e.Mandate).AnswerAsParticipant(ctx, e.Answer.BookingID, e.Answer.ParticipantAnswer)
		if err != nil {
			return err
		}
		if err := s.Person.KeepJoined(context.WithoutCancel(ctx), e.Host, b); err != nil {
			return err
		}
	}
	e.Stage = StageDone
	return nil
}
