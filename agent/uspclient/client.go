// Package uspclient calls businesses and registries that speak the Universal
// Scheduling Protocol, over REST or, where that is all they offer, MCP.
//
// Start with [Client.Discover] or [Client.Registry], which return a [Server] to call.
// Browsing needs no key. Other calls prove possession of the client's key, answer a nonce
// challenge, and are retried under one idempotency key. Nothing that a USP
// business says is signed. A call fails with:
//
//   - [agent.ErrNoAnswer]: nobody knows whether it took effect. Try again.
//   - *[usp.Message]: the business considered the call, and said no.
//   - *[usp.Error]: the call could not be considered.
//   - *[agent.InvalidError]: the answer is not USP, or not what was asked for.
package uspclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// A Client is a platform, in USP's word. The zero Client can browse and search.
// It is safe for concurrent use, as are its servers.
type Client struct {
	// Key owns what the client creates. Profile is the URL of its platform
	// profile, which the server fetches; a key must always name the same one.
	Key     *schcp.PrivateKey
	Profile string
	// PublicOnly refuses loopback addresses and *.localhost, as it does in [agent.Client].
	PublicOnly bool
	// HTTP replaces the default client, as it does in [agent.Client].
	HTTP *http.Client
	// Now replaces the clock.
	Now func() time.Time
	// Attempts is how often a call is tried before ErrNoAnswer; by default 3.
	Attempts int
}

func (c Client) now() time.Time {
	if c.Now == nil {
		return time.Now()
	}
	return c.Now()
}

// A Server is a business or a registry whose profile has been read. It calls only
// public addresses, unless the profile is itself on loopback and the client is not PublicOnly.
type Server struct {
	Profile    *usp.Profile
	ProfileURL string
	// Mode is usp.Standalone or usp.UCPNative.
	Mode string

	client                     Client
	credential, idempotencyKey string
	// nonce is the last that the server asked for, and is shared by every copy.
	nonce *atomic.Value
	// noProfile is why Profile is only assumed, if it is.
	noProfile error
}

// ErrNotUSP means that something answers at an address, but has no profile there.
var ErrNotUSP = errors.New("no USP profile is served there")

// Discover finds the server at an address as a person gives it, by its USP
// profile or else its UCP one. The address may also be a profile's own URL.
func (c Client) Discover(ctx context.Context, address string) (*Server, error) {
	origin, _, err := agent.Origin(address)
	if err != nil {
		return nil, err
	}
	if u, err := url.Parse(strings.TrimSpace(address)); err == nil && u.Host != "" {
		switch {
		case strings.HasSuffix(u.Path, usp.ProfilePath):
			return c.Open(ctx, origin+u.RequestURI(), usp.Standalone)
		case strings.HasSuffix(u.Path, usp.UCPProfilePath):
			return c.Open(ctx, origin+u.RequestURI(), usp.UCPNative)
		}
	}
	return c.openBelow(ctx, origin)
}

// openBelow reads the USP profile below a URL, or else the UCP one.
func (c Client) openBelow(ctx context.Context, base string) (*Server, error) {
	s, err := c.Open(ctx, base+usp.ProfilePath, usp.Standalone)
	if err == nil || errors.Is(err, agent.ErrNoAnswer) {
		return s, err
	}
	// Many sites answer every unknown path with a page, which reads as a malformed profile.
	if native, nativeErr := c.Open(ctx, base+usp.UCPProfilePath, usp.UCPNative); nativeErr == nil || errors.Is(nativeErr, agent.ErrNoAnswer) {
		return native, nativeErr
	}
	return nil, err
}

// Open reads the profile at a URL, which is published in that mode.
func (c Client) Open(ctx context.Context, profileURL, mode string) (*Server, error) {
	s := &Server{ProfileURL: profileURL, Mode: mode, client: c, nonce: new(atomic.Value)}
	data, err := s.get(ctx, profileURL)
	if err != nil {
		return nil, err
	}
	parse := usp.ParseProfile
	if mode == usp.UCPNative {
		parse = usp.ParseUCPProfile
	}
	if s.Profile, err = parse(data); err != nil {
		return nil, err
	}
	if s.Profile.Endpoint("rest") == "" && s.Profile.Endpoint("mcp") == "" {
		return nil, usp.Errorf(usp.ProfileMalformed, "The profile has no rest or mcp endpoint under %s.", usp.ServiceName)
	}
	return s, nil
}

