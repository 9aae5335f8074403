package when_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/text/when"
)

func FuzzParse(f *testing.F) {
	for _, text := range []string{"tomorrow 2pm", "next fri 9:30", "8 Jan 14h30", "March 14th, 2027 at noon", "2027-11-07T01:30-04:00", "13/1/2027"} {
		f.Add(text)
	}
	toronto, err := time.LoadLocation("America/Toronto")
	if err != nil {
		f.Fatal(err)
	}
	now := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		// These must only not panic.
		_, _ = when.PeriodInstead(text, now, now.In(toronto))
		_, _, _ = when.CutRepeat(text)
		moment, err := when.Parse(text, now, toronto)
		if err != nil {
			return
		}
		if moment.End().Before(moment.Time) {
			t.Errorf("%q ends at %s, before it starts at %s", text, moment.End(), moment.Time)
		}
		if _, err := when.Instead(text, now, now.In(toronto)); (err == nil) != moment.HasClock {
			t.Errorf("%q has a time of day: %t; but as a start: %v", text, moment.HasClock, err)
		}
	})
}
