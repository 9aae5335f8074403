package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// HoldBatch keeps several times for the guest, all or none. A refusal's field names
// the hold that it is about.
func (g *Guest) HoldBatch(ctx context.Context, asks []booking.Ask) ([]*model.Hold, error) {
	if len(asks) == 0 || len(asks) > schcp.MaxBatch {
		return nil, booking.Invalid("holds", "a batch has 1 to %d holds", schcp.MaxBatch)
	}
	return writeAll(ctx, g, len(asks), func(w *work) ([]*model.Hold, error) {
		batch := model.NewID("bat", w.now)
		holds := make([]*model.Hold, len(asks))
		for placed, i := range placingOrder(asks) {
			hold, err := g.draftHold(w, asks[i])
			if err != nil {
				return nil, aboutHold(err, i, placed)
			}
			hold.Batch, holds[i] = batch, hold
			// A batch is meant to be confirmed whole, so the guest must have room for all its bookings.
			claim := hold.Claim()
			claim.Tallies = append(claim.Tallies, model.Tally{Counter: model.GuestBookings, Of: hold.Guest, Until: timeline.Of(hold.End)})
			w.draft(hold.ID, claim)
		}
		for _, hold := range holds {
			if err := w.openHold(hold); err != nil {
				return nil, err
			}
		}
		return holds, nil
	})
}

// placingOrder puts first the asks that name a resource, so that one for anyone does not take it from them.
func placingOrder(asks []booking.Ask) []int {
	var named, others []int
	for i, ask := range asks {
		if ask.Resource != "" {
			named = append(named, i)
		} else {
			others = append(others, i)
		}
	}
	return append(named, others...)
}

// aboutHold has a refusal name the hold at which a batch failed, after some others had been placed.
func aboutHold(err error, index, placed int) error {
	refusal, ok := errors.AsType[*schcp.Refusal](err)
	if !ok || refusal.Code == schcp.CodeUnavailable {
		return err
	}
	details := cmp.Or(refusal.Details, &schcp.Details{})
	if refusal.Code == schcp.CodeLimited && details.Field == "" {
		if placed == 0 {
			return err
		}
		// The batch itself helped to reach the limit, so waiting may never be enough.
		details.RetryAfter = 0
		refusal = refusal.WithRemedy(schcp.RemedyAskPerson, fmt.Sprintf("only %d of these times can be held now; ask whether fewer will do", placed))
	}
	details.Field = schcp.BatchField(index, details.Field)
	refusal.Details = details
	return refusal
}

// batchesOf returns, for each of a guest's batches, when its last active hold expires.
// A claim knows only its own hold, so the ledger can say no more than whether there are any.
func (w *work) batchesOf(guest string) ([]timeline.Instant, error) {
	if w.state.mutable.ledger.Count(model.GuestBatchHolds, guest, w.now) == 0 {
		return nil, nil
	}
	active, err := list[*model.Hold](w.ctx, w.tx, model.Filter{Kind: model.KindHold, Guest: guest, Waiting: true})
	ends := map[string]timeline.Instant{}
	for _, hold := range active {
		if hold.Batch != "" && hold.Expires.After(w.now) {
			ends[hold.Batch] = max(ends[hold.Batch], timeline.Of(hold.Expires))
		}
	}
	return slices.Collect(maps.Values(ends)), err
}
