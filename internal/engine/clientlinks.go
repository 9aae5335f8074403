package engine

import (
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/client"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// unlink takes a booking from its client. One who is left with nothing goes, but
// their notes are kept for as long as that booking would have kept them.
func (w *work) unlink(b *model.Booking) error {
	c, err := w.client(b.Client.ID)
	b.Client = model.ClientLink{}
	w.save(b)
	if c == nil {
		return err
	}
	if c.Notes != "" {
		c.KeepUntil = model.Latest(c.KeepUntil, b.EraseAt())
		w.save(c)
	}
	w.mayBeUnused = append(w.mayBeUnused, c.ID)
	return nil
}

// ConfirmClient records the desk's word that some bookings are a client's, whomever they were matched to.
func (d *Desk) ConfirmClient(ctx context.Context, id string, bookingIDs []string) error {
	if len(bookingIDs) == 0 {
		return noneChosen()
	}
	return d.update(ctx, func(w *work) error {
		c, err := w.loadClient(id)
		if err != nil {
			return err
		}
		for _, bookingID := range bookingIDs {
			b, err := load[*model.Booking](w, bookingID)
			if err != nil {
				return err
			}
			if b.Client.ID != id {
				if err := w.unlink(b); err != nil {
					return err
				}
			}
			w.clients().Confirm(b, c)
			w.save(b)
		}
		return w.saveEdited(c)
	})
}

// MergeClients makes one client of two. The first keeps their id and contact details. A booking that was unconfirmed stays so.
func (d *Desk) MergeClients(ctx context.Context, id, otherID string) error {
	if id == otherID {
		return booking.Invalid("client_id", "choose another client to merge with this one")
	}
	return d.update(ctx, func(w *work) error {
		c, err := w.loadClient(id)
		if err != nil {
			return err
		}
		other, err := w.loadFile(otherID)
		if err != nil {
			return err
		}
		w.clients().Merge(c, other.Client)
		for _, b := range other.Bookings {
			b.Client.ID = id
			w.save(b)
		}
		w.save(other.Client).erase = true
		return w.saveEdited(c)
	})
}

// SplitClient gives some of a client's bookings to a new client, and returns that one. The notes stay.
func (d *Desk) SplitClient(ctx context.Context, id string, bookingIDs []string) (*model.Client, error) {
	if len(bookingIDs) == 0 {
		return nil, noneChosen()
	}
	return actOnce(ctx, d, func(w *work) (*model.Client, error) {
		file, err := w.loadFile(id)
		if err != nil {
			return nil, err
		}
		var leaving, staying []*model.Booking
		for _, b := range file.Bookings {
			if slices.Contains(bookingIDs, b.ID) {
				leaving = append(leaving, b)
			} else {
				staying = append(staying, b)
			}
		}
		if len(leaving) != len(slices.Compact(slices.Sorted(slices.Values(bookingIDs)))) {
			return nil, booking.Invalid("bookings", "one of those bookings is not this client's; look at them again")
		}
		m := w.clients()
		m.Forget(client.File{Client: file.Client, Bookings: staying}, leaving)
		for _, b := range leaving {
			if err := w.unlink(b); err != nil {
				return nil, err
			}
		}
		other := m.Found(leaving[0], w.now)
		for _, b := range leaving[1:] {
			m.Join(b, other)
		}
		if err := w.saveEdited(file.Client); err != nil {
			return nil, err
		}
		return other, m.save(other)
	})
}

func noneChosen() error { return booking.Invalid("bookings", "choose at least one booking") }
