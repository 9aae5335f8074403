package schcp_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// lasting signs a mandate that is good for some years.
func (g *guest) lasting(years int) string {
	return g.sign(agent.Within(g.agentKey.Public(), schcp.Constraints{Actions: everything}, g.Clock.Now(), g.Clock.Now().AddDate(years, 0, 0)))
}

func (g *guest) revoke(mandate string) error {
	return g.bare.Revoke(ctx, g.person, schcp.RevocationRequest{Mandate: mandate})
}

func TestStrangersRevocationsAreBoundedAndNoneIsForgotten(t *testing.T) {
	w := newWorld(t, instant)
	stranger, booked, proven, newcomer := w.guest(), w.guest(), w.guest(), w.guest()
	proven.book(at(0, 9))
	booked.book(at(20, 9))
	w.Pass(day)
	first := stranger.lasting(7000)
	must.OK(t, stranger.revoke(first))
	for range 499 {
		must.OK(t, stranger.revoke(stranger.lasting(7000)))
	}
	unheard := newcomer.lasting(1)
	refused(t, newcomer.revoke(unheard), schcp.ReasonUnproven)
	refused(t, booked.revoke(booked.lasting(7000)), schcp.ReasonUnproven)

	// What is withdrawn already, or has expired, needs no room.
	must.OK(t, stranger.revoke(first))
	must.OK(t, stranger.revoke(stranger.sign(agent.Standing(stranger.agentKey.Public(), at(-40, 0)))))
	// Nor can long mandates shut out a standing one, or those whom the host has dealings with.
	for g, mandate := range map[*guest]string{
		newcomer: newcomer.sign(agent.Standing(newcomer.agentKey.Public(), w.Clock.Now())), booked: booked.lasting(1), proven: proven.lasting(7000),
	} {
		must.OK(t, g.revoke(mandate))
		refused(t, fails(g.bare.Under(mandate).Bookings(ctx)), schcp.ReasonMandateRevoked)
	}
	// An agent that books under a mandate thereby makes room for its withdrawal.
	must.Value(bookUnder(newcomer.bare.Under(unheard), at(21, 9)))(t)
	must.OK(t, newcomer.revoke(unheard))

	w.Pass(100 * 365 * day)
	refused(t, fails(stranger.bare.Under(first).Bookings(ctx)), schcp.ReasonMandateRevoked)
}

func TestAMandateInUseIsWithdrawnAtOnceOnEveryNode(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		w := worldOn(t, s, instant)
		other := s.Node()
		for n, use := range []func(*agent.Host, int) error{
			func(h *agent.Host, _ int) error { return fails(h.Bookings(ctx)) },
			func(h *agent.Host, n int) error { return fails(bookUnder(h, at(n, 9))) },
		} {
			g := w.guest()
			mandate := g.lasting(1)
			must.OK(t, use(g.bare.Under(mandate), 1+n))
			withdrawing := other.Engine.Guest(other.Host("host"), engine.Caller{Door: model.DoorSchCP, Guest: schcp.Principal(g.person.Public())})
			must.Value(withdrawing.Revoke(ctx, schcp.RevocationRequest{Mandate: mandate}))(t)
			for range 2 {
				refused(t, use(g.bare.Under(mandate), 3+n), schcp.ReasonMandateRevoked)
			}
		}
	})
}

func TestOneAddressHasADailyShareOfRevocations(t *testing.T) {
	t.Parallel()
	w := worldOn(t, sitetest.NewWith(t, sitetest.Config{RateLimit: true}), instant)
	g := w.guest()
	for range 50 {
		g.person = schcp.NewKey()
		must.OK(t, g.revoke(g.lasting(1)))
	}
	mandate := g.lasting(1)
	refusal := refused(t, g.revoke(mandate), schcp.ReasonUnproven)
	equal(t, "the wait", time.Duration(refusal.Details.RetryAfter), time.Hour)
	equal(t, "the address is kept", w.kept("127.0.0.1"), false)
	w.Pass(day)
	must.OK(t, g.revoke(mandate))
}
