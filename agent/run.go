package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/pencil-scheduling/pencil/schcp"
)

// A run is one turn at a meeting, under the journal's lock.
type run struct {
	*Planner
	m *Meeting
	// saved is the meeting as the journal has it.
	saved []byte
	// hosts are the seats' hosts, as far as they have been discovered.
	hosts []*Host
	// fresh says that the bookings were read, and nothing was sent since.
	fresh bool
}

// advance takes step after step until one must wait for someone. Each stage is
// journalled before its step begins.
func (r *run) advance(ctx context.Context) error {
	for previous := Stage(""); ; {
		if err := r.save(); err != nil {
			return err
		}
		if r.m.Done() || r.m.Stage == previous {
			return nil
		}
		previous = r.m.Stage
		r.step(ctx)
	}
}

func (r *run) step(ctx context.Context) {
	m := r.m
	until := m.Until
	if m.Behind {
		// It may have been moved to a later time.
		until = until.Add(KeepEnded)
	}
	if !m.Until.IsZero() && !r.sure().Before(until) && m.Stage != StageUndoing {
		r.outlived()
		return
	}
	if m.Stage == StageUndoing {
		r.undo(ctx)
		return
	}
	// Whatever else is going on, a member who has left ends the meeting.
	r.read(ctx)
	if why := m.whoLeft(); why != nil {
		m.callOff(why)
		return
	}
	if !m.catchUp() || r.perhapsTooLate() {
		return
	}
	switch m.Stage {
	case StageOffers:
		r.takeOffers(ctx)
	case StageApproval:
		if r.lapsed() && !r.Client.now().Before(r.WaitsUntil(m)) {
			m.withdraw(notApproved())
		}
	case StageSending:
		r.send(ctx)
	case StageAnswers:
		r.gather()
	case StageCommitting:
		r.commit(ctx)
	case StageWithdrawing:
		r.withdraw(ctx)
	case StageWatching:
		if len(m.seats(func(s *Seat) bool { return r.sure().Before(EndOf(s.Booking.Slot)) })) == 0 {
			m.Stage = StageDone
		}
	case StageUndoing, StageDone:
	}
}

// perhapsTooLate reports whether a signed contract's deadline has passed only by a
// clock that is in doubt, or while no calendar can say whether another planner met it.
// It is then neither taken further nor given up.
func (r *run) perhapsTooLate() bool {
	m := r.m
	underWay := m.Stage == StageSending || m.Stage == StageAnswers || m.Stage == StageCommitting
	offline := len(m.seats(func(s *Seat) bool { return s.Problem == "" })) == 0
	return underWay && m.Latest().tooLate(r.Client.now()) && (offline || !m.Latest().tooLate(r.sure()))
}

// outlived closes a meeting whose mandate has ended. By then its time has passed,
// and every calendar has let go of whatever was not confirmed.
func (r *run) outlived() {
	if m := r.m; m.Final {
		m.Proposed, m.Stage = nil, StageDone
	} else {
		m.callOff(&Failure{Cause: CauseNotFinished, Text: "its time passed before the organizer's Pencil saw it become final"})
	}
}

func (r *run) save() error {
	r.m.judge()
	now := snapshot(r.m)
	if now != nil && bytes.Equal(now, r.saved) {
		return nil
	}
	if err := r.Journal.Save(r.m); err != nil {
		return fmt.Errorf("writing the journal: %w", err)
	}
	r.saved = now
	return nil
}

// snapshot is a value's JSON, or nil if it has none.
func snapshot(value any) []byte {
	data, _ := json.Marshal(value, json.Deterministic(true))
	return data
}

func sameJSON(a, b any) bool {
	first := snapshot(a)
	return first != nil && bytes.Equal(first, snapshot(b))
}

