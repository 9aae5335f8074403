package keyapp

import (
	"strings"

	"github.com/pencil-scheduling/pencil/internal/person"
)

func (v *visit) settings() error {
	advice, err := v.backupAdvice()
	if err != nil {
		return err
	}
	passkeys, err := v.owner.Passkeys(v.Ctx)
	if err != nil {
		return err
	}
	return v.Render("Settings", settingsPage(v, passkeys, advice))
}

func (v *visit) changeDetails() (*person.Consent, error) {
	details, err := v.details()
	if err != nil {
		return nil, err
	}
	return v.owner.ReviewDetails(v.Ctx, details)
}

func (v *visit) chooseRegistries() (*person.Consent, error) {
	return v.owner.ReviewRegistries(v.Ctx, strings.Fields(strings.ReplaceAll(v.Line("registries"), ",", " ")))
}

func (v *visit) changePassphrase() (string, error) {
	old, next, again := v.Form.Get("old"), v.Form.Get("passphrase"), v.Form.Get("again")
	v.Form = nil // A form that fails is otherwise kept, to be filled in again.
	if next != again {
		return "", errRepeat
	}
	if err := v.owner.ChangePassphrase(v.Ctx, v.browser().Visitor(""), old, next); err != nil {
		return "", err
	}
	if err := v.owner.Accounts().SignOutOthers(v.Ctx, *v.session); err != nil {
		return "Your passphrase is changed, but other browsers are still signed in. " + v.Explain(err).Text, nil
	}
	return "Your passphrase is changed, and other browsers are signed out. Save a new backup: an older one opens with the old passphrase.", nil
}

func (v *visit) newPasskeyOptions() error { return v.AnswerScript(v.owner.NewPasskeyOptions(v.Ctx)) }

// addPasskey takes the passphrase, or the first run's ticket, in the same request as the
// passkey. An approval given on a later page could be for a passkey that someone else had just made.
func (v *visit) addPasskey() (err error) {
	presence := v.passphrase()
	if v.Form.Has("ticket") {
		// The ticket is used up here, even if no passkey comes of it.
		presence, err = v.owner.Prove(v.Ctx, person.Ticket(v.Form.Get("ticket")))
	}
	if v.Form.Has("skip") {
		return v.Redirect(v.Back)
	}
	var result person.Result
	if err == nil {
		result, err = v.approvePasskey(presence)
	}
	if err != nil {
		v.Form = nil // Nothing in it is of use a second time.
		return v.backToForm(err)
	}
	return v.showResult(v.Back, result)
}

func (v *visit) approvePasskey(presence person.Presence) (person.Result, error) {
	consent, err := v.owner.ReviewPasskey(v.Ctx, v.Form.Get("credential"))
	if err != nil {
		return person.Result{}, err
	}
	return v.owner.Approve(v.Ctx, consent, presence)
}

func (v *visit) removePasskey() (*person.Consent, error) {
	return v.owner.ReviewRemovePasskey(v.Ctx, v.Line("id"))
}
