package schcp_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestOnlyAKeptAppointmentEarnsStanding(t *testing.T) {
	w := newWorld(t, shop+`
policies: {retention: P30D}
services: [{id: cut, name: Cut, duration: 1h}, {id: colour, name: Colour, duration: 1h, policies: {eligibility: returning}}]
`)
	came, noShow, cancelled := w.guest(), w.guest(), w.guest()
	colour := func(g *guest) error {
		return fails(g.standing().Hold(ctx, schcp.HoldRequest{Service: "colour", Start: w.Clock.Now().Truncate(day).Add(day + 9*time.Hour)}))
	}
	came.book(at(0, 9))
	missed := noShow.book(at(0, 10))
	cancelled.cancel(cancelled.book(at(0, 11)))
	refused(t, colour(came), schcp.ReasonNotEligible)
	refused(t, fails(w.desk().Attend(ctx, missed.ID, false)), schcp.ReasonInvalidState)

	w.Clock.Set(at(0, 13))
	must.Value(w.desk().Attend(ctx, missed.ID, false))(t)
	stands(t, noShow.read(missed), schcp.StatusNoShow, at(0, 10), 1)
	refused(t, colour(noShow), schcp.ReasonNotEligible)
	refused(t, colour(cancelled), schcp.ReasonNotEligible)
	must.OK(t, colour(came))

	w.Pass(30 * day)
	refused(t, colour(came), schcp.ReasonNotEligible)
}

func TestLimitsOnOneGuestAndOnTheUnproven(t *testing.T) {
	w := newWorld(t, instant+"limits: {holds_per_guest: 2, bookings_per_guest: 2, max_active_unproven: 3}")
	regular, g := w.guest(), w.guest()
	regular.book(at(0, 9))
	w.Clock.Set(at(0, 10))

	g.hold(at(1, 9))
	g.hold(at(1, 10))
	refused(t, fails(g.tryHold(at(1, 11))), schcp.ReasonHolds)
	w.guest().hold(at(1, 11))
	limited := refused(t, fails(w.guest().tryHold(at(1, 12))), schcp.ReasonUnproven)
	equal(t, "retry_after", limited.Details.RetryAfter, schcp.Duration(10*time.Minute))

	regular.book(at(2, 9))
	regular.book(at(2, 10))
	refused(t, fails(bookUnder(regular.within(schcp.Constraints{}), at(2, 11))), schcp.ReasonBookings)
}

func TestHoldsThatLapseCostReputation(t *testing.T) {
	w := newWorld(t, instant)
	g := w.guest()
	lapse := func(times int) {
		for range times {
			g.hold(at(3, 9))
			w.Clock.Advance(10 * time.Minute)
		}
	}
	lapse(5)
	g.hold(at(3, 10))
	refused(t, fails(g.tryHold(at(3, 11))), schcp.ReasonReputation)
	w.Clock.Advance(10 * time.Minute)
	lapse(4)
	wait := refused(t, fails(g.tryHold(at(3, 11))), schcp.ReasonReputation).Details.RetryAfter
	w.Clock.Advance(time.Duration(wait))
	g.hold(at(3, 11))
	w.Clock.Advance(day + time.Hour)
	g.hold(at(3, 12))
	g.hold(at(3, 13))
}

func TestAMoveThatTheHostNeverAnsweredCostsNoReputation(t *testing.T) {
	w := newWorld(t, shop+"policies: {retention: P30D, confirmation: host_approval, approval_timeout: 1h}\n"+cut)
	g := w.guest()
	b := g.approved(at(5, 9))
	for range 10 {
		g.move(b, at(5, 10))
		w.Clock.Advance(time.Hour)
	}
	g.hold(at(6, 9))
	g.hold(at(6, 10))
}

func TestFreshKeysCannotFillACalendar(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		oneAddress               bool
		keys, confirmed, waiting int
	}{"from as many addresses as it likes": {false, 400, 30, 270}, "from one address": {true, 70, 15, 45}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := worldOn(t, sitetest.NewWith(t, sitetest.Config{Options: func(o *site.Options) { o.NoRateLimit = !c.oneAddress }}), instant)
			regular := w.guest()
			regular.book(at(0, 9))
			w.Clock.Set(at(0, 10))
			script, got := *w.guest(), outcomes{}
			for i := range c.keys {
				// Slow enough to stay under the limit on requests.
				w.Clock.Advance(100 * time.Millisecond)
				script.person = schcp.NewKey()
				b, err := bookUnder(script.within(schcp.Constraints{}), at(1+i/8, float64(9+i%8)))
				got.add(t, b, err)
			}
			equal(t, "the script's bookings", got, outcomes{c.confirmed, c.waiting, c.keys - c.confirmed - c.waiting})
			equal(t, "the desk is told", must.Value(w.desk().LimitReached(ctx))(t).IsZero(), false)
			regular.book(at(200, 9))
		})
	}
}

func TestBlockingAGuest(t *testing.T) {
	w := newWorld(t, instant)
	g := w.guest()
	b := g.book(at(1, 9))
	g.book(at(1, 10))
	g.hold(at(1, 11))
	equal(t, "bookings cancelled", len(must.Value(w.desk().BlockGuest(ctx, b.ID, "abusive"))(t)), 2)
	equal(t, "who cancelled", g.read(b).CancelledBy, schcp.SideHost)
	equal(t, "the held time is free", g.free(at(1, 11)), true)
	refused(t, fails(g.tryHold(at(1, 9))), model.ReasonBlocked)
	must.OK(t, w.desk().UnblockGuest(ctx, must.Value(w.desk().BlockedGuests(ctx))(t)[0].ID))
	g.hold(at(1, 9))
}

func TestTheDeskBooksOutsideTheHoursButNeverOnTakenTime(t *testing.T) {
	w := newWorld(t, instant)
	g := w.guest()
	g.hold(at(1, 16))
	book := func(hour float64, outside bool) error {
		return fails(w.desk().Book(ctx, engine.Walkin{Ask: booking.Ask{Service: "cut", Start: at(1, hour)}, Details: model.Details{Contact: sam}, OutsideHours: outside}))
	}
	refused(t, book(17, false), schcp.ReasonClosed)
	refused(t, book(16.5, true), schcp.ReasonTaken)
	must.OK(t, book(17, true))
	must.OK(t, book(9.25, true))
	equal(t, "free", g.free(at(1, 9)) || g.free(at(1, 10)), false)
}
