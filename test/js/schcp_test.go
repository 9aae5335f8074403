// Package js_test runs the second SchCP client, which is written in JavaScript
// from docs/spec alone, against the vectors and the demo.
package js_test

import (
	"bufio"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestSecondClientPassesTheVectors(t *testing.T) {
	t.Parallel()
	var report struct {
		Passed   int      `json:"passed"`
		Failures []string `json:"failures"`
	}
	testenv.Node(t, "schcp/vectors.mjs", nil, &report)
	for _, failure := range report.Failures {
		t.Error(failure)
	}
	if report.Passed < 200 {
		t.Errorf("only %d vectors passed", report.Passed)
	}
}

func TestSecondClientBooksMovesAndMeets(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "node") // before the build, which is slow
	var story struct {
		Booking  []string `json:"booking"`
		Batch    []string `json:"batch"`
		Meeting  []string `json:"meeting"`
		Declined []string `json:"declined"`

		PasskeyBooking []string `json:"passkey_booking"`
		PasskeyMeeting []string `json:"passkey_meeting"`
	}
	testenv.Node(t, "schcp/demo.mjs", startDemo(t), &story)

	if want := []string{"confirmed 0", "confirmed 1", "cancelled 2"}; !slices.Equal(story.Booking, want) {
		t.Errorf("booked, moved and cancelled, its status and sequence were %q, want %q", story.Booking, want)
	}
	if want := []string{"confirmed", "confirmed"}; !slices.Equal(story.Batch, want) {
		t.Errorf("held together and approved once, the bookings were %q, want %q", story.Batch, want)
	}
	if want := []string{"tentative pending_host tentative", "confirmed confirmed confirmed"}; !slices.Equal(story.Meeting, want) {
		t.Errorf("proposed and committed, the three calendars showed %q, want %q", story.Meeting, want)
	}
	if want := []string{"tentative pending_host tentative", "cancelled declined cancelled"}; !slices.Equal(story.Declined, want) {
		t.Errorf("proposed and declined, the three calendars showed %q, want %q", story.Declined, want)
	}
	if want := []string{"confirmed 0", "confirmed 0", "confirmed 1"}; !slices.Equal(story.PasskeyBooking, want) {
		t.Errorf("booked with one passkey and moved with the next, the bookings were %q, want %q", story.PasskeyBooking, want)
	}
	if !slices.Equal(story.PasskeyMeeting, story.Meeting) {
		t.Errorf("with passkeys, the three calendars showed %q, want %q", story.PasskeyMeeting, story.Meeting)
	}
}

type demo struct {
	Binary  string `json:"binary"`
	Data    string `json:"data"`
	Address string `json:"address"`
}

// startDemo runs `pencil demo` until the test ends.
func startDemo(t *testing.T) demo {
	t.Helper()
	d := demo{Binary: testenv.Binary(t), Data: t.TempDir()}
	cmd := exec.CommandContext(t.Context(), d.Binary, "demo", "--listen", "127.0.0.1:0", "--data", d.Data)
	cmd.Stderr = t.Output()
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // it is killed, so it always fails

	// The demo names its address once every host is there.
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if _, address, found := strings.Cut(lines.Text(), "http://"); found {
			d.Address = address
			return d
		}
	}
	t.Fatal("the demo ended without naming its address")
	return d
}
