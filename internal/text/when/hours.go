package when

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// typedHours is what words say of the time of day.
type typedHours struct {
	Hours
	around time.Duration
	// exact is one time of day, as Parse reads it.
	exact string
}

func hoursFrom(from, to, around float64) typedHours {
	const hour = float64(time.Hour)
	return typedHours{Hours: Hours{time.Duration(from * hour), time.Duration(to * hour)}, around: time.Duration(around * hour)}
}

// dayParts are tried in order, so the longer words come first.
var dayParts = []struct {
	words *regexp.Regexp
	typedHours
}{
	{part(`first thing(?: in the morning)?|early morning`), hoursFrom(0, 10.5, 0)},
	{part(`before (?:work|school)`), hoursFrom(0, 9, 8)},
	{part(`mid[- ]?morning`), hoursFrom(9.5, 11.5, 10.5)},
	{part(`late morning`), hoursFrom(10, 12, 11)},
	{part(`before lunch`), hoursFrom(0, 12, 0)},
	{part(`after lunch`), hoursFrom(13, 17, 0)},
	{part(`lunch(?: ?time| break| hour)?`), hoursFrom(11.5, 14, 12.25)},
	{part(`early afternoon`), hoursFrom(12, 15, 13)},
	{part(`mid[- ]?afternoon`), hoursFrom(14, 16.5, 15)},
	{part(`late afternoon`), hoursFrom(15, 18, 16)},
	{part(`after school`), hoursFrom(15.5, 19, 16)},
	{part(`after work`), hoursFrom(17, 24, 17.5)},
	{part(`last thing|end of (?:the )?day`), hoursFrom(15, 24, 24)},
	{part(`early evening`), hoursFrom(17, 19.5, 0)},
	{part(`after dinner|late evening`), hoursFrom(19.5, 24, 0)},
	{part(`dinner(?: ?time)?`), hoursFrom(17.5, 21.5, 19)},
	{part(`breakfast(?: ?time)?`), hoursFrom(6, 10.5, 8)},
	{part(`morning`), hoursFrom(0, 12, 0)},
	{part(`afternoon`), hoursFrom(12, 18, 0)},
	{part(`evening|night`), hoursFrom(17, 24, 0)},
}

func part(pattern string) *regexp.Regexp {
	return wholeWords(`(?:in the |the |at |around |over |for )?(?:` + pattern + `)s?`)
}

// aClock is a time of day, or a bare hour.
const aClock = `\d{1,2}(?:[:.h]\d\d(?::00)?|h)?(?: ?[ap]\.?m\.?)?`

var (
	between  = wholeWords(`(?:between |from )?(` + aClock + `)(?: and | to | until | till | ?[-–] ?)(` + aClock + `)`)
	beside   = wholeWords(`(after|not before|no earlier than|before|by|until|no later than|around|about|at about|at around) (` + aClock + `)`)
	roughly  = wholeWords(`(?:at )?(` + aClock + `)[- ]?ish`)
	atAnHour = wholeWords(`(?:at )?(\d{1,2}(?:[:.h]\d\d(?::00)?|h)(?: ?[ap]\.?m\.?)?|\d{1,2} ?[ap]\.?m\.?)|at (\d{1,2})`)
	// aDate is a number that a month follows or leads, which is therefore no hour.
	aDate     = regexp.MustCompile(`\b(\d{1,2})( (?:of )?` + aMonth + `)\b|\b(` + aMonth + ` )(\d{1,2})( |$)`)
	plainHour = regexp.MustCompile(`^([1-9]|1[0-2])([:.]\d\d)?$`)
	twoDays   = regexp.MustCompile(`[a-z]{3}.* (?:to|until|till|through) .*[a-z]{3}|\d-\d+-\d.* to .*\d-\d+-\d`)
)

const aMonth = `(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*`

// cutHours takes out what is said of the time of day. What it cannot read stays, for Parse to refuse.
func (w *phrase) cutHours() (h typedHours) {
	for _, part := range dayParts {
		if w.cut(part.words) != nil {
			h = part.typedHours
			break
		}
	}
	*w = phrase(aDate.ReplaceAllStringFunc(string(*w), func(date string) string {
		m := aDate.FindStringSubmatch(date)
		return m[3] + m[1] + m[4] + "th" + m[2] + m[5]
	}))
	part := h.Hours
	w.try(between, func(m []string) bool {
		to, ok := part.read(m[2])
		from, known := Hours{max(0, to-12*time.Hour), to}.read(m[1])
		if ok && known && from < to {
			h = typedHours{Hours: Hours{from, to}}
		}
		return ok && known && from < to
	})
	for range 2 {
		w.try(beside, func(m []string) bool { return h.bound(m[1], m[2], part) })
	}
	w.try(roughly, func(m []string) bool { return h.bound("around", m[1], part) })
	if twoDays.MatchString(string(*w)) {
		return h
	}
	w.try(atAnHour, func(m []string) bool {
		clock, ok := part.read(m[1] + m[2])
		if ok {
			h = typedHours{Hours: Hours{clock, clock + time.Minute}, exact: fmt.Sprintf("%02d:%02d", clock/time.Hour, clock%time.Hour/time.Minute)}
		}
		return ok
	})
	return h
}

// try cuts a match out only if use can read it.
func (w *phrase) try(pattern *regexp.Regexp, use func(groups []string) bool) {
	rest := *w
	if m := rest.cut(pattern); m != nil && use(m) {
		*w = rest
	}
}

func (h *typedHours) bound(side, text string, part Hours) bool {
	clock, ok := part.read(text)
	switch {
	case !ok:
	case strings.HasSuffix(side, "around") || strings.HasSuffix(side, "about"):
		*h = typedHours{Hours: Hours{max(0, clock-time.Hour), clock + time.Hour + time.Minute}, around: clock}
	case side == "after" || side == "not before" || side == "no earlier than":
		h.From = clock
		if h.To <= clock {
			h.To = 24 * time.Hour
		}
	default:
		h.To = clock
	}
	return ok
}

// read reads a time of day. One without am or pm is the one that lies in these hours, or else in the daytime.
func (h Hours) read(text string) (time.Duration, bool) {
	m := plainHour.FindStringSubmatch(text)
	if m == nil {
		clock, err := timeOfDay(text)
		return clock, err == nil
	}
	am, err := timeOfDay(text + "am")
	for _, within := range []Hours{h, {10 * time.Hour, 19 * time.Hour}} {
		for _, clock := range []time.Duration{am, am + 12*time.Hour} {
			if within.From <= clock && clock < within.To {
				return clock, err == nil
			}
		}
	}
	// As Parse has it, "9:30" is on the 24-hour clock, and a bare "9" is too unclear.
	return am, err == nil && m[2] != ""
}
