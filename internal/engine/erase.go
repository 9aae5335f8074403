package engine

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/model"
)

// deliveryGrace is how long after its last change a record may be kept past its
// retention, so that the messages about that change can still be delivered.
const deliveryGrace = time.Minute

// postponedErasure returns when to look again at a record that is due to be erased, or
// zero if it goes now. Erasing a record deletes its unsent messages.
func (w *work) postponedErasure(id string, changed time.Time) (time.Time, error) {
	last := changed.Add(deliveryGrace)
	if model.Passed(last, w.sure) {
		return time.Time{}, nil
	}
	if unsent, err := w.tx.Unsent(w.ctx, id); err != nil || !unsent {
		return time.Time{}, err
	}
	// Most messages leave at once; for the others each wait is twice the last.
	return model.Earliest(last, w.sure.Add(max(time.Second, w.sure.Sub(changed)))), nil
}

// eraseBooking is for a booking whose retention has ended.
func (w *work) eraseBooking(b *model.Booking) (err error) {
	if b.EraseAfter, err = w.postponedErasure(b.ID, b.Updated); err != nil || !b.EraseAfter.IsZero() {
		return err
	}
	if err := w.endOwnRetention(b.Client); err != nil {
		return err
	}
	return w.eraseWithSources(b)
}

// eraseWithSources also erases the holds and the waitlist entry that a booking came from.
func (w *work) eraseWithSources(b *model.Booking) error {
	if trace := b.Trace(w.sure); trace != nil {
		w.save(trace)
	}
	for _, id := range b.Sources {
		source, err := w.record(id)
		if err == nil && source != nil {
			err = w.erase(source)
		}
		if err != nil {
			return err
		}
	}
	return w.erase(b)
}

func (w *work) eraseEntry(entry *model.Entry) (err error) {
	if entry.EraseAfter, err = w.postponedErasure(entry.ID, entry.Ended); err != nil || !entry.EraseAfter.IsZero() {
		return err
	}
	return w.erase(entry)
}

// erase has the next flush erase a guest's record.
func (w *work) erase(record model.Record) error {
	w.save(record).erase = true
	return w.eraseDeltas(record)
}
