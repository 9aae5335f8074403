package desk_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const parlour = `
name: The Parlour
timezone: Europe/Berlin
currency: EUR
hours: {mon-sat: ["09:00-18:00"]}
policies: {retention: P30D}
resources:
  - {id: ana, name: Ana, type: staff}
  - {id: ben, name: Ben, type: staff, hours: {mon-fri: ["09:00-16:00"]}}
  - {id: studio, name: Studio, type: room}
services:
  - {id: cut, name: Haircut, duration: 45m, step: 15m, price: 55, by: {ben: {price: 80}}, needs: [{any_of: [ana, ben], selectable: true}]}
  - {id: perm, name: Perm, duration: 45m, step: 15m, needs: [{any_of: [ana], selectable: true}]}
  - id: braids
    name: Braiding class
    duration: 1h
    seats: 8
    needs: [{any_of: [ana, ben], selectable: true}, {any_of: [studio]}]
    timetable: [{days: mon, at: "14:00", with: [ana, studio]}]
`

// anasMonday has one booking of each kind that an absence must deal with, by their guests' names.
func anasMonday(t *testing.T, s *sitetest.Site) (p *shop, ids map[string]string, inbox *mailtest.Server) {
	p, inbox = newShop(t, s, "parlour", parlour), mailtest.New(t, mailtest.Config{})
	check(t, p.Mail.Save(t.Context(), mail.Settings{Server: inbox.Address, From: "desk@example.com"}))
	ids = map[string]string{}
	write := func(name, service, with string, hour int, guest schcp.Guest) {
		guest.Name = name
		ids[name] = must(p.api.Book(t.Context(), deskapi.NewBooking{Service: service, Resource: with, Start: deskapi.At(monday(hour, 0)), Guest: guest})).ID
	}
	write("Mailed", "cut", "ana", 10, schcp.Guest{Email: "mailed@example.com"})
	write("Phoned", "cut", "ana", 11, schcp.Guest{Phone: "+49 30 5550111"})
	write("Seated", "braids", "", 14, schcp.Guest{Email: "seated@example.com"})
	write("Paid", "perm", "ana", 15, schcp.Guest{Email: "paid@example.com"})
	write("Late", "cut", "ana", 17, schcp.Guest{Email: "late@example.com", Phone: "+49 30 5550117"})
	must(p.api.Propose(t.Context(), ids["Paid"], deskapi.Proposal{Price: "90"}))
	must(p.Engine.Desk(p.Host("parlour")).MarkPaid(t.Context(), ids["Paid"], ""))
	ids["Signed"] = p.guest("Signed").book(p.origin, schcp.HoldRequest{Service: "cut", Resource: "ana", Start: monday(12, 0)}, schcp.ConfirmRequest{}).ID
	ids["Loyal"] = must(p.Engine.Guest(p.Host("parlour"), engine.Caller{Door: model.DoorPage, Guest: "page:loyal"}).Confirm(t.Context(), engine.Confirm{
		Ask:     &booking.Ask{Service: "cut", Resource: "ana", Start: monday(13, 0)},
		Details: model.Details{Contact: schcp.Guest{Name: "Loyal", Email: "loyal@example.com"}},
	})).ID
	p.Drain()
	inbox.Take()
	return p, ids, inbox
}

// outcomes sums results up, by the guests' names.
func outcomes(results deskapi.Results) string {
	var all, calls []string
	for _, r := range results.Results {
		name := "class"
		if r.Session == nil {
			name = r.Bookings[0].Guest.Name
		}
		all = append(all, name+" "+string(r.Outcome))
	}
	for _, call := range results.ToPhone {
		calls = append(calls, call.Guest.Name)
	}
	slices.Sort(all)
	return strings.Join(all, ", ") + "; phone " + strings.Join(calls, ", ")
}

