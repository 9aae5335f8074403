package engine

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Desk is what a host does to its own calendar. The door has checked that the
// caller runs the host. On a person's calendar that is not enough for a yes,
// which takes the person's signature.
type Desk struct {
	engine  *Engine
	host    *Host
	actor   model.Actor
	column  column
	require Precondition
	retry   retry
}

// Desk acts for a host. Its changes are recorded as Pencil's own, unless As names another.
func (e *Engine) Desk(h *Host) *Desk {
	return &Desk{engine: e, host: h, actor: model.Actor{Kind: model.ActorPencil}}
}

// As returns a desk whose changes to bookings are recorded as the actor's.
func (d *Desk) As(actor model.Actor) *Desk {
	named := *d
	named.actor = actor
	return &named
}

// AtRevision returns a desk that changes a booking only if it is still at the revision
// that the owner looked at. Zero accepts any.
func (d *Desk) AtRevision(revision int) *Desk {
	guarded := *d
	guarded.require = func(b *model.Booking, _ time.Time) error {
		if revision != 0 && b.Revision != revision {
			return schcp.Refuse(schcp.CodeConflict, model.ReasonChanged, "the booking has changed since it was shown; look at it again")
		}
		return nil
	}
	return &guarded
}

func (d *Desk) update(ctx context.Context, rule func(*work) error) error {
	return d.engine.update(ctx, d.host.ID(), func(w *work) error {
		w.actor, w.column = d.actor, d.column
		return rule(w)
	})
}

// act runs a rule in one transaction, and returns its result.
func act[R any](ctx context.Context, d *Desk, rule func(*work) (R, error)) (result R, err error) {
	if err = d.update(ctx, func(w *work) (err error) {
		result, err = rule(w)
		return err
	}); err != nil {
		var none R
		return none, err
	}
	return result, nil
}

// rehearse runs a rule that flushes nothing, and keeps none of its changes.
func rehearse[R any](ctx context.Context, d *Desk, rule func(*work) (R, error)) (result R, err error) {
	done := booking.WrongState("this was only a rehearsal")
	err = d.update(ctx, func(w *work) (err error) {
		result, err = rule(w)
		return cmp.Or[error](err, done)
	})
	if refusal, _ := errors.AsType[*schcp.Refusal](err); refusal == done {
		return result, nil
	}
	return result, err
}

func (d *Desk) changeBooking(ctx context.Context, id string, rule func(*work, *model.Booking) error) (*model.Booking, error) {
	return actOnce(ctx, d.onceFor(id), func(w *work) (*model.Booking, error) {
		b, err := load[*model.Booking](w, id)
		if err != nil {
			return nil, err
		}
		return b, w.changeBooking(b, d.require, rule)
	})
}

// current returns the host and its calendar as they are now, however long ago h was found.
func (e *Engine) current(ctx context.Context, h *Host) (*Host, *snapshot, error) {
	fresh, err := e.Host(ctx, h.ID())
	if err != nil {
		return nil, nil, err
	}
	state, err := e.snapshot(ctx, fresh)
	return fresh, state, err
}

// getAll reads the records with some ids, except those that are gone or of another kind.
func getAll[R model.Record](ctx context.Context, e *Engine, h *Host, ids []string) (records []R, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	err = e.view(ctx, h, func(r Reader) error {
		for _, id := range ids {
			record, _, err := readRecord(ctx, r, id)
			if err != nil {
				return err
			}
			if typed, ok := record.(R); ok {
				records = append(records, typed)
			}
		}
		return nil
	})
	return records, err
}

// Slots lists the free starts of any service.
func (d *Desk) Slots(ctx context.Context, query availability.Query) (iter.Seq[availability.Slot], error) {
	query.Assign = d.column.assign(query.Resource, query.Assign)
	return allSlots(d.engine.list(ctx, d.host, query))
}

