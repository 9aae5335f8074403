package desk_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestATokenOpensOnlyItsOwnDeskAndIsKeptAsAHash(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		ctx, p, other := t.Context(), newShop(t, s, "salon", salon), newShop(t, s, "other", salon)
		b := p.writeDown("Noor", "cut", "", monday(10, 0))
		refused(t, second(other.api.Booking(ctx, b.ID)), "NOT_FOUND")
		assistant := must(p.api.NewAssistantToken(ctx, "Assistant"))
		kept := must(p.accounts.Tokens(ctx))
		for _, token := range []string{"", "guess", other.api.Token, assistant.Token, kept[0].ID} {
			refused(t, second(deskapi.Client{URL: p.origin, Token: token}.Host(ctx)), "UNAUTHENTICATED")
		}
		for _, doc := range must(s.Store.Scope(s.ID("salon")).Documents(ctx, "desk_token", "", 10)) {
			if strings.Contains(doc.Key+string(doc.Body), "pencil_desk_") {
				t.Errorf("a token is stored in the clear: %s", doc.Body)
			}
		}
		check(t, p.api.RevokeAssistantToken(ctx, assistant.ID))
		left := must(p.accounts.Tokens(ctx))
		if len(left) != 1 || left[0].Assistant {
			t.Fatalf("the tokens left are %v", left)
		}
		check(t, p.accounts.RevokeToken(ctx, left[0].ID))
		refused(t, second(p.api.Host(ctx)), "UNAUTHENTICATED")
	})
}

func TestAnsweringWhatWaits(t *testing.T) {
	ctx, p := t.Context(), newSalon(t)
	sam, kim := p.guest("Sam"), p.guest("Kim")
	sams := sam.book(p.origin, schcp.HoldRequest{Service: "colour", Start: monday(11, 0)}, schcp.ConfirmRequest{})
	kims := kim.book(p.origin, schcp.HoldRequest{Service: "colour", Start: monday(12, 0)}, schcp.ConfirmRequest{})
	waiting := must(p.api.Waiting(ctx))
	if len(waiting) != 2 || waiting[0].Question.About != model.AskBooking || waiting[0].Principal != sam.principal() {
		t.Fatalf("waiting: %+v", waiting)
	}

	seen := deskapi.Seen{Revision: waiting[0].Revision}
	countered := must(p.api.Propose(ctx, sams.ID, deskapi.Proposal{Seen: seen, Start: "tue 2pm", Message: "Monday is full"}))
	if got := countered.Proposal.Start.Format(time.RFC3339); got != "2027-03-02T14:00:00+01:00" {
		t.Errorf("the counter is for %s", got)
	}
	refused(t, second(p.api.Approve(ctx, sams.ID, deskapi.Approval{Seen: seen})), "CONFLICT changed")
	must(p.api.Retract(ctx, sams.ID, deskapi.Seen{}))
	must(p.api.Approve(ctx, sams.ID, deskapi.Approval{}))
	must(p.api.Decline(ctx, kims.ID, deskapi.Words{Message: "Sorry"}))

	if got := must(sam.at(p.origin).Booking(ctx, sams.ID)); got.Status != schcp.StatusConfirmed || got.Answer.By != schcp.ByHost {
		t.Errorf("Sam sees %+v", got.Booking)
	}
	if got := must(kim.at(p.origin).Booking(ctx, kims.ID)); got.Status != schcp.StatusDeclined || got.Refusal.Message != "Sorry" {
		t.Errorf("Kim sees %+v", got.Booking)
	}

	if cancelled := must(deskapi.Call[deskapi.Bookings](ctx, p.api, "POST", "/bookings/"+sams.ID+"/block-guest", deskapi.Note{Note: "Rude"})).Bookings; len(cancelled) != 1 {
		t.Errorf("blocking cancelled %d bookings", len(cancelled))
	}
	again := schcp.HoldRequest{Service: "cut", Start: monday(15, 0)}
	refused(t, second(sam.at(p.origin).Hold(ctx, again)), "NOT_PERMITTED blocked")
	check(t, p.api.Remove(ctx, "/blocked-guests", must(deskapi.Items[deskapi.BlockedGuest](ctx, p.api, "/blocked-guests"))[0].ID))
	must(sam.at(p.origin).Hold(ctx, again))
}

