package keyapp_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (p *user) onCalendar() []deskapi.Contact {
	p.t.Helper()
	return must(must(p.Owner.Desk(p.ctx()))(p.t).Contacts(p.ctx()))(p.t)
}

func TestOneLinkMakesContactsOnce(t *testing.T) {
	w := newWorld(t)
	noor, priya, ellis := w.host("Noor Haddad"), w.host("Priya Shah"), w.person("Ellis Moreau")
	link := noor.Do(noor.Owner.ReviewContactLink(t.Context(), "Priya")).Paste
	for _, typed := range []string{link[:len(link)-3], link[:strings.IndexByte(link, '#')], w.operatorLink()} {
		if _, err := priya.Owner.ReviewFriendsLink(t.Context(), typed, ""); err == nil {
			t.Errorf("%q was taken for the link", typed)
		}
	}

	// The inviter's computer is off, and both calendars let the other in all the same.
	noorsCalendar := must(noor.Owner.Desk(t.Context()))(t)
	noor.Stop()
	late := must(ellis.Owner.ReviewFriendsLink(t.Context(), link, ""))(t)
	priya.Do(priya.Owner.ReviewFriendsLink(t.Context(), link+".", "Noor"))
	if _, err := ellis.Owner.ReviewFriendsLink(t.Context(), link, ""); err == nil {
		t.Error("a used link is put before the person")
	}
	if _, err := ellis.Owner.Approve(t.Context(), late, ellis.Presence); err == nil || len(ellis.profile().Contacts) != 0 {
		t.Fatal("the link worked a second time")
	}
	if len(must(noorsCalendar.Contacts(t.Context()))(t)) != 1 || len(priya.onCalendar()) != 1 {
		t.Fatal("a calendar lacks the new contact")
	}
	w.Pass(20 * day)
	noor.Start()
	noor.Presence = must(noor.unlock(passphrase))(t)
	check(t, noor.Owner.CatchUp(t.Context()))
	want := keyapi.Contact{Principal: priya.profile().Principal, Name: "Priya", Calendar: priya.profile().Calendar}
	if got := noor.profile().Contacts; len(got) != 1 || got[0] != want || len(must(noor.Owner.ContactLinks(t.Context()))(t)) != 0 {
		t.Fatalf("the inviter's contacts are %+v", got)
	}
	if _, err := noor.Owner.ReviewContactLink(t.Context(), "príya"); err == nil {
		t.Error("two people can have one name")
	}

	calendar := priya.at(noor.profile().Calendar)
	noor.Do(noor.Owner.ReviewRemoveContact(t.Context(), want.Principal))
	_, err := calendar.Slots(t.Context(), schcp.AvailabilityRequest{Service: "meet", From: w.Clock.Now(), To: w.Clock.Now().Add(day)})
	wantReason(t, err, schcp.ReasonNotAContact)
}

func TestWhoeverSeesOnlyALinksPathBecomesNoContact(t *testing.T) {
	noor := newWorld(t).host("Noor Haddad")
	path, _, _ := strings.Cut(noor.Do(noor.Owner.ReviewContactLink(t.Context(), "Priya")).Paste, "#")
	check(t, deskapi.Client{}.Introduce(t.Context(), path, deskapi.Introduction{Principal: schcp.Principal(schcp.NewKey().Public()), Proof: []byte("a guess")}))
	check(t, noor.Owner.CatchUp(t.Context()))
	if len(noor.profile().Contacts) != 0 || len(noor.onCalendar()) != 0 {
		t.Fatal("an answer without the link's secret made a contact")
	}
}

func TestALinkThatMovesAFriendsCalendarSaysSo(t *testing.T) {
	w := newWorld(t)
	noor, priya, ellis := w.host("Noor Haddad"), w.host("Priya Shah"), w.host("Ellis Moreau")
	noor.Befriend(priya.Person, "Priya")
	key := func(p *user) string {
		return strings.TrimPrefix(p.profile().Principal, "urn:ietf:params:oauth:jwk-thumbprint:sha-256:")
	}
	link := strings.Replace(ellis.Do(ellis.Owner.ReviewContactLink(t.Context(), "Noor")).Paste, key(ellis), key(priya), 1)
	wantText(t, must(noor.Owner.ReviewFriendsLink(t.Context(), link, ""))(t).Text, "no longer go to "+priya.profile().Calendar)
}

