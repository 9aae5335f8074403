package formats_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/terminal"
	"github.com/pencil-scheduling/pencil/internal/testkit/metest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// noorsFolder returns a copy of her format 1 folder, with some files replaced, added or, if empty, removed.
func noorsFolder(t *testing.T, changes map[string]string) string {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join(fixtures, "noor"))))
	for name, content := range changes {
		if content == "" {
			check(t, os.Remove(filepath.Join(dir, name)))
		} else {
			check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
	}
	return dir
}

func folderOptions(dir string) me.Options {
	return me.Options{Dir: dir, Now: func() time.Time { return facts.Now }}
}

func openFolder(t *testing.T, dir string) *me.Folder {
	t.Helper()
	folder, err := me.OpenFolder(t.Context(), folderOptions(dir))
	check(t, err)
	t.Cleanup(func() { check(t, folder.Close()) })
	return folder
}

// filesIn reads a folder, but for its lock files.
func filesIn(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path.Ext(name) != ".lock" && path.Dir(name) != "locks" {
			files[name] = string(must(os.ReadFile(filepath.Join(dir, name))))
		}
		return err
	}))
	return files
}

func errandsOf(t *testing.T, folder *me.Folder) []*guest.Errand {
	return must(folder.Guest.Errands(t.Context(), func(guest.Summary) bool { return true }))
}

// stateOf is all that a folder holds once it has been opened, in a form that can be compared.
func stateOf(t *testing.T, dir string) string {
	t.Helper()
	ctx, folder := t.Context(), openFolder(t, dir)
	errands := errandsOf(t, folder)
	for _, e := range errands {
		if e.Unreported {
			e.ID = "" // The terminal's had none, and are given a random one.
		}
	}
	files := filesIn(t, dir)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, "pencil.db") })
	return string(must(json.Marshal([]any{
		must(folder.Owner.Profile(ctx)), must(folder.Owner.History(ctx)), must(folder.Owner.Permissions(ctx)), errands, files,
		must(folder.Owner.Bookings(ctx, func(person.Entry) bool { return true })),
		must(folder.Owner.Requests(ctx, func(person.RequestSummary) bool { return true })),
	}, json.Deterministic(true))))
}

// lostMembers names what a stored JSON value has, and the value that it was moved into lacks or has otherwise.
func lostMembers(at string, stored, moved any) (lost []string) {
	members, isObject := stored.(map[string]any)
	if !isObject {
		if !reflect.DeepEqual(stored, moved) {
			return []string{at}
		}
		return nil
	}
	kept, _ := moved.(map[string]any)
	for name, value := range members {
		lost = append(lost, lostMembers(at+"/"+name, value, kept[name])...)
	}
	return lost
}

// wantKept checks that each record in Noor's files is among those moved, member for
// member. The members in except are kept elsewhere, or can be worked out.
func wantKept[T any](t *testing.T, pattern string, moved []T, except ...string) {
	t.Helper()
	var stored, kept []any
	for _, file := range must(filepath.Glob(filepath.Join(fixtures, "noor", pattern))) {
		var content any
		check(t, json.Unmarshal(must(os.ReadFile(file)), &content))
		if list, isList := content.([]any); isList {
			stored = append(stored, list...)
		} else {
			stored = append(stored, content)
		}
	}
	check(t, json.Unmarshal(must(json.Marshal(moved)), &kept))
	if len(stored) == 0 || len(stored) != len(kept) {
		t.Fatalf("%s has %d records, and %d were moved", pattern, len(stored), len(kept))
	}
	for _, record := range stored {
		var losses [][]string
		for _, candidate := range kept {
			losses = append(losses, slices.DeleteFunc(lostMembers("", record, candidate), func(member string) bool {
				return slices.ContainsFunc(except, func(prefix string) bool { return strings.HasPrefix(member+"/", "/"+prefix+"/") })
			}))
		}
		if least := slices.MinFunc(losses, func(a, b []string) int { return len(a) - len(b) }); len(least) > 0 {
			t.Errorf("a record in %s has lost %v", pattern, least)
		}
	}
}

