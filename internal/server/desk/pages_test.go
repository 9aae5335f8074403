package desk_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/net/html"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/server/desk/pages"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestEveryPageNeedsItsOwnHostsSessionAndOrigin(t *testing.T) {
	s := sitetest.New(t)
	p, other := newShop(t, s, "salon", salon), newShop(t, s, "other", salon)
	b := p.writeDown("Noor Private", "cut", "", monday(10, 0))
	stranger, neighbour, tricked := p.visitor(), other.owner(), p.owner()
	// The neighbour also presents their own session to this host.
	neighbour.Jar.SetCookies(must(url.Parse(p.origin+"/desk")), neighbour.Jar.Cookies(must(url.Parse(other.origin+"/desk"))))
	stranger.header.Set("Authorization", "Bearer "+p.api.Token)
	tricked.header.Set("Origin", other.origin)

	before := string(s.Host("salon").Marshal())
	for _, route := range pages.Routes() {
		path := strings.Replace(route.Path, "{id}", b.ID, 1)
		if route.Action != "" {
			for _, v := range []*visitor{stranger, neighbour, tricked} {
				v.post(p.origin+path, "do", route.Action, "id", b.ID, "name", "Taken over").says(403, "othing was changed").hides("Noor")
			}
			continue
		}
		for _, v := range []*visitor{stranger, neighbour} {
			v.get(p.origin+path).says(200, "Sign in to the desk").hides("Noor")
		}
		neighbour.get(other.origin + path).hides("Noor")
	}
	neighbour.post(other.origin+"/desk/waiting", "do", "cancel", "id", b.ID).says(404)
	neighbour.post(strings.Replace(other.link(), other.origin, p.origin, 1), "do", "enter").says(401)
	if got := must(p.api.Booking(t.Context(), b.ID)); got.Revision != b.Revision || string(s.Host("salon").Marshal()) != before {
		t.Error("something was changed")
	}
}

func TestSigningIn(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p := newShop(t, s, "salon", salon)
		signIn, settings := p.origin+"/desk/sign-in", p.origin+"/desk/settings/account"
		link, first, other := p.link(), p.visitor(), p.owner()
		first.post(signIn, "do", "password", "password", "").says(401)
		first.get(link).says(200, "Open the desk")
		first.post(link, "do", "enter").says(200, "no way yet to sign in")
		p.visitor().post(link, "do", "enter").says(401, "has been used")

		first.post(settings, "do", "password", "password", "short").says(400, "at least 10")
		first.post(settings, "do", "password", "password", "caf\u00e9 au lait, please").says(200, "password is saved")
		other.get(settings).says(200, "Sign in to the desk")
		if got := other.post(signIn+"?next=//elsewhere.localhost/../..", "do", "password", "password", "cafe\u0301 au lait, please"); got.Request.URL.String() != p.origin+"/desk" {
			t.Errorf("signing in led to %s", got.Request.URL)
		}
		other.post(settings, "do", "sign-out").says(200, "Sign in to the desk")

		guesser := p.visitor()
		for range 10 {
			guesser.post(signIn, "do", "password", "password", "a guess").says(401)
		}
		guesser.post(signIn, "do", "password", "password", "caf\u00e9 au lait, please").says(429)

		late := p.link()
		s.Pass(account.LinkLife)
		guesser.post(late, "do", "enter").says(401, "expired")
		guesser.post(signIn+"?next=/waiting", "do", "password", "password", "caf\u00e9 au lait, please").says(200, "Nothing waits")
		first.post(settings, "do", "password", "password", "left open and taken over").says(403, "signing in again")
		s.Pass(account.SessionLife)
		first.get(settings).says(200, "Sign in to the desk")
	})
}

func TestOverHTTPSTheCookieIsThisHostsAlone(t *testing.T) {
	p := newShop(t, sitetest.NewWith(t, sitetest.Config{TLS: true}), "salon", salon)
	response := must(p.Client.PostForm(p.link(), url.Values{"do": {"enter"}}))
	response.Body.Close()
	if c := response.Cookies()[0]; !strings.HasPrefix(c.Name, "__Host-") || !c.Secure || !c.HttpOnly || c.Path != "/" || c.Domain != "" {
		t.Errorf("the cookie is %v", c)
	}
}

