package keyapp

import (
	"errors"

	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/notify"
)

func (r routes) addNotifications() {
	r.private("POST /notifications/on", acting(func(v *visit) (string, error) {
		return "Notifications are on here.", v.homes.Notify.Subscribe(v.Ctx, v.owner, v.session.ID, v.Form.Get("subscription"))
	}))
	r.private("POST /notifications/off", acting(func(v *visit) (string, error) {
		return "Notifications are off here.", v.homes.Notify.Unsubscribe(v.Ctx, v.owner, v.Form.Get("id"))
	}))
	r.private("POST /notifications/none", acting(func(v *visit) (string, error) {
		return "Notifications are off on every device.", v.homes.Notify.UnsubscribeAll(v.Ctx, v.owner)
	}))
	r.private("POST /notifications/link", acting(func(v *visit) (string, error) {
		return "The link is on its way.", v.homes.Notify.SendLinkAgain(v.Ctx, v.owner)
	}))
	r.private("POST /notifications/mute", acting(func(v *visit) (string, error) {
		return "You get no more e-mail about your inbox.", v.homes.Notify.Mute(v.Ctx, v.owner, true)
	}))
	r.private("POST /notifications/unmute", acting(func(v *visit) (string, error) {
		return "You get e-mail about your inbox again.", v.homes.Notify.Mute(v.Ctx, v.owner, false)
	}))
	// Mail scanners open links, so only a button changes anything. A mail program may post to the one that stops.
	for path, wanted := range map[string]bool{notify.MailPath + "{link}": true, notify.MailPath + "{link}/stop": false} {
		r.open("GET "+path, func(v *visit) error { return v.mailLink(wanted) })
		r.open("POST "+path, func(v *visit) error { return v.mailLink(wanted) })
	}
}

// mailLink is for whoever reads the mail, who need not be the person, and is shown nothing of them.
func (v *visit) mailLink(wanted bool) error {
	token := v.R.PathValue("link")
	h, err := v.homes.Owning(v.Ctx, token)
	if errors.Is(err, home.ErrNoHome) {
		return notify.ErrOldLink
	}
	if err == nil && v.Posted() {
		err = v.homes.Notify.AnswerLink(v.Ctx, h.Person, token, wanted)
	}
	if err != nil {
		return err
	}
	address, state, err := v.homes.Notify.ReadLink(v.Ctx, h.Person, token)
	if err != nil {
		return err
	}
	return v.Render("E-mail", mailLinkPage(v, notify.MailPath+token, address, state, wanted))
}

// notifications is nil on the person's own computer. A page is of use without them, so it is nil on an error too.
func (v *visit) notifications() *notify.Settings {
	if !v.atHome() {
		return nil
	}
	settings, err := v.homes.Notify.Settings(v.Ctx, v.owner)
	if err != nil {
		v.logFailure("cannot read a person's notifications", err)
		return nil
	}
	return &settings
}
