package homes

import (
	"crypto/rand"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/metest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// laptop is a "pencil me", with a browser for its pages.
type laptop struct {
	*metest.Person
	browser formtest.Browser
	t       *testing.T
	// lose is "request" or "answer" while the network loses that part of a handover's last call.
	lose atomic.Value
	// swapped, if set, is the key that it is told of in place of the phone's.
	swapped atomic.Pointer[schcp.JWK]
}

func (w *world) emptyLaptop() *laptop {
	l := &laptop{browser: formtest.NewBrowser(http.Client{}), t: w.t}
	network := outbound.Shortcut(func(r *http.Request) (*http.Response, error) {
		if key := l.swapped.Load(); key != nil && strings.HasSuffix(r.URL.Path, person.HandoverStatus) {
			answer := httptest.NewRecorder()
			must.Do(json.MarshalWrite(answer, person.HandoverState{Passkey: key}))
			return answer.Result(), nil
		}
		lose, _ := l.lose.Load().(string)
		if lose == "" || !strings.HasSuffix(r.URL.Path, person.HandoverFinish) {
			return nil, nil
		}
		if lose == "answer" {
			must.Get(w.Client.Transport.RoundTrip(r)).Body.Close()
		}
		return nil, errors.New("the network is down")
	})
	l.Person = metest.New(w.t, me.Options{Now: w.Clock.Now, Client: agent.Client{HTTP: network.HTTP()}})
	return l
}

func (w *world) laptop() *laptop {
	l := w.emptyLaptop()
	l.SetUp(schcp.Guest{Name: "Ana Lopez", Email: "ana@example.com"})
	approve(l.open("/"), "Open")
	return l
}

func approve(page formtest.Page, verb string) formtest.Page {
	return page.Press(verb, "passphrase", metest.Passphrase)
}

func (l *laptop) open(path string) formtest.Page { return l.browser.Open(l.URL.String() + path) }

func (l *laptop) answer(e *guest.Errand) {
	l.Do(l.Owner.ReviewRequest(l.t.Context(), e.Request.ID))
	l.round()
}

func (l *laptop) round() {
	must.OK(l.t, errors.Join(l.Owner.CatchUp(l.t.Context()), l.Guest.CatchUp(l.t.Context())))
}

// book approves the booking if it must, and reports whether limits allowed it.
func (l *laptop) book(salon string, start time.Time) (unasked bool) {
	ctx := l.t.Context()
	s := l.Guest.Begin(ctx)
	e := must.Get(s.HoldAll(ctx, []guest.Order{{Host: must.Get(s.Look(ctx, salon)), Ask: schcp.HoldRequest{Service: "cut", Start: start}}}))[0].Errand
	must.OK(l.t, s.ConfirmAll(ctx, []*guest.Errand{e}, guest.Extras{}))
	if e.Stage == guest.StageDone {
		return true
	}
	l.answer(e)
	return false
}

func (w *world) joinLink() string { return w.Homes.URL.String() + operator.JoinPath + w.invitation() }

var (
	phoneLink    = regexp.MustCompile(`http[^<"]+/phone/[A-Z2-7]+_[A-Z2-7]+`)
	matchingCode = regexp.MustCompile(`class="match">([^<]+)<`)
	recoveryCode = regexp.MustCompile(`(\w{4} ){13}\w{4}`)
)

func codeOn(page formtest.Page) string {
	return string(matchingCode.FindSubmatch(page.Says("code").Body)[1])
}

// begin returns the link in the QR code.
func (l *laptop) begin(link string) string {
	page := hometest.Follow(l.open("/settings"), "Move to my phone").Press("Show the QR code", "link", link)
	return phoneLink.FindString(string(page.Says("A QR code").Body))
}

// pair has a phone make its passkey. It returns that, and the laptop's approval page.
func (l *laptop) pair(w *world, link string) (*hometest.Person, formtest.Page) {
	phone := hometest.WithKey(l.t, w.Site, schcp.NewKey())
	shown := phone.Browser.Open(l.begin(link)).Says("Ana Lopez").Touch("Make my passkey", phone.Passkey)
	phone.ID = string(phone.Passkey.Handle)
	return phone, l.open("/phone").Says(codeOn(shown)).Press("My phone shows the same code").Says(codeOn(shown))
}

// arrive signs the phone in, and gives it the recovery code that the laptop shows.
func (l *laptop) arrive(phone *hometest.Person) {
	code := recoveryCode.Find(approve(l.open("/").Press("Show my recovery code"), "Show").Body)
	phone.Root = must.Get(person.ReadRecoveryCode(string(code)))
	phone.Open("/").Touch("Sign in", phone.Passkey).Says("Ana Lopez")
	phone.Round()
}

// callTool returns the answer that an assistant on the laptop gets.
func (l *laptop) callTool(name string) string {
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `","arguments":{}}}`
	request := must.Get(http.NewRequestWithContext(l.t.Context(), http.MethodPost, l.URL.String()+"/mcp", strings.NewReader(body)))
	request.Header = http.Header{
		"Authorization": {"Bearer " + must.Get(me.Token(l.Dir))}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}
	_, answer := read(must.Get(http.DefaultClient.Do(request)))
	return answer
}

func (l *laptop) principal() string { return must.Get(l.Owner.Profile(l.t.Context())).Principal }

// wantDevicesRequired checks whether a person's calendar turns away agents that cannot check a passkey.
func wantDevicesRequired(t *testing.T, p *person.Person, want bool) {
	t.Helper()
	calendar := must.Get(p.Profile(t.Context())).Calendar
	if got := must.Get(agent.Client{HTTP: p.Client.HTTP}.Discover(t.Context(), calendar)).Has(schcp.CapabilityDevicesRequired); got != want {
		t.Errorf("%s lists devices_required: %t, want %t", calendar, got, want)
	}
}

func TestALaptopHandsEverythingToAPhone(t *testing.T) {
	for name, elsewhere := range map[string]bool{"calendar at the operator": false, "calendar elsewhere": true} {
		t.Run(name, func(t *testing.T) {
			w, ctx := newWorld(t), t.Context()
			to := w
			if elsewhere {
				to = worldOn(t, storetest.Postgres(t))
			}
			l, ben := w.laptop(), w.join("Ben Okafor")
			l.Join(w.Site)
			ben.Do(ben.Home().Person.ReviewFriendsLink(ctx, l.Do(l.Owner.ReviewContactLink(ctx, "Ben")).Paste, "Ana"))
			l.round()
			wantDevicesRequired(t, l.Owner, false)
			before := must.Get(l.Owner.Profile(ctx))
			l.book(w.salon, tuesday)
			l.answer(must.Get(l.Guest.Begin(ctx).AskForLimits(ctx, schcp.Constraints{Hosts: []string{w.salon}, MaxBookings: 2, Window: &schcp.Window{From: tuesday, To: tuesday.Add(30 * day)}})))
			if !l.book(w.salon, tuesday.Add(day)) {
				t.Fatal("her limit did not let the laptop book")
			}
			l.Do(l.Owner.ReviewRule(ctx, person.Rule{Label: "Sundays suit me", Weekdays: []schcp.Weekday{"sun"}, For: 30 * day}))
			members := []agent.Member{seat(t, ben), seat(t, ben)}
			members[0].Principal, members[0].URL = before.Principal, before.Calendar
			meeting := tuesday.Add(2 * day)
			arranged := must.Get(l.Guest.Begin(ctx).Arrange(ctx, agent.Invitation{Title: "Catch up", Slot: schcp.Slot{Start: meeting, End: meeting.Add(time.Hour)}, Members: members}, false))
			l.Do(l.Owner.ReviewRequest(ctx, arranged.Request.ID))
			l.round()
			oldAgent := l.Owner.Client
			oldAgent.Key, oldAgent.Mandate = l.Owner.AgentKey, l.Guest.Begin(ctx).Mandates.Standing

			ana, consent := l.pair(to, to.joinLink())
			consent.Says("This limit goes on there").Says("Sundays suit me").Says("Catch up").Says("I keep my calendar")
			approve(consent, "Move").Says("Everything has arrived").Says(to.Homes.URL.String())
			l.arrive(ana)

			wantDevicesRequired(t, ana.Home().Person, true)
			after := profileOf(t, ana)
			if after.Principal != before.Principal || ana.Principal() != before.Principal || after.Calendar != before.Calendar || len(after.Contacts) != 1 {
				t.Errorf("her profile is %+v, want the key, calendar and contact of %+v", after, before)
			}
			ben.Round()
			ben.Open("/invitations/"+must.Get(ben.Home().Guest.Inbox(ctx)).Invitations[0].ID).Touch("Accept", ben.Passkey)
			to.Clock.Advance(time.Minute)
			ana.Round()
			ben.Round()
			wantConfirmed(t, ana, 3)
			wantConfirmed(t, ben, 1)
			if !bookUnasked(t, ana, w.salon, tuesday.Add(3*day)) || bookUnasked(t, ana, w.salon, tuesday.Add(4*day)) {
				t.Error("her limit of 2 did not have exactly 1 left")
			}
			rules, signed := must.Get(must.Get(ana.Home().Person.Desk(ctx)).Rules(ctx)), must.Get(ana.Home().Person.Permissions(ctx)).Rules
			if len(rules) != 1 || len(signed) != 1 || rules[0].Rule != signed[0].Rule {
				t.Errorf("her calendar has the rules %v, and she has %v; want the same one", rules, signed)
			}
			wantPrompts(t, ana, 1, func() { cancelFirst(t, ana) })

			// The laptop books no more, even while it is locked.
			if _, err := must.Get(oldAgent.Discover(ctx, w.salon)).Hold(ctx, schcp.HoldRequest{Service: "cut", Start: tuesday}); schcp.ReasonOf(err) != schcp.ReasonMandateRevoked {
				t.Errorf("the laptop's agent gets %v, want its mandate revoked", err)
			}
			l.Restart()
			_, askErr := l.Agent.Profile(ctx)
			_, signErr := l.Owner.Approve(ctx, must.Get(l.Owner.ReviewStanding(ctx, l.Owner.AgentKey.Public())), l.Presence)
			for _, err := range []error{l.Guest.Begin(ctx).MayHold(), askErr, signErr} {
				if err == nil || !strings.Contains(err.Error(), "has moved") {
					t.Errorf("the laptop gives %v, want it to say that she has moved", err)
				}
			}
			wantText(t, l.callTool("list_bookings"), "has moved", to.Homes.URL.String())
		})
	}
}

func TestAHandoverTakesOnePasskeyAndAnUnusedPass(t *testing.T) {
	w := newWorld(t)
	l := w.laptop()
	used := w.joinLink()
	hometest.JoinAt(t, w.Site, used, "Ben Okafor")
	for typed, want := range map[string]string{
		w.Operator.String(): "whole link", "": "whole link", "http://calendars.example/join/abc": "whole link", used: "has been used",
	} {
		l.open("/phone").Press("Show the QR code", "link", typed).Says(want).Says(html.EscapeString(typed))
	}

	// Someone who has seen the QR code is quicker than she is.
	invitation := w.joinLink()
	link := l.begin(invitation)
	hers, theirs := hometest.WithKey(t, w.Site, schcp.NewKey()), hometest.WithKey(t, w.Site, schcp.NewKey())
	late := hers.Browser.Open(link)
	swapped := codeOn(theirs.Browser.Open(link).Touch("Make my passkey", theirs.Passkey))
	wantPanic(t, "has been made with this QR code already", func() { late.Touch("Make my passkey", hers.Passkey) })
	if _, page := w.stranger().get(link); strings.Contains(page, swapped) {
		t.Error("a phone that did not make the passkey shows its code")
	}
	l.browser.Post(l.URL.String()+"/phone/grant", url.Values{"code": {"AAAA BBBB CCCC"}, "back": {"/phone"}}).Says("code has changed")
	l.open("/phone").Says(swapped).Press("Start again")

	// Her invitation is used elsewhere while she reads.
	_, consent := l.pair(w, invitation)
	if strings.Contains(string(consent.Body), swapped) {
		t.Error("two passkeys have one code")
	}
	hometest.JoinAt(t, w.Site, invitation, "Cy Young")
	approve(consent, "Move").Says("Nothing has moved").Says("has been used")
	l.book(w.salon, tuesday)
}

func TestAKeySwappedOnTheWayShowsAnotherCode(t *testing.T) {
	w := newWorld(t)
	l, phone := w.laptop(), hometest.WithKey(t, w.Site, schcp.NewKey())
	hers := codeOn(phone.Browser.Open(l.begin(w.joinLink())).Touch("Make my passkey", phone.Passkey))
	l.swapped.Store(new(schcp.NewP256Key().Public().JWK()))
	page := l.open("/phone")
	if codeOn(page) == hers {
		t.Error("another key has her passkey's code")
	}
	approve(page.Press("My phone shows the same code"), "Move").Says("Nothing has moved").Says("for this passkey")
	if _, err := w.Homes.Of(t.Context(), l.principal()); !errors.Is(err, home.ErrNoHome) {
		t.Errorf("looking for her home gives %v, want none", err)
	}
}

func TestAHandoverOfManyRecordsAndACalendarThatIsGone(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	l := w.laptop()
	l.Join(w.Site)
	l.Do(l.Owner.ReviewRule(ctx, person.Rule{Label: "Any time", For: 30 * day}))
	gone := must.Get(l.Owner.Profile(ctx)).Calendar
	must.Get(w.RemoveHost(ctx, strings.TrimPrefix(gone, "http://"), true))
	const many = 500
	for i := range many {
		var credential strings.Builder
		for range 70 {
			credential.WriteString(rand.Text())
		}
		must.OK(t, l.Owner.KeepUSP(ctx, l.Owner.AgentKey.Public(), keyapi.UnsignedBooking{
			Host: "https://gym.example", HostName: "Gym", ID: fmt.Sprint("b", i), Service: "Yoga",
			Slot: schcp.Slot{Start: tuesday.Add(-2 * day)}, Status: schcp.StatusCancelled, Credential: credential.String(),
		}))
	}
	if size := len(must.Get(must.Get(l.Owner.Records(ctx)).File())); size <= person.PieceSize {
		t.Fatalf("her records have %d bytes, which is one piece", size)
	}
	ana, consent := l.pair(w, w.joinLink())
	approve(consent.Says("Your rules end").Says("I get a calendar there"), "Move").Says("Everything has arrived")
	records := must.Get(ana.Home().Person.Records(ctx))
	if len(records.Bookings) != many || records.Profile.Calendar == gone {
		t.Errorf("she has %d bookings and the calendar %s, want %d and a new one", len(records.Bookings), records.Profile.Calendar, many)
	}
}

func TestAHandoverWhoseAnswerIsLostIsFinishedLater(t *testing.T) {
	for name, wait := range map[string]time.Duration{"request": 0, "answer": 2 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			l := w.laptop()
			l.book(w.salon, tuesday)
			ana, consent := l.pair(w, w.joinLink())
			l.lose.Store(name)
			approve(consent.Says("I get a calendar there"), "Move").Says("Your move is not finished")
			if l.Guest.Begin(t.Context()).MayHold() == nil {
				t.Error("the laptop may book while the home may too")
			}
			l.lose.Store("")
			w.Clock.Advance(wait)
			l.Restart()
			approve(l.open("/"), "Open").Press("Try again").Says("Everything has arrived")
			l.arrive(ana)
			cancelFirst(t, ana)
		})
	}
}

