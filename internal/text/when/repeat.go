package when

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// A Repeat is a rule like "every other week for two months". The zero Repeat is once.
type Repeat struct {
	every int
	unit  string
	// It ends after times, after span of spanUnit, or with the day until.
	times, span     int
	spanUnit, until string
}

var (
	every    = wholeWords(`(?:every|each) (?:(other|second|third|` + amounts + `) )?(day|week|fortnight|month|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*?)s?`)
	everyOne = wholeWords(`daily|weekly|bi-?weekly|fortnightly|monthly`)
	soOften  = wholeWords(`(?:for )?(` + amounts + `) (?:times|sessions|visits|appointments|lessons|classes)(?: in all)?`)
	soLong   = wholeWords(`for (?:the next )?(?:(` + amounts + `) )?(day|week|month)s?`)
	untilDay = wholeWords(`(?:until|till|through|up to|to) (?:the )?(?:end of )?((?:[a-z]+day )?(?:the )?\d{1,2}(?:st|nd|rd|th)? (?:of )?` + aMonth + `(?: \d{4})?|` + aMonth + `(?: \d{1,2}(?:st|nd|rd|th)?)?(?: \d{4})?|\d{4}-\d\d-\d\d|the \d{1,2}(?:st|nd|rd|th))`)
	starting = wholeWords(`(?:starting|beginning)(?: from| on)?`)
)

// CutRepeat takes a rule out of words such as "every other thursday at 4pm for two
// months". What is left says when the first time is.
func CutRepeat(text string) (first string, r Repeat, err error) {
	words := phrase(tidy(text))
	if m := words.cut(every); m != nil {
		r.every, r.unit = amount(m[1]), m[2]
		if isWeekday(m[2]) {
			r.unit, words = "week", phrase(m[2]+" ")+words
		}
	} else if m := words.cut(everyOne); m != nil {
		r.every, r.unit = 1, map[string]string{"daily": "day", "weekly": "week", "monthly": "month"}[strings.TrimSpace(m[0])]
	} else {
		return text, r, nil
	}
	if r.unit == "" {
		r.unit = "fortnight"
	}
	if m := words.cut(soOften); m != nil {
		r.times = amount(m[1])
	} else if m := words.cut(soLong); m != nil {
		r.span, r.spanUnit = amount(m[1]), m[2]
	} else if m := words.cut(untilDay); m != nil {
		r.until = m[1]
	}
	if r.every == 0 || r.times+r.span == 0 && r.until == "" {
		return "", r, errors.New(`say how often and how long it repeats, like "every other week for 2 months", "weekly 4 times" or "every day until 30 April"`)
	}
	words.cut(starting)
	return strings.TrimSpace(string(words)), r, nil
}

// Starts lists the first start and its repeats, at the same time on the clock of first's zone. It refuses more than most.
func (r Repeat) Starts(first time.Time, most int) ([]time.Time, error) {
	end := add(first, r.span, r.spanUnit)
	if r.until != "" {
		last, err := ParsePeriod(r.until, first, first.Location())
		if err != nil {
			return nil, err
		}
		end = last.To
	}
	starts := []time.Time{first}
	for r.every > 0 {
		next := add(first, len(starts)*r.every, r.unit)
		if len(starts) >= r.times && !next.Before(end) {
			break
		}
		if len(starts) == most {
			return nil, fmt.Errorf("that is more than %d times, which is the most at once", most)
		}
		if clockOf(next) != clockOf(first) {
			return nil, fmt.Errorf("the clocks skip %s on one of those days", first.Format("15:04"))
		}
		starts = append(starts, next)
	}
	return starts, nil
}
