package homes

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/server/keyapp"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// friday is 19:00 in Toronto.
var friday = time.Date(2027, time.March, 6, 0, 0, 0, 0, time.UTC)

// gather has a home's agent ask for the links of a dinner, and returns the link to that request.
func gather(t *testing.T, organizer *hometest.Person, names []string, contacts ...*hometest.Person) string {
	t.Helper()
	invitation := agent.Invitation{Title: "Dinner", Slot: schcp.Slot{Start: friday, End: friday.Add(2 * time.Hour)}, Place: &schcp.Place{Name: "Bar Isabel"}}
	for _, p := range append([]*hometest.Person{organizer}, contacts...) {
		member := seat(t, p)
		member.Service, member.Name = "meet", must.Get(p.Home().Person.Profile(t.Context())).Details.Name
		invitation.Members = append(invitation.Members, member)
	}
	s := organizer.Home().Guest.Begin(t.Context())
	return s.Person.RequestLink(must.Get(s.Gather(t.Context(), invitation, names, false)).Request.ID)
}

var linkOnPage = regexp.MustCompile(`https?://[^"<]+/contact/[^"<]+`)

// joinAddress is where the script of the homes' page leads someone who has a link.
func (w *world) joinAddress(link string) string {
	u := must.Get(url.Parse(link))
	return w.Homes.URL.String() + keyapp.JoinPath(home.Pass{Way: home.ByFriendsLink, Secret: u.Host + "~" + path.Base(u.Path)})
}

func contactLink(t *testing.T, p *hometest.Person, name string) string {
	return p.Do(p.Home().Person.ReviewContactLink(t.Context(), name)).Paste
}

// phonesOff lets a few minutes pass, in which the homes do only what falls due.
func (w *world) phonesOff() {
	w.Settle()
	w.Clock.Advance(5 * time.Minute)
	w.Settle()
}

func TestAMeetingWithSomeoneWhoHadNoPencil(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database store.Options) {
		w := worldOn(t, database)
		ana, priya := w.join("Ana Lopez"), w.join("Priya Shah")
		ana.Befriend(priya)
		request := gather(t, ana, []string{"Sam"}, priya)

		var page formtest.Page
		wantPrompts(t, ana, 1, func() { page = ana.Browser.Open(request).Touch("Get the link", ana.Passkey) })
		link := linkOnPage.FindString(string(page.Body))

		// A session alone is not shown it.
		other := formtest.NewPhone(w.Homes.URL.String(), w.Client.Transport)
		other.Open("/").Touch("Sign in", ana.Passkey)
		if linkOnPage.Match(other.Browser.Open(request).Says("Sam has not answered yet").Body) {
			t.Fatal("the link is shown to a browser that did not approve it")
		}
		// Whoever has only the page's address, as the assistant does, reads and decides nothing.
		for _, action := range []string{"/calloff", "/without", "/links", "/hold"} {
			if _, shown := w.stranger().post(page.URL.String()+action, url.Values{"name": {"Sam"}}); !strings.Contains(shown, "Sign in with passkey") {
				t.Fatalf("%s shows a stranger %s", action, shown)
			}
		}
		if status, _ := w.stranger().get(strings.Replace(page.URL.String(), ana.ID, priya.ID, 1)); status != http.StatusNotFound {
			t.Errorf("the meeting's page gives %d under another home", status)
		}

		sam := hometest.JoinAt(t, w.Site, w.joinAddress(link), "Sam Lee")
		wantPrompts(t, sam, 1, func() {
			asked := sam.Open(deskapi.AnswerLinkPath).Press("Go on", "link", link).Press("Suggest this time", "start", "2027-02-01T19:00").Says("has passed")
			asked.Says("this time suits me").Touch("Answer", sam.Passkey).Says("Invitation to come")
		})
		w.phonesOff()
		if box := must.Get(ana.Home().Guest.Inbox(t.Context())); len(box.Gatherings) != 1 {
			t.Fatalf("the organizer's inbox has %+v", box)
		}
		ana.Open("/").Says("Everyone has answered")

		// The notice's link opens in a browser that is not signed in. Fetching it holds nothing.
		ana.Browser = formtest.NewPhone("", w.Node().Client.Transport).Browser
		ready := ana.Browser.Open(page.URL.String())
		if waiting := must.Get(ana.Home().Person.Waiting(t.Context())); len(waiting) != 0 {
			t.Fatalf("a GET made the request %q", waiting[0].Title)
		}
		wantPrompts(t, ana, 1, func() { ready.Press("Hold the time").Says("Sam").Touch("Approve", ana.Passkey) })
		w.phonesOff()
		for _, invitee := range []*hometest.Person{sam, priya} {
			invitation := must.Get(invitee.Home().Guest.Inbox(t.Context())).Invitations[0]
			wantPrompts(t, invitee, 1, func() { invitee.Open("/invitations/"+invitation.ID).Touch("Accept", invitee.Passkey) })
		}
		w.phonesOff()
		for _, p := range []*hometest.Person{ana, sam, priya} {
			wantConfirmed(t, p, 1)
			if left := must.Get(p.Home().Guest.Gatherings(t.Context())); len(left) != 0 {
				t.Errorf("a final meeting is still listed as being arranged: %+v", left[0])
			}
		}
	})
}

