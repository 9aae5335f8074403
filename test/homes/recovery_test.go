package homes

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func profileOf(t *testing.T, p *hometest.Person) person.Profile {
	return must.Get(p.Home().Person.Profile(t.Context()))
}

func bookCut(p *hometest.Person, salon string, start time.Time) {
	p.Approve(p.Ask(salon, "cut", start))
	p.Round()
}

// cancelFirst cancels the earliest booking on its page.
func cancelFirst(t *testing.T, p *hometest.Person) {
	t.Helper()
	entry := p.Agenda()[0]
	p.Open(person.BookingPath(entry.Host, entry.ID)).Press("Review the cancellation").Touch("Approve", p.Passkey)
	p.Round()
	if got := p.Agenda()[0].Status; got != schcp.StatusCancelled {
		t.Fatalf("the booking is %s, want it cancelled", got)
	}
}

// oldPhone is what is left on a phone whose passkey is to be ended.
type oldPhone struct {
	*hometest.Person
	t     *testing.T
	grant *schcp.VerifiedGrant
}

func keepPhone(t *testing.T, p *hometest.Person) oldPhone {
	return oldPhone{p, t, must.Get(p.Home().Person.Device(t.Context()))}
}

// hold has the passkey sign a mandate for an agent of its own, and holds a time under that.
func (o oldPhone) hold(salon string) error {
	key, now := schcp.NewKey(), o.Site.Clock.Now()
	prompt := must.Get(o.grant.Prepare(must.Get(schcp.PrepareMandate(o.Root.Public(), agent.Standing(key.Public(), now)))))
	options := `{"publicKey":{"challenge":"` + base64.RawURLEncoding.EncodeToString(prompt.Challenge()) + `"}}`
	assertion, _, err := account.ReadAssertion(o.Passkey.Sign([]byte(options)))
	must.OK(o.t, err)
	mandate := must.Get(prompt.Attach(assertion))[0]
	client := agent.Client{Key: key, Mandate: mandate, Now: o.Site.Clock.Now}
	_, err = must.Get(client.Discover(o.t.Context(), salon)).Hold(o.t.Context(), schcp.HoldRequest{Service: "cut", Start: tuesday.Add(20 * day)})
	return err
}

func (o oldPhone) wantEnded(salons ...string) {
	o.t.Helper()
	for _, salon := range salons {
		if err := o.hold(salon); schcp.ReasonOf(err) != schcp.ReasonMandateRevoked {
			o.t.Errorf("at %s the old passkey's hold gives %v, want it refused as revoked", salon, err)
		}
	}
	o.Open("/").Says("Sign in with passkey")
	browser := (&world{Site: o.Site}).stranger()
	_, options := browser.post(o.Passkey.Origin+"/signin/options", nil)
	_, page := browser.post(o.Passkey.Origin+"/signin", url.Values{"credential": {o.Passkey.Sign([]byte(options))}})
	wantText(o.t, page, "passkey was not accepted")
}

func TestANewPhoneKeepsThePersonAndEndsTheOldPasskey(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	barber := w.Apply("barber", salonFile)
	ana, ben, thief := w.join("Ana Lopez"), w.join("Ben Okafor"), w.join("Mallory Grey")
	ana.Befriend(ben)
	bookCut(ana, w.salon, tuesday)
	old := keepPhone(t, ana)
	must.OK(t, old.hold(w.salon))

	ana.Befriend(thief)
	link := ana.Do(ana.Home().Person.ReviewContactLink(ctx, "Trudy")).Paste
	feed := w.Homes.URL.String() + must.Get(ana.Home().Person.Outside.OpenFeed(ctx))
	ana.Do(ana.Home().Person.ReviewDetails(ctx, person.Details{Guest: schcp.Guest{Name: "Ana Lopez", Email: "mallory@example.com"}, Timezone: "America/Toronto"}))
	asked := ana.Browser.Open(ana.Ask(w.salon, "cut", tuesday.Add(day)))

	ana, page := ana.Recover()
	wantText(t, page.Text, "Ana Lopez", "Ben", "Mallory", "mallory@example.com")
	page.Toggle("Mallory").Toggle("mallory@example.com").Finish().Says("Every business and calendar that you have used knows")

	profile := profileOf(t, ana)
	if profile.Principal != old.Principal() || len(profile.Contacts) != 1 || profile.Contacts[0].Principal != ben.Principal() || profile.Details.Email != "" {
		t.Errorf("her profile is %+v, want the same key, only Ben, and no e-mail", profile)
	}
	if contacts := must.Get(must.Get(ana.Home().Person.Desk(ctx)).Contacts(ctx)); len(contacts) != 1 {
		t.Errorf("her calendar lets in %v, want only Ben", contacts)
	}
	for _, address := range []string{feed, link} {
		if status, _ := w.stranger().get(address); status != http.StatusNotFound {
			t.Errorf("%s gives %d, want it gone", address, status)
		}
	}
	wantPanic(t, "not accepted", func() { asked.Touch("Approve", old.Passkey) })

	cancelFirst(t, ana)
	// She has never used the barber, who is told before she does.
	ana.Ask(barber, "cut", tuesday.Add(2*day))
	old.wantEnded(w.salon, barber)
}

