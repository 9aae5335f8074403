package notify

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file keeps the person's e-mail address, which anyone could have typed, and what its reader has said.

// MailPath is where the reader of an address confirms it or stops the mail, under its token.
const MailPath = "/mail/"

const (
	day = 24 * time.Hour
	// linksPerDay bounds the mails that ask to confirm, for one person and for one address.
	linksPerDay = 3
)

type mailbox struct {
	Address string `json:"address"`
	// Token is in every mail and on no page, so only the reader has it.
	Token string `json:"token"`
	// Confirmed and Stopped are the reader's word. Muted is the person's in their settings, and lets alerts through.
	Confirmed bool `json:"confirmed,omitzero"`
	Stopped   bool `json:"stopped,omitzero"`
	Muted     bool `json:"muted,omitzero"`
	// Asked says that a link to confirm it is on its way or has gone. Links counts those across addresses.
	Asked bool  `json:"asked,omitzero"`
	Links tally `json:"links,omitempty"`
	Queue queue `json:"queue,omitzero"`
}

func (m mailbox) takesAlerts() bool  { return m.Confirmed && !m.Stopped }
func (m mailbox) takesNotices() bool { return m.takesAlerts() && !m.Muted }

// setAddress tells the old address, since whoever changes it may not be the person.
func (l *ledger) setAddress(p *person.Person, address string, now time.Time) {
	old := l.Mailbox
	if strings.EqualFold(old.Address, address) {
		return
	}
	l.Letters = slices.DeleteFunc(l.Letters, func(letter *letter) bool { return letter.AsksToConfirm })
	if old.takesAlerts() {
		l.post(&letter{
			Subject: "Your e-mail address was changed",
			Text:    "Your Pencil no longer has this address, so this is its last mail to it. If you did not change that, use your recovery code now.",
		}, now)
	}
	l.Mailbox = mailbox{Address: address, Token: p.NewID(), Links: old.Links}
}

// followAddress asks to confirm an address that is new in the person's details.
func (s *Service) followAddress(ctx context.Context, p *person.Person) error {
	profile, err := p.Profile(ctx)
	if err != nil {
		return err
	}
	l, err := ledgers.Get(ctx, p.Read())
	if err != nil {
		return err
	}
	address, m := profile.Details.Email, l.Mailbox
	if !strings.EqualFold(m.Address, address) {
		err = s.change(ctx, p, func(l *ledger) error {
			l.setAddress(p, address, s.Now())
			m = l.Mailbox
			return nil
		})
	}
	if err != nil || m.Address == "" || m.Asked || m.Confirmed || !s.Mail.On() {
		return err
	}
	if err := s.askToConfirm(ctx, p, false); !errors.Is(err, ErrTooManyLinks) {
		return err
	}
	return nil
}

// ErrTooManyLinks refuses one more mail that asks to confirm an address.
var ErrTooManyLinks = fmt.Errorf("only %d links are sent in a day. Look in your spam folder, or try again tomorrow", linksPerDay)

// linksTo counts by the hash of an address, in the site's scope, so that many homes cannot flood one mailbox.
const linksTo document.Collection[tally] = "notify_links"

