package keyapp_test

import (
	"context"
	"html"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// runInBackground does what "pencil me" does between requests, until the test ends.
func (p *user) runInBackground() {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { p.Guest.Run(ctx) })
	p.t.Cleanup(func() {
		stop()
		running.Wait()
	})
}

func TestABookingIsMovedRepeatedAndCancelledInChromium(t *testing.T) {
	w := newWorld(t)
	b, noor, desk := newBrowser(t), w.person("Noor Haddad"), w.desk("salon")
	first := noor.order(w.salon, schcp.HoldRequest{Service: "cut", Start: tuesday.Add(7 * day)})
	// Her limits would allow all of this, but a browser's cookie is no yes.
	noor.allowCuts(10)
	noor.runInBackground()
	noor.open(b)
	const title = "Haircut at Queen Street Salon"

	b.Click("Calendar")
	b.Look("agenda")
	b.Click(title)
	b.See("Confirmed", "Tuesday 9 March 2027, 10:00 to 10:45", "CA$55", "Receipt")
	b.Look("booking")
	b.Click("Move")
	b.Look("move")
	b.Click("Later")
	b.Click("11:00")
	b.See("Saturday 13 March 2027, 11:00 to 11:45", "instead of Tuesday 9 March")
	b.Click("Approve" + withPasskey)
	b.Await("The booking is changed.")
	b.Click(title)

	must(desk.Propose(t.Context(), first.ID, deskapi.Proposal{Start: "2027-03-13 15:00", Message: "Marcus is at a wedding"}))(t)
	b.Click("Inbox")
	b.See("suggests a change", "15:00 to 15:45", "Marcus is at a wedding")
	b.Look("proposal-inbox")
	b.Click("Answer")
	b.See("Change suggested", "It stays booked as it is")
	b.Look("proposal")
	b.Click("Review and accept")
	b.Click("Approve" + withPasskey)
	b.Await("The booking is changed.")
	b.Click(title)

	b.Click("Book again")
	b.Toggle("Another time")
	b.Fill("Start", "2027-03-20T03:00")
	b.Click("Review")
	b.See("They refused that")
	if typed := b.Value("Start"); typed != "2027-03-20T03:00" {
		t.Errorf("the time that was typed is now %q", typed)
	}
	b.Click("09:00")
	b.See(`I book "Haircut" with "Marcus"`, "Sunday 14 March 2027, 09:00")
	b.Click("Approve" + withPasskey)
	b.Await("It is booked")
	b.Click(title)

	b.Toggle("Cancel")
	b.Fill("Tell them why", "Booked one too many")
	b.Click("Review the cancellation")
	b.Click("Approve" + withPasskey)
	b.Await("The booking is cancelled.")
	must(desk.Cancel(t.Context(), first.ID, deskapi.Words{Message: "Marcus is ill"}))(t)
	b.Click("Inbox")
	b.See(`"Queen Street Salon" cancelled it.`, "Marcus is ill")
	b.Look("news")
	b.Click("Got it")
	b.See("Nothing waits for you")
	cancelled := must(desk.Bookings(t.Context(), deskapi.Query{Statuses: []schcp.Status{schcp.StatusCancelled}}))(t).Bookings
	if len(cancelled) != 2 || cancelled[1].Refusal.Message != "Booked one too many" {
		t.Errorf("the salon has %+v", cancelled)
	}
}

func TestAMeetingIsRunFromItsPageInChromium(t *testing.T) {
	x := newPlay(t)
	b, ctx, noor, sam := newBrowser(t), t.Context(), x.noor, x.friend("Sam Okafor")
	x.day = tuesday.Add(7 * day)
	_, bookings := x.arrange(noor, sam)
	sign := func() {
		_, consent, err := sam.Owner.ReviewInvitation(ctx, bookings[1].id)
		sam.Do(consent, err)
	}
	check(t, sam.Owner.DraftCounter(ctx, bookings[1].id, person.Counter{Start: tuesday.Add(8 * day), Message: "Wednesday is better"}))
	sign()
	noor.runInBackground()
	noor.open(b)

	b.Click("Inbox")
	b.See("Sam suggests a change", "Wednesday is better")
	b.Click("Answer")
	b.Look("meeting")
	b.Click("Review and accept")
	b.Click("Approve" + withPasskey)
	b.Await("Waiting for")
	sign()
	b.Click("Picnic")
	b.Await("It is final now.")
	b.See("Wednesday 10 March 2027, 10:00", "Said yes")

	b.Click("Move")
	b.Click("12:00")
	b.See("Sunday 7 March 2027, 12:00")
	b.Click("Approve" + withPasskey)
	b.Await("Waiting for")
	b.Click("Picnic")
	b.See("May move to", "Has not answered the change")
	b.Click("Take back the change")
	b.Toggle("Call it off for everyone")
	b.Fill("Tell them why", "It will rain")
	b.Click("Call it off")
	b.Click("Call it off" + withPasskey)
	wantText(t, sam.inboxText(), "cancelled it.", "It will rain")

	b.Click("Book again")
	b.Click("12:00")
	b.See(`I propose "Picnic"`, "Thursday 11 March 2027, 12:00", "The park")
}

