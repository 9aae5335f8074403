package keyapp

import (
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
)

func (v *visit) contacts() error {
	var strangers []deskapi.Contact
	calendarErr := v.owner.Sync(v.Ctx)
	if calendarErr == nil {
		strangers, calendarErr = v.owner.Strangers(v.Ctx)
	}
	links, err := v.owner.ContactLinks(v.Ctx)
	if err != nil {
		return err
	}
	// Reading the calendar may have added a contact.
	if v.profile, err = v.owner.Profile(v.Ctx); err != nil {
		return err
	}
	slices.SortFunc(v.profile.Contacts, func(a, b person.Contact) int { return strings.Compare(fold.Text(a.Name), fold.Text(b.Name)) })
	v.Page.Scripts = append(v.Page.Scripts, linksScript)
	return v.Render("Contacts", contactsPage(v, links, strangers, v.calendarProblem(calendarErr)))
}

func (v *visit) invite() (*person.Consent, error) {
	return v.owner.ReviewContactLink(v.Ctx, v.Line("invitee"))
}

func (v *visit) cancelLink() (string, error) {
	return "The link no longer works.", v.owner.CancelLink(v.Ctx, v.Line("id"))
}

func (v *visit) saveContact() (*person.Consent, error) {
	return v.owner.ReviewContact(v.Ctx, person.Contact{Principal: v.Line("principal"), Name: v.Line("name"), Calendar: v.Line("calendar")})
}

func (v *visit) keepOldAddress() (string, error) {
	return "Your invitations go where they did.", v.owner.DismissNewAddress(v.Ctx, v.Line("principal"))
}

func (v *visit) removeContact() (*person.Consent, error) {
	return v.owner.ReviewRemoveContact(v.Ctx, v.Line("principal"))
}
