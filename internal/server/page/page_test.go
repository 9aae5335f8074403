package page_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

func start(t *testing.T) *world {
	t.Parallel()
	return newWorld(t, salon, sitetest.Config{})
}

func TestTheFrontPageTellsPeopleSearchEnginesAndAgents(t *testing.T) {
	w := start(t)
	w.Apply("salon", strings.Replace(salon, "by the lake", "</script><b>", 1))
	front := w.person().open("/").says(200, "Haircut", "CA$56.50", "45 min", "from CA$40", "Mon–Fri", "</script><b>").
		says(200, "Regulars' trim", "for those who have been before").lacks("well-known", "MCP")
	wantText(t, strings.Join(front.response.Header.Values("Link"), ", "), "</.well-known/schcp>", "</.well-known/usp>", "</llms.txt>")
	front.open("/llms.txt").says(200, w.origin+"/.well-known/schcp", w.origin+"/usp/mcp")
	front.follow("Mon 1 Mar, 09:30").says(200, "This time is free", "Monday 1 March, 09:30 to 10:15")

	var business struct {
		Type        string `json:"@type"`
		Description string `json:"description"`
		Offers      []struct {
			URL   string            `json:"url"`
			Price map[string]string `json:"priceSpecification"`
		} `json:"makesOffer"`
	}
	_, data, _ := strings.Cut(front.body, `"application/ld+json">`)
	data, _, _ = strings.Cut(data, "</script>")
	must(t, json.Unmarshal([]byte(data), &business))
	if business.Type != "LocalBusiness" || !strings.Contains(business.Description, "</script><b>") || len(business.Offers) != 6 ||
		business.Offers[0].URL != w.origin+"/book/cut" || business.Offers[0].Price["price"] != "56.50" || business.Offers[2].Price["minPrice"] != "18.00" {
		t.Errorf("schema.org data: %+v", business)
	}
}

func TestTermsThatThePageCannotCheckShowNoTime(t *testing.T) {
	w := start(t)
	const thumbprint = "urn:ietf:params:oauth:jwk-thumbprint:sha-256:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
	const common = "name: Private\ntimezone: UTC\nemail: me@private.example\nhours: {mon-fri: 09:00-17:00}\nservices: [{id: cut, name: Therapy, duration: 1h}]\n"
	for name, terms := range map[string]string{
		"person":   "kind: person\nowner: " + thumbprint + "\npolicies: {retention: P30D}",
		"contacts": "policies: {retention: P30D, access: contacts}",
		"signed":   "policies: {retention: P30D, closed_mandate: always}",
	} {
		origin, p := w.Apply(name, common+terms), w.person()
		front := p.open(origin+"/").says(200).lacks("Therapy", "1 Mar")
		p.open(origin+"/llms.txt").says(200, origin+"/.well-known/schcp").lacks("/usp")
		if name != "signed" && (strings.Contains(front.body, "09:00") || strings.Contains(front.body+p.open(origin+"/nowhere").body, "me@private")) {
			t.Errorf("%s shows its hours or address", name)
		}
		p.open(origin + "/book/cut").says(404)
		p.open(origin + "/wait/cut").says(404)
		p.do(http.MethodPost, origin+"/book/cut", url.Values{"start": {"2027-03-02T15:00:00Z"}, "key": {strings.Repeat("A", 26)}}).says(404)
	}
}

func TestACrawlerHoldsAndChangesNothing(t *testing.T) {
	w := start(t)
	private := w.person().book(tuesday, "zoe@example.com").url()
	crawler, seen := w.person(), map[string]bool{}
	for queue := []string{"/", strings.TrimPrefix(private, w.origin)}; len(queue) > 0 && len(seen) < 150; queue = queue[1:] {
		if path := queue[0]; !seen[path] {
			seen[path] = true
			for n := range crawler.open(path).says(200).root.Descendants() {
				if link := formtest.Attribute(n, "href"); n.Data == "a" && strings.HasPrefix(link, "/") {
					queue = append(queue, link)
				}
			}
		}
	}
	if b := w.has(0, 1)[0]; b.Revision != 1 || !seen[strings.TrimPrefix(private, w.origin)+"/cancel"] {
		t.Errorf("after %d pages the booking is at revision %d", len(seen), b.Revision)
	}
}

