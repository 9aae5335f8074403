package schcp_test

import (
	"slices"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestCancellingAKeptAppointmentRefillsNoLimit(t *testing.T) {
	w := newWorld(t, instant)
	w.Apply("other", instant)
	shared := newKeyApp(w).share(1, at(30, 0), "host", "other")
	local := w.guest().within(schcp.Constraints{MaxBookings: 1})
	first, second := must.Value(bookUnder(shared.at["host"], at(1, 9)))(t), must.Value(bookUnder(local, at(1, 10)))(t)

	w.Clock.Set(at(1, 10.5))
	equal(t, "the status", must.Value(shared.at["host"].Cancel(ctx, first.ID, schcp.CancelRequest{}))(t).Status, schcp.StatusCancelled)
	must.Value(local.Cancel(ctx, second.ID, schcp.CancelRequest{}))(t)
	w.Drain()
	refused(t, fails(bookUnder(shared.at["other"], at(2, 9))), schcp.ReasonSharedLimitReached)
	refused(t, fails(bookUnder(local, at(2, 9))), schcp.ReasonMaxBookings)
	w.Pass(31 * day)
	refused(t, fails(bookUnder(local, at(40, 9))), schcp.ReasonMaxBookings)
}

func TestARefusalTellsNothingOutsideTheMandatesWindow(t *testing.T) {
	_, noor := friends(t)
	b := noor.book(at(1, 9))
	noor.hold(at(2, 10))
	noor.hold(at(3, 10))
	h := noor.within(schcp.Constraints{Window: &schcp.Window{From: at(2, 10), To: at(2, 12)}})
	for _, ask := range []func(time.Time) error{
		func(start time.Time) error {
			return fails(h.Hold(ctx, schcp.HoldRequest{Service: "playdate", Start: start}))
		},
		func(start time.Time) error {
			return fails(h.OfferChange(ctx, b.ID, schcp.ChangeOfferRequest{Start: start}))
		},
	} {
		refused(t, ask(at(3, 10)), schcp.ReasonWindow)
		alternatives := refused(t, ask(at(2, 10)), schcp.ReasonTaken).Alternatives
		if len(alternatives) != 1 || !alternatives[0].Start.Equal(at(2, 11)) {
			t.Fatalf("the alternatives are %v, want only the one in the window", alternatives)
		}
	}
}

func TestAnOfferDoesNotOutliveWhatItIsFor(t *testing.T) {
	w := newWorld(t, shop+"policies: {retention: P30D, hold: 4h}\n"+cut)
	g := w.guest()
	b := g.book(at(1, 9))
	w.Clock.Set(at(1, 8.5))
	move, hold := must.Value(g.standing().OfferChange(ctx, b.ID, schcp.ChangeOfferRequest{Start: at(2, 9)}))(t), g.hold(at(1, 10))

	w.Clock.Set(at(1, 11))
	refused(t, fails(g.within(schcp.Constraints{}).AcceptChange(ctx, move)), schcp.ReasonHoldExpired)
	refused(t, fails(g.within(schcp.Constraints{}).Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: sam})), schcp.ReasonHoldExpired)
	stands(t, g.read(b), schcp.StatusConfirmed, at(1, 9), 0)
}

func TestTimeThatHasBeenHadCannotBeCutFromABooking(t *testing.T) {
	w := newWorld(t, shop+"policies: {retention: P30D}\nservices: [{id: room, duration: {min: 1h, max: 4h, step: 1h}, price: {amount: 10, per: hour}}]")
	g := w.guest()
	b := g.bookWith(schcp.HoldRequest{Start: at(1, 9), End: at(1, 13)}, schcp.ConfirmRequest{})
	w.Clock.Set(at(1, 11.5))
	refused(t, fails(g.standing().OfferChange(ctx, b.ID, schcp.ChangeOfferRequest{End: at(1, 10)})), schcp.ReasonTooSoon)
	equal(t, "an earlier end that is still to come", g.change(b, schcp.ChangeOfferRequest{End: at(1, 12)}).End.Equal(at(1, 12)), true)
}

