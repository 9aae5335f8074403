package keyapp

import (
	"errors"
	"fmt"

	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
)

var errRepeat = errors.New("the two passphrases differ")

func (v *visit) details() (person.Details, error) {
	zone := v.Line("timezone")
	guest, err := v.Guest(typing.Home{Timezone: zone})
	return person.Details{Guest: guest, Timezone: zone}, err
}

func (v *visit) setUp() error {
	var presence person.Presence
	details, err := v.details()
	if v.Form.Get("passphrase") != v.Form.Get("again") {
		err = errRepeat
	}
	if err == nil {
		presence, err = v.beginOnce(fmt.Sprint(details), func() (person.Presence, error) {
			return v.owner.SetUp(v.Ctx, details, v.Form.Get("passphrase"))
		})
	}
	if err != nil {
		v.Fail(err)
		return v.Render("Set up", setupPage(v))
	}
	return v.offerPasskey(presence, "/welcome")
}

// offerPasskey answers the form itself, so that the ticket is in no page that a cookie could fetch.
func (v *visit) offerPasskey(presence person.Presence, next string) error {
	ticket, err := v.owner.NewTicket(v.Ctx, presence)
	if err != nil {
		return err
	}
	if err := v.signIn(); err != nil {
		return err
	}
	if v.profile, err = v.owner.Profile(v.Ctx); err != nil {
		return err
	}
	return v.Render("Add a passkey", firstPasskeyPage(v, ticket, next))
}

func (v *visit) welcome() error {
	if v.atHome() {
		return v.Render("Welcome", homeWelcomePage(v))
	}
	_, current, err := v.owner.BackupState(v.Ctx)
	if err != nil {
		return err
	}
	return v.Render("Welcome", welcomePage(v, v.Query.Has("restored"), current))
}
