package homes

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// meetAt has the first of some friends arrange a call with the others, who have yet to answer.
func meetAt(t *testing.T, title string, start time.Time, people ...*hometest.Person) {
	t.Helper()
	invitation := agent.Invitation{Title: title, Slot: schcp.Slot{Start: start, End: start.Add(time.Hour)}}
	for _, p := range people {
		invitation.Members = append(invitation.Members, seat(t, p))
	}
	s := people[0].Home().Guest.Begin(t.Context())
	arranged, err := s.Arrange(t.Context(), invitation, false)
	must.OK(t, err)
	people[0].Approve(s.Person.RequestLink(arranged.Request.ID))
	for _, p := range people {
		p.Round()
	}
}

func acceptAll(t *testing.T, p, organizer *hometest.Person) {
	t.Helper()
	for _, invitation := range must.Get(p.Home().Guest.Inbox(t.Context())).Invitations {
		p.Open("/invitations/"+invitation.ID).Touch("Accept", p.Passkey)
	}
	organizer.Round()
	p.Round()
}

func deleteHome(p *hometest.Person) formtest.Page {
	return p.Open("/delete").Press("Go on to delete").Touch("Delete", p.Passkey).Says("Your Pencil is deleted")
}

// left says what the site still has of a home.
func (w *world) left(p *hometest.Person, calendar string) (parts []string) {
	ctx := w.t.Context()
	kinds := []string{"home", "person_profile", "person_signature", "person_grant", "keyapp_approval"}
	if len(must.Get(document.Read(ctx, w.Store.Scope(home.Scope(p.ID)), kinds...))) > 0 {
		parts = append(parts, "documents")
	}
	if _, err := w.Engine.Host(ctx, must.Get(host.IDOf(calendar))); err == nil {
		parts = append(parts, "calendar")
	}
	for _, doc := range must.Get(document.Read(ctx, w.Store.Scope(document.Site), "home_principal", "home_closing")) {
		if strings.Contains(string(doc.Body), p.ID) {
			parts = append(parts, doc.Kind)
		}
	}
	return parts
}

func (w *world) wantLeftAfter(d time.Duration, p *hometest.Person, calendar string, want ...string) {
	w.t.Helper()
	w.Clock.Advance(d)
	must.OK(w.t, w.Homes.FinishDeletions(w.t.Context()))
	if got := w.left(p, calendar); !slices.Equal(got, want) {
		w.t.Fatalf("what is left of the home is %q, want %q", got, want)
	}
}

func TestDeletingAHomeTellsEveryoneAndLeavesNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database store.Options) {
		w, ctx := worldOn(t, database), t.Context()
		ana, ben := w.join("Ana Lopez"), w.join("Ben Okafor")
		ana.Befriend(ben)
		ana.Approve(ana.Ask(w.salon, "cut", tuesday))
		meetAt(t, "Hers", tuesday.Add(day), ana, ben)
		acceptAll(t, ben, ana)
		meetAt(t, "His", tuesday.Add(2*day), ben, ana)
		acceptAll(t, ana, ben)
		meetAt(t, "Unanswered", tuesday.Add(3*day), ben, ana)
		wantConfirmed(t, ben, 2)
		ana.Do(ana.Home().Person.ReviewRule(ctx, person.Rule{Label: "Any call", For: 30 * day}))
		waiting := ana.Ask(w.salon, "cut", tuesday.Add(4*day))
		owner, calendar := ana.Home().Person, seat(t, ana).URL
		feed := w.Homes.URL.String() + must.Get(owner.Outside.OpenFeed(ctx))
		client := agent.Client{Key: owner.AgentKey, Mandate: must.Get(owner.Mandates(ctx, owner.AgentKey.Public())).Standing, Now: w.Clock.Now}
		other := formtest.NewPhone(w.Homes.URL.String(), w.Node().Client.Transport)
		other.Open("/").Touch("Sign in", ana.Passkey).Says("Ana Lopez")

		consent := ana.Open("/delete").Says("Save a copy").Press("Go on to delete").
			Says("These bookings stand").Says("Haircut at Queen Street Salon").Says("Hers").Says("His").Says("Unanswered")
		wantPrompts(t, ana, 1, func() { consent.Touch("Delete", ana.Passkey).Says("Your Pencil is deleted").Says("Haircut") })

		other.Open("/calendars").Says("Sign in with passkey")
		options := must.Get(w.Homes.SignInOptions(ctx))
		_, page := w.stranger().post(w.Homes.URL.String()+"/signin", url.Values{"credential": {ana.Passkey.Sign(options)}})
		wantText(t, page, "passkey was not accepted")
		for _, link := range []string{waiting, feed} {
			if status, _ := w.stranger().get(link); status != http.StatusNotFound {
				t.Errorf("%s answers %d, want 404", link, status)
			}
		}
		_, err := must.Get(client.Discover(ctx, w.salon)).Hold(ctx, schcp.HoldRequest{Service: "cut", Start: tuesday.Add(5 * day)})
		if schcp.ReasonOf(err) != schcp.ReasonMandateRevoked {
			t.Errorf("a hold by her agent gives %v, want it refused as revoked", err)
		}
		if kept := must.Get(w.Engine.Desk(w.Host("salon")).Bookings(ctx, model.Filter{Statuses: engine.LiveStatuses(), Limit: 9})); len(kept) != 1 {
			t.Errorf("the salon has %d bookings, want her haircut", len(kept))
		}

		w.wantLeftAfter(day, ana, calendar, "calendar", "home_closing")
		ben.Round()
		for _, entry := range ben.Agenda() {
			if !entry.Off() {
				t.Errorf("for Ben, %q is %s", entry.Title, entry.Status)
			}
		}
		ben.Open("/").Says("Hers").Says("His").Says("no longer have this Pencil")
		w.wantLeftAfter(4*day, ana, calendar)
	})
}

