package notify

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/outbox"
	"github.com/pencil-scheduling/pencil/internal/person"
)

const (
	mailsPerHour = 6
	mostLetters  = 10
)

// A letter is a mail that is not about the inbox. It goes to the address that the person had when it was posted.
type letter struct {
	ID            string `json:"id"`
	To            string `json:"to"`
	Token         string `json:"token"`
	Subject       string `json:"subject"`
	Text          string `json:"text"`
	AsksToConfirm bool   `json:"asks_to_confirm,omitzero"`
	retry         `json:",inline"`
}

func (l *ledger) post(next *letter, now time.Time) {
	next.ID, next.To, next.Token, next.NotBefore = rand.Text(), l.Mailbox.Address, l.Mailbox.Token, now
	// The first of a flood are kept, since those say how it began.
	if len(l.Letters) < mostLetters {
		l.Letters = append(l.Letters, next)
	}
}

// Alert mails the person about something that bears on their safety, such as a new
// passkey, if they have a confirmed address. It is sent before Alert returns, and
// tried again by later rounds. Call it before deleting a home, not after.
func (s *Service) Alert(ctx context.Context, p *person.Person, subject, text string) error {
	_, err := s.deliver(ctx, p, func(l *ledger, now time.Time) []delivery {
		if l.Mailbox.takesAlerts() && s.Mail.On() {
			l.post(&letter{Subject: subject, Text: text}, now)
		}
		return s.claimLetters(l, now)
	})
	return err
}

func (s *Service) claimLetters(l *ledger, now time.Time) (claimed []delivery) {
	for _, due := range l.Letters {
		if !due.due(now) {
			continue
		}
		due.begin(now)
		send := func(ctx context.Context) error { return s.mail(ctx, *due) }
		claimed = append(claimed, delivery{send, func(l *ledger, err error) {
			l.Letters = slices.DeleteFunc(l.Letters, func(kept *letter) bool { return kept.ID == due.ID && kept.over(err) })
		}})
	}
	return claimed
}

func (s *Service) claimMail(l *ledger, things []thing, now time.Time) []delivery {
	m := &l.Mailbox
	n, due := m.Queue.claim(things, mailsPerHour, now)
	if !due {
		return nil
	}
	about := letter{ID: n.id, To: m.Address, Token: m.Token, Subject: n.words, Text: n.words + ":\n\n" + s.URL.String() + n.path}
	send := func(ctx context.Context) error { return s.mail(ctx, about) }
	return []delivery{{send, func(l *ledger, err error) { l.Mailbox.Queue.settle(n, err, now) }}}
}

func (s *Service) mail(ctx context.Context, l letter) error {
	stop := s.URL.String() + MailPath + l.Token + "/stop"
	err := s.Mail.SendNow(ctx, mail.Direct{
		ID: l.ID, Sender: "Pencil", To: l.To, Subject: l.Subject, Stop: stop,
		Text: l.Text + "\n\n-- \nTo get no more mail from Pencil at " + s.URL.Host + ":\n" + stop,
	})
	if err == nil {
		return nil
	}
	// The cause is logged, and the log names nobody.
	cause := strings.ReplaceAll(err.Error(), l.To, "the address")
	if outbox.IsPermanent(err) || errors.Is(err, mail.ErrOff) {
		return fmt.Errorf("%w: %s", errRefused, cause)
	}
	return errors.New(cause)
}