// Booking reads a booking.
func (d *Desk) Booking(ctx context.Context, id string) (*model.Booking, error) {
	b, err := get[*model.Booking](ctx, d.engine, d.host, id)
	if err == nil && !d.column.shows(b) {
		return nil, notFound()
	}
	return b, err
}

// Bookings lists bookings. Filter.Search is as the host typed it: words of a
// name, an e-mail address, a phone number or an id. Filter.Waiting gives those
// that wait for an answer or for the person's signature.
func (d *Desk) Bookings(ctx context.Context, filter model.Filter) ([]*model.Booking, error) {
	if err := checkLine("search", fold.Name(filter.Search)); err != nil {
		return nil, err
	}
	filter.Kind = model.KindBooking
	filter.Search, filter.IDPrefix = model.SearchFor(filter.Search)
	return findAt[*model.Booking](ctx, d, filter)
}

// Holds lists the active holds that overlap [from, to).
func (d *Desk) Holds(ctx context.Context, from, to time.Time) ([]*model.Hold, error) {
	filter := activeHolds("")
	filter.From, filter.To = from, to
	holds, err := find[*model.Hold](ctx, d.engine, d.host, filter)
	return inColumn(d.column, holds), err
}

// RemoveEntry takes an entry off the waitlist.
func (d *Desk) RemoveEntry(ctx context.Context, id string) error {
	return d.update(ctx, func(w *work) error {
		entry, err := load[*model.Entry](w, id)
		if err != nil {
			return err
		}
		return w.leave(entry)
	})
}

// Update changes the details of a booking whose details are not signed.
func (d *Desk) Update(ctx context.Context, id string, edit func(*Amendment) error) (*model.Booking, error) {
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		place := b.Place
		if err := w.amend(b, edit); err != nil {
			return err
		}
		if b.Offer != "" && !schcp.SamePlace(place, b.Place) {
			return booking.Invalid("place", "another place needs the person's signature: propose it instead")
		}
		return nil
	})
}

// Cancel calls a booking off, with the host's words for the guest.
func (d *Desk) Cancel(ctx context.Context, id, message string) (*model.Booking, error) {
	if err := checkText("message", message); err != nil {
		return nil, err
	}
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		return booking.Cancel(b, schcp.SideHost, schcp.CancelRequest{Message: message}, w.now)
	})
}

// End ends an open booking now, and frees the rest of its time.
func (d *Desk) End(ctx context.Context, id string) (*model.Booking, error) {
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error { return booking.End(b, w.now) })
}

// Attend marks a booking that has begun as completed, or as a no-show.
func (d *Desk) Attend(ctx context.Context, id string, came bool) (*model.Booking, error) {
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error { return booking.Attend(b, came, w.now) })
}

// UndoNoShow confirms a booking again that was marked as a no-show by mistake.
func (d *Desk) UndoNoShow(ctx context.Context, id string) (*model.Booking, error) {
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error { return booking.UndoNoShow(w.board(), b) })
}

// CheckIn records that a booking's guest has arrived, or takes that back. Nobody is told.
func (d *Desk) CheckIn(ctx context.Context, id string, arrived bool) (*model.Booking, error) {
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		w.save(b)
		return booking.CheckIn(b, arrived, w.actor, w.now)
	})
}

// MarkPaid records that the host has been paid. The transaction id may be empty.
func (d *Desk) MarkPaid(ctx context.Context, id, transactionID string) (*model.Booking, error) {
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		if err := w.markPaid(b, transactionID); err != nil || !b.Changed() {
			return err
		}
		b.Payment.Marked = true
		return nil
	})
}

// MarkUnpaid undoes MarkPaid. Its transaction id can then be used again.
func (d *Desk) MarkUnpaid(ctx context.Context, id string) (*model.Booking, error) {
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		paid := b.Payment
		if err := booking.MarkUnpaid(b, w.now); err != nil || !b.Changed() || paid.TransactionID == "" {
			return err
		}
		return transactions.Delete(w.ctx, w.tx, schcp.Hash(paid.TransactionID))
	})
}
