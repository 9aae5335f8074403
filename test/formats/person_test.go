package formats_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/me"
	"github.com/pencil-scheduling/pencil/internal/me/assistant"
	"github.com/pencil-scheduling/pencil/internal/me/keyapp"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/internal/me/metest"
	"github.com/pencil-scheduling/pencil/internal/me/terminal"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func init() { keystore.WorkFactor = 10 }

type person struct {
	*metest.Person
	w *world
}

// person starts "pencil me" on a copy of a stored folder.
func (w *world) person(name, address string) person {
	dir := w.t.TempDir()
	check(w.t, os.CopyFS(dir, os.DirFS(filepath.Join(fixtures, name))))
	return person{metest.NewAt(w.t, me.Options{Dir: dir, Now: w.Clock.Now}, address), w}
}

// call uses one of the assistant's tools, with the members of a JSON object, formatted as by fmt.Sprintf.
func (p person) call(tool, members string, values ...any) string {
	p.w.t.Helper()
	body := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": {%s}}}`, tool, fmt.Sprintf(members, values...))
	request := must(http.NewRequestWithContext(p.w.t.Context(), http.MethodPost, p.URL.String()+assistant.Path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+must(assistant.Token(p.Dir)))
	_, answer := roundTrip(http.DefaultClient, request)
	return answer
}

func (p person) terminal(run func(*terminal.Guest) error) string {
	p.w.t.Helper()
	var out strings.Builder
	check(p.w.t, run(&terminal.Guest{Store: p.KeyApp.Store, In: strings.NewReader(""), Dialogue: &out, Out: &out}))
	return out.String()
}

// wantNoorsThings looks for what both her folder and her backup hold. The key must be unlocked.
func (p person) wantNoorsThings() {
	t := p.w.t
	t.Helper()
	noor := must(p.KeyApp.Person())
	wantText(t, fmt.Sprint(noor), "Noor Haddad", "noor@example.org", "Priya Shah", "noor-haddad.daybook.localhost", p.w.URL("registry"))
	check(t, p.KeyApp.Sync(t.Context()))
	var agenda []string
	for _, entry := range must(p.KeyApp.Bookings()) {
		agenda = append(agenda, entry.Title)
	}
	wantText(t, strings.Join(agenda, "\n"), "Haircut", "Table", "Massage", "Coffee", "Lunch")
	if rules := must(p.KeyApp.Permissions()).Rules; len(rules) != 1 {
		t.Errorf("her rules are %+v", rules)
	}
	if outside := must(p.KeyApp.Outside.Statuses(t.Context())); len(outside) != 1 {
		t.Errorf("her outside calendars are %+v", outside)
	}
	for _, receipt := range must(filepath.Glob(filepath.Join(fixtures, "noor", "receipts", "*"))) {
		kept := filepath.Join(p.Dir, "receipts", filepath.Base(receipt))
		wantText(t, p.terminal(func(g *terminal.Guest) error { return g.Verify(t.Context(), kept, true) }), "publishes those keys today")
	}
}

func TestAPersonsFolderCarriesOn(t *testing.T) {
	eachWay(t, func(t *testing.T, w *world) {
		ctx, noor, priya := t.Context(), w.person("noor", noorAddress), w.person("priya", priyaAddress)

		// Two yeses were signed and not delivered. Neither needs her key again.
		check(t, noor.Assistant.CatchUp(ctx))
		wantText(t, noor.call("get_booking", `"booking_id": %q`, facts.UndeliveredHold), `"status":"confirmed"`, "11 March")
		wantText(t, noor.terminal(func(g *terminal.Guest) error { return g.Bookings(ctx, salon, false) }), "12 March", "went through")
		wantText(t, noor.call("get_booking", `"booking_id": %q`, facts.UnansweredHold), `"status":"waiting_for_user"`)

		wantText(t, noor.call("meeting_status", `"meeting_id": %q`, facts.MeetingUnderWay), `"status":"waiting_for_others"`)
		must(priya.KeyApp.Unlock(metest.Passphrase))
		check(t, priya.KeyApp.Sync(ctx))
		invitations := priya.KeyApp.Invitations()
		_, accept, err := priya.KeyApp.Invitation(ctx, invitations[slices.IndexFunc(invitations, keyapp.Invitation.Waits)].ID)
		priya.Do(accept, err)
		check(t, noor.Assistant.CatchUp(ctx))
		wantText(t, noor.call("meeting_status", `"meeting_id": %q`, facts.MeetingUnderWay), `"status":"confirmed"`)

		must(noor.KeyApp.Unlock(metest.Passphrase))
		noor.wantNoorsThings()
		if history := must(noor.KeyApp.Store.History()); len(history) != 9 {
			t.Errorf("she has signed %d things", len(history))
		}
		ellis := metest.New(t, me.Options{Now: w.Clock.Now})
		ellis.SetUp(schcp.Guest{Name: "Ellis Moreau"})
		ellis.Do(ellis.KeyApp.AcceptLink(ctx, facts.ContactLink, ""))
		check(t, noor.KeyApp.CatchUp(ctx))
		wantText(t, noor.call("list_contacts", ""), "Priya Shah", "Ellis")
	})
}

func TestAKeyAppsBackupRestores(t *testing.T) {
	w := open(t, dataFolder(t))
	noor := person{metest.New(t, me.Options{Now: w.Clock.Now}), w}
	must(noor.KeyApp.Restore(t.Context(), readFixture("noor.backup"), metest.Passphrase))
	noor.wantNoorsThings()
	if history := must(noor.KeyApp.Store.History()); len(history) < 7 {
		t.Errorf("she has signed %d things", len(history))
	}
	wantText(t, noor.call("list_bookings", ""), "Haircut", "Table", "Massage")
}

func TestPasskeysStillWork(t *testing.T) {
	b := browsertest.New(t)
	w := open(t, dataFolder(t))
	noor := w.person("noor", noorAddress)
	b.AddPasskeys(facts.Passkeys)
	b.Open(salon + "/desk/sign-in")
	b.Click("Sign in with a passkey")
	b.Await("Max Absent")

	b.Open(noor.URL.String())
	b.Fill("Passphrase", metest.Passphrase)
	b.Click("Open")
	b.Open(facts.UnansweredLink)
	b.Click("Approve with passkey")
	check(t, noor.Assistant.CatchUp(t.Context()))
	wantText(t, noor.call("get_booking", `"booking_id": %q`, facts.UnansweredHold), `"status":"confirmed"`)
}

func TestReceiptsVerify(t *testing.T) {
	w := open(t, dataFolder(t))
	anyone := person{metest.New(t, me.Options{Now: w.Clock.Now}), w}
	for name, words := range map[string][]string{
		"booking.json":             {"Haircut", "2 March 2027", "55.00 CAD"},
		"before-key-rotation.json": {"Haircut", "1 March 2027"},
		"meeting.json":             {"Coffee", "Bellwoods Park", "said yes in person"},
	} {
		for _, online := range []bool{false, true} {
			path := filepath.Join(fixtures, "receipts", name)
			wantText(t, anyone.terminal(func(g *terminal.Guest) error { return g.Verify(t.Context(), path, online) }), words...)
		}
	}
}
