package when_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/pencil-scheduling/pencil/internal/text/when"
)

// now is Wednesday 6 January 2027, 22:00 in Toronto, when it is already Thursday in UTC.
var now = time.Date(2027, 1, 7, 3, 0, 0, 0, time.UTC)

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestTimesAsTyped(t *testing.T) {
	for want, texts := range map[string][]string{
		"2027-01-08T14:30:00-05:00": {
			"2027-01-08 14:30", "2027-01-08T14:30", "2027-01-08T14:30:00", "2027/1/8 14.30", "2027-01-08T19:30:00Z", "2027-01-08t20:30+01:00",
			"fri 2:30pm", "Friday at 2:30 P.M.", "next friday 14h30", "2.30pm Fri", "8 jan 14:30", "Jan. 8th, 2027 2:30\u202fPM",
			"Fri 8 Jan 2027 14:30", "Friday the 8th of January at 14:30", "  fri   14:30\r",
		},
		"2027-01-07T12:00:00-05:00": {"tomorrow noon", "tomorrow 12pm", "thurs 12h"},
		"2027-01-07T00:00:00-05:00": {"tomorrow 12am", "today 24:00"},
		"2027-01-06T23:00:00-05:00": {"11pm", "today 23:00", "wed 23:00"},
		"2027-01-13T09:00:00-05:00": {"wed 9am", "next wed 9:00", "13/1/2027 9:00", "1/13 9am", "13.01.2027 09:00"},
		"2028-01-05T09:00:00-05:00": {"5 jan 9am"},
		"2027-11-07T01:30:00-04:00": {"7 nov 1:30am"},
	} {
		for _, text := range texts {
			got, err := when.Start(text, now, zone(t, "America/Toronto"))
			if err != nil || got.Format(time.RFC3339) != want {
				t.Errorf("%q = %s, %v; want %s", text, got.Format(time.RFC3339), err, want)
			}
		}
	}
}

func TestUnclearTimesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"01/02/2027 9am":     "1 February or 2 January",
		"tomorrow 3":         "3am or 3pm",
		"fri 3":              "write it like",
		"tomorrow":           "no time of day",
		"tomorrow afternoon": "write it like",
		"mon 8 jan 9am":      "is a Friday, not a Monday",
		"30 feb 9am":         "no day 30",
		"fri 25:00":          "not a time of day",
		"fri 13pm":           "not a time of day",
		"fri 9am 10am":       `"10am" is not a day`,
		"fri 9am PST":        `"pst" is not a day`,
		"today tomorrow 9am": "more than one day",
		"14 march 2:30":      "skip that time",
		"":                   "write it like",
	} {
		if _, err := when.Start(text, now, zone(t, "America/Toronto")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestADayRunsToTheNextEvenWhenMidnightIsSkipped(t *testing.T) {
	day, err := when.Parse("2027-09-05", now, zone(t, "America/Santiago"))
	if err != nil {
		t.Fatal(err)
	}
	if from, to := day.Time.Format(time.RFC3339), day.End().Format(time.RFC3339); from != "2027-09-05T01:00:00-03:00" || to != "2027-09-06T00:00:00-03:00" {
		t.Errorf("the day runs from %s to %s", from, to)
	}
}

func TestATimeAloneReplacesOneOnTheSameDay(t *testing.T) {
	was := time.Date(2027, 1, 15, 9, 0, 0, 0, zone(t, "America/Toronto"))
	for text, want := range map[string]string{"3pm": "2027-01-15 15:00", "at 8:00": "2027-01-15 08:00", "tomorrow 3pm": "2027-01-07 15:00", "fri 3pm": "2027-01-08 15:00"} {
		if got, err := when.Instead(text, now, was); err != nil || got.Format("2006-01-02 15:04") != want {
			t.Errorf("%q = %s, %v; want %s", text, got, err, want)
		}
	}
}
