package agent

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// An Offer is terms that a host signed, for a hold or for a change to a booking.
type Offer struct {
	JWS   string            `json:"jws"`
	Terms schcp.OfferClaims `json:"terms"`
	// Message is the host's own words, with a change that it proposes.
	Message string `json:"message,omitzero"`
}

// ID names the hold or the proposal.
func (o Offer) ID() string { return o.Terms.HoldID }

// Hash is what a person's signature names.
func (o Offer) Hash() string { return schcp.Hash(o.JWS) }

// Expires is when the time stops being held.
func (o Offer) Expires() time.Time { return o.Terms.Expires.Time() }

// Text is exactly what a person agrees to by signing the offer.
func (o Offer) Text() string { return schcp.OfferText(o.Terms) }

// A Hold is a time that is pencilled in.
type Hold struct {
	Offer
	Status schcp.HoldStatus `json:"status"`
	// BookingID names the booking that the hold became.
	BookingID string `json:"booking_id,omitzero"`
}

const notAsked = "is not what was asked for"

// VerifyOffer checks that this host signed an offer, from wherever it came.
func (h *Host) VerifyOffer(ctx context.Context, jws string) (*schcp.VerifiedOffer, error) {
	return h.VerifyBookedOffer(ctx, jws, "", "")
}

// VerifyBookedOffer is VerifyOffer with a booking's receipt and contract, which
// vouch for an offer whose key the host has since disowned.
func (h *Host) VerifyBookedOffer(ctx context.Context, jws, receipt, contract string) (*schcp.VerifiedOffer, error) {
	offer, err := verified(ctx, h, recall(h.client.Memory, jws, func(jws string, keys schcp.HostKeys) (*schcp.VerifiedOffer, error) {
		return schcp.VerifyBookedOffer(jws, receipt, contract, keys)
	}))
	if err != nil {
		return nil, err
	}
	if (offer.Claims().Host.Kind == schcp.KindPerson) != (h.Host.Kind == schcp.KindPerson) {
		return nil, h.invalid("host.kind", "differs from the host's discovery document")
	}
	return offer, nil
}

// principal is the person for whom the host is being called.
func (h *Host) principal() (string, error) {
	mandate, err := h.mandate()
	if err != nil {
		return "", err
	}
	return mandate.Principal(), nil
}

// ownOffer checks an offer that must be for this person, and for a hold or proposal.
// Only a proposal has a receipt.
func (h *Host) ownOffer(ctx context.Context, jws, receipt, id string, slot schcp.Slot) (Offer, error) {
	principal, err := h.principal()
	if err != nil {
		return Offer{}, err
	}
	offer, err := h.VerifyBookedOffer(ctx, jws, receipt, "")
	if err != nil {
		return Offer{}, err
	}
	terms := offer.Claims()
	return Offer{JWS: jws, Terms: terms}, h.expect("in the offer "+notAsked,
		term{"principal", terms.Principal == principal},
		term{"hold_id", terms.HoldID == id},
		term{"slot", terms.Slot.Equal(slot)})
}

func (h *Host) checkHold(ctx context.Context, hold *schcp.Hold) (*Hold, error) {
	offer, err := h.ownOffer(ctx, hold.Offer, "", hold.ID, hold.Slot)
	if err != nil {
		return nil, err
	}
	err = h.expect("in the offer differs from the hold",
		term{"service", offer.Terms.Service.ID == hold.Service},
		term{"change", offer.Terms.Change == nil})
	if err != nil {
		return nil, err
	}
	return &Hold{Offer: offer, Status: hold.Status, BookingID: hold.BookingID}, nil
}

// Hold pencils a time in. If the offer is not for exactly what was asked, the
// time is released and the error names the difference.
func (h *Host) Hold(ctx context.Context, ask schcp.HoldRequest) (*Hold, error) {
	if err := cmp.Or(h.checkTakesYes(), h.checkTakesAddons(ask.Addons)); err != nil {
		return nil, err
	}
	var answer schcp.Hold
	if err := h.write(ctx, http.MethodPost, h.route("holds"), &ask, &answer); err != nil {
		return nil, err
	}
	hold, err := h.checkNewHold(ctx, &answer, ask)
	if isInvalid(err) {
		// Should this fail too, the hold lapses by itself.
		_ = h.Once("").Release(ctx, answer.ID)
	}
	return hold, err
}

func (h *Host) checkNewHold(ctx context.Context, answer *schcp.Hold, ask schcp.HoldRequest) (*Hold, error) {
	hold, err := h.checkHold(ctx, answer)
	if err != nil {
		return nil, err
	}
	if err := h.answersAsk(hold.Terms, ask); err != nil {
		return nil, err
	}
	return hold, nil
}

func (h *Host) answersAsk(terms schcp.OfferClaims, ask schcp.HoldRequest) error {
	return h.expect("in the offer "+notAsked,
		term{"service", terms.Service.ID == ask.Service},
		term{"service.name", h.namesAddons(terms.Service, ask.Addons)},
		term{"slot.start", terms.Slot.Start.Equal(ask.Start)},
		term{"slot.end", ask.End.IsZero() || terms.Slot.End.Equal(ask.End)},
		term{"resource", ask.Resource == "" || terms.Resource == ask.Resource},
		term{"party_size", ask.PartySize == 0 || max(terms.PartySize, 1) == ask.PartySize},
		term{"place", schcp.SamePlace(terms.Place, ask.Place)})
}

// ReadHold says what has become of a hold.
func (h *Host) ReadHold(ctx context.Context, id string) (*Hold, error) {
	var answer schcp.Hold
	if err := h.read(ctx, h.route("holds", id), &answer); err != nil {
		return nil, err
	}
	if answer.ID != id {
		return nil, h.invalid("id", notAsked)
	}
	return h.checkHold(ctx, &answer)
}

// Release gives up a hold.
func (h *Host) Release(ctx context.Context, id string) error {
	return h.write(ctx, http.MethodDelete, h.route("holds", id), nil, nil)
}
