package ops

import (
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/schcp"
)

// addresses are kept under the hash of their contact's principal.
const addresses document.Collection[deskapi.Address] = "contact_address"

func (d *Desk) documents() document.Scope { return d.site.Engine.Documents().Scope(d.Host.ID()) }

// KeepAddress keeps a contact's word on where their calendar is, for the owner's key app.
func (d *Desk) KeepAddress(ctx context.Context, in deskapi.Address) error {
	if _, err := host.ParseOrigin(in.Calendar); err != nil || !schcp.IsLine(in.Calendar) {
		return booking.Invalid("calendar", "calendar must be the origin of a calendar, such as https://ben.calendars.example")
	}
	signer := in.Signer(d.Host.Owner)
	if !slices.ContainsFunc(d.Host.Contacts, func(c host.Contact) bool { return c.Principal == signer }) {
		return schcp.Refuse(schcp.CodeNotPermitted, schcp.ReasonNotAContact, "the address is not signed by one of this calendar's contacts")
	}
	return addresses.Put(ctx, d.documents(), schcp.Hash(signer), in, d.Now.Add(answerLife))
}

// Addresses lists the latest that each contact has left.
func (d *Desk) Addresses(ctx context.Context) ([]deskapi.Address, error) {
	return addresses.All(ctx, d.documents(), d.Now)
}
