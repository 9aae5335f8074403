package person

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// newAddress is the latest calendar that a contact has signed for. It has no date, and whoever keeps the
// person's calendar could bring an old one back, so it replaces the one that they know only on their yes.
type newAddress struct {
	Principal string `json:"principal"`
	Calendar  string `json:"calendar"`
	// Instead is the calendar that the person knew then. It is empty once they have said no.
	Instead string `json:"instead,omitzero"`
}

// newAddresses are kept under the hash of the contact's principal.
const newAddresses document.Collection[newAddress] = "person_new_address"

func (p *Person) noteNewAddress(ctx context.Context, contact Contact, calendar string) error {
	key := schcp.Hash(contact.Principal)
	if last, _, err := newAddresses.Get(ctx, p.Read(), key, time.Time{}); err != nil || last.Calendar == calendar {
		return err
	}
	return newAddresses.Put(ctx, p.Read(), key, newAddress{contact.Principal, calendar, contact.Calendar}, time.Time{})
}

// MovedContacts lists those who have signed for another calendar than the person knows, each with the new one.
func (p *Person) MovedContacts(ctx context.Context) (moved []Contact, err error) {
	all, err := newAddresses.All(ctx, p.Read(), time.Time{})
	if err != nil || len(all) == 0 {
		return nil, err
	}
	profile, err := p.Profile(ctx)
	for _, address := range all {
		if contact, _ := profile.contact(address.Principal); address.Instead != "" && contact.Calendar == address.Instead && contact.Calendar != address.Calendar {
			contact.Calendar = address.Calendar
			moved = append(moved, contact)
		}
	}
	return moved, err
}

// DismissNewAddress keeps the calendar that the person knows for a contact.
func (p *Person) DismissNewAddress(ctx context.Context, principal string) error {
	key := schcp.Hash(principal)
	return p.Update(ctx, func(in document.Scope) error {
		address, found, err := newAddresses.Get(ctx, in, key, time.Time{})
		if err != nil || !found {
			return err
		}
		address.Instead = ""
		return newAddresses.Put(ctx, in, key, address, time.Time{})
	})
}