// askToConfirm queues the link. Unless again is set, that happens once for an address.
func (s *Service) askToConfirm(ctx context.Context, p *person.Person, again bool) error {
	now := s.Now()
	l, err := ledgers.Get(ctx, p.Read())
	if err != nil {
		return err
	}
	address := l.Mailbox.Address
	if ok, _ := l.Mailbox.Links.take(linksPerDay, day, now); !ok {
		return ErrTooManyLinks
	}
	err = s.Documents.Atomically(ctx, document.Site, func(in document.Scope) error {
		key := schcp.Hash(mail.Inbox(address))
		sent, _, err := linksTo.Get(ctx, in, key, now)
		if err != nil {
			return err
		}
		if ok, _ := sent.take(linksPerDay, day, now); !ok {
			return ErrTooManyLinks
		}
		return linksTo.Put(ctx, in, key, sent, now.Add(day))
	})
	if err != nil {
		return err
	}
	return s.change(ctx, p, func(l *ledger) error {
		m := &l.Mailbox
		if m.Address != address || m.Asked && !again {
			return nil
		}
		if ok, _ := m.Links.take(linksPerDay, day, now); !ok {
			return ErrTooManyLinks
		}
		m.Asked = true
		// It has nothing that the person typed, since it may reach a stranger.
		l.post(&letter{
			AsksToConfirm: true, Subject: "Confirm your e-mail address",
			Text: "Someone gave this address to Pencil at " + s.URL.Host + ". If that was you, confirm it, and you will get a mail when something waits for you:\n\n" +
				s.URL.String() + MailPath + m.Token + "\n\nIf it was not you, you need do nothing.",
		}, now)
		return nil
	})
}

// SendLinkAgain is for a person who has no link to confirm their address, or who stopped the mail and wants it back.
func (s *Service) SendLinkAgain(ctx context.Context, p *person.Person) error {
	settings, err := s.Settings(ctx, p)
	switch {
	case err != nil:
		return err
	case settings.Mail == MailRefused:
		return errors.New("whoever reads that address has asked for no more mail")
	case settings.Mail != MailUnconfirmed && settings.Mail != MailStopped:
		return errors.New("there is no address that needs confirming")
	}
	if err := s.followAddress(ctx, p); err != nil {
		return err
	}
	if settings.LinkSent || settings.Mail == MailStopped {
		err = s.askToConfirm(ctx, p, true)
	} else if settings, err = s.Settings(ctx, p); err == nil && !settings.LinkSent {
		err = ErrTooManyLinks
	}
	if err != nil {
		return err
	}
	_, err = s.deliver(ctx, p, s.claimLetters)
	return err
}

// TrustAddress confirms an address that the caller has proved to be the person's. It must be in their details by their next round.
func (s *Service) TrustAddress(ctx context.Context, p *person.Person, address string) error {
	return s.change(ctx, p, func(l *ledger) error {
		l.setAddress(p, address, s.Now())
		l.setWanted(true)
		return nil
	})
}

func (l *ledger) setWanted(wanted bool) {
	m := &l.Mailbox
	m.Confirmed, m.Stopped, m.Muted = m.Confirmed || wanted, !wanted, false
	l.Letters = slices.DeleteFunc(l.Letters, func(letter *letter) bool { return letter.Token == m.Token && (letter.AsksToConfirm || !wanted) })
}

// ErrOldLink is for a token that is not that of the person's present address.
var ErrOldLink = schcp.Refuse(schcp.CodeNotFound, "", "this link is no longer in use, and no more mail comes of it")

func (m mailbox) checkToken(token string) error {
	if m.Address == "" || subtle.ConstantTimeCompare([]byte(m.Token), []byte(token)) != 1 {
		return ErrOldLink
	}
	return nil
}

// ReadLink says which address a token is for, and whether mail goes there.
func (s *Service) ReadLink(ctx context.Context, p *person.Person, token string) (address string, state MailState, err error) {
	l, err := ledgers.Get(ctx, p.Read())
	if err := cmp.Or(err, l.Mailbox.checkToken(token)); err != nil {
		return "", "", err
	}
	return l.Mailbox.Address, l.Mailbox.state(), nil
}

// AnswerLink takes the reader's word on whether they want mail.
func (s *Service) AnswerLink(ctx context.Context, p *person.Person, token string, wanted bool) error {
	return s.change(ctx, p, func(l *ledger) error {
		if err := l.Mailbox.checkToken(token); err != nil {
			return err
		}
		l.setWanted(wanted)
		return nil
	})
}

// Mute turns mail about the inbox off or on.
func (s *Service) Mute(ctx context.Context, p *person.Person, muted bool) error {
	return s.change(ctx, p, func(l *ledger) error {
		l.Mailbox.Muted = muted
		return nil
	})
}
