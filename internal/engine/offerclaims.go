package engine

import (
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// OfferHost is the host as offers and receipts name it.
func (h *Host) OfferHost() schcp.OfferHost {
	return schcp.OfferHost{ID: h.ID(), Name: h.Name, Kind: schcp.HostKind(h.Kind), Timezone: h.Timezone, Owner: h.Owner}
}

// OfferClaims states an offer, to be signed or only to be put into words.
func (h *Host) OfferClaims(offer model.Offer) schcp.OfferClaims {
	terms := &offer.Terms
	claims := schcp.OfferClaims{
		IssuedAt: schcp.SecondsAt(offer.IssuedAt), Expires: schcp.SecondsAt(offer.Expires),
		Host: h.OfferHost(), Principal: offer.Principal, HoldID: offer.ID,
		Service: schcp.Named{ID: terms.Service, Name: terms.ServiceName}, Slot: terms.Slot().In(h.Zone),
		Resource: terms.Resource, ResourceName: terms.ResourceName, PartySize: terms.PartySize,
		Place: terms.Place, Location: terms.Premises, Pricing: terms.Pricing,
		Confirmation: terms.Confirmation, Reconfirm: terms.Reconfirm, Retention: terms.Retention,
	}
	if offer.Change != nil {
		claims.Change = new(*offer.Change)
		claims.Change.From = offer.Change.From.In(h.Zone)
	}
	return claims
}
