package pages

import (
	"cmp"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/outbound"
	"github.com/pencil-scheduling/pencil/internal/outbox"
	"github.com/pencil-scheduling/pencil/schcp"
)

func showTokens(v *visit) error { return v.tokens("") }

// tokens shows the list, with the secret of one that was just made.
func (v *visit) tokens(secret string) error {
	tokens, err := v.Keeper.Tokens(v.ctx)
	if err != nil {
		return err
	}
	return v.settings("/settings/tokens", "Assistants and tokens", tokensPage(v, tokens, secret))
}

func addToken(v *visit) error {
	secret, _, err := v.Keeper.NewToken(v.ctx, v.form.Get("label"), v.form.Get("reach") != "all")
	if err != nil {
		return err
	}
	v.form.Del("label")
	return v.tokens(secret)
}

func revokeToken(v *visit) error {
	return v.done(v.Keeper.RevokeToken(v.ctx, v.form.Get("id")), v.here(), "removed")
}

func showDeliveries(v *visit) error {
	const most = 200
	failures, err := v.site.Outbox.Failures(v.ctx, v.Host.ID(), most)
	if err != nil {
		return err
	}
	withheld, err := v.site.Mail.Withheld(v.ctx, v.Host.ID())
	if err != nil {
		return err
	}
	return v.settings("/settings/deliveries", "Failed deliveries", deliveriesPage(v, failures, withheld))
}

func clearWithheld(v *visit) error {
	return v.done(v.site.Mail.ClearWithheld(v.ctx, v.Host.ID()), v.here(), "")
}

// receiver says where a message was going, without the path, which may be a secret.
func receiver(f outbox.Failure) string {
	to := f.Target
	if u, err := url.Parse(to); err == nil && u.Host != "" {
		to = outbound.Origin(u)
	}
	switch f.Channel {
	case mail.ChannelName:
		return "Mail to " + to
	case calendars.ChannelName:
		return "Copy to an outside calendar"
	case engine.GiveBackChannel:
		return "Notice to the key app at " + to
	}
	return "Webhook to " + to
}

func retryDelivery(v *visit) error {
	id, _ := strconv.ParseInt(v.form.Get("id"), 10, 64) // No message has the id 0.
	err := v.site.Outbox.Retry(v.ctx, v.Host.ID(), id)
	if errors.Is(err, outbox.ErrNoFailure) {
		err = schcp.Refuse(schcp.CodeNotFound, "", "that message is no longer among the failed ones")
	}
	return v.done(err, v.here(), "retrying")
}

// runsServer reports whether this visitor may change what every host shares.
// The owner of a server's only host does, unless an operator keeps it.
func (v *visit) runsServer() (bool, error) {
	owner, err := v.Keeper.Owner(v.ctx)
	if err != nil || v.session.Admin || owner.Admin {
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
	return v.settings("/settings/mail", "Mail", mailPage(v, settings))
}

// onMail is an action for whoever runs the server, who may be told why it failed.
func onMail(said news, do func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		if runs, err := v.runsServer(); !runs {
			return cmp.Or(err, error(schcp.Refuse(schcp.CodeNotPermitted, "", "only whoever runs this server can change its mail")))
		}
		if err := do(v); err != nil {
			return booking.Invalid("mail", "%v", err)
		}
		return v.done(nil, v.here(), said)
	}
}

var mailActions = actions{
	"save": onMail("saved", func(v *visit) error {
		return v.site.Mail.Save(v.ctx, mail.Settings{
			Server: v.form.Get("server"), Security: mail.Security(v.form.Get("security")),
			User: v.form.Get("user"), Password: v.form.Get("password"), From: v.form.Get("from"),
		})
	}),
	"test": onMail("test-sent", func(v *visit) error { return v.site.Mail.Test(v.ctx, v.Host, strings.TrimSpace(v.form.Get("to"))) }),
	"off":  onMail("saved", func(v *visit) error { return v.site.Mail.TurnOff(v.ctx) }),
}
