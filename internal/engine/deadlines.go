package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/engine/meeting"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// settle meets every deadline that has come, and only then offers the time that
// this frees, so that nothing is offered to an entry that has itself run out.
func (w *work) settle() error {
	const batch = 64
	for model.Passed(w.head.NextDue, w.now) {
		earliest, err := w.tx.Earliest(w.ctx, batch)
		if err != nil {
			return err
		}
		w.head.NextDue = time.Time{}
		for _, index := range earliest {
			if !model.Passed(index.Due, w.now) {
				w.head.NextDue = model.Earliest(w.head.NextDue, index.Due)
				break
			}
			if err := w.meetDeadline(index.ID); err != nil {
				return fmt.Errorf("settle %s: %w", index.ID, err)
			}
		}
		if len(earliest) == batch {
			w.head.NextDue = model.Earliest(w.head.NextDue, earliest[batch-1].Due)
		}
		if err := w.flush(); err != nil {
			return err
		}
		clear(w.records)
	}
	return w.flushAndOffer()
}

func (w *work) meetDeadline(id string) error {
	record, err := w.record(id)
	if err != nil {
		return err
	}
	switch r := record.(type) {
	case *model.Hold:
		if !r.Active() {
			return w.erase(r)
		}
		booking.LapseHold(r, w.now)
		return w.saveHold(r)
	case *model.Booking:
		return w.meetBookingDeadline(r)
	case *model.Entry:
		if w.save(r); !r.Open() {
			return w.eraseEntry(r)
		}
		waitlist.Expire(r, w.now)
	case *model.Block:
		w.save(r).erase = true
	}
	return nil
}

func (w *work) meetBookingDeadline(b *model.Booking) error {
	booking.Lapse(b, w.now)
	if b.Status.Live() {
		change.Lapse(b, w.now)
		meeting.Lapse(b, w.now)
		booking.Remind(b, w.now)
	}
	// What has just happened is saved first, so that its units go back.
	w.save(b)
	if b.Changed() || !model.Passed(b.EraseAt(), w.now) {
		return nil
	}
	return w.eraseBooking(b)
}

func (e *Engine) settle(ctx context.Context, id string) error {
	return e.update(ctx, id, func(*work) error { return nil })
}

// Sweep settles every host's deadlines, and deletes what has expired. Nothing
// is wrong while it has not run: it only makes events and erasure prompt.
func (e *Engine) Sweep(ctx context.Context) error {
	e.unscrubbed.Store(true)
	return errors.Join(e.settleHosts(ctx), e.store.Expire(ctx, e.Now()), e.scrub(ctx))
}

// RunSweeper does the three parts of Sweep until the context ends, each at its
// own pace, so that a long one keeps no deadline waiting.
func (e *Engine) RunSweeper(ctx context.Context) {
	var parts sync.WaitGroup
	parts.Go(func() { e.repeat(ctx, time.Second, e.settleHosts) })
	parts.Go(func() {
		e.repeat(ctx, time.Minute, func(ctx context.Context) error {
			// This also covers what an earlier run, or another process, erased.
			defer e.unscrubbed.Store(true)
			return e.store.Expire(ctx, e.Now())
		})
	})
	parts.Go(func() { e.repeat(ctx, time.Second, e.scrub) })
	parts.Wait()
}

// repeat calls run until the context ends, with a pause after each call.
func (e *Engine) repeat(ctx context.Context, pause time.Duration, run func(context.Context) error) {
	for ctx.Err() == nil {
		if err := run(ctx); err != nil && ctx.Err() == nil {
			e.options.Log.ErrorContext(ctx, "sweep failed", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (e *Engine) settleHosts(ctx context.Context) error {
	const batch = 256
	// A host that fails stays due, and must not keep the others from their turn.
	failed := map[string]error{}
	for now := e.Now(); ctx.Err() == nil; {
		limit := batch + len(failed)
		ids, err := e.store.DueHosts(ctx, now, limit)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if failed[id] != nil {
				continue
			}
			if err := e.settle(ctx, id); err != nil && !errors.Is(err, ErrNoHost) {
				failed[id] = fmt.Errorf("%s: %w", id, err)
			}
		}
		if len(ids) < limit {
			break
		}
	}
	var err error
	for _, failure := range failed {
		err = errors.Join(err, failure)
	}
	return err
}

func (e *Engine) scrub(ctx context.Context) error {
	if !e.unscrubbed.Swap(false) {
		return nil
	}
	err := e.store.Scrub(ctx, e.Now())
	if err != nil {
		e.unscrubbed.Store(true)
	}
	return err
}
