package pages

import (
	"errors"
	"net/url"
	"strconv"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/outbox"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

func showTokens(v *visit) error { return v.tokens("") }

// tokens shows the list, with the secret of one that was just made.
func (v *visit) tokens(secret string) error {
	tokens, err := v.Accounts.Tokens(v.ctx)
	if err != nil {
		return err
	}
	return v.settings("/settings/tokens", "Assistants and tokens", tokensPage(v, tokens, secret))
}

func addToken(v *visit) error {
	secret, _, err := v.Accounts.NewToken(v.ctx, v.session.User, typing.Line(v.form.Get("label")), v.form.Get("reach") != "all")
	if err != nil {
		return err
	}
	v.form.Del("label")
	v.form.Del("reach")
	return v.tokens(secret)
}

func revokeToken(v *visit) error {
	return v.done(v.Accounts.RevokeToken(v.ctx, v.form.Get("id")), v.here(), "removed")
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
