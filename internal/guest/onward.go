package guest

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file moves or cancels several bookings under one yes, such as the later dates of a repeat.

// Onward lists a booking, and the later dates of its repeat that are still on: those that
// were booked with it, at the same host, of the same service and for the same person.
func (g *Guest) Onward(ctx context.Context, ref Ref) ([]*Booking, error) {
	first, err := g.lastSeen(ctx, ref)
	if err != nil || first == nil {
		return nil, cmp.Or(err, ErrNoBooking)
	}
	kept, err := g.Person.Bookings(ctx, func(e person.Entry) bool {
		return e.Batch != "" && e.Batch == first.Particulars.Batch && e.Host == ref.URL && e.Status.Live() &&
			e.Slot.Start.After(first.Start) && person.SameName(e.For, first.Particulars.For)
	})
	all := []*Booking{first}
	for _, later := range kept {
		if b := g.bookingOf(later); b != nil && b.Service.ID == first.Service.ID {
			all = append(all, b)
		}
	}
	return all, err
}

func refsOf(bookings []*Booking) []Ref {
	refs := make([]Ref, len(bookings))
	for i, b := range bookings {
		refs[i] = b.Ref()
	}
	return refs
}

// ErrandsOf lists those that a call began or found under way.
func ErrandsOf(results []Result) (errands []*Errand) {
	for _, result := range results {
		if result.Errand != nil {
			errands = append(errands, result.Errand)
		}
	}
	return errands
}

