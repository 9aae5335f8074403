package desk_test

import (
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const hair = `
name: Maison Rose
timezone: Europe/Berlin
currency: EUR
hours: {mon-sat: "09:00-18:00"}
policies:
  retention: P365D
  cancellation: {notice: 24h, terms: Late cancellations are charged half.}
resources:
  - {id: rose, name: Rose, type: staff}
  - {id: ana, name: Ana, type: staff}
  - {id: ben, name: Ben, type: staff, max_per_day: 1}
  - {id: basins, name: Colour stations, type: equipment, capacity: 2}
services:
  - id: cut
    name: Haircut
    duration: 45m
    price: 70
    horizon: 30d
    needs: [{any_of: [rose, ana, ben], selectable: true}]
    by: {rose: {price: 95}, ben: {price: 45, duration: 1h}}
    addons: [{id: gloss, name: Gloss, duration: 15m, price: 25}]
  - id: colour
    name: Colour
    duration: 105m
    price: 130
    needs: [{any_of: [rose, ana], selectable: true, during: [0m-30m, 65m-105m]}, {any_of: [basins]}]
    questions: [{id: patch, label: "Have you had a patch test?", type: yes_no, required: true}, {id: shade, label: Shade}]
  - {id: advice, name: Advice, duration: 30m, unlisted: true, needs: [{any_of: [rose]}], channel: {type: virtual, join_url: "https://video.example/rose"}}
`

const restaurant = `
name: Luigi's
timezone: Europe/Berlin
hours: {daily: "17:00-23:30"}
policies: {retention: P30D}
resources:
  - {id: t3, name: Table 3, capacity: 6}
  - {id: t4, name: Table 4, capacity: 4}
  - {id: t5, name: Table 5, capacity: 4}
  - {id: t45, name: Tables 4 and 5, capacity: 8, joins: [t4, t5]}
services:
  - id: dinner
    name: Dinner
    duration: 150m
    duration_by_party: {1-2: 90m, 3-6: 2h}
    pacing: {people: 12, per: 15m}
    needs: [{any_of: [t3, t4, t5, t45]}]
    questions: [{id: allergies, label: Allergies}]
`

var kim = schcp.Guest{Name: "Kim"}

func termsOf(t deskapi.Terms) string {
	return fmt.Sprintf("%s %s-%s%s %s", t.Service.Name, t.Start.Format("2 Jan 15:04"), t.End.Format("15:04"), ids(t.Resources), t.Total.Amount())
}

func TestLevelsAddonsAndABookingsOwnTerms(t *testing.T) {
	t.Parallel()
	p, ctx := newShop(t, sitetest.New(t), "hair", hair), t.Context()
	menu := must(p.api.Host(ctx)).Services
	if ben := menu[0].Levels[2]; ben.Price.Amount() != "45.00" || time.Duration(ben.Duration) != time.Hour || menu[0].Addons[0].ID != "gloss" || !menu[2].Unlisted {
		t.Errorf("the menu is %+v", menu)
	}
	b := must(p.api.Book(ctx, deskapi.NewBooking{Service: "cut", Start: "tue 10:00", Resource: "rose", Addons: []string{"gloss"}, Guest: kim}))
	want(t, termsOf(b.Terms), "Haircut + Gloss 2 Mar 10:00-11:00 rose 120.00")
	want(t, must(post[deskapi.Preview](p, "/bookings/"+b.ID+"/preview", deskapi.Proposal{Resource: "ben"})).Difference,
		"It would last 1h15m instead of 1h. The price would be 70.00 EUR instead of 120.00 EUR.")
	want(t, termsOf(must(p.api.Propose(ctx, b.ID, deskapi.Proposal{Addons: &[]string{}})).Terms), "Haircut 2 Mar 10:00-10:45 rose 95.00")
	want(t, termsOf(must(p.api.Propose(ctx, b.ID, deskapi.Proposal{End: "11:10", Price: "80"})).Terms), "Haircut 2 Mar 10:00-11:10 rose 80.00")
	want(t, termsOf(must(p.api.Propose(ctx, b.ID, deskapi.Proposal{Start: "14:00"})).Terms), "Haircut 2 Mar 14:00-15:10 rose 80.00")

	own := deskapi.NewBooking{Service: "cut", Start: "wed 10:00", End: "10:20", Price: "free", Resource: "ben", Guest: kim}
	want(t, termsOf(must(p.api.Book(ctx, own)).Terms), "Haircut 3 Mar 10:00-10:20 ben 0.00")
	own.Start, own.End, own.Price = "wed 12:00", "", "a lot"
	refused(t, second(p.api.Book(ctx, own)), "INVALID_REQUEST")
	own.Price = ""
	wantWarnings(t, must(p.api.Book(ctx, own)), "over_limit: This is over your limit, under which no more bookings are taken that day.")

	last := func(addons ...string) string {
		slots := must(p.api.Slots(ctx, deskapi.SlotQuery{Service: "cut", Resource: "ana", From: "thu", To: "thu", Addons: &addons}))
		return slots[0].End.Format("15:04")
	}
	want(t, last()+" "+last("gloss"), "09:45 10:00")

	_, call := p.assistant()
	call("agenda", `{}`, `"ben":"1h, 45.00 EUR"`, `"gloss":"Gloss, 15m, 25.00 EUR"`)
	call("counter", `{"booking_id":"`+b.ID+`","resource":"ana"}`, "Nothing is changed yet", "70.00 EUR instead of 80.00 EUR")
	call("counter", `{"booking_id":"`+b.ID+`","resource":"ana","accept_difference":true}`, `"revision":5`, `"price":"70.00 EUR"`)

	v, move := p.owner(), p.origin+"/desk/bookings/"+b.ID+"/move"
	form := []string{"do", "propose", "date", "2027-03-02", "start", "14:00", "addon", "gloss"}
	const difference = "It would last 1h instead of 45m. The price would be 95.00 EUR instead of 70.00 EUR."
	v.post(move, form...).says(409, "The price would be €95 instead of €70.", "Ben · 1 hour · €45")
	v.post(move, append(form, "agreed", difference)...).says(200, "Haircut + Gloss", "€95")
}

func (p *shop) dates(id string) string {
	var dates []string
	for _, b := range get[deskapi.Bookings](p, "/bookings/"+id+"/series").Bookings {
		if b.Status.Live() {
			dates = append(dates, b.Start.Format("2 Jan 15:04-07"))
		}
	}
	return strings.Join(dates, ", ")
}

func TestARepeatKeepsItsLocalTimeAcrossAClockChange(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p, ctx := newShop(t, s, "hair", hair), t.Context()
		must(p.api.Block(ctx, deskapi.NewTimeOff{Start: "2027-03-30"}))
		ask := deskapi.NewBooking{Service: "cut", Start: "2027-03-16 10:00", Resource: "ana", Price: "60", Guest: kim, Repeat: &deskapi.Repeat{Times: 5}}
		var free []bool
		for _, date := range must(post[deskapi.Preview](p, "/bookings/preview", ask)).Later {
			free = append(free, date.Refusal == nil)
		}
		want(t, fmt.Sprint(free), "[true false true true]")
		refused(t, second(p.api.Book(ctx, ask)), "SLOT_UNAVAILABLE")
		want(t, seats(p.bookings()), "")

		ask.Repeat.Skip = []deskapi.Time{"2027-03-30"}
		b := must(p.api.Book(ctx, ask))
		want(t, p.dates(b.ID), "16 Mar 10:00+01, 23 Mar 10:00+01, 6 Apr 10:00+02, 13 Apr 10:00+02")
		want(t, termsOf(must(p.api.Booking(ctx, b.Series[3])).Terms), "Haircut 13 Apr 10:00-10:45 ana 60.00")

		onward := deskapi.Proposal{Start: "2027-03-24 15:00", Onward: true}
		preview := must(post[deskapi.Preview](p, "/bookings/"+b.Series[1]+"/preview", onward))
		want(t, termsOf(*preview.Later[1].Terms), "Haircut 14 Apr 15:00-15:45 ana 60.00")
		want(t, p.dates(b.ID), "16 Mar 10:00+01, 23 Mar 10:00+01, 6 Apr 10:00+02, 13 Apr 10:00+02")
		must(p.api.Propose(ctx, b.Series[1], onward))
		must(p.api.Propose(ctx, b.Series[2], deskapi.Proposal{Start: "16:00"}))
		want(t, p.dates(b.ID), "16 Mar 10:00+01, 24 Mar 15:00+01, 7 Apr 16:00+02, 14 Apr 15:00+02")
		must(p.api.Act(ctx, b.Series[2], "cancel", deskapi.Cancellation{Onward: true}))
		must(p.api.Cancel(ctx, b.ID, deskapi.Words{}))
		want(t, p.dates(b.ID), "24 Mar 15:00+01")
	})
}

