// Package outbound makes every HTTP call that leaves Pencil. Strangers choose
// many of the addresses (an agent's keys, a webhook, a calendar), so each call
// is checked against what its caller may reach, and bounded in time and size.
package outbound

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// ErrForbidden marks an address that the caller may not call.
var ErrForbidden = errors.New("this address may not be called")

// Reach says which addresses a caller may call.
type Reach uint8

const (
	// Public reaches public addresses, over HTTPS.
	Public Reach = iota
	// Local also reaches loopback names, where plain HTTP is allowed. Any other
	// name must still resolve to a public address.
	Local
)

// IsLoopback reports whether a host name, without port or brackets, means this
// machine: localhost, a name under it, or a loopback address. It asks no resolver.
func IsLoopback(hostname string) bool {
	if addr, err := netip.ParseAddr(hostname); err == nil {
		return addr.IsLoopback()
	}
	name := strings.ToLower(strings.TrimSuffix(hostname, "."))
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// ReachOf returns the reach of calls made for the party at rawURL. That must be an
// address which whoever runs this program chose, such as a host's own origin. For
// one that a client was given, use ClientReach.
func ReachOf(rawURL string) Reach {
	if u, err := url.Parse(rawURL); err == nil && IsLoopback(u.Hostname()) {
		return Local
	}
	return Public
}

// ClientReach returns the reach of all the calls that follow from an address that
// a client was given, under that client's PublicOnly option.
func ClientReach(rawURL string, publicOnly bool) Reach {
	if publicOnly {
		return Public
	}
	return ReachOf(rawURL)
}

// Check refuses a URL that can be seen to be out of reach without calling it.
// Where a name leads is checked when it is dialled.
func (r Reach) Check(u *url.URL) error {
	name := u.Hostname()
	switch {
	case name == "" || u.Scheme != "https" && u.Scheme != "http":
		return fmt.Errorf("%w: it must begin with https:// and a host name", ErrForbidden)
	case IsLoopback(name) && r == Local:
		return nil
	case IsLoopback(name):
		return fmt.Errorf("%w: a public host cannot use an address on this machine", ErrForbidden)
	case u.Scheme != "https":
		return fmt.Errorf("%w: it must use https", ErrForbidden)
	}
	if addr, err := netip.ParseAddr(name); err == nil && guard.SafeAddr(addr) != nil {
		return errNotPublic
	}
	return nil
}

var errNotPublic = fmt.Errorf("%w: it is not on the public internet", ErrForbidden)

// Origin returns the scheme, host and port of u: the part that holds no secret.
func Origin(u *url.URL) string {
	return u.Scheme + "://" + u.Host
}