func TestASilentBusinessDelaysDeletionByAWeekAtMost(t *testing.T) {
	w := newWorld(t)
	elsewhere := sitetest.NewWith(t, sitetest.Config{Clock: w.Clock})
	salon := elsewhere.Apply("salon", salonFile)
	ana, ben := w.join("Ana Lopez"), w.join("Ben Okafor")
	calendars := map[*hometest.Person]string{ana: seat(t, ana).URL, ben: seat(t, ben).URL}
	for i, p := range []*hometest.Person{ana, ben} {
		p.Approve(p.Ask(salon, "cut", tuesday.Add(time.Duration(i)*day)))
		p.Round()
	}

	elsewhere.Stop()
	deleteHome(ana)
	w.Restart()
	w.wantLeftAfter(2*time.Hour, ana, calendars[ana], "documents", "calendar", "home_closing")
	elsewhere.Start()
	w.wantLeftAfter(time.Hour, ana, calendars[ana])

	elsewhere.Stop()
	deleteHome(ben)
	w.wantLeftAfter(6*day, ben, calendars[ben], "documents", "calendar", "home_closing")
	w.wantLeftAfter(day-time.Hour, ben, calendars[ben])
}

func TestACookieAloneDeletesNothing(t *testing.T) {
	w := newWorld(t)
	ana, ben := w.join("Ana Lopez"), w.join("Ben Okafor")
	consent := ana.Open("/delete").Press("Go on to delete")
	options := must.Get(ben.Home().Person.PasskeyOptions(t.Context(), must.Get(w.Homes.ReviewDeletion(t.Context(), ben.Home()))))
	for _, form := range []url.Values{{}, {"credential": {ben.Passkey.Sign(options)}}} {
		if status, _ := w.stranger().post(consent.URL.String(), form); status != http.StatusForbidden {
			t.Errorf("the yes gave %d, want 403", status)
		}
	}
	ana.Open("/").Says("Ana Lopez")
}

func TestADeletedHomesLinksBringNobodyIn(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	links := linkOnPage.FindAllString(string(ana.Browser.Open(gather(t, ana, []string{"Kim", "Sam"})).Touch("Get the links", ana.Passkey).Body), -1)
	kims, sams, contact := links[0], links[len(links)-1], contactLink(t, ana, "Priya")
	sam := hometest.JoinAt(t, w.Site, w.joinAddress(sams), "Sam Lee")
	sam.Open(deskapi.AnswerLinkPath).Press("Go on", "link", sams).Touch("Answer", sam.Passkey)
	calendar := seat(t, ana).URL

	ana.Open("/delete").Says("would be called off").Says("Dinner")
	deleteHome(ana)
	for _, link := range []string{kims, contact} {
		_, page := w.stranger().get(w.joinAddress(link))
		wantText(t, page, "used or has expired")
	}
	_, page := w.stranger().get(kims)
	wantText(t, page, "no longer have this Pencil")
	w.phonesOff()
	sam.Open("/").Says("Dinner").Says("no longer have this Pencil")
	w.wantLeftAfter(7*day, ana, calendar)
}
