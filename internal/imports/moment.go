package imports

import (
	"regexp"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/text/fold"
)

// moment is what one cell says of a time.
type moment struct {
	// date is a midnight in UTC, or zero.
	date time.Time
	// from and until are the ends of a range. A single time has only from.
	from, until clock
	// zone is an offset like -05:00, or an abbreviation in small letters.
	zone string
}

// clock is a time of day.
type clock struct {
	set bool
	at  time.Duration
	// bare is set for a time like 2:30, which someone with a twelve-hour clock writes for the afternoon.
	bare bool
	// unmarked is set for any time that could lack its am or pm, such as 7:30 or 07:30.
	unmarked bool
	// late is set for a time like 14:30, which shows that the writer has no such clock.
	late bool
}

var months = wordList(map[int]string{
	1: "january, jan, janvier, janv, enero, ene, januar, janner", 2: "february, feb, fevrier, fevr, fev, febrero, februar",
	3: "march, mar, mars, marzo, marz, maerz, mrz", 4: "april, apr, avril, avr, abril, abr", 5: "may, mai, mayo",
	6: "june, jun, juin, junio, juni", 7: "july, jul, juillet, juil, julio, juli", 8: "august, aug, aout, agosto, ago",
	9: "september, sep, sept, septembre, septiembre, setiembre", 10: "october, oct, octobre, octubre, oktober, okt",
	11: "november, nov, novembre, noviembre", 12: "december, dec, decembre, diciembre, dic, dezember, dez",
})

// fillers are the weekdays, and the words that stand between a date and its time.
var fillers = wordList(map[bool]string{true: `monday, tuesday, wednesday, thursday, friday, saturday, sunday, mon, tue, tues, wed, thu, thur, thurs, fri, sat, sun,
	lundi, mardi, mercredi, jeudi, vendredi, samedi, dimanche, lun, mar, mer, jeu, ven, sam, dim,
	lunes, martes, miercoles, jueves, viernes, sabado, domingo, mie, jue, vie, sab, dom,
	montag, dienstag, mittwoch, donnerstag, freitag, samstag, sonntag, mo, di, mi, do, fr, sa, so,
	at, on, the, from, le, a, de, las, la, el, um, den, von`})

const clockSyntax = `(\d{1,2})(?:(?:[:.]| ?h ?)(\d\d)(?:[:.]\d\d(?:[.,]\d+)?)?|(\d\d))? ?(?:([ap])\.? ?m\b\.?|([ap])\b|(h|hrs?|uhr)\b\.?)?`

var (
	isoDate      = regexp.MustCompile(`(?:\b(\d{4})[-/.](\d\d?)[-/.](\d\d?)|^(20\d\d)(\d\d)(\d\d))(t|\b)`)
	dayThenMonth = regexp.MustCompile(`(?:^|[ ,])(\d\d?)(?:st|nd|rd|th|er|\.)?[ /-]*(?:de |of )?([a-z]{3,})\.?[ ,/-]*(?:del? )?(\d{4}|\d\d)(?:$|[ ,])`)
	monthThenDay = regexp.MustCompile(`\b([a-z]{3,})\.?[ /-]*(\d\d?)(?:st|nd|rd|th)?[ ,/-]+(\d{4}|\d\d)(?:$|[ ,])`)
	offsetAtEnd  = regexp.MustCompile(` ?(?:utc|gmt)?([+-]\d\d(?::?\d\d)?)$`)
	clocks       = regexp.MustCompile(`^` + clockSyntax + `(?: ?(?:-|to|a|bis) ?` + clockSyntax + `)? ?\(?([a-z]{1,5})?\)?$`)

	plainMarks = strings.NewReplacer("–", "-", "—", "-", "−", "-", "@", " ", "noon", "12:00", "midi", "12:00", "midnight", "00:00")
)

