package model

import (
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// BuyerDetails are what a USP buyer told the host beyond what every door asks.
type BuyerDetails struct {
	// LastName is the end of the contact's name.
	LastName  string               `json:"last_name,omitzero"`
	Consent   map[string]bool      `json:"consent,omitempty"`
	Recipient *usp.Buyer           `json:"recipient,omitzero"`
	Address   *usp.DeliveryAddress `json:"address,omitzero"`
	// ReturnURL is where the buyer's browser goes after the checkout.
	ReturnURL string              `json:"return_url,omitzero"`
	Preferred []usp.PreferredSlot `json:"preferred,omitempty"`
}

// Buyer reads Extra. The result is zero for a record from any door but USP's.
func (d Details) Buyer() (buyer BuyerDetails) {
	if len(d.Extra) > 0 {
		_ = json.Unmarshal(d.Extra, &buyer) // Extra was encoded from this type.
	}
	return buyer
}

// BookedFor is whom the guest booked for. It is zero if they named nobody. Only USP gives more than a name.
func (d Details) BookedFor() schcp.Guest {
	r := d.Buyer().Recipient
	if r == nil {
		return schcp.Guest{Name: d.For}
	}
	// USP wants a last name, so a child who is given with none has a dash there.
	return schcp.Guest{Name: strings.TrimSuffix(r.FirstName+" "+r.LastName, " -"), Email: r.Email, Phone: r.Phone}
}
