package schcp_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestABookingSurvivesARestartAndCancelsForFree(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		g := worldOn(t, s, instant).guest()
		b := g.book(at(1, 10))
		stands(t, b, schcp.StatusConfirmed, at(1, 10), 0)
		equal(t, "consent", b.Consent.Approved, schcp.ApprovedOffer)
		equal(t, "who answered", b.Answer.By, schcp.ByHost)
		equal(t, "the event's length", b.Event.Duration, schcp.Duration(time.Hour))

		s.Restart()
		equal(t, "the receipt after a restart", g.read(b).Receipt, b.Receipt)
		equal(t, "free", g.free(at(1, 10)), false)

		cancelled := g.cancel(b)
		stands(t, cancelled, schcp.StatusCancelled, at(1, 10), 1)
		equal(t, "who cancelled", cancelled.CancelledBy, schcp.SideGuest)
		equal(t, "a fresh receipt", cancelled.Receipt != b.Receipt, true)
		equal(t, "free", g.free(at(1, 10)), true)
		stands(t, g.cancel(b), schcp.StatusCancelled, at(1, 10), 1)
	})
}

func TestSixtyFourAgentsRace(t *testing.T) {
	t.Parallel()
	for seats, service := range map[int]string{1: cut, 10: "services: [{id: yoga, name: Yoga, duration: 1h, step: 1h, seats: 10}]"} {
		t.Run(fmt.Sprint(seats, " seats"), func(t *testing.T) {
			sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
				nodes := []world{worldOn(t, s, shop+"policies: {retention: P30D}\n"+service), worldOn(t, s.Node(), "")}
				var racing sync.WaitGroup
				var booked atomic.Int64
				start := make(chan struct{})
				for i := range 64 {
					h := nodes[i%2].guest().within(schcp.Constraints{})
					racing.Go(func() {
						<-start
						if _, err := bookUnder(h, at(1, 10)); err == nil {
							booked.Add(1)
						} else if schcp.ReasonOf(err) != schcp.ReasonTaken {
							t.Errorf("a loser was told: %v", err)
						}
					})
				}
				close(start)
				racing.Wait()
				equal(t, "the number of winners", int(booked.Load()), seats)
			})
		})
	}
}

const clinic = `
name: The Clinic
timezone: America/Toronto
hours: {mon-fri: ["09:00-12:00", "13:10-17:00"], sat: ["22:00-04:00"]}
policies: {retention: P30D}
limits: {holds_per_guest: 1000, bookings_per_guest: 1000, max_active_unproven: 1000, unproven_bookings_per_hour: 1000}
resources:
  - {id: ana, name: Ana, type: staff}
  - {id: ben, name: Ben, type: staff, hours: {thu-sat: ["10:00-03:00"]}}
  - {id: room, name: Room, type: room}
services:
  - {id: talk, name: Talk, duration: 25m, step: 10m, buffer_after: 10m, notice: 3h, needs: [{any_of: [ana, ben], selectable: true}]}
  - {id: exam, name: Exam, duration: 1h, step: 30m, buffer_before: 15m, horizon: 3d, needs: [{any_of: [ana, ben]}, {any_of: [room]}]}
  - {id: class, name: Class, duration: 90m, step: 1h, seats: 2, needs: [{any_of: [ben]}, {any_of: [room]}]}
`

func TestWhateverIsListedCanBeHeldAndNothingElse(t *testing.T) {
	w := newWorld(t, clinic)
	// The days before the clocks go forward in Toronto.
	first := time.Date(2027, time.March, 11, 14, 0, 0, 0, time.UTC)
	w.Clock.Set(first)
	random := rand.New(rand.NewPCG(2, 7))
	held, turnedAway := 0, 0
	for range 400 {
		h := w.guest().within(schcp.Constraints{})
		query := schcp.AvailabilityRequest{Service: h.Services[random.IntN(3)].ID, From: first, To: first.Add(5 * day)}
		if query.Service == "talk" {
			query.Resource = []string{"", "ana", "ben"}[random.IntN(3)]
		}
		slots := must.Value(h.Slots(ctx, query))(t)
		start := first.Add(time.Duration(random.IntN(5*24*6)) * 10 * time.Minute)
		if len(slots) > 0 && random.IntN(2) == 0 {
			start = slots[random.IntN(len(slots))].Start.Add(time.Duration(random.IntN(2)) * 30 * time.Minute)
		}
		listed := slices.ContainsFunc(slots, func(s schcp.FreeSlot) bool { return s.Start.Equal(start) })
		hold, err := h.Hold(ctx, schcp.HoldRequest{Service: query.Service, Start: start, Resource: query.Resource})
		switch {
		case listed != (err == nil) && start.Before(query.To):
			t.Fatalf("%s with %q at %s: listed is %v, but holding gave %v", query.Service, query.Resource, start, listed, err)
		case err != nil:
			refused(t, err, schcp.CodeSlotUnavailable)
			turnedAway++
		default:
			if held++; random.IntN(3) == 0 {
				must.Value(h.Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: sam}))(t)
			}
		}
		w.Clock.Advance(time.Duration(random.IntN(90)) * time.Second)
	}
	if held < 50 || turnedAway < 50 {
		t.Fatalf("only %d holds and %d refusals: the run proves little", held, turnedAway)
	}
}

