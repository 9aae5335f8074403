package main

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func init() { scriptCommands["booknextweek"] = bookNextWeek }

// bookNextWeek is "booknextweek DIR URL SERVICE": the desk books noon UTC in seven days.
func bookNextWeek(ts *testscript.TestScript, _ bool, args []string) {
	ctx, at := context.Background(), hostArgument{URL: args[1], databaseFlags: databaseFlags{Data: ts.MkAbs(args[0])}}
	ts.Check(at.withHost(ctx, func(s *site.Site, h *engine.Host) error {
		noon := s.Engine.Now().Truncate(24 * time.Hour).Add((7*24 + 12) * time.Hour)
		_, err := s.Engine.Desk(h).Book(ctx, engine.Walkin{
			Ask:     booking.Ask{Service: args[2], Start: noon},
			Details: model.Details{Contact: schcp.Guest{Name: "Sam"}},
		})
		return err
	}))
}

const studioFile = `
name: Studio
timezone: UTC
currency: EUR
hours: {daily: 09:00-21:00}
policies: {retention: P30D}
resources:
  - {id: ana, name: Ana, type: staff}
  - {id: ben, name: Ben, type: staff}
  - {id: t1, name: Table 1}
  - {id: t2, name: Table 2}
services:
  - id: yin
    name: Yin
    duration: 1h
    seats: 8
    needs: [{any_of: [ana, ben]}]
    timetable: [{days: daily, at: 6pm, with: ana}]
  - {id: private, duration: 45m, price: 50, needs: [{any_of: [ben]}], addons: [{id: tea, price: 2}]}
  - {id: lunch, duration: 2h, needs: [{any_of: [t1, t2], selectable: true}]}
`

func TestApplyListsWhatAChangedMenuLeavesOutAndDropsNothing(t *testing.T) {
	t.Parallel()
	s := sitetest.NewWith(t, sitetest.Config{Clock: sitetest.NewClock(time.Now())})
	s.Apply("studio", studioFile)
	day := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 7)
	booked := map[string]*model.Booking{}
	for name, ask := range map[string]booking.Ask{
		"seat":   {Service: "yin", Start: day.Add(18 * time.Hour)},
		"lesson": {Service: "private", Start: day.Add(10 * time.Hour), Addons: []string{"tea"}},
		"one":    {Service: "lunch", Start: day.Add(12 * time.Hour), Resource: "t1"},
		"two":    {Service: "lunch", Start: day.Add(12 * time.Hour), Resource: "t2"},
	} {
		b, err := s.Engine.Desk(s.Host("studio")).Book(t.Context(), engine.Walkin{Ask: ask, Details: model.Details{Contact: schcp.Guest{Name: name}}})
		if err != nil {
			t.Fatal(err)
		}
		booked[name] = b
	}
	apply := func(file string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "pencil", "host", "apply", "-", "--data", s.Database.Dir)
		cmd.Stdin = strings.NewReader("url: " + s.URL("studio") + file)
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return string(output)
	}

	for _, c := range []struct {
		old, changed string
		// leftOut has why each booking is listed.
		leftOut map[string]string
	}{
		{"at: 6pm", "at: 7pm", map[string]string{"seat": "the timetable has no Yin at that time"}},
		{"with: ana", "with: ben", map[string]string{"seat": "the timetable now has its class with Ben"}},
		{"duration: 1h", "duration: 75m", map[string]string{"seat": "its class now lasts 1h15m"}},
		{"id: tea", "id: coffee", map[string]string{"lesson": "one of its add-ons has been removed"}},
		{"price: 50", "price: 50, hours: {daily: 13:00-17:00}", map[string]string{"lesson": "it is outside the hours"}},
		{"with: ana}", "with: ana}, {days: daily, at: 10am, with: ben}", map[string]string{"lesson": "Ben now has Yin at that time"}},
		{"name: Table 2", "name: Table 2, joins: [t1]", map[string]string{
			"one": "Table 1 is booked at the same time as Table 2", "two": "Table 2 is booked at the same time as Table 1",
		}},
		{"duration: 45m, price: 50", "duration: 30m, price: 60", nil},
	} {
		output := apply(strings.Replace(studioFile, c.old, c.changed, 1))
		for name, b := range booked {
			why, want := c.leftOut[name]
			line := fmt.Sprintf("%s  %s  %s: %s\n", b.ID, b.Start.UTC().Format("Mon 2006-01-02 15:04"), b.Service, why)
			if strings.Contains(output, b.ID) != want || want && !strings.Contains(output, line) {
				t.Errorf("with %q, the booking %q should be listed with %q:\n%s", c.changed, name, why, output)
			}
			now, err := s.Engine.Desk(s.Host("studio")).Booking(t.Context(), b.ID)
			if err != nil || now.Status != schcp.StatusConfirmed || now.Span() != b.Span() || !slices.Equal(now.Resources(), b.Resources()) {
				t.Fatalf("with %q, the booking %q became %+v: %v", c.changed, name, now, err)
			}
		}
		if output := apply(studioFile); strings.Contains(output, "no longer") {
			t.Errorf("going back from %q:\n%s", c.changed, output)
		}
	}
}