func TestAnAbsenceDealsWithEachKindOfBooking(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		ctx := t.Context()
		p, ids, inbox := anasMonday(t, s)
		entry := must(p.guest("Waiting").at(p.origin).JoinWaitlist(ctx, schcp.WaitlistRequest{Service: "perm", From: monday(15, 0), To: monday(15, 45)}))
		absence := deskapi.Absence{
			Resource: "ana", Start: "today", Otherwise: deskapi.ActionHandOver, Message: "Ana is ill.", Preview: true,
			Steps: []deskapi.Step{{Action: deskapi.ActionCancel, BookingID: ids["Paid"]}},
		}
		const want = "Late refused, Loyal refused, Mailed handed_over, Paid cancelled, Phoned handed_over, Signed offered, class handed_over; phone Phoned, Signed, Loyal, Late"
		preview := must(p.api.Absent(ctx, absence))
		if got := outcomes(preview); got != want {
			t.Fatalf("the preview has %s", got)
		}
		for _, says := range []string{"was paid", "keeps its price of", "asked for Ana", "nobody else who does Haircut is at work", "{ben Ben} true"} {
			if text := fmt.Sprint(preview.Results); !strings.Contains(text, says) {
				t.Errorf("the preview does not say %q", says)
			}
		}
		if p.Drain(); len(inbox.Take()) > 0 || must(p.api.Booking(ctx, ids["Mailed"])).Resources[0].ID != "ana" {
			t.Fatal("the preview changed something")
		}

		absence.Preview = false
		done := must(p.api.Absent(ctx, absence))
		if got := outcomes(done); got != want {
			t.Fatalf("it came to %s", got)
		}
		if b := must(p.api.Booking(ctx, ids["Mailed"])); b.Resources[0].ID != "ben" || b.Total.Minor != 5500 || !b.Start.Equal(monday(10, 0)) {
			t.Errorf("the booking that was handed over is %+v", b.Terms)
		}
		if b := must(p.api.Booking(ctx, ids["Signed"])); b.Resources[0].ID != "ana" || b.Proposal.Resources[0].ID != "ben" || b.Proposal.Total.Minor != 5500 {
			t.Errorf("the signed booking is %+v, with the offer %+v", b.Terms, b.Proposal)
		}
		p.Drain()
		letters := inbox.Take()
		if text := fmt.Sprint(letters); len(letters) != 3 || strings.Count(text, "Ben instead of Ana") < 2 {
			t.Errorf("%d letters went out: %s", len(letters), text)
		}
		for _, letter := range letters {
			if !strings.Contains(letter.Text, "Ana is ill.") {
				t.Errorf("a letter lacks the message: %s", letter.Text)
			}
		}
		if got := must(p.Engine.Desk(p.Host("parlour")).Holds(ctx, monday(9, 0), monday(18, 0))); len(got) > 0 {
			t.Errorf("the waitlist's entry %s was offered %v", entry.ID, got[0].Start)
		}
		refused(t, second(p.api.Book(ctx, deskapi.NewBooking{Service: "perm", Start: "today 15:00", Guest: schcp.Guest{Name: "New"}})), "SLOT_UNAVAILABLE")

		again := must(p.api.Absent(ctx, absence))
		if p.Drain(); len(inbox.Take()) > 0 || again.TimeOff.ID != done.TimeOff.ID || slices.ContainsFunc(again.Results, func(r deskapi.Result) bool { return r.Outcome.Changes() }) {
			t.Errorf("sending it again came to %s", outcomes(again))
		}
	})
}