// atOnce runs n calls side by side, and returns their errors in order.
func atOnce(n int, call func(i int) error) []error {
	errs := make([]error, n)
	var group errgroup.Group
	group.SetLimit(schcp.MaxMembers)
	for i := range n {
		group.Go(func() error {
			errs[i] = call(i)
			return nil
		})
	}
	_ = group.Wait()
	return errs
}

// A visit is a seat with the means to call its calendar.
type visit struct {
	*Seat
	// offer is the seat's for the proposed revision, if there is one.
	offer *SeatOffer
	// holding calls under the standing mandate, and meeting under the meeting's own.
	holding, meeting *Host
}

// keep notes the booking that a call answered with.
func (v visit) keep(b *Booking, err error) error {
	if err == nil {
		v.Booking = b
	}
	return err
}

// An outcome is what came of calling several calendars.
type outcome struct {
	// refused is the first definite no, and unanswered the first call whose effect is unknown.
	refused, unanswered *Failure
}

// each calls the calendars of the seats that match, all at once.
func (r *run) each(ctx context.Context, match func(*Seat) bool, call func(context.Context, visit) error) outcome {
	m := r.m
	if r.hosts == nil {
		r.hosts = make([]*Host, len(m.Seats))
	}
	r.fresh = false
	var out outcome
	for i, err := range atOnce(len(m.Seats), func(i int) error { return r.visit(ctx, i, match, call) }) {
		switch {
		case errors.Is(err, ErrNoAnswer) && out.unanswered == nil:
			out.unanswered = m.failedCall(&m.Seats[i], err)
		case err != nil && !errors.Is(err, ErrNoAnswer) && out.refused == nil:
			out.refused = m.failedCall(&m.Seats[i], err)
		}
	}
	return out
}

func (r *run) visit(ctx context.Context, i int, match func(*Seat) bool, call func(context.Context, visit) error) (err error) {
	m := r.m
	v := visit{Seat: &m.Seats[i]}
	if !match(v.Seat) {
		return nil
	}
	if r.Patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.Patience)
		defer cancel()
	}
	v.Problem = ""
	defer func() {
		if errors.Is(err, ErrNoAnswer) {
			v.Problem = err.Error()
		}
	}()
	if r.hosts[i] == nil {
		// A calendar that was there and is not now may be back, with its booking.
		if r.hosts[i], err = r.Client.Discover(ctx, v.URL); err != nil {
			return noAnswer{err}
		}
	}
	v.holding, v.meeting = r.hosts[i], r.hosts[i]
	if len(m.Mandates) > 0 {
		v.meeting = v.holding.Under(m.Mandates[len(m.Mandates)-1])
	}
	if m.Proposed != nil {
		v.offer = &m.Proposed.Offers[i]
	}
	return call(ctx, v)
}

func everySeat(*Seat) bool { return true }

// read brings the bookings up to date. A seat that cannot be read has a Problem.
func (r *run) read(ctx context.Context) {
	if r.fresh {
		return
	}
	m := r.m
	// Before a contract that was being sent is given up, the calendars are asked whether another planner sent it.
	search := m.Behind || m.Stage == StageSending && m.Proposed.tooLate(r.Client.now())
	r.each(ctx, func(s *Seat) bool { return s.Booking != nil || search }, func(ctx context.Context, v visit) error {
		if v.Booking == nil {
			return r.findBooking(ctx, v)
		}
		err := v.keep(v.meeting.Booking(ctx, v.Booking.ID))
		if lacksSay(err) {
			err = v.keep(v.holding.Booking(ctx, v.Booking.ID))
		}
		if IsNotFound(err) {
			// Once it has begun, a calendar that keeps no records may forget a meeting that took place.
			v.Gone = !v.happens() || r.Client.now().Before(v.Booking.Start)
			return nil
		}
		if err != nil {
			return noAnswer{err}
		}
		return nil
	})
	r.fresh = true
}

// allRead reports whether the last word from every calendar is current.
func (m *Meeting) allRead() bool {
	return len(m.seats(func(s *Seat) bool { return s.Problem != "" })) == 0
}
