package notify

import (
	"cmp"
	"context"

	"github.com/pencil-scheduling/pencil/internal/person"
)

// MailState says whether a person gets mail, or why not.
type MailState string

// The states. MailStopped and MailRefused come of the link in a mail, after and before the address was confirmed.
const (
	MailOn          MailState = "on"
	MailMuted       MailState = "muted"
	MailStopped     MailState = "stopped"
	MailRefused     MailState = "refused"
	MailUnconfirmed MailState = "unconfirmed"
	MailNoAddress   MailState = "no_address"
	MailNoServer    MailState = "no_server"
)

func (m mailbox) state() MailState {
	switch {
	case m.Address == "":
		return MailNoAddress
	case m.Stopped && m.Confirmed:
		return MailStopped
	case m.Stopped:
		return MailRefused
	case !m.Confirmed:
		return MailUnconfirmed
	case m.Muted:
		return MailMuted
	}
	return MailOn
}

// Settings are how a person is notified.
type Settings struct {
	// PushKey is the site's, for a browser to subscribe with. Phones has the hash of each subscription's endpoint.
	PushKey string
	Phones  []string

	Mail    MailState
	Address string
	// LinkSent says that they have been asked to confirm the address.
	LinkSent bool
}

// Settings reads them.
func (s *Service) Settings(ctx context.Context, p *person.Person) (Settings, error) {
	keys, keysErr := s.vapidKeys(ctx)
	profile, profileErr := p.Profile(ctx)
	l, ledgerErr := ledgers.Get(ctx, p.Read())
	if err := cmp.Or(keysErr, profileErr, ledgerErr); err != nil {
		return Settings{}, err
	}
	// The next round would note a new address in the same way.
	l.setAddress(p, profile.Details.Email, s.Now())
	settings := Settings{PushKey: keys.Public, Mail: l.Mailbox.state(), Address: l.Mailbox.Address, LinkSent: l.Mailbox.Asked}
	if !s.Mail.On() {
		settings.Mail = MailNoServer
	}
	for _, phone := range l.Phones {
		settings.Phones = append(settings.Phones, phone.id())
	}
	return settings, nil
}
