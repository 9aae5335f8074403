package main

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

func TestAnOperatorListsAndRemovesHomes(t *testing.T) {
	t.Parallel()
	s := sitetest.NewWith(t, sitetest.Config{Operator: hometest.Operator, Clock: sitetest.NewClock(time.Now())})
	must.OK(t, operator.Remember(t.Context(), s.Engine, s.Operator))
	ana, ben := hometest.Join(t, s, "Ana Lopez"), hometest.Join(t, s, "Ben Okafor")
	calendar := must.Get(ana.Home().Person.Profile(t.Context())).Calendar
	run := func(succeeds bool, says string, args ...string) string {
		t.Helper()
		output, err := exec.CommandContext(t.Context(), "pencil", append(args, "--data", s.Database.Dir)...).CombinedOutput()
		if (err == nil) != succeeds || !strings.Contains(string(output), says) {
			t.Fatalf("%q gave %v, and should say %q:\n%s", args, err, says, output)
		}
		return string(output)
	}

	run(true, "ana@example.com", "home", "list")
	run(false, "pencil home remove "+ana.ID, "host", "remove", calendar)
	run(false, "no home", "home", "remove", "ana")
	ana.Open("/calendars").Says("Ana Lopez")

	run(true, "Removed the home of Ana Lopez", "home", "remove", calendar)
	ana.Open("/calendars").Says("Sign in with passkey")
	if left := run(true, ben.ID, "home", "list") + run(true, "Ben Okafor", "host", "list"); strings.Contains(left, "Ana") {
		t.Errorf("Ana is still listed:\n%s", left)
	}
	run(true, "Ben Okafor", "home", "remove", ben.ID)
	run(true, "No homes yet", "home", "list")
}
