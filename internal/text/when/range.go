package when

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

// Range reads the two ends of a range. It begins now and lasts a week, unless
// told otherwise. A day that closes it is included whole.
func Range(fromText, toText string, now time.Time, zone *time.Location) (from, to time.Time, err error) {
	first, err := Parse(cmp.Or(fromText, "now"), now, zone)
	if err != nil {
		return from, to, err
	}
	from = first.Time
	if toText == "" {
		return from, dayAfter(from, 7), nil
	}
	last, err := until(fromText, toText, now, from)
	if err != nil {
		return from, to, err
	}
	to = last.End()
	if !to.After(from) {
		err = errors.New("a range must end after it begins")
	}
	return from, to, err
}

// Until reads what closes a range that opens at fromText, or now if that is empty.
func Until(fromText, toText string, now time.Time, zone *time.Location) (Moment, error) {
	first, err := Parse(cmp.Or(fromText, "now"), now, zone)
	if err != nil {
		return Moment{}, err
	}
	return until(fromText, toText, now, first.Time)
}

// Finish reads the end of something that begins at start, in that one's zone.
// Like Start, it needs a time of day. The start's text may be empty.
func Finish(startText, text string, now, start time.Time) (time.Time, error) {
	moment, err := until(startText, text, now, start)
	if err != nil {
		return time.Time{}, err
	}
	return moment.exact(text)
}

var countsFromNow = regexp.MustCompile(`\b(now|today|tonight|tomorrow|yesterday)\b`)

// until reads an end as of its start: from "fri" to "mon" means the Monday after
// that Friday, and to "5pm" that same day. "Tomorrow" is still the day after today.
func until(fromText, toText string, now, from time.Time) (Moment, error) {
	words := tidy(toText)
	if countsFromNow.MatchString(words) {
		return Parse(toText, now, from.Location())
	}
	// From "next fri" to "next fri" is one day, since the start has skipped the week already.
	if rest, found := strings.CutPrefix(words, "next "); found && strings.HasPrefix(tidy(fromText), "next ") {
		toText = rest
	}
	// As of the start's own time, "fri 2pm" to "fri 1pm" would be a week and not a slip.
	return Parse(toText, dayAfter(from, 0), from.Location())
}

// dayAfter is the start of the day that many days after t's.
func dayAfter(t time.Time, days int) time.Time {
	local := timeline.In(t.Location())
	return local.Day(timeline.DateOf(t) + timeline.Date(days)).Start.In(t.Location())
}

// Hours are the same part of each day. If To is not after From, they run over
// midnight, so the zero Hours are the whole day.
type Hours struct{ From, To time.Duration }

// ParseHours reads two times of day, either of which may be empty.
func ParseHours(from, to string) (hours Hours, err error) {
	if hours.From, err = timeOfDay(cmp.Or(from, "0:00")); err == nil {
		hours.To, err = timeOfDay(cmp.Or(to, "24:00"))
	}
	return hours, err
}

func timeOfDay(text string) (time.Duration, error) {
	rest, clock, found, err := cutClock(strings.Replace(tidy(text), "midnight", "24:00", 1))
	if err == nil && (!found || strings.TrimSpace(rest) != "") {
		err = fmt.Errorf(`%q is not a time of day: write it like "18:00" or "6pm"`, text)
	}
	return clock, err
}

// Contain reports whether t, on its own clock, is from From and before To.
func (h Hours) Contain(t time.Time) bool {
	clock := clockOf(t)
	if h.To > h.From {
		return h.From <= clock && clock < h.To
	}
	return h.From <= clock || clock < h.To
}