func TestAMovedFolderHasEverything(t *testing.T) {
	const feed = calendars.FeedPath + "NQ5IL6WAGLQCS24WIEHOG5KECJ.ics"
	own := readJSON[struct {
		Key      []byte `json:"key"`
		Standing string `json:"standing_mandate"`
	}]("noor/agent.json")
	ownKey := must(schcp.ParsePrivateKey(own.Key)).Public()
	dir := noorsFolder(t, map[string]string{
		// She has no feed, and has named no agent.
		"outside-calendars.json": strings.Replace(string(readFixture("noor/outside-calendars.json")), "{", `{"feed_path": "`+feed+`",`, 1),
		"keyapp.json":            strings.Replace(string(readFixture("noor/keyapp.json")), "{", `{"agents": {"`+ownKey.Thumbprint()+`": "Jeeves"},`, 1),
		"history/notes.txt":      "my own",
	})
	before := filesIn(t, dir)
	ctx, folder := t.Context(), openFolder(t, dir)
	noor := folder.Owner

	wantKept(t, "person.json", []person.Profile{must(noor.Profile(ctx))})
	wantKept(t, "history/*.json", must(noor.History(ctx)))
	wantKept(t, "requests.json", must(noor.Requests(ctx, func(person.RequestSummary) bool { return true })), "link")
	var signed, overUSP, onCalendar []any
	for _, b := range must(noor.Bookings(ctx, func(person.Entry) bool { return true })) {
		if b.Signed != nil {
			signed = append(signed, map[string]any{"url": b.Host, "booking": b.Signed})
		}
		if b.USP != nil {
			overUSP = append(overUSP, b.USP)
		}
		if b.OnCalendar != nil {
			onCalendar = append(onCalendar, b.OnCalendar)
		}
	}
	wantKept(t, "bookings/*.json", signed)
	wantKept(t, "unsigned.json", overUSP)
	wantKept(t, "agenda.json", onCalendar)
	var meetings, pending, errands []any
	for _, e := range errandsOf(t, folder) {
		switch {
		case e.Meeting != nil:
			meetings = append(meetings, e.Meeting)
		case e.Unreported:
			pending = append(pending, map[string]any{"url": e.Host, "offer": e.Offer, "mandate": e.Mandate, "details": e.Details})
		default:
			errands = append(errands, e)
		}
	}
	wantKept(t, "assistant/meetings/*.json", meetings)
	wantKept(t, "pending/*.json", pending)
	wantKept(t, "assistant/errands/*.json", errands, "request/key", "request/link", "request/grant", "unsigned/ask", "unsigned/terms")

	mandates := must(noor.Mandates(ctx, ownKey))
	shared := must(noor.SharedLimit(ctx, "WA75DHNSO6XULE5CDMW2VUM7KF"))
	if mandates.Standing != own.Standing || len(mandates.Limits) != 1 || *mandates.Limits[0].Left != shared.Constraints.MaxBookings-1 {
		t.Errorf("her agent's mandates are %+v", mandates)
	}
	if got := must(noor.Outside.Feed(ctx)); got != feed {
		t.Errorf("her feed is at %q", got)
	}
	names, err := document.Single[map[string]string]("person_agent_names").Get(ctx, noor.Read())
	check(t, err)
	if names[ownKey.Thumbprint()] != "Jeeves" {
		t.Errorf("her agents' names are %v", names)
	}
	// A backup of format 1 lacks what she has under way.
	if saved, current, err := noor.BackupState(ctx); err != nil || !saved || current {
		t.Errorf("her backup is saved: %t, current: %t, %v", saved, current, err)
	}

	after := filesIn(t, dir)
	for name, content := range before {
		stays := slices.Contains([]string{"key.age", "agent.json", "address", "assistant/token", "history/notes.txt"}, name) || path.Dir(name) == "receipts"
		if now, there := after[name]; name != "person.json" && (there != stays || stays && now != content) {
			t.Errorf("%s is there: %t, and as it was: %t", name, there, now == content)
		}
	}
}

