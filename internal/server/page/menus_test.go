package page_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// The clock stands at Monday 1 March 2027, 03:00 in Toronto.
const menus = `
name: Rose & Co.
timezone: America/Toronto
currency: CAD
address: 12 Queen Street West
phone: +1 416 555 0100
email: desk@rose.example
hours: {daily: "09:00-21:00"}
policies:
  retention: P90D
  reminder: [48h, 2h]
  cancellation: {notice: 24h, terms: Late <b>costs</b> half.}
resources:
  - {id: rose, name: Rose, type: staff, email: rose@rose.example}
  - {id: ana, name: Ana, type: staff, email: ana@rose.example}
  - {id: ben, name: Ben, type: staff, email: ben@rose.example}
  - {id: studio, name: Studio, type: room}
  - {id: t1, name: Table 1, capacity: 4}
  - {id: t2, name: Table 2, capacity: 4}
  - {id: t12, name: Tables 1 and 2, capacity: 8, joins: [t1, t2]}
services:
  - id: cut
    name: Haircut
    duration: 45m
    step: 1h
    price: "70.00"
    repeats: 4
    needs: [{any_of: [rose, ana, ben], selectable: true}]
    by: {rose: {price: "95.00"}, ben: {price: "45.00", duration: 1h}}
    addons: [{id: gloss, name: Gloss, duration: 15m, price: "25.00"}, {id: mask, name: Mask, price: "10.00"}]
  - id: colour
    name: Colour
    duration: 105m
    needs: [{any_of: [rose], during: [0m-30m, 65m-105m]}]
    questions:
      - {id: patch, label: Had a patch test?, type: yes_no, required: true}
      - {id: shade, label: Which shade?, options: [Ash, Copper], required: true}
      - {id: skin, label: Any allergies?}
  - id: yoga
    name: Vinyasa
    duration: 1h
    seats: 3
    repeats: 4
    needs: [{any_of: [ana, ben]}, {any_of: [studio]}]
    timetable: [{days: thu, at: "18:00", with: ana}]
  - {id: dinner, name: Dinner, duration: 150m, duration_by_party: {1-2: 90m}, needs: [{any_of: [t1, t2, t12]}]}
  - id: call
    name: Private call
    duration: 30m
    unlisted: true
    policies: {confirmation: host_approval}
    channel: {type: virtual, join_url: "https://meet.example/secret"}
    needs: [{any_of: [rose]}]
  - {id: review, name: Review, duration: 1h, step: 1h, repeats: 3, policies: {eligibility: returning}, needs: [{any_of: [ana]}]}
`

func startMenus(t *testing.T) (*world, *mailtest.Server) {
	t.Parallel()
	w := newWorld(t, menus, sitetest.Config{})
	return w, w.withMail()
}

// inMarch is a day and an hour in Toronto.
func (w *world) inMarch(day, hour int) time.Time {
	return time.Date(2027, 3, day, hour, 0, 0, 0, w.Host("salon").Zone)
}

// send is press as a browser does it: only the boxes that are ticked, and every field of one name.
func (s *shown) send(words string, typed ...string) *shown {
	s.t.Helper()
	form := formtest.Fill(s.find(words, "button"))
	inputs := url.Values{}
	for n := range form.Element.Descendants() {
		if name := formtest.Attribute(n, "name"); n.Data == "input" {
			form.Values.Del(name)
			if !slices.Contains([]string{"checkbox", "radio"}, formtest.Attribute(n, "type")) || slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "checked" }) {
				inputs.Add(name, formtest.Attribute(n, "value"))
			}
		}
	}
	maps.Copy(form.Values, inputs)
	for i := 0; i < len(typed); i += 2 {
		form.Values.Set(typed[i], typed[i+1])
	}
	return s.do(http.MethodPost, form.Action, form.Values)
}

func (s *shown) agree(email string, typed ...string) *shown {
	s.t.Helper()
	return s.send("Agree and", append([]string{"name", "Zoë Ng", "email", email}, typed...)...)
}

// mailed checks that exactly these were sent, each as "mailbox: start of the subject", and returns them by mailbox.
func (w *world) mailed(smtp *mailtest.Server, want ...string) map[string]mailtest.Message {
	w.t.Helper()
	w.Drain()
	byName, got := map[string]mailtest.Message{}, []string{}
	for _, m := range smtp.Take() {
		name, _, _ := strings.Cut(m.To[0], "@")
		byName[name], got = m, append(got, name+": "+m.Subject)
	}
	if slices.Sort(got); !slices.EqualFunc(got, want, strings.HasPrefix) {
		w.t.Fatalf("mail:\n%s\nwant %q", strings.Join(got, "\n"), want)
	}
	return byName
}

func (w *world) discard(smtp *mailtest.Server) {
	w.Drain()
	smtp.Take()
}

func (w *world) walkIn(service, resource string, start time.Time, email string) *model.Booking {
	w.t.Helper()
	b, err := w.desk().Book(w.t.Context(), engine.Walkin{
		Ask: booking.Ask{Service: service, Start: start, Resource: resource}, Details: model.Details{Contact: schcp.Guest{Name: "Walter", Email: email}},
	})
	must(w.t, err)
	return b
}

