package schcp_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	roomyShop = shop + "policies: {retention: P30D}\nlimits: {max_active_unproven: 100, unproven_bookings_per_hour: 100}\n"
	tables    = roomyShop + `
resources: [{id: t4, capacity: 4}, {id: t5, capacity: 4}, {id: t45, capacity: 8, joins: [t4, t5]}]
services:
  - {id: dinner, duration: 2h, duration_by_party: {1-2: 1h}, needs: [{any_of: [t4, t5, t45], selectable: true}]}
`
	stylists = roomyShop + `
resources: [{id: rose, name: Rose}, {id: ana, name: Ana}, {id: eve, name: Eve}, {id: ben, name: Ben}]
services:
  - id: cut
    name: Cut
    duration: 45m
    price: 70
    needs: [{any_of: [rose, ana, eve, ben], selectable: true}]
    by: {rose: 95, ben: {price: 45, duration: 1h}}
  - {id: colour, duration: 105m, needs: [{any_of: [rose], during: [0m-30m, 65m-105m]}]}
  - {id: fringe, duration: 30m, step: 5m, needs: [{any_of: [rose]}]}
`
)

func twoChairs(service, resource string) string {
	return roomyShop + "resources: [{id: a" + resource + "}, {id: b" + resource + "}]\nservices: [{id: s, duration: 30m, party_size: 6" + service + "}]\n"
}

func TestARaceForWhatAMenuSharesHasOneWinner(t *testing.T) {
	t.Parallel()
	type ask = schcp.HoldRequest
	for name, c := range map[string]struct {
		file         string
		before, race []ask
	}{
		"a joined table and a half": {file: tables, race: []ask{
			{Service: "dinner", Start: at(1, 12), PartySize: 7}, {Service: "dinner", Start: at(1, 13), PartySize: 2, Resource: "t5"},
		}},
		"the last place under a service's cap": {twoChairs(", max_per_day: 2", ""), []ask{{Service: "s", Start: at(1, 9)}}, []ask{
			{Service: "s", Start: at(1, 11)}, {Service: "s", Start: at(1, 14)}, {Service: "s", Start: at(1, 16)},
		}},
		"the last place under the resources' caps": {twoChairs("", ", max_per_day: 1"), []ask{{Service: "s", Start: at(1, 9)}}, []ask{
			{Service: "s", Start: at(1, 11)}, {Service: "s", Start: at(1, 14)}, {Service: "s", Start: at(1, 16)},
		}},
		"the last place under pacing": {twoChairs(", pacing: {people: 8, per: 1h}", ""), []ask{{Service: "s", Start: at(1, 12), PartySize: 5}}, []ask{
			{Service: "s", Start: at(1, 12), PartySize: 2}, {Service: "s", Start: at(1, 12.5), PartySize: 3},
		}},
		"one gap": {stylists, []ask{{Service: "colour", Start: at(1, 10)}}, []ask{
			{Service: "fringe", Start: at(1, 10.5)}, {Service: "fringe", Start: at(1, 10.5).Add(5 * time.Minute)},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
				nodes := []world{worldOn(t, s, c.file), worldOn(t, s.Node(), "")}
				for _, first := range c.before {
					nodes[0].guest().bookWith(first, schcp.ConfirmRequest{})
				}
				var racing sync.WaitGroup
				var winners atomic.Int64
				start := make(chan struct{})
				for i := range 12 {
					h := nodes[i/6].guest().within(schcp.Constraints{})
					racing.Go(func() {
						<-start
						hold, err := h.Hold(ctx, c.race[i%len(c.race)])
						if err == nil {
							_, err = h.Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: sam})
						}
						if err == nil {
							winners.Add(1)
						} else if schcp.ReasonOf(err) != schcp.ReasonTaken {
							t.Errorf("a loser was told: %v", err)
						}
					})
				}
				close(start)
				racing.Wait()
				equal(t, "the number of winners", winners.Load(), 1)
			})
		})
	}
}