func TestRunningTheDay(t *testing.T) {
	ctx, p := t.Context(), newSalon(t)
	late := deskapi.NewBooking{Service: "cut", Resource: "ana", Start: "today 18:10", Guest: schcp.Guest{Name: "Zoë Adler"}}
	refused(t, second(p.api.Book(ctx, late)), "SLOT_UNAVAILABLE closed")
	late.OutsideHours = true
	zoe := must(p.api.Book(ctx, late))
	refused(t, second(p.api.Book(ctx, late)), "SLOT_UNAVAILABLE taken")
	cut, shoot := p.writeDown("Noor", "cut", "ana", monday(9, 30)), p.writeDown("Ellis", "shoot", "", monday(9, 30))

	if found := must(p.api.Bookings(ctx, deskapi.Query{Search: "zoe"})).Bookings; len(found) != 1 || found[0].ID != zoe.ID {
		t.Errorf("the search found %+v", found)
	}
	first := must(p.api.Bookings(ctx, deskapi.Query{From: "today", To: "today", Limit: 2}))
	rest := must(p.api.Bookings(ctx, deskapi.Query{From: "today", To: "today", Cursor: first.Cursor}))
	if len(first.Bookings) != 2 || len(rest.Bookings) != 1 || rest.Cursor != "" {
		t.Errorf("the pages have %d and %d", len(first.Bookings), len(rest.Bookings))
	}

	off := must(p.api.Block(ctx, deskapi.NewTimeOff{Start: "today 4pm", End: "7pm", Resources: []string{"ana"}}))
	if len(off.Clashes) != 1 || off.Clashes[0].ID != zoe.ID {
		t.Errorf("under the time off lie %+v", off.Clashes)
	}
	friday := must(p.api.Block(ctx, deskapi.NewTimeOff{Start: "fri"}))
	query := deskapi.SlotQuery{Service: "cut", From: "fri", To: "fri"}
	if free := must(p.api.Slots(ctx, query)); len(free) != 0 || len(must(deskapi.Items[deskapi.TimeOff](ctx, p.api, "/time-off"))) != 2 {
		t.Errorf("a blocked day has %d starts", len(free))
	}
	check(t, p.api.Remove(ctx, "/time-off", friday.ID))
	if free := must(p.api.Slots(ctx, query)); len(free) != 30 {
		t.Errorf("an open day has %d starts", len(free))
	}

	p.Pass(time.Hour)
	refused(t, second(p.api.Attend(ctx, cut.ID, deskapi.Attendance{})), "INVALID_REQUEST")
	must(p.api.Act(ctx, cut.ID, "paid", deskapi.Paid{}))
	if got := must(p.api.Attend(ctx, cut.ID, deskapi.Attendance{Status: schcp.StatusNoShow})); got.Status != schcp.StatusNoShow || got.Payment.Paid.IsZero() {
		t.Errorf("the haircut is %+v", got)
	}
	if got := must(p.api.End(ctx, shoot.ID, deskapi.Seen{})); !got.End.Equal(monday(10, 0)) {
		t.Errorf("the shoot ended at %v", got.End)
	}
	if got := must(p.api.Cancel(ctx, zoe.ID, deskapi.Words{})); got.Status != schcp.StatusCancelled {
		t.Errorf("the late booking is %s", got.Status)
	}
}

