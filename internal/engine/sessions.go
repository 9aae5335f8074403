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
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// SessionID names a session: one class at one start.
type SessionID struct {
	Service string
	Start   time.Time
}

// Sessions lists the sessions that start in [from, to), by start, with those that have been cancelled or moved away.
func (d *Desk) Sessions(ctx context.Context, from, to time.Time) ([]availability.Session, error) {
	starts := timeline.Span{Start: timeline.Of(from), End: timeline.Of(to)}
	if err := checkRange(d.host, availability.Query{From: starts.Start, To: starts.End}); err != nil {
		return nil, err
	}
	board, err := d.Board(ctx)
	if err != nil {
		return nil, err
	}
	return board.Calendar.Sessions(board.Def, starts, timeline.Of(board.Now)), nil
}

// Roster returns a session with all its bookings, whatever their status, oldest first. Those that
// have yet to agree to a change of it are among them. One that is long over is known only by its bookings.
func (d *Desk) Roster(ctx context.Context, id SessionID) (session *availability.Session, roster []*model.Booking, err error) {
	board, err := d.Board(ctx)
	if err != nil {
		return nil, nil, err
	}
	session = board.Calendar.Session(board.Def, id.Service, timeline.Of(id.Start), timeline.Of(board.Now))
	err = d.engine.view(ctx, d.host, func(r Reader) error {
		roster, err = bookingsOf(ctx, r, board.Calendar, id)
		return err
	})
	service := board.Def.Service(id.Service)
	switch {
	case err != nil:
		return nil, nil, err
	case session == nil && service != nil && service.Seats > 0 && len(roster) > 0:
		session = &availability.Session{Service: service, Slot: roster[0].Span(), Uses: roster[0].Uses}
	case session == nil:
		return nil, nil, noSession()
	}
	return session, roster, nil
}

func noSession() error {
	return schcp.Refuse(schcp.CodeNotFound, "", "there is no such class at that time")
}

// bookingsOf reads the bookings at a session's start, and those for which a change to it is on offer.
func bookingsOf(ctx context.Context, r Reader, calendar *availability.Calendar, id SessionID) ([]*model.Booking, error) {
	filter := model.Filter{Kind: model.KindBooking, From: id.Start, To: id.Start.Add(time.Second)}
	bookings, err := list[*model.Booking](ctx, r, filter)
	if err != nil {
		return nil, err
	}
	bookings = slices.DeleteFunc(bookings, func(b *model.Booking) bool { return !id.has(b.Terms) })
	// No index finds a proposal's booking.
	if slices.ContainsFunc(calendar.SeatOwners(id.Service, timeline.Of(id.Start)), change.IsID) {
		live, err := list[*model.Booking](ctx, r, model.Filter{Kind: model.KindBooking, Statuses: liveStatuses})
		if err != nil {
			return nil, err
		}
		for _, b := range live {
			if b.Proposal != nil && id.has(b.Proposal.Terms) && !id.has(b.Terms) {
				bookings = append(bookings, b)
			}
		}
	}
	slices.SortFunc(bookings, func(a, b *model.Booking) int { return cmp.Compare(a.ID, b.ID) })
	return bookings, nil
}

func (id SessionID) has(terms model.Terms) bool {
	return terms.Service == id.Service && terms.Start.Equal(id.Start)
}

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
		for _, b := range s.seats {
			if err := booking.Cancel(b, schcp.SideHost, schcp.CancelRequest{Message: message}, w.now); err != nil {
				return nil, err
			}
			w.save(b)
		}
		return s.seats, w.leaveSession(s, nil)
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
		return nil
	})
}

// leaveSession records that a session has been placed anew or, with no uses, cancelled. It ends
// every offer of a seat where it was, and the waits that only it could have met.
func (w *work) leaveSession(s *sitting, placed []model.Use) (err error) {
	block := &model.Block{ID: model.NewID("ses", w.now), Cause: model.CauseSession}
	if s.session.Change != "" {
		if block, err = load[*model.Block](w, s.session.Change); err != nil {
			return err
		}
	}
	slot := s.session.Slot
	if placed == nil {
		block.CancelSession(s.Service, slot)
	} else {
		block.MoveSession(s.Service, slot, availability.Reserved(slices.Clone(placed)))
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
			w.save(entry)
		} else if err := booking.Release(hold, w.now); err != nil {
			return err
		}
		w.save(hold)
	}
	return nil
}
