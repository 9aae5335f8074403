package when

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

// A Period is some hours of some days in a range. If it is one instant, To equals From.
type Period struct {
	From, To time.Time
	Hours    Hours
	// Weekdays, unless it is zero, has a bit for each time.Weekday that counts.
	Weekdays uint8
	// Around, unless it is zero, is the time of day that suits best.
	Around time.Duration
}

// IsInstant reports whether the period leaves no choice.
func (p Period) IsInstant() bool { return p.To.Equal(p.From) }

// Contains reports whether t is in the period.
func (p Period) Contains(t time.Time) bool {
	t = t.In(p.From.Location())
	onADay := p.Weekdays == 0 || p.Weekdays&(1<<t.Weekday()) != 0
	return onADay && p.Hours.Contain(t) && (t.Equal(p.From) || t.After(p.From) && t.Before(p.To))
}

// Onward widens one instant to the rest of its day.
func (p Period) Onward() Period {
	if p.IsInstant() {
		p.To = dayAfter(p.From, 1)
	}
	return p
}

// Best chooses among starts, which are in order and at least one: on the first of
// their days, the one that is nearest to Around.
func (p Period) Best(starts []time.Time) time.Time {
	zone, best := p.From.Location(), starts[0]
	miss := func(t time.Time) time.Duration { return (clockOf(t.In(zone)) - p.Around).Abs() }
	for _, start := range starts {
		if timeline.DateOf(start.In(zone)) == timeline.DateOf(best.In(zone)) && miss(start) < miss(best) {
			best = start
		}
	}
	return best
}

func clockOf(t time.Time) time.Duration {
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute
}

// A phrase is the words that are still to be read.
type phrase string

// cut takes the first match out. It returns its groups, or nil.
func (w *phrase) cut(pattern *regexp.Regexp) []string {
	text := string(*w)
	at := pattern.FindStringIndex(text)
	if at == nil {
		return nil
	}
	*w = phrase(strings.Join(strings.Fields(text[:at[0]]+" "+text[at[1]:]), " "))
	return pattern.FindStringSubmatch(text)
}

func wholeWords(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^| )(?:` + pattern + `)(?: |$)`)
}

var (
	earliest = wholeWords(`(?:the |at the )?(?:earliest|soonest|first|next) (?:available|free|possible|opening|slot)(?: time| slot)?|(?:the |at the )?(?:earliest|soonest)(?: time)?|asap|as (?:soon|early) as possible`)
	latest   = wholeWords(`(?:the )?latest(?: available| possible)?(?: time| slot)?|as late as possible`)
	filler   = wholeWords(`(?:any|some) ?(?:time|day)|any|whenever|ideally|preferably|during|o'clock`)
)

// ParsePeriod reads what Parse does, and also what leaves a choice: "friday after work",
// "earliest next week", "tue or thu around 3pm", "fri 2pm to 5pm". An hour from 10
// to 6 that has no am or pm is taken to be in the daytime.
func ParsePeriod(text string, now time.Time, zone *time.Location) (Period, error) {
	now = now.In(zone)
	return parsePeriod(text, now, Period{From: now, To: dayAfter(now, 7)})
}

// parsePeriod takes the days of usual if the words name none.
func parsePeriod(text string, now time.Time, usual Period) (Period, error) {
	if t, found := stamped(strings.TrimSpace(text)); found {
		t = t.In(now.Location()).Truncate(time.Second)
		return Period{From: t, To: t}, nil
	}
	if IsNow(text) {
		return Period{From: now, To: now}, nil
	}
	words := phrase(strings.Replace(tidy(text), "tonight", "today evening", 1))
	soonest, last := words.cut(earliest) != nil, words.cut(latest) != nil
	for words.cut(filler) != nil {
		continue
	}
	if soonest {
		usual.To = dayAfter(now, 31)
	}
	hours := words.cutHours()
	p, err := words.days(now, usual, hours)
	if !p.IsInstant() && p.Hours == (Hours{}) {
		p.Hours, p.Around = hours.Hours, hours.around
	}
	switch {
	case last:
		p.Around = 24 * time.Hour
	case soonest:
		p.Around = 0
	}
	return p, err
}

var (
	shift    = wholeWords(`(?:by )?(half an|` + amounts + `) (min|minute|hour|day|week)s?( and a half)? (later|earlier|sooner)`)
	sameTime = wholeWords(`(?:at )?(?:the )?same time`)
	sameDay  = wholeWords(`(?:on )?(?:the )?(?:same|that) day`)
	laterOn  = wholeWords(`(later|earlier)(?: in the day)?`)
)

// PeriodInstead is ParsePeriod for a time that replaces another, in that one's zone. It also reads
// "an hour later" and "same time next week". With no day it keeps the day, and with no hours it prefers the old time.
func PeriodInstead(text string, now, was time.Time) (Period, error) {
	if _, found := stamped(strings.TrimSpace(text)); found {
		return ParsePeriod(text, now, was.Location())
	}
	words := phrase(tidy(text))
	if m := shift.FindStringSubmatch(string(words)); m != nil && m[0] == string(words) {
		t := shifted(was, m[1], m[2], m[3] != "", m[4] == "later")
		return Period{From: t, To: t}, nil
	}
	same := words.cut(sameTime) != nil
	words.cut(sameDay)
	side := words.cut(laterOn)
	if same && strings.Contains(string(words), "week") && !slices.ContainsFunc(strings.Fields(string(words)), isWeekday) {
		words += phrase(was.Format(" Mon"))
	}
	if same {
		words += phrase(was.Format(" 3:04pm"))
	}
	p, err := parsePeriod(string(words), now.In(was.Location()), Period{From: dayAfter(was, 0), To: dayAfter(was, 1)})
	if p.IsInstant() || p.Hours != (Hours{}) {
		return p, err
	}
	if p.Around == 0 && !earliest.MatchString(string(words)) {
		p.Around = clockOf(was)
	}
	switch {
	case side == nil || !p.Contains(was):
	case side[1] == "later":
		p.From = was.Add(time.Minute)
	default:
		p.To = was
	}
	return p, err
}

func isWeekday(word string) bool {
	_, found := weekdayOf(word)
	return found
}

func shifted(t time.Time, count, unit string, andAHalf, later bool) time.Time {
	halves := 2 * amount(count)
	if count == "half an" || andAHalf {
		halves++
	}
	if !later {
		halves = -halves
	}
	switch unit {
	case "day", "week":
		return add(t, halves/2, unit)
	case "hour":
		return t.Add(time.Duration(halves) * time.Hour / 2)
	}
	return t.Add(time.Duration(halves) * time.Minute / 2)
}

const amounts = `\d{1,3}|an?|one|two|three|four|five|six|seven|eight|nine|ten|a couple of|couple of|few`

func amount(word string) int {
	spelt := []string{"one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"}
	switch word {
	case "", "a", "an":
		return 1
	case "other", "second", "a couple of", "couple of":
		return 2
	case "third", "few":
		return 3
	}
	return max(slices.Index(spelt, word)+1, number(word))
}

// add counts on the calendar, so the time of day stays when the clocks change.
func add(t time.Time, n int, unit string) time.Time {
	switch unit {
	case "month":
		later := t.AddDate(0, n, 0)
		if later.Day() != t.Day() {
			return later.AddDate(0, 0, -later.Day()) // That month is too short, so its last day stands in.
		}
		return later
	case "fortnight":
		n *= 14
	case "week":
		n *= 7
	}
	return t.AddDate(0, 0, n)
}
