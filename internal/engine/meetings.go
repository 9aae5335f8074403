package engine

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/engine/meeting"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// changeMeeting runs a rule on a booking that is part of a meeting that the guest organizes.
func (g *Guest) changeMeeting(ctx context.Context, id string, rule func(*work, *model.Booking) error) (*model.Booking, error) {
	return g.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		if err := g.allowsOn(schcp.ActionMeet, b); err != nil {
			return err
		}
		if b.Meeting == nil {
			return meeting.Invalid("the booking is not part of a meeting")
		}
		return rule(w, b)
	})
}

// Commit confirms a meeting, or its pending revision, on every member's acceptance.
func (g *Guest) Commit(ctx context.Context, id string, request schcp.CommitRequest) (*model.Booking, error) {
	return g.changeMeeting(ctx, id, func(w *work, b *model.Booking) error {
		return meeting.Commit(w.board(), b, request, w.policies(b.Service), w.takeAcceptance)
	})
}

// Revise moves a meeting onto a higher revision, which every member answers
// again. A confirmed meeting keeps its time meanwhile.
func (g *Guest) Revise(ctx context.Context, id string, contract *schcp.VerifiedMeeting) (*model.Booking, error) {
	return g.changeMeeting(ctx, id, func(w *work, b *model.Booking) error {
		if meeting.Has(b, contract) {
			return nil
		}
		if _, err := g.standingFor(w, b.Service); err != nil {
			return err
		}
		if err := w.takeContract(contract); err != nil {
			return err
		}
		revision, err := meeting.Revision(b, w.host.Definition, contract, w.now)
		if err != nil {
			return err
		}
		if revision.Change.Consent, err = g.consent(w, revision.Change.Deal, contract); err != nil {
			return err
		}
		// A meeting that is not final moves at once. A confirmed one is checked at its commit.
		if !b.Meeting.Committed {
			if err := meeting.CanMove(w.board(), b, revision); err != nil {
				return err
			}
		}
		if revision.Answer, err = w.automaticYes(b, revision.Change.Deal, revision.Contract, revision.Answers); err != nil {
			return err
		}
		meeting.Revise(b, revision, w.policies(b.Service), w.now)
		return nil
	})
}

// WithdrawRevision drops a confirmed meeting's pending revision, if it still has it.
func (g *Guest) WithdrawRevision(ctx context.Context, id string, request schcp.WithdrawRequest) (*model.Booking, error) {
	return g.changeMeeting(ctx, id, func(w *work, b *model.Booking) error {
		if pending := b.PendingRevision(); pending != nil && (request.Revision == 0 || request.Revision == pending.Number) {
			meeting.DropRevision(b, model.NewRefusal(model.WhyRevisionWithdrawn, request.Message), w.now)
		}
		return nil
	})
}