func TestAnInterruptedMoveEndsTheSame(t *testing.T) {
	whole := noorsFolder(t, nil)
	folder := must(me.OpenFolder(t.Context(), folderOptions(whole)))
	check(t, folder.Close())
	moved, want := filesIn(t, whole), stateOf(t, whole)

	stored := filesIn(t, filepath.Join(fixtures, "noor"))
	profile, note, database := stored["person.json"], moved["person.json"], moved["pencil.db"]
	gone := slices.DeleteFunc(slices.Sorted(maps.Keys(stored)), func(name string) bool { return moved[name] != "" })
	removed := func(names []string) map[string]string {
		changes := map[string]string{"person.json.moving": profile, "person.json": note, "pencil.db": database}
		for _, name := range names {
			changes[name] = ""
		}
		return changes
	}
	for point, changes := range map[string]map[string]string{
		"with the profile copied":        {"person.json.moving": profile},
		"before the transaction":         {"person.json.moving": profile, "person.json": note},
		"after the transaction":          removed(nil),
		"with half of the files removed": removed(gone[:len(gone)/2]),
		"with all of the files removed":  removed(gone),
	} {
		if got := stateOf(t, noorsFolder(t, changes)); got != want {
			t.Errorf("a move that was interrupted %s ends otherwise than a whole one", point)
		}
	}

	// Old files that are put back may have what the database lacks, or the other way round.
	dir := noorsFolder(t, map[string]string{"pencil.db": database})
	_, err := me.OpenFolder(t.Context(), folderOptions(dir))
	wantText(t, fmt.Sprint(err), "pencil.db has a person in it already")
	for name, content := range stored {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != content {
			t.Errorf("%s was changed", name)
		}
	}
}

func TestADamagedFileStopsTheMove(t *testing.T) {
	for _, name := range []string{
		"person.json", "keyapp.json", "requests.json", "unsigned.json", "agenda.json", "outside-calendars.json", "approved.json",
		"history/a.json", "bookings/a.json", "limits/a.json", "pending/a.json", "assistant/errands/a.json", "assistant/meetings/a.json",
	} {
		dir := noorsFolder(t, map[string]string{name: `{"cut": "sho`})
		before := filesIn(t, dir)
		_, err := me.OpenFolder(t.Context(), folderOptions(dir))
		wantText(t, fmt.Sprint(err), name+" is damaged")
		if !maps.Equal(filesIn(t, dir), before) {
			t.Errorf("with %s damaged, the folder was changed", name)
		}
	}
}

func TestAFolderWhoseProfileWasDeletedIsMovedAndRepaired(t *testing.T) {
	noor := openFolder(t, noorsFolder(t, map[string]string{"person.json": ""})).Owner
	check(t, noor.Repair(t.Context(), metest.Passphrase, readFixture("noor.backup")))
	if history, contacts := must(noor.History(t.Context())), must(noor.Profile(t.Context())).Contacts; len(history) != 9 || len(contacts) != 1 {
		t.Errorf("she has signed %d things, and knows %v", len(history), contacts)
	}
}

