package engine

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Move changes a booking in one step, at a door where nothing is signed. The new
// time is that of the guest's hold if holdID is set, and otherwise the ask's.
// Where the host approves each booking, the move waits for it, if change.Allowed.
func (g *Guest) Move(ctx context.Context, id string, ask change.Ask, holdID string) (*model.Booking, error) {
	return g.move(ctx, id, ask, holdID, func(model.Deal) error { return nil })
}

// MoveIf is Move without a hold, where agreed may refuse the terms that it would be made on.
func (g *Guest) MoveIf(ctx context.Context, id string, ask change.Ask, agreed func(model.Deal) error) (*model.Booking, error) {
	return g.move(ctx, id, ask, "", agreed)
}

func (g *Guest) move(ctx context.Context, id string, ask change.Ask, holdID string, agreed func(model.Deal) error) (*model.Booking, error) {
	return g.changeBooking(ctx, id, func(w *work, b *model.Booking) error { return g.moveBooking(w, b, ask, holdID, agreed) })
}

func (g *Guest) moveBooking(w *work, b *model.Booking, ask change.Ask, holdID string, agreed func(model.Deal) error) error {
	if b.Offer != "" {
		return booking.WrongState("the booking's terms are signed, so they change only by a change offer")
	}
	service := w.host.Service(b.Service)
	if service != nil && !change.Allowed(b.Door, service) {
		return schcp.Refuse(schcp.CodeConflict, model.ReasonMoveNeedsApproval, "%s approves each booking, so none can be moved; book the new time, and then cancel this one", w.host.Name)
	}
	var hold *model.Hold
	if holdID != "" {
		var err error
		if hold, err = g.holdToMoveTo(w, b, holdID); err != nil {
			return err
		}
		ask.Start, ask.End, ask.Resource, ask.Location = hold.Start, hold.Slot().End, hold.Resource, hold.Location
	}
	// A listed slot ends after the service's usual length, which the guest did not choose.
	if service != nil && !service.Length.Variable() {
		ask.End = time.Time{}
	}
	p, err := g.planChange(w, b, ask, holdID)
	if err != nil {
		return err
	}
	if err := agreed(p.Deal); err != nil {
		return err
	}
	if err := booking.CheckSamePrice(b, p.Deal); err != nil {
		return err
	}
	if b.Door == model.DoorUSP && p.Admission == model.PastAllowance && b.Readmits(p.Terms) && !b.WaitsPastAllowance() {
		return schcp.Refuse(schcp.CodeLimited, schcp.ReasonUnproven, "a booking this long needs the approval of %s, which a move cannot wait for; contact them directly", w.host.Name)
	}
	b.DeclinedChange = nil
	if err := w.applyAgreed(b, p); err != nil || hold == nil {
		return err
	}
	useHold(b, hold, w)
	return w.saveHold(hold)
}

func (g *Guest) holdToMoveTo(w *work, b *model.Booking, id string) (*model.Hold, error) {
	hold, err := own[*model.Hold](w, g, id)
	if err != nil {
		return nil, err
	}
	if hold.Service != b.Service {
		return nil, booking.Invalid("hold_id", "the hold is for another service")
	}
	return hold, booking.CheckUsable(hold, w.host.Zone)
}
