package engine

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// PlanMove gives the deal that Move would, and changes nothing.
func (g *Guest) PlanMove(ctx context.Context, id string, ask change.Ask) (model.Deal, error) {
	b, err := readOwn[*model.Booking](ctx, g, id)
	if err != nil {
		return model.Deal{}, err
	}
	board, err := g.engine.Desk(g.host).Board(ctx)
	if err != nil {
		return model.Deal{}, err
	}
	return change.Plan(board, b, ask)
}
