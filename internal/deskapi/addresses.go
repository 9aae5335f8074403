package deskapi

import (
	"context"
	"fmt"
	"net/http"

	"github.com/pencil-scheduling/pencil/schcp"
)

// AddressPath is where a calendar takes an Address from one of its contacts.
const AddressPath = ContactPath + "address"

// Address is a person's signed word to one contact on where their calendar is.
type Address struct {
	Key       schcp.JWK `json:"key"`
	Calendar  string    `json:"calendar"`
	Signature []byte    `json:"signature"`
}

// AddressMessage is what is signed. It cannot be taken for a JWS or a request, which the same key signs.
func AddressMessage(calendar, to string) []byte {
	return fmt.Appendf(nil, "pencil address\n%s\n%s", to, calendar)
}

// SignAddress tells the contact with a principal where the signer's calendar is.
func SignAddress(key *schcp.PrivateKey, calendar, to string) Address {
	return Address{Key: key.Public().JWK(), Calendar: calendar, Signature: key.Sign(AddressMessage(calendar, to))}
}

// Signer returns the principal who signed the address for a reader, or nothing if nobody did.
func (a Address) Signer(reader string) string {
	key, err := a.Key.PublicKey()
	if err != nil || key.Verify(AddressMessage(a.Calendar, reader), a.Signature) != nil {
		return ""
	}
	return schcp.Principal(key)
}

// Announce leaves an address at a contact's calendar. It needs no URL or Token.
func (c Client) Announce(ctx context.Context, calendar string, address Address) error {
	_, err := send[struct{}](ctx, c.withoutToken(), http.MethodPost, calendar+AddressPath, address)
	return err
}

// Addresses lists the latest that each contact has left.
func (c Client) Addresses(ctx context.Context) ([]Address, error) {
	return Items[Address](ctx, c, "/contact-addresses")
}
