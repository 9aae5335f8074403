package mail

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/outbox"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
)

const sendTimeout = 25 * time.Second

// letter is a message ready to be sent.
type letter struct {
	to, replyTo string
	// id is the same at every attempt, so that a mailbox can drop a repeat.
	id      string
	date    time.Time
	subject string
	lines   []string
	// language is that of the sentences, or empty for English.
	language string
	// invitation lacks its Organizer, who is the sender, and its Attendee.
	invitation *ical.Calendar
	// stop is as in Direct.
	stop string
}

// sender is a host or, with no id, the site. Senders take turns at the SMTP server.
type sender struct{ id, name string }

// mailbox reads one bare address. A guest's text must not add a name or a second recipient.
func mailbox(address string) (*netmail.Address, error) {
	parsed, err := netmail.ParseAddress(address)
	if err != nil || parsed.Address != address {
		return nil, errors.New("the recipient is not an e-mail address")
	}
	return parsed, nil
}

func (l letter) message(from, name string) (*gomail.Msg, error) {
	to, err := mailbox(l.to)
	if err != nil {
		return nil, err
	}
	m := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	m.FromMailAddress(&netmail.Address{Name: name, Address: from})
	m.ToMailAddress(to)
	if replyTo, err := mailbox(l.replyTo); err == nil {
		m.ReplyToMailAddress(replyTo)
	}
	m.Subject(strings.Join(strings.Fields(l.subject), " "))
	m.SetDateWithValue(l.date)
	m.SetMessageIDWithValue(l.id + from[strings.LastIndexByte(from, '@'):])
	m.SetGenHeader("Auto-Submitted", "auto-generated")
	m.SetGenHeader(gomail.HeaderContentLang, cmp.Or(l.language, locale.English))
	if l.stop != "" {
		m.SetGenHeaderPreformatted(gomail.HeaderListUnsubscribe, "<"+l.stop+">")
		m.SetGenHeader(gomail.HeaderListUnsubscribePost, "List-Unsubscribe=One-Click")
	}
	m.SetBodyString(gomail.TypeTextPlain, strings.Join(l.lines, "\n")+"\n")
	if l.invitation == nil {
		return m, nil
	}
	events := l.invitation.Events
	for i := range events {
		events[i].Organizer = ical.Person{Name: name, Email: from}
	}
	// An invitation is to one event, so several go as a file to import.
	if len(events) > 1 {
		file := ical.Calendar{Method: ical.Publish, Events: events}
		return m, m.AttachReader("dates.ics", bytes.NewReader(file.Bytes()), gomail.WithFileContentType("text/calendar"))
	}
	events[0].Attendee = ical.Person{Email: l.to}
	file := l.invitation.Bytes()
	// Outlook and Gmail act on the alternative; other readers only offer the attachment.
	m.AddAlternativeString(gomail.ContentType("text/calendar; method="+l.invitation.Method), string(file), gomail.WithPartEncoding(gomail.EncodingB64))
	return m, m.AttachReader("invite.ics", bytes.NewReader(file), gomail.WithFileContentType("application/ics"))
}

func (s *Service) send(ctx context.Context, settings Settings, by sender, l letter) error {
	m, err := l.message(settings.From, by.name)
	if err != nil {
		return outbox.Permanent(err)
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	done, err := s.turns.Take(ctx, by.id)
	if err != nil {
		return errors.New("the SMTP server is busy with earlier messages")
	}
	defer done()
	client, err := s.client(ctx, settings)
	if err != nil {
		return err
	}
	err = client.DialAndSendWithContext(ctx, m)
	refused, _ := errors.AsType[*gomail.SendError](err)
	switch {
	case err == nil || m.IsDelivered():
		return nil
	case refused != nil && refused.Reason == gomail.ErrSMTPRcptTo && refused.ErrorCode() >= 500:
		return outbox.Permanent(err)
	case ctx.Err() != nil:
		return fmt.Errorf("%s did not answer in time; check its port and security", settings.Server)
	}
	return err
}

// client makes a connection that is closed when ctx ends. The library's own
// outlives its context, and a failed greeting or sign-in.
func (s *Service) client(ctx context.Context, settings Settings) (*gomail.Client, error) {
	to, err := settings.route()
	if err != nil {
		return nil, err
	}
	config := &tls.Config{ServerName: to.host, RootCAs: s.roots, MinVersion: tls.VersionTLS12}
	dial := func(dialing context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(dialing, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if to.security == TLS {
			return tls.Client(conn, config), nil
		}
		return conn, nil
	}
	policy := gomail.NoTLS
	if to.security == StartTLS {
		policy = gomail.TLSMandatory
	}
	options := []gomail.Option{
		gomail.WithPort(to.port), gomail.WithTLSPolicy(policy), gomail.WithTLSConfig(config), gomail.WithDialContextFunc(dial),
		gomail.WithTimeout(sendTimeout), gomail.WithoutNoop(), gomail.WithoutRset(),
	}
	if settings.User != "" {
		options = append(options, gomail.WithUsername(settings.User), gomail.WithPassword(settings.Password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin, gomail.SMTPAuthSCRAMSHA256, gomail.SMTPAuthCramMD5))
	}
	return gomail.NewClient(to.host, options...)
}
