package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pencil-scheduling/pencil/schcp"
)

// OfferChange holds another time or place for a booking, which stays as it is
// until the offer is accepted.
func (h *Host) OfferChange(ctx context.Context, id string, ask schcp.ChangeOfferRequest) (Offer, error) {
	if err := h.checkTakesYes(); err != nil {
		return Offer{}, err
	}
	b, err := h.act(ctx, id, &ask, "change-offers")
	if err != nil {
		return Offer{}, err
	}
	i := slices.IndexFunc(b.Proposals, func(p schcp.Proposal) bool { return p.By == schcp.SideGuest && !p.AwaitingHost })
	if i < 0 {
		return Offer{}, h.invalid("booking.proposals", "lacks the change that was asked for")
	}
	offer := b.Changes[i]
	slot := offer.Terms.Slot
	err = h.expect("in the change offer "+notAsked,
		term{"slot.start", slot.Start.Equal(cmp.Or(ask.Start, b.Start))},
		term{"slot.end", ask.End.IsZero() || slot.End.Equal(ask.End)},
		term{"place", schcp.SamePlace(offer.Terms.Place, cmp.Or(ask.Place, b.Place))})
	if err != nil {
		// Should this fail too, the offer lapses by itself.
		_, _ = h.Once("").DeclineChange(ctx, offer, "")
		return Offer{}, err
	}
	return offer, nil
}

var errNotAChange = errors.New("the offer is for a hold, not for a change to a booking")

// AcceptChange accepts a change offer, the guest's own or the host's. Where the
// host approves each booking, the booking keeps its time and the proposal is
// marked AwaitingHost. Call it under a mandate as for Confirm.
func (h *Host) AcceptChange(ctx context.Context, offer Offer) (*Booking, error) {
	b, err := h.answerProposal(ctx, offer, schcp.ProposalResponse{Accept: true, OfferHash: offer.Hash()})
	if err != nil {
		return nil, err
	}
	consent := &b.Consent
	if b.Contract != offer.JWS {
		i := slices.IndexFunc(b.Proposals, func(p schcp.Proposal) bool { return p.Offer == offer.JWS && p.AwaitingHost && p.Consent != nil })
		if i < 0 {
			return nil, h.invalid("contract", "is not the change that was accepted, and no such change waits")
		}
		consent = b.Proposals[i].Consent
	}
	if err := h.checkConsent(*consent, false); err != nil {
		return nil, err
	}
	return b, nil
}

// DeclineChange frees the time of a change offer, and leaves the booking as it was.
func (h *Host) DeclineChange(ctx context.Context, offer Offer, message string) (*Booking, error) {
	return h.answerProposal(ctx, offer, schcp.ProposalResponse{Message: message})
}

func (h *Host) answerProposal(ctx context.Context, offer Offer, answer schcp.ProposalResponse) (*Booking, error) {
	if offer.Terms.Change == nil {
		return nil, errNotAChange
	}
	return h.act(ctx, offer.Terms.Change.BookingID, &answer, "proposals", offer.ID())
}
