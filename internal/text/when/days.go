package when

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"
)

var (
	namedWeek   = wholeWords(`(?:in )?(?:the )?(?:(early|start of|beginning of|mid|middle of|late|later|end of|rest of) )?(?:the )?(?:(this|next|last|this coming|coming) )?(week|weekend|month)( after next)?`)
	weekOf      = wholeWords(`(?:in )?(?:the )?week (?:of|starting|beginning) (.+)`)
	comingDays  = wholeWords(`(?:within|(?:(?:in|over|within) )?(?:the )?(next|coming|last|past)) (` + amounts + `) (day|week|month)s?`)
	daysAhead   = wholeWords(`in (` + amounts + `) (day|week|fortnight)s?(?:'? time)?|(` + amounts + `) (day|week|fortnight)s? (?:from|on|after)`)
	wholeMonth  = wholeWords(`^(?:in |for |during )?(?:the )?(?:rest of |remainder of |all of )?(` + aMonth + `)(?: (\d{4}))?$`)
	afterNext   = wholeWords(`(?:the )?day after tomorrow`)
	lastWeekday = wholeWords(`^last ([a-z]+)$`)
	dayBound    = wholeWords(`^(before|by|until|after) (.+)`)
	dayRange    = wholeWords(`^(?:from |between )?(.+) (?:to|until|till|through) (.+)|^between (.+) and (.+)`)
	workdays    = wholeWords(`(?:on )?(?:a )?week ?days?`)
)

// days reads the words that are left once the hours are cut out.
func (w *phrase) days(now time.Time, usual Period, hours typedHours) (Period, error) {
	var weekdays uint8
	if w.cut(workdays) != nil {
		weekdays = 0b0111110
	}
	p, isSpan, err := w.cutSpan(now)
	if err != nil {
		return p, err
	}
	named, onlyWeekdays := w.weekdays()
	weekdays |= named
	switch {
	case isSpan && onlyWeekdays:
	case *w == "this":
		p = wholeDay(now)
	case *w == "" && hours.exact != "" && weekdays == 0 && usual.To.Equal(dayAfter(now, 7)):
		p = wholeDay(now)
	case onlyWeekdays && (*w == "" || bits.OnesCount8(weekdays) > 1):
		p = usual
		if weekdays != 0 {
			p = Period{From: now, To: dayAfter(now, 8)}
		}
	case isSpan:
		return p, fmt.Errorf("cannot read %q beside a week or a month: name a weekday, or give only the date", *w)
	default:
		return w.dated(now, hours)
	}
	p.Weekdays = weekdays
	if bits.OnesCount8(weekdays) == 1 && !p.To.After(dayAfter(p.From, 7)) {
		day := dayAfter(p.From, (bits.TrailingZeros8(weekdays)-int(p.From.Weekday())+7)%7)
		p = wholeDay(day)
	}
	if hours.exact != "" && p.To.Equal(dayAfter(p.From, 1)) {
		return momentOf(p.From.Format(time.DateOnly)+" "+hours.exact, now)
	}
	return p, nil
}

func wholeDay(t time.Time) Period { return Period{From: dayAfter(t, 0), To: dayAfter(t, 1)} }

func momentOf(text string, now time.Time) (Period, error) {
	moment, err := Parse(text, now, now.Location())
	if err != nil {
		return Period{}, err
	}
	return Period{From: moment.Time, To: moment.End()}, nil
}

// weekdays returns those that are named, if nothing else is.
func (w *phrase) weekdays() (set uint8, only bool) {
	for word := range strings.FieldsSeq(string(*w)) {
		if weekday, found := weekdayOf(word); found {
			set |= 1 << weekday
		} else if !slices.Contains([]string{"or", "and", "either", "on", "a", "the", "of", "in"}, word) {
			return 0, false
		}
	}
	return set, true
}

