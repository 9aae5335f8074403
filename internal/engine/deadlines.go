package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/engine/meeting"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// settle meets every deadline that has surely come, and only then offers the time that
// this frees, so that nothing is offered to an entry that has itself run out.
func (w *work) settle() error {
	if err := w.rewind(); err != nil {
		return err
	}
	if err := w.lapseHolds(); err != nil {
		return err
	}
	// The deadlines below are found by the rows.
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

// lapseHolds ends holds by the clock even while other deadlines wait: a hold is
// easily taken again, and one that stayed would keep others from booking.
func (w *work) lapseHolds() error {
	holds, err := lapsedHolds(w.ctx, w.tx, w.now, w.sure)
	for _, listed := range holds {
		hold, err := load[*model.Hold](w, listed.ID)
		if err != nil {
			return err
		}
		booking.LapseHold(hold, w.now)
		w.save(hold)
	}
	return err
}

// lapsedHolds lists, while deadlines wait, the holds whose time is up. It leaves
// out the waitlist's offers, whose end would cost a guest their turn.
func lapsedHolds(ctx context.Context, r Reader, now, sure time.Time) ([]*model.Hold, error) {
	if sure.Equal(now) || !model.Passed(r.Head().NextDue, now) {
		return nil, nil
	}
	holds, err := list[*model.Hold](ctx, r, model.Filter{Kind: model.KindHold, DueBy: now})
	return slices.DeleteFunc(holds, func(hold *model.Hold) bool { return hold.EntryID != "" }), err
}

// unsettled reports whether settle would change a host.
func (e *Engine) unsettled(ctx context.Context, h *Host, now, sure time.Time) (bool, error) {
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

// settleIfDue settles a host if it needs it, and reports whether it did.
func (e *Engine) settleIfDue(ctx context.Context, h *Host, now, sure time.Time) (bool, error) {
	if due, err := e.unsettled(ctx, h, now, sure); err != nil || !due {
		return false, err
	}
	return true, e.settle(ctx, h.ID())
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
		booking.LapseHold(r, w.sure)
		return w.saveHold(r)
	case *model.Booking:
		return w.meetBookingDeadline(r)
	case *model.Entry:
		if w.save(r); !r.Open() {
			return w.eraseEntry(r)
		}
		waitlist.Expire(r, w.sure)
	case *model.Block:
		w.save(r).erase = true
	}
	return nil
}

func (w *work) meetBookingDeadline(b *model.Booking) error {
	booking.Lapse(b, w.sure)
	if b.Status.Live() {
		change.Lapse(b, w.sure)
		meeting.Lapse(b, w.sure)
		booking.Remind(b, w.sure)
	}
	// What has just happened is saved first, so that its units go back.
	w.save(b)
	if b.Changed() || !model.Passed(b.EraseAt(), w.sure) {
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
	return errors.Join(e.clock.Save(ctx), e.rewindHosts(ctx), e.settleHosts(ctx), e.store.Expire(ctx, e.Sure()), e.scrub(ctx))
}

// RunSweeper does the parts of Sweep until the context ends, each at its
// own pace, so that a long one keeps no deadline waiting.
func (e *Engine) RunSweeper(ctx context.Context) {
	var parts sync.WaitGroup
	parts.Go(func() { e.clock.Run(ctx, e.rewindHosts) })
	parts.Go(func() { e.repeat(ctx, time.Second, e.settleHosts) })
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
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (e *Engine) settleHosts(ctx context.Context) error {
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
