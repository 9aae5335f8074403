// Package schcp_test checks what SchCP promises between a guest and one host,
// through the SDK against a real server.
package schcp_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const day = 24 * time.Hour

var ctx = context.Background()

// at is an hour of the nth day after the Monday on which the clock starts.
func at(days int, hour float64) time.Time {
	return sitetest.Monday.Truncate(day).AddDate(0, 0, days).Add(time.Duration(hour * float64(time.Hour)))
}

// shop is a host file with one resource. The caller adds policies and services.
const shop = `
name: The Shop
timezone: UTC
currency: CAD
hours: {mon-sun: ["09:00-17:00"]}
`

const (
	cut       = "services: [{id: cut, name: Cut, duration: 1h, step: 1h}]\n"
	instant   = shop + "policies: {retention: P30D}\n" + cut
	approving = shop + "policies: {retention: P30D, confirmation: host_approval}\n" + cut
)

// world is a site with one host, called "host".
type world struct {
	*sitetest.Site
	t *testing.T
}

func newWorld(t *testing.T, file string) world {
	t.Helper()
	t.Parallel()
	return worldOn(t, sitetest.New(t), file)
}

func worldOn(t *testing.T, s *sitetest.Site, file string) world {
	t.Helper()
	if file != "" {
		s.Apply("host", file)
	}
	return world{s, t}
}

func (w world) desk() *engine.Desk { return w.Engine.Desk(w.Host("host")) }

// guest is a person with an agent, at the world's host.
type guest struct {
	world
	person, agentKey *schcp.PrivateKey
	// bare has no mandate.
	bare *agent.Host
}

func (w world) guest() *guest { return w.guestWith(schcp.NewKey()) }

func (w world) guestWith(person *schcp.PrivateKey) *guest {
	w.t.Helper()
	g := &guest{world: w, person: person, agentKey: schcp.NewKey()}
	g.bare = must.Value(g.client(g.agentKey, "").Discover(ctx, w.URL("host")))(w.t)
	return g
}

func (w world) client(key *schcp.PrivateKey, mandate string) agent.Client {
	return agent.Client{Key: key, Mandate: mandate, HTTP: w.Client, Now: w.Clock.Now, Attempts: 1}
}

func (g *guest) principal() string { return schcp.Principal(g.person.Public()) }

func (g *guest) sign(claims schcp.MandateClaims) string {
	g.t.Helper()
	return must.Value(schcp.SignMandate(g.person, claims))(g.t)
}

// standing may read and hold.
func (g *guest) standing() *agent.Host {
	return g.bare.Under(g.sign(agent.Standing(g.agentKey.Public(), g.Clock.Now())))
}

// yesTo carries the person's signature on one offer.
func (g *guest) yesTo(offer agent.Offer) *agent.Host {
	return g.bare.Under(g.sign(agent.ForOffer(g.agentKey.Public(), offer, g.Clock.Now())))
}

var everything = []schcp.Action{schcp.ActionRead, schcp.ActionHold, schcp.ActionBook, schcp.ActionCancel}

// limits drafts an open mandate, by default for every action.
func (g *guest) limits(limits schcp.Constraints) schcp.MandateClaims {
	if limits.Actions == nil {
		limits.Actions = everything
	}
	return agent.Within(g.agentKey.Public(), limits, g.Clock.Now(), g.Clock.Now().Add(60*day))
}

func (g *guest) within(limits schcp.Constraints) *agent.Host {
	return g.bare.Under(g.sign(g.limits(limits)))
}

func (g *guest) tryHold(start time.Time) (*agent.Hold, error) {
	return g.standing().Hold(ctx, schcp.HoldRequest{Service: g.bare.Services[0].ID, Start: start})
}

func (g *guest) hold(start time.Time) *agent.Hold {
	g.t.Helper()
	return must.Value(g.tryHold(start))(g.t)
}

var sam = schcp.Guest{Name: "Sam Quillfeather", Email: "sam.quillfeather@example.org"}

func (g *guest) confirm(offer agent.Offer, details schcp.ConfirmRequest) (*agent.Booking, error) {
	details.Guest = cmp.Or(details.Guest, sam)
	return g.yesTo(offer).Confirm(ctx, offer, details)
}

func (g *guest) bookWith(ask schcp.HoldRequest, details schcp.ConfirmRequest) *agent.Booking {
	g.t.Helper()
	ask.Service = cmp.Or(ask.Service, g.bare.Services[0].ID)
	hold := must.Value(g.standing().Hold(ctx, ask))(g.t)
	return must.Value(g.confirm(hold.Offer, details))(g.t)
}

func (g *guest) book(start time.Time) *agent.Booking {
	g.t.Helper()
	return g.bookWith(schcp.HoldRequest{Start: start}, schcp.ConfirmRequest{})
}

// bookUnder holds and confirms under one open mandate.
func bookUnder(h *agent.Host, start time.Time) (*agent.Booking, error) {
	hold, err := h.Hold(ctx, schcp.HoldRequest{Service: h.Services[0].ID, Start: start})
	if err != nil {
		return nil, err
	}
	b, err := h.Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: sam})
	if err != nil {
		return nil, errors.Join(err, h.Release(ctx, hold.ID()))
	}
	return b, nil
}

func (g *guest) read(b *agent.Booking) *agent.Booking {
	g.t.Helper()
	return must.Value(g.standing().Booking(ctx, b.ID))(g.t)
}

func (g *guest) cancel(b *agent.Booking) *agent.Booking {
	g.t.Helper()
	return must.Value(g.within(schcp.Constraints{}).Cancel(ctx, b.ID, schcp.CancelRequest{}))(g.t)
}

// change asks for a change, and accepts it with the person's signature.
func (g *guest) change(b *agent.Booking, ask schcp.ChangeOfferRequest) *agent.Booking {
	g.t.Helper()
	offer := must.Value(g.standing().OfferChange(ctx, b.ID, ask))(g.t)
	return must.Value(g.yesTo(offer).AcceptChange(ctx, offer))(g.t)
}

func (g *guest) move(b *agent.Booking, start time.Time) *agent.Booking {
	g.t.Helper()
	return g.change(b, schcp.ChangeOfferRequest{Start: start})
}

// free reports whether the host's first service is listed at start.
func (g *guest) free(start time.Time) bool {
	g.t.Helper()
	query := schcp.AvailabilityRequest{Service: g.bare.Services[0].ID, From: start.Add(-time.Hour), To: start.Add(time.Hour)}
	slots := must.Value(g.standing().Slots(ctx, query))(g.t)
	return slices.ContainsFunc(slots, func(s schcp.FreeSlot) bool { return s.Start.Equal(start) })
}

// fails keeps only the error of a call.
func fails[T any](_ T, err error) error { return err }

// refused wants a refusal for a reason, or with a code if it has no reason.
func refused[R ~string](t testing.TB, err error, want R) schcp.Refusal {
	t.Helper()
	refusal, is := errors.AsType[*schcp.Refusal](err)
	if !is || string(refusal.Reason) != string(want) && string(refusal.Code) != string(want) {
		t.Fatalf("got %v, want a refusal for %s", err, want)
	}
	return *refusal
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

// stands wants a booking to have a status, a start and a sequence.
func stands(t testing.TB, b *agent.Booking, status schcp.Status, start time.Time, sequence int) {
	t.Helper()
	if b.Status != status || !b.Start.Equal(start) || b.Sequence != sequence {
		t.Fatalf("the booking is %s at %s with sequence %d, want %s at %s with %d", b.Status, b.Start, b.Sequence, status, start, sequence)
	}
}