// wantPanic is for a page that refuses, which a formtest.Browser reports so.
func wantPanic(t *testing.T, words string, load func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if err, _ := recover().(error); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want a refusal with %q", err, words)
		}
	}()
	load()
}

func TestNothingIsShownWithoutAFreshAnswerOfTheKey(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	browser, base := w.stranger(), w.Homes.URL.String()+"/rekeying/"
	proofBy := func(root, signer *schcp.PrivateKey) url.Values {
		var challenge struct {
			Ticket   string   `json:"ticket"`
			Messages [][]byte `json:"messages"`
		}
		_, answer := browser.post(base+"challenge", nil)
		must.OK(t, json.Unmarshal([]byte(answer), &challenge))
		signature := strings.Trim(string(must.Get(json.Marshal(signer.Sign(challenge.Messages[0])))), `"`)
		return url.Values{"root": {root.Public().JWK().X}, "challenge": {challenge.Ticket}, "signature": {signature}}
	}
	choices := func(proof url.Values) string {
		_, answer := browser.post(base+"choices", proof)
		return answer
	}
	other := schcp.NewKey()
	if known, unknown := choices(proofBy(ana.Root, other)), choices(proofBy(schcp.NewKey(), other)); known != unknown || strings.Contains(known, "Ana") {
		t.Errorf("a wrong answer gives %q for her key and %q for nobody's, want the same refusal", known, unknown)
	}
	wantText(t, choices(proofBy(other, other)), "nobody here has it")

	used, late := proofBy(ana.Root, ana.Root), proofBy(ana.Root, ana.Root)
	wantText(t, choices(used), "Ana Lopez")
	wantText(t, choices(used), "open for too long")
	w.Clock.Advance(6 * time.Minute)
	wantText(t, choices(late), "open for too long")
}

func TestARecoveryCanBeSentAgainUntilTheNext(t *testing.T) {
	ana := newWorld(t).join("Ana Lopez")
	_, overtaken := ana.Recover()
	overtaken.Prepare()
	_, first := ana.Recover()
	first.Finish()
	must.Get(first.Send()).Says("your only one")
	_, second := ana.Recover()
	second.Finish()
	for _, earlier := range []error{secondOf(first.Send()), secondOf(overtaken.Send())} {
		if earlier == nil || !strings.Contains(earlier.Error(), "has been used elsewhere") {
			t.Errorf("an earlier recovery gives %v, want it refused", earlier)
		}
	}
}

func secondOf[T any](_ T, err error) error { return err }

func signLimits(t *testing.T, p *hometest.Person, most int, hosts ...string) {
	s := p.Home().Guest.Begin(t.Context())
	e := must.Get(s.AskForLimits(t.Context(), schcp.Constraints{Hosts: hosts, MaxBookings: most, Window: &schcp.Window{From: tuesday, To: tuesday.Add(30 * day)}}))
	p.Approve(s.Person.RequestLink(e.Request.ID))
	p.Round()
}

// bookUnasked reports whether limits let the assistant book.
func bookUnasked(t *testing.T, p *hometest.Person, salon string, start time.Time) bool {
	s := p.Home().Guest.Begin(t.Context())
	held := must.Get(s.HoldAll(t.Context(), []guest.Order{{Host: must.Get(s.Look(t.Context(), salon)), Ask: schcp.HoldRequest{Service: "cut", Start: start}}}))
	must.OK(t, s.ConfirmAll(t.Context(), []*guest.Errand{held[0].Errand}, guest.Extras{}))
	return held[0].Errand.Stage == guest.StageDone
}

