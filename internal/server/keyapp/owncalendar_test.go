package keyapp_test

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestALimitAtOneBusinessIsCountedAsThatBusinessDoes(t *testing.T) {
	w := newWorld(t)
	noor := w.person("Noor Haddad")
	noor.allowCuts(2)
	b := noor.signIn()
	wantLeft := func(words string) {
		t.Helper()
		_, page := b.get("/permissions")
		wantText(t, page, words)
	}
	cut := func(start time.Time) guest.Ref {
		e := must(noor.orderCut(start))(t)
		return guest.Ref{URL: e.Host, ID: e.BookingID}
	}
	wantLeft("2 of 2 left")
	first, second := cut(tuesday), cut(tuesday.Add(day))
	wantLeft("Used up")
	if left := *noor.profile().Limits[0].Left; left != 0 {
		t.Errorf("its agent is told of %d left", left)
	}
	// A move that she signs herself leaves the booking counted.
	inPerson := noor.session()
	inPerson.InPerson = true
	noor.seeThrough(must(inPerson.Move(t.Context(), first, guest.Change{When: "11:00"}))(t).Errand)
	wantLeft("Used up")
	must(noor.session().Cancel(t.Context(), second, ""))(t)
	wantLeft("1 of 2 left")
	// So does a cancellation once it has begun.
	w.Pass(tuesday.Add(70 * time.Minute).Sub(noor.Now()))
	noor.seeThrough(must(noor.session().Cancel(t.Context(), first, ""))(t).Errand)
	b = noor.signIn()
	wantLeft("1 of 2 left")
	cut(tuesday.Add(2 * day))
	wantLeft("Used up")
	offer := noor.hold(w.salon, "cut", tuesday.Add(3*day))
	_, err := noor.at(w.salon).Under(noor.profile().Limits[0].Mandate).Confirm(t.Context(), offer, schcp.ConfirmRequest{Guest: noor.profile().Guest})
	wantReason(t, err, schcp.ReasonMaxBookings)
}

func TestNewDetailsReachHerCalendarOnceItAnswers(t *testing.T) {
	w := newWorld(t)
	noor, _ := w.withRule()
	details := person.Details{Guest: schcp.Guest{Name: "Noor Khan", Email: "noor.khan@example.com"}, Timezone: "Europe/Paris"}
	consent := must(noor.Owner.ReviewDetails(t.Context(), details))(t)
	wantText(t, consent.Text, "keep their times of day, now in Europe/Paris", "My rules keep the time zone")
	w.Stop()
	wantText(t, noor.Do(consent, nil).Message, "has not taken them yet")
	_, page := noor.signIn().get("/settings")
	wantText(t, page, "does not have your new details yet")
	w.Start()
	check(t, noor.Owner.CatchUp(t.Context()))
	file := must(must(noor.Owner.Desk(t.Context()))(t).Definition(t.Context()))(t).File
	if file.Name != details.Name || file.Email != details.Email || file.Timezone != details.Timezone || noor.Owner.CalendarNotices(t.Context()) != nil {
		t.Errorf("her calendar has %s, %s and %s", file.Name, file.Email, file.Timezone)
	}
}

func TestAContactsLaterCalendarAppearsByItself(t *testing.T) {
	w := newWorld(t)
	noor, ben := w.host("Noor Haddad"), w.person("Ben Ito")
	noor.Befriend(ben.Person, "Ben")
	bensCalendar := func() string {
		check(t, noor.Owner.CatchUp(t.Context()))
		return noor.profile().Contacts[0].Calendar
	}
	ben.Join(w.Site)

	// Her calendar's server cannot put another address under his signature.
	stored := must(w.Engine.Documents().Scope(noor.at(noor.profile().Calendar).HostKeys().ID).Documents(t.Context(), "contact_address", "", 1))(t)[0]
	scope, altered := w.Engine.Documents().Scope(noor.at(noor.profile().Calendar).HostKeys().ID), stored
	altered.Body = []byte(strings.Replace(string(stored.Body), ben.profile().Calendar, w.salon, 1))
	check(t, scope.PutDocument(t.Context(), altered))
	if got := bensCalendar(); got != "" {
		t.Fatalf("she took %s for his calendar", got)
	}
	check(t, scope.PutDocument(t.Context(), stored))
	if got := bensCalendar(); got != ben.profile().Calendar {
		t.Fatalf("his calendar is %q", got)
	}
	noor.invite(ben, tuesday)

	noor.Do(noor.Owner.ReviewContact(t.Context(), person.Contact{Principal: ben.profile().Principal, Name: "Ben"}))
	if got := bensCalendar(); got != "" {
		t.Errorf("%s came back after she took it off", got)
	}
	stranger := deskapi.SignAddress(noor.Agent.Key, w.salon, noor.profile().Principal)
	wantReason(t, deskapi.Client{}.Announce(t.Context(), noor.profile().Calendar, stranger), schcp.ReasonNotAContact)
}

var receiptLinks = regexp.MustCompile(`href="(/history/[^"]+)">Receipt`)

func TestAnInviteesHistoryHasEachYesWithAReceipt(t *testing.T) {
	w := newWorld(t)
	noor, priya := w.host("Noor Haddad"), w.host("Priya Shah")
	noor.Befriend(priya.Person, "Priya")
	_, consent, err := noor.Owner.ReviewInvitation(t.Context(), priya.invite(noor, tuesday).ID)
	noor.Do(consent, err)
	noor.Do(noor.Owner.ReviewRule(t.Context(), person.Rule{Label: "Friends", For: 30 * day}))
	priya.invite(noor, tuesday.Add(day))
	planner, meeting := priya.draftMeeting("Coffee", tuesday.Add(2*day), noor)
	priya.send(planner, meeting, priya.approve(keyapi.Ask{Meeting: meeting.Draft()}))

	b := noor.signIn()
	_, page := b.get("/history")
	wantText(t, html.UnescapeString(page), `By the rule "Friends"`, `"Coffee", asked by Priya`)
	links := receiptLinks.FindAllStringSubmatch(page, -1)
	if len(links) != 3 || strings.Count(page, "Your rule said yes") != 2 {
		t.Fatalf("the history has %d receipts:\n%s", len(links), page)
	}
	w.Stop()
	for _, link := range links {
		status, file := b.get(link[1])
		if status != http.StatusOK {
			t.Fatalf("%s got %d: %s", link[1], status, file)
		}
		var bundle schcp.Evidence
		check(t, schcp.Decode([]byte(file), &bundle))
		proven := must(schcp.VerifyEvidence(bundle))(t).Bookings()[0]
		if proven.Receipt.Claims().Booking.Status != schcp.StatusConfirmed || proven.Acceptance.Claims().Issuer != noor.profile().Principal {
			t.Errorf("%s does not prove her yes", link[1])
		}
	}
}

func TestTheHistoryHasWhatARuleAgreedToWhileTheComputerWasOff(t *testing.T) {
	w := newWorld(t)
	noor, priya := w.withRule()
	check(t, noor.Owner.CatchUp(t.Context()))
	priya.invite(noor, tuesday)
	w.Pass(3 * day)
	_, page := noor.signIn().get("/history")
	wantText(t, page, "Your rule said yes", "asked by Priya", ">Receipt")
}