func TestSendingAFormTwiceDoesOneThing(t *testing.T) {
	w := start(t)
	p := w.person()
	p.client.Jar = nil // Two quick clicks both leave before a cookie comes.
	twice := func(page *shown, button string, typed ...string) *shown {
		t.Helper()
		var answers [2]*shown
		var both sync.WaitGroup
		for i := range answers {
			both.Go(func() { answers[i] = page.press(button, typed...) })
		}
		both.Wait()
		if answers[0].url() != answers[1].url() || answers[0].response.StatusCode != answers[1].response.StatusCode {
			t.Fatalf("%q led to %s and to %s", button, answers[0].text, answers[1].text)
		}
		return answers[0]
	}
	times := p.open("/book/cut?day=2027-03-02")
	details := twice(times, "10:00").says(200, "Held for you until 03:10")
	w.has(1, 0)
	booked := twice(details, "Agree and book", "name", "Zoë", "phone", "555 0101").says(200, "You are booked")
	// The back button, to either form.
	for _, again := range []*shown{p.open(details.url()), details.press("Agree and book", "name", "Zoë", "phone", "555 0101"), times.press("10:00"), details.press("Choose another")} {
		if again.url() != booked.url() {
			t.Errorf("going back leads to %s", again.text)
		}
	}
	toEleven := booked.follow("Move").follow("11:00")
	twice(toEleven, "Agree and move").says(200, "11:00 to 11:45").follow("Move").follow("14:00").press("Agree and move").says(200, "14:00 to 14:45")
	toEleven.press("Agree and move").says(200, "14:00 to 14:45")
	toEleven.press("Agree and move", "start", "2027-03-02T20:00:00Z").says(409, "has changed since")
	twice(booked.follow("Cancel"), "Yes, cancel").says(200, "You cancelled it")
	if b := w.has(0, 1)[0]; b.Moves != 2 {
		t.Errorf("moved %d times", b.Moves)
	}
	twice(p.open("/wait/cut"), "Join", "name", "Zoë", "phone", "555 0101").says(200, "number 1 in line")
}

func TestAHoldKeepsTheTimeFromOthersAndIsGivenBack(t *testing.T) {
	w := start(t)
	zoe, other := w.person(), w.person()
	const day = "/book/cut?with=ana&day=2027-03-02"
	stale := other.open(day)
	first := zoe.open(day).press("10:00")
	other.open(tuesday).says(409, "not free", "11:00").lacks("10:00")
	stale.press("10:00").says(409, "not free")
	if again := zoe.open(day).press("10:00"); again.url() != first.url() {
		t.Error("her own time is held anew")
	}
	second := zoe.open(day).press("14:00")
	w.has(1, 0)
	first.press("Agree and book", "name", "Zoë", "phone", "555 0101").says(410, "no longer held")
	second.press("Choose another time").says(200, "Tuesday 2 March", "14:00")
	w.has(0, 0)
}

func TestSomeoneWhoTypesSlowly(t *testing.T) {
	w := start(t)
	typed := []string{"name", "Zoë", "phone", "555 0101"}
	hold := func(at string) *shown {
		return w.person().open("/book/cut?with=ana&start=2027-03-02T" + at).press("Continue")
	}
	lucky, late, dearer := hold("09:00"), hold("10:00"), hold("11:00")
	w.Pass(11 * time.Minute)
	w.person().book(tuesday, "quick@example.com")
	late.press("Agree", typed...).says(409, "That time has gone")
	lucky.press("Agree", typed...).says(200, "You are booked")
	lucky.press("Agree", typed...).says(200, "You are booked")
	w.Apply("salon", strings.Replace(salon, "amount: 50", "amount: 60", 1))
	again := dearer.press("Agree", typed...).says(409, "terms have changed", "CA$67.80")
	w.has(1, 2)
	again.press("Agree").says(200, "You are booked", "Zoë", "CA$67.80")
}