func TestAHandoverOutlastsThePatienceOfItsPage(t *testing.T) {
	w := newWorld(t)
	l := w.laptop()
	ana, consent := l.pair(w, w.joinLink())
	l.lose.Store("request")
	approve(consent, "Move").Says("not finished")
	l.lose.Store("")
	must.Get(l.Owner.SendHandover(outbound.WithPatience(t.Context(), 0)))
	l.arrive(ana)
}

func TestStayingOnTheLaptopEndsThePhonesPasskey(t *testing.T) {
	w := newWorld(t)
	l := w.laptop()
	l.Join(w.Site)
	l.book(w.salon, tuesday)
	ana, consent := l.pair(w, w.joinLink())
	l.lose.Store("answer")
	page := approve(consent, "Move")
	home := ana.Home().Person
	homesAgent := home.Client
	homesAgent.Key, homesAgent.Mandate = home.AgentKey, must.Get(home.Mandates(t.Context(), home.AgentKey.Public())).Standing

	approve(page.Press("Stay on this computer"), "Stay").Says("on this computer again")
	wantDevicesRequired(t, l.Owner, false)
	l.book(w.salon, tuesday.Add(day))
	if _, err := must.Get(homesAgent.Discover(t.Context(), w.salon)).Hold(t.Context(), schcp.HoldRequest{Service: "cut", Start: tuesday.Add(2 * day)}); schcp.ReasonOf(err) != schcp.ReasonMandateRevoked {
		t.Errorf("the home's agent gets %v, want its mandate revoked", err)
	}
	wantPanic(t, "not accepted", func() { ana.Open("/").Touch("Sign in", ana.Passkey) })
}