func TestATimeThatHasGoneIsReplacedOnThePage(t *testing.T) {
	w := newWorld(t)
	ana, sam, kim := w.join("Ana Lopez"), w.join("Sam Lee"), w.join("Kim Park")
	page := ana.Browser.Open(gather(t, ana, []string{"Sam"})).Touch("Get the link", ana.Passkey)
	sam.Do(sam.Home().Person.ReviewFriendsLink(t.Context(), linkOnPage.FindString(string(page.Body)), ""))

	kim.Befriend(sam)
	s := kim.Home().Guest.Begin(t.Context())
	call := must.Get(s.Arrange(t.Context(), agent.Invitation{
		Title: "Call", Slot: schcp.Slot{Start: friday, End: friday.Add(time.Hour)}, Members: []agent.Member{seat(t, kim), seat(t, sam)},
	}, false))
	kim.Approve(s.Person.RequestLink(call.Request.ID))
	kim.Round()

	gone := ana.Browser.Open(page.URL.String()).Press("Hold the time").Says("not free on the calendar of Sam")
	ana.Open("/").Says("The time could not be held")
	gone.Press("Use this time", "start", "2027-02-01T19:00").Says("has passed").Says("2027-02-01T19:00")
	gone.Press("Sat 6 Mar").Says("Saturday 6 March 2027, 19:00 to 21:00").Press("Decline")
	w.phonesOff()
	if news := must.Get(sam.Home().Person.UnseenNews(t.Context())); !slices.ContainsFunc(news, func(n person.News) bool { return n.Event == person.EventLinkCalledOff }) {
		t.Errorf("with his phone off, Sam's news is %+v", news)
	}
	sam.Open("/").Says("Ana Lopez called it off")
}

func TestALinkAdmitsOneHome(t *testing.T) {
	w := newWorld(t)
	ana, ben := w.join("Ana Lopez"), w.join("Ben Okafor")
	refused := func(address, words string) {
		t.Helper()
		_, page := w.stranger().get(address)
		wantText(t, page, words)
	}
	link := contactLink(t, ana, "Sam")
	hometest.JoinAt(t, w.Site, w.joinAddress(link), "Sam Lee")
	refused(w.joinAddress(link), "has joined by this link already")
	refused(w.joinAddress(link)+url.PathEscape("/status?"), "used or has expired")
	refused(w.joinAddress(w.salon+deskapi.ContactPath+"ABC"), "not from anyone here")
	refused(w.joinAddress("https://other.example"+deskapi.ContactPath+"ABC"), "not from anyone here")

	link = contactLink(t, ana, "Ben")
	ben.Do(ben.Home().Person.ReviewFriendsLink(t.Context(), link, ""))
	refused(w.joinAddress(link), "used or has expired")

	link = contactLink(t, ana, "Kim")
	w.Clock.Advance(15 * day)
	refused(w.joinAddress(link), "used or has expired")
}

func TestNewcomersShareTheAllowanceOfWhoeverBroughtThemIn(t *testing.T) {
	w := newWorld(t)
	ana, ben := w.join("Ana Lopez"), w.join("Ben Okafor")
	sam := hometest.JoinAt(t, w.Site, w.joinAddress(contactLink(t, ana, "Sam")), "Sam Lee")
	admit := func(by *hometest.Person) error {
		link := must.Get(must.Get(by.Home().Person.Desk(t.Context())).NewContactLink(t.Context(), deskapi.ContactLink{Name: "A friend"}))
		return w.Homes.Admissions[home.ByFriendsLink].Use(t.Context(), path.Base(w.joinAddress(link.URL)), rand.Text())
	}
	for range 19 {
		must.OK(t, admit(sam))
	}
	for _, p := range []*hometest.Person{ana, sam} {
		if err := admit(p); schcp.ReasonOf(err) != schcp.ReasonRate {
			t.Errorf("the 21st home gives %v, want it refused", err)
		}
	}
	must.OK(t, admit(ben))
	w.Clock.Advance(30 * day)
	must.OK(t, admit(ana))
}

func TestAMeetingsPageSaysWhatANoLeavesToDo(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	page := ana.Browser.Open(gather(t, ana, []string{"Kim", "Sam"})).Touch("Get the links", ana.Passkey)
	links := linkOnPage.FindAllString(string(page.Body), -1)
	sayNo := func(link string) formtest.Page {
		formtest.NewPhone("", w.Client.Transport).Browser.Open(link).Press("Say no").Says("You said no")
		w.phonesOff()
		return ana.Browser.Open(page.URL.String())
	}
	sayNo(links[0]).Says("once you have gone on without whoever said no")
	sayNo(links[len(links)-1]).Says("Nobody can come")
}