// cutSpan takes out a stretch of days, such as "next week". Weeks begin on Monday.
func (w *phrase) cutSpan(now time.Time) (p Period, found bool, err error) {
	weekAround := func(t time.Time) Period {
		monday := -(int(t.Weekday()) + 6) % 7
		return Period{From: dayAfter(t, monday), To: dayAfter(t, monday+7)}
	}
	if m := w.cut(weekOf); m != nil {
		if p, err = momentOf(m[1], now); err != nil {
			return p, true, err
		}
		return weekAround(p.From), true, nil
	}
	if m := w.cut(comingDays); m != nil {
		if m[1] == "last" || m[1] == "past" {
			return Period{From: dayAfter(add(now, -amount(m[2]), m[3]), 0), To: now}, true, nil
		}
		return Period{From: now, To: dayAfter(add(now, amount(m[2]), m[3]), 1)}, true, nil
	}
	if m := w.cut(daysAhead); m != nil {
		from := now
		if *w != "" && *w != "now" {
			if p, err = momentOf(string(*w), now); err != nil {
				return p, true, err
			}
			from = p.From
		}
		*w = ""
		return wholeDay(add(from, amount(m[1]+m[3]), m[2]+m[4])), true, nil
	}
	if w.cut(afterNext) != nil {
		return wholeDay(dayAfter(now, 2)), true, nil
	}
	m := w.cut(namedWeek)
	if m == nil {
		return p, false, nil
	}
	ahead := map[string]int{"next": 1, "last": -1}[m[2]]
	if m[4] != "" {
		ahead = 2
	}
	// From Friday on, the week that is coming is the next.
	if strings.HasSuffix(m[2], "coming") && m[3] == "week" && m[4] == "" && (now.Weekday() >= time.Friday || now.Weekday() == time.Sunday) {
		ahead = 1
	}
	p = weekAround(add(now, ahead, "week"))
	// These are the first and the last day of the early, the middle and the late part.
	thirds := [3][2]int{{0, 3}, {1, 4}, {3, 7}}
	switch m[3] {
	case "weekend":
		p.From = dayAfter(p.From, 5)
		return p, true, nil
	case "month":
		first := add(dayAfter(now, 1-now.Day()), ahead, "month")
		p = Period{From: first, To: add(first, 1, "month")}
		thirds = [3][2]int{{0, 10}, {10, 20}, {20, dayAfter(p.To, -1).Day()}}
	}
	if i, isPart := map[string]int{"early": 0, "start of": 0, "beginning of": 0, "mid": 1, "middle of": 1, "late": 2, "end of": 2}[m[1]]; isPart {
		p.From, p.To = dayAfter(p.From, thirds[i][0]), dayAfter(p.From, thirds[i][1])
	}
	if m[1] == "later" && ahead == 0 {
		p.From = dayAfter(now, 1)
	}
	return p, true, nil
}

// dated reads one day, or days that are given by their ends.
func (w *phrase) dated(now time.Time, hours typedHours) (p Period, err error) {
	text := string(*w)
	if m := wholeMonth.FindStringSubmatch(text); m != nil {
		if month, found := monthOf(m[1]); found {
			first := add(dayAfter(now, 1-now.Day()), int(month-now.Month()+12)%12, "month")
			if m[2] != "" {
				first = first.AddDate(number(m[2])-first.Year(), 0, 0)
			}
			return Period{From: first, To: add(first, 1, "month")}, nil
		}
	}
	if m := lastWeekday.FindStringSubmatch(text); m != nil {
		if weekday, found := weekdayOf(m[1]); found {
			text = dayAfter(now, -int(now.Weekday()-weekday+6)%7-1).Format(time.DateOnly)
		}
	}
	if m := dayRange.FindStringSubmatch(text); m != nil {
		p.From, p.To, err = Range(m[1]+m[3], m[2]+m[4], now, now.Location())
		return p, err
	}
	m := dayBound.FindStringSubmatch(text)
	if m == nil {
		return momentOf(strings.TrimSpace(strings.TrimPrefix(text, "from ")+" "+hours.exact), now)
	}
	p, err = momentOf(m[2], now)
	switch {
	case err != nil:
		return p, err
	case m[1] == "after":
		return Period{From: p.To, To: dayAfter(p.To, 14)}, nil
	case m[1] == "before":
		return Period{From: now, To: p.From}, nil
	}
	return Period{From: now, To: p.To}, nil
}