func TestARefusalNamesItsCauseAndTheNearestFreeTimes(t *testing.T) {
	g := newWorld(t, shop+"policies: {retention: P30D}\nservices: [{id: cut, name: Cut, duration: 1h, step: 1h, notice: 3h, horizon: 10d}]").guest()
	g.book(at(1, 12))
	taken := refused(t, fails(g.tryHold(at(1, 12))), schcp.ReasonTaken)
	var hours []int
	for _, slot := range taken.Alternatives {
		hours = append(hours, slot.Start.Hour())
	}
	if !slices.Contains(hours, 11) || !slices.Contains(hours, 13) || slices.Contains(hours, 12) || taken.Remedy == nil {
		t.Errorf("the alternatives are at %v, with remedy %v", hours, taken.Remedy)
	}
	refused(t, fails(g.tryHold(at(1, 20))), schcp.ReasonClosed)
	refused(t, fails(g.tryHold(at(0, 10))), schcp.ReasonTooSoon)
	refused(t, fails(g.tryHold(at(11, 10))), schcp.ReasonTooFar)
	refused(t, fails(g.bare.Slots(ctx, schcp.AvailabilityRequest{Service: "cut", From: at(0, 0), To: at(62, 1)})), schcp.ReasonRangeTooWide)
	must.Value(g.bare.Slots(ctx, schcp.AvailabilityRequest{Service: "cut", From: at(0, 0), To: at(62, 0)}))(t)
	tooLong := schcp.AvailabilityRequest{Service: "cut", From: at(0, 0), To: at(2, 0), Duration: schcp.Duration(2 * time.Hour)}
	equal(t, "the field at fault", refused(t, fails(g.bare.Slots(ctx, tooLong)), schcp.CodeInvalidRequest).Details.Field, "duration")
}

func TestALapsedHoldBlocksNothingEvenBeforeTheSweeper(t *testing.T) {
	w := newWorld(t, instant)
	slow, next := w.guest(), w.guest()
	hold := slow.hold(at(1, 10))
	yes := slow.within(schcp.Constraints{})
	w.Clock.Advance(10*time.Minute - time.Second)
	equal(t, "free just before the lapse", next.free(at(1, 10)), false)
	w.Clock.Advance(time.Second)
	equal(t, "free at the lapse", next.free(at(1, 10)), true)
	equal(t, "the hold's status", must.Value(slow.standing().ReadHold(ctx, hold.ID()))(t).Status, schcp.HoldExpired)
	next.book(at(1, 10))
	refused(t, fails(yes.Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: sam})), schcp.ReasonHoldExpired)
}

func TestARetryGetsTheFirstAnswer(t *testing.T) {
	w := newWorld(t, instant)
	g := w.guest()
	hold := g.hold(at(1, 10))
	once := g.yesTo(hold.Offer).Once("confirm-1")
	first := must.Value(once.Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: sam}))(t)
	w.Restart()
	equal(t, "the retry's receipt", must.Value(once.Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: sam}))(t).Receipt, first.Receipt)
	refused(t, fails(once.Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: sam, Notes: "other"})), schcp.ReasonIdempotencyConflict)
	equal(t, "the hold's booking", must.Value(g.standing().ReadHold(ctx, hold.ID()))(t).BookingID, first.ID)
	equal(t, "bookings", len(must.Value(g.standing().Bookings(ctx))(t)), 1)
}

func TestPricesAreDisclosures(t *testing.T) {
	g := newWorld(t, shop+`
policies: {retention: P1W}
services:
  - {id: chat, name: Chat, duration: 1h}
  - id: tour
    name: Tour
    duration: 1h
    party_size: 6
    price: {amount: "10.10", per_person: true, fees: [{name: Booking fee, amount: "2.00"}], surcharges: [{name: Tax, percent: 15}]}
`).guest()
	chat := g.hold(at(1, 9))
	if text := strings.ToLower(chat.Text()); chat.Terms.Total != nil || strings.Contains(text, "cad") || strings.Contains(text, "pay") || strings.Contains(text, "paid") {
		t.Errorf("an offer without a price speaks of money: %s", chat.Text())
	}
	tour := must.Value(g.standing().Hold(ctx, schcp.HoldRequest{Service: "tour", Start: at(1, 11), PartySize: 3}))(t)
	// 30.30, and 2.00, and 15% of 30.30 rounded half up.
	equal(t, "the total", tour.Terms.Total.String(), "36.85 CAD")
	equal(t, "lines", len(tour.Terms.Lines), 3)
	for _, want := range []string{"36.85", "directly", "1 week"} {
		if !strings.Contains(tour.Text(), want) {
			t.Errorf("the consent text lacks %q: %s", want, tour.Text())
		}
	}
	tooLow := g.within(schcp.Constraints{MaxPrice: &schcp.Money{Minor: 3684, Currency: "CAD"}})
	refused(t, fails(tooLow.Confirm(ctx, tour.Offer, schcp.ConfirmRequest{Guest: sam})), schcp.ReasonMaxPrice)
	otherMoney := g.within(schcp.Constraints{MaxPrice: &schcp.Money{Minor: 99999, Currency: "USD"}})
	refused(t, fails(otherMoney.Confirm(ctx, tour.Offer, schcp.ConfirmRequest{Guest: sam})), schcp.ReasonMaxPrice)
	enough := g.within(schcp.Constraints{MaxPrice: &schcp.Money{Minor: 3685, Currency: "CAD"}})
	equal(t, "consent", must.Value(enough.Confirm(ctx, tour.Offer, schcp.ConfirmRequest{Guest: sam}))(t).Consent.Approved, schcp.ApprovedLimits)
}