func TestARepeatShowsTheDatesThatAreNotFreeFirst(t *testing.T) {
	t.Parallel()
	p := newShop(t, sitetest.New(t), "hair", hair)
	must(p.api.Block(t.Context(), deskapi.NewTimeOff{Start: "2027-03-09"}))
	v, form := p.owner(), []string{"do", "book", "service", "cut", "date", "2027-03-02", "start", "10:30", "name", "Kim", "every", "1", "times", "3"}
	v.post(p.origin+"/desk/new", form...).says(409, "Tue 9 Mar, 10:30 is left out", `name="skip" value="2027-03-09T10:30:00+01:00"`)
	page := v.post(p.origin+"/desk/new", append(form, "skip", "2027-03-09T10:30:00+01:00")...).says(200, "Booked 2 dates", "Tue 16 Mar").Request.URL.String()
	v.post(page+"/move", "do", "propose", "date", "2027-03-03", "start", "12:00", "onward", "yes").says(200, "with its later dates", "Wed 17 Mar, 12:00")
	id := path.Base(page)
	v.post(page, "do", "cancel", "id", id, "onward", "yes").says(200, "Cancelled, with its later dates")
	want(t, p.dates(id), "")

	_, call := p.assistant()
	const ask = `{"request_id":"1","service":"cut","start":"tue 10:30","guest":{"name":"Lee"},"repeat":{"times":3`
	call("book_for_guest", ask+`}}`, "Nothing is booked", `"start":"2027-03-09T10:30:00+01:00","not_free"`)
	for range 2 {
		call("book_for_guest", ask+`,"skip":["2027-03-09"]}}`, `"dates_in_repeat":2`)
	}
}