func TestTheDeskAssignsStaffWhomGuestsCannotChoose(t *testing.T) {
	ctx, p := t.Context(), newShop(t, sitetest.New(t), "salon", strings.ReplaceAll(salon, ", selectable: true", ""))
	refused(t, second(p.guest("Sam").at(p.origin).Hold(ctx, schcp.HoldRequest{Service: "cut", Resource: "cleo", Start: monday(11, 0)})), "INVALID_REQUEST")
	b := p.writeDown("Noor", "cut", "cleo", monday(11, 0))
	again := deskapi.NewBooking{Service: "cut", Resource: "cleo", Start: "today 11:00", Guest: schcp.Guest{Name: "Kim"}}
	refused(t, second(p.api.Book(ctx, again)), "SLOT_UNAVAILABLE taken")
	again.Resource = "studio"
	refused(t, second(p.api.Book(ctx, again)), "INVALID_REQUEST")
	if free := must(p.api.Slots(ctx, deskapi.SlotQuery{Service: "cut", Resource: "cleo", From: "today 11:00"})); !free[0].Start.Equal(monday(11, 45)) {
		t.Errorf("Cleo is next free at %v", free[0].Start)
	}
	handed := must(p.api.Propose(ctx, b.ID, deskapi.Proposal{Resource: "ben"}))
	moved := must(p.api.Propose(ctx, b.ID, deskapi.Proposal{Start: "today 14:00"}))
	if b.Resources[0].ID != "cleo" || handed.Resources[0].ID != "ben" || moved.Resources[0].ID != "ben" {
		t.Errorf("the booking was with %v, %v and %v", b.Resources, handed.Resources, moved.Resources)
	}
}

func TestClashesAreFoundThroughBuffersAndListedOnce(t *testing.T) {
	ctx, p := t.Context(), newShop(t, sitetest.New(t), "boats", `
name: Boats
timezone: America/Toronto
hours: {mon-sun: "09:00-18:00"}
policies: {retention: P30D}
services: [{id: hire, name: Hire, duration: {min: 1d, max: 14d}, step: 1h, overnight: true, buffer_before: 24h}]
`)
	day := func(n int) deskapi.Time { return deskapi.Time(fmt.Sprint(n, " March 2027 09:00")) }
	var ids []string
	for _, days := range [][2]int{{2, 12}, {15, 16}, {20, 21}, {30, 31}} {
		ids = append(ids, must(p.api.Book(ctx, deskapi.NewBooking{Service: "hire", Start: day(days[0]), End: day(days[1]), Guest: schcp.Guest{Name: "Noor"}})).ID)
	}
	// Two lie on the long hire, and one on the first hour of the third's buffer.
	for _, n := range []int{3, 10, 19} {
		must(p.api.Block(ctx, deskapi.NewTimeOff{Start: day(n), End: "10:00"}))
	}
	clashes := must(p.Engine.Desk(p.Host("boats")).Clashes(ctx, monday(0, 0), time.Time{}))
	if len(clashes) != 2 || clashes[0].ID != ids[0] || clashes[1].ID != ids[2] {
		t.Errorf("of %v, %d clash", ids, len(clashes))
	}
}

func TestTheWaitlistCanBeReadAndPruned(t *testing.T) {
	ctx, p := t.Context(), newSalon(t)
	must(p.api.Block(ctx, deskapi.NewTimeOff{Start: "today"}))
	p.guest("Sam").wait(p.origin)
	entries := must(p.api.Waitlist(ctx, "")).Items
	if len(entries) != 1 || entries[0].Service.Name != "Haircut" || entries[0].Position != 1 {
		t.Fatalf("the waitlist is %+v", entries)
	}
	check(t, p.api.Remove(ctx, "/waitlist", entries[0].ID))
	if left := must(p.api.Waitlist(ctx, "")).Items; len(left) != 0 {
		t.Errorf("%+v is left", left)
	}
}