func TestResourcesAreChosenOrSpreadFairly(t *testing.T) {
	g := newWorld(t, shop+`
policies: {retention: P30D}
locations: [{id: east, name: East, address: 1 East Road}, {id: west, name: West, address: 2 West Road}]
resources: [{id: marcus, name: Marcus, type: staff, location: east}, {id: dani, name: Dani, type: staff, location: west}]
services: [{id: cut, name: Cut, duration: 1h, step: 1h, needs: [{any_of: [marcus, dani], selectable: true}]}]
`).guest()
	given := map[string]int{}
	for hour := range 6 {
		given[g.book(at(1, float64(9+hour))).Resource]++
	}
	equal(t, "Marcus's share", given["marcus"], 3)
	chosen := g.bookWith(schcp.HoldRequest{Start: at(2, 10), Resource: "dani"}, schcp.ConfirmRequest{})
	equal(t, "resource_name", chosen.Offer.Terms.ResourceName, "Dani")
	equal(t, "the branch", chosen.Offer.Terms.Location.Name, "West")
	if text := chosen.Offer.Text(); !strings.Contains(text, `"Cut" with "Dani"`) {
		t.Errorf("the consent text does not say with whom: %s", text)
	}
	equal(t, "the resource after a move", g.move(chosen, at(2, 14)).Resource, "dani")
}

func TestTablesAndRentals(t *testing.T) {
	g := newWorld(t, shop+`
policies: {retention: P30D}
resources: [{id: two, name: Small, type: other, capacity: 2}, {id: six, name: Large, type: other, capacity: 6}, {id: van, name: Van, type: equipment}]
services:
  - {id: table, name: Table, duration: 1h, party_size: 6, needs: [{any_of: [six, two]}]}
  - {id: van, name: Van, duration: {min: 1d, max: 7d, step: 1d}, overnight: true, step: 1h, needs: [{any_of: [van]}]}
`).guest()
	table := func(party int) (*agent.Hold, error) {
		return g.standing().Hold(ctx, schcp.HoldRequest{Service: "table", Start: at(1, 12), PartySize: party})
	}
	must.Value(table(2))(t)
	must.Value(table(5))(t)
	refused(t, fails(table(1)), schcp.ReasonTaken)
	refused(t, fails(table(7)), schcp.CodeInvalidRequest)

	rental := g.bookWith(schcp.HoldRequest{Service: "van", Start: at(1, 10), End: at(3, 10)}, schcp.ConfirmRequest{})
	refused(t, fails(g.standing().Hold(ctx, schcp.HoldRequest{Service: "van", Start: at(2, 15)})), schcp.ReasonTaken)
	equal(t, "the end after a move", g.move(rental, at(2, 11)).End.UTC(), at(4, 11))
}

func TestNewTermsNeverDropABooking(t *testing.T) {
	w := newWorld(t, instant)
	g := w.guest()
	early, late := g.book(at(1, 9)), g.book(at(1, 16))
	held := g.hold(at(1, 12))
	w.Apply("host", strings.Replace(instant, "09:00-17:00", "12:00-17:00", 1))
	stands(t, g.read(early), schcp.StatusConfirmed, at(1, 9), 0)
	equal(t, "free under the new hours", g.free(at(1, 10)), false)

	must.Value(w.desk().Block(ctx, engine.TimeOff{Start: at(1, 12), End: at(1, 17)}))(t)
	stands(t, g.read(late), schcp.StatusConfirmed, at(1, 16), 0)
	clashes := must.Value(w.desk().Clashes(ctx, at(0, 0), time.Time{}))(t)
	if len(clashes) != 1 || clashes[0].ID != late.ID {
		t.Errorf("the desk is told of %d clashes, want only the late booking", len(clashes))
	}
	refused(t, fails(g.confirm(held.Offer, schcp.ConfirmRequest{})), schcp.ReasonTaken)
}
