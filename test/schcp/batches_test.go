package schcp_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// cuts asks for the first service at each start.
func cuts(starts ...time.Time) []schcp.HoldRequest {
	asks := make([]schcp.HoldRequest, len(starts))
	for i, start := range starts {
		asks[i] = schcp.HoldRequest{Service: "cut", Start: start}
	}
	return asks
}

// daily asks for the same hour on each of the next days.
func daily(days int, hour float64) (asks []schcp.HoldRequest) {
	for i := range days {
		asks = append(asks, cuts(at(i+1, hour))...)
	}
	return asks
}

func (g *guest) tryBatch(asks []schcp.HoldRequest) ([]*agent.Hold, error) {
	return g.standing().HoldBatch(ctx, asks)
}

func (g *guest) batch(asks []schcp.HoldRequest) []*agent.Hold {
	g.t.Helper()
	return must.Value(g.tryBatch(asks))(g.t)
}

// refusedAt wants a refusal that is about one hold of a batch.
func refusedAt(t *testing.T, err error, reason schcp.Reason, want int) schcp.Refusal {
	t.Helper()
	refusal := refused(t, err, reason)
	if index, ok := agent.RefusedHold(err); !ok || index != want {
		t.Fatalf("%v has the details %+v, and should be about hold %d", err, refusal.Details, want)
	}
	return refusal
}

func TestANewGuestBooksTenTimesAtOnceUnderTheDefaults(t *testing.T) {
	g := proxiedWorld(t, instant).guestAt(office)
	for i, hold := range g.batch(daily(schcp.MaxBatch, 10)) {
		stands(t, must.Value(g.confirm(hold.Offer, schcp.ConfirmRequest{}))(t), schcp.StatusConfirmed, at(i+1, 10), 0)
	}
	// The address has five of its allowance left.
	other := g.guestAt(office)
	for i, hold := range other.batch(daily(schcp.MaxBatch, 12)) {
		waits := hold.Terms.Confirmation == schcp.ConfirmationHostApproval
		equal(t, fmt.Sprint("hold ", i, " needs approval"), waits, i >= 5)
		equal(t, "its booking waits", must.Value(other.confirm(hold.Offer, schcp.ConfirmRequest{}))(t).Status == schcp.StatusPendingHost, waits)
	}
}

func TestARefusedBatchHoldsNothingAndNamesTheHold(t *testing.T) {
	w := newWorld(t, instant)
	w.guest().book(at(3, 10))
	g := w.guest()
	taken := refusedAt(t, fails(g.tryBatch(daily(4, 10))), schcp.ReasonTaken, 2)
	equal(t, "it has alternatives", len(taken.Alternatives) > 0, true)

	twice := refusedAt(t, fails(g.tryBatch(cuts(at(1, 10), at(1, 11), at(1, 10)))), schcp.ReasonTaken, 2)
	for _, slot := range twice.Alternatives {
		equal(t, "an alternative is one of the batch's own times", slot.Start.Equal(at(1, 11)), false)
	}
	refusedAt(t, fails(g.tryBatch(cuts(at(1, 10), at(1, 20)))), schcp.ReasonClosed, 1)

	unknown := append(daily(1, 10), schcp.HoldRequest{Service: "perm", Start: at(1, 12)})
	equal(t, "the field", refusedAt(t, fails(g.tryBatch(unknown)), schcp.ReasonMalformed, 1).Details.Field, "holds.1.service")
	tuesday := g.within(schcp.Constraints{Window: &schcp.Window{From: at(1, 0), To: at(2, 0)}})
	refusedAt(t, fails(tuesday.HoldBatch(ctx, daily(2, 10))), schcp.ReasonWindow, 1)
	refused(t, fails(g.tryBatch(daily(schcp.MaxBatch+1, 12))), schcp.ReasonMalformed)
	refused(t, fails(g.tryBatch(nil)), schcp.ReasonMalformed)
	equal(t, "the first times are free", g.free(at(1, 10)) && g.free(at(1, 11)) && g.free(at(2, 10)), true)
}

func TestABatchSharesResourcesAndSeatsAsSeparateHoldsDo(t *testing.T) {
	g := newWorld(t, shop+`
policies: {retention: P30D}
resources: [{id: ana}, {id: ben}, {id: hall}]
services:
  - {id: cut, name: Cut, duration: 1h, step: 1h, needs: [{any_of: [ana, ben], selectable: true}]}
  - {id: yoga, name: Yoga, duration: 1h, step: 1h, seats: 3, needs: [{any_of: [hall]}]}
`).guest()
	holds := g.batch([]schcp.HoldRequest{{Service: "cut", Start: at(1, 10)}, {Service: "cut", Start: at(1, 10), Resource: "ana"}})
	equal(t, "who takes the two", holds[0].Terms.Resource+" "+holds[1].Terms.Resource, "ben ana")
	refusedAt(t, fails(g.tryBatch(cuts(at(1, 12), at(1, 12), at(1, 12)))), schcp.ReasonTaken, 2)
	pair := schcp.HoldRequest{Service: "yoga", Start: at(1, 10), PartySize: 2}
	equal(t, "the field", refusedAt(t, fails(g.tryBatch([]schcp.HoldRequest{pair, pair})), schcp.ReasonTaken, 1).Details.Field, "holds.1.party_size")
}

