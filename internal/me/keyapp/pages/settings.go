package pages

import (
	"strings"

	"github.com/pencil-scheduling/pencil/internal/me/keyapp"
)

func (v *visit) settings() error {
	person, err := v.app.Person()
	if err != nil {
		return err
	}
	saved, current, err := v.app.BackupState()
	if err != nil {
		return err
	}
	return v.render("Settings", settingsPage(v, person, backupAdvice(saved, current)))
}

func backupAdvice(saved, current bool) string {
	switch {
	case !saved:
		return "You have no backup. Without one, losing this computer loses your key and your bookings."
	case !current:
		return "Your backup is out of date: a host, a contact or your passphrase is newer than it."
	}
	return ""
}

func (v *visit) changeDetails() (*keyapp.Deed, error) {
	details, err := v.details()
	if err != nil {
		return nil, err
	}
	return v.app.ChangeDetails(details)
}

func (v *visit) chooseRegistries() (*keyapp.Deed, error) {
	return v.app.ChooseRegistries(strings.Fields(strings.ReplaceAll(v.field("registries"), ",", " ")))
}

func (v *visit) changePassphrase() (string, error) {
	old, next, again := v.form.Get("old"), v.form.Get("passphrase"), v.form.Get("again")
	v.form = nil // A form that fails is otherwise kept, to be filled in again.
	if next != again {
		return "", errRepeat
	}
	return "Your passphrase is changed. Save a new backup: an older one opens with the old passphrase.", v.app.ChangePassphrase(v.browser(), old, next)
}

func (v *visit) enrol() error {
	challenge, err := v.app.Enrol()
	v.session.mu.Lock()
	v.session.enrolment = challenge
	v.session.mu.Unlock()
	return v.options(challenge, err)
}

// addPasskey takes the passphrase in the same request as the passkey. An approval
// given on a later page could be for a passkey that someone else had just made.
func (v *visit) addPasskey() error {
	v.session.mu.Lock()
	challenge := v.session.enrolment
	v.session.mu.Unlock()
	presence, next := v.browser().Passphrase(v.form.Get("passphrase")), "/settings"
	if p := v.spendTicket(); p != nil {
		presence, next = *p.ticket, p.next
	}
	if v.form.Has("skip") {
		return v.redirect(next)
	}
	var result keyapp.Result
	deed, err := v.app.AddPasskey(challenge, v.form.Get("credential"))
	if err == nil {
		result, err = v.app.Approve(v.r.Context(), deed, presence)
	}
	return v.conclude(next, nil, result, err)
}

func (v *visit) spendTicket() *pending {
	p := v.held(v.form.Get("ticket"))
	if p == nil || p.ticket == nil {
		return nil
	}
	if _, first := v.pending.Invalidate(p.token); !first {
		return nil
	}
	return p
}

func (v *visit) removePasskey() (*keyapp.Deed, error) { return v.app.RemovePasskey(v.field("id")) }
