package formats_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/server/assistant"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/terminal"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/metest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func init() { person.WorkFactor = 10 }

type user struct {
	*metest.Person
	w *world
}

// person starts "pencil me" on a copy of a stored folder.
func (w *world) person(name, address string) user {
	dir := w.t.TempDir()
	check(w.t, os.CopyFS(dir, os.DirFS(filepath.Join(fixtures, name))))
	return user{metest.NewAt(w.t, me.Options{Dir: dir, Now: w.Clock.Now}, address), w}
}

// call uses one of the assistant's tools, with the members of a JSON object, formatted as by fmt.Sprintf.
func (p user) call(tool, members string, values ...any) string {
	p.w.t.Helper()
	body := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": {%s}}}`, tool, fmt.Sprintf(members, values...))
	request := must(http.NewRequestWithContext(p.w.t.Context(), http.MethodPost, p.URL.String()+assistant.Path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+must(me.Token(p.Dir)))
	_, answer := roundTrip(http.DefaultClient, request)
	return answer
}

func (p user) terminal(run func(*terminal.Terminal) error) string {
	p.w.t.Helper()
	var out strings.Builder
	check(p.w.t, run(&terminal.Terminal{Guest: p.Guest, Dir: p.Dir, In: strings.NewReader(""), Dialogue: &out, Out: &out}))
	return out.String()
}

// wantNoorsThings looks for what both her folder and her backup hold. The key must be unlocked.
func (p user) wantNoorsThings() {
	t := p.w.t
	t.Helper()
	noor := must(p.Owner.Profile(t.Context()))
	wantText(t, fmt.Sprint(noor), "Noor Haddad", "noor@example.org", "Priya Shah", "noor-haddad.daybook.localhost", p.w.URL("registry"))
	check(t, p.Owner.Sync(t.Context()))
	var agenda []string
	for _, entry := range must(p.Owner.Agenda(t.Context())) {
		agenda = append(agenda, entry.Title)
	}
	wantText(t, strings.Join(agenda, "\n"), "Haircut", "Table", "Massage", "Coffee", "Lunch")
	if rules := must(p.Owner.Permissions(t.Context())).Rules; len(rules) != 1 {
		t.Errorf("her rules are %+v", rules)
	}
	if outside := must(p.Owner.Outside.Statuses(t.Context())); len(outside) != 1 {
		t.Errorf("her outside calendars are %+v", outside)
	}
	for _, receipt := range must(filepath.Glob(filepath.Join(fixtures, "noor", "receipts", "*"))) {
		kept := filepath.Join(p.Dir, "receipts", filepath.Base(receipt))
		wantText(t, p.terminal(func(g *terminal.Terminal) error { return g.Verify(t.Context(), kept, true) }), "publishes those keys today")
	}
}

func TestAPersonsFolderCarriesOn(t *testing.T) {
	eachWay(t, func(t *testing.T, w *world) {
		ctx, noor, priya := t.Context(), w.person("noor", noorAddress), w.person("priya", priyaAddress)

		// Two yeses were signed and not delivered. Neither needs her key again.
		check(t, noor.Guest.CatchUp(ctx))
		wantText(t, noor.call("get_booking", `"booking_id": %q`, facts.UndeliveredHold), `"status":"confirmed"`, "11 March")
		wantText(t, noor.terminal(func(g *terminal.Terminal) error { return g.Bookings(ctx, salon, false) }), "12 March", "went through")
		wantText(t, noor.call("get_booking", `"booking_id": %q`, facts.UnansweredHold), `"status":"waiting_for_user"`)

		wantText(t, noor.call("meeting_status", `"meeting_id": %q`, facts.MeetingUnderWay), `"status":"waiting_for_others"`)
		must(priya.Owner.Prove(ctx, person.Passphrase(metest.Passphrase)))
		check(t, priya.Owner.Sync(ctx))
		invitations := must(priya.Owner.Invitations(ctx))
		_, accept, err := priya.Owner.ReviewInvitation(ctx, invitations[slices.IndexFunc(invitations, person.Invitation.Waits)].ID)
		priya.Do(accept, err)
		check(t, noor.Guest.CatchUp(ctx))
		wantText(t, noor.call("meeting_status", `"meeting_id": %q`, facts.MeetingUnderWay), `"status":"confirmed"`)

		must(noor.Owner.Prove(ctx, person.Passphrase(metest.Passphrase)))
		noor.wantNoorsThings()
		if history := must(noor.Owner.History(t.Context())); len(history) != 9 {
			t.Errorf("she has signed %d things", len(history))
		}
		ellis := metest.New(t, me.Options{Now: w.Clock.Now})
		ellis.SetUp(schcp.Guest{Name: "Ellis Moreau"})
		ellis.Do(ellis.Owner.ReviewFriendsLink(ctx, facts.ContactLink, ""))
		check(t, noor.Owner.CatchUp(ctx))
		wantText(t, noor.call("list_contacts", ""), "Priya Shah", "Ellis")
	})
}

func TestAKeyAppsBackupRestores(t *testing.T) {
	w := open(t, dataFolder(t))
	noor := user{metest.New(t, me.Options{Now: w.Clock.Now}), w}
	must(noor.Owner.Restore(t.Context(), readFixture("noor.backup"), metest.Passphrase))
	noor.wantNoorsThings()
	if history := must(noor.Owner.History(t.Context())); len(history) < 7 {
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
	check(t, noor.Guest.CatchUp(t.Context()))
	wantText(t, noor.call("get_booking", `"booking_id": %q`, facts.UnansweredHold), `"status":"confirmed"`)
}

func TestReceiptsVerify(t *testing.T) {
	w := open(t, dataFolder(t))
	anyone := user{metest.New(t, me.Options{Now: w.Clock.Now}), w}
	for name, words := range map[string][]string{
		"booking.json":             {"Haircut", "2 March 2027", "55.00 CAD"},
		"before-key-rotation.json": {"Haircut", "1 March 2027"},
		"meeting.json":             {"Coffee", "Bellwoods Park", "said yes in person"},
	} {
		for _, online := range []bool{false, true} {
			path := filepath.Join(fixtures, "receipts", name)
			wantText(t, anyone.terminal(func(g *terminal.Terminal) error { return g.Verify(t.Context(), path, online) }), words...)
		}
	}
}