func TestAMoveAndARevisionWaitForThePerson(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	noor, priya := w.host("Noor Haddad"), w.host("Priya Shah")
	noor.Befriend(priya.Person, "Priya")
	accept := func(at time.Time, words ...string) {
		t.Helper()
		_, consent, err := priya.Owner.ReviewInvitation(ctx, priya.invitationAt(at).ID)
		priya.Do(consent, err)
		wantText(t, consent.Text, words...)
	}

	b := noor.invite(priya, tuesday)
	accept(tuesday)
	calendar := noor.at(b.HostID)
	change := must(calendar.OfferChange(ctx, b.ID, schcp.ChangeOfferRequest{Start: tuesday.Add(time.Hour)}))(t)
	must(calendar.Under(noor.approve(offerAsk(change)).Mandate).AcceptChange(ctx, change))(t)
	accept(tuesday, "I say yes to changing", "11:00 to 12:00")
	priya.Do(priya.Owner.ReviewBackingOut(ctx, priya.invitationAt(tuesday.Add(time.Hour)).ID, "Sorry."))
	if got := noor.reread(b); got.Status != schcp.StatusCancelled {
		t.Fatalf("the booking is %s", got.Status)
	}

	friday := tuesday.Add(3 * day)
	planner, meeting := noor.draftMeeting("Coffee", friday, priya)
	noor.send(planner, meeting, noor.approve(keyapi.Ask{Meeting: meeting.Draft()}))
	accept(friday)
	must(planner.Finish(ctx, meeting.ID))(t)
	meeting = must(planner.Revise(ctx, meeting.ID, agent.Change{Start: friday.Add(-day)}))(t)
	noor.send(planner, meeting, noor.approve(keyapi.Ask{Meeting: meeting.Draft()}))
	accept(friday, `new terms for "Coffee"`, "Thursday 4 March")
	if !priya.invitationAt(friday).CanTakeBack() {
		t.Error("a yes to a revision cannot be taken back")
	}
	must(planner.Finish(ctx, meeting.ID))(t)
	if got := priya.invitationAt(friday.Add(-day)); got.Status != schcp.StatusConfirmed || got.CanTakeBack() {
		t.Errorf("the revised meeting is %s", got.Status)
	}
}

func TestHoursAreReadAsTyped(t *testing.T) {
	noor := newWorld(t).host("Noor Haddad")
	noor.Do(noor.Owner.ReviewHours(t.Context(), "Mon–Fri 9am-12pm, 17:00 - 21:00\n\nSaturday: 10:00-14:00\n"))
	hours := must(noor.Owner.CalendarSettings(t.Context()))(t).Hours
	noor.Do(noor.Owner.ReviewHours(t.Context(), hours))
	starts := func(from time.Time) int {
		query := schcp.AvailabilityRequest{Service: "meet", From: from, To: from.Add(12 * time.Hour), Duration: schcp.Duration(4 * time.Hour)}
		return len(must(noor.at(noor.profile().Calendar).Slots(t.Context(), query))(t))
	}
	if weekday, saturday, sunday := starts(tuesday), starts(tuesday.Add(4*day)), starts(tuesday.Add(5*day)); weekday != 1 || saturday != 1 || sunday != 0 {
		t.Errorf("four hours fit %d, %d and %d times in\n%s", weekday, saturday, sunday, hours)
	}
	_, err := noor.Owner.Approve(t.Context(), must(noor.Owner.ReviewHours(t.Context(), "mondya: 9-5"))(t), noor.Presence)
	if err == nil || must(noor.Owner.CalendarSettings(t.Context()))(t).Hours != hours {
		t.Errorf("a misspelt day got %v", err)
	}
}