// readMoment reads a cell that inISO has been through.
func readMoment(cell string) (m moment, ok bool) {
	text := plainMarks.Replace(strings.Join(strings.Fields(fold.Name(cell)), " "))
	rest, stamped, ok := m.takeDate(text)
	if !ok {
		return m, false
	}
	words := strings.Fields(strings.ReplaceAll(rest, ", ", " "))
	isFiller := func(word string) bool { return key(word) == "" || fillers[key(word)] }
	for len(words) > 0 && isFiller(words[0]) {
		words = words[1:]
	}
	for len(words) > 0 && isFiller(words[len(words)-1]) && words[len(words)-1] != "a" {
		words = words[:len(words)-1]
	}
	if rest = strings.Join(words, " "); rest == "" {
		return m, true
	}
	// In "09:00-10:00" the dash joins two times, and in "T09:00-10:00" or "09:00:00-10:00" it begins an offset.
	if found := offsetAtEnd.FindStringSubmatch(rest); found != nil {
		clock := strings.TrimSuffix(rest, found[0])
		if stamped || strings.Count(clock, ":") == 2 || found[1][0] == '+' || strings.Contains(clock, ":") && !strings.Contains(found[1], ":") && len(found[1]) == 5 {
			rest, m.zone = clock, found[1]
		}
	}
	ok = m.takeClocks(rest)
	// Only a program writes a stamp or an offset, and it has no twelve-hour clock.
	if stamped || strings.ContainsAny(m.zone, "+-") {
		m.from.unmarked = false
	}
	return m, ok
}

// takeDate returns the text without its date. Stamped says that a T joined that to its time.
func (m *moment) takeDate(text string) (rest string, stamped, ok bool) {
	var year, month, day int
	var whole string
	if found := isoDate.FindStringSubmatch(text); found != nil {
		whole, stamped = found[0], found[7] == "t"
		year, month, day = number(found[1]+found[4]), number(found[2]+found[5]), number(found[3]+found[6])
	} else if found := dayThenMonth.FindStringSubmatch(text); found != nil && months[found[2]] != 0 {
		whole, year, month, day = found[0], fullYear(found[3]), months[found[2]], number(found[1])
	} else if found := monthThenDay.FindStringSubmatch(text); found != nil && months[found[1]] != 0 {
		whole, year, month, day = found[0], fullYear(found[3]), months[found[1]], number(found[2])
	} else {
		return text, false, true
	}
	m.date, ok = dateOf(year, month, day)
	return strings.Replace(text, whole, " ", 1), stamped, ok
}

func (m *moment) takeClocks(text string) bool {
	found := clocks.FindStringSubmatch(text)
	if found == nil {
		return false
	}
	first, second := found[1:7], found[7:13]
	if m.zone == "" {
		m.zone = found[13]
	}
	var ok bool
	if m.from, ok = clockOf(first); !ok || second[0] == "" {
		return ok
	}
	m.until, ok = clockOf(second)
	// In "2-3pm" the start takes the end's half of the day, but in "11-1pm" it does not.
	if first[3]+first[4] == "" && second[3]+second[4] != "" {
		m.from.bare, m.from.unmarked = false, false
		if afternoon := m.from.at + 12*time.Hour; afternoon < m.until.at {
			m.from.at = afternoon
		}
	}
	return ok
}

// clockOf reads the groups of one clockSyntax.
func clockOf(groups []string) (clock, bool) {
	hour, minute, half := number(groups[0]), number(groups[1]+groups[2]), groups[3]+groups[4]
	c := clock{set: true, late: half == "" && hour > 12, unmarked: half == "" && 1 <= hour && hour <= 12}
	c.bare = half == "" && groups[5] == "" && len(groups[0]) == 1 && 1 <= hour && hour <= 6
	switch {
	case minute > 59 || hour*60+minute > 24*60 || half == "a" && hour > 12:
		return c, false
	case half == "a":
		hour %= 12
	case half == "p":
		hour = hour%12 + 12
	}
	c.at = time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute
	return c, true
}
