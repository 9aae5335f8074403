package when

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	yearFirst  = regexp.MustCompile(`^(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})$`)
	yearLast   = regexp.MustCompile(`^(\d{1,2})[-/.](\d{1,2})(?:[-/.](\d{4}))?$`)
	dayOfMonth = regexp.MustCompile(`^(\d{1,2})(st|nd|rd|th)?$`)
	fullYear   = regexp.MustCompile(`^\d{4}$`)
)

// typedDay collects what the words said; zero is "not said".
type typedDay struct {
	year, month, day int
	weekday          *time.Weekday
	next             bool
	// ordinal says that the day was written as "14th", which no hour is.
	ordinal bool
}

// readDay returns the date that words name, as midnight UTC.
func readDay(words []string, now time.Time, clock time.Duration, hasClock bool) (time.Time, error) {
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC)
	var typed typedDay
	for _, word := range words {
		if err := typed.read(strings.TrimSuffix(word, "."), today); err != nil {
			return time.Time{}, err
		}
	}
	if typed.ordinal && typed.month == 0 && typed.year == 0 {
		typed.month = int(today.Month())
		if typed.day < today.Day() {
			typed.month = typed.month%12 + 1
		}
	}
	switch {
	case typed.month != 0 && typed.day != 0:
		return typed.date(today)
	case typed.month != 0 || typed.day != 0 || typed.year != 0 || typed.weekday == nil && (typed.next || !hasClock):
		return time.Time{}, errors.New(examples)
	case typed.weekday == nil:
		return today, nil
	}
	ahead := int(*typed.weekday-today.Weekday()+7) % 7
	passed := hasClock && clock <= clockOf(now)
	if ahead == 0 && (typed.next || passed) {
		ahead = 7
	}
	return today.AddDate(0, 0, ahead), nil
}

func (d *typedDay) read(word string, today time.Time) error {
	switch word {
	case "at", "on", "the", "of", "this", "coming":
		return nil
	case "next":
		d.next = true
		return nil
	case "today", "tonight":
		return d.set(today.Year(), int(today.Month()), today.Day())
	case "yesterday":
		t := today.AddDate(0, 0, -1)
		return d.set(t.Year(), int(t.Month()), t.Day())
	case "tomorrow":
		t := today.AddDate(0, 0, 1)
		return d.set(t.Year(), int(t.Month()), t.Day())
	}
	if m := yearFirst.FindStringSubmatch(word); m != nil {
		return d.set(number(m[1]), number(m[2]), number(m[3]))
	}
	if m := yearLast.FindStringSubmatch(word); m != nil {
		day, month := number(m[1]), number(m[2])
		if day != month && day >= 1 && day <= 12 && month >= 1 && month <= 12 {
			return fmt.Errorf("%s could be %d %s or %d %s; write the month's name", word, day, time.Month(month), month, time.Month(day))
		}
		if month > 12 {
			day, month = month, day
		}
		return d.set(number(m[3]), month, day)
	}
	if m := dayOfMonth.FindStringSubmatch(word); m != nil {
		if d.day != 0 {
			return fmt.Errorf("write a time of day as %[1]s:00, %[1]sam or %[1]spm", m[1])
		}
		d.ordinal = m[2] != ""
		return d.set(0, 0, number(m[1]))
	}
	if fullYear.MatchString(word) && d.year == 0 {
		return d.set(number(word), 0, 0)
	}
	if month, found := monthOf(word); found {
		return d.set(0, int(month), 0)
	}
	if weekday, found := weekdayOf(word); found && (d.weekday == nil || *d.weekday == weekday) {
		d.weekday = &weekday
		return nil
	}
	return fmt.Errorf("%q is not a day or a time; %s", word, examples)
}

func (d *typedDay) set(year, month, day int) error {
	if year != 0 && d.year != 0 || month != 0 && d.month != 0 || day != 0 && d.day != 0 {
		return errors.New("it names more than one day")
	}
	d.year, d.month, d.day = d.year+year, d.month+month, d.day+day
	return nil
}

func (d *typedDay) date(today time.Time) (time.Time, error) {
	year := d.year
	if year == 0 {
		year = today.Year()
		if d.month < int(today.Month()) || d.month == int(today.Month()) && d.day < today.Day() {
			year++
		}
	}
	date := time.Date(year, time.Month(d.month), d.day, 0, 0, 0, 0, time.UTC)
	if int(date.Month()) != d.month || date.Day() != d.day {
		return date, fmt.Errorf("%d has no day %d in month %d", year, d.day, d.month)
	}
	if d.weekday != nil && date.Weekday() != *d.weekday {
		return date, fmt.Errorf("%s is a %s, not a %s", date.Format("2 January 2006"), date.Weekday(), *d.weekday)
	}
	return date, nil
}

func monthOf(word string) (time.Month, bool) {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return month, true
		}
	}
	return 0, false
}

func weekdayOf(word string) (time.Weekday, bool) {
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		if abbreviates(word, weekday.String()+"s") {
			return weekday, true
		}
	}
	return 0, false
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && strings.HasPrefix(strings.ToLower(name), word)
}

// number reads digits that a pattern matched; none is zero.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
