package keyapp

import (
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/internal/text/when"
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

func (v *visit) acceptLink() (consent *person.Consent, err error) {
	var start time.Time
	if typed := v.Line("start"); typed != "" {
		if start, err = when.Start(typed, v.Now, v.Zone); err != nil {
			return nil, err
		}
	}
	return v.owner.ReviewOtherTime(v.Ctx, v.Line("link"), v.Line("inviter"), start)
}

func (v *visit) cancelLink() (string, error) {
	return "The link no longer works.", v.owner.CancelLink(v.Ctx, v.Line("id"))
}

func (v *visit) saveContact() (*person.Consent, error) {
	return v.owner.ReviewContact(v.Ctx, person.Contact{Principal: v.Line("principal"), Name: v.Line("name"), Calendar: v.Line("calendar")})
}

func (v *visit) removeContact() (*person.Consent, error) {
	return v.owner.ReviewRemoveContact(v.Ctx, v.Line("principal"))
}
