package pages

import (
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/me/keyapp"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
)

func (v *visit) contacts() error {
	ctx := v.r.Context()
	var problem string
	err := v.app.Sync(ctx)
	strangers, strangersErr := v.app.Strangers(ctx)
	if err == nil {
		err = strangersErr
	}
	if err != nil {
		problem = "Your calendar cannot be read just now. " + words(err)
	}
	person, err := v.app.Person()
	if err != nil {
		return err
	}
	slices.SortFunc(person.Contacts, func(a, b keystore.Contact) int { return strings.Compare(fold.Text(a.Name), fold.Text(b.Name)) })
	return v.render("Contacts", contactsPage(v, person, strangers, problem))
}

func (v *visit) invite() (*keyapp.Deed, error) { return v.app.Invite(v.field("invitee")) }

func (v *visit) acceptLink() (*keyapp.Deed, error) {
	return v.app.AcceptLink(v.r.Context(), v.field("link"), v.field("inviter"))
}

func (v *visit) cancelLink() (string, error) {
	return "The link no longer works.", v.app.CancelLink(v.r.Context(), v.field("id"))
}

func (v *visit) saveContact() (*keyapp.Deed, error) {
	return v.app.SaveContact(keystore.Contact{Principal: v.field("principal"), Name: v.field("name"), Calendar: v.field("calendar")})
}

func (v *visit) removeContact() (*keyapp.Deed, error) {
	return v.app.RemoveContact(v.field("principal"))
}
