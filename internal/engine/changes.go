package engine

import (
	"cmp"
	"context"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/engine/meeting"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// OfferChange holds another time or place for a booking, and returns the booking
// with the signed change offer as its Proposal.
func (g *Guest) OfferChange(ctx context.Context, id string, ask change.Ask) (*model.Booking, error) {
	return g.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		if err := g.allowsAsking(b.Service, cmp.Or(ask.Start, b.Start), ask.End); err != nil {
			return err
		}
		p, err := g.planChange(w, b, ask, "")
		if err != nil {
			return err
		}
		if err := g.allows(schcp.ActionHold, p.Deal); err != nil {
			return err
		}
		if err := w.signChange(b, p); err != nil {
			return err
		}
		return change.Request(b, p, w.now)
	})
}

func (g *Guest) planChange(w *work, b *model.Booking, ask change.Ask, holdID string) (*model.Proposal, error) {
	check, err := g.standingFor(w, b.Service)
	if err != nil {
		return nil, err
	}
	if err := change.CheckCount(b); err != nil {
		return nil, err
	}
	ask.OutsideHours, ask.ByHost, ask.Held = false, false, holdID != ""
	deal, err := change.Plan(w.board(), b, ask, append(g.passesOverFor(b, ask), holdID)...)
	if err != nil {
		return nil, g.withinWindow(err)
	}
	if deal, err = w.admitChange(check, b, deal, holdID); err != nil {
		return nil, err
	}
	return change.New(schcp.SideGuest, deal, w.now, change.OfferDeadline(b, deal, w.policies(b.Service), w.now)), check.Reputation()
}

// signChange signs a change offer, for a booking that stands on a signed one.
func (w *work) signChange(b *model.Booking, p *model.Proposal) (err error) {
	if b.Offer != "" {
		p.Offer, err = w.engine.options.Signer.Offer(w.host, model.Offer{
			ID: p.ID, Principal: cmp.Or(b.Guest, w.host.Owner), Terms: p.Terms, IssuedAt: w.now, Expires: p.Expires,
			Change: &schcp.Change{BookingID: b.ID, By: p.By, From: b.Slot(), FromPlace: b.Place},
		})
	}
	return err
}

// AnswerProposal accepts or declines a change offer: the guest's own, or the
// host's. Declining a move that waits for the host withdraws it.
func (g *Guest) AnswerProposal(ctx context.Context, id, proposalID string, answer schcp.ProposalResponse) (*model.Booking, error) {
	if err := checkText("message", answer.Message); err != nil {
		return nil, err
	}
	return g.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		p := b.Proposal
		if p == nil || p.ID != proposalID {
			return schcp.Refuse(schcp.CodeConflict, schcp.ReasonHoldExpired, "that change is no longer on offer").
				WithRemedy(schcp.RemedySearchAgain, "read the booking, and ask for a new change offer if need be")
		}
		if answer.Accept {
			return g.acceptChange(w, b, answer.OfferHash)
		}
		if err := g.allowsOn(schcp.ActionHold, b); err != nil {
			return err
		}
		change.Withdraw(b, answer.Message, w.now)
		return nil
	})
}

func (g *Guest) acceptChange(w *work, b *model.Booking, offerHash string) error {
	p := b.Proposal
	if b.Meeting != nil {
		return meeting.OnlyByRevision()
	}
	if offerHash != p.OfferHash() {
		return offerMismatch()
	}
	consent, err := g.consent(w, p.Deal, nil)
	if err != nil || p.AwaitingHost {
		return err
	}
	if _, err := g.standingFor(w, b.Service); err != nil {
		return err
	}
	if err := w.board().StillFree(p.Deal); err != nil {
		return err
	}
	agreed := *p
	agreed.Consent, agreed.Units = consent, nil
	// A change counts against max_bookings only under an open mandate other than the one that made the booking.
	if consent.Approved == schcp.ApprovedLimits && g.root() != b.Root {
		if agreed.Mandates, agreed.Units, err = g.countAgainstMandate(w, p.ID); err != nil {
			return err
		}
	}
	if ready, err := g.haveClaimed(w, b, &p.Units, agreed.Units); err != nil || !ready {
		return err
	}
	return w.applyAgreed(b, &agreed)
}

// applyAgreed carries out a change that the guest has agreed to, or leaves it waiting for the host.
func (w *work) applyAgreed(b *model.Booking, p *model.Proposal) (err error) {
	policies := w.policies(b.Service)
	answer := p.Answer
	if answer == nil {
		if answer, err = w.automaticYes(b, p.Deal, p.Offer, b.Answers); err != nil {
			return err
		}
	}
	switch {
	case answer != nil:
		return w.move(b, p, answer, schcp.EventChanged)
	case b.Status != schcp.StatusPendingHost:
		return change.AwaitHost(b, p, policies, w.now)
	}
	// The booking itself still waits for the host, so it moves at once and goes on waiting.
	return w.move(b, p, nil, schcp.EventChanged)
}

// move puts a booking on a proposal, with the host's yes or else waiting for it.
func (w *work) move(b *model.Booking, p *model.Proposal, answer *schcp.HostAnswer, event model.EventType) error {
	policies := w.policies(b.Service)
	change.Apply(b, p, policies, w.now)
	if answer != nil {
		booking.Accept(b, answer)
	} else {
		booking.AwaitHost(b, policies, w.now)
	}
	if err := booking.CheckInTime(b, w.now); err != nil {
		return err
	}
	b.Note(event, w.now)
	booking.UpdateStatus(b, w.now)
	return nil
}