func TestChoicesReachTheTerms(t *testing.T) {
	w := start(t)
	p := w.person()
	p.open(tuesday).press("Continue").says(200, "Haircut with Ana", "Tuesday 2 March, 10:00 to 10:45", "Toronto time",
		"including HST (13%): CA$6.50", "You pay CA$56.50 to Juniper & Co. directly.", "keeps your details for 30 days")
	p.open("/book/yoga?party=3").says(200, "8 left").press("09:00").says(200, "3 people", "CA$54")
	w.person().open("/book/yoga").says(200, "5 left")
	// Clocks go forward in between.
	p.open("/book/kayak?minutes=4320&day=2027-03-12").press("09:00").says(200, "to Monday 15 March, 09:00", "CA$120")
	chosen := w.person().open("/book/visit?day=2027-03-03").follow("10:00")
	chosen.press("Continue", "address", "1 Far Road", "postal_code", "K1A 0A1").says(400, "offered only in M5V").
		press("Continue", "postal_code", "m5v 2t6").says(200, "1 Far Road, m5v 2t6, CA").
		press("Agree", "name", "Zoë", "phone", "555 0101").says(200, "You are booked", "1 Far Road")
}

func TestDaysAreTheVisitorsOwn(t *testing.T) {
	w := start(t)
	p := w.person()
	// Friday's 10:00 in Toronto is Saturday's midnight in Tokyo, and Saturday's reaches Sunday.
	p.open("/book/cut?tz=Asia/Tokyo").follow("Sunday 7 March").press("00:00").says(200, "Sunday 7 March, 00:00", "Sat 10:00 in Toronto")
	p.open("/book/cut?tz=Nowhere/Known&day=2027-04-01").says(200, "April 2027", "Thursday 1 April", "22:00")
	w.person().open("/book/cut?day=2099-01-01").says(200, "February 2028")
	w.Apply("salon", strings.Replace(salon, "policies: {retention", "overrides: {2027-03-01..2027-06-30: []}\npolicies: {retention", 1))
	w.person().open("/book/cut").says(200, "Thursday 1 July").follow("Earlier month").says(200, "No free time in June")
}

func TestBadInputIsNamedAndNothingTypedIsLost(t *testing.T) {
	w := start(t)
	p := w.person()
	for link, cause := range map[string]string{
		"/book/cut?start=soon": "start must be", "/book/cut?day=3.3.": "day must be", "/book/cut?party=-1": "“party” must be",
		"/book/cut?with=nobody": "not offered for Haircut", "/book/yoga?party=9": "1 to 8", "/book/kayak?minutes=5": "lasts from", "/book/cut?day=%zz": "cannot be read",
	} {
		p.open(link).says(400, cause)
	}
	for _, link := range []string{"2027-03-02T10:00", "2027-03-02T10:00:00-05:00", "2027-03-02T16:00:00+01:00"} {
		p.open("/book/cut?start="+link).says(200, "Tuesday 2 March, 10:00")
	}
	for _, link := range []string{"0001-01-02T00:00:00Z", "9999-12-31T23:59:59Z", "2027-03-02T10:07"} {
		p.open("/book/cut?start="+link).says(409, "not free")
	}
	const name = `<img src=x> =1+1 "Z"`
	form := p.open(tuesday).press("Continue").press("Agree", "name", name+"\r\nBcc: x", "notes", "Line one\r\n<i>two</i>").says(400, "e-mail address or a phone", "<i>two</i>")
	form = form.press("Agree", "email", "not an address").says(400, "e-mail address")
	form.press("Agree", "email", "z@example.com", "notes", "4111 1111 1111 1111").says(400, "card or bank data")
	form.press("Agree", "email", " z@example.com ", "notes", "a\r\nb").says(200, name+" Bcc: x")
	if b := w.has(0, 1)[0]; b.Contact.Email != "z@example.com" || b.Notes != "a\nb" {
		t.Errorf("kept %+v", b.Details)
	}
}

