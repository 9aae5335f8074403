package keyapp_test

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/testkit/radicaletest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// submit sends a form from a page, approves it if it asks for that, and returns what the next page says.
func (b *tab) submit(from, action string, fields ...string) string {
	b.t.Helper()
	_, page := b.post(action, append(fields, "back", from)...)
	if path := approvalAction.FindString(page); path != "" {
		_, page = b.post(path, "passphrase", passphrase)
	}
	return html.UnescapeString(page)
}

func TestSettingsChangeOnlyOnApproval(t *testing.T) {
	noor := newWorld(t).person("Noor Haddad")
	b := noor.signIn()
	details := []string{"name", "Noor H.", "email", "n@example.org", "phone", "+1 416 555 0100", "timezone", "Europe/Paris"}
	if b.post("/settings/details", details...); noor.profile().Guest.Name != "Noor Haddad" {
		t.Fatal("a cookie alone changed the details")
	}
	b.submit("/settings", "/settings/details", details...)
	wantText(t, b.submit("/settings", "/settings/details", "name", "Kept", "timezone", "Toronto"), `"Toronto" is not a time zone`, `value="Kept"`)
	wantText(t, b.submit("/settings", "/settings/details", "name", "Kept", "email", "maria@gmail", "timezone", "UTC"), "lacks its ending", `value="maria@gmail"`)
	b.submit("/settings", "/settings/registries", "registries", "registry.localhost:8080/usp\r\nhttp://registry.localhost:8080/usp/registry/search_services, other.localhost")
	if got := noor.profile(); got.Guest.Phone != "+1 416 555 0100" || got.Timezone != "Europe/Paris" || len(got.Registries) != 2 ||
		got.Registries[0] != "http://registry.localhost:8080/usp" {
		t.Fatalf("the profile is %+v", got)
	}

	const next = "brave heron candle"
	wantText(t, b.submit("/settings", "/settings/passphrase", "old", "a guess at it", "passphrase", next, "again", next), "That is not the passphrase.")
	wantText(t, b.submit("/settings", "/settings/passphrase", "old", passphrase, "passphrase", "short", "again", "short"), "at least 8 characters")
	b.submit("/settings", "/settings/passphrase", "old", passphrase, "passphrase", next, "again", next)
	must(noor.unlock(next))(t)

	b.post("/signout")
	_, page := b.get("/settings")
	wantText(t, page, "Open your key app")
}

func TestAContactLinkIsShownOnlyOnce(t *testing.T) {
	w := newWorld(t)
	noor, priya := w.host("Noor Haddad"), w.person("Priya Shah")
	b := noor.signIn()
	link := regexp.MustCompile(`http://[^<"]*/contact/[^<"]*`).FindString(b.submit("/contacts", "/contacts/invite", "invitee", "<i>Priya</i>"))
	if _, page := b.get("/contacts"); link == "" || strings.Contains(page, "/contact/") || strings.Contains(page, "<i>") {
		t.Fatalf("with the link %q, the page is:\n%s", link, page)
	}
	b.submit("/contacts", "/contacts/cancel", "id", must(noor.Owner.ContactLinks(t.Context()))(t)[0].ID)
	wantText(t, priya.signIn().submit("/contacts", "/contacts/accept", "link", link), "This link has been used or has expired")

	// Someone whom the calendar was given some other way is pointed out.
	principal := priya.profile().Principal
	check(t, must(noor.Owner.Desk(t.Context()))(t).AddContact(t.Context(), deskapi.Contact{Principal: principal, Name: "Priya"}))
	_, page := b.get("/contacts")
	wantText(t, page, "who is not among your contacts here")
	b.submit("/contacts", "/contacts/save", "principal", principal, "name", "Priya S.")
	if got := noor.onCalendar(); len(got) != 1 || got[0].Name != "Priya S." || noor.profile().Names()[principal] != "Priya S." {
		t.Fatalf("the calendar's contacts are %+v", got)
	}
}