func TestTheWaitlistComesInPagesInTurn(t *testing.T) {
	ctx, p := t.Context(), newSalon(t)
	must(p.api.Block(ctx, deskapi.NewTimeOff{Start: "today", Resources: []string{"ben", "cleo"}}))
	booked := p.writeDown("Noor", "cut", "ana", monday(10, 0))
	var ids []string
	for _, service := range []string{"cut", "trim", "cut", "trim", "cut"} {
		ask := schcp.WaitlistRequest{Service: service, From: monday(10, 0), To: monday(10, 45)}
		ids = append(ids, must(p.guest("Sam").at(p.origin).JoinWaitlist(ctx, ask)).ID)
	}
	must(p.api.Cancel(ctx, booked.ID, deskapi.Words{}))
	v := p.visitor()
	v.header.Set("Authorization", "Bearer "+p.api.Token)
	var got []string
	for cursor, more := "", true; more; more = cursor != "" {
		var page deskapi.List[deskapi.Entry]
		check(t, json.Unmarshal([]byte(v.send("GET", p.origin+deskapi.Prefix+"/waitlist?limit=2&cursor="+cursor, "").body), &page))
		for _, e := range page.Items {
			got = append(got, fmt.Sprint(slices.Index(ids, e.ID), " ", e.Status, " ", e.Position))
		}
		// Whoever a cursor names may have gone when it is used.
		if cursor = page.Cursor; len(got) == 5 {
			check(t, p.api.Remove(ctx, "/waitlist", ids[3]))
		}
		got = append(got, "|")
	}
	if want := "0 offered 0, 1 waiting 1, |, 2 waiting 1, 3 waiting 2, |, 4 waiting 2, |"; strings.Join(got, ", ") != want {
		t.Errorf("the pages are %s", strings.Join(got, ", "))
	}
}

func (g *guest) wait(origin string) {
	must(g.at(origin).JoinWaitlist(g.t.Context(), schcp.WaitlistRequest{Service: "cut", From: monday(10, 0), To: monday(14, 0)}))
}

func TestReplacingTheDefinition(t *testing.T) {
	ctx, p := t.Context(), newSalon(t)
	b := p.writeDown("Noor", "cut", "ana", monday(16, 0))
	def := must(p.api.Definition(ctx))

	_, err := p.api.Redefine(ctx, deskapi.Definition{Text: strings.Replace(def.Text, "timezone", "timezon", 1)})
	if refused(t, err, "INVALID_REQUEST"); !strings.Contains(err.Error(), "line 3") {
		t.Errorf("the mistake has no line: %v", err)
	}
	refused(t, second(p.api.Redefine(ctx, deskapi.Definition{Text: strings.Replace(def.Text, "salon.", "other.", 1)})), "INVALID_REQUEST")

	def.File.Hours[0].Value = []string{"9am-noon"}
	applied := must(p.api.Redefine(ctx, deskapi.Definition{File: def.File, Version: def.Version}))
	if len(applied.Uncovered) != 1 || applied.Uncovered[0].Booking.ID != b.ID {
		t.Errorf("uncovered: %+v", applied.Uncovered)
	}
	refused(t, second(p.api.Redefine(ctx, deskapi.Definition{Text: def.Text, Version: def.Version})), "CONFLICT changed")
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	p := newSalon(t)
	v := p.visitor()
	v.header.Set("Authorization", "bearer "+p.api.Token)
	for _, c := range []struct {
		method, path, body string
		status             int
		cause              string
	}{
		{"POST", "/bookings", `{"servise": "cut"}`, 400, "servise"},
		{"POST", "/bookings", `{"service": "cut", "start": "someday"}`, 400, "start: "},
		{"POST", "/bookings", `{"service": "cut"}`, 400, "needs its start"},
		{"POST", "/bookings", `{"service": "cut", "start": "fri 10:00", "guest": {"name": "A\nB"}}`, 400, "name"},
		{"GET", "/bookings?status=open", "", 400, "pending_host"},
		{"GET", "/bookings?limit=many", "", 400, "limit"},
		{"GET", "/waitlist?limit=501", "", 400, "limit"},
		{"GET", "/waitlist?cursor=next", "", 400, "cursor"},
		{"GET", "/bookings?search=%ff%00", "", 400, "search"},
		{"GET", "/bookings/%00", "", 404, "NOT_FOUND"},
		{"GET", "/slots?service=cut&to=2028-01-01", "", 400, "range_too_wide"},
		{"POST", "/contact-links", `{"name": "Sam", "meeting": {"title": "A\nB"}}`, 400, "title"},
		{"POST", "/contact-links", `{"name": "Sam", "meeting": {"title": "Dinner"}}`, 400, "a start"},
		{"PATCH", "/contact-links/%00", `{"renew": true}`, 404, "has expired"},
		{"PATCH", "/definition", "", 404, "no such route"},
	} {
		v.send(c.method, p.origin+deskapi.Prefix+c.path, c.body).says(c.status, c.cause)
	}
}
