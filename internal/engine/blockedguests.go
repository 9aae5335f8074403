package engine

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// BlockedGuest is someone whom the host gives no more time. It outlives their
// bookings, so it holds only a hash of who they are, and the host's own note.
type BlockedGuest struct {
	ID    string    `json:"id"`
	Note  string    `json:"note,omitzero"`
	Since time.Time `json:"since"`
}

const blockedGuests document.Collection[BlockedGuest] = "blocked_guest"

func (w *work) checkNotBlocked(guest string) error {
	_, blocked, err := blockedGuests.Get(w.ctx, w.tx, schcp.Hash(guest), w.now)
	if blocked {
		return schcp.Refuse(schcp.CodeNotPermitted, model.ReasonBlocked, "%s does not take this guest's bookings here; contact them directly", w.host.Name)
	}
	return err
}

// BlockGuest refuses the guest of a booking any more time, and ends what they
// have that has not begun. It returns the bookings that it cancelled.
func (d *Desk) BlockGuest(ctx context.Context, bookingID, note string) ([]*model.Booking, error) {
	if err := checkLine("note", note); err != nil {
		return nil, err
	}
	return act(ctx, d, func(w *work) (cancelled []*model.Booking, err error) {
		b, err := load[*model.Booking](w, bookingID)
		if err != nil {
			return nil, err
		}
		if b.Guest == "" || b.Guest == w.host.Owner {
			return nil, booking.WrongState("the host made this booking itself, so there is no guest to block")
		}
		if cancelled, err = w.endAllOf(b.Guest); err != nil {
			return nil, err
		}
		id := schcp.Hash(b.Guest)
		return cancelled, blockedGuests.Put(ctx, w.tx, id, BlockedGuest{ID: id, Note: note, Since: w.now}, time.Time{})
	})
}

// guestRecords are the open records of one guest or source, as they were when listed.
type guestRecords struct {
	entries  []*model.Entry
	holds    []*model.Hold
	bookings []*model.Booking
}

// activeHolds selects one guest's, or everyone's if guest is empty.
func activeHolds(guest string) model.Filter {
	return model.Filter{Kind: model.KindHold, Guest: guest, Statuses: []string{string(schcp.HoldActive)}}
}

func openEntries(now time.Time) model.Filter {
	return model.Filter{Kind: model.KindEntry, Statuses: []string{string(schcp.WaitlistWaiting), string(schcp.WaitlistOffered)}, From: now}
}

func (w *work) endAllOf(guest string) (cancelled []*model.Booking, err error) {
	entries := openEntries(w.now)
	entries.Guest = guest
	var all guestRecords
	if all.entries, err = list[*model.Entry](w.ctx, w.tx, entries); err != nil {
		return nil, err
	}
	if all.holds, err = list[*model.Hold](w.ctx, w.tx, activeHolds(guest)); err != nil {
		return nil, err
	}
	bookings := model.Filter{Kind: model.KindBooking, Guest: guest, Statuses: liveStatuses, From: w.now}
	if all.bookings, err = list[*model.Booking](w.ctx, w.tx, bookings); err != nil {
		return nil, err
	}
	return w.endAll(all, schcp.CancelRequest{})
}

// endAll ends what has not begun, and returns the bookings that it cancelled.
func (w *work) endAll(all guestRecords, why schcp.CancelRequest) (cancelled []*model.Booking, err error) {
	if err := eachOf(w, all.entries, w.leave); err != nil {
		return nil, err
	}
	err = eachOf(w, all.holds, func(hold *model.Hold) error {
		if !hold.Active() {
			return nil
		}
		w.save(hold)
		return booking.Release(hold, w.now)
	})
	if err != nil {
		return nil, err
	}
	err = eachOf(w, all.bookings, func(b *model.Booking) error {
		if !b.Status.Live() || b.Start.Before(w.now) {
			return nil
		}
		cancelled = append(cancelled, b)
		w.save(b)
		return booking.Cancel(b, schcp.SideHost, why, w.now)
	})
	return cancelled, err
}

// each runs a rule on every record that a filter selects.
func each[R model.Record](w *work, filter model.Filter, rule func(R) error) error {
	found, err := list[R](w.ctx, w.tx, filter)
	if err != nil {
		return err
	}
	return eachOf(w, found, rule)
}

// eachOf runs a rule on the transaction's own copy of each record that is still there.
func eachOf[R model.Record](w *work, listed []R, rule func(R) error) error {
	for _, one := range listed {
		loaded, err := w.record(one.RecordID())
		if record, there := loaded.(R); there {
			err = rule(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// BlockedGuests lists those who are blocked.
func (d *Desk) BlockedGuests(ctx context.Context) ([]BlockedGuest, error) {
	return blockedGuests.All(ctx, d.documents(), d.engine.Now())
}

// UnblockGuest takes a BlockedGuest off the list.
func (d *Desk) UnblockGuest(ctx context.Context, id string) error {
	if !model.IsID(id) {
		return notFound()
	}
	return blockedGuests.Delete(ctx, d.documents(), id)
}

func (d *Desk) documents() document.Scope { return d.engine.store.Scope(d.host.ID()) }