func TestSeveralBookingsAreOnOnePageInChromium(t *testing.T) {
	w := newWorld(t)
	b, noor := newBrowser(t), w.person("Noor Haddad")
	errands := noor.orderSeveral(noor.orderOf(w.salon, "cut", tuesday), noor.orderOf(w.Apply("barber", salonFile), "colour", tuesday.Add(30*time.Minute)))
	noor.runInBackground()
	noor.open(b)
	b.Open(noor.Owner.RequestLink(errands[0].Request.ID))
	b.See("Booking 1", "55.00 CAD", "Booking 2", "240.00 CAD", "at the same time as booking 1")
	b.Look("several")
	b.Click("Approve all" + withPasskey)
	b.Await("Full colour at Queen Street Salon")
}

func TestASilentBusinessIsNamedInPlainWords(t *testing.T) {
	w := newWorld(t)
	noor := w.person("Noor Haddad")
	ref := noor.order(w.salon, schcp.HoldRequest{Service: "cut", Start: tuesday})
	tab, path := noor.signIn(), person.BookingPath(ref.URL, ref.ID)
	w.Stop()
	_, cancelling := tab.post(path+"/cancel", "back", path, "message", "I have a cold")
	wantText(t, cancelling, "I have a cold")
	pages := []string{cancelling}
	for _, address := range []string{"/", "/calendars", path, path + "/move", path + "/again"} {
		status, page := tab.get(address)
		if status != http.StatusOK {
			t.Errorf("%s answers %d", address, status)
		}
		pages = append(pages, page)
	}
	for _, page := range pages {
		if !strings.Contains(html.UnescapeString(page), `There was no answer from "Queen Street Salon"`) {
			wantText(t, page, "There was no answer from "+w.ID("salon"))
		}
		if strings.Contains(html.UnescapeString(page), "dial tcp") {
			t.Error("a page has the network's own words")
		}
	}
}

var (
	markup      = regexp.MustCompile(`(?s)<(style|script|code)\b.*?</(style|script|code)>|<[^>]*>|pencil host token`)
	jargonWords = regexp.MustCompile(`(?i)\b(agents?|hosts?|operators?|mandates?|principals?)\b`)
)

func TestNoPageUsesTheProtocolsWords(t *testing.T) {
	x := newPlay(t)
	noor, sam, ctx := x.noor, x.friend("Sam Okafor"), t.Context()
	x.day = tuesday.Add(7 * day)
	noor.allowCuts(1)
	noor.order(x.salon, schcp.HoldRequest{Service: "cut", Start: tuesday})
	noor.order(x.Apply("clinic", clinicFile), schcp.HoldRequest{Service: "visit", Start: tuesday.Add(day)})
	noor.order(x.Apply("spa", menuFile+"usp: {only: true}"), schcp.HoldRequest{Service: "cut", Start: tuesday.Add(2 * day)})
	x.arrange(noor, sam)
	sam.invite(noor, tuesday.Add(3*day))
	noor.Do(noor.Owner.ReviewRule(ctx, person.Rule{Label: "Weekends", Weekdays: []schcp.Weekday{"sat"}, For: day}))
	must(noor.orderCut(tuesday.Add(4 * day)))(t)

	tab, paths := noor.signIn(), []string{"/", "/welcome", "/calendars", "/calendars/outside", "/contacts", "/permissions", "/history", "/settings", "/restore"}
	tab.get("/")
	for _, entry := range must(noor.Owner.Agenda(ctx))(t) {
		path := person.BookingPath(entry.Host, entry.ID)
		paths = append(paths, path, path+"/move", path+"/again")
	}
	for _, request := range must(noor.Owner.RequestSummaries(ctx))(t) {
		paths = append(paths, person.RequestsPath+request.ID)
	}
	for _, path := range paths {
		status, page := tab.get(path)
		if found := jargonWords.FindAllString(markup.ReplaceAllString(page, " "), -1); status != http.StatusOK || found != nil {
			t.Errorf("%s answers %d, and says %q", path, status, found)
		}
	}
}