func TestStepsAreTakenOneByOneAndOnce(t *testing.T) {
	t.Parallel()
	p, ctx := newSalon(t), t.Context()
	first, other := p.writeDown("First", "cut", "ana", monday(11, 0)), p.writeDown("Other", "cut", "cleo", monday(11, 0))
	stale, seat := p.writeDown("Stale", "cut", "ana", monday(13, 0)), p.writeDown("Seat", "class", "", monday(10, 30))
	asked := p.guest("Asked").book(p.origin, schcp.HoldRequest{Service: "colour", Start: monday(15, 0)}, schcp.ConfirmRequest{})
	steps := deskapi.Steps{Preview: true, Steps: []deskapi.Step{
		{Action: deskapi.ActionHandOver, BookingID: first.ID, Revision: first.Revision, To: "ben"},
		{Action: deskapi.ActionHandOver, BookingID: other.ID, To: "ben"},
		{Action: deskapi.ActionHandOver, BookingID: seat.ID, To: "ben"},
		{Action: deskapi.ActionCancel, BookingID: stale.ID, Revision: stale.Revision + 1},
		{Action: deskapi.ActionApprove, BookingID: asked.ID},
	}}
	for i, want := range []string{
		"Asked approved, First handed_over, Other refused, Seat refused, Stale refused; phone First, Asked",
		"Asked approved, First handed_over, Other refused, Seat refused, Stale refused; phone First, Asked",
		"Asked already, First already, Other refused, Seat refused, Stale refused; phone First, Asked",
	} {
		steps.Preview = i == 0
		results := must(p.api.TakeSteps(ctx, steps))
		if got, why := outcomes(results), results.Results[1].Text; got != want || !strings.Contains(why, "Ben is not free then") {
			t.Errorf("call %d came to %s, and said %q", i+1, got, why)
		}
	}
	sam := p.guest("Sam")
	signed := sam.book(p.origin, schcp.HoldRequest{Service: "cut", Resource: "ana", Start: monday(24+11, 0)}, schcp.ConfirmRequest{})
	must(p.api.TakeSteps(ctx, deskapi.Steps{Steps: []deskapi.Step{{Action: deskapi.ActionHandOver, BookingID: signed.ID, From: "ana"}}}))
	offer := must(sam.at(p.origin).Booking(ctx, signed.ID)).HostProposal()
	if got := must(sam.signing(p.origin, *offer).AcceptChange(ctx, *offer)); got.Resource != "ben" || got.Status != schcp.StatusConfirmed {
		t.Errorf("once its guest accepts the colleague, the booking is %+v", got.Booking)
	}
	for _, bad := range [][]deskapi.Step{
		nil, {{Action: "burn", BookingID: first.ID}}, {{Action: deskapi.ActionCancel}}, {{Action: deskapi.ActionHandOver, BookingID: first.ID}},
		{{Action: deskapi.ActionCancel, BookingID: first.ID}, {Action: deskapi.ActionApprove, BookingID: first.ID}},
	} {
		refused(t, second(p.api.TakeSteps(ctx, deskapi.Steps{Steps: bad})), "INVALID_REQUEST")
	}
	refused(t, second(p.api.Absent(ctx, deskapi.Absence{Resource: "nobody", Start: "today"})), "INVALID_REQUEST")

	cleo := p.member("Cleo", role.Staff, "cleo")
	mine := must(cleo.api.TakeSteps(ctx, deskapi.Steps{Steps: []deskapi.Step{
		{Action: deskapi.ActionHandOver, BookingID: other.ID, To: "ana"}, {Action: deskapi.ActionLeave, BookingID: stale.ID},
		{Action: deskapi.ActionCancel, Session: seat.Session},
	}}))
	for i, r := range mine.Results {
		if r.Outcome != deskapi.OutcomeRefused || i > 0 && len(r.Bookings) > 0 {
			t.Errorf("beyond their own column, staff got %+v", r)
		}
	}

	_, call := p.assistant()
	call("change_several", `{"steps":[{"action":"cancel","booking_id":"`+stale.ID+`"}],"preview":true}`, "It will be cancelled", "Nothing is changed yet", "to_phone")
	call("cover_absence", `{"resource":"ana","start":"today","otherwise":"cancel"}`, `"outcome":"cancelled"`, "Stale", "time_off_id")
	call("cover_absence", `{"resource":"studio","start":"today","otherwise":"cancel"}`, "The class is cancelled", "Seat")
}

// form is what the page's button with these words would send, with every box ticked.
func (r reply) form(button string, typed ...string) url.Values {
	r.t.Helper()
	found := formtest.Find(must(html.Parse(strings.NewReader(r.body))), button, "button")
	if found == nil {
		r.t.Fatalf("%s has no button %q:\n%s", r.Request.URL, button, r.main())
	}
	return formtest.Fill(found, typed...).Values
}

