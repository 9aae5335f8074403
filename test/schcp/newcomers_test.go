package schcp_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// The limits are the defaults.
const busyShop = shop + `
policies: {retention: P30D}
resources: [{id: chair}, {id: hall}, {id: van}, {id: corner}]
services:
  - {id: cut, name: Cut, duration: 1h, step: 1h, needs: [{any_of: [chair]}]}
  - {id: talk, name: Talk, duration: 1h, step: 1h, seats: 250, needs: [{any_of: [hall]}]}
  - {id: van, name: Van, duration: {min: 1d, max: 14d}, step: 1h, overnight: true, needs: [{any_of: [van]}]}
  - {id: minute, name: Minute, duration: 1m, step: 1m, seats: 20, needs: [{any_of: [corner]}]}
`

const (
	office    = "127.0.1.5"
	prankster = "127.0.1.66"
	elsewhere = "127.0.1.7"
)

func proxiedWorld(t *testing.T, file string) world {
	t.Parallel()
	return worldOn(t, sitetest.NewWith(t, sitetest.Config{RateLimit: true, Options: sitetest.BehindProxy}), file)
}

// guestAt is a new guest whose requests the proxy reports as coming from an address.
func (w world) guestAt(address string) *guest {
	w.t.Helper()
	there := *w.Site
	there.Client = &http.Client{Transport: w.From(address)}
	return world{&there, w.t}.guest()
}

// try holds and confirms. It fails the test if the booking is not as the offer said it would be.
func (g *guest) try(ask schcp.HoldRequest) (*agent.Booking, error) {
	g.t.Helper()
	hold, err := g.standing().Hold(ctx, ask)
	if err != nil {
		return nil, err
	}
	b := must.Value(g.confirm(hold.Offer, schcp.ConfirmRequest{}))(g.t)
	equal(g.t, "the booking waits", b.Status == schcp.StatusPendingHost, hold.Offer.Terms.Confirmation == schcp.ConfirmationHostApproval)
	return b, nil
}

// outcomes counts what became of some requests.
type outcomes struct{ confirmed, waiting, refused int }

func (o *outcomes) add(t *testing.T, b *agent.Booking, err error) {
	t.Helper()
	switch {
	case err != nil:
		refused(t, err, schcp.CodeLimited)
		o.refused++
	case b.Status == schcp.StatusConfirmed:
		o.confirmed++
	default:
		o.waiting++
	}
}

// crowd has n new guests at one address each make a request.
func (w world) crowd(address string, n int, ask func(i int) schcp.HoldRequest) (got outcomes) {
	w.t.Helper()
	for i := range n {
		b, err := w.guestAt(address).try(ask(i))
		got.add(w.t, b, err)
	}
	return got
}

func nthCut(i int) schcp.HoldRequest {
	return schcp.HoldRequest{Service: "cut", Start: at(3+i/8, float64(9+i%8))}
}

func talkFor(party int) func(int) schcp.HoldRequest {
	return func(int) schcp.HoldRequest {
		return schcp.HoldRequest{Service: "talk", Start: at(5, 10), PartySize: party}
	}
}

func hire(from, days int) schcp.HoldRequest {
	return schcp.HoldRequest{Service: "van", Start: at(from, 10), End: at(from+days, 10)}
}

func (w world) waiting() []*model.Booking {
	return must.Value(w.desk().Bookings(ctx, model.Filter{Waiting: true}))(w.t)
}

func (w world) booksAtOnce(address string, ask schcp.HoldRequest) {
	w.t.Helper()
	equal(w.t, "the newcomer's booking", must.Value(w.guestAt(address).try(ask))(w.t).Status, schcp.StatusConfirmed)
}

func TestAnOfficeIsSteppedUpAndApprovalsMakeRoom(t *testing.T) {
	w := proxiedWorld(t, busyShop)
	equal(t, "the first 15", w.crowd(office, 15, nthCut), outcomes{confirmed: 15})
	equal(t, "the desk is told before anyone waits", must.Value(w.desk().LimitReached(ctx))(t).IsZero(), true)
	equal(t, "the next 47", w.crowd(office, 47, func(i int) schcp.HoldRequest { return nthCut(15 + i) }), outcomes{waiting: 45, refused: 2})
	equal(t, "the desk is told", must.Value(w.desk().LimitReached(ctx))(t).IsZero(), false)
	equal(t, "holds left standing", len(must.Value(w.desk().Holds(ctx, at(0, 0), at(99, 0)))(t)), 0)
	w.booksAtOnce(elsewhere, nthCut(70))

	must.Value(w.desk().Approve(ctx, w.waiting()[0].ID, engine.Approval{}))(t)
	equal(t, "after one approval", w.crowd(office, 2, func(i int) schcp.HoldRequest { return nthCut(60 + i) }), outcomes{waiting: 1, refused: 1})
}