func TestMailIsSetUpAtTheDeskAndResetsAPassword(t *testing.T) {
	p, smtp := newSalon(t), mailtest.New(t, mailtest.Config{SignIn: true})
	owner, settings := p.owner(), p.origin+"/desk/settings/mail"
	owner.get(settings).says(200, "Mail is off")
	save := []string{"do", "save", "server", smtp.Address, "user", mailtest.User, "password", mailtest.Password, "from", "desk@example.com"}
	owner.post(settings, save...).says(200, "Mail is on").hides(mailtest.Password)
	owner.post(settings, "do", "test", "to", "fern@example.com").says(200, "took the test message")
	owner.post(p.origin+"/desk/settings/account", "do", "email", "email", "fern@example.com").says(200, "Saved")
	smtp.Take()

	forgetful := p.visitor()
	for _, address := range []string{"stranger@example.com", "Fern@example.com", "fern@example.com", "fern@example.com", "fern@example.com"} {
		forgetful.post(p.origin+"/desk/sign-in", "do", "reset", "email", address).says(200, "on its way")
	}
	for range 3 {
		p.Drain()
	}
	sent := smtp.Take()
	if len(sent) != 3 || sent[0].To[0] != "fern@example.com" {
		t.Fatalf("sent: %+v", sent)
	}
	forgetful.post(regexp.MustCompile(`http\S+`).FindString(sent[0].Text), "do", "enter").says(200, "New password")

	// With a second host, no owner runs the server just by being one.
	neighbour := newShop(t, p.Site, "other", salon)
	neighbour.owner().post(neighbour.origin+"/desk/settings/mail", "do", "off").says(403, "whoever runs this server").hides(smtp.Address)
	admin := p.visitor()
	admin.post(p.origin+must(ops.NewSignInLink(t.Context(), p.accounts, true)), "do", "enter")
	admin.post(settings, "do", "off").says(200, "Mail is off")
}

func TestAFailedWebhookIsListedAndRetried(t *testing.T) {
	var status, calls atomic.Int32
	status.Store(http.StatusInternalServerError)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		w.WriteHeader(int(status.Load()))
	}))
	defer receiver.Close()
	p := newSalon(t)
	p.guest("Sam").book(p.origin, schcp.HoldRequest{Service: "cut", Start: monday(11, 0)}, schcp.ConfirmRequest{WebhookURL: receiver.URL + "/private-path"})
	p.Drain()
	owner, deliveries := p.owner(), p.origin+"/desk/settings/deliveries"
	owner.get(p.origin+"/desk").says(200, "could not be delivered")
	listed := owner.get(deliveries).says(200, "Webhook to "+receiver.URL).hides("private-path")

	status.Store(http.StatusOK)
	owner.post(deliveries, "do", "retry", "id", regexp.MustCompile(`name="id" value="(\d+)"`).FindStringSubmatch(listed.body)[1]).says(200)
	p.Drain()
	if owner.get(deliveries).says(200, "No webhook or mail has failed"); calls.Load() != 2 {
		t.Errorf("the receiver was called %d times", calls.Load())
	}
}

// newFeed publishes a calendar that is busy on Monday from 10:00 to 12:00, or a login page while it is down.
func newFeed(t *testing.T) (*httptest.Server, *atomic.Bool) {
	var down atomic.Bool
	feed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			fmt.Fprint(w, "<html>Please sign in</html>")
			return
		}
		fmt.Fprint(w, "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nBEGIN:VEVENT\r\nUID:1\r\nSUMMARY:Dentist\r\nDTSTART:20270301T090000Z\r\nDTEND:20270301T110000Z\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n")
	}))
	t.Cleanup(feed.Close)
	return feed, &down
}

