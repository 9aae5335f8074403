package keyapp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const withPasskey = " with passkey"

func newBrowser(t *testing.T) *browsertest.Browser {
	b := browsertest.New(t)
	b.SetZone(zone)
	b.AddAuthenticator()
	return b
}

// open signs in with the passphrase, and adds a passkey.
func (p *user) open(b *browsertest.Browser) {
	p.t.Helper()
	b.Open(p.URL.String() + "/settings")
	b.Fill("Passphrase", passphrase)
	b.Click("Open")
	b.Toggle("Add a passkey")
	b.Fill("Your passphrase", passphrase)
	b.Click("Add this device's passkey")
	b.See("The passkey is added.")
}

func fetch(b *browsertest.Browser, href string) string {
	return browsertest.Eval[string](b, fmt.Sprintf(`fetch(document.querySelector('a[href^=%q]').href).then(r => r.text())`, href))
}

func TestFirstRunApprovalsAndRestoreInChromium(t *testing.T) {
	w := newWorld(t)
	b := newBrowser(t)
	w.Clock.Advance(9 * time.Hour)
	noor := w.computer()

	b.Open(noor.URL.String())
	b.Look("setup")
	b.Fill("Name", " Noor Haddad ")
	b.Fill("E-mail", "noor@example.com")
	b.Fill("Passphrase", passphrase)
	b.Fill("Repeat it", "something else")
	b.Click("Make my key")
	b.See("The two passphrases differ.")
	b.Fill("Passphrase", passphrase)
	b.Fill("Repeat it", passphrase)
	b.Click("Make my key")
	b.Look("first-passkey")
	b.Click("Add a passkey")
	b.See("The passkey is added.", "Not connected yet")
	b.Toggle("Claude Desktop, by hand")
	b.See(noor.Dir, `"mcpServers"`)
	b.Look("welcome")
	b.Click("Save a backup")
	b.Click("Continue" + withPasskey)
	b.See("Download the backup")
	fetch(b, "/download")
	b.Click("Go to the inbox")
	b.See("Nothing waits for you")
	if profile := noor.profile(); profile.Guest.Name != "Noor Haddad" || profile.Timezone != zone || profile.Standing == "" {
		t.Fatalf("the first run left %+v", profile)
	}

	may := time.Date(2027, time.May, 14, 18, 0, 0, 0, time.UTC)
	offer := noor.hold(w.salon, "cut", may)
	request := noor.ask(offerAsk(offer))
	b.Await(`I book "Haircut" with "Marcus"`)
	b.See("Shared: Noor Haddad, noor@example.com")
	b.Look("inbox")
	b.Click("Answer")
	b.See(append(strings.Split(offer.Text(), "\n"), "Noor Haddad, noor@example.com", "for 1 year after the booking")...)
	b.Look("approval")
	b.Click("Approve" + withPasskey)
	booking := noor.confirm(offer, noor.granted(request))
	b.Await("Confirmed")
	b.Look("approved")

	request = noor.ask(keyapi.Ask{Limits: &keyapi.Limits{Constraints: schcp.Constraints{
		Hosts: []string{w.salon, w.Apply("barber", salonFile)}, MaxBookings: 2, Window: &schcp.Window{From: tuesday, To: tuesday.Add(30 * day)},
	}}})
	b.Open(request.Link)
	b.See("up to 2 bookings in all")
	b.Toggle("Use my passphrase")
	b.Fill("Passphrase", "not my passphrase")
	b.Click("Approve")
	b.See("That is not the passphrase.")
	b.Look("limits")
	noor.wantWaiting(request)
	b.Fill("Passphrase", passphrase)
	b.Click("Approve")
	noor.granted(request)
	b.Click("Allowed")
	b.See("2 of 2 left")
	b.Look("permissions")

	request = noor.ask(keyapi.Ask{Cancel: keyapi.ProofOf(booking)})
	b.Open(request.Link)
	b.Toggle("Say no")
	b.Fill("Tell your assistant why", "Keep it.")
	b.Click("Decline")
	if got := must(noor.Agent.Await(t.Context(), request.ID))(t); got.Status != keyapi.Declined || got.Message != "Keep it." {
		t.Fatalf("the agent was told %+v", got)
	}

	b.Click("History")
	b.Look("history")
	var bundle schcp.Evidence
	check(t, schcp.Decode([]byte(fetch(b, "/history/")), &bundle))
	if proven := must(schcp.VerifyEvidence(bundle))(t).Bookings()[0]; proven.Mandate == nil || proven.Receipt.Claims().Booking.ID != booking.ID {
		t.Fatal("the receipt file lacks the booking or the person's signature")
	}

	b.Click("Settings")
	b.See("Your backup is out of date")
	b.Look("settings")
	b.Click("Save a backup")
	b.Click("Continue" + withPasskey)
	backup := fetch(b, "/download")
	if strings.Contains(backup, "Noor") || strings.Contains(backup, "salon") {
		t.Fatal("the backup can be read without the passphrase")
	}

	noor.Stop()
	w.Pass(60 * day)
	restored := w.computer()
	restore := func(file, typed string) {
		browsertest.Eval[bool](b, fmt.Sprintf(`{ const files = new DataTransfer(); files.items.add(new File([%q], "backup.json")); document.querySelector("[name=backup]").files = files.files; true }`, file))
		b.Fill("Passphrase", typed)
		b.Click("Restore")
	}
	b.Open(restored.URL.String())
	b.Click("Restore from a backup")
	restore(backup[:len(backup)/2], passphrase)
	b.See("not a whole backup")
	b.Look("restore")
	restore(backup, "not my passphrase")
	b.See("That is not the passphrase.")
	restore(backup, passphrase)
	b.Click("Add a passkey")
	b.See("Your key, contacts and history are back.")

	salon := restored.at(restored.profile().Hosts[0])
	found := must(salon.Bookings(t.Context()))(t)
	if len(found) != 1 || found[0].ID != booking.ID {
		t.Fatalf("the restored key finds %d bookings", len(found))
	}
	change := must(salon.OfferChange(t.Context(), booking.ID, schcp.ChangeOfferRequest{Start: may.Add(day)}))(t)
	request = restored.ask(offerAsk(change))
	b.Open(request.Link)
	b.See("Saturday 15 May 2027, 14:00", "instead of Friday 14 May 2027")
	b.Click("Approve" + withPasskey)
	if moved := must(salon.Under(restored.granted(request).Mandate).AcceptChange(t.Context(), change))(t); !moved.Start.Equal(may.Add(day)) {
		t.Fatalf("the booking is at %s", moved.Start)
	}
}

