// Package agent is the guest's side of SchCP: it finds free times, holds them,
// books them under a person's signature, and arranges meetings between calendars.
//
// Start with [Client.Discover], which returns a [Host] to call. Three parties
// have keys. The person signs mandates; the agent, which is your program, signs
// requests; the host signs offers and receipts. Show the person [Offer.Text],
// have them sign [ForOffer], and call [Host.Confirm] under that mandate.
//
// Nothing that a host says is taken on trust. Every answer must fit the schema,
// every offer must be signed by a key that the host publishes and be what was
// asked for, and every receipt must repeat its contract. A call fails in one of
// three ways:
//
//   - [ErrNoAnswer]: nobody knows whether it took effect. Try again.
//   - *[schcp.Refusal]: the host said no, and why.
//   - *[InvalidError]: the host answered something that cannot be believed.
//
// A [Planner] arranges meetings.
package agent

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A Client is an agent. The zero Client can discover hosts and read the free
// times of public ones. It is safe for concurrent use, as are its hosts.
type Client struct {
	// Key signs requests, and Mandate is the chain that lets it act for a person.
	Key     *schcp.PrivateKey
	Mandate string
	// Passkey says that the person signs with a passkey, so nothing is held for them at a
	// host that would refuse that. It is implied if a passkey signed Mandate.
	Passkey bool
	// PublicOnly refuses loopback addresses and *.localhost, which are otherwise
	// reached for a host that is itself there. Set it on a server that calls
	// addresses which other people give it. Other private addresses are always refused.
	PublicOnly bool
	// HTTP replaces the default client. Addresses are still checked as they are
	// written, but it is then for that client to refuse a name that resolves to a
	// private address. Redirects are never followed.
	HTTP *http.Client
	// Now replaces the clock.
	Now func() time.Time
	// Attempts is how often a call is tried before ErrNoAnswer; by default 3.
	Attempts int
	// Wait replaces the pause between attempts.
	Wait func(ctx context.Context, d time.Duration) error
	// Memory, if set, keeps the offers and receipts that have been verified.
	Memory *Memory
}

func (c Client) now() time.Time {
	if c.Now == nil {
		return time.Now()
	}
	return c.Now()
}

// A Host is a calendar that has been discovered, called under one mandate.
type Host struct {
	schcp.Discovery
	// URL is the host's origin, and Zone its time zone.
	URL  string
	Zone *time.Location

	client         Client
	mandate        func() (*schcp.VerifiedMandate, error)
	idempotencyKey string
	// keys is shared by every copy, and is replaced when the host rotates its key.
	keys *atomic.Pointer[schcp.HostKeys]
}

// Origin turns an address as a person gives it, such as "salon.example" or a
// link to one of the host's pages, into the host's URL and its id.
func Origin(address string) (origin, hostID string, err error) {
	address = strings.TrimSpace(address)
	bare := !strings.Contains(address, "://")
	text := address
	if bare {
		text = "https://" + address
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http" {
		return "", "", fmt.Errorf("%q is not a host's address, such as https://salon.example", address)
	}
	if bare && outbound.IsLoopback(u.Hostname()) {
		u.Scheme = "http"
	}
	hostID = schcp.HostID(u)
	return u.Scheme + "://" + hostID, hostID, nil
}

// Discover reads what the host at an address says about itself. The host's id
// and endpoint must be at that same origin, and an operator that it names must
// vouch for it.
func (c Client) Discover(ctx context.Context, address string) (*Host, error) {
	origin, id, err := Origin(address)
	if err != nil {
		return nil, err
	}
	h := &Host{URL: origin, client: c, keys: new(atomic.Pointer[schcp.HostKeys])}
	if h.Discovery, err = h.discover(ctx, id); err != nil {
		return nil, err
	}
	if h.Zone, err = time.LoadLocation(h.Host.Timezone); err != nil {
		return nil, h.invalid("host.timezone", "is not a time zone")
	}
	if err := h.checkOperator(ctx); err != nil {
		return nil, err
	}
	return h.Under(c.Mandate), nil
}

// ErrNotAHost means that something answers at an address, but not in SchCP.
var ErrNotAHost = errors.New("no SchCP calendar is served there")

func (h *Host) discover(ctx context.Context, id string) (schcp.Discovery, error) {
	var d schcp.Discovery
	answer, err := h.send(ctx, request{method: http.MethodGet, url: h.URL + schcp.DiscoveryPath})
	// An ordinary site may also redirect, or refuse a path that it does not know.
	if answer.status == http.StatusNotFound || answer.status != 0 && answer.version == "" && !errors.Is(err, ErrNoAnswer) {
		return d, fmt.Errorf("%s: %w", h.URL, ErrNotAHost)
	}
	if err != nil {
		return d, err
	}
	if err := h.decode(answer.body, &d); err != nil {
		return d, err
	}
	endpoint, _, err := Origin(d.Endpoint)
	switch {
	case d.Version != schcp.Version:
		return d, h.invalid("version", "is %s, and this agent speaks %s", d.Version, schcp.Version)
	case d.Host.ID != id:
		return d, h.invalid("host.id", "is %s, not the host that was asked", d.Host.ID)
	case err != nil || endpoint != h.URL || strings.Contains(d.Endpoint, "?"):
		return d, h.invalid("endpoint", "is not under %s", h.URL)
	}
	keys := d.HostKeys()
	h.keys.Store(&keys)
	return d, nil
}

func (h *Host) checkOperator(ctx context.Context) error {
	if h.Operator == nil {
		return nil
	}
	origin, _, err := Origin(h.Operator.URL)
	if err != nil {
		return h.invalid("operator.url", "is not an address")
	}
	answer, err := h.send(ctx, request{method: http.MethodGet, url: origin + schcp.OperatorPath + "?host_domain=" + url.QueryEscape(h.Host.ID)})
	if errors.Is(err, ErrNoAnswer) {
		return fmt.Errorf("asking the operator of %s: %w", h.Host.ID, err)
	}
	var document schcp.OperatorDocument
	if err == nil {
		err = schcp.Decode(answer.body, &document)
	}
	if err != nil {
		return h.invalid("operator", "cannot vouch for it: %v", err)
	}
	if !document.Lists(h.Host.ID) {
		return h.invalid("operator", "is %s, which does not list it", origin)
	}
	return nil
}

// Under returns the host as called under another mandate for the same key.
func (h *Host) Under(mandate string) *Host {
	under := *h
	under.client.Mandate = mandate
	under.mandate = sync.OnceValues(func() (*schcp.VerifiedMandate, error) { return schcp.VerifyMandate(mandate) })
	return &under
}

// Once returns the host for one write, under an idempotency key of the caller's.
// A program that saves the key first can repeat the write after a crash, and
// gets the first answer. Without it, each write has a random key for its retries.
func (h *Host) Once(idempotencyKey string) *Host {
	once := *h
	once.idempotencyKey = idempotencyKey
	return &once
}

// verified runs a check against the host's keys. If that fails, the host may
// have rotated its key since it was discovered, so the keys are read again.
func verified[T any](ctx context.Context, h *Host, check func(schcp.HostKeys) (T, error)) (T, error) {
	value, err := check(*h.keys.Load())
	if err == nil {
		return value, nil
	}
	if _, err := h.discover(ctx, h.Host.ID); err != nil {
		return value, err
	}
	if value, err = check(*h.keys.Load()); err != nil {
		return value, h.disbelieve(err)
	}
	return value, nil
}
