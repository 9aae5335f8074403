package testenv

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Case is one of the availability cases in the reference data.
type Case struct {
	ID        string         `json:"id"`
	Why       string         `json:"why"`
	Timezone  string         `json:"timezone"`
	Hours     jsontext.Value `json:"hours"`
	Overrides jsontext.Value `json:"overrides"`
	Duration  int            `json:"duration_min"`
	Step      int            `json:"step_min"`
	Before    int            `json:"buffer_before_min"`
	After     int            `json:"buffer_after_min"`
	BusyICS   string         `json:"busy_ics"`
	From      time.Time      `json:"from"`
	To        time.Time      `json:"to"`
	Expected  []time.Time    `json:"expected_starts"`
}

// Cases reads the availability cases.
func Cases(t testing.TB) (cases []Case) {
	t.Helper()
	data, err := os.ReadFile(Shared(t, "cases/availability.json"))
	if err == nil {
		err = json.Unmarshal(data, &cases, json.RejectUnknownMembers(true))
	}
	if err != nil || len(cases) == 0 {
		t.Fatalf("read %d cases: %v", len(cases), err)
	}
	return cases
}

// HostKeys are the lines of a host file that the case decides. Its service is called s.
func (c Case) HostKeys() string {
	return fmt.Sprintf("timezone: %s\nhours: %s\noverrides: %s\n"+
		"services: [{id: s, horizon: 730d, duration: %dm, step: %dm, buffer_before: %dm, buffer_after: %dm}]\n",
		c.Timezone, c.Hours, cmp.Or(string(c.Overrides), "{}"), c.Duration, c.Step, c.Before, c.After)
}

// Check compares the starts that were found with the case's.
func (c Case) Check(t testing.TB, starts []time.Time) {
	t.Helper()
	if !slices.EqualFunc(starts, c.Expected, time.Time.Equal) {
		t.Errorf("%s: %s\ngot  %v\nwant %v", c.ID, c.Why, starts, c.Expected)
	}
}
