package host

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

const (
	maxOverrides    = 1000
	maxRangesPerDay = 96
)

// dashes turns what word processors make of a hyphen back into one.
var dashes = strings.NewReplacer("–", "-", "—", "-", "−", "-", "‑", "-", "‐", "-", "…", "..")

// plain lowers text and makes its dashes and spaces the ordinary ones.
func plain(text string) string {
	return dashes.Replace(strings.ToLower(strings.Join(strings.Fields(text), " ")))
}

func (c *checker) hours(week, overrides *RangesFile) *timeline.Hours {
	var hours timeline.Hours
	var givenBy [7]string
	for entry := range each(c, week, 7) {
		days, wrong := parseDays(entry.Key)
		if wrong != "" {
			c.mistake(&entry.Key, "%s", wrong)
		}
		ranges := c.ranges(&entry.Value)
		for _, d := range days {
			if givenBy[d] != "" && givenBy[d] != entry.Key {
				c.mistake(&entry.Key, "%s already has hours, from %s; name each day once", d, quote(givenBy[d]))
				break
			}
			givenBy[d], hours.Week[d] = entry.Key, ranges
		}
	}
	type dated struct {
		timeline.Override
		key *string
	}
	var all []dated
	for entry := range each(c, overrides, maxOverrides) {
		first, last, wrong := parseDates(entry.Key)
		if ranges := c.ranges(&entry.Value); wrong == "" {
			all = append(all, dated{timeline.Override{First: first, Last: last, Ranges: ranges}, &entry.Key})
		} else {
			c.mistake(&entry.Key, "%s", wrong)
		}
	}
	slices.SortStableFunc(all, func(a, b dated) int { return cmp.Compare(a.First, b.First) })
	var latest dated
	for _, o := range all {
		if latest.key != nil && o.First <= latest.Last {
			c.mistake(o.key, "%s already has an override, from %s; name each date once", o.First, quote(*latest.key))
		}
		if latest.key == nil || o.Last > latest.Last {
			latest = o
		}
		hours.Overrides = append(hours.Overrides, o.Override)
	}
	return &hours
}

func (c *checker) ranges(texts *[]string) []timeline.Range {
	var ranges []timeline.Range
	for text := range each(c, texts, maxRangesPerDay) {
		for part := range strings.FieldsFuncSeq(plain(*text), func(r rune) bool { return r == ',' || r == ';' }) {
			part = strings.TrimSpace(part)
			if part == "closed" {
				continue
			}
			r, wrong := parseRange(part)
			switch {
			case wrong != "":
				c.mistake(text, "%s", wrong)
			case len(ranges) == maxRangesPerDay:
				c.mistake(texts, "a day has at most %d ranges", maxRangesPerDay)
				return nil
			default:
				ranges = append(ranges, r)
			}
		}
	}
	return ranges
}