func TestOneScreenDealsWithTheDayOfSomeoneWhoIsIll(t *testing.T) {
	t.Parallel()
	p, ids, _ := anasMonday(t, sitetest.New(t))
	owner, page := p.owner(), p.origin+"/desk/away"
	shown := owner.get(page+"?resource=ana").says(200, "It will be handed to Ben.", "Hand to Ben (not at work then)", "You would have to phone 5 guests")
	owner.send("POST", page, shown.form("Block the time", "resource", "ben").Encode()).says(409, "Nothing is changed yet")

	form := shown.form("Block the time", "booking "+ids["Loyal"]+" 1", "hand_over ben").Encode()
	p.writeDown("Meanwhile", "perm", "ana", monday(16, 0))
	report := owner.send("POST", page, form).says(200, "Ana is blocked", "Phone 5 guests", "tel:+49305550111", "Meanwhile", "The guest asked for Ana.", "Handed over: 4")
	if again := owner.send("POST", page, form).says(200, "Handed over: 4"); again.Request.URL.Path != report.Request.URL.Path {
		t.Error("the same form led to another report")
	}
	if off := must(p.Engine.Desk(p.Host("parlour")).Blocks(t.Context(), monday(9, 0), monday(18, 0))); len(off) != 1 {
		t.Errorf("the time is blocked %d times", len(off))
	}
	link := `href="` + report.Request.URL.Path + `"`
	owner.get(p.origin+"/desk").says(200, link, "See the 5 guests to phone")
	owner.get(p.origin + "/desk?date=2027-03-02").says(200).hides(link)
	owner.get(p.origin+"/desk/time-off").says(200, link, "The absence of Ana")
	owner.get(p.origin+"/desk?resource=ana").says(200, "lane0 lanes1").hides(" lanes2")
	owner.get(page+"?resource=studio").says(200, "Choose who is away").hides(">Studio<")
	p.Pass(25 * time.Hour)
	owner.get(p.origin + "/desk/time-off").says(200).hides(link)
	owner.get(report.Request.URL.String()).says(404, "kept for a day")
}

func TestEachMarkOfTheListCanBeUndone(t *testing.T) {
	t.Parallel()
	p, ids, inbox := anasMonday(t, sitetest.New(t))
	p.Pass(65 * time.Minute)
	owner, page := p.owner(), p.origin+"/desk?resource=ana"
	press := func(button string) reply { return owner.send("POST", page, owner.get(page).form(button).Encode()) }
	press("Check in").says(200, "Checked in")
	press("Undo check-in").says(200).hides("Checked in")
	owner.get(p.origin+"/desk/bookings/"+ids["Mailed"]).says(200, "Checked in</div><small>By ", "The check-in was undone</div><small>By ")
	if b := must(p.api.Booking(t.Context(), ids["Mailed"])); b.Revision != 1 || len(b.History) != 1 || len(b.CheckIns) != 2 {
		t.Errorf("check-ins left revision %d, the history %v and %v", b.Revision, b.History, b.CheckIns)
	}
	press("No-show").says(200, "Undo no-show")
	press("Undo no-show").says(200).hides("Undo no-show")
	press("Mark paid").says(200)
	if b := must(p.api.Booking(t.Context(), ids["Mailed"])); b.Status != schcp.StatusConfirmed || b.Payment == nil {
		t.Errorf("the booking is %s, with the payment %v", b.Status, b.Payment)
	}
	press("Undo paid").says(200)
	if p.Drain(); len(inbox.Take()) > 0 || must(p.api.Booking(t.Context(), ids["Mailed"])).Payment != nil {
		t.Error("marking mailed the guest, or was not undone")
	}
	walkin := deskapi.NewBooking{Service: "perm", Start: "now", End: "10:30", Guest: schcp.Guest{Name: "Walk-in"}}
	refused(t, second(p.api.Book(t.Context(), walkin)), "SLOT_UNAVAILABLE")
	press("No-show")
	must(p.api.Book(t.Context(), walkin))
	press("Undo no-show").says(409, "no longer free")
}