func TestAHandoverByOpenSignup(t *testing.T) {
	t.Parallel()
	w := openWorldOn(t, storetest.SQLite(t), 0)
	l := w.laptop()
	link := w.link(1, "ana@example.com")
	ana, consent := l.pair(w.world, link)
	approve(consent, "Move").Says("Everything has arrived")
	l.arrive(ana)
	w.wantPage(link, http.StatusNotFound, "has been used")
	w.Settle()
	if sent := w.smtp.Take(); len(sent) != 0 {
		t.Errorf("she has proved her address, and is sent %q", sent[0].Subject)
	}
}

func TestLeavingAHomeForALaptopAndComingBack(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	ana, ben := w.join("Ana Lopez"), w.join("Ben Okafor")
	ana.Befriend(ben)
	bookCut(ana, w.salon, tuesday)
	bookCut(ana, w.salon, tuesday.Add(day))
	old, l := keepPhone(t, ana), w.emptyLaptop()

	choices := hometest.Follow(l.open("/"), "move here").Upload("Continue", "export", ana.Export()).Says("Ben")
	finish := func(code string) formtest.Page {
		form := url.Values{"passphrase": {metest.Passphrase}, "again": {metest.Passphrase}, "code": {code}}
		for _, field := range regexp.MustCompile(`name="(export|keep)" value="([^"]+)"`).FindAllStringSubmatch(string(choices.Body), -1) {
			form.Add(field[1], field[2])
		}
		return l.browser.Post(l.URL.String()+"/import/finish", form)
	}
	wantPanic(t, "not the one of the person", func() { finish(ben.RecoveryCode()) })
	finish(strings.ToLower(ana.RecoveryCode())).Says("Every business and calendar that you have used knows")
	if profile := must.Get(l.Owner.Profile(ctx)); profile.Principal != ana.Principal() || len(profile.Contacts) != 1 {
		t.Errorf("the laptop has the profile %+v, want her key and Ben", profile)
	}
	first := must.Get(l.Owner.Agenda(ctx))[0]
	approve(l.open(person.BookingPath(first.Host, first.ID)).Press("Review the cancellation"), "Approve")
	l.round()
	if got := must.Get(l.Owner.Agenda(ctx))[0].Status; got != schcp.StatusCancelled {
		t.Errorf("her old booking is %s, want it cancelled", got)
	}
	old.wantEnded(w.salon)

	back, consent := l.pair(w, w.joinLink())
	approve(consent, "Move").Says("Everything has arrived")
	l.arrive(back)
	if back.ID != ana.ID {
		t.Errorf("she has the home %s, want %s again", back.ID, ana.ID)
	}
	wantConfirmed(t, back, 1)
}

