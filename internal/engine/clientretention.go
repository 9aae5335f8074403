package engine

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/model"
)

// endOwnRetention is for a booking whose retention has ended. Its client has had a booking, and so
// is no longer kept for having been imported. What a stranger may have typed shortens nothing.
func (w *work) endOwnRetention(link model.ClientLink) error {
	if link.Unconfirmed {
		return nil
	}
	c, err := w.client(link.ID)
	if c != nil && !c.KeepUntil.IsZero() {
		c.KeepUntil = time.Time{}
		w.save(c)
	}
	return err
}

func (w *work) runClientDeadline(c *model.Client) {
	c.KeepUntil = time.Time{}
	w.save(c)
	w.mayBeUnused = append(w.mayBeUnused, c.ID)
}

// eraseUnusedClients erases those of mayBeUnused who have no booking left, and no time
// of their own. It looks for bookings by a query, so the changes so far must be written.
func (w *work) eraseUnusedClients() error {
	ids := w.mayBeUnused
	w.mayBeUnused = nil
	for _, id := range ids {
		used, err := w.hasBookings(id)
		if err != nil {
			return err
		}
		if used {
			continue
		}
		c, err := w.client(id)
		if err != nil {
			return err
		}
		if c != nil && !c.KeepUntil.After(w.sure) {
			w.save(c).erase = true
		}
	}
	return w.flush()
}

func (w *work) hasBookings(clientID string) (bool, error) {
	bodies, err := w.tx.Records(w.ctx, model.Filter{Kind: model.KindBooking, Client: clientID, Limit: 1})
	return len(bodies) > 0, err
}