func TestSeveralMayOpenAFolderThatIsToBeMoved(t *testing.T) {
	dir := noorsFolder(t, nil)
	var opening sync.WaitGroup
	for range 3 {
		opening.Go(func() {
			folder, err := me.OpenFolder(t.Context(), folderOptions(dir))
			if err == nil {
				err = folder.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	opening.Wait()
	if stateOf(t, dir) != stateOf(t, noorsFolder(t, nil)) {
		t.Error("the folder is otherwise than after one process's move")
	}
}

func TestAnEarlierReleaseThatStillRunsStopsTheMove(t *testing.T) {
	t.Parallel()
	dir := noorsFolder(t, nil)
	before := filesIn(t, dir)
	unlock := must(safefile.Lock(filepath.Join(dir, "process.lock")))
	defer unlock()
	_, err := me.OpenFolder(t.Context(), folderOptions(dir))
	wantText(t, fmt.Sprint(err), `"pencil me" is running`, "http://localhost:18463", "Stop that process")
	if !maps.Equal(filesIn(t, dir), before) {
		t.Error("the folder was changed")
	}
}

func TestAYesOverUSPAtTheTerminalIsDeliveredOnce(t *testing.T) {
	const studio = "http://studio.localhost:18461"
	w, ctx := open(t, dataFolder(t)), t.Context()
	type approved struct {
		Step  map[string]any `json:"step"`
		Guest schcp.Guest    `json:"guest"`
	}
	// One yes is that for her massage, which arrived. The other is for a later time, and never did.
	massage := func() approved {
		errand := readJSON[struct {
			Step    map[string]any       `json:"unsigned"`
			Details schcp.ConfirmRequest `json:"details"`
		}]("noor/assistant/errands/hold_3gttqscjl6.json")
		return approved{errand.Step, errand.Details.Guest}
	}
	arrived, lost := massage(), massage()
	s := openFolder(t, noorsFolder(t, nil)).Guest.Begin(ctx)
	held := must(s.Hold(ctx, guest.Order{Host: must(s.Look(ctx, studio)), Ask: schcp.HoldRequest{Service: "massage", Start: march(12, 16)}})).Errand
	check(t, json.Unmarshal(must(json.Marshal(held.USP)), &lost.Step))
	lost.Step["terms"] = held.Offer.Terms

	dir := noorsFolder(t, map[string]string{"approved.json": string(must(json.Marshal([]approved{arrived, lost})))})
	noor := user{metest.NewAt(t, me.Options{Dir: dir, Now: w.Clock.Now}, noorAddress), w}
	list := func(g *terminal.Terminal) error { return g.Bookings(ctx, "", false) }
	first := noor.terminal(list)
	noor.Restart()
	check(t, noor.Guest.CatchUp(ctx))
	if again := noor.terminal(list); strings.Count(first, "went through") != 3 || strings.Contains(again, "went through") {
		t.Errorf("with the yes at the salon there are three, and she is told:\n%s\nand then:\n%s", first, again)
	}
	kept := must(noor.Owner.USPBookings(ctx, noor.Owner.AgentKey.Public()))
	if len(kept) != 2 || !kept[1].Slot.Start.Equal(march(12, 16)) || kept[1].Status != schcp.StatusConfirmed {
		t.Errorf("her bookings there are %+v", kept)
	}
}

func TestAMoveUnderAClockThatIsAYearAheadLosesNothing(t *testing.T) {
	w, ctx, dir := open(t, dataFolder(t)), t.Context(), noorsFolder(t, nil)
	ahead := must(me.OpenFolder(ctx, me.Options{Dir: dir, Now: func() time.Time { return w.Clock.Now().AddDate(1, 0, 0) }}))
	errands := len(errandsOf(t, ahead))
	if sure := ahead.Owner.Sure(); sure.After(w.Clock.Now()) {
		t.Errorf("it is sure that %s has come", sure)
	}
	check(t, ahead.Guest.CatchUp(ctx))
	must(ahead.Owner.AskToRenew(ctx, ahead.Owner.AgentKey.Public()))
	check(t, ahead.Close())

	noor := user{metest.NewAt(t, me.Options{Dir: dir, Now: w.Clock.Now}, noorAddress), w}
	if left := len(errandsOf(t, noor.Folder)); left != errands {
		t.Errorf("%d of %d errands are left", left, errands)
	}
	check(t, noor.Guest.CatchUp(ctx))
	wantText(t, noor.call("get_booking", `"booking_id": %q`, facts.UndeliveredHold), `"status":"confirmed"`)
	wantText(t, noor.terminal(func(g *terminal.Terminal) error { return g.Bookings(ctx, salon, false) }), "12 March", "went through")
	wantText(t, noor.call("get_booking", `"booking_id": %q`, facts.UnansweredHold), `"status":"waiting_for_user"`)
	wantText(t, noor.call("meeting_status", `"meeting_id": %q`, facts.MeetingUnderWay), `"status":"waiting_for_others"`)
}