// CancelOnward is Cancel for a booking and the later dates of its repeat.
func (s *Session) CancelOnward(ctx context.Context, ref Ref, message string) ([]Result, error) {
	dates, err := s.Onward(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s.CancelAll(ctx, refsOf(dates), message)
}

// CancelAll is Cancel for several bookings at one host.
func (s *Session) CancelAll(ctx context.Context, refs []Ref, message string) ([]Result, error) {
	if err := CheckWords(message); err != nil {
		return nil, err
	}
	return s.withBookings(ctx, refs, s.cancelling(ctx, message))
}

// MoveOnward is Move for a booking and the later dates of its repeat: all or none. Each
// later one moves by as many days as the first, to the same time on the host's clock.
func (s *Session) MoveOnward(ctx context.Context, ref Ref, change Change) ([]Result, error) {
	dates, err := s.Onward(ctx, ref)
	if err != nil {
		return nil, err
	}
	ask, err := change.request(dates[0], s.Now)
	if err != nil {
		return nil, err
	}
	zone, err := time.LoadLocation(dates[0].Terms.Host.Timezone)
	if err != nil {
		return nil, err
	}
	to := ask.Start.In(zone)
	days := int(timeline.DateOf(to) - timeline.DateOf(dates[0].Start.In(zone)))
	return s.withBookings(ctx, refsOf(dates), func(b *Booking, open *Errand) (*Errand, error) {
		own := change
		if b.ID != ref.ID && change.When != "" {
			own.When = b.Start.In(zone).AddDate(0, 0, days).Format(time.DateOnly) + to.Format(" 15:04")
		}
		e, err := s.moving(ctx, own)(b, open)
		if err != nil && len(dates) > 1 {
			return nil, &DateError{b.Start.In(zone), err}
		}
		return e, err
	})
}

// DateError is about one date of a repeat, because of which none was changed.
type DateError struct {
	Start time.Time
	Err   error
}

func (e *DateError) Error() string {
	return "the one on " + schcp.TimeWords(e.Start, e.Start.Location().String()) + " cannot be moved, so none was: " + e.Err.Error()
}

func (e *DateError) Unwrap() error { return e.Err }

// withBookings reads some bookings at one host under its lock, and starts what decide returns for them: all or none.
func (s *Session) withBookings(ctx context.Context, refs []Ref, decide decision) ([]Result, error) {
	if err := s.MayHold(); err != nil {
		return nil, err
	}
	unlock, err := s.lock(lockHost, refs[0].URL)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := s.makeWayForAll(ctx, refs); err != nil {
		return nil, err
	}
	results := make([]Result, len(refs))
	var fresh []*Errand
	for i, ref := range refs {
		e, isNew, err := s.decideOn(ctx, ref, decide)
		if err != nil {
			for _, made := range fresh {
				s.release(context.WithoutCancel(ctx), made)
			}
			return nil, err
		}
		results[i].Errand = e
		if isNew {
			fresh = append(fresh, e)
		}
	}
	if err := s.startTogether(ctx, fresh); err != nil {
		return nil, err
	}
	for i, ref := range refs {
		// What was done is reported, even if the host has gone quiet since.
		var readErr error
		results[i].Booking, readErr = s.Read(ctx, ref)
		err = cmp.Or(err, readErr)
	}
	return results, err
}

// makeWayForAll drops the requests that are about other bookings than exactly these. Left
// waiting, one would have the person approve more than is asked for now, or only some of it.
func (s *Session) makeWayForAll(ctx context.Context, refs []Ref) error {
	waiting, err := s.Errands(ctx, func(e Summary) bool { return e.Stage == StageAsking && e.Host == refs[0].URL && e.BookingID != "" })
	if err != nil {
		return err
	}
	wanted := func(e *Errand) bool { return slices.Contains(refs, e.Ref()) }
	for _, e := range waiting {
		shared := slices.DeleteFunc(slices.Clone(waiting), func(other *Errand) bool { return other != e && (e.Part == 0 || other.Batch != e.Batch) })
		exact := len(shared) == len(refs) && !slices.ContainsFunc(shared, func(part *Errand) bool { return !wanted(part) })
		if exact || !slices.ContainsFunc(shared, wanted) {
			continue
		}
		if err := s.makeWay(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) decideOn(ctx context.Context, ref Ref, decide decision) (e *Errand, isNew bool, err error) {
	open, err := s.advanceAbout(ctx, ref)
	if err != nil {
		return nil, false, err
	}
	b, err := s.read(ctx, ref)
	if err != nil {
		return nil, false, err
	}
	if e, err = decide(b, open); err != nil || e == nil {
		return nil, false, err
	}
	if e == open {
		return e, false, s.adopt(ctx, e)
	}
	return e, true, nil
}

// startTogether gives the person one request for some errands, unless limits cover all of them.
func (s *Session) startTogether(ctx context.Context, errands []*Errand) error {
	if len(errands) > 1 {
		for _, e := range errands {
			s.noteCancellation(ctx, e)
		}
		if slices.ContainsFunc(errands, func(e *Errand) bool { return s.LimitsFor(e) == "" }) {
			if err := s.saveAsBatch(ctx, errands); err != nil {
				return err
			}
		}
	}
	for _, e := range errands {
		if err := s.start(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

// saveAsBatch journals new errands in one transaction, so that their request cannot lack one of them.
func (s *Session) saveAsBatch(ctx context.Context, errands []*Errand) error {
	id := newID(batchPrefix)
	return s.Person.Update(ctx, func(in document.Scope) error {
		newest, err := s.prune(ctx, in)
		if err != nil {
			return err
		}
		for i, e := range errands {
			e.Stage, e.Batch, e.Part, e.Number, e.Changed = StageAsking, id, i+1, newest+i+1, s.Now
			if err := journal.Put(ctx, in, e); err != nil {
				return err
			}
		}
		return nil
	})
}

// NotFree returns those of a repeat's starts that the host does not list, and that
// the person neither has nor has asked for. It holds nothing.
func (s *Session) NotFree(ctx context.Context, host *Host, chosen Chosen, starts []time.Time) (taken []time.Time, err error) {
	errands, err := s.Errands(ctx, func(e Summary) bool { return e.Open() && e.Kind == KindBook })
	if err != nil {
		return nil, err
	}
	entries, err := s.Person.Entries(ctx)
	if err != nil {
		return nil, err
	}
	free := make([]bool, len(starts))
	errs := Each(starts, func(i int, start time.Time) error {
		free[i] = slices.ContainsFunc(errands, func(e *Errand) bool { return e.Host == host.URL && e.Held.Start.Equal(start) }) ||
			slices.ContainsFunc(entries, func(e person.Entry) bool { return e.Host == host.URL && e.Status.Live() && e.Slot.Start.Equal(start) })
		if free[i] {
			return nil // Holding it finds out whether it is the same booking.
		}
		slot, err := s.SlotAt(ctx, host, chosen, start)
		free[i] = slot != nil
		return err
	})
	for i, start := range starts {
		if !free[i] {
			taken = append(taken, start)
		}
	}
	return taken, cmp.Or(errs...)
}