func TestABatchCountsOnceWhileAnyOfItIsHeld(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		w := worldOn(t, s, shop+"policies: {retention: P30D}\nlimits: {holds_per_guest: 2}\n"+cut)
		g := w.guest()
		first := g.batch(daily(3, 9))
		g.Clock.Advance(time.Minute)
		g.batch(daily(3, 10))
		full := func(g *guest) {
			t.Helper()
			equal(t, "the wait", refused(t, fails(g.tryHold(at(1, 14))), schcp.ReasonHolds).Details.RetryAfter, schcp.Duration(9*time.Minute))
			err := fails(g.tryBatch(daily(2, 14)))
			refused(t, err, schcp.ReasonHolds)
			_, aboutOne := agent.RefusedHold(err)
			equal(t, "the refusal is about one hold", aboutOne, false)
		}
		full(g)
		must.OK(t, g.standing().Release(ctx, first[0].ID()))
		must.Value(g.confirm(first[2].Offer, schcp.ConfirmRequest{}))(t)
		full(g)
		full(worldOn(t, w.Node(), "").guestWith(g.person))
		w.Restart()
		full(g)
		must.OK(t, g.standing().Release(ctx, first[1].ID()))
		g.hold(at(1, 14))
		refused(t, fails(g.tryHold(at(1, 15))), schcp.ReasonHolds)
		g.Clock.Advance(10 * time.Minute)
		g.batch(daily(2, 11))
		g.hold(at(1, 15))
	})
}

func TestABatchCountsInFullAgainstOtherLimits(t *testing.T) {
	t.Parallel()
	for limits, reason := range map[string]schcp.Reason{
		"bookings_per_guest: 3":                        schcp.ReasonBookings,
		"holds_per_address: 3":                         schcp.ReasonUnproven,
		"max_active_unproven: 3, holds_per_address: 9": schcp.ReasonUnproven,
	} {
		t.Run(limits, func(t *testing.T) {
			g := proxiedWorld(t, instant+"limits: {"+limits+"}").guestAt(office)
			refusal := refusedAt(t, fails(g.tryBatch(daily(4, 10))), reason, 3)
			equal(t, "the remedy", refusal.Remedy.Detail, "only 3 of these times can be held now; ask whether fewer will do")
			equal(t, "the wait", refusal.Details.RetryAfter, 0)
			g.batch(daily(3, 10))
		})
	}
	t.Run("reputation", func(t *testing.T) {
		g := newWorld(t, instant).guest()
		g.batch(daily(5, 10))
		g.Clock.Advance(10 * time.Minute)
		refusedAt(t, fails(g.tryBatch(daily(2, 10))), schcp.ReasonReputation, 1)
	})
	t.Run("rate", func(t *testing.T) {
		g := proxiedWorld(t, instant).guestAt(office)
		host, closed := g.standing(), daily(schcp.MaxBatch, 20)
		// The clock stands still, and discovery took one request.
		for range server.RequestBurst/schcp.MaxBatch - 1 {
			refused(t, fails(host.HoldBatch(ctx, closed)), schcp.ReasonClosed)
		}
		refused(t, fails(host.HoldBatch(ctx, closed)), schcp.ReasonRate)
	})
}

func TestABatchIsMadeOnceForItsKey(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		g := worldOn(t, s, instant).guest()
		once := g.standing().Once("the same key, every time")
		first := must.Value(once.HoldBatch(ctx, daily(3, 10)))(t)
		must.OK(t, g.standing().Release(ctx, first[1].ID()))
		s.Restart()
		for i, again := range must.Value(once.HoldBatch(ctx, daily(3, 10)))(t) {
			equal(t, "the offer", again.JWS, first[i].JWS)
		}
		equal(t, "the released time is free", g.free(at(2, 10)), true)
		refused(t, fails(once.HoldBatch(ctx, daily(2, 10))), schcp.ReasonIdempotencyConflict)

		// The released hold is erased a day later, and the stored answer does not keep it.
		s.Pass(day + time.Minute)
		refused(t, fails(once.HoldBatch(ctx, daily(3, 10))), model.ReasonErased)
	})
}

func TestOfOverlappingBatchesOneWinsWhole(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		nodes := []world{worldOn(t, s, instant+"limits: {max_active_unproven: 100}"), worldOn(t, s.Node(), "")}
		for round := range 10 {
			const racers = 4
			shared := at(round+1, 16)
			errs := make([]error, racers)
			var race sync.WaitGroup
			for i := range racers {
				host := nodes[i%2].guest().standing()
				race.Go(func() { errs[i] = fails(host.HoldBatch(ctx, cuts(at(round+1, float64(9+i)), shared))) })
			}
			race.Wait()
			onlooker, winners := nodes[round%2].guest(), 0
			for i, err := range errs {
				if err == nil {
					winners++
				} else {
					refusedAt(t, err, schcp.ReasonTaken, 1)
				}
				equal(t, "a racer's own time is free", onlooker.free(at(round+1, float64(9+i))), err != nil)
			}
			equal(t, "the winners", winners, 1)
		}
	})
}
