package host

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// maxRetention is a hundred years.
	maxRetention = 36525 * day
)

var (
	isoDuration  = regexp.MustCompile(`^p((?:[\d.]+[wd])*)(?:t((?:[\d.]+[hms])+))?$`)
	durationPart = regexp.MustCompile(`^(\d{1,9}(?:\.\d{1,6})?) ?([a-z]+) ?`)
	units        = map[string]time.Duration{
		"s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": day, "day": day, "w": week, "wk": week, "week": week,
	}
)

// parseDuration reads 45m, 1h30m, 1.5 hours or PT45M, and returns the last unit
// too. Months and years have no one length, so it does not read them.
func parseDuration(text string) (d, unit time.Duration, ok bool) {
	rest := plain(text)
	if rest == "0" {
		return 0, day, true
	}
	if m := isoDuration.FindStringSubmatch(rest); m != nil {
		rest = m[1] + m[2]
	}
	seconds := 0.0
	for rest != "" {
		m := durationPart.FindStringSubmatch(rest)
		if m == nil {
			return 0, 0, false
		}
		name := m[2]
		if len(name) > 2 {
			name = strings.TrimSuffix(name, "s")
		}
		unit = units[name]
		if unit == 0 {
			return 0, 0, false
		}
		n, _ := strconv.ParseFloat(m[1], 64)
		seconds, rest = seconds+n*unit.Seconds(), rest[len(m[0]):]
	}
	return time.Duration(math.Round(min(seconds, 2*maxRetention.Seconds()))) * time.Second, unit, unit != 0
}

// duration reads a length of time from least to most. Unless least is under a
// minute and above nothing, it must be whole minutes.
func (c *checker) duration(text *string, otherwise, least, most time.Duration) time.Duration {
	if *text == "" {
		return otherwise
	}
	return c.durationIn(text, *text, otherwise, least, most)
}

// durationIn is duration for a text that is only a part of the value at which a mistake is reported.
func (c *checker) durationIn(at *string, text string, otherwise, least, most time.Duration) time.Duration {
	d, _, ok := parseDuration(text)
	_, notNumber := strconv.ParseUint(text, 10, 32)
	switch {
	case !ok && notNumber == nil:
		c.mistake(at, "%s has no unit; write %[2]sm for minutes, %[2]sh for hours or %[2]sd for days", quote(text), text)
	case !ok:
		c.mistake(at, "%s is not a length of time; write it in minutes, hours, days or weeks, like 45m, 1h30m or 90d", quote(text))
	case d < least || d > most:
		c.mistake(at, "%s is not between %s and %s", quote(text), timeline.FormatDuration(least), timeline.FormatDuration(most))
	case least%time.Minute == 0 && d%time.Minute != 0:
		c.mistake(at, "%s is not a whole number of minutes", quote(text))
	default:
		return d
	}
	return cmp.Or(otherwise, least)
}

// retention reads days or weeks, and gives them in the protocol's form.
func (c *checker) retention(text *string) (string, time.Duration) {
	d, unit, ok := parseDuration(*text)
	switch {
	case !ok || unit < day || d%day != 0:
		c.mistake(text, "%s is not in days or weeks; write it like P30D, or P365D or P52W for a year", quote(*text))
	case d > maxRetention:
		c.mistake(text, "%s is more than a hundred years", quote(*text))
	case unit == week && d%week == 0 && d > 0:
		return fmt.Sprintf("P%dW", d/week), d
	default:
		return fmt.Sprintf("P%dD", d/day), d
	}
	return "", day
}