func TestABookingShowsWhatItsGuestSaid(t *testing.T) {
	t.Parallel()
	p, ctx := newShop(t, sitetest.New(t), "hair", hair), t.Context()
	v, desk := p.owner(), p.origin+"/desk"
	ask := deskapi.NewBooking{Service: "colour", Start: "today 10:45", Resource: "rose", Guest: kim, For: "=Mia", Replies: map[string]string{"patch": "perhaps"}}
	refused(t, second(p.api.Book(ctx, ask)), "INVALID_REQUEST")
	ask.Replies, ask.OutsideHours = map[string]string{"shade": "Red\n=1+1"}, true
	b := must(p.api.Book(ctx, ask))
	v.get(desk+"/bookings/"+b.ID).says(200, "=Mia (booked by Kim)", "Red\n=1+1", "No reply was given", "charged half")
	v.get(desk+"/bookings?q=mia").says(200, "=Mia (booked by Kim)")
	v.get(desk).says(200, "10:45–11:15 · =Mia", "11:15–11:50 · Free gap", "11:50–12:30 · =Mia", "10:45–12:30 · =Mia")
	v.get(desk+"/bookings/"+p.writeDown("Lee", "advice", "", monday(15, 0)).ID).says(200, "https://video.example/rose")

	sam := p.guest("Sam")
	late := sam.book(p.origin, schcp.HoldRequest{Service: "cut", Start: monday(16, 30)}, schcp.ConfirmRequest{})
	mandate := must(schcp.SignMandate(sam.person, agent.ForCancelling(sam.agent.Public(), late.Offer, p.Clock.Now())))
	must(sam.at(p.origin).Under(mandate).Cancel(ctx, late.ID, schcp.CancelRequest{}))
	v.get(desk+"/bookings").says(200, "Cancelled late")
	v.get(desk+"/bookings.csv").says(200, ",'=Mia,\"Shade: Red\r\n'=1+1\",\r\n", ",,,yes\r\n")
}

func TestAGapIsFreeOnlyWhereNothingIsSoldInIt(t *testing.T) {
	t.Parallel()
	p, ctx := newShop(t, sitetest.New(t), "hair", hair), t.Context()
	v := p.owner()
	must(p.api.Book(ctx, deskapi.NewBooking{Service: "colour", Start: "today 10:45", Resource: "rose", Guest: kim, OutsideHours: true}))
	must(p.api.Book(ctx, deskapi.NewBooking{Service: "cut", Start: "today 11:25", End: "11:40", Resource: "rose", Guest: kim, OutsideHours: true}))
	v.get(p.origin+"/desk").says(200, "11:15–11:25 · Free gap", "11:40–11:50 · Free gap").hides("11:15–11:50")
}

func TestTheDeskFillsInAndCorrectsReplies(t *testing.T) {
	t.Parallel()
	p, ctx := newShop(t, sitetest.New(t), "hair", hair), t.Context()
	b := p.guest("Sam").book(p.origin, schcp.HoldRequest{Service: "colour", Start: monday(14, 0)}, schcp.ConfirmRequest{})
	v, page := p.owner(), p.origin+"/desk/bookings/"+b.ID
	v.get(page).says(200, "No reply was given", "Save the replies")
	v.post(page, "do", "replies", "id", b.ID, "replies.patch", "perhaps", "replies.shade", "Copper").says(400, "yes or no", "Copper")
	v.post(page, "do", "replies", "id", b.ID, "replies.patch", "no", "replies.shade", "Copper").
		says(200, "The replies are saved", "Copper", "Details changed").hides("No reply was given")

	set := func(id, text string) (deskapi.Booking, error) {
		return p.api.Act(ctx, b.ID, "replies", deskapi.Replies{Replies: map[string]string{id: text}})
	}
	if got := must(set("patch", "Yes")).Replies; len(got) != 2 || got[0].Text != "yes" || got[1].Text != "Copper" {
		t.Errorf("after one is corrected, the replies are %v", got)
	}
	if got := must(set("patch", "")); len(got.Replies) != 1 || len(got.Unanswered) != 1 {
		t.Errorf("after one is removed, the replies are %v, and %v lack one", got.Replies, got.Unanswered)
	}
	refused(t, second(set("height", "Tall")), "INVALID_REQUEST")
}