func TestADroppedBookingMovesOnlyAsShown(t *testing.T) {
	t.Parallel()
	p, ids, _ := anasMonday(t, sitetest.New(t))
	owner := p.owner()
	drop := func(name, query string) string {
		return p.origin + "/desk/bookings/" + ids[name] + "/drop?date=2027-03-01&from=ana&" + query
	}
	owner.get(drop("Mailed", "time=11:00")).says(200, "It cannot go there").hides("Move it")
	owner.get(drop("Paid", "resource=ben")).says(200, "Ben cannot take the place of Ana in Perm")
	owner.get(drop("Signed", "time=16:00")).says(200, "The guest must accept this", "Send the offer", "Nobody would tell them")
	owner.get(drop("Loyal", "resource=ben")).says(200, "The guest asked for Ana")
	owner.get(drop("Mailed", "end=11:00")).says(200, "10:00–11:00")

	address := drop("Mailed", "time=16:15&resource=ben")
	shown := owner.get(address).says(200, "16:15–17:00", "instead of Ana", "€80", "outside the hours of Ben", "They would get an e-mail")
	owner.send("POST", address, shown.form("Move it", "shown", "something else").Encode()).says(409, "Nothing is moved yet")
	for range 2 {
		owner.send("POST", address, shown.form("Move it").Encode()).says(200, "Moved.", "An e-mail is on its way")
	}
	if b := must(p.api.Booking(t.Context(), ids["Mailed"])); b.Revision != 2 || !b.Start.Equal(monday(16, 15)) {
		t.Errorf("it is at %v, in revision %d", b.Start, b.Revision)
	}
	owner.get(p.origin+"/desk/new?date=2027-03-01&resource=ben&time=09:30").says(200, `value="09:30" checked`)
	owner.get(p.origin+"/desk/new?date=2027-03-01&resource=ben&time=19:00").says(200, `value="other" checked`, "19:00–19:45")
	owner.get(p.origin+"/desk/bookings/"+ids["Mailed"]).says(200, "It was Mon 1 Mar, 10:00–10:45 · Ana")

	must(p.api.Propose(t.Context(), ids["Loyal"], deskapi.Proposal{Resource: "ana", Start: "today 10:00"}))
	address = drop("Loyal", "resource=ben")
	owner.send("POST", address, owner.get(address).says(200, "The guest asked for Ana").form("Move it").Encode()).says(200, "Moved.")
	owner.get(p.origin+"/desk/away?resource=ben").says(200, "Loyal").hides("asked for Ben")
}

func TestAClickOnAGapStartsWithAServiceThatFits(t *testing.T) {
	t.Parallel()
	p := newSalon(t)
	p.writeDown("Next", "cut", "ana", monday(11, 0))
	owner, click := p.owner(), p.origin+"/desk/new?date=2027-03-01&resource=ana&time="
	owner.get(click+"10:15").says(200, `value="cut" selected`).hides("cannot start")
	owner.get(click+"10:30").says(200, `value="trim" selected`, "10:30–11:00").hides("cannot start")
	owner.get(click+"10:45").says(200, "Haircut cannot start at 10:45.")
	owner.get(p.origin+"/desk").says(200, "<span>11:00–11:45 · Haircut</span>")
}

func TestTheFirstMailAboutABookingSaysWhatItWas(t *testing.T) {
	t.Parallel()
	p := newShop(t, sitetest.New(t), "rose", strings.Replace(movingShop, "name: Ana,", "name: Ana, email: ana@example.com,", 1))
	ctx, inbox := t.Context(), mailtest.New(t, mailtest.Config{})
	must(p.api.Book(ctx, deskapi.NewBooking{Service: "cut", Resource: "ana", Start: "2027-03-03 15:00", Guest: schcp.Guest{Name: "Kim Off", Email: "kim@example.com"}}))
	check(t, p.Mail.Save(ctx, mail.Settings{Server: inbox.Address, From: "desk@example.com"}))
	p.runImport(p.uploadImport(oldSystem))
	for name, was := range map[string]string{"Sam Lee": "2 March", "Kim Off": "3 March"} {
		b := must(p.api.Bookings(ctx, deskapi.Query{Search: name})).Bookings[0]
		must(p.api.Propose(ctx, b.ID, deskapi.Proposal{Resource: "rose", Start: deskapi.At(b.Start.AddDate(0, 0, 7))}))
		p.Drain()
		got := map[string]string{}
		for _, letter := range inbox.Take() {
			got[letter.To[0]] = letter.Subject + "\n" + letter.Text
		}
		if text := got["ana@example.com"]; !strings.Contains(text, "No longer yours") || !strings.Contains(text, was) {
			t.Errorf("of %s, Ana got %q", name, text)
		}
		if text := got[b.Guest.Email]; !strings.Contains(text, "Instead of") || !strings.Contains(text, was) {
			t.Errorf("%s got %q", name, text)
		}
	}
}