func TestAPrivateLinkOpensOneBookingAndGoesNowhereElse(t *testing.T) {
	t.Parallel()
	var log lockedBuffer
	w := newWorld(t, salon, sitetest.Config{Options: func(o *site.Options) {
		o.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	}})
	w.withMail().Refuse(451)
	zoe, stranger := w.person(), w.person()
	booked := zoe.book(tuesday, "zoe@example.com")
	theirs := stranger.book("/book/cut?start=2027-03-03T10:00", "zoe@example.com").url()
	cut := strings.LastIndexByte(booked.url(), '/')
	record, token := booked.url()[:cut], booked.url()[cut+1:]

	for _, guess := range []string{record + "/x", record + theirs[cut:], strings.Replace(booked.url(), "/booking/", "/waitlist/", 1)} {
		stranger.open(guess).says(404).lacks("Zoë")
		stranger.do(http.MethodPost, guess+"/cancel", nil).says(404)
	}
	stranger.open(record).says(200, "Open your private link").lacks("Haircut")
	zoe.open(record).says(200, "You are booked")
	zoe.do(http.MethodPost, booked.url()+"/cancel", nil, "Sec-Fetch-Site", "cross-site").says(403)
	w.person().open(booked.url()).says(200, "You are booked")
	if h := booked.response.Header; h.Get("Referrer-Policy") != "same-origin" || h.Get("Cache-Control") != "no-store" || !strings.Contains(booked.body, "noindex") {
		t.Errorf("headers: %v", h)
	}
	if file := booked.follow("Add to calendar").body; !strings.Contains(file, "DTSTART:20270302T150000Z") {
		t.Errorf("calendar file: %s", file)
	}
	w.Drain()
	failures, err := w.Outbox.Failures(t.Context(), w.ID("salon"), 10)
	must(t, err)
	kept := log.String()
	for _, f := range failures {
		kept += string(f.Body)
	}
	if len(failures) == 0 || log.String() == "" || strings.Contains(kept, token) {
		t.Errorf("the link is in the log or among %d queued messages", len(failures))
	}
	w.Pass(33 * 24 * time.Hour)
	zoe.open(booked.url()).says(404, "erased")
}

type lockedBuffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (l *lockedBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.Write(p)
}

func (l *lockedBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.String()
}

func TestTypingAnAddressGivesNothingOfItsOwners(t *testing.T) {
	t.Parallel()
	w := newWorld(t, salon+"limits: {bookings_per_guest: 1}", sitetest.Config{})
	regular := w.person()
	regular.book("/book/cut?start=2027-03-01T09:00", "zoe@example.com")
	w.Pass(12 * time.Hour)
	w.person().book(tuesday, "zoe@example.com").says(200, "You are booked")
	regular.book("/book/cut?start=2027-03-03T10:00", "zoe@example.com").says(200, "You are booked")
	regular.open("/book/cut?start=2027-03-04T10:00").press("Continue").says(429, "as many upcoming bookings as can be made online (1)", "+1 416 555 0100")
	if all := w.has(0, 3); !all[1].Unproven || all[2].Unproven {
		t.Errorf("new guest: %v, regular: %v", all[1].Unproven, all[2].Unproven)
	}
}

func TestAHostThatApproves(t *testing.T) {
	w := start(t)
	desk := w.Engine.Desk(w.Host("salon"))
	asked := w.person().open("/book/colour?start=2027-03-04T09:00").press("Continue").says(200, "not final until Juniper & Co. says yes").
		press("Agree and send request", "name", "Zoë", "phone", "555 0101").says(200, "Request sent").lacks("Add to calendar")
	id := w.has(0, 1)[0].ID
	_, err := desk.Approve(t.Context(), id, engine.Approval{Message: "See you then"})
	must(t, err)
	move := func() *shown {
		return asked.open(asked.url()).says(200, "You are booked").follow("Move").follow("13:00").says(200, "must approve the change").
			press("Agree and move").says(200, "waits for an answer", "09:00 to 11:00")
	}
	move().press("Withdraw").says(200, "See you then").lacks("waits for an answer")
	move()
	_, err = desk.Decline(t.Context(), id, "Ana is out")
	must(t, err)
	asked.open(asked.url()).says(200, "was not moved", "Ana is out")
	must(t, w.Engine.Suspend(t.Context(), w.ID("salon"), true))
	asked.open("/").says(200, "not taking bookings")
	asked.open(asked.url()).follow("Cancel").press("Yes").says(200, "This booking is off")
}
