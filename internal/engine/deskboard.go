package engine

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
)

// Board is the host's definition and calendar as they are now, to look at without changing anything.
func (d *Desk) Board(ctx context.Context) (booking.Board, error) {
	h, err := d.engine.Host(ctx, d.host.ID())
	if err != nil {
		return booking.Board{}, err
	}
	now := d.engine.now(h.head)
	sure := d.engine.sure(now)
	state, err := d.engine.snapshotToList(ctx, h, now, sure)
	if err != nil {
		return booking.Board{}, err
	}
	return booking.Board{Def: h.Definition, Calendar: state.calendarAt(now, sure), Now: now, MailOn: d.engine.options.MailOn()}, nil
}