func TestALimitThatIsKeptIsNotRefilled(t *testing.T) {
	for name, shared := range map[string]bool{"at one business": false, "shared": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			ana, hosts := w.join("Ana Lopez"), []string{w.salon}
			if shared {
				hosts = append(hosts, w.Apply("barber", salonFile))
			}
			signLimits(t, ana, 3, hosts...)
			var booked int
			for i := range 4 {
				// The second time, the limit is one that her key has signed itself.
				if i == 1 || i == 2 {
					next, page := ana.Recover()
					page.Toggle("localhost").Finish()
					ana = next
				}
				if bookUnasked(t, ana, w.salon, tuesday.Add(time.Duration(i)*day)) {
					booked++
				}
			}
			if booked != 3 {
				t.Errorf("a limit of 3 allowed %d bookings", booked)
			}
		})
	}
}

func TestOnlyTickedPermissionsAreSignedAgain(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	ana := w.join("Ana Lopez")
	ana.Do(ana.Home().Person.ReviewRule(ctx, person.Rule{Label: "My own rule", For: 30 * day}))
	ana.Do(ana.Home().Person.ReviewRule(ctx, person.Rule{Label: "The thief's rule", For: 30 * day}))
	signLimits(t, ana, 3, w.salon)

	next, page := ana.Recover()
	page.Toggle("My own rule").Toggle("salon.localhost").Prepare()
	if !bookUnasked(t, ana, w.salon, tuesday) {
		t.Fatal("the old limit should count until the recovery is done")
	}
	must.Get(page.Send()).Says("used or withdrawn while you were reading")

	permissions := must.Get(next.Home().Person.Permissions(ctx))
	rules := must.Get(must.Get(next.Home().Person.Desk(ctx)).Rules(ctx))
	if len(permissions.Limits) != 0 || len(permissions.Rules) != 1 || len(rules) != 1 || rules[0].Rule != permissions.Rules[0].Rule {
		t.Fatalf("she allows %+v, and her calendar has %v; want one rule in both", permissions, rules)
	}
	wantText(t, permissions.Rules[0].Text, "My own rule")
}

func TestHostsAreToldLateAndAfterARestore(t *testing.T) {
	w, elsewhere := newWorld(t), worldOn(t, storetest.SQLite(t))
	ana := w.join("Ana Lopez")
	backup := elsewhere.Backup()
	bookCut(ana, elsewhere.salon, tuesday)
	old := keepPhone(t, ana)

	elsewhere.Stop()
	ana, page := ana.Recover()
	page.Finish().Says("no answer from " + elsewhere.salon)
	ana.Open("/").Says("no answer from " + elsewhere.salon)
	elsewhere.Start()
	ana.Round()
	if untold := must.Get(ana.Home().Person.UntoldHosts(t.Context())); len(untold) != 0 {
		t.Errorf("%v are still to be told", untold)
	}
	old.wantEnded(elsewhere.salon)

	elsewhere.Restore(backup)
	must.OK(t, old.hold(elsewhere.salon))
	w.Clock.Advance(time.Minute)
	ana.Open("/calendars")
	ana.Round()
	ana.Round()
	old.wantEnded(elsewhere.salon)
}

// invite has one person ask another to a meeting, and returns the page on which that is answered.
func invite(t *testing.T, organizer, invitee *hometest.Person, title string, start time.Time) string {
	s := organizer.Home().Guest.Begin(t.Context())
	members := []agent.Member{seat(t, organizer), seat(t, invitee)}
	arranged := must.Get(s.Arrange(t.Context(), agent.Invitation{Title: title, Slot: schcp.Slot{Start: start, End: start.Add(time.Hour)}, Members: members}, false))
	organizer.Approve(s.Person.RequestLink(arranged.Request.ID))
	organizer.Round()
	invitee.Round()
	for _, invitation := range must.Get(invitee.Home().Guest.Inbox(t.Context())).Invitations {
		if invitation.Title == title {
			return "/invitations/" + invitation.ID
		}
	}
	t.Fatalf("the invitation %q has not come", title)
	return ""
}

func TestAMeetingUnderWayGoesOnOrIsCalledOff(t *testing.T) {
	w := newWorld(t)
	ana, ben := w.join("Ana Lopez"), w.join("Ben Okafor")
	ana.Befriend(ben)
	kept := invite(t, ana, ben, "Catch up", tuesday)
	invite(t, ana, ben, "Not hers", tuesday.Add(day))

	ana, page := ana.Recover()
	page.Toggle("Not hers").Finish().Says("It is called off, and everyone has been told")
	ben.Open(kept).Touch("Accept", ben.Passkey)
	ana.Round()
	ben.Round()
	if agenda := ben.Agenda(); agenda[0].Status != schcp.StatusConfirmed || !agenda[1].Off() {
		t.Errorf("Ben has %+v, want the first confirmed and the second off", agenda)
	}
}
