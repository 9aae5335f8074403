package pages

import (
	"cmp"
	"errors"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// runsServer reports whether this visitor may change what every host shares.
// The owner of a server's only host does, unless an operator keeps it.
func (v *visit) runsServer() (bool, error) {
	user, err := v.Accounts.User(v.ctx, v.session.User)
	if err != nil || v.session.Admin || user.Admin {
		return err == nil, err
	}
	if v.site.Operator != nil {
		return false, nil
	}
	hosts, err := v.site.Engine.Hosts(v.ctx)
	return len(hosts) == 1, err
}

func showMail(v *visit) error {
	runs, err := v.runsServer()
	if err != nil {
		return err
	}
	var settings *mail.Settings
	if runs {
		saved, err := v.site.Mail.Settings(v.ctx)
		if err != nil && !errors.Is(err, mail.ErrOff) {
			return err
		}
		saved.Password, settings = "", &saved
	}
	failed, err := v.site.Mail.LastFailedTrial(v.ctx)
	if err != nil {
		return err
	}
	return v.settings("/settings/mail", "Mail", mailPage(v, settings, failed))
}

// onMail is an action for whoever runs the server.
func onMail(said news, do func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		if runs, err := v.runsServer(); !runs {
			return cmp.Or(err, error(schcp.Refuse(schcp.CodeNotPermitted, "", "only whoever runs this server can change its mail")))
		}
		err := do(v)
		if errors.Is(err, mail.ErrSettings) || errors.Is(err, mail.ErrFromFlags) || errors.Is(err, mail.ErrOff) {
			return booking.Invalid("mail", "%v", err)
		}
		return v.done(err, v.here(), said)
	}
}

var mailActions = actions{
	"save": onMail("saved", func(v *visit) error { return v.saveAndTryMail("", "the settings are saved, but do not work") }),
	"test": onMail("test-sent", func(v *visit) error {
		to, err := typing.Email(v.form.Get("to"))
		if err != nil {
			return err
		}
		if to == "" {
			return booking.Invalid("to", "give an address to send the test to")
		}
		return v.saveAndTryMail(to, "the test was not sent")
	}),
	"off": onMail("saved", func(v *visit) error { return v.site.Mail.TurnOff(v.ctx) }),
}

// saveAndTryMail saves first, so that a test is of the settings that the form shows.
func (v *visit) saveAndTryMail(to, failure string) error {
	if v.form.Has("server") {
		err := v.site.Mail.Save(v.ctx, mail.Settings{
			Server: typing.Line(v.form.Get("server")), Security: mail.Security(v.form.Get("security")),
			User: typing.Line(v.form.Get("user")), Password: v.form.Get("password"), From: typing.Line(v.form.Get("from")),
		})
		if err != nil {
			return err
		}
	}
	worked, err := v.site.Mail.Try(v.ctx, v.Host, to)
	if err == nil && !worked {
		return booking.Invalid("mail", "%s", failure)
	}
	return err
}
