package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/engine/meeting"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// runDeadlines handles every deadline that has passed by w.sure. It offers the freed time
// to the waitlist last, so that nothing is offered to an entry that has itself expired.
func (w *work) runDeadlines() error {
	if err := w.rewind(); err != nil {
		return err
	}
	if err := w.lapseHolds(); err != nil {
		return err
	}
	// The loop below finds deadlines by a query, so it needs the changes so far to be written.
	if err := w.flush(); err != nil {
		return err
	}
	const batch = 64
	for model.Passed(w.head.NextDue, w.sure) {
		earliest, err := w.tx.Earliest(w.ctx, batch)
		if err != nil {
			return err
		}
		w.head.NextDue = time.Time{}
		for _, index := range earliest {
			if !model.Passed(index.Due, w.sure) {
				w.head.NextDue = model.Earliest(w.head.NextDue, index.Due)
				break
			}
			if err := w.runDeadline(index.ID); err != nil {
				return fmt.Errorf("handle the deadline of %s: %w", index.ID, err)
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

// lapseHolds ends holds by w.now, even while other deadlines wait after a jump of the
// clock. A hold is easily taken again, and one that stayed would keep others from booking.
func (w *work) lapseHolds() error {
	holds, err := lapsedHolds(w.ctx, w.tx, w.now, w.sure)
	if err != nil {
		return err
	}
	return eachOf(w, holds, func(hold *model.Hold) error {
		booking.LapseHold(hold, w.now)
		w.save(hold)
		return nil
	})
}

// lapsedHolds lists the expired holds, if now is ahead of sure. It leaves
// out the waitlist's offers, whose end would cost a guest their turn.
func lapsedHolds(ctx context.Context, r Reader, now, sure time.Time) ([]*model.Hold, error) {
	if sure.Equal(now) || !model.Passed(r.Head().NextDue, now) {
		return nil, nil
	}
	holds, err := list[*model.Hold](ctx, r, model.Filter{Kind: model.KindHold, DueBy: now})
	return slices.DeleteFunc(holds, func(hold *model.Hold) bool { return hold.EntryID != "" }), err
}

// hasDueDeadlines reports whether runDeadlines would change a host.
func (e *Engine) hasDueDeadlines(ctx context.Context, h *Host, now, sure time.Time) (bool, error) {
	switch {
	case model.Passed(h.head.NextDue, sure) || e.needsRewind(h.head, now):
		return true, nil
	case !model.Passed(h.head.NextDue, now):
		return false, nil
	}
	var holds []*model.Hold
	err := e.store.View(ctx, h.ID(), func(r Reader) (err error) {
		holds, err = lapsedHolds(ctx, r, now, sure)
		return err
	})
	return len(holds) > 0, err
}

// runDeadlinesIfDue runs runDeadlines if the host needs it, and reports whether it did.
func (e *Engine) runDeadlinesIfDue(ctx context.Context, h *Host, now, sure time.Time) (bool, error) {
	if due, err := e.hasDueDeadlines(ctx, h, now, sure); err != nil || !due {
		return false, err
	}
	return true, e.runDeadlines(ctx, h.ID())
}

func (w *work) runDeadline(id string) error {
	record, err := w.record(id)
	if err != nil {
		return err
	}
	switch r := record.(type) {
	case *model.Hold:
		if !r.Active() {
			return w.erase(r)
		}
		booking.LapseHold(r, w.sure)
		return w.saveHold(r)
	case *model.Booking:
		return w.runBookingDeadline(r)
	case *model.Entry:
		w.save(r)
		if !r.Open() {
			return w.eraseEntry(r)
		}
		waitlist.Expire(r, w.sure)
	case *model.Block:
		return w.expireBlock(r)
	case *model.Client:
		w.runClientDeadline(r)
	}
	return nil
}

func (w *work) runBookingDeadline(b *model.Booking) error {
	booking.Lapse(b, w.sure)
	if b.Status.Live() {
		change.Lapse(b, w.sure)
		meeting.Lapse(b, w.sure)
		booking.CancelIfLeftBehind(b, w.sure)
		booking.Remind(b, w.policies(b.Service), w.sure)
	}
	// A booking that has just changed is written before it is erased, so that its units are given back.
	w.save(b)
	if b.Changed() || !model.Passed(b.EraseAt(), w.sure) {
		return nil
	}
	return w.eraseBooking(b)
}

// runDeadlines runs an empty write, which like every write first handles the due deadlines.
func (e *Engine) runDeadlines(ctx context.Context, id string) error {
	return e.update(ctx, id, func(*work) error { return nil })
}

// Sweep handles every host's due deadlines, and deletes what has expired. Answers are
// right without it, since requests handle deadlines too. It makes events and erasure prompt.
func (e *Engine) Sweep(ctx context.Context) error {
	e.unscrubbed.Store(true)
	return errors.Join(e.clock.Save(ctx), e.rewindHosts(ctx), e.runDueHosts(ctx), e.store.Expire(ctx, e.Sure()), e.scrub(ctx))
}

// RunSweeper does the parts of Sweep until the context ends, each at its
// own pace, so that a long one keeps no deadline waiting.
func (e *Engine) RunSweeper(ctx context.Context) {
	var parts sync.WaitGroup
	parts.Go(func() { e.clock.Run(ctx, e.rewindHosts) })
	parts.Go(func() { e.repeat(ctx, time.Second, e.runDueHosts) })
	parts.Go(func() {
		e.repeat(ctx, time.Minute, func(ctx context.Context) error {
			// This also covers what an earlier run, or another process, erased.
			defer e.unscrubbed.Store(true)
			return e.store.Expire(ctx, e.Sure())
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
		clock.Sleep(ctx, pause)
	}
}

func (e *Engine) runDueHosts(ctx context.Context) error {
	const batch = 256
	// A host that fails stays due, and must not keep the others from their turn.
	failed, began := map[string]error{}, e.Sure()
	for ctx.Err() == nil {
		limit := batch + len(failed)
		ids, err := e.store.DueHosts(ctx, model.Earliest(began, e.Sure()), limit)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if failed[id] != nil {
				continue
			}
			if err := e.runDeadlines(ctx, id); err != nil && !errors.Is(err, ErrNoHost) {
				failed[id] = fmt.Errorf("%s: %w", id, err)
			}
		}
		if len(ids) < limit {
			break
		}
	}
	return errors.Join(slices.Collect(maps.Values(failed))...)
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