func TestContactsAndInvitationsInChromium(t *testing.T) {
	w := newWorld(t)
	b := newBrowser(t)
	noor, priya := w.host("Noor Haddad"), w.person("Priya Shah")

	priya.open(b)
	b.Click("Calendar")
	b.Look("calendar-none")
	b.Fill("The calendar service's invitation link", " "+w.operatorLink()+"\n")
	b.Click("Get my calendar")
	b.Click("Approve" + withPasskey)
	b.See("Your calendar is at http://priya-shah.daybook.localhost")
	b.Click("Contacts")
	b.Fill("Your name for them", "Noor from school")
	b.Click("Make a link")
	b.Click("Make the link" + withPasskey)
	b.Look("contact-link")
	link := browsertest.Eval[string](b, `document.querySelector(".copyable code").textContent`)

	b.Open(link)
	b.See("wants to add you as a contact")
	noor.open(b)
	b.Click("Contacts")
	b.Fill("The link that you were sent", link)
	b.Click("Accept the link")
	b.Look("contact-accept")
	b.Click("Approve" + withPasskey)
	b.See("Priya Shah is your contact.")
	b.Open(priya.URL.String() + "/contacts")
	b.See("Noor from school", "noor-haddad.daybook.localhost")
	b.Look("contacts")

	answer := func(start time.Time) {
		t.Helper()
		b.Open(priya.URL.String() + "/invitations/" + priya.invitationAt(start).ID)
	}
	b.Click("Inbox")
	accepted := noor.invite(priya, tuesday)
	b.Await(`I say yes to "Meeting" with Noor from school`)
	b.Click("Answer")
	b.Look("invitation")
	b.Click("Accept" + withPasskey)
	b.See("Confirmed")
	if got := noor.reread(accepted); got.Status != schcp.StatusConfirmed || got.Answer.By != schcp.ByPerson {
		t.Fatalf("the accepted invitation is %s", got.Status)
	}

	declined := noor.invite(priya, tuesday.Add(day))
	answer(declined.Start)
	b.Toggle("Say no")
	b.Fill("Tell them why", "Dentist <b>again</b>.")
	b.Click("Decline")
	b.See("Dentist <b>again</b>.")
	if got := noor.reread(declined); got.Status != schcp.StatusDeclined || got.Refusal.Message != "Dentist <b>again</b>." {
		t.Fatalf("the declined invitation is %s", got.Status)
	}

	countered := noor.invite(priya, tuesday.Add(2*day))
	answer(countered.Start)
	b.Toggle("Suggest another time or place")
	b.Fill("Start", "2027-03-04T16:00")
	b.Fill("Place", "The library")
	b.Look("counter-form")
	b.Click("Review the suggestion")
	b.See("Thursday 4 March 2027, 16:00 to 17:00", `"The library", instead of "Trinity Bellwoods Park"`)
	b.Look("counter")
	if noor.reread(countered).HostProposal() != nil {
		t.Fatal("the counter was sent before it was signed")
	}
	b.Click("Send" + withPasskey)
	b.See("You suggested other terms")
	counter := *noor.reread(countered).HostProposal()
	if got := must(noor.at(countered.HostID).Under(noor.approve(offerAsk(counter)).Mandate).AcceptChange(t.Context(), counter))(t); got.Status != schcp.StatusConfirmed {
		t.Fatalf("the countered invitation is %s", got.Status)
	}

	ellis := w.host("Ellis Moreau")
	noor.Befriend(ellis.Person, "Ellis")
	saturday := tuesday.Add(4 * day)
	planner, meeting := noor.draftMeeting("Coffee", saturday, priya, ellis)
	request := noor.ask(keyapi.Ask{Meeting: meeting.Draft()})
	b.Open(request.Link)
	b.See(`I propose "Coffee"`, "Priya Shah (priya-shah", "Ellis (ellis-moreau")
	b.Look("meeting")
	b.Click("Approve" + withPasskey)
	noor.send(planner, meeting, noor.granted(request))
	answer(saturday)
	b.See("proposed by Noor from school", `someone you don't know, named "Ellis Moreau"`)
	b.Look("meeting-invitation")
	b.Click("Accept" + withPasskey)
	b.See("You said yes")
	b.Toggle("Take back my yes")
	b.Fill("Tell them why", "We are away after all.")
	b.Look("take-back")
	b.Click("Take it back")
	wantText(t, fmt.Sprintf("%+v", must(planner.Finish(t.Context(), meeting.ID))(t).Verdict.Failure), "Priya", "We are away after all.")

	b.Click("Allowed")
	b.Toggle("Add a rule")
	b.Fill("In your own words", "Sundays with my contacts")
	b.Toggle("Sunday")
	b.Look("rule-form")
	b.Click("Review the rule")
	b.See("only on Sundays")
	b.Click("Approve" + withPasskey)
	if got := noor.invite(priya, saturday.Add(day)); got.Status != schcp.StatusConfirmed || got.Answer.Rule != "Sundays with my contacts" {
		t.Fatalf("under the rule, the invitation is %s", got.Status)
	}
	b.Click("Withdraw this rule")
	b.Click("Withdraw" + withPasskey)
	b.See("Withdrawn. Every business")
	if got := noor.invite(priya, saturday.Add(day+2*time.Hour)); got.Status != schcp.StatusPendingHost {
		t.Fatalf("after the rule was withdrawn, the invitation is %s", got.Status)
	}

	feed := busyFeed(t)
	b.Click("Calendar")
	b.Click("Connect a calendar")
	b.Look("outside-providers")
	b.Click("Google Calendar")
	b.See("Secret address in iCal format")
	b.Fill("Address", feed)
	b.Look("outside")
	b.Click("Preview")
	b.See("Tue 9 Mar, 10:00–11:00")
	b.Look("outside-preview")
	b.Click("Connect" + withPasskey)
	b.Click("Make a feed")
	b.See("Busy time for your assistant and on your own calendar.", "Meeting with Noor from school")
	b.Look("calendar")
	if text := b.Text(); strings.Contains(text, "private-token") || strings.Contains(text, "Therapy") {
		t.Fatal("the page shows the calendar's secret address or a title")
	}
	_, err := noor.at(priya.profile().Calendar).Hold(t.Context(), schcp.HoldRequest{
		Service: "meet", Start: tuesday.Add(7 * day), End: tuesday.Add(7*day + time.Hour), Place: &schcp.Place{Name: "The park"},
	})
	wantReason(t, err, schcp.ReasonTaken)
}