func (w *world) feed(resource string) string {
	w.t.Helper()
	feed, err := w.Calendars.OpenFeed(w.t.Context(), w.Host("salon"), resource)
	must(w.t, err)
	return unfolded(w.person().open(feed.URL).body)
}

func unfolded(calendar string) string { return strings.ReplaceAll(calendar, "\r\n ", "") }

func wantCount(t *testing.T, text, words string, want int) {
	t.Helper()
	if got := strings.Count(text, words); got != want {
		t.Errorf("%q is there %d times, want %d:\n%s", words, got, want, text)
	}
}

func TestEachPersonsPriceAndLengthIsShownAndBooked(t *testing.T) {
	w, smtp := startMenus(t)
	p := w.person()
	p.open("/").says(200, "from CA$45", "45 min or more", "1 h 30 min or more")
	p.open("/book/cut").says(200, "Rose CA$9545 min", "Ben CA$451 h", "Gloss +CA$25+15 min", "Mask +CA$10")
	p.open("/book/cut?addon=wax&dates=9").says(400, "An extra that you chose is not offered")
	p.open("/book/dinner?party=2").says(200, "1 h 30 min for 2 people")
	p.open("/book/dinner?party=7").says(200, "2 h 30 min for 7 people")

	times := p.open("/book/cut?day=2027-03-03&with=ben&addon=gloss&addon=mask").says(200, "1 h 15 min · CA$80")
	details := times.send("10:00").says(200, "Haircut + Gloss + Mask with Ben", "10:00 to 11:15", "CA$80", "Late <b>costs</b> half.", "Cancelling after Tuesday 2 March 2027 at 10:00 (Toronto time) is late")
	details = details.send("Choose another time", "for", "Mia Ng").says(200, "CA$80").send("11:00")
	details.agree("zoe@example.com").says(200, "You are booked", "Haircut + Gloss + Mask with Ben", "CA$80", "Mia Ng")
	sent := w.mailed(smtp, "ben: Booked: Haircut + Gloss + Mask for Mia Ng", "desk: Booked", "zoe: Confirmed: Haircut + Gloss + Mask")
	wantText(t, sent["zoe"].Text, "For: Mia Ng", "Price: CA$80", "Late <b>costs</b> half.")
	wantText(t, unfolded(sent["zoe"].Calendar), "SUMMARY:Haircut + Gloss + Mask for Mia Ng at Rose & Co.")
	wantText(t, w.feed("ben"), "SUMMARY:Haircut + Gloss + Mask: Mia Ng (booked by Zoë Ng)")

	// Each of these goes to someone else, at the price on its button.
	prices := map[string]bool{}
	for range 3 {
		times := w.person().open("/book/cut?day=2027-03-05")
		price := regexp.MustCompile(`CA\$\d+`).FindString(formtest.Text(times.find("14:00", "button")))
		times.send("14:00").agree("", "phone", "416 555 0199").says(200, "You are booked", "Price"+price)
		prices[price] = true
	}
	if len(prices) != 3 {
		t.Errorf("the prices were %v", prices)
	}
}

func TestAMoveShowsTheDifferenceFirst(t *testing.T) {
	w, _ := startMenus(t)
	booked := w.person().open("/book/cut?start=2027-03-03T10:00&with=ana&addon=mask").send("Continue").agree("zoe@example.com")
	booked = booked.follow("Move").send("12:00").says(200, "CA$80").lacks("It costs").send("Agree and move").says(200, "Haircut + Mask with Ana", "12:00 to 12:45")

	terms := booked.follow("Move").send("Show times", "with", "ben", "addon", "gloss").send("12:00").
		says(200, "with Ben instead of Ana", "Haircut + Gloss instead of Haircut + Mask", "1 h 15 min instead of 45 min", "CA$70 instead of CA$80", "Late <b>costs</b> half.")
	terms.follow("Choose another time").send("13:00").says(200, "Haircut + Gloss with Ben")
	w.Apply("salon", strings.Replace(menus, `"25.00"`, `"30.00"`, 1))
	terms = terms.send("Agree and move").says(409, "nothing was moved", "CA$75 instead of CA$80")
	booked = terms.send("Agree and move").says(200, "Haircut + Gloss with Ben", "12:00 to 13:15", "CA$75")
	terms.send("Agree and move").says(200, "You are booked")

	booked.follow("Move").send("Show times", "addon", "").send("12:00").send("Agree and move").says(200, "Haircut with Ben", "CA$45")
}

