package engine

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Reconfirm says that the guest is still coming.
func (g *Guest) Reconfirm(ctx context.Context, id string) (*model.Booking, error) {
	return g.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		if err := g.allowsOn(schcp.ActionBook, b); err != nil {
			return err
		}
		return booking.Reconfirm(b, w.host.Zone, w.now)
	})
}

// ReconfirmMailed records that a mail server has taken the request to reconfirm a
// booking by a deadline. Until then a booking made on the page is not released.
func (e *Engine) ReconfirmMailed(ctx context.Context, h *Host, id string, deadline time.Time) error {
	return e.update(ctx, h.ID(), func(w *work) error {
		record, err := w.record(id)
		if b, ok := record.(*model.Booking); ok && b.Door == model.DoorPage && b.ReconfirmBy().Equal(deadline) {
			b.ReconfirmMailed = true
			w.save(b)
		}
		return err
	})
}
