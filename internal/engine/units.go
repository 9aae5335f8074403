package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// GiveBackChannel is the outbox channel whose messages go to SendGiveBack. They
// are retried for GiveBackFor. If that fails the unit stays used, so the person's
// limit is never exceeded.
const (
	GiveBackChannel = "give_back"
	GiveBackFor     = 24 * time.Hour
)

// haveClaimed reports whether this call has the units that it needs. If not, it
// notes them on the record, so that they are given back even if the call never finishes; the call
// then commits, claims them outside the transaction, and starts again.
func (g *Guest) haveClaimed(w *work, record model.Record, noted *[]model.Unit, needed []model.Unit) (bool, error) {
	const mostNoted = 16
	for _, unit := range needed {
		if !slices.Contains(g.claimed, unit) {
			w.toClaim = append(w.toClaim, unit)
		}
		if !slices.Contains(*noted, unit) {
			*noted = append(*noted, unit)
		}
	}
	if len(*noted) > mostNoted {
		return false, booking.WrongState("too many shared limits have been tried for this offer; ask for a new one")
	}
	if len(w.toClaim) > 0 {
		w.save(record)
	}
	return len(w.toClaim) == 0, nil
}

func (g *Guest) claim(ctx context.Context, units []model.Unit) error {
	for _, unit := range units {
		if err := g.engine.options.KeyApps.Claim(ctx, g.host, unit); err != nil {
			return err
		}
		g.claimed = append(g.claimed, unit)
	}
	return nil
}

// giveBack queues a unit's return. The message is about no record, so it
// survives the erasure of a booking that is kept for no time at all.
func (w *work) giveBack(unit model.Unit) error {
	body, err := json.Marshal(unit)
	if err != nil {
		return err
	}
	w.givenBack = append(w.givenBack, unit)
	return w.enqueue(model.Message{Channel: GiveBackChannel, Target: unit.Status, Subject: "unit:" + unit.ClaimID, Body: body})
}

// giveBackNow tries once, so that an agent can cancel and book again at once.
func (g *Guest) giveBackNow(ctx context.Context) {
	if len(g.givenBack) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	for _, unit := range g.givenBack {
		// The outbox has the same unit, and keeps trying.
		_ = g.engine.options.KeyApps.GiveBack(ctx, g.host, unit)
	}
}

// SendGiveBack delivers the body of a message on GiveBackChannel.
func (e *Engine) SendGiveBack(ctx context.Context, hostID string, body []byte) error {
	var unit model.Unit
	if err := json.Unmarshal(body, &unit); err != nil {
		return fmt.Errorf("read a give-back: %w", err)
	}
	h, err := e.Host(ctx, hostID)
	if err != nil {
		return err
	}
	return e.options.KeyApps.GiveBack(ctx, h, unit)
}
