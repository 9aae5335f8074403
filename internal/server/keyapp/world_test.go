package keyapp_test

import (
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/metest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	passphrase = metest.Passphrase
	zone       = metest.Zone
	day        = 24 * time.Hour
)

const salonFile = `
name: Queen Street Salon
timezone: America/Toronto
currency: CAD
address: 100 Queen Street West, Toronto
hours: {mon-sun: "09:00-18:00"}
policies: {retention: P365D}
resources:
  - {id: marcus, name: Marcus, type: staff}
services:
  - {id: cut, name: Haircut, duration: 45m, price: "55.00", needs: [{any_of: [marcus], selectable: true}]}
  - {id: colour, name: Full colour, duration: 2h, price: "240.00"}
`

// tuesday is 10:00 in Toronto, on the day after the clock's start.
var tuesday = time.Date(2027, time.March, 2, 15, 0, 0, 0, time.UTC)

func TestMain(m *testing.M) {
	person.WorkFactor = 6
	os.Exit(m.Run())
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantReason(t *testing.T, err error, want schcp.Reason) {
	t.Helper()
	if schcp.ReasonOf(err) != want {
		t.Fatalf("got %v, want the reason %s", err, want)
	}
}

func wantText(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, want := range words {
		if !strings.Contains(text, want) {
			t.Fatalf("%q is missing from:\n%s", want, text)
		}
	}
}

// world is a salon and an operator of calendars, on one clock.
type world struct {
	*sitetest.Site
	t     *testing.T
	salon string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{Site: sitetest.NewWith(t, sitetest.Config{Operator: "daybook"}), t: t}
	w.salon = w.Apply("salon", salonFile)
	return w
}

// user is a running "pencil me", and a stand-in for their agent.
type user struct {
	*metest.Person
	w *world
	t *testing.T
}

// computer starts a key app on an empty folder.
func (w *world) computer() *user {
	return &user{metest.New(w.t, me.Options{PublicURL: &url.URL{Scheme: "https", Host: "public.localhost"}, Now: w.Clock.Now, Running: w.Clock.Running}), w, w.t}
}

func (w *world) person(name string) *user {
	p := w.computer()
	p.SetUp(schcp.Guest{Name: name, Email: strings.ToLower(strings.Fields(name)[0]) + "@example.com"})
	return p
}

func (w *world) operatorLink() string {
	return must(operator.Invite(context.Background(), w.Engine, w.Operator))(w.t)
}

// host is a person with a calendar of their own.
func (w *world) host(name string) *user {
	p := w.person(name)
	p.Join(w.Site)
	return p
}

func (p *user) ctx() context.Context { return p.t.Context() }

func (p *user) unlock(typed string) (person.Presence, error) {
	return p.Owner.Prove(p.ctx(), person.Passphrase(typed))
}

// database is the person's documents as another program that can write to the folder has them.
func (p *user) database() document.Scope {
	p.t.Helper()
	second := must(store.Open(p.ctx(), store.Options{Dir: p.Dir}))(p.t)
	p.t.Cleanup(func() { check(p.t, second.Close()) })
	return second.Scope(me.Scope)
}

// stored reads the documents of a kind, of which there must be some.
func (p *user) stored(kind string) []document.Raw {
	p.t.Helper()
	docs := must(document.Read(p.ctx(), p.database(), kind))(p.t)
	if len(docs) == 0 {
		p.t.Fatalf("no %s is stored", kind)
	}
	return docs
}

func (p *user) overwrite(docs ...document.Raw) {
	p.t.Helper()
	check(p.t, document.Write(p.ctx(), p.database(), docs))
}

// replaceStored replaces text in the documents of a kind, one of which must have it.
func (p *user) replaceStored(kind, old, next string) {
	p.t.Helper()
	docs, found := p.stored(kind), false
	for i, doc := range docs {
		found = found || strings.Contains(string(doc.Body), old)
		docs[i].Body = []byte(strings.ReplaceAll(string(doc.Body), old, next))
	}
	if !found {
		p.t.Fatalf("no %s has %q", kind, old)
	}
	p.overwrite(docs...)
}

func (p *user) profile() *keyapi.Profile {
	p.t.Helper()
	return must(p.Agent.Profile(p.ctx()))(p.t)
}

func (p *user) client() agent.Client {
	return agent.Client{Key: p.Agent.Key, Mandate: p.profile().Standing, Now: p.Now}
}

func (p *user) at(address string) *agent.Host {
	p.t.Helper()
	check(p.t, p.Agent.Record(p.ctx(), keyapi.Record{Host: address}))
	return must(p.client().Discover(p.ctx(), address))(p.t)
}

func (p *user) hold(address, service string, start time.Time) agent.Offer {
	p.t.Helper()
	return must(p.at(address).Hold(p.ctx(), schcp.HoldRequest{Service: service, Start: start}))(p.t).Offer
}

func (p *user) ask(ask keyapi.Ask) *keyapi.Request {
	p.t.Helper()
	return must(p.Agent.Ask(p.ctx(), ask))(p.t)
}

func offerAsk(offer agent.Offer) keyapi.Ask { return keyapi.Ask{Offer: &keyapi.Offer{JWS: offer.JWS}} }

// granted returns what the person's approval gave.
func (p *user) granted(request *keyapi.Request) *keyapi.Grant {
	p.t.Helper()
	request = must(p.Agent.Request(p.ctx(), request.ID))(p.t)
	if request.Status != keyapi.Approved {
		p.t.Fatalf("the request is %s", request.Status)
	}
	return request.Grant
}

func (p *user) approve(ask keyapi.Ask) *keyapi.Grant {
	p.t.Helper()
	request := p.ask(ask)
	p.Do(p.Owner.ReviewRequest(p.ctx(), request.ID))
	return p.granted(request)
}

func (p *user) wantWaiting(request *keyapi.Request) {
	p.t.Helper()
	if got := must(p.Owner.Request(p.ctx(), request.ID))(p.t); got.Status != keyapi.Waiting || got.Grant != nil {
		p.t.Fatalf("the request is %s", got.Status)
	}
}

func (p *user) confirm(offer agent.Offer, grant *keyapi.Grant) *agent.Booking {
	p.t.Helper()
	b := must(p.at(offer.Terms.Host.ID).Under(grant.Mandate).Confirm(p.ctx(), offer, schcp.ConfirmRequest{Guest: grant.Guest}))(p.t)
	check(p.t, p.Agent.Record(p.ctx(), keyapi.Record{Booking: keyapi.ProofOf(b)}))
	return b
}

func (p *user) book(start time.Time) *agent.Booking {
	p.t.Helper()
	offer := p.hold(p.w.salon, "cut", start)
	return p.confirm(offer, p.approve(offerAsk(offer)))
}

// invite asks for an hour on a friend's calendar.
func (p *user) invite(friend *user, start time.Time) *agent.Booking {
	p.t.Helper()
	ask := schcp.HoldRequest{Service: "meet", Start: start, End: start.Add(time.Hour), Place: &schcp.Place{Name: "Trinity Bellwoods Park"}}
	offer := must(p.at(friend.profile().Calendar).Hold(p.ctx(), ask))(p.t).Offer
	return p.confirm(offer, p.approve(offerAsk(offer)))
}

func (p *user) reread(b *agent.Booking) *agent.Booking {
	p.t.Helper()
	return must(p.at(b.HostID).Booking(p.ctx(), b.ID))(p.t)
}

// draftMeeting holds an hour on the calendars of p and the others.
func (p *user) draftMeeting(title string, start time.Time, others ...*user) (*agent.Planner, *agent.Meeting) {
	p.t.Helper()
	planner := &agent.Planner{Client: p.client(), Journal: agent.FileJournal{Dir: p.t.TempDir()}}
	invitation := agent.Invitation{
		Title: title, Slot: schcp.Slot{Start: start, End: start.Add(time.Hour)}, Place: &schcp.Place{Name: "Bellwoods Café"}, Organizer: p.profile().Guest,
	}
	for _, member := range append(others, p) {
		invitation.Members = append(invitation.Members, agent.Member{URL: member.profile().Calendar, Service: "meet"})
	}
	return planner, must(planner.Arrange(p.ctx(), invitation))(p.t)
}

func (p *user) send(planner *agent.Planner, meeting *agent.Meeting, grant *keyapi.Grant) *agent.Meeting {
	p.t.Helper()
	return must(planner.Approve(p.ctx(), meeting.ID, agent.Approval{Contract: grant.Contract, Mandate: grant.Mandate}))(p.t)
}

// invitationAt finds what is on the person's calendar at a time.
func (p *user) invitationAt(start time.Time) person.Invitation {
	p.t.Helper()
	check(p.t, p.Owner.Sync(p.ctx()))
	for _, invitation := range must(p.Owner.Invitations(p.ctx()))(p.t) {
		if invitation.Start.Equal(start) {
			return invitation
		}
	}
	p.t.Fatalf("nothing is on the calendar at %s", start)
	return person.Invitation{}
}

// tab is a browser without scripts, for what needs no Chromium.
type tab struct {
	t      *testing.T
	p      *user
	client *http.Client
}

// signIn returns a tab with a live session cookie.
func (p *user) signIn() *tab {
	b := &tab{p.t, p, &http.Client{Jar: must(cookiejar.New(nil))(p.t)}}
	_, page := b.post(b.approvalPath("/"), "passphrase", passphrase)
	wantText(p.t, page, "Inbox")
	return b
}

func (b *tab) send(method, path string, form url.Values, edit func(*http.Request)) (status int, page string) {
	b.t.Helper()
	request := must(http.NewRequest(method, b.p.URL.String()+strings.TrimPrefix(path, b.p.URL.String()), strings.NewReader(form.Encode())))(b.t)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if edit != nil {
		edit(request)
	}
	response := must(b.client.Do(request))(b.t)
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body))(b.t))
}

func (b *tab) get(path string) (status int, page string) {
	b.t.Helper()
	return b.send(http.MethodGet, path, nil, nil)
}

// post takes each field's name and then its value.
func (b *tab) post(path string, fields ...string) (status int, page string) {
	b.t.Helper()
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return b.send(http.MethodPost, path, form, nil)
}

var approvalAction = regexp.MustCompile(`/approve/\w+`)

// approvalPath opens a page, and returns where its approval form leads.
func (b *tab) approvalPath(path string) string {
	b.t.Helper()
	_, page := b.get(path)
	wantText(b.t, page, "/approve/")
	return approvalAction.FindString(page)
}
