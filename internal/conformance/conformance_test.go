package conformance

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/demo"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// names lists the checks with an outcome, as "protocol name".
func names(report *Report, outcome Outcome) (found []string) {
	for _, r := range report.Checks {
		if r.Outcome == outcome {
			found = append(found, string(r.Protocol)+" "+r.Name)
		}
	}
	return found
}

func wantClean(t *testing.T, report *Report, err error, passing ...string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range report.Checks {
		if r.Outcome == Failed || r.Outcome == Skipped && slices.Contains(passing, string(r.Protocol)+" "+r.Name) {
			t.Error(r)
		}
	}
	for _, name := range passing {
		if !slices.Contains(names(report, Passed), name) {
			t.Errorf("%s did not pass", name)
		}
	}
}

// ours lists a host's holds, bookings and entries in these statuses, or in any.
func ours(t *testing.T, db *store.Store, hostID string, statuses ...string) (ids []string) {
	t.Helper()
	for _, kind := range []model.Kind{model.KindHold, model.KindBooking, model.KindEntry} {
		err := db.View(context.Background(), hostID, func(r engine.Reader) error {
			found, err := r.Records(context.Background(), model.Filter{Kind: kind, Statuses: statuses})
			for _, record := range found {
				ids = append(ids, fmt.Sprint(kind, " ", answer{body: record}.text("id")))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	slices.Sort(ids)
	return ids
}

var live = []string{"active", "pending_host", "tentative", "confirmed", "waiting", "offered"}

func serveDemo(t *testing.T, dir string) (port string) {
	ctx, stop := context.WithCancel(context.Background())
	printed, output := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() {
		output.CloseWithError(demo.Run(ctx, demo.Options{Listen: "127.0.0.1:0", Dir: dir, Output: output, Log: slog.New(slog.NewTextHandler(t.Output(), nil))}))
	})
	t.Cleanup(func() { stop(); printed.Close(); running.Wait() })
	first, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(`:\d+`).FindString(first)
}

func TestEveryDemoHostPassesAndIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	port := serveDemo(t, dir)
	db := must(store.Open(t.Context(), store.Options{Dir: dir}))
	t.Cleanup(func() { db.Close() })
	both := []string{"schcp cancel.free", "schcp move.accept", "schcp hold.race", "schcp batch.whole", "schcp batch.retry", "schcp openings.taken", "schcp device.bounds", "schcp device.serial", "usp cancel.free", "usp hold.race", "usp credential.bound", "usp mcp.tools"}
	person := []string{"schcp availability.contacts", "schcp operator.private", "schcp openings.private", "schcp signature.digest", "schcp delegation.limits"}
	hosts := map[string][]string{
		"fades": both, "rosies": both, "bellwoods": both,
		"stillwater":   {"usp booking.move"},
		"lakeside":     append([]string{"usp booking.move"}, both...),
		"maple":        append([]string{"schcp hold.place", "schcp offer.services"}, both...),
		"harbourview":  {"schcp closed.required", "schcp hold.returning", "schcp move.accept", "schcp cancel.free"},
		"noor.daybook": person, "priya.daybook": person, "ellis.daybook": person,
	}
	for name, passing := range hosts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			id := name + ".localhost" + port
			before := ours(t, db, id, live...)
			report, err := Run(t.Context(), id, Options{Book: true})
			wantClean(t, report, err, passing...)
			if after := ours(t, db, id, live...); !slices.Equal(after, before) {
				t.Errorf("the host had %v, and now has %v", before, after)
			}
		})
	}
}

// shop has few starts, so that a run is quick, and two services, so that no check is skipped for want of one.
const shop = `
name: Shop
timezone: Europe/Berlin
currency: EUR
hours: {mon-tue: ["09:00-11:00"]}
policies: {retention: P30D}
resources: [{id: al, name: Al, type: staff}]
services:
  - {id: cut, name: Haircut, duration: 1h, step: 1h, price: "30.00", questions: [{id: patch, label: "Tested?", type: yes_no}]}
  - id: shave
    name: Shave
    duration: 1h
    step: 1h
    price: "10.00"
    needs: [{any_of: [al], selectable: true}]
    by: {al: {price: "12.00"}}
    addons: [{id: towel, name: Hot towel, duration: 15m, price: "3.00"}]
`

func newSite(t *testing.T) *sitetest.Site {
	return sitetest.NewWith(t, sitetest.Config{RateLimit: true, Operator: "operator"})
}

