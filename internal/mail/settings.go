package mail

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"strconv"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
)

// Settings say how the whole site reaches its SMTP server.
type Settings struct {
	// Server is a host name with an optional port, 587 by default.
	Server   string   `json:"server"`
	Security Security `json:"security,omitzero"`
	User     string   `json:"user,omitzero"`
	Password string   `json:"password,omitzero"`
	// From is the sender's address. Each host's name is shown beside it.
	From string `json:"from"`
}

// Security is how the connection is encrypted.
type Security string

// The kinds of security. Auto is TLS on port 465, None on loopback, and otherwise StartTLS.
const (
	Auto     Security = "auto"
	StartTLS Security = "starttls"
	TLS      Security = "tls"
	None     Security = "none"
)

// ErrSettings marks a mistake in Settings. The error's text is for whoever typed them.
var ErrSettings = errors.New("mail settings")

func mistake(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrSettings, fmt.Sprintf(format, args...))
}

// Check returns the settings tidied, or an ErrSettings.
func (s Settings) Check() (Settings, error) {
	s.Server, s.User = strings.TrimSpace(s.Server), strings.TrimSpace(s.User)
	s.Security = Security(strings.ToLower(strings.TrimSpace(string(cmp.Or(s.Security, Auto)))))
	route, err := s.route()
	if err != nil {
		return s, err
	}
	from, err := netmail.ParseAddress(cmp.Or(strings.TrimSpace(s.From), s.User))
	switch {
	case err != nil:
		return s, mistake("the sender must be an e-mail address, such as bookings@example.com")
	case (s.User == "") != (s.Password == ""):
		return s, mistake("give both a user and a password, or neither")
	case s.User != "" && route.security == None && !outbound.IsLoopback(route.host):
		return s, mistake("a password is not sent without encryption; choose starttls or tls")
	}
	s.From = from.Address
	return s, nil
}

// route is Server and Security with their defaults resolved.
type route struct {
	host     string
	port     int
	security Security
}

func (s Settings) route() (route, error) {
	r := route{security: s.Security}
	host, port, err := net.SplitHostPort(s.Server)
	if err != nil {
		host, port = strings.Trim(s.Server, "[]"), "587"
		if s.Security == TLS {
			port = "465"
		}
	}
	r.host = host
	r.port, err = strconv.Atoi(port)
	if err != nil || r.port < 1 || r.port > 65535 || host == "" || strings.ContainsAny(host, "/@ \t\r\n") {
		return r, mistake("the server must be a name with an optional port, such as smtp.example.com:587")
	}
	switch {
	case s.Security == StartTLS || s.Security == TLS || s.Security == None:
	case s.Security != Auto:
		return r, mistake("security must be auto, starttls, tls or none")
	case r.port == 465:
		r.security = TLS
	case outbound.IsLoopback(host):
		r.security = None
	default:
		r.security = StartTLS
	}
	return r, nil
}