func TestAChangeOfferLapsesWithItsBookingEvenBeforeTheSweeper(t *testing.T) {
	w := newWorld(t, shop+"policies: {retention: P30D, confirmation: host_approval, approval_timeout: 1h, hold: 4h}\n"+cut)
	g := w.guest()
	must.Value(g.standing().OfferChange(ctx, g.book(at(1, 9)).ID, schcp.ChangeOfferRequest{Start: at(2, 9)}))(t)
	w.Clock.Advance(time.Hour)
	equal(t, "the offered time is free", g.free(at(2, 9)), true)
}

func TestABookingDoesNotGrowWithoutBound(t *testing.T) {
	w := newWorld(t, instant)
	g := w.guest()
	b := g.book(at(1, 9))
	for i := range 60 {
		h := g.within(schcp.Constraints{MaxBookings: 1})
		offer, err := h.OfferChange(ctx, b.ID, schcp.ChangeOfferRequest{Start: at(2+i%2, 9)})
		if err != nil {
			refused(t, err, schcp.ReasonInvalidState)
			equal(t, "the moves allowed", i, 49)
			return
		}
		must.Value(h.AcceptChange(ctx, offer))(t)
	}
	t.Fatal("the booking keeps the mandate of every move")
}

func TestTimeFreedDuringASuspensionGoesToTheWaitlist(t *testing.T) {
	w := newWorld(t, instant)
	holder, waiter := w.guest(), w.guest()
	b := holder.book(at(1, 9))
	entry := waiter.wait(at(1, 9), at(1, 10))
	must.OK(t, w.Engine.Suspend(ctx, w.ID("host"), true))
	holder.cancel(b)
	must.OK(t, w.Engine.Suspend(ctx, w.ID("host"), false))
	equal(t, "the entry's status", waiter.entry(entry).Status, schcp.WaitlistOffered)
}

func TestARefusedChangeOfADoorsDocumentsIsUndone(t *testing.T) {
	const notes document.Collection[string] = "note"
	w := newWorld(t, instant)
	refused(t, w.Engine.UpdateDocuments(ctx, w.ID("host"), func(_ *engine.Host, documents document.Scope, _ time.Time) ([]model.Message, error) {
		if err := notes.Put(ctx, documents, "a", "half done", time.Time{}); err != nil {
			return nil, err
		}
		return nil, booking.WrongState("no")
	}), schcp.ReasonInvalidState)
	equal(t, "documents kept", len(must.Value(notes.All(ctx, w.Engine.Documents().Scope(w.ID("host")), w.Clock.Now()))(t)), 0)
}

func TestAMeetingIsNotRevisedOntoTimeThatHasBecomeBusy(t *testing.T) {
	priya, noor := friends(t)
	noor.Apply("noor", calendarOf(noor.person))
	standing := noor.sign(agent.Standing(noor.agentKey.Public(), noor.Clock.Now()))
	planner := agent.Planner{Client: noor.client(noor.agentKey, standing), Journal: agent.FileJournal{Dir: t.TempDir()}}
	approve := func(m *agent.Meeting) *agent.Meeting {
		return must.Value(planner.Approve(ctx, m.ID, must.Value(m.Draft().Sign(noor.person, noor.agentKey.Public(), noor.Clock.Now()))(t)))(t)
	}
	m := approve(must.Value(planner.Arrange(ctx, agent.Invitation{
		Title: "Coffee", Slot: schcp.Slot{Start: at(2, 10), End: at(2, 11)}, Organizer: sam,
		Members: []agent.Member{{URL: noor.URL("noor"), Service: "coffee"}, {URL: noor.URL("host"), Service: "coffee"}},
	}))(t))
	m = must.Value(planner.Revise(ctx, m.ID, agent.Change{Start: at(3, 10)}))(t)
	must.Value(priya.desk().Block(ctx, engine.TimeOff{Start: at(3, 10), End: at(3, 11)}))(t)

	m = approve(m)
	moved := func(b *model.Booking) bool { return b.Start.Equal(at(3, 10)) }
	equal(t, "moved onto time off", slices.ContainsFunc(must.Value(priya.desk().Bookings(ctx, model.Filter{}))(t), moved), false)
	refused(t, m.Verdict.Failure, schcp.ReasonTaken)
}