func TestTwoHundredNewcomersGetIntoAClass(t *testing.T) {
	w := proxiedWorld(t, busyShop)
	var got outcomes
	for i := range 200 {
		b, err := w.guestAt(fmt.Sprintf("127.0.2.%d", i)).try(talkFor(1)(i))
		got.add(t, b, err)
	}
	equal(t, "the 200", got, outcomes{confirmed: 30, waiting: 170})
}

func TestBookingAndCancellingStopsNobodyElse(t *testing.T) {
	for _, retention := range []string{"P30D", "P0D"} {
		t.Run(retention, func(t *testing.T) {
			w := proxiedWorld(t, shop+"policies: {retention: "+retention+"}\n"+cut)
			var got outcomes
			for range 62 {
				g := w.guestAt(prankster)
				b, err := g.try(nthCut(0))
				got.add(t, b, err)
				if err == nil {
					g.cancel(b)
				}
			}
			equal(t, "the loop", got, outcomes{confirmed: 15, waiting: 45, refused: 2})
			w.booksAtOnce(elsewhere, nthCut(0))
			w.Pass(time.Hour)
			w.booksAtOnce(prankster, nthCut(1))
		})
	}
}

func TestOneAddressHasHalfOfTheHolds(t *testing.T) {
	w := proxiedWorld(t, busyShop)
	for i := range 10 {
		w.guestAt(prankster).hold(nthCut(i).Start)
	}
	refused(t, fails(w.guestAt(prankster).tryHold(nthCut(10).Start)), schcp.ReasonUnproven)
	w.booksAtOnce(elsewhere, nthCut(10))
}

func TestAKeptMinuteEarnsOneBooking(t *testing.T) {
	w := proxiedWorld(t, busyShop)
	var cookies []*guest
	for range 15 {
		g := w.guestAt(prankster)
		must.Value(g.try(schcp.HoldRequest{Service: "minute", Start: at(0, 9)}))(t)
		cookies = append(cookies, g)
	}
	w.Clock.Set(at(0, 11))
	var got outcomes
	for i := range 90 {
		b, err := cookies[i%15].try(nthCut(i))
		got.add(t, b, err)
	}
	equal(t, "their bookings", got, outcomes{confirmed: 15 + 15, waiting: 45, refused: 15})
	w.booksAtOnce(elsewhere, nthCut(99))
}

func TestARegularIsNotHeldUpByTheirAddress(t *testing.T) {
	w := proxiedWorld(t, busyShop)
	regular := w.guestAt(office)
	regular.book(at(0, 9))
	regular.book(at(1, 9))
	w.Clock.Set(at(1, 12))
	w.crowd(office, 60, nthCut)
	var got outcomes
	for i := range 3 {
		b, err := regular.try(nthCut(70 + i))
		got.add(t, b, err)
	}
	equal(t, "after two kept appointments", got, outcomes{confirmed: 2, refused: 1})
}

func TestOneAddressCannotFillAClass(t *testing.T) {
	w := proxiedWorld(t, busyShop)
	equal(t, "a party of 250", w.crowd(prankster, 1, talkFor(250)), outcomes{refused: 1})
	equal(t, "parties of 10", w.crowd(prankster, 12, talkFor(10)), outcomes{confirmed: 3, waiting: 6, refused: 3})
	equal(t, "single seats", w.crowd(prankster, 3, talkFor(1)), outcomes{waiting: 2, refused: 1})
	w.booksAtOnce(elsewhere, talkFor(4)(0))
}

func TestAFamilyInABusyHourWaitsForASmallClass(t *testing.T) {
	w := proxiedWorld(t, busyShop+"limits: {unproven_bookings_per_hour: 1, bookings_per_address: 15}")
	w.booksAtOnce(office, nthCut(0))
	family := func(int) schcp.HoldRequest {
		return schcp.HoldRequest{Service: "minute", Start: at(2, 9), PartySize: 6}
	}
	equal(t, "two parties of 6 for 20 seats", w.crowd(elsewhere, 2, family), outcomes{waiting: 1, refused: 1})
}

func TestOneAddressCannotTakeAVanForMonths(t *testing.T) {
	w := proxiedWorld(t, busyShop)
	got := w.crowd(prankster, 15, func(i int) schcp.HoldRequest { return hire(3+14*min(i, 4), 14) })
	equal(t, "the hires", got, outcomes{confirmed: 1, waiting: 3, refused: 11})
	w.booksAtOnce(elsewhere, hire(60, 14))
}

