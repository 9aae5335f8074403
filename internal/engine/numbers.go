package engine

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/engine/numbers"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Numbers counts the bookings of a period, and how full each resource was.
func (d *Desk) Numbers(ctx context.Context, period numbers.Period) (numbers.Report, error) {
	if err := period.Check(); err != nil {
		return numbers.Report{}, err
	}
	counter := numbers.NewCounter(d.host.Definition, period, d.engine.Now())
	reach := counter.Reach()
	from, to := reach.Start.Time(), reach.End.Time()
	var blocks []*model.Block
	err := d.engine.view(ctx, d.host, func(r Reader) (err error) {
		if blocks, err = list[*model.Block](ctx, r, model.Filter{Kind: model.KindBlock, From: from, To: to}); err != nil {
			return err
		}
		var stored model.FiguresReader
		return r.Figures(ctx, from, to, func(raw []byte) error {
			figures, err := stored.Read(raw)
			if err == nil {
				counter.Add(figures)
			}
			return err
		})
	})
	if err != nil {
		return numbers.Report{}, err
	}
	return counter.Report(blocks), nil
}
