// Package when reads days and times as people type them: "tomorrow 2pm",
// "fri 9:30", "8 Jan 14:00", "2027-01-08T14:00". What could mean two things is
// refused with both readings, never guessed.
package when

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

// A Moment is a typed day, or a typed time on a day.
type Moment struct {
	// Time is the instant meant, or the day's first when none was typed.
	Time time.Time
	// HasClock says whether a time of day was typed.
	HasClock bool
}

// End is the moment's end when it closes a range: a day is included whole.
func (m Moment) End() time.Time {
	if m.HasClock {
		return m.Time
	}
	local := timeline.In(m.Time.Location())
	return local.Day(timeline.DateOf(m.Time)).End.In(m.Time.Location())
}

const examples = `write it like "tomorrow 2pm", "fri 9:30", "8 Jan 14:00" or "2027-01-08 14:00"`

// Parse reads text in zone, unless it carries its own offset. A weekday, or a
// date without a year, means the next one from now; a time alone means today.
// A fraction of a second is dropped.
func Parse(text string, now time.Time, zone *time.Location) (Moment, error) {
	moment, err := parse(strings.TrimSpace(text), now.In(zone))
	if err != nil {
		return Moment{}, fmt.Errorf("cannot read the time %q: %w", text, err)
	}
	moment.Time = moment.Time.Truncate(time.Second)
	return moment, nil
}

// IsNow reports whether text is the word for this very moment.
func IsNow(text string) bool { return tidy(text) == "now" }

// Start is Parse for something that begins, which needs a time of day.
func Start(text string, now time.Time, zone *time.Location) (time.Time, error) {
	moment, err := Parse(text, now, zone)
	if err != nil {
		return time.Time{}, err
	}
	return moment.exact(text)
}

func (m Moment) exact(text string) (time.Time, error) {
	if !m.HasClock {
		return time.Time{}, fmt.Errorf("%q has no time of day: %s", text, examples)
	}
	return m.Time, nil
}

// Instead is Start for a time that replaces another, in that one's zone. A time
// alone then means on the same day.
func Instead(text string, now, was time.Time) (time.Time, error) {
	if rest, _, found, _ := cutClock(tidy(text)); found && (strings.TrimSpace(rest) == "" || strings.TrimSpace(rest) == "at") {
		now = was
	}
	return Start(text, now, was.Location())
}

var (
	// The forms of a time of day: 2pm, 2:30 p.m., 14:30, 14:30:00, 14.30, 14h, 14h30.
	twelveHour = regexp.MustCompile(`\b(\d{1,2})(?:[:.](\d\d))?(?::00)? ?([ap])\.?m\b\.?`)
	twentyFour = regexp.MustCompile(`(?:^| )(\d{1,2})(?:[:.h](\d\d)(?::00(?:\.0+)?)?|h)(?: |$)`)
	isoJoint   = regexp.MustCompile(`(\d)t(\d)`)
	clockWords = strings.NewReplacer("afternoon", "afternoon", "noon", "12:00", "midday", "12:00", ",", " ", "@", " ")
)

func parse(text string, now time.Time) (Moment, error) {
	zone := now.Location()
	if t, found := stamped(text); found {
		return Moment{Time: t.In(zone), HasClock: true}, nil
	}
	if IsNow(text) {
		return Moment{Time: now, HasClock: true}, nil
	}
	rest, clock, hasClock, err := cutClock(tidy(text))
	if err != nil {
		return Moment{}, err
	}
	day, err := readDay(strings.Fields(rest), now, clock, hasClock)
	if err != nil {
		return Moment{}, err
	}
	local := timeline.In(zone)
	t := local.At(timeline.DateOf(day), clock).In(zone)
	if hasClock && t.Format("15:04") != day.Add(clock).Format("15:04") {
		return Moment{}, fmt.Errorf("the clocks in %s skip that time on that day", zone)
	}
	return Moment{Time: t, HasClock: hasClock}, nil
}

// HasOffset reports whether text is a time that means the same on every clock.
func HasOffset(text string) bool {
	_, found := stamped(strings.TrimSpace(text))
	return found
}

func stamped(text string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04Z07:00"} {
		if t, err := time.Parse(layout, strings.ToUpper(text)); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

func tidy(text string) string {
	words := strings.Fields(clockWords.Replace(strings.ToLower(text)))
	return isoJoint.ReplaceAllString(strings.Join(words, " "), "$1 $2")
}

// cutClock takes the time of day out of text.
func cutClock(text string) (rest string, clock time.Duration, found bool, err error) {
	match := twelveHour.FindStringSubmatch(text)
	if match == nil {
		match = twentyFour.FindStringSubmatch(text)
		if match == nil {
			return text, 0, false, nil
		}
	}
	hour, _ := strconv.Atoi(match[1])
	minute, _ := strconv.Atoi(match[2])
	valid := minute < 60 && (hour < 24 || hour == 24 && minute == 0)
	if len(match) > 3 {
		valid = valid && hour >= 1 && hour <= 12
		hour %= 12
		if match[3] == "p" {
			hour += 12
		}
	}
	if !valid {
		return "", 0, false, fmt.Errorf("%s is not a time of day", strings.TrimSpace(match[0]))
	}
	return strings.Replace(text, match[0], " ", 1), time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute, true, nil
}
