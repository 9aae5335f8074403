package desk_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// signedIn is the owner's browser.
func (p *shop) signedIn(way browsertest.Way) *browsertest.Browser {
	b := browsertest.New(p.t)
	b.Open(p.link())
	b.Click("Open the desk")
	b.Use(way)
	return b
}

func (p *shop) bookings() []deskapi.Booking {
	return must(p.api.Bookings(p.t.Context(), deskapi.Query{From: "2027-01-01", Limit: 500})).Bookings
}

// eachWay gives a test a salon and its owner's browser, once for each way of using one.
func eachWay(t *testing.T, test func(t *testing.T, p *shop, b *browsertest.Browser, way browsertest.Way)) {
	for _, way := range browsertest.Ways {
		t.Run(way.Name, func(t *testing.T) {
			p := newSalon(t)
			test(t, p, p.signedIn(way), way)
		})
	}
}

func TestANewBookingIsWhatTheFieldsShow(t *testing.T) {
	eachWay(t, func(t *testing.T, p *shop, b *browsertest.Browser, way browsertest.Way) {
		b.Open(p.origin + "/desk/new")
		b.Hurry(func() {
			b.Type("Guest's name", "נועה\u200f")
			b.Type("Phone", "\u202a+49 30 5550100\u202c")
			b.Type("E-mail", "noa@gmail,com")
			b.Press("Other")
			b.Type("At what time?", "18:05")
			b.Choose("With", "Cleo")
			b.Type("Day", "2027-03-03")
			b.Press("11:15")
		})
		b.Look("new-" + way.Name)
		b.Press("Book it")
		b.See("mail address")
		p.has(0, 0)

		b.Type("E-mail", "")
		b.PressTwice("Book it")
		b.See("Booked.", "Wed 3 Mar, 11:15–12:00", "Nobody has told the guest: mail is off. Their number is +49 30 5550100")
		b.Look("booked-" + way.Name)
		p.has(1, 0)
		made := p.bookings()[0]
		wantTerms(t, made.Terms, monday(48+11, 15), 45*time.Minute, "Cleo", "55.00")
		if made.Guest.Name != "נועה" {
			t.Errorf("the name is %q", made.Guest.Name)
		}
	})
}

func TestAMoveIsWhatTheFieldsShow(t *testing.T) {
	eachWay(t, func(t *testing.T, p *shop, b *browsertest.Browser, way browsertest.Way) {
		noor := p.writeDown("Noor", "cut", "", monday(11, 15))
		p.writeDown("Kim", "cut", "ana", monday(48+11, 15))
		must(p.api.Act(t.Context(), noor.ID, "paid", deskapi.Paid{}))
		p.edit("duration: 45m, price: 55", "duration: 1h, step: 45m, price: 70")
		now := func() deskapi.Terms { return must(p.api.Booking(t.Context(), noor.ID)).Terms }
		move := p.origin + "/desk/bookings/" + noor.ID + "/move"

		// The booking's own time of day is ticked to begin with.
		b.Open(move)
		b.Hurry(func() {
			b.Type("Day", "2027-03-02")
			b.PressTwice("Move it")
		})
		b.See("Moved.", "Tue 2 Mar, 11:15–12:00", "Nobody has told the guest")
		wantTerms(t, now(), monday(24+11, 15), 45*time.Minute, "Ana", "55.00")

		b.Open(move)
		b.Type("A message for the guest", "See you then")
		b.Type("Day", "2027-03-03")
		b.Press("Move it")
		if way.NoScripts {
			b.See("Ana is not free at that time.")
		} else {
			b.See("Choose a time.")
		}
		b.Press("Other")
		b.Type("At what time?", "11:20")
		b.Press("Move it")
		b.See("Ana is not free at that time.")
		b.Look("move-" + way.Name)
		wantTerms(t, now(), monday(24+11, 15), 45*time.Minute, "Ana", "55.00")

		b.Choose("With", "Anyone who is free")
		b.Press("Move it")
		b.See("Moved.", "See you then")
		wantTerms(t, now(), monday(48+11, 20), 45*time.Minute, "Ben", "55.00")
	})
}

func TestTheDeskSeesAnotherPriceBeforeItMoves(t *testing.T) {
	p := newSalon(t)
	p.edit("duration: 45m, price: 55", "duration: {min: 1h, max: 3h, step: 1h}, price: {amount: 40, per: hour}")
	noor := p.writeDown("Noor", "cut", "ben", monday(11, 0))
	b := p.signedIn(browsertest.Ways[0])
	b.Open(p.origin + "/desk/bookings/" + noor.ID + "/move")
	b.Type("Until", "13:00")
	b.See("The price would be €80 instead of €40.")
	b.Press("Move it")
	b.See("Nothing is moved yet")
	b.Look("move-price")
	// A yes to one price is none to the next.
	b.Press("Go ahead on these terms")
	b.Type("Until", "14:00")
	b.Press("Move it")
	wantTerms(t, p.bookings()[0].Terms, monday(11, 0), time.Hour, "Ben", "40.00")
	b.Press("Go ahead on these terms")
	b.Press("Move it")
	wantTerms(t, p.bookings()[0].Terms, monday(11, 0), 3*time.Hour, "Ben", "120.00")
}

