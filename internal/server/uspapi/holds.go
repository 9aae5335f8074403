package uspapi

import (
	"context"
	"errors"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

func (d *door) holdSlot(ctx context.Context, c *call, r *usp.HoldRequest) (*usp.HoldResponse, error) {
	ask, err := askFor(c, r.ServiceID, r.SlotID)
	if err != nil {
		return nil, err
	}
	ask.PartySize = int(r.Spots)
	hold, err := write(ctx, d, c, nil, func(g *engine.Guest) (*model.Hold, error) { return g.Hold(ctx, ask) })
	if err == nil {
		// The credential outlasts the hold, so that a late release learns that it expired.
		out := &usp.HoldResponse{Hold: renderHold(c.Target, hold), Credential: credential(c, hold.ID, hold.Expires.Add(model.ReputationWindow))}
		if hold.Admission == model.PastAllowance {
			out.Messages = approvalRequired(c.Target)
		}
		out.Messages = append(out.Messages, cancellationTerms(c.Target, hold.Terms)...)
		return out, nil
	}
	tooFew := schcp.ReasonOf(err) == schcp.ReasonTaken
	err = translate(err, usp.NotFound("hold"))
	if failed, ok := errors.AsType[*usp.Error](err); ok && failed.Code == usp.RateLimited {
		failed.Code = usp.HoldLimitExceeded
	} else if refusal := refusalIn(err); refusal != nil && tooFew {
		// For a hold, unlike a booking, the protocol calls too few seats an unavailable slot.
		refusal.Code = usp.SlotUnavailable
	}
	return nil, err
}

// approvalRequired tells of a term that the catalog cannot state, since it depends on who asks.
func approvalRequired(h *engine.Host) []usp.Message {
	content := h.Name + " must approve this booking, because many new guests have booked. Its time is kept meanwhile."
	return []usp.Message{{Type: usp.MessageInfo, Code: usp.ApprovalRequired, Content: content}}
}

func (d *door) releaseHold(ctx context.Context, c *call, r *usp.ReleaseRequest) (*usp.HoldResponse, error) {
	missing, out := usp.NotFound("hold"), &usp.HoldResponse{}
	if c.Caller.Mechanism == usp.ScopedCredential {
		hold, err := d.reader(c).GetHold(ctx, r.HoldID)
		if err != nil {
			return nil, translate(err, missing)
		}
		if err := checkCredentialLive(c, !hold.Active()); err != nil {
			return nil, err
		}
	}
	hold, err := write(ctx, d, c, nil, func(g *engine.Guest) (*model.Hold, error) { return g.Release(ctx, r.HoldID) })
	if refusal := refusalIn(translate(err, missing)); refusal != nil {
		out.Messages = []usp.Message{*refusal}
		hold, err = d.reader(c).GetHold(ctx, r.HoldID)
	}
	if err != nil {
		return nil, translate(err, missing)
	}
	out.Hold = renderHold(c.Target, hold)
	return out, nil
}

func unknownHold() *usp.Error {
	return usp.Errorf(usp.ValidationError, "hold_id: you have no such hold.")
}

// checkHold refuses a hold, if one is named, that is not for the slot asked for.
// One that is not found is left to the engine, which may have the answer stored.
func (d *door) checkHold(ctx context.Context, c *call, id string, ask booking.Ask) error {
	if id == "" {
		return nil
	}
	if hold, err := d.reader(c).GetHold(ctx, id); err == nil && !isFor(c.Target.Definition, hold.Deal, ask) {
		return usp.Errorf(usp.ValidationError, "hold_id is a hold on another slot than slot_id.")
	}
	return nil
}

// explainLapse rewords the refusal of a lapsed hold if its slot has since been taken.
func (d *door) explainLapse(ctx context.Context, c *call, ask booking.Ask, cause error) error {
	request, err := ask.Request()
	if err != nil || schcp.ReasonOf(cause) != schcp.ReasonHoldExpired {
		return cause
	}
	query := request.Query(c.Target.Definition)
	query.From, query.To = request.Start, request.Start+1
	if slots, err := d.reader(c).Slots(ctx, query); err == nil && len(slices.Collect(slots)) > 0 {
		return cause
	}
	return usp.Refuse(usp.SlotUnavailable, "The hold has ended, and its slot is no longer free. Query availability again.")
}