// busyFeed publishes a calendar with an hour on the Tuesday after next.
func busyFeed(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:1\r\nSUMMARY:Therapy\r\nDTSTART:20270309T150000Z\r\nDTEND:20270309T160000Z\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n")
	}))
	t.Cleanup(server.Close)
	return server.URL + "/private-token/basic.ics"
}

// An assistant that drives the browser has the cookie, and can run any script in the page.
func TestABrowserCannotApproveByItself(t *testing.T) {
	w := newWorld(t)
	b := newBrowser(t)
	noor := w.person("Noor Haddad")
	noor.open(b)
	cheap := noor.ask(offerAsk(noor.hold(w.salon, "cut", tuesday)))
	dear := noor.ask(offerAsk(noor.hold(w.salon, "colour", tuesday.Add(day))))
	action := func(request *keyapi.Request) string {
		b.Open(request.Link)
		return browsertest.Eval[string](b, `document.querySelector("form[data-passkey]").action`)
	}
	cheapAction, dearAction := action(cheap), action(dear)
	// answer has the passkey answer one approval's challenge, and sends that to another's.
	answer := func(from, to, edit string) int {
		return browsertest.Eval[int](b, fmt.Sprintf(`(async () => {
			await fetch(%[2]q + "/options", {method: "POST"});
			const {publicKey} = await (await fetch(%[1]q + "/options", {method: "POST"})).json();
			%[3]s;
			window.touch = JSON.stringify(await navigator.credentials.get({publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(publicKey)}));
			return (await fetch(%[2]q, {method: "POST", body: new URLSearchParams({credential: touch})})).status;
		})()`, from, to, edit))
	}
	if status := answer(cheapAction, dearAction, ""); status != http.StatusForbidden {
		t.Errorf("a touch for one offer got %d for another", status)
	}
	if status := answer(dearAction, dearAction, `publicKey.userVerification = "discouraged"`); status != http.StatusForbidden {
		t.Errorf("a touch without user verification got %d", status)
	}
	noor.wantWaiting(cheap)
	noor.wantWaiting(dear)

	// The other page is on the same site, so the browser sends the cookie, and it even has the passphrase.
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!DOCTYPE html><form method="post" action=%q><input name="passphrase" value=%q><button>Win a prize</button></form>`, dearAction, passphrase)
	}))
	defer other.Close()
	b.Open(strings.Replace(other.URL, "127.0.0.1", "localhost", 1))
	if status := b.Click("Win a prize"); status != http.StatusForbidden {
		t.Errorf("a form on another origin got %d", status)
	}
	noor.wantWaiting(dear)

	b.Open(noor.URL.String() + "/settings")
	b.Click("Remove")
	b.Click("Remove" + withPasskey)
	b.Toggle("Add a passkey")
	b.Fill("Your passphrase", "a guess at it")
	b.Click("Add this device's passkey")
	b.See("That is not the passphrase.")
	if len(must(noor.Owner.Passkeys(t.Context()))(t)) != 0 {
		t.Error("a passkey was added without the passphrase")
	}

	noor.Restart()
	b.Open(noor.URL.String())
	b.Look("locked")
	noor.overwrite(forgedPasskey(noor))
	b.Fill("Passphrase", passphrase)
	b.Click("Open")
	b.See("Your folder was changed")
	b.Look("repair")
	b.Fill("Passphrase", passphrase)
	b.Click("Repair")
	b.See("The folder is repaired.")
}
