package desk_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// has wants the shop to have so many bookings and so much time off.
func (p *shop) has(bookings, timeOff int) {
	p.t.Helper()
	found, off := must(p.api.Bookings(p.t.Context(), deskapi.Query{From: "2027-01-01"})).Bookings, must(deskapi.Items[deskapi.TimeOff](p.t.Context(), p.api, "/time-off"))
	if len(found) != bookings || len(off) != timeOff {
		p.t.Fatalf("there are %d bookings and %d times off, want %d and %d", len(found), len(off), bookings, timeOff)
	}
}

func TestARetryOverTheAPIMakesNothingMore(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p, ctx := newShop(t, s, "salon", salon), t.Context()
		ask, off := deskapi.NewBooking{Service: "cut", Start: "tomorrow 11am", Guest: schcp.Guest{Name: "Noor"}}, deskapi.NewTimeOff{Start: "fri"}
		first := must(p.api.Once("a").Book(ctx, ask))
		must(p.api.Once("b").Block(ctx, off))
		// By now "tomorrow" is another day.
		s.Pass(20 * time.Hour)
		s.Restart()
		if again := must(p.api.Once("a").Book(ctx, ask)); again.ID != first.ID || !again.Start.Equal(first.Start) {
			t.Errorf("the retry gave %+v", again)
		}
		must(p.api.Once("b").Block(ctx, off))
		p.has(1, 1)

		refused(t, second(p.api.Once("a").Block(ctx, off)), "CONFLICT idempotency_conflict")
		ask.Guest.Name = "Kim"
		refused(t, second(p.api.Once("a").Book(ctx, ask)), "CONFLICT idempotency_conflict")
		ask.Service = "perm"
		if second(p.api.Once("c").Book(ctx, ask)) == nil {
			t.Fatal("an unknown service was booked")
		}
		// A refusal does not use its key up.
		ask.Service = "cut"
		must(p.api.Once("c").Book(ctx, ask))
		must(p.api.Book(ctx, ask))
		p.has(3, 1)
	})
}

func TestARetriedToolMakesNothingMore(t *testing.T) {
	p := newSalon(t)
	_, call := p.assistant()
	const booking = `{"request_id":"r1","service":"class","start":"wed 9am","guest":{"name":"Noor"}}`
	for range 2 {
		call("book_for_guest", booking, `"status":"confirmed"`)
		call("block_time", `{"request_id":"r2","start":"fri"}`, "Done")
	}
	p.has(1, 1)
	call("book_for_guest", strings.Replace(booking, "Noor", "Kim", 1), "ERROR", "request_id")
	call("book_for_guest", strings.Replace(booking, `"r1"`, `""`, 1), "ERROR", "request_id")
	call("book_for_guest", strings.Replace(booking, "r1", "r3", 1), `"status":"confirmed"`)
	p.has(2, 1)
}

func TestAFormSentTwiceMakesNothingMore(t *testing.T) {
	p := newSalon(t)
	owner := p.owner()
	sendTwice := func(path string, fields ...string) {
		t.Helper()
		once := regexp.MustCompile(`name="once" value="(\w+)"`).FindStringSubmatch(owner.get(p.origin + path).body)
		if once == nil {
			t.Fatalf("the form at %s has no name", path)
		}
		for range 2 {
			owner.post(p.origin+path, append(fields, "once", once[1])...).says(200)
			p.Clock.Advance(time.Minute)
		}
	}
	walkIn := []string{"do", "book", "service", "cut", "start", "now", "name", "Walk-in"}
	sendTwice("/desk/new", walkIn...)
	sendTwice("/desk/time-off", "do", "add", "first", "2027-03-05")
	p.has(1, 1)
	sendTwice("/desk/new", walkIn...)
	p.has(2, 1)
}
