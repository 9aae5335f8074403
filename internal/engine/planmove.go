package engine

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// PlanMove gives the deal that Move would, and changes nothing.
func (g *Guest) PlanMove(ctx context.Context, id string, ask change.Ask) (deal model.Deal, err error) {
	err = g.engine.update(ctx, g.host.ID(), func(w *work) error {
		b, err := own[*model.Booking](w, g, id)
		if err != nil {
			return err
		}
		p, err := g.planChange(w, b, ask, "")
		if err != nil {
			return err
		}
		deal = p.Deal
		return booking.CheckSamePrice(b, deal)
	})
	return deal, err
}
