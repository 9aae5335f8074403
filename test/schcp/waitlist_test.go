package schcp_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (g *guest) wait(from, to time.Time) *agent.Entry {
	g.t.Helper()
	return must.Value(g.standing().JoinWaitlist(ctx, schcp.WaitlistRequest{Service: g.bare.Services[0].ID, From: from, To: to}))(g.t)
}

func (g *guest) entry(e *agent.Entry) *agent.Entry {
	g.t.Helper()
	return must.Value(g.standing().WaitlistEntry(ctx, e.ID))(g.t)
}

func TestFreedTimeGoesToTheFirstEntryThatFits(t *testing.T) {
	t.Parallel()
	for cause, arrange := range map[string]func(g *guest) (free func()){
		"a cancellation": func(g *guest) func() {
			b := g.book(at(1, 16))
			return func() { g.cancel(b) }
		},
		"a move": func(g *guest) func() {
			b := g.book(at(1, 16))
			return func() { g.move(b, at(2, 9)) }
		},
		"a hold that lapsed while the sweeper slept": func(g *guest) func() {
			g.hold(at(1, 16))
			return func() { g.Clock.Advance(10 * time.Minute) }
		},
		"time off that was lifted": func(g *guest) func() {
			off := must.Value(g.desk().Block(ctx, engine.TimeOff{Start: at(1, 16), End: at(1, 17)}))(g.t)
			return func() { must.OK(g.t, g.desk().Unblock(ctx, off.ID)) }
		},
		"new hours": func(g *guest) func() {
			g.Apply("host", strings.Replace(instant, "17:00", "16:00", 1))
			return func() { g.Apply("host", instant) }
		},
	} {
		t.Run(cause, func(t *testing.T) {
			w := newWorld(t, instant)
			w.guest().book(at(1, 15))
			free := arrange(w.guest())
			misfit, first, second, passerBy := w.guest(), w.guest(), w.guest(), w.guest()
			entries := []*agent.Entry{misfit.wait(at(1, 15), at(1, 16.5)), first.wait(at(1, 15), at(1, 17)), second.wait(at(1, 15), at(1, 20))}
			free()
			equal(t, "listed to a passer-by", passerBy.free(at(1, 16)), false)
			refused(t, fails(passerBy.tryHold(at(1, 16))), schcp.ReasonTaken)
			equal(t, "the misfit's status", misfit.entry(entries[0]).Status, schcp.WaitlistWaiting)
			equal(t, "the second's status", second.entry(entries[2]).Status, schcp.WaitlistWaiting)
			b := must.Value(first.confirm(first.entry(entries[1]).Offered.Offer, schcp.ConfirmRequest{}))(t)
			stands(t, b, schcp.StatusConfirmed, at(1, 16), 0)
			equal(t, "the entry's booking", first.entry(entries[1]).BookingID, b.ID)
		})
	}
}

func TestADeclinedOrLapsedOfferPassesOn(t *testing.T) {
	w := newWorld(t, instant)
	holder := w.guest()
	b := holder.book(at(3, 10))
	var guests []*guest
	var entries []*agent.Entry
	for range 4 {
		g := w.guest()
		guests, entries = append(guests, g), append(entries, g.wait(at(3, 10), at(3, 11)))
	}
	w.Restart()
	holder.cancel(b)

	must.OK(t, guests[0].standing().Release(ctx, guests[0].entry(entries[0]).Offered.ID()))
	equal(t, "the status after a no", guests[0].entry(entries[0]).Status, schcp.WaitlistLeft)
	w.Clock.Set(guests[1].entry(entries[1]).Offered.Expires())
	equal(t, "the status after a silence", guests[1].entry(entries[1]).Status, schcp.WaitlistExpired)
	equal(t, "the third's status", guests[2].entry(entries[2]).Status, schcp.WaitlistOffered)
	must.OK(t, guests[2].standing().LeaveWaitlist(ctx, entries[2].ID))
	equal(t, "the fourth's status", guests[3].entry(entries[3]).Status, schcp.WaitlistOffered)
	refused(t, fails(holder.standing().WaitlistEntry(ctx, entries[3].ID)), schcp.CodeNotFound)
}

func TestAWindowMustHoldTheAppointment(t *testing.T) {
	w := newWorld(t, instant)
	g := w.guest()
	refused(t, fails(g.standing().JoinWaitlist(ctx, schcp.WaitlistRequest{Service: "cut", From: at(1, 10), To: at(1, 10.75)})), schcp.ReasonWindowTooShort)
	entry := g.wait(at(1, 16), at(1, 21))
	w.Clock.Set(at(1, 21))
	equal(t, "the status once the window has passed", g.entry(entry).Status, schcp.WaitlistExpired)
}
