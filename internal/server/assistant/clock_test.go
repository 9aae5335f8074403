package assistant_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/testkit/metest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

const year = 365 * day

// personWithOwnClock has a computer whose clock can be set off from the hosts'.
func (w *world) personWithOwnClock(name string) (p *user, setOff func(time.Duration)) {
	var off atomic.Int64
	now := func() time.Time { return w.Clock.Now().Add(time.Duration(off.Load())) }
	p = &user{metest.New(w.t, me.Options{Now: now, Running: w.Clock.Running}), w}
	p.SetUp(schcp.Guest{Name: name})
	return p, func(d time.Duration) { off.Store(int64(d)) }
}

// tryToCatchUp is catchUp for when hosts refuse the agent's signatures.
func (p *user) tryToCatchUp() { _ = p.Guest.CatchUp(p.w.t.Context()) }

// errands counts those in the journal, meetings apart.
func (p *user) errands() int {
	return len(must.Get(p.Guest.Errands(p.w.t.Context(), func(e guest.Summary) bool { return e.Kind != guest.KindMeeting })))
}

func TestAWrongClockLosesNothingInAFolder(t *testing.T) {
	for name, restart := range map[string]bool{"it jumps": false, "a start under it": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			noor, setOff := w.personWithOwnClock("Noor Haddad")
			noor.Join(w.Site)
			priya := w.host("Priya Shah", noor)
			salon := w.salonWith("patient", "hold: 2h")

			meeting := noor.call("arrange_meeting", `"people": ["priya"], "title": "Coffee", "place": "The park", "start": "sat 11:00"`)
			noor.approve(meeting)
			booked := noor.book(salon, "cut", "fri 10:00")
			waiting := noor.call("join_waitlist", `"host": %q, "service": "colour", "day": "thursday"`, salon)
			cancelling := noor.call("cancel_booking", `"booking_id": %q`, booked.get("booking_id"))
			undelivered := noor.ask(salon, "cut", "fri 14:00")
			noor.sign(undelivered)
			errands := noor.errands()

			setOff(year)
			if restart {
				noor.Restart()
			}
			// A yes is good for an hour.
			for range 2 {
				noor.tryToCatchUp()
				w.Pass(25 * time.Minute)
			}
			// This makes the key app write its requests, and gives the agent a mandate from the future.
			renewal, err := noor.Owner.AskToPair(t.Context(), noor.Owner.AgentKey.Public())
			w.check(err)
			noor.Do(noor.Owner.ReviewRequest(t.Context(), renewal.ID))
			noor.tryToCatchUp()

			setOff(0)
			priya.accept()
			noor.catchUp()
			if got := noor.errands(); got != errands {
				t.Errorf("%d errands are kept, want %d", got, errands)
			}
			noor.status(meeting).is("confirmed")
			noor.call("get_booking", `"booking_id": %q`, undelivered.get("hold_id")).is("confirmed")
			noor.call("get_booking", `"waitlist_id": %q`, waiting.get("waitlist_id")).is("on_waitlist")
			noor.approve(cancelling)
			noor.reread(booked).is("cancelled")
		})
	}
}

func TestAfterALongSleepAFolderIsPrunedTwoHoursLater(t *testing.T) {
	w := newWorld(t)
	noor, _ := w.personWithOwnClock("Noor Haddad")
	noor.book(w.salon, "cut", "fri 10:00")
	w.Jump(year)
	noor.tryToCatchUp()
	if kept := noor.errands(); kept != 1 {
		t.Fatalf("on waking, %d errands are kept, want 1", kept)
	}
	w.Pass(clock.Wait)
	noor.tryToCatchUp()
	if kept := noor.errands(); kept != 0 {
		t.Errorf("two hours later, %d errands are kept, want none", kept)
	}
}