var (
	through   = regexp.MustCompile(` ?(?:-+|\.\.) ?| to `)
	clockTime = regexp.MustCompile(`^(\d\d?)(?:[:.h]?([0-5]\d)(?::00)?|h)? ?(?:([ap])\.?(?: ?m\.?)?)?$`)
	dateRange = regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d\d?)(?: ?(?:\.\.\.?|-+|to) ?(\d{4}[-/.]\d\d?[-/.]\d\d?))?$`)
)

func parseRange(text string) (r timeline.Range, wrong string) {
	ends := through.Split(text, 3)
	if len(ends) != 2 {
		return r, quote(text) + ` is not a range of times; write it like "09:00-17:00"`
	}
	var clocks [2]clock
	for i, end := range ends {
		var ok bool
		if clocks[i], ok = parseClock(end); !ok {
			return r, quote(end) + " is not a time of day; write it like 09:00, 17:30 or 5:30pm"
		}
	}
	from, to := clocks[0], clocks[1]
	if from.at == day {
		return r, "a range cannot open at 24:00; write 00:00 on the next day"
	}
	// "9-5" and "1-5pm" are seldom meant as the 24-hour clock would read them.
	if from.vague && to.twelveHour || to.vague && (from.twelveHour || to.at < from.at && from.at < 13*time.Hour) {
		return r, quote(text) + ` could mean morning or afternoon; write it like "09:00-17:00" or "9am-5pm"`
	}
	if to.at <= from.at {
		to.at += day
	}
	return timeline.Range{From: from.at, To: to.at}, ""
}

type clock struct {
	at time.Duration
	// twelveHour is set if am or pm was written, and vague if either could have been.
	twelveHour, vague bool
}

func parseClock(text string) (clock, bool) {
	switch text {
	case "noon":
		return clock{at: 12 * time.Hour}, true
	case "midnight":
		return clock{}, true
	}
	m := clockTime.FindStringSubmatch(text)
	if m == nil {
		return clock{}, false
	}
	hour, _ := strconv.Atoi(m[1])
	minute, _ := strconv.Atoi(cmp.Or(m[2], "0"))
	c := clock{twelveHour: m[3] != "", vague: m[3] == "" && len(m[1]) == 1 && hour > 0}
	if c.twelveHour {
		if hour < 1 || hour > 12 {
			return c, false
		}
		hour %= 12
		if m[3] == "p" {
			hour += 12
		}
	}
	c.at = time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute
	return c, c.at <= day
}

var (
	dayNames     = []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}
	conjunctions = strings.NewReplacer(", and ", ",", " and ", ",", "&", ",", "/", ",")
	dayGroups    = map[string]string{"daily": "mon-sun", "every day": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun", "weekend": "sat-sun"}
)

func parseDays(text string) (days []time.Weekday, wrong string) {
	for part := range strings.SplitSeq(conjunctions.Replace(plain(text)), ",") {
		part = strings.TrimSpace(part)
		var ends []int
		for _, name := range through.Split(cmp.Or(dayGroups[part], part), 2) {
			name = strings.TrimSuffix(name, ".")
			d := slices.IndexFunc(dayNames, func(full string) bool {
				return len(name) >= 2 && strings.HasPrefix(full, name) || name == full+"s"
			})
			if d < 0 {
				options := []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}
				if len(name) > 4 && nearest(name, dayNames) != "" {
					options = dayNames
				}
				return nil, quote(name) + " is not a day" + hint(name, options)
			}
			ends = append(ends, d)
		}
		if len(ends) == 0 {
			return nil, "a day is missing"
		}
		for n := range (ends[len(ends)-1]-ends[0]+7)%7 + 1 {
			days = append(days, time.Weekday((ends[0]+n)%7))
		}
	}
	return days, ""
}

func parseDates(text string) (first, last timeline.Date, wrong string) {
	m := dateRange.FindStringSubmatch(plain(text))
	if m == nil {
		return 0, 0, quote(text) + " is not a date; write the year first, like 2027-12-24 or 2027-12-24..2027-12-31"
	}
	var dates [2]timeline.Date
	for i, date := range [2]string{m[1], cmp.Or(m[2], m[1])} {
		t, err := time.Parse("2006-1-2", strings.NewReplacer("/", "-", ".", "-").Replace(date))
		if err != nil {
			return 0, 0, "there is no such date as " + date
		}
		dates[i] = timeline.DateOf(t)
	}
	if dates[1] < dates[0] {
		return 0, 0, fmt.Sprintf("it ends on %s, before it begins", dates[1])
	}
	return dates[0], dates[1], ""
}

// resourceHours returns nil for a resource that keeps the host's hours, and one
// pointer for all that keep the same, so that a search lays them out once.
func (c *checker) resourceHours(f *ResourceFile) *timeline.Hours {
	if f.Hours == nil && len(f.Overrides) == 0 {
		return nil
	}
	hours := c.hours(&f.Hours, &f.Overrides)
	key := fmt.Sprintf("%t%d%d", f.Hours == nil, hours.Week, hours.Overrides)
	if f.Hours == nil {
		hours.Base = c.def.Hours
	}
	if c.knownHours[key] == nil {
		c.knownHours[key] = hours
	}
	return c.knownHours[key]
}