func TestConnectingAnOutsideCalendar(t *testing.T) {
	feed, down := newFeed(t)
	p := newSalon(t)
	p.writeDown("Noor", "cut", "ben", monday(11, 0))
	owner, list := p.owner(), p.origin+"/desk/settings/calendars"
	send := func(action string) reply {
		return owner.post(list+"/connect", "do", action, "resource", "ben", "url", feed.URL+"/s3cret.ics").hides("s3cret", "Dentist")
	}
	down.Store(true)
	send("connect").says(400, "Cannot read the calendar")
	down.Store(false)
	send("preview").says(200, "Mon 1 Mar, 10:00–12:00")
	send("connect").says(200, "Connected", "Mon 1 Mar, 10:00–12:00", "lies on these bookings", "Noor")
	owner.get(p.origin+"/desk").says(200, "outside calendar", "lies on 1 booking")

	// Saving the host file, which shows no secret, keeps the calendar.
	owner.get(p.origin + "/desk/settings/file").hides("s3cret")
	owner.post(p.origin+"/desk/settings/file", "do", "save", "text", strings.ReplaceAll(must(p.api.Definition(t.Context())).Text, "\n", "\r\n")).says(200, "Saved")

	down.Store(true)
	p.Pass(calendars.RefreshEvery)
	owner.post(list, "do", "check").says(200, "Needs attention", "last known busy time")
	owner.get(p.origin+"/desk").says(200, "needs your attention")
	owner.post(list, "do", "disconnect", "resource", "ben", "id", p.Host("salon").Resource("ben").Calendars[0].ID).says(200).hides("Needs attention")

	link := regexp.MustCompile(`<code>(http[^<]+)`).FindStringSubmatch(owner.post(list, "do", "open-feed", "id", "ben").body)[1]
	p.visitor().get(link).says(200, "Noor")
	owner.post(list, "do", "revoke-feed", "id", "ben")
	p.visitor().get(link).says(404)
}

func TestExportKeepsTextAsText(t *testing.T) {
	p := newSalon(t)
	want := map[string]string{
		`=HYPERLINK("x")`: `'=HYPERLINK("x")`, "+1+1": "'+1+1", "-2": "'-2", "@SUM(A1)": "'@SUM(A1)", " =1": "' =1", "a;=1": "a;'=1",
		"Zoë \"Z\", Jr\nsecond line": "Zoë \"Z\", Jr\nsecond line", "well-known": "well-known",
		"a\n=1": "a\n'=1", "a;\n\n =1": "a;\n\n' =1", "a\t=1": "a\t'=1",
		"\"\u00a0＝1;;+2;": "'\"\u00a0＝1;;'+2;",
	}
	day, written := 0, map[string]string{}
	for text := range want {
		day++
		written[must(p.api.Book(t.Context(), deskapi.NewBooking{
			Service: "cut", Start: deskapi.At(monday(24*day, 0)), OutsideHours: true, Guest: schcp.Guest{Name: "=Noor"}, Notes: text,
		})).ID] = text
	}
	p.Pass(72 * time.Hour)
	rows := must(csv.NewReader(strings.NewReader(strings.TrimPrefix(p.owner().get(p.origin+"/desk/bookings.csv").body, "\uFEFF"))).ReadAll())
	if len(rows) != len(want)+1 {
		t.Fatalf("the export has %d rows", len(rows))
	}
	for _, row := range rows[1:] {
		if name, notes := row[8], row[12]; name != "'=Noor" || notes != want[written[row[0]]] {
			t.Errorf("%q came out as %q, and the name as %q", written[row[0]], notes, name)
		}
	}
}

func TestABookingsPage(t *testing.T) {
	p := newSalon(t)
	b := p.guest("Sam").book(p.origin, schcp.HoldRequest{Service: "cut", Start: monday(9, 30)}, schcp.ConfirmRequest{})
	owner, page := p.owner(), p.origin+"/desk/bookings/"+b.ID
	owner.get(page).says(200, "An assistant, over SchCP", "Mark paid").hides("No-show")
	owner.post(page, "do", "paid", "id", b.ID).says(200, "paid on Mon 1 Mar")
	owner.post(page, "do", "cancel", "id", b.ID, "revision", "1", "message", "My words").says(409, "has changed", "My words")

	var evidence schcp.Evidence
	check(t, schcp.Decode([]byte(owner.get(page+"/receipt").says(200).body), &evidence))
	must(schcp.VerifyEvidence(evidence))

	p.Pass(time.Hour)
	owner.post(page, "do", "came", "id", b.ID).says(200, "Completed")
	owner.post(page, "do", "no-show", "id", b.ID).says(200, "No-show")
	owner.get(p.origin+"/desk").says(200, "Did not come", "Sam")
	owner.post(page, "do", "block", "id", b.ID, "note", "Rude").says(200, "guest is blocked")
	owner.get(p.origin+"/desk/blocked").says(200, "Rude")

	caller := p.writeDown("Noor", "cut", "ana", monday(14, 0))
	owner.post(p.origin+"/desk/bookings/"+caller.ID+"/move", "do", "propose", "date", "2027-03-02", "start", "other", "time", "08:10", "resource", "cleo").says(200, "Moved", "Tue 2 Mar, 08:10–08:55", "Cleo")
}