func TestAJoinedTableIsDrawnOnItsHalvesAndPacingCanBeExceeded(t *testing.T) {
	t.Parallel()
	p, ctx := newShop(t, sitetest.New(t), "luigis", restaurant), t.Context()
	v := p.owner()
	eight := must(p.api.Book(ctx, deskapi.NewBooking{Service: "dinner", Start: "19:00", PartySize: 8, Guest: kim}))
	wantWarnings(t, eight, "")
	if drawn := strings.Count(v.get(p.origin+"/desk").body, "Kim · Tables 4 and 5 · Dinner for 8"); drawn != 2 {
		t.Errorf("it is drawn on %d halves", drawn)
	}
	form := []string{"service", "dinner", "party", "5", "date", "2027-03-01", "start", "other", "time", "19:00", "name", "Lee"}
	v.post(p.origin+"/desk/new", append(form, "show", "")...).says(200, "19:00–21:00 · Table 3", "over your limit")
	v.post(p.origin+"/desk/new", append(form, "do", "book")...).says(200, "Booked", "over your limit")
	off := must(p.api.Block(ctx, deskapi.NewTimeOff{Start: "today", Resources: []string{"t5"}}))
	want(t, seats(off.Clashes), "Kim confirmed Mon 19:00 t45")
}

func TestASalonAStudioAndARestaurantInABrowser(t *testing.T) {
	t.Parallel()
	s, b := sitetest.New(t), browsertest.New(t)
	enter := func(name, file string) *shop {
		p := newShop(t, s, name, file)
		b.Open(p.link())
		b.Click("Open the desk")
		return p
	}
	p := enter("hair", hair)
	b.Use(browsertest.Ways[0])
	must(p.api.Book(t.Context(), deskapi.NewBooking{Service: "colour", Start: "tue 09:00", Resource: "rose", Guest: kim, For: "Mia"}))
	must(p.api.Block(t.Context(), deskapi.NewTimeOff{Start: "2027-03-09"}))
	b.Open(p.origin + "/desk/new?date=2027-03-02")
	b.Choose("With", "Ana · 45 min · €70")
	b.Press("Gloss · 15 min · €25")
	b.Press("10:30")
	b.Type("Guest's name", "Noor")
	b.Choose("Repeat", "Every week")
	b.See("10:30–11:30 · Ana · €95", "Tue 9 Mar, 10:30 is left out")
	b.Look("salon-new")
	b.Press("Book it")
	b.See("Booked 3 dates")
	b.Look("salon-booking")
	b.Press("Move")
	b.Choose("With", "Rose · 45 min · €95")
	b.Press("12:00")
	b.Press("Move its later dates in the same way")
	b.See("€120 instead of €95")
	b.Look("salon-move")
	b.Open(p.origin + "/desk?date=2027-03-02")
	b.Look("salon-day")

	p = enter("studio", yoga+"overrides: {2027-03-12: []}\n")
	p.seat("Sam Okafor", monday(18, 0))
	b.Open(p.origin + "/desk" + vinyasa(monday(18, 0)).Path())
	b.Type("Guest's name", "Kim")
	b.Type("What hurts?", "My left knee")
	b.Press("Add the seat")
	b.Press("Check in")
	b.See("1 person has arrived")
	b.Look("studio-roster")
	b.Press("Change time, teacher or room")
	b.Choose("Teacher", "Ben")
	b.See("Must accept")
	b.Look("studio-change")
	b.Press("Change it for everyone")
	b.See("Yet to accept")
	b.Look("studio-changed")
	b.Open(p.origin + "/desk?view=week")
	b.Look("studio-week")
	b.Open(p.origin + "/desk" + vinyasa(thursday).Path() + "/change?date=2027-03-12&time=18:00")
	b.See("hours leave no time for this class")
	b.Look("studio-closed-date")

	p = enter("luigis", restaurant)
	must(p.api.Book(t.Context(), deskapi.NewBooking{Service: "dinner", Start: "19:00", PartySize: 8, Guest: kim}))
	b.Open(p.origin + "/desk/new?party=5")
	b.Look("restaurant-new")
	b.Open(p.origin + "/desk")
	b.See("8 people", "Dinner · Tables 4 and 5")
	b.Look("restaurant-day")
}
