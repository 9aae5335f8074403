package page_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
)

// inEachWay runs a test at the club by touch, by keyboard and without scripts, on a slow connection.
func inEachWay(t *testing.T, test func(*world, *browsertest.Browser, browsertest.Way)) {
	for _, way := range browsertest.Ways {
		t.Run(way.Name, func(t *testing.T) {
			w := startClub(t)
			test(w, visitor(t, way), way)
		})
	}
}

func visitor(t *testing.T, way browsertest.Way) *browsertest.Browser {
	b := browsertest.New(t)
	b.SetZone("America/Toronto")
	b.Use(way)
	return b
}

func TestWhatTheFieldsShowIsBookedOnceAndNothingTypedIsLost(t *testing.T) {
	inEachWay(t, func(w *world, b *browsertest.Browser, way browsertest.Way) {
		b.Open(w.origin + "/book/lesson")
		b.Hurry(func() {
			b.Type("People", "5")
			b.Choose("Length", "1 hour")
			b.Press("Ben")
		})
		b.Press("Wednesday 3 March")
		if focused := b.Focused(); !way.Touch && focused != "Wednesday 3 March" {
			w.t.Errorf("after choosing a day the focus is on %q", focused)
		}
		b.See("Toronto time")
		b.Look("lesson-times")
		b.Press("10:00")
		b.See("Lesson with Ben", "Wednesday 3 March, 10:00 to 11:00", "5 people · 1 hour")

		b.Type("Name", "Zoë Ng")
		b.Type("Notes", "Left-handed")
		b.Press("Agree and book")
		b.See("e-mail address or a phone")
		b.Press("Choose another time")
		b.Back()
		if way.NoScripts {
			b.Press("Choose another time") // The browser has kept the refused form.
		} else {
			b.Press("Go back")
		}
		b.Press("09:00")
		b.Reload()
		b.Type("E-mail", "zoe@example.com")
		b.Look("lesson-details")
		b.PressTwice("Agree and book")
		b.See("You are booked", "Lesson with Ben", "Wednesday 3 March, 09:00 to 10:00", "5 people · 1 hour", "Zoë Ng", "Left-handed")
		if booked := w.has(0, 1)[0]; booked.PartySize != 5 || booked.Resource != "ben" || booked.End.Sub(booked.Start) != time.Hour {
			w.t.Errorf("booked %+v", booked.Terms)
		}
	})
}

func TestBackAfterBookingLeadsToNoSecondBookingUnawares(t *testing.T) {
	inEachWay(t, func(w *world, b *browsertest.Browser, _ browsertest.Way) {
		b.Open(w.origin + "/")
		b.Press("Tue 2 Mar, 09:00")
		b.Type("People", "2")
		b.Look("spin-chosen")
		b.Press("Continue")
		b.See("2 people")
		b.Type("Name", "Zoë Ng")
		b.Type("E-mail", "zoe@example.com")
		b.Press("Agree and book")
		b.Back()
		b.See("You are booked")
		b.Back()
		b.Type("People", "1")
		b.Press("Continue")
		b.See("You already have a booking: Spin, Tue 2 Mar, 09:00", "Agree and book as well")
		b.Look("spin-again")
		b.Press("Choose another time")

		b.Type("People", "3")
		b.Enter()
		b.See("Tuesday 2 March", "Only 2 left", "Tue 9 Mar")
		b.Look("spin-full")
		b.Press("Join the waitlist for 09:00")
		b.See("Waitlist for Spin")
		if party := b.Value("People"); party != "3" || !strings.Contains(b.URL(), "start=2027-03-02T14:00:00Z") {
			w.t.Errorf("the waitlist starts at %s, for %s", b.URL(), party)
		}
		w.has(0, 1)
	})
}

func TestDetailsThatWereNeverSentOutliveBack(t *testing.T) {
	w, b := startClub(t), visitor(t, browsertest.Ways[0])
	b.Open(w.origin + "/book/lesson")
	b.Press("10:00")
	b.Type("Name", "Zoë Ng")
	b.Back()
	b.Press("11:00")
	if name := b.Value("Name"); name != "Zoë Ng" {
		t.Errorf("the name is %q", name)
	}
}