func TestAwkwardHostsPassOrSkipWithinDefaultLimits(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const head = "name: Odd\ntimezone: America/Toronto\ncurrency: CAD\nhours: {mon-tue: [\"09:00-12:00\"]}\n"
	const usual = "policies: {retention: P0D}\n"
	for name, c := range map[string]struct {
		file    string
		passing []string
	}{
		"open":      {usual + "services: [{id: a, name: A, duration: open, step: 1h}]", []string{"schcp move.accept", "usp booking.move"}},
		"elsewhere": {usual + "services: [{id: a, name: A, duration: 1h, place: elsewhere}]", []string{"schcp move.accept", "usp booking.move"}},
		"travels":   {usual + "services: [{id: a, name: A, duration: 1h, place: guest, service_area: {country: CA, postal_codes: [M4]}}]", []string{"schcp cancel.free", "usp hold.race"}},
		"class":     {usual + "services: [{id: a, name: A, duration: 3h, seats: 30}]", []string{"schcp cancel.free", "usp cancel.free"}},
		"seven":     {usual + "services: [{id: a, name: A, duration: 3h, seats: 7}]", []string{"schcp hold.race", "usp hold.race", "usp booking.exclusive"}},
		"party":     {usual + "resources: [{id: t, name: T, type: other, capacity: 6}]\nservices: [{id: a, name: A, duration: 1h, party_size: {min: 4, max: 6}}]", []string{"schcp cancel.free", "usp cancel.free"}},
		"soon":      {usual + "services: [{id: a, name: A, duration: 1h, horizon: 1d}]", []string{"schcp signature.digest", "usp proof.replay"}},
		"once":      {usual + "services: [{id: a, name: A, duration: 3h, horizon: 8d, policies: {waitlist: false}}]", []string{"schcp cancel.free", "usp cancel.free"}},
		"nonces":    {usual + "usp: {require_nonce: true}\nservices: [{id: a, name: A, duration: 1h}]", []string{"usp proof.replay", "usp hold.race"}},
		"returning": {"policies: {retention: P9D, eligibility: returning}\nservices: [{id: a, name: A, duration: 1h}]", []string{"schcp hold.returning"}},
		"contacts":  {"policies: {retention: P9D, access: contacts}\nservices: [{id: a, name: A, duration: 1h}]", []string{"schcp availability.contacts"}},
		"levels":    {usual + "resources: [{id: al, name: Al}, {id: bo, name: Bo}]\nservices: [{id: a, name: A, duration: 1h, price: 9, needs: [{any_of: [al, bo], selectable: true}], by: {bo: {price: 5, duration: 30m}}}]", []string{"schcp move.accept", "schcp menu.offer", "schcp waitlist.window", "usp booking.move"}},
		"timetable": {usual + "services: [{id: a, name: A, duration: 1h, seats: 3, timetable: [{days: mon, at: \"10:00\"}]}]", []string{"schcp move.accept", "schcp hold.race", "usp booking.move"}},
		"capped":    {usual + "services: [{id: a, name: A, duration: 1h, max_per_day: 1}]", []string{"schcp move.accept", "schcp hold.race", "usp booking.move"}},
		"strict":    {usual + "limits: {holds_per_guest: 1, bookings_per_guest: 1, max_active_unproven: 1}\nservices: [{id: a, name: A, duration: 1h}]", []string{"schcp cancel.free"}},
	} {
		origin := s.Apply(name, head+c.file)
		t.Run(name, func(t *testing.T) {
			report, err := Run(t.Context(), origin, Options{Book: true, Now: s.Clock.Now})
			wantClean(t, report, err, c.passing...)
			if left := ours(t, s.Store, s.ID(name), live...); len(left) > 0 {
				t.Errorf("%v are left", left)
			}
			s.Clock.Advance(time.Minute)
		})
	}
}

func TestTheFiveBusinessesPass(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	usual := []string{"schcp move.accept", "schcp hold.race", "schcp questions.shown", "schcp waitlist.window", "usp cancel.free", "usp hold.race"}
	for name, passing := range map[string][]string{
		"hair":   {"schcp menu.slots", "schcp menu.offer", "schcp addons.slots", "schcp addons.offer", "schcp offer.services"},
		"physio": {"schcp hold.returning"}, "yoga": {"schcp offer.services"}, "consultant": nil, "restaurant": nil,
	} {
		origin := s.ApplyFile(name, testenv.Shared(t, "hosts/"+name+".yaml"))
		t.Run(name, func(t *testing.T) {
			report, err := Run(t.Context(), origin, Options{Book: true, Now: s.Clock.Now})
			wantClean(t, report, err, append(passing, usual...)...)
			s.Clock.Advance(time.Minute)
		})
	}
}