func TestWarningsAndCorrectionsInABrowser(t *testing.T) {
	for _, way := range browsertest.Ways[:2] {
		t.Run(way.Name, func(t *testing.T) {
			p := newSalon(t)
			asked := p.guest("Sam").book(p.origin, schcp.HoldRequest{Service: "colour", Resource: "ana", Start: monday(10, 0)}, schcp.ConfirmRequest{})
			must(p.api.Block(t.Context(), deskapi.NewTimeOff{Start: "today", Resources: []string{"ana"}}))
			b := p.signedIn(way)
			const warning = "Time off or an outside event lies on this time for Ana."
			b.Open(p.origin + "/desk/waiting")
			b.See(warning)
			b.Look("waiting-warned")
			b.PressTwice("Approve")
			b.See("Approved.", warning, "Nobody has told the guest")

			p.Pass(70 * time.Minute)
			b.Open(p.origin + "/desk/bookings/" + asked.ID)
			b.Press("No-show")
			b.Press("Mark paid")
			b.See("No-show", "Ana", "€120 paid")
			b.Look("booking-paid")
			b.Press("Mark unpaid")
			b.Press("They came")
			if got := p.bookings()[0]; got.Status != schcp.StatusCompleted || got.Payment != nil || got.Resources[0].Name != "Ana" {
				t.Errorf("the booking is %s with %v, and its payment %+v", got.Status, got.Resources, got.Payment)
			}
		})
	}
}

func TestAChangeSentTwiceIsMadeOnce(t *testing.T) {
	p := newSalon(t)
	b, owner := p.writeDown("Noor", "cut", "", monday(11, 0)), p.owner()
	page := p.origin + "/desk/bookings/" + b.ID
	for range 2 {
		owner.post(page+"/move", "do", "propose", "id", b.ID, "revision", "1", "once", "a", "date", "2027-03-02", "start", "12:00").says(200, "Moved.")
	}
	owner.post(page+"/move", "do", "propose", "id", b.ID, "revision", "1", "once", "a", "date", "2027-03-02", "start", "12:45").says(409, "has changed since")
	for range 2 {
		owner.post(page, "do", "cancel", "id", b.ID, "revision", "2", "once", "").says(200, "Cancelled.")
	}
}

func TestTheSameNameIsBookedTwiceOnlyOnPurpose(t *testing.T) {
	p := newSalon(t)
	owner := p.owner()
	book := func(more ...string) reply {
		return owner.post(p.origin+"/desk/new", append(more, "do", "book", "service", "cut", "date", "2027-03-02", "start", "12:00", "name", "Noor")...)
	}
	book("once", "a").says(200, "Booked.")
	book("once", "b").says(409, "already", "Book another for the same name")
	p.has(1, 0)
	book("once", "b", "another", "yes").says(200, "Booked.")
	p.has(2, 0)
}

func TestAFormThatDoesNotSayWhenBooksNothing(t *testing.T) {
	p := newSalon(t)
	owner := p.owner()
	for want, fields := range map[string][]string{
		"Choose a day.":               {"service", "cut", "date", "", "start", "12:00"},
		"Choose a time.":              {"service", "cut", "date", "2027-03-02", "time", "12:00"},
		"Type the other time":         {"service", "cut", "date", "2027-03-02", "start", "other"},
		"Choose a time on Tue 2 Mar.": {"service", "cut", "date", "2027-03-02", "start", "now"},
		"how many people":             {"service", "class", "date", "2027-03-02", "start", "12:00"},
	} {
		owner.post(p.origin+"/desk/new", append(fields, "do", "book", "name", "Noor")...).says(400, want, `value="Noor"`)
	}
	p.has(0, 0)
}

// Clocks in Berlin go back on 31 October 2027, so 02:00 comes twice.
func TestBothOfARepeatedHourCanBeChosen(t *testing.T) {
	p := newSalon(t)
	p.edit(`hours: {mon-sat: ["09:00-17:00"]}`, `hours: {mon-sun: ["00:00-17:00"]}`, "duration: 45m", "duration: 1h, horizon: 365d")
	owner := p.owner()
	owner.get(p.origin+"/desk/new?date=2027-10-31").says(200, `"01:00"`, `"02:00 +02:00"`, `"02:00 +01:00"`)
	for _, start := range []string{"02:00 +02:00", "02:00 +01:00"} {
		owner.post(p.origin+"/desk/new", "do", "book", "service", "cut", "resource", "ana", "date", "2027-10-31", "start", start, "name", "Noor").says(200, "Booked.")
	}
	if both := p.bookings(); both[1].Start.Sub(both[0].Start) != time.Hour {
		t.Errorf("the bookings start at %s and %s", both[0].Start, both[1].Start)
	}
}
