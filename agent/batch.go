package agent

import (
	"context"
	"errors"
	"net/http"

	"github.com/pencil-scheduling/pencil/schcp"
)

// HoldBatch pencils in up to schcp.MaxBatch times, all or none, at a host that lists
// schcp.CapabilityBatches. The holds are in the order asked for, and each is an ordinary
// one. If any offer is not for exactly what was asked, all are released.
func (h *Host) HoldBatch(ctx context.Context, asks []schcp.HoldRequest) ([]*Hold, error) {
	if !h.Has(schcp.CapabilityBatches) {
		return nil, errors.New(h.URL + " holds only one time in each request")
	}
	if len(asks) == 0 || len(asks) > schcp.MaxBatch {
		return nil, schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, "a batch has 1 to %d holds, and this has %d", schcp.MaxBatch, len(asks))
	}
	if err := h.checkTakesYes(); err != nil {
		return nil, err
	}
	for _, ask := range asks {
		if err := h.checkTakesAddons(ask.Addons); err != nil {
			return nil, err
		}
	}
	var answer schcp.HoldBatch
	if err := h.write(ctx, http.MethodPost, h.route("holds", "batch"), &schcp.HoldBatchRequest{Holds: asks}, &answer); err != nil {
		if index, ok := RefusedHold(err); ok && index >= len(asks) {
			return nil, h.invalid("details.field", "names a hold that was not asked for")
		}
		return nil, err
	}
	holds, err := h.checkBatch(ctx, answer.Holds, asks)
	if isInvalid(err) {
		for _, hold := range answer.Holds {
			// Should this fail too, the hold lapses by itself.
			_ = h.Once("").Release(ctx, hold.ID)
		}
	}
	return holds, err
}

func (h *Host) checkBatch(ctx context.Context, answers []schcp.Hold, asks []schcp.HoldRequest) ([]*Hold, error) {
	if len(answers) != len(asks) {
		return nil, h.invalid("holds", "has %d, and %d were asked for", len(answers), len(asks))
	}
	holds, seen := make([]*Hold, len(asks)), map[string]bool{}
	for i, answer := range answers {
		if seen[answer.ID] {
			return nil, h.invalid(schcp.BatchField(i, "id"), "is that of an earlier hold")
		}
		seen[answer.ID] = true
		hold, err := h.checkNewHold(ctx, &answer, asks[i])
		if invalid, ok := errors.AsType[*InvalidError](err); ok {
			invalid.Field = schcp.BatchField(i, invalid.Field)
		}
		if err != nil {
			return nil, err
		}
		holds[i] = hold
	}
	return holds, nil
}

// RefusedHold says which of the holds asked for an error of HoldBatch is about,
// counting from 0. Some errors are about the whole batch.
func RefusedHold(err error) (index int, ok bool) {
	if invalid, ok := errors.AsType[*InvalidError](err); ok {
		return schcp.BatchIndex(invalid.Field)
	}
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok && refusal.Details != nil {
		return schcp.BatchIndex(refusal.Details.Field)
	}
	return 0, false
}
