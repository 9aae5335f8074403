package engine

import (
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// sitting is a session that is being changed, with all who have time in it.
type sitting struct {
	SessionID
	session *availability.Session
	// seats are the live bookings that are in it, and movers those that are elsewhere and have a change to it on offer.
	seats, movers []*model.Booking
	holds         []*model.Hold
	// owners have the time that is given up when it changes.
	owners []string
}

func (w *work) loadSitting(id SessionID) (*sitting, error) {
	board, start := w.board(), timeline.Of(id.Start)
	s := &sitting{SessionID: id, session: board.Calendar.Session(board.Def, id.Service, start, timeline.Of(w.now))}
	switch {
	case s.session == nil:
		return nil, noSession()
	case s.session.Gone == model.MarkMoved:
		return nil, booking.WrongState("that class has been moved to another time")
	case s.session.Slot.End <= timeline.Of(w.now):
		return nil, booking.WrongState("that class is over")
	}
	s.owners = board.Calendar.SeatOwners(id.Service, start)
	bookings, err := bookingsOf(w.ctx, w.tx, board.Calendar, id)
	if err != nil {
		return nil, err
	}
	err = eachOf(w, bookings, func(b *model.Booking) error {
		offered := b.Proposal != nil && id.has(b.Proposal.Terms)
		switch {
		case !b.Status.Live() || b.LeftBehind && !offered:
		case b.LeftBehind || id.has(b.Terms):
			s.seats, s.owners = append(s.seats, b), append(s.owners, b.UseOwners()...)
		default:
			s.movers = append(s.movers, b)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	filter := activeHolds("")
	filter.From, filter.To = id.Start, id.Start.Add(time.Second)
	return s, each(w, filter, func(hold *model.Hold) error {
		if id.has(hold.Terms) {
			s.holds = append(s.holds, hold)
		}
		return nil
	})
}

// CancelSession calls a session off for everyone, and returns the bookings that it cancelled.
// The session is not sold again, and whoever waited only for it leaves the waitlist.
func (d *Desk) CancelSession(ctx context.Context, id SessionID, message string) ([]*model.Booking, error) {
	if err := checkText("message", message); err != nil {
		return nil, err
	}
	return act(ctx, d, func(w *work) ([]*model.Booking, error) {
		s, err := w.loadSitting(id)
		if err != nil || s.session.Gone == model.MarkCancelled {
			return nil, err
		}
		if err := w.cancelSeats(s, message); err != nil {
			return nil, err
		}
		return s.seats, w.leaveSession(s, nil, message)
	})
}

func (w *work) cancelSeats(s *sitting, message string) error {
	for _, b := range s.seats {
		if err := booking.Cancel(b, schcp.SideHost, schcp.CancelRequest{Message: message}, w.now); err != nil {
			return err
		}
		w.save(b)
	}
	return nil
}

// PlanSessionCancel gives the bookings that CancelSession would cancel, as they are now.
func (d *Desk) PlanSessionCancel(ctx context.Context, id SessionID) ([]*model.Booking, error) {
	return rehearse(ctx, d, func(w *work) ([]*model.Booking, error) {
		s, err := w.loadSitting(id)
		if err != nil {
			return nil, err
		}
		return s.seats, nil
	})
}

// RestoreSession puts a cancelled session on sale again. Its bookings stay cancelled.
func (d *Desk) RestoreSession(ctx context.Context, id SessionID) error {
	return d.update(ctx, func(w *work) error {
		s, err := w.loadSitting(id)
		if err != nil || s.session.Gone == 0 {
			return err
		}
		block, err := load[*model.Block](w, s.session.Change)
		if err != nil {
			return err
		}
		block.RestoreSession(s.session.Slot.Start)
		w.save(block).erase = len(block.Uses) == 0
		w.freed = append(w.freed, s.session.Slot)
		if err := w.flush(); err != nil {
			return err
		}
		restored := w.board().Calendar.Session(w.host.Definition, id.Service, s.session.Slot.Start, timeline.Of(w.now))
		if restored == nil {
			return nil
		}
		return w.publishSession(&SessionNews{Service: restored.Service, Is: restored.Slot, Has: restored.Resources()})
	})
}

// followShifts keeps a session as the host left it when a new timetable gives that day's class another start.
func (w *work) followShifts(previous *host.Definition) error {
	if previous == nil {
		return nil
	}
	for _, shift := range w.board().Calendar.Shifts(previous, w.host.Definition, timeline.Of(w.now)) {
		block, err := load[*model.Block](w, shift.Session.Change)
		if err != nil {
			return err
		}
		if shift.Session.Gone == model.MarkCancelled {
			block.CancelSession(shift.Session.Service.ID, shift.To)
		} else {
			block.MoveSession(shift.Session.Service.ID, shift.To, nil)
		}
		w.save(block)
	}
	return w.flush()
}

// SessionNews is what one step did to a whole session.
type SessionNews struct {
	Service *host.Service
	// Was and Had are the time and the resources before, and are empty if it is restored.
	// Is and Has are empty if it is cancelled.
	Was, Is  timeline.Span
	Had, Has []string
	// Seats are the bookings that were in it, as they are now.
	Seats   []*model.Booking
	Message string
}

func (w *work) publishSession(news *SessionNews) error {
	return w.publish(Event{Event: model.Event{Type: model.EventSessionChanged}, Host: w.host, Session: news})
}

// draftSession has a session count as placed anew or, with no uses, as cancelled. It returns the block that says so.
func (w *work) draftSession(s *sitting, placed []model.Use) (block *model.Block, err error) {
	block = &model.Block{ID: model.NewID("ses", w.now), Cause: model.CauseSession}
	if s.session.Change != "" {
		if block, err = load[*model.Block](w, s.session.Change); err != nil {
			return nil, err
		}
	}
	if placed == nil {
		block.CancelSession(s.Service, s.session.Slot)
	} else {
		block.MoveSession(s.Service, s.session.Slot, availability.Reserved(slices.Clone(placed)))
	}
	w.draft(block.ID, block.Claim())
	return block, nil
}

// leaveSession records that a session has been placed anew or, with no uses, cancelled. It ends
// every offer of a seat where it was, and the waits that only it could have met.
func (w *work) leaveSession(s *sitting, placed []model.Use, message string) error {
	slot := s.session.Slot
	w.session = &SessionNews{Service: s.session.Service, Was: slot, Had: s.session.Resources(), Seats: s.seats, Message: message}
	if placed != nil {
		w.session.Is, w.session.Has = placed[0].Slot, model.MainResources(placed)
	}
	block, err := w.draftSession(s, placed)
	if err != nil {
		return err
	}
	w.save(block)
	// A timetable's session took its resources without any record, so no claim shows that they have come free.
	w.freed = append(w.freed, slot)
	if err := w.endOffersIn(s); err != nil {
		return err
	}
	if err := w.flush(); err != nil {
		return err
	}
	if err := w.publishSession(w.session); err != nil {
		return err
	}
	for _, wish := range w.state.mutable.queue.Around(s.Service, slot) {
		if !waitlist.Hopeless(w.board(), wish) {
			continue
		}
		entry, err := load[*model.Entry](w, wish.EntryID)
		if err != nil {
			return err
		}
		waitlist.CloseWithSession(entry, w.now)
		w.save(entry)
	}
	return nil
}

func (w *work) endOffersIn(s *sitting) error {
	for _, b := range s.movers {
		if b.HostsOffer() != nil {
			w.retractOffer(b)
		} else {
			change.Decline(b, "", w.now)
		}
		w.save(b)
	}
	for _, hold := range s.holds {
		record, err := w.record(hold.EntryID)
		if err != nil {
			return err
		}
		if entry, ok := record.(*model.Entry); ok {
			waitlist.Withdraw(entry, hold, w.now)
			// Closing it now keeps its guest from first being told that they keep their place.
			if entry.Open() && waitlist.Hopeless(w.board(), &entry.Wish) {
				waitlist.CloseWithSession(entry, w.now)
			}
			w.save(entry)
		} else if err := booking.Release(hold, w.now); err != nil {
			return err
		}
		w.save(hold)
	}
	return nil
}
