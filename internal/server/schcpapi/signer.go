package schcpapi

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Signer signs a host's offers and receipts with its discovery key. It implements engine.Signer.
type Signer struct{}

// Offer signs an offer or a change offer.
func (Signer) Offer(h *engine.Host, offer model.Offer) (string, error) {
	return schcp.SignOffer(h.Keys.Signing, h.OfferClaims(offer))
}

// Receipt signs a booking as it stands.
func (Signer) Receipt(h *engine.Host, b *model.Booking, now time.Time) (string, error) {
	booking := renderBooking(h, b)
	return schcp.SignReceipt(h.Keys.Signing, schcp.ReceiptClaims{
		IssuedAt: schcp.SecondsAt(now), Host: h.OfferHost(), Principal: b.Guest,
		ContractHash: booking.ContractHash, Booking: booking, Consent: b.Consent, Retention: b.Retention,
	})
}
