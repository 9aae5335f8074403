package agent

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/pencil-scheduling/pencil/schcp"
)

func (h *Host) checkBookingNamed(ctx context.Context, id string, answer schcp.BookingResponse) (*Booking, error) {
	if answer.Booking.ID != id {
		return nil, h.invalid("booking.id", notAsked)
	}
	return h.checkBooking(ctx, answer)
}

// checkBookings uses every core, since each booking has two signatures to check.
func (h *Host) checkBookings(ctx context.Context, answers []schcp.BookingResponse) ([]*Booking, error) {
	bookings := make([]*Booking, len(answers))
	checking, ctx := errgroup.WithContext(ctx)
	checking.SetLimit(runtime.GOMAXPROCS(0))
	for i, answer := range answers {
		checking.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				bookings[i], err = h.checkBooking(ctx, answer)
			}
			if isInvalid(err) && h.beyondChecking(answer) {
				return nil
			}
			return err
		})
	}
	err := checking.Wait()
	return slices.DeleteFunc(bookings, func(b *Booking) bool { return b == nil }), err
}

// beyondChecking reports whether an answer is someone else's booking, on an offer whose
// key the host has disowned. A participant gets no receipt to vouch for that offer, so
// a list leaves the booking out, and does not fail as a whole.
func (h *Host) beyondChecking(answer schcp.BookingResponse) bool {
	return answer.Receipt == "" && len(answer.Booking.Participants) > 0 && !h.keys.Load().Publishes(answer.Contract)
}

// checkBooking ties a booking to its receipt, and the receipt to its contract.
func (h *Host) checkBooking(ctx context.Context, answer schcp.BookingResponse) (*Booking, error) {
	principal, err := h.principal()
	if err != nil {
		return nil, err
	}
	var meeting *schcp.VerifiedMeeting
	offerJWS := answer.Contract
	if answer.Booking.Meeting != nil {
		if meeting, err = schcp.VerifyMeeting(answer.Contract); err != nil {
			return nil, h.disbelieve(err)
		}
		offerJWS = answer.Offer
	}
	offer, err := h.VerifyBookedOffer(ctx, offerJWS, answer.Receipt, answer.Contract)
	if err != nil {
		return nil, err
	}
	b := &Booking{Booking: answer.Booking, Offer: Offer{JWS: offerJWS, Terms: offer.Claims()}, Contract: answer.Contract}
	if b.ContractHash != schcp.Hash(b.Contract) {
		return nil, h.invalid("booking.contract_hash", "is not the hash of the contract")
	}
	if b.Offer.Terms.Principal == principal {
		err = h.checkOwn(ctx, b, answer.Receipt, offer, meeting)
	} else {
		err = h.checkParticipating(b, principal)
	}
	if err != nil {
		return nil, err
	}
	b.Keys = *h.keys.Load()
	// A person's yes is their signature, not their calendar's word. In a meeting, commit checks it.
	if b.Receipt != "" && meeting == nil && b.Offer.Terms.Host.Kind == schcp.KindPerson {
		if _, err := schcp.VerifyEvidence(b.Evidence()); err != nil {
			return nil, h.invalid("booking.answer", "is not the person's yes: %v", err)
		}
	}
	return b, nil
}

// checkParticipating checks someone else's booking, of which there is no receipt to see.
func (h *Host) checkParticipating(b *Booking, principal string) error {
	named := false
	for _, participant := range b.Participants {
		named = named || participant.Principal == principal
	}
	b.Proposals = nil
	return h.expect("does not fit the booking's offer",
		term{"principal", named},
		term{"booking.start", b.Start.Equal(b.Offer.Terms.Slot.Start)},
		term{"booking.place", schcp.SamePlace(b.Place, b.Offer.Terms.Place)})
}

func (h *Host) checkOwn(ctx context.Context, b *Booking, jws string, offer *schcp.VerifiedOffer, meeting *schcp.VerifiedMeeting) error {
	receipt, err := h.checkReceipt(ctx, jws, &b.Booking)
	if err != nil {
		return err
	}
	if err := receipt.StandsOn(offer, meeting); err != nil {
		return h.disbelieve(err)
	}
	b.Receipt, b.Consent, b.Answer = jws, receipt.Claims().Consent, receipt.Claims().Booking.Answer
	for _, proposal := range b.Proposals {
		change, err := h.checkProposal(ctx, b, proposal)
		if err != nil {
			return err
		}
		b.Changes = append(b.Changes, change)
	}
	return nil
}

// checkReceipt checks that the host signed a receipt for the booking as it is shown.
func (h *Host) checkReceipt(ctx context.Context, jws string, shown *schcp.Booking) (*schcp.VerifiedReceipt, error) {
	if jws == "" {
		return nil, h.invalid("receipt", "is missing")
	}
	receipt, err := verified(ctx, h, recall(h.client.Memory, jws, schcp.VerifyReceipt))
	if err != nil {
		return nil, err
	}
	signed := receipt.Claims().Booking
	return receipt, h.expect("differs from the receipt",
		term{"booking.id", shown.ID == signed.ID},
		term{"booking.host_id", shown.HostID == signed.HostID},
		term{"booking.status", shown.Status == signed.Status},
		term{"booking.sequence", shown.Sequence == signed.Sequence},
		term{"booking.service", shown.Service == signed.Service},
		term{"booking.start", shown.Start.Equal(signed.Start)},
		term{"booking.end", shown.Equal(signed.Slot)},
		term{"booking.resource", shown.Resource == signed.Resource && shown.ResourceName == signed.ResourceName},
		term{"booking.party_size", shown.PartySize == signed.PartySize},
		term{"booking.place", schcp.SamePlace(shown.Place, signed.Place)},
		term{"booking.contract_hash", shown.ContractHash == signed.ContractHash})
}

func (h *Host) checkProposal(ctx context.Context, b *Booking, proposal schcp.Proposal) (Offer, error) {
	offer, err := h.ownOffer(ctx, proposal.Offer, b.Receipt, proposal.ID, proposal.Slot)
	if err != nil {
		return offer, err
	}
	offer.Message = proposal.Message
	terms := offer.Terms
	if terms.Change == nil {
		return offer, h.invalid("change", "is missing from a change offer")
	}
	if proposal.AwaitingHost && proposal.ExpiresAt.After(b.Start) {
		return offer, h.invalid("proposals.expires_at", "leaves a move waiting past the booking's start")
	}
	return offer, h.expect("in a change offer differs from the booking",
		term{"change.booking_id", terms.Change.BookingID == b.ID},
		term{"change.by", terms.Change.By == proposal.By},
		term{"change.from", terms.Change.From.Equal(b.Slot)},
		term{"service", terms.Service.ID == b.Service.ID},
		term{"party_size", max(terms.PartySize, 1) == max(b.PartySize, 1)},
		term{"place", schcp.SamePlace(terms.Place, proposal.Place)},
		term{"retention", terms.Retention == b.Offer.Terms.Retention})
}

// checkConsent checks that what was just agreed to is put down to this mandate.
func (h *Host) checkConsent(got schcp.Consent, meeting bool) error {
	mandate, err := h.mandate()
	if err != nil {
		return err
	}
	want := mandate.Consent()
	if meeting {
		want.Approved = schcp.ApprovedContract
	}
	return h.expect("does not match the mandate that was used",
		term{"consent.mandate", got.Mandate == want.Mandate},
		term{"consent.approved", got.Approved == want.Approved},
		term{"consent.mode", got.Mode == want.Mode})
}