// get reads a public document.
func (s *Server) get(ctx context.Context, address string) (data []byte, err error) {
	const maxProfile = 256 << 10
	err = s.retry(ctx, func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return err
		}
		var response *http.Response
		switch response, data, err = s.send(request, maxProfile); {
		case err != nil || response.StatusCode == http.StatusOK:
			return err
		case passing(response.StatusCode):
			return s.unanswered(fmt.Errorf("%s: HTTP status %d", s.Origin(), response.StatusCode))
		}
		return fmt.Errorf("%s: %w (HTTP status %d)", s.Origin(), ErrNotUSP, response.StatusCode)
	})
	return data, err
}

// Origin returns the origin of the server's profile.
func (s *Server) Origin() string {
	origin, _, _ := agent.Origin(s.ProfileURL)
	return origin
}

// Address returns the shortest address by which Discover finds a profile.
func Address(profileURL string) string {
	origin, _, err := agent.Origin(profileURL)
	if err == nil && (profileURL == origin+usp.ProfilePath || profileURL == origin+usp.UCPProfilePath) {
		return origin
	}
	return profileURL
}

// GuestProfile returns the URL of a usp.GuestProfile that the server can fetch:
// the first that is served at one of the origins or registries, or "".
func (s *Server) GuestProfile(ctx context.Context, origins ...string) string {
	for _, origin := range origins {
		if origin == "" || s.reach() == outbound.Public && outbound.ReachOf(origin) == outbound.Local {
			continue
		}
		at := &Server{ProfileURL: origin + usp.GuestProfilePath, client: s.client}
		if data, err := at.get(ctx, at.ProfileURL); err == nil {
			if _, err := usp.ParseProfile(data); err == nil {
				return at.ProfileURL
			}
		}
	}
	return ""
}

// As returns the server as called by another client. A server that was found by
// a PublicOnly client stays so.
func (s *Server) As(client Client) *Server {
	as := *s
	as.client = client
	as.client.PublicOnly = client.PublicOnly || s.client.PublicOnly
	return &as
}

// Under returns the server as called with the credential of a hold or a booking.
// Nil, or one that has expired, leaves the client's key to speak for itself.
func (s *Server) Under(credential *usp.Credential) *Server {
	under := *s
	under.credential = ""
	if credential != nil && (credential.ExpiresAt.IsZero() || s.client.now().Before(credential.ExpiresAt)) {
		under.credential = credential.Value
	}
	return &under
}

// Once returns the server for one write, under an idempotency key of the caller's.
// A program that saves the key first can repeat the write after a crash. Without
// it, each write has a random key for its retries.
func (s *Server) Once(idempotencyKey string) *Server {
	once := *s
	once.idempotencyKey = idempotencyKey
	return &once
}

func (s *Server) reach() outbound.Reach {
	return outbound.ClientReach(s.ProfileURL, s.client.PublicOnly)
}

func (s *Server) invalid(format string, args ...any) error {
	return &agent.InvalidError{Host: s.Origin(), Problem: fmt.Sprintf(format, args...)}
}

// Business returns who the profile says that it belongs to. A UCP profile need
// not say; the name is then the host's, and the zone UTC.
func (s *Server) Business() usp.Business {
	business := *cmp.Or(s.Profile.USP.Business, &usp.Business{})
	if _, err := time.LoadLocation(business.Timezone); err != nil || business.Timezone == "" || business.Timezone == "Local" {
		business.Timezone = "UTC"
	}
	_, id, _ := agent.Origin(s.ProfileURL)
	business.Name = cmp.Or(business.Name, id)
	return business
}
