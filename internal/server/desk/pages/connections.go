package pages

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/url"
	"strconv"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/outbox"
	"github.com/pencil-scheduling/pencil/schcp"
)

func showTokens(v *visit) error { return v.tokens("") }

// tokens shows the list, with the secret of one that was just made.
func (v *visit) tokens(secret string) error {
	tokens, err := v.Tokens(v.Ctx)
	if err != nil {
		return err
	}
	connected, err := v.Connections(v.Ctx)
	if err != nil {
		return err
	}
	team, err := v.Accounts.Team(v.Ctx)
	if err != nil {
		return err
	}
	whose := map[string]string{}
	for _, user := range team {
		if user.ID != v.User.ID {
			whose[user.ID] = "Acts for " + user.Label()
		}
	}
	return v.settings("/settings/tokens", "Assistants and tokens", tokensPage(v, connected, tokens, whose, secret))
}

func addToken(v *visit) error {
	key := v.session.ID + cmp.Or(v.Form.Get(onceField), rand.Text()) + v.Form.Encode()
	secret, _, err := v.Accounts.NewTokenOnce(v.Ctx, key, v.session.User, v.Line("label"), v.Form.Get("reach") != "all")
	if err != nil {
		return err
	}
	v.Form.Del("label")
	v.Form.Del("reach")
	return v.tokens(secret)
}

func revokeToken(v *visit) error {
	return v.done(v.RevokeToken(v.Ctx, v.Form.Get("id")), "Removed.")
}

func showDeliveries(v *visit) error {
	const most = 200
	failures, err := v.site.Outbox.Failures(v.Ctx, v.Host.ID(), most)
	if err != nil {
		return err
	}
	withheld, err := v.site.Mail.Withheld(v.Ctx, v.Host.ID())
	if err != nil {
		return err
	}
	return v.settings("/settings/deliveries", "Failed deliveries", deliveriesPage(v, failures, withheld))
}

func clearWithheld(v *visit) error {
	return v.done(v.site.Mail.ClearWithheld(v.Ctx, v.Host.ID()), "")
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
	id, _ := strconv.ParseInt(v.Form.Get("id"), 10, 64) // No message has the id 0.
	err := v.site.Outbox.Retry(v.Ctx, v.Host.ID(), id)
	if errors.Is(err, outbox.ErrNoFailure) {
		err = schcp.Refuse(schcp.CodeNotFound, "", "that message is no longer among the failed ones")
	}
	return v.done(err, "It is being sent again.")
}
