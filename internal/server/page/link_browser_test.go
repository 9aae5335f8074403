package page_test

import (
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
)

// eachWay runs a test by touch, by keyboard and without JavaScript, with latency.
func eachWay(t *testing.T, test func(*world, *browsertest.Browser)) {
	t.Parallel()
	for _, way := range browsertest.Ways {
		t.Run(way.Name, func(t *testing.T) {
			w, b := start(t), browsertest.New(t)
			b.SetZone("America/Toronto")
			b.Use(way)
			test(w, b)
		})
	}
}

func TestJoiningTheWaitlistAndPassingOnAnOfferInABrowser(t *testing.T) {
	eachWay(t, func(w *world, b *browsertest.Browser) {
		full := w.person().book("/book/yoga?start=2027-03-02T13:00&party=8", "first@example.com")
		b.Open(w.origin + "/wait/yoga?start=2027-03-02T13:00&party=2")
		b.See("Tuesday 2 March, 13:00 to 14:00")
		b.Type("Name", "\u200fשרה כהן")
		b.Type("E-mail", "sara@gmail")
		b.Look("join-class")
		b.Press("Wait for other times too")
		if first, last := b.Value("First day"), b.Value("Last day"); first != "2027-03-02" || last != first {
			w.t.Errorf("the days are %s to %s", first, last)
		}
		b.Type("Last day", "2027-03-04")
		b.Type("People", "3")
		b.Press("Join the waitlist")
		b.See("lacks its ending")
		b.Look("join-refused")
		b.Type("E-mail", "\u202asara@example.com\u202c")
		b.PressTwice("Join the waitlist")
		b.See("Yoga · 3 people", "Between Tuesday 2 March and Thursday 4 March", "number 1 in line")

		full.cancel()
		b.Reload()
		b.Look("waitlist-offer")
		b.PressTwice("No, pass it on")
		b.See("You passed on Tue 2 Mar, 13:00. You keep your place.")
		b.Look("passed")
		entries, _, err := w.desk().Waitlist(w.t.Context(), "", 10)
		if err != nil || len(entries) != 1 || entries[0].Contact.Name != "שרה כהן" || entries[0].Contact.Email != "sara@example.com" {
			w.t.Errorf("the waitlist is %+v: %v", entries, err)
		}
	})
}

func TestAnsweringOffersAndMovingInABrowser(t *testing.T) {
	eachWay(t, func(w *world, b *browsertest.Browser) {
		link := w.person().book(colour, "zoe@example.com").url()
		w.offer(13, "Ana is out that morning.")
		b.Open(link)
		b.Look("host-offer")
		b.Type("If it does not suit", "Later, please")
		b.Press("Decline this time")
		b.See("You said no to")
		if said := w.has(0, 1)[0].DeclinedChange.Refusal.Message; said != "Later, please" {
			w.t.Errorf("the host is told %q", said)
		}

		b.Press("Move")
		b.Press("Friday 5 March")
		b.Press("10:00")
		b.See("Your request moves at once")
		b.Look("move-request")
		b.PressTwice("Agree and move")
		b.See("Your request has moved from Thu 4 Mar, 09:00 to Fri 5 Mar, 10:00")

		w.offer(16, "")
		b.Reload()
		b.PressTwice("Accept this time")
		b.See("You are booked", "has moved from Fri 5 Mar, 10:00 to Thu 4 Mar, 16:00")
		b.Look("moved")
		if booking := w.has(0, 1)[0]; !booking.Start.Equal(thursdayAt(16)) || booking.Moves != 2 {
			w.t.Errorf("after %d moves the booking starts at %v", booking.Moves, booking.Start)
		}
	})
}