func TestWithoutBookNothingIsWritten(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	origin := s.Apply("shop", shop)
	report, err := Run(t.Context(), origin, Options{Now: s.Clock.Now, Transport: proxy(func(x *exchange) {
		if reads := regexp.MustCompile(`/(availability|query|list|lookup|mcp)$`); x.request.Method != http.MethodGet && !reads.MatchString(x.request.URL.Path) {
			t.Errorf("it sent %s %s", x.request.Method, x.request.URL.Path)
		}
	})})
	wantClean(t, report, err, "schcp signature.replay", "usp proof.replay")
	if made := ours(t, s.Store, s.ID("shop")); len(made) > 0 {
		t.Errorf("it made %v", made)
	}
	spec := ""
	for _, page := range must(filepath.Glob("../../docs/spec/*.md")) {
		spec += string(must(os.ReadFile(page)))
	}
	for _, r := range report.Checks {
		if r.Protocol == SchCP && !strings.Contains(spec, "**"+r.Rule+"**") {
			t.Errorf("%s cites the rule %q, which the specification lacks", r.Name, r.Rule)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(specRules)) {
		if name != "cleanup." && !slices.ContainsFunc(report.Checks, func(r Result) bool { return strings.HasPrefix(r.Name, name) }) {
			t.Errorf("a rule is cited for %s, which is no check", name)
		}
	}
}

func TestNothingIsLeftAfterAnInterruptOrALostAnswer(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for i, path := range []string{"/schcp/bookings", "/schcp/waitlist", "/usp/availability/holds", "/usp/bookings"} {
		name := fmt.Sprint("shop", i)
		origin := s.Apply(name, shop)
		ctx, interrupt := context.WithCancel(t.Context())
		lost := 0
		report, err := Run(ctx, origin, Options{Book: true, Now: s.Clock.Now, Transport: proxy(func(x *exchange) {
			x.speakOnly(Protocol(strings.Split(path, "/")[1]))
			// The host has made it, and the runner does not hear so until it tidies up.
			if x.is("POST "+path) && x.status == http.StatusCreated && lost < attempts {
				interrupt()
				lost, x.err = lost+1, io.ErrUnexpectedEOF
			}
		})})
		interrupt()
		if !errors.Is(err, ErrInterrupted) || !report.Interrupted || lost != attempts || !strings.HasSuffix(names(report, Passed)[report.Passed-1], "cleanup.complete") {
			t.Errorf("%s: got %v after %d lost answers, and %+v", path, err, lost, report)
		}
		if left := ours(t, s.Store, s.ID(name), live...); len(left) > 0 {
			t.Errorf("%s: %v are left", path, left)
		}
	}
}

func TestWhatCannotBeUndoneIsNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	report := must(Run(t.Context(), s.Apply("shop", shop), Options{Book: true, Now: s.Clock.Now, Transport: proxy(func(x *exchange) {
		if x.is("/cancel") && x.status == http.StatusOK {
			x.status, x.body = http.StatusConflict, "{}"
		}
	})}))
	left := slices.DeleteFunc(report.Checks, func(r Result) bool {
		return r.Name != "cleanup.complete" || r.Outcome != Failed || !strings.Contains(r.Detail, "booking bkg_")
	})
	if len(left) != 2 {
		t.Errorf("got %v, want a booking for each protocol", left)
	}
}

func TestABusinessWithOnlyAUCPProfileIsChecked(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var native []byte
	report, err := Run(t.Context(), s.Apply("shop", shop), Options{Book: true, Now: s.Clock.Now, Transport: proxy(func(x *exchange) {
		x.speakOnly(USP)
		switch x.request.URL.Path {
		case usp.ProfilePath:
			native, x.status = encode(must(usp.ParseProfile([]byte(x.body))).UCP()), http.StatusNotFound
		case usp.UCPProfilePath:
			x.status, x.body = http.StatusOK, string(native)
		case usp.GuestProfilePath:
			// The runner must then serve one itself.
			x.status, x.body = http.StatusNotFound, ""
		}
	})})
	wantClean(t, report, err, "usp proof.replay", "usp cancel.free")
}

func TestWhatIsNoHostIsAnError(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Welcome</html>") }))
	if _, err := Run(t.Context(), site.URL, Options{}); err == nil || !strings.Contains(err.Error(), "neither SchCP nor USP") {
		t.Errorf("a web site: got %v", err)
	}
	site.Close()
	if _, err := Run(t.Context(), site.URL, Options{}); !errors.Is(err, errNoAnswer) {
		t.Errorf("a closed port: got %v", err)
	}
}

func TestAHostsWordsCannotSteerTheTerminal(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == schcp.DiscoveryPath {
			w.WriteHeader(http.StatusInternalServerError)
			fmt.Fprint(w, `{"code": "\u001b[2J\npass"}`)
		}
	}))
	defer site.Close()
	report := must(Run(t.Context(), site.URL, Options{Transport: outbound.Client{Reach: outbound.Local}}))
	if first := report.Checks[0]; first.Outcome != Failed || strings.ContainsAny(first.Detail, "\x1b\n") || !strings.Contains(first.Detail, "[2J") {
		t.Errorf("got %+v", first)
	}
}