func TestAChangeIsNoWayRoundTheAllowance(t *testing.T) {
	w := proxiedWorld(t, busyShop)
	g := w.guestAt(prankster)
	first, second := must.Value(g.try(hire(3, 1)))(t), must.Value(g.try(hire(30, 1)))(t)
	first = g.change(first, schcp.ChangeOfferRequest{End: at(17, 10)})
	equal(t, "the end of a hire that grew within the allowance", first.End.Equal(at(17, 10)), true)
	second = g.change(second, schcp.ChangeOfferRequest{End: at(44, 10)})
	equal(t, "the end of one that would grow past it", second.End.Equal(at(31, 10)), true)
	equal(t, "changes that wait", len(w.waiting()), 1)

	waits := must.Value(g.try(nthCut(0)))(t)
	stands(t, g.move(waits, nthCut(1).Start), schcp.StatusPendingHost, nthCut(1).Start, 1)
	stands(t, g.move(first, at(2, 10)), schcp.StatusConfirmed, at(2, 10), 2)
}

func TestAWaitlistsOfferUsesTheAllowanceToo(t *testing.T) {
	w := proxiedWorld(t, busyShop)
	leaving, waiting := w.guestAt(elsewhere), w.guestAt(office)
	b := must.Value(leaving.try(nthCut(20)))(t)
	entry := must.Value(waiting.standing().JoinWaitlist(ctx, schcp.WaitlistRequest{Service: "cut", From: b.Start, To: b.End}))(t)
	w.crowd(office, 15, nthCut)
	leaving.cancel(b)
	offered := must.Value(waiting.standing().WaitlistEntry(ctx, entry.ID))(t)
	equal(t, "the offer's terms", offered.Offered.Offer.Terms.Confirmation, schcp.ConfirmationHostApproval)
}

func TestAGuestAtTheirLimitIsRefusedAtTheHoldAndKeepsNoTime(t *testing.T) {
	w := newWorld(t, instant+"limits: {bookings_per_guest: 1}")
	g := w.guest()
	first, second := g.hold(at(1, 9)), g.hold(at(1, 10))
	must.Value(g.confirm(first.Offer, schcp.ConfirmRequest{}))(t)
	refused(t, fails(g.confirm(second.Offer, schcp.ConfirmRequest{})), schcp.ReasonBookings)
	equal(t, "the refused time is free", g.free(at(1, 10)), true)
	refused(t, fails(g.tryHold(at(1, 11))), schcp.ReasonBookings)
}

func TestTheHostTrustsOrCancelsASource(t *testing.T) {
	w := proxiedWorld(t, busyShop)
	w.crowd(office, 17, nthCut)
	equal(t, "waiting only for the allowance", len(must.Value(w.desk().TrustSource(ctx, w.waiting()[0].ID, "Acme"))(t)), 2)
	equal(t, "once trusted", w.crowd(office, 20, talkFor(4)), outcomes{confirmed: 20})
	for i := range 10 {
		w.guestAt(office).hold(nthCut(100 + i).Start)
	}
	refused(t, fails(w.guestAt(office).tryHold(nthCut(110).Start)), schcp.ReasonUnproven)
	w.Pass(10 * time.Minute)

	w.crowd(prankster, 29, func(i int) schcp.HoldRequest { return nthCut(20 + i) })
	g := w.guestAt(prankster)
	last := must.Value(g.try(nthCut(50)))(t)
	g.hold(nthCut(51).Start)
	entry := must.Value(g.standing().JoinWaitlist(ctx, schcp.WaitlistRequest{Service: "cut", From: at(3, 9), To: at(3, 10)}))(t)
	equal(t, "cancelled", len(must.Value(w.desk().CancelSource(ctx, last.ID, engine.SourceCancellation{Block: true}))(t)), 30)
	equal(t, "its hold is free", g.free(nthCut(51).Start), true)
	equal(t, "its entry waits", must.Value(g.standing().WaitlistEntry(ctx, entry.ID))(t).Status == schcp.WaitlistWaiting, false)
	equal(t, "the office's bookings", len(must.Value(w.desk().Bookings(ctx, model.Filter{Statuses: []string{"confirmed", "pending_host"}}))(t)), 37)
	refused(t, fails(w.guestAt(prankster).try(nthCut(20))), model.ReasonBlocked)

	w.Pass(engine.SourceBlockDays * day)
	w.booksAtOnce(prankster, nthCut(400))
}