func TestQuestionsAreAskedAndTheirRepliesStayOutOfMailAndFeeds(t *testing.T) {
	w, smtp := startMenus(t)
	details := w.person().open("/book/colour?start=2027-03-03T10:00").send("Continue")
	details = details.agree("zoe@example.com", "replies.skin", "NICKEL <i>", "for", "see spam.example").
		says(400, "These need a reply: Had a patch test? Which shade?", "NICKEL <i>").lacks("?.")
	details = details.send("Choose another time", "replies.shade", "Copper").send("09:00")
	booked := details.send("Agree and", "replies.patch", "no").says(200, "You are booked", "Which shade? Copper", "NICKEL <i>", "see spam.example")
	details.send("Agree and", "replies.patch", "yes").says(409, "your changes were not saved")

	sent := w.mailed(smtp, "desk: Booked", "rose: Booked", "zoe: Confirmed")
	feed := w.feed("rose")
	if all := fmt.Sprint(sent, feed, booked.follow("Add to calendar").body); strings.Contains(all, "NICKEL") || strings.Contains(all, "Copper") {
		t.Errorf("a reply got out:\n%s", all)
	}
	wantText(t, sent["zoe"].Text, "For: someone else")
	wantCount(t, sent["zoe"].Text+unfolded(sent["zoe"].Calendar), "spam.example", 0)
	wantCount(t, feed, "BEGIN:VEVENT", 1)
	wantText(t, feed, "Rose is needed only 09:00–09:30 and 10:05–10:45")

	join := w.person().open("/wait/colour?start=2027-03-03T09:00").send("Join the waitlist", "name", "Wen", "email", "wen@example.com", "replies.patch", "yes", "for", "Kai")
	entry := join.says(400, "This needs a reply: Which shade?").send("Join the waitlist", "replies.shade", "Ash").says(200, "You are on the waitlist")
	booked.cancel()
	entry.reload().says(200, "A time came free", "Late <b>costs</b> half.").send("Agree and book").says(200, "You are booked", "Which shade? Ash", "Kai")
}

func TestTheWaitlistKeepsAddons(t *testing.T) {
	w, smtp := startMenus(t)
	taken := w.walkIn("cut", "ben", w.inMarch(3, 10), "")
	entry := w.person().open("/wait/cut?start=2027-03-03T10:00&with=ben&addon=gloss").says(200, "10:00 to 11:15").
		send("Join the waitlist", "name", "Wen", "email", "wen@example.com").says(200, "Haircut + Gloss with BenWednesday 3 March at 10:00")
	w.letter(smtp, "wen@example.com", "On the waitlist: Haircut + Gloss")
	_, err := w.desk().Cancel(t.Context(), taken.ID, "")
	must(t, err)
	entry.reload().send("Agree and book").says(200, "Haircut + Gloss with Ben", "10:00 to 11:15", "CA$70")
}

func TestRemindersComeInTurnAndALateCancellationIsSaid(t *testing.T) {
	w, smtp := startMenus(t)
	booked := w.person().open("/book/cut?start=2027-03-04T10:00&with=ana").send("Continue").agree("zoe@example.com")
	booked.follow("Cancel").says(200, "This is in good time", "Late <b>costs</b> half.")
	w.discard(smtp)
	w.Pass(w.inMarch(2, 10).Sub(w.Clock.Now()))
	w.mailed(smtp, "zoe: Reminder")
	w.Pass(45 * time.Hour)
	w.mailed(smtp)
	w.Pass(time.Hour)
	w.mailed(smtp, "zoe: Reminder")
	booked.reload().follow("Cancel").says(200, "this is a late cancellation", "Late <b>costs</b> half.").send("Yes, cancel").says(200, "That was a late cancellation")
	sent := w.mailed(smtp, "ana: Cancelled", "desk: Cancelled", "zoe: Cancelled")
	wantText(t, sent["desk"].Text, "late cancellation")
	wantText(t, sent["zoe"].Text, "which is late", "Late <b>costs</b> half.")
}

func TestAnUnlistedCallIsBookedByItsLinkAndJoinedOnlyOnceConfirmed(t *testing.T) {
	w, smtp := startMenus(t)
	front := w.person().open("/").lacks("only through an assistant")
	wantCount(t, front.body, "Private call", 0)
	times := w.person().open("/book/call")
	wantCount(t, times.body, "schema.org", 0)
	wantText(t, times.body, `content="noindex"`)

	details := times.send("10:00").lacks("Queen Street")
	asked := details.agree("zoe@example.com").says(200, "Request sent")
	early := fmt.Sprint(front.body, times.body, details.body, asked.body, asked.open(asked.url()+"/calendar.ics").body, w.letter(smtp, "zoe@example.com", "Requested"))
	wantCount(t, early, "meet.example", 0)

	_, err := w.desk().Approve(t.Context(), w.has(0, 1)[0].ID, engine.Approval{})
	must(t, err)
	booked, letter := asked.reload(), w.letter(smtp, "zoe@example.com", "Confirmed")
	for _, text := range []string{booked.text, unfolded(booked.follow("Add to calendar").body), letter.Text, unfolded(letter.Calendar)} {
		wantText(t, text, "https://meet.example/secret")
	}
}

func TestAJoinedTableIsOnceInEachFeedThatItTakes(t *testing.T) {
	w, _ := startMenus(t)
	w.person().open("/book/dinner?start=2027-03-03T18:00&party=7").send("Continue").agree("zoe@example.com").says(200, "18:00 to 20:30")
	for _, resource := range []string{"", "t1", "t12"} {
		wantCount(t, w.feed(resource), "SUMMARY:Dinner", 1)
	}
}