func TestARuleSignedAfterTheBackupCanStillBeWithdrawn(t *testing.T) {
	w := newWorld(t)
	noor := w.host("Noor Haddad")
	backup := noor.Do(noor.Owner.ReviewBackup(t.Context())).File
	noor.Do(noor.Owner.ReviewRule(t.Context(), person.Rule{Label: "Anything at all", For: 30 * day}))

	// The backup has been through an editor on Windows.
	restored := w.computer()
	must(restored.Owner.Restore(t.Context(), []byte("\uFEFF"+string(backup)+"\r\n"), passphrase))(t)
	b := restored.signIn()
	_, page := b.get("/permissions")
	wantText(t, page, "Anything at all", "Pencil on your old computer")
	b.submit("/permissions", "/permissions/withdraw", "hash", regexp.MustCompile(`name="hash" value="([^"]+)"`).FindStringSubmatch(page)[1])
	if rules := must(must(restored.Owner.Desk(t.Context()))(t).Rules(t.Context()))(t); len(rules) != 0 {
		t.Fatalf("the calendar still has %+v", rules)
	}
}

func TestACalendarThatExistsIsConnectedByItsToken(t *testing.T) {
	w := newWorld(t)
	noor := w.host("Noor Haddad")
	desk := must(noor.Owner.Desk(t.Context()))(t)
	wantText(t, w.person("Ellis").signIn().submit("/calendars", "/calendars/connect", "address", desk.URL, "token", desk.Token), "is not your calendar")
	b := noor.signIn()
	wantText(t, b.submit("/calendars", "/calendars/connect", "address", desk.URL, "token", desk.Token), "Your calendar is at "+desk.URL)

	token := regexp.MustCompile(`pencil_desk_\w+`).FindString(b.submit("/calendars", "/calendars/assistant"))
	if _, err := (deskapi.Client{URL: desk.URL, Token: token}).Contacts(t.Context()); token == "" || err == nil {
		t.Fatalf("the assistant's token %q opens the desk's whole API", token)
	}
}

func TestACalDAVCalendarBlocksBothWaysUntilDisconnected(t *testing.T) {
	w := newWorld(t)
	dav := radicaletest.Start(t)
	calendar := dav.MakeCalendar("home")
	dav.PutEvent(calendar, "school", "DTSTART:20270302T150000Z", "DTEND:20270302T160000Z")
	noor := w.host("Noor Haddad")
	b := noor.signIn()
	connect := func(password string) string {
		return b.submit("/calendars/outside?provider=caldav", "/calendars/outside",
			"provider", "caldav", "url", calendar, "user", radicaletest.User, "password", password, "shared", "yes", "write", "yes")
	}
	busy := func() (here, there bool) {
		query := schcp.AvailabilityRequest{Service: "meet", From: tuesday, To: tuesday.Add(time.Minute), Duration: schcp.Duration(time.Hour)}
		return len(must(noor.Agent.Busy(t.Context(), tuesday, tuesday.Add(day)))(t).Spans) == 1,
			len(must(noor.at(noor.profile().Calendar).Slots(t.Context(), query))(t)) == 0
	}
	if page := connect("not-the-password"); !strings.Contains(page, `role="alert"`) || strings.Contains(page, "not-the-password") {
		t.Fatalf("a wrong password got:\n%s", page)
	}
	wantText(t, connect(radicaletest.Password), "here and to your own calendar")
	b.submit("/calendars", "/calendars/hours", "hours", "mon-fri: 09:00-17:00")
	if here, there := busy(); !here || !there {
		t.Fatalf("busy here: %t, on the calendar: %t", here, there)
	}
	b.submit("/calendars", "/calendars/disconnect", "id", must(noor.Owner.Outside.Statuses(t.Context()))(t)[0].ID)
	if here, there := busy(); here || there {
		t.Fatalf("after disconnecting, busy here: %t, on the calendar: %t", here, there)
	}

	b.submit("/calendars", "/calendars/feed")
	path := must(noor.Owner.Outside.Feed(t.Context()))(t)
	before, _ := b.get(path)
	b.submit("/calendars", "/calendars/feed", "revoke", "yes")
	if after, _ := b.get(path); before != http.StatusOK || after != http.StatusNotFound {
		t.Fatalf("the feed answered %d, and %d once it was ended", before, after)
	}
}
