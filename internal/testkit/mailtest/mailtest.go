// Package mailtest runs a real SMTP server on loopback, and keeps what it receives.
package mailtest

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

// The only sign-in that a Server accepts.
const User, Password = "pencil", "correct horse"

// Config is how a server differs from a plain one that anybody may use.
type Config struct {
	// Certificate is offered by STARTTLS or, with Implicit, from the first byte.
	Certificate *tls.Certificate
	Implicit    bool
	// SignIn refuses mail from whoever has not signed in.
	SignIn bool
	// OnRecipient, if set, is called with each recipient, whose answer waits for it.
	OnRecipient func(address string)
}

// Message is a message as a mail reader would decode it.
type Message struct {
	// To are the envelope's recipients.
	To      []string
	Header  mail.Header
	Subject string
	Text    string
	// Calendar is the text/calendar part, and Method its parameter of that name.
	Calendar, Method string
	// Attached is the last attachment.
	Attached string
}

// Server is a running SMTP server.
type Server struct {
	// Address is its host and port.
	Address string

	mu       sync.Mutex
	received []Message
	refusal  int
}

// New starts a server for the length of the test.
func New(t testing.TB, config Config) *Server {
	t.Helper()
	s, stop, err := Start(config)
	must.OK(t, err)
	t.Cleanup(stop)
	return s
}

// Start is New outside a test.
func Start(config Config) (s *Server, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	s = &Server{Address: listener.Addr().String()}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) {
		return &session{server: s, admitted: !config.SignIn, onRecipient: config.OnRecipient}, nil
	}))
	server.Domain, server.AllowInsecureAuth, server.ErrorLog = "localhost", config.Certificate == nil, log.New(io.Discard, "", 0)
	if config.Certificate != nil {
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{*config.Certificate}, MinVersion: tls.VersionTLS12}
	}
	if config.Implicit {
		listener = tls.NewListener(listener, server.TLSConfig)
	}
	go func() { _ = server.Serve(listener) }()
	return s, func() { _, _ = server.Close(), listener.Close() }, nil
}

// Take returns what has arrived since it was last called.
func (s *Server) Take() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	received := s.received
	s.received = nil
	return received
}

// Refuse has every recipient answered with an SMTP error code; 0 accepts them again.
func (s *Server) Refuse(code int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusal = code
}

type session struct {
	server      *Server
	admitted    bool
	to          []string
	onRecipient func(address string)
}

func (s *session) AuthMechanisms() []string { return []string{sasl.Plain} }
func (s *session) Reset()                   { s.to = nil }
func (s *session) Logout() error            { return nil }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		s.admitted = user == User && password == Password
		if !s.admitted {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *session) Mail(string, *smtp.MailOptions) error {
	if !s.admitted {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	if s.onRecipient != nil {
		s.onRecipient(to)
	}
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	if code := s.server.refusal; code != 0 {
		return &smtp.SMTPError{Code: code, Message: "the mailbox is not available"}
	}
	s.to = append(s.to, to)
	return nil
}

func (s *session) Data(data io.Reader) error {
	reader, err := mail.CreateReader(data)
	if err != nil {
		return err
	}
	m := Message{To: s.to, Header: reader.Header}
	if m.Subject, err = reader.Header.Subject(); err != nil {
		return err
	}
	for {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		body, err := io.ReadAll(part.Body)
		if err != nil {
			return err
		}
		if inline, ok := part.Header.(*mail.InlineHeader); ok {
			if kind, parameters, _ := inline.ContentType(); kind == "text/calendar" {
				m.Calendar, m.Method = string(body), parameters["method"]
			} else {
				m.Text = strings.ReplaceAll(string(body), "\r\n", "\n")
			}
		} else {
			m.Attached = string(body)
		}
	}
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.server.received = append(s.server.received, m)
	return nil
}
