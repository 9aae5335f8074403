package when_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/text/when"
)

func TestPeriods(t *testing.T) {
	zone, err := time.LoadLocation("America/Toronto")
	if err != nil {
		t.Fatal(err)
	}
	march := func(day, hour int) time.Time { return time.Date(2027, time.March, day, hour, 0, 0, 0, zone) }
	monday := march(1, 9)
	for text, want := range map[string]struct{ first, last time.Time }{
		"Friday afternoon":     {march(5, 12), march(5, 17)},
		"fri 3pm":              {march(5, 15), march(5, 15)},
		"fri after 3pm":        {march(5, 15), march(5, 23)},
		"tomorrow before noon": {march(2, 0), march(2, 11)},
		"fri 2pm to 5pm":       {march(5, 14), march(5, 16)},
		"fri to mon":           {march(5, 0), march(8, 23)},
		"next week":            {march(8, 0), march(14, 23)},
		"this weekend":         {march(6, 0), march(7, 23)},
		"tonight":              {march(1, 17), march(1, 23)},
		"this evening":         {march(1, 17), march(1, 23)},
		"2027-03-05T20:00:00Z": {march(5, 15), march(5, 15)},
	} {
		period, err := when.ParsePeriod(text, monday, zone)
		if err != nil || !period.Contains(want.first) || !period.Contains(want.last) ||
			period.Contains(want.first.Add(-time.Hour)) || period.Contains(want.last.Add(time.Hour)) {
			t.Errorf("%q is %v, %v; want the hours from %v to %v", text, period, err, want.first, want.last)
		}
	}
	night, err := when.ParseHours("10pm", "02:00")
	if err != nil || !night.Contain(march(1, 23)) || !night.Contain(march(2, 1)) || night.Contain(march(2, 2)) {
		t.Errorf("10pm to 02:00 is %v, %v", night, err)
	}
	if _, err := when.ParseHours("friday 9:00", ""); err == nil {
		t.Error("a day was taken for a time of day")
	}
}
