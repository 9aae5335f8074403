package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// SessionChange gives a session another start, or other resources.
type SessionChange struct {
	// To is zero if the start stays.
	To time.Time
	// With has the ids of the resources that take the place of those for the same needs.
	With    []string
	Message string
}

// ChangeSession moves a session, or gives it a substitute or another room, whatever the hours, and
// returns its bookings. Each keeps its price. A guest whose signed terms change is asked, and has the
// new seat held until the earlier of the two starts. If they do not accept it, their booking is cancelled.
func (d *Desk) ChangeSession(ctx context.Context, id SessionID, c SessionChange) ([]*model.Booking, error) {
	if err := checkText("message", c.Message); err != nil {
		return nil, err
	}
	return act(ctx, d, func(w *work) ([]*model.Booking, error) {
		s, placed, err := w.moveSitting(id, c)
		if err != nil {
			return nil, err
		}
		return s.seats, w.leaveSession(s, placed.Uses, c.Message)
	})
}

// PlanSessionChange gives the session and the bookings as ChangeSession would leave them, and changes nothing.
func (d *Desk) PlanSessionChange(ctx context.Context, id SessionID, c SessionChange) (session availability.Session, seats []*model.Booking, err error) {
	seats, err = rehearse(ctx, d, func(w *work) ([]*model.Booking, error) {
		s, placed, err := w.moveSitting(id, c)
		if err != nil {
			return nil, err
		}
		session = availability.Session{Service: s.session.Service, Slot: placed.Slot, Uses: placed.Uses}
		session.CheckHours(w.host.Definition, new(timeline.In(w.host.Zone)))
		for _, b := range s.seats {
			session.SeatsTaken += b.PartySize
		}
		return s.seats, nil
	})
	return session, seats, err
}

func (w *work) moveSitting(id SessionID, c SessionChange) (s *sitting, placed availability.Placement, err error) {
	if s, err = w.loadSitting(id); err != nil {
		return nil, placed, err
	}
	if placed, err = w.placeSession(s, c); err != nil {
		return nil, placed, err
	}
	for _, b := range s.seats {
		if err := w.moveSeat(b, placed, c.Message); err != nil {
			return nil, placed, err
		}
	}
	return s, placed, nil
}

func (w *work) placeSession(s *sitting, c SessionChange) (placed availability.Placement, err error) {
	move := availability.SessionMove{From: s.session, To: timeline.Of(cmp.Or(c.To, s.Start)), With: c.With, Owners: s.owners}
	switch {
	case s.session.Gone != 0:
		return placed, booking.WrongState("that class has been cancelled")
	case w.host.Kind == host.Person:
		return placed, booking.WrongState("on a person's calendar each change needs their signature, so move the bookings one by one")
	case move.To != s.session.Slot.Start && move.To <= timeline.Of(w.now):
		return placed, schcp.Refuse(schcp.CodeSlotUnavailable, schcp.ReasonTooSoon, "that time has passed")
	}
	for _, b := range s.seats {
		move.People += b.PartySize
	}
	if placed, err = w.board().Calendar.FitSession(w.host.Definition, move, timeline.Of(w.now)); err != nil {
		return placed, booking.Unavailable(err)
	}
	was, is := slices.Sorted(slices.Values(s.session.Resources())), slices.Sorted(slices.Values(model.MainResources(placed.Uses)))
	if placed.Slot == s.session.Slot && slices.Equal(was, is) {
		return placed, booking.Invalid("start", "the class has that time and those resources already")
	}
	return placed, nil
}

// moveSeat takes a booking along with its session.
func (w *work) moveSeat(b *model.Booking, session availability.Placement, message string) error {
	deal, err := w.board().DealOn(b.Door, availability.Request{Service: b.Service}, session.Seat(b.PartySize), b.Place)
	if err != nil {
		return err
	}
	p := change.New(schcp.SideHost, change.Along(b, deal), w.now, time.Time{})
	p.Answer = booking.Yes(schcp.ByHost, w.now)
	p.Answer.Message = message
	w.save(b)
	if b.Offer == "" || change.KeepsOffer(b, p.Terms) {
		change.Carry(b, p, w.policies(b.Service), w.now)
		return nil
	}
	// Someone who has begun, or is offered only another teacher, may answer until the end.
	p.Expires = model.Earliest(b.Start, p.Start)
	if model.Passed(p.Expires, w.now) {
		p.Expires = model.Earliest(b.End, p.End)
	}
	if err := w.signChange(b, p); err != nil {
		return err
	}
	change.Propose(b, p, w.now)
	b.LeftBehind = true
	return nil
}
