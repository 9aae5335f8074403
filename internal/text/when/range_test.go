package when_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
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
		"Friday afternoon":         {march(5, 12), march(5, 17)},
		"fri 3pm":                  {march(5, 15), march(5, 15)},
		"fri after 3pm":            {march(5, 15), march(5, 23)},
		"tomorrow before noon":     {march(2, 0), march(2, 11)},
		"fri 2pm to 5pm":           {march(5, 14), march(5, 16)},
		"fri to mon":               {march(5, 0), march(8, 23)},
		"next week":                {march(8, 0), march(14, 23)},
		"this weekend":             {march(6, 0), march(7, 23)},
		"friday after work":        {march(5, 17), march(5, 23)},
		"saturday lunchtime":       {march(6, 12), march(6, 13)},
		"first thing tuesday":      {march(2, 0), march(2, 10)},
		"the 14th":                 {march(14, 0), march(14, 23)},
		"the 12th at 3":            {march(12, 15), march(12, 15)},
		"12 march 9:30am to 11":    {march(12, 10), march(12, 10)},
		"March 12 at 10":           {march(12, 10), march(12, 10)},
		"tomorrow evening at 7":    {march(2, 19), march(2, 19)},
		"fri between 2 and 4pm":    {march(5, 14), march(5, 15)},
		"fri 9-11am":               {march(5, 9), march(5, 10)},
		"fri after 2 before 5":     {march(5, 14), march(5, 16)},
		"thursday around 3pm":      {march(4, 14), march(4, 16)},
		"the rest of march":        {march(1, 0), march(31, 23)},
		"earliest next week":       {march(8, 0), march(14, 23)},
		"early next week":          {march(8, 0), march(10, 23)},
		"tuesday next week at 4pm": {march(9, 16), march(9, 16)},
		"next week tue or thu":     {march(9, 0), march(11, 23)},
		"any weekday next week":    {march(8, 0), march(12, 23)},
		"the week after next":      {march(15, 0), march(21, 23)},
		"week of 17 march":         {march(15, 0), march(21, 23)},
		"next weekend":             {march(13, 0), march(14, 23)},
		"a week on friday":         {march(12, 0), march(12, 23)},
		"in two weeks":             {march(15, 0), march(15, 23)},
		"day after tomorrow 2pm":   {march(3, 14), march(3, 14)},
		"before friday":            {monday, march(4, 23)},
		"next 3 days":              {monday, march(4, 23)},
		"3pm":                      {march(1, 15), march(1, 15)},
		"2027-03-05 09:00":         {march(5, 9), march(5, 9)},
		"fri 2pm to sat 5pm":       {march(5, 14), march(6, 16)},
		"8 march to 10 march":      {march(8, 0), march(10, 23)},
		"april":                    {march(32, 0), march(61, 23)},
		"last month":               {march(-27, 0), march(0, 23)},
		"last friday":              {march(-2, 0), march(-2, 23)},
		"tonight":                  {march(1, 17), march(1, 23)},
		"this evening":             {march(1, 17), march(1, 23)},
		"2027-03-05T20:00:00Z":     {march(5, 15), march(5, 15)},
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

func TestUnclearPeriodsAreRefused(t *testing.T) {
	for _, text := range []string{"friday at 8", "when pigs fly", "next week 3 april", "fri after 25:00", "the 32nd", "mon 8 jan"} {
		if period, err := when.ParsePeriod(text, now, zone(t, "America/Toronto")); err == nil {
			t.Errorf("%q is %v", text, period)
		}
	}
}

func TestTheBestTimeInsteadOfAnother(t *testing.T) {
	toronto := zone(t, "America/Toronto")
	was := time.Date(2027, 1, 8, 14, 0, 0, 0, toronto)
	for text, want := range map[string]string{
		"an hour later": "Fri 8 15:00", "half an hour earlier": "Fri 8 13:30", "a week later": "Fri 15 14:00", "same time next week": "Fri 15 14:00",
		"monday same time": "Mon 11 14:00", "monday": "Mon 11 14:00", "4pm": "Fri 8 16:00", "the morning": "Fri 8 09:00", "later that day": "Fri 8 14:30",
		"monday after work": "Mon 11 17:30", "latest on monday": "Mon 11 19:30", "earliest monday": "Mon 11 09:00", "2027-01-09T10:00:00-08:00": "Sat 9 13:00",
	} {
		period, err := when.PeriodInstead(text, now, was)
		var starts []time.Time
		for start := was.AddDate(0, 0, -1); start.Before(was.AddDate(0, 0, 14)); start = start.Add(30 * time.Minute) {
			if start.Hour() >= 9 && start.Hour() < 20 && period.Contains(start) {
				starts = append(starts, start)
			}
		}
		if err != nil || len(starts) == 0 || period.Best(starts).Format("Mon 2 15:04") != want {
			t.Errorf("%q is %v, %v; want %s", text, period, err, want)
		}
	}
}

func TestRepeatsKeepTheirTimeWhenTheClocksChange(t *testing.T) {
	toronto := zone(t, "America/Toronto")
	monday := time.Date(2027, 3, 1, 9, 0, 0, 0, toronto)
	for text, want := range map[string]string{
		"every other Thursday at 4pm for two months":        "4 Mar 16:00, 18 Mar 16:00, 1 Apr 16:00, 15 Apr 16:00, 29 Apr 16:00",
		"thursday 4pm every thursday 3 times":               "4 Mar 16:00, 11 Mar 16:00, 18 Mar 16:00",
		"every tuesday 10am for 2 weeks starting next week": "9 Mar 10:00, 16 Mar 10:00",
		"2027-03-05 09:00 fortnightly until 2 April":        "5 Mar 09:00, 19 Mar 09:00, 2 Apr 09:00",
		"31 march 9am monthly until the end of may":         "31 Mar 09:00, 30 Apr 09:00, 31 May 09:00",
		"fri 9am":                        "5 Mar 09:00",
		"every friday 9am":               "how long",
		"fri 9am every day for 3 months": "more than 10",
	} {
		words, repeat, err := when.CutRepeat(text)
		var starts []time.Time
		if err == nil {
			starts, err = repeat.Starts(must.Get(when.ParsePeriod(words, monday, toronto)).From, 10)
		}
		var got []string
		for _, start := range starts {
			got = append(got, start.Format("2 Jan 15:04"))
		}
		if strings.Join(got, ", ") != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q is %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestTheComingWeekOnASaturdayIsTheNext(t *testing.T) {
	saturday := time.Date(2027, time.January, 2, 22, 0, 0, 0, time.UTC)
	p, err := when.ParsePeriod("this coming week", saturday, time.UTC)
	if want := time.Date(2027, time.January, 4, 0, 0, 0, 0, time.UTC); err != nil || !p.From.Equal(want) {
		t.Errorf("it begins on %s (%v), want %s", p.From, err, want)
	}
}