func TestRemovingAResource(t *testing.T) {
	p := newSalon(t)
	p.writeDown("Noor", "cut", "ben", monday(11, 0))
	owner, editor := p.owner(), p.origin+"/desk/settings/resource?id="
	owner.post(editor+"studio", "do", "remove").says(400, "Braiding class cannot be done without this")
	owner.post(editor+"ben", "do", "remove", "version", "an older one").says(409, "changed elsewhere")
	owner.post(editor+"ben", "do", "remove").says(200, "no longer cover 1 booking", "Noor")
	owner.get(p.origin+"/desk").says(200, "Ben (removed)", "Noor")
}

// Clocks in Berlin go back on 31 October 2027, which makes that day 25 hours long.
func TestTheCalendarFollowsTheWallClock(t *testing.T) {
	p := newSalon(t)
	for _, start := range []deskapi.Time{"2027-10-30 23:30", "2027-10-31 10:00"} {
		must(p.api.Book(t.Context(), deskapi.NewBooking{Service: "cut", Resource: "ana", Start: start, OutsideHours: true, Guest: schcp.Guest{Name: "Noor"}}))
	}
	p.owner().get(p.origin+"/desk?date=2027-10-31").says(200, "sh0 sm0 eh0 em15", "sh10 sm0 eh10 em45")
}

// A form that is saved as it was shown must mean what the file meant.
func TestSavingAFormUnchangedKeepsEverySetting(t *testing.T) {
	file := regexp.MustCompile(`(?m)^(operator|registry):.*\n|^    calendars:\n(      .*\n)+`).ReplaceAll(must(os.ReadFile("../../host/testdata/everything.yaml")), nil)
	p := newShop(t, sitetest.New(t), "salon", string(file))
	owner, before := p.owner(), p.Host("salon").Definition
	paths := []string{"", "/hours", "/policies"}
	for _, s := range before.Services {
		paths = append(paths, "/service?id="+s.ID)
	}
	for _, r := range before.Resources {
		paths = append(paths, "/resource?id="+r.ID)
	}
	for _, path := range paths {
		address := p.origin + "/desk/settings" + path
		owner.post(address, append(fieldsOf(owner.get(address).says(200).body), "do", "save")...).says(200, "Saved")
		if diff := cmp.Diff(before, p.Host("salon").Definition, cmpopts.IgnoreUnexported(host.Definition{}), cmpopts.IgnoreTypes(&time.Location{}), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("saving %q changed:\n%s", path, diff)
		}
	}
}

// fieldsOf lists the names and values that a browser would send from a page.
func fieldsOf(page string) (pairs []string) {
	attribute := func(n *html.Node, key string) (string, bool) {
		i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
		if i < 0 {
			return "", false
		}
		return n.Attr[i].Val, true
	}
	for n := range must(html.Parse(strings.NewReader(page))).Descendants() {
		name, _ := attribute(n, "name")
		value, _ := attribute(n, "value")
		kind, _ := attribute(n, "type")
		_, checked := attribute(n, "checked")
		_, selected := attribute(n, "selected")
		switch {
		case n.Data == "input" && (kind != "checkbox" && kind != "radio" || checked):
			pairs = append(pairs, name, value)
		case n.Data == "textarea" && n.FirstChild != nil:
			pairs = append(pairs, name, n.FirstChild.Data)
		case n.Data == "option" && selected:
			name, _ = attribute(n.Parent, "name")
			pairs = append(pairs, name, value)
		}
	}
	return pairs
}
