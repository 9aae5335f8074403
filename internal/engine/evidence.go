package engine

import (
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// PublishedKeys are those by which anyone checks the host's offers and receipts, the present one first.
func (h *Host) PublishedKeys() []schcp.JWK {
	keys := []schcp.JWK{h.Keys.Signing.Public().NamedJWK()}
	for _, retired := range h.Keys.Retired {
		keys = append(keys, retired.Signing)
	}
	return keys
}

// Evidence is the host's own proof of a booking that has a receipt, for `pencil verify`.
func (h *Host) Evidence(b *model.Booking) schcp.Evidence {
	evidence := schcp.Evidence{
		Version: schcp.Version, Hosts: []schcp.HostKeys{{ID: h.ID(), Keys: h.PublishedKeys()}},
		Offers: []string{b.Offer}, Receipts: []string{b.Receipt},
	}
	if b.Meeting != nil {
		evidence.Meeting, evidence.Acceptances = b.Meeting.Contract, b.Meeting.Acceptances
	}
	return evidence
}
