package demo

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestTheStoriesPlayOnAnyDayAndLeaveEvidence(t *testing.T) {
	// A Friday night before the clocks go forward, and a Sunday morning on which they go back.
	for _, start := range []time.Time{
		time.Date(2027, time.March, 13, 4, 59, 0, 0, time.UTC),
		time.Date(2027, time.November, 7, 6, 30, 0, 0, time.UTC),
	} {
		out, began := t.TempDir(), time.Now()
		var printed strings.Builder
		err := Run(t.Context(), Options{
			Listen: "127.0.0.1:0", Once: true, Out: out, Output: &printed, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
			Now: func() time.Time { return start.Add(time.Since(began)) },
		})
		if err != nil {
			t.Fatalf("on %s: %v", start, err)
		}
		if got, want := strings.Count(printed.String(), "== "), len(scripts)+len(pastScripts); got != want {
			t.Errorf("%d stories were printed, want %d", got, want)
		}
		files := must(filepath.Glob(filepath.Join(out, "*.json")))
		if len(files) < 15 {
			t.Errorf("only %d stories left evidence", len(files))
		}
		for _, file := range files {
			var evidence schcp.Evidence
			check(schcp.Decode(must(os.ReadFile(file)), &evidence))
			if _, err := schcp.VerifyEvidence(evidence); err != nil {
				t.Errorf("%s: %v", filepath.Base(file), err)
			}
		}
	}
}

// serve runs the demo until stop is called, and returns the one address that it prints.
func serve(t *testing.T, options Options) (home string, stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	printed, output := io.Pipe()
	options.Output, options.Log = output, slog.New(slog.NewTextHandler(t.Output(), nil))
	ended := make(chan error, 1)
	go func() {
		err := Run(ctx, options)
		output.CloseWithError(err)
		ended <- err
	}()
	first, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(`http://\S+`).FindString(first), func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}
}

func get(address string) string {
	response := must(http.Get(address))
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}

func TestTheWorldIsServedAndKept(t *testing.T) {
	dir := t.TempDir()
	home, stop := serve(t, Options{Listen: "127.0.0.1:0", Dir: dir})
	port := home[strings.LastIndexByte(home, ':'):]
	page := get(home)
	for _, want := range []string{"http://fades.localhost" + port, "http://noor.localhost" + port, "mcp --data " + filepath.Join(dir, "people", "noor"), "A haircut with Marcus"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	keys := must(agent.Client{}.Discover(t.Context(), "priya.daybook.localhost"+port)).Keys
	stop()

	again, stop := serve(t, Options{Dir: dir})
	defer stop()
	var ports map[string]int
	check(json.Unmarshal([]byte(get(again+"/api/dns")), &ports))
	if again != home || ports["fades.localhost"] == 0 || ports["priya.daybook.localhost"] == 0 {
		t.Errorf("the world was at %s and is at %s, with the names %v", home, again, ports)
	}
	if kept := must(agent.Client{}.Discover(t.Context(), "priya.daybook.localhost"+port)).Keys; kept[0] != keys[0] {
		t.Error("a host has another key after a restart")
	}
}

func TestTheIndexLeadsANewcomerToABookingPage(t *testing.T) {
	b := browsertest.New(t)
	home, stop := serve(t, Options{Listen: "127.0.0.1:0", Dir: t.TempDir()})
	defer stop()
	for _, way := range browsertest.Ways {
		b.Use(way)
		b.Open(home)
		b.Look("demo")
		opening, _, _ := strings.Cut(b.Text(), "MCP")
		if !strings.Contains(opening, "Pencil takes bookings") || strings.Count(opening, "Open its desk") != len(businesses) {
			t.Fatalf("before anything for programmers, the page says:\n%s", opening)
		}
		if text := browsertest.Eval[string](b, "document.body.textContent"); strings.Contains(text, "Book at Harbourview") || !strings.Contains(text, "See the page of Harbourview") {
			t.Errorf("a page with nothing to book has the wrong button:\n%s", text)
		}
		b.Press("at Fades on Queen")
		b.See("Fades on Queen", "Haircut")
	}
}

func TestAVisitorBecomesDanaOrGetsAHome(t *testing.T) {
	b := browsertest.New(t)
	home, stop := serve(t, Options{Listen: "127.0.0.1:0", Dir: t.TempDir()})
	defer stop()
	b.AddAuthenticator()
	b.UseTouch()
	b.Open(home)
	b.Look("demo-dana")
	code := regexp.MustCompile(`(\w{4} ){13}\w{4}`).FindString(b.Text())
	b.Click("open her home")
	b.Click("Use your recovery code")
	b.Await("Continue")
	b.Fill("Recovery code", code)
	b.Toggle("Continue")
	b.Await("Welcome back, " + dana.name)
	b.Look("demo-recover")
	b.Click("Make my new passkey")
	b.Look("demo-recovered")
	b.Click("Calendar")
	b.See("Haircut", "Fades on Queen")

	b.Open(home)
	b.Click("Get a home")
	b.See("Get Pencil", "Nothing is booked until you say yes")
}

func TestTheDemoLeavesOtherFoldersAlone(t *testing.T) {
	dir := t.TempDir()
	check(os.WriteFile(filepath.Join(dir, "pencil.db"), nil, 0o600))
	if err := Run(t.Context(), Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "give an empty folder") {
		t.Errorf("got %v", err)
	}
}
