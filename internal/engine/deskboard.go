package engine

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
)

// Board is the host's definition and calendar as they are now, to look at without changing anything.
func (d *Desk) Board(ctx context.Context) (booking.Board, error) {
	h, state, err := d.engine.present(ctx, d.host)
	if err != nil {
		return booking.Board{}, err
	}
	return booking.Board{Def: h.Definition, Calendar: state.calendar, Now: d.engine.now(h.head), MailOn: d.engine.options.MailOn()}, nil
}
