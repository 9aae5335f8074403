package schcp

import (
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

// Publishes reports whether the host publishes the key that a signed object names.
// It checks no signature.
func (h HostKeys) Publishes(jws string) bool {
	parsed, err := sig.ParseJWS(jws)
	if err != nil {
		return false
	}
	_, err = h.key(parsed.Header.Kid)
	return err == nil
}

// VerifyBookedOffer is VerifyOffer for an offer that comes with a booking's receipt,
// and with its meeting contract if it has one. A host that has disowned a key cannot
// sign such an offer again, since people have signed its hash. So the offer also
// counts if its key is no longer published and a good receipt names it.
func VerifyBookedOffer(jws, receipt, contract string, host HostKeys) (*VerifiedOffer, error) {
	verified, refusal := VerifyOffer(jws, host)
	if refusal == nil || host.Publishes(jws) {
		return verified, refusal
	}
	offer, _, err := open[OfferClaims](jws, TypeOffer)
	if err != nil || offer.claims.Host.ID != host.ID {
		return nil, refusal
	}
	if voucher, err := VerifyReceipt(receipt, host); err != nil || !voucher.names(offer, contract) {
		return nil, refusal
	}
	return &VerifiedOffer{offer}, nil
}

// names reports whether the receipt's signature covers the offer: as its contract,
// as one of its proposals, or through the meeting contract.
func (r *VerifiedReceipt) names(offer signed[OfferClaims], contract string) bool {
	proposed := slices.ContainsFunc(r.claims.Booking.Proposals, func(p Proposal) bool { return p.Offer == offer.jws })
	if proposed || r.claims.ContractHash == offer.hash {
		return true
	}
	meeting, err := VerifyMeeting(contract)
	if err != nil || meeting.hash != r.claims.ContractHash {
		return false
	}
	_, err = meeting.CheckOffer(offer.claims, offer.hash)
	return err == nil
}