func offered(offer agent.Offer) string {
	claims := offer.Terms
	return fmt.Sprint(claims.Resource, " for ", claims.Slot.End.Sub(claims.Slot.Start), " at ", claims.Total)
}

func TestAGuestsMoveUsesOnlyResourcesOfTheSamePriceAndLength(t *testing.T) {
	w := newWorld(t, stylists)
	w.guest().bookWith(schcp.HoldRequest{Start: at(1, 9), Resource: "rose"}, schcp.ConfirmRequest{})
	g := w.guest()
	hold := g.hold(at(1, 9))
	equal(t, "the offer", offered(hold.Offer), "ana for 45m0s at 70.00 CAD")
	b := must.Value(g.confirm(hold.Offer, schcp.ConfirmRequest{}))(t)

	w.guest().bookWith(schcp.HoldRequest{Start: at(2, 9), Resource: "ana"}, schcp.ConfirmRequest{})
	change := must.Value(g.standing().OfferChange(ctx, b.ID, schcp.ChangeOfferRequest{Start: at(2, 9)}))(t)
	equal(t, "the change offer", offered(change), "eve for 45m0s at 70.00 CAD")

	for _, who := range []string{"ana", "eve"} {
		w.guest().bookWith(schcp.HoldRequest{Start: at(3, 9), Resource: who}, schcp.ConfirmRequest{})
	}
	refused(t, fails(g.standing().OfferChange(ctx, b.ID, schcp.ChangeOfferRequest{Start: at(3, 9)})), schcp.ReasonTaken)
	longer := must.Value(g.standing().Hold(ctx, schcp.HoldRequest{Service: "cut", Start: at(3, 9), End: at(3, 10)}))(t)
	equal(t, "the offer for an hour", offered(longer.Offer), "ben for 1h0m0s at 45.00 CAD")
}

func TestACapDoesNotCountABookingAgainstItsOwnMove(t *testing.T) {
	w := newWorld(t, twoChairs(", max_per_day: 1, pacing: {people: 1, per: 1h}", ", max_per_day: 1"))
	g := w.guest()
	b := g.move(g.book(at(1, 9)), at(1, 9.5))
	stands(t, b, schcp.StatusConfirmed, at(1, 9.5), 1)
	equal(t, "whether another time that day is listed", g.free(at(1, 15)), false)
	g.move(b, at(2, 9))
	equal(t, "whether it is once the booking has left", g.free(at(1, 15)), true)
}

func TestTheWaitlistIsOfferedWhatAMenuFrees(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		file   string
		taken  schcp.HoldRequest
		wanted schcp.WaitlistRequest
		offer  string
	}{
		"another hour of a day that was full": {
			twoChairs(", max_per_day: 1", ""), schcp.HoldRequest{Start: at(1, 9)},
			schcp.WaitlistRequest{Service: "s", From: at(1, 15), To: at(1, 16)}, " for 30m0s at <nil>",
		},
		"a joined table, once its half is free": {
			tables, schcp.HoldRequest{Start: at(1, 12), Resource: "t4"},
			schcp.WaitlistRequest{Service: "dinner", From: at(1, 12), To: at(1, 14), PartySize: 8}, "t45 for 2h0m0s at <nil>",
		},
		"a window as short as a small party's table": {
			tables, schcp.HoldRequest{Start: at(1, 12), PartySize: 8},
			schcp.WaitlistRequest{Service: "dinner", From: at(1, 12), To: at(1, 13), PartySize: 2}, "t4 for 1h0m0s at <nil>",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.file)
			first, second := w.guest(), w.guest()
			b := first.bookWith(c.taken, schcp.ConfirmRequest{})
			entry := must.Value(second.standing().JoinWaitlist(ctx, c.wanted))(t)
			first.cancel(b)
			entry = must.Value(second.standing().WaitlistEntry(ctx, entry.ID))(t)
			equal(t, "the entry's status", entry.Status, schcp.WaitlistOffered)
			equal(t, "the offer", offered(entry.Offered.Offer), c.offer)
		})
	}
}