func TestAHandoverInTwoBrowsers(t *testing.T) {
	w := newWorld(t)
	l := w.laptop()
	l.Join(w.Site)
	l.book(w.salon, tuesday)
	l.Do(l.Owner.ReviewRule(t.Context(), person.Rule{Label: "Sundays suit me", Weekdays: []schcp.Weekday{"sun"}, For: 30 * day}))
	computer, phone := browsertest.New(t), browsertest.New(t)
	phone.AddAuthenticator()
	phone.UseTouch()

	computer.Open(l.URL.String() + "/settings")
	computer.Fill("Passphrase", metest.Passphrase)
	computer.Click("Open")
	computer.Click("Move to my phone")
	computer.Look("handover-link")
	computer.Fill("Link from the calendar service", must.Get(operator.Invite(t.Context(), w.Engine, w.Operator)))
	computer.Click("Show the QR code")
	computer.Look("handover-qr")

	phone.Open(phoneLink.FindString(computer.Text()))
	phone.Look("handover-phone")
	phone.Click("Make my passkey")
	phone.Look("handover-phone-code")
	computer.Await(browsertest.Eval[string](phone, `document.querySelector(".match").textContent`))
	computer.Look("handover-code")
	computer.Click("My phone shows the same code")
	computer.Look("handover-consent")
	computer.Fill("Passphrase", metest.Passphrase)
	computer.Click("Move")
	computer.See("Everything has arrived", "books no more")
	computer.Look("handover-moved")

	phone.Await("have arrived")
	phone.Look("handover-phone-done")
	phone.Click("Sign in with passkey")
	phone.See("Welcome", "Ana Lopez")
	phone.Click("Calendar")
	phone.See("Haircut")
}
