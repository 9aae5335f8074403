package schcp

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

// prose collects the lines of a text, one fact to a line.
type prose []string

func (p *prose) add(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

func (p prose) String() string { return strings.Join(p, "\n") }

// series writes "a", "a and b" or "a, b and c".
func series(items []string, conjunction string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + conjunction + " " + items[len(items)-1]
}

func count(n int, unit string) string {
	if n == 1 {
		return "1 " + unit
	}
	return fmt.Sprintf("%d %ss", n, unit)
}

// Characters that look like a quotation mark: alone, or when two stand together.
const (
	doubleMarks = "\"\u02ba\u02dd\u02ee\u02f6\u030b\u030e\u05f4\u1cd3\u201c-\u201f\u2033\u2034\u2036\u2037\u2057\u275d\u275e\u2e42\u3003\u301d-\u301f\uff02\U0001f676-\U0001f678"
	singleMarks = "'`\u00b4\u02b9\u02bb-\u02bd\u02c8\u02ca\u02cb\u0374\u0384\u05f3\u1fbd\u1fbf\u2018-\u201b\u2032\u2035\u275b\u275c\ua78b\ua78c\uff07\uff40"
	anyMark     = "[" + doubleMarks + singleMarks + "]"
)

var (
	breaksLine     = regexp.MustCompile(`[` + notInLine + `]`)
	seemsToUnquote = regexp.MustCompile(anyMark + `(?:[\p{Cf}\p{Mn}]*` + anyMark + `)+|[` + doubleMarks + `]`)
)

// Quoted marks text as someone else's words, on one line. Nothing in the text can
// seem to end the quotation, or turn round the words that follow it.
func Quoted(text string) string {
	words := strings.Fields(breaksLine.ReplaceAllString(text, " "))
	return `"` + seemsToUnquote.ReplaceAllString(strings.Join(words, " "), "'") + `"`
}

func quotedEach(texts []string) []string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quoted(text)
	}
	return quoted
}

func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

const dateLayout = "Monday 2 January 2006"

func clock(t time.Time) string {
	if t.Second() != 0 {
		return t.Format("15:04:05")
	}
	return t.Format("15:04")
}

// inZone returns t in the named zone, or as it is written if there is none,
// and what to call that zone.
func inZone(t time.Time, name string) (time.Time, string) {
	if zone := timeline.LoadZone(name); zone != nil {
		return t.In(zone), name + " time"
	}
	if _, offset := t.Zone(); offset != 0 {
		return t.In(time.FixedZone("", offset)), t.Format("UTC-07:00")
	}
	return t.UTC(), "UTC"
}

// repeats reports whether the clock shows this local time twice that day.
func repeats(t time.Time) bool {
	_, offset := t.Zone()
	for _, near := range []time.Time{t.Add(-day), t.Add(day)} {
		_, other := near.Zone()
		if _, there := t.Add(time.Duration(offset-other) * time.Second).Zone(); other != offset && there == other {
			return true
		}
	}
	return false
}

// exactClock adds the offset to a time that the clock shows twice.
func exactClock(t time.Time) string {
	if repeats(t) {
		return clock(t) + t.Format(" UTC-07:00")
	}
	return clock(t)
}

// TimeWords writes an instant for people, in an IANA zone or, given "", in its own offset.
func TimeWords(t time.Time, zone string) string {
	t, zone = inZone(t, zone)
	return fmt.Sprintf("%s at %s (%s)", t.Format(dateLayout), exactClock(t), zone)
}

// Words writes the slot for people, in an IANA zone or, given "", in the start's own offset.
func (s Slot) Words(zone string) string {
	start, zone := inZone(s.Start, zone)
	text := start.Format(dateLayout) + ", " + exactClock(start)
	if s.OpenEnd {
		return fmt.Sprintf("%s (%s), with no agreed end", text, zone)
	}
	end := s.End.In(start.Location())
	if date := end.Format(dateLayout); date != start.Format(dateLayout) {
		return fmt.Sprintf("%s to %s, %s (%s)", text, date, exactClock(end), zone)
	}
	return fmt.Sprintf("%s to %s (%s)", text, exactClock(end), zone)
}

// Words writes the duration for people: "2 days", "1 hour and 30 minutes".
func (d Duration) Words() string {
	rest := time.Duration(d)
	if rest > day && rest%day == 0 {
		return count(int(rest/day), "day")
	}
	var parts []string
	for i, unit := range []time.Duration{time.Hour, time.Minute, time.Second} {
		if rest >= unit {
			parts = append(parts, count(int(rest/unit), []string{"hour", "minute", "second"}[i]))
			rest %= unit
		}
	}
	if parts == nil {
		return "0 minutes"
	}
	return series(parts, "and")
}

// Length says how long records are kept, as a number of "day", "week" or "year". A
// time is called years only if it is no longer than that many years.
func (r Retention) Length() (n int, unit string) {
	days := r.Days()
	switch years := (days + 182) / 365; {
	case years > 0 && days >= 364*years && days <= 365*years+(years+2)/4:
		return years, "year"
	case strings.HasSuffix(string(r), "W"):
		return days / 7, "week"
	}
	return days, "day"
}

// Words writes how long records are kept: "for 1 year after the booking".
func (r Retention) Words() string {
	if r.Days() == 0 {
		return "only until the booking ends"
	}
	return "for " + count(r.Length()) + " after the booking"
}

func joinSet(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// String writes the place on one line.
func (p Place) String() string { return joinSet(p.Name, p.Address, p.PostalCode, p.Country) }

// String writes the location on one line.
func (l Location) String() string { return joinSet(l.Name, l.Address) }

// String names the host with its domain, which unlike its name it cannot choose freely.
func (h OfferHost) String() string { return h.Name + " (" + h.ID + ")" }

func (h OfferHost) quoted() string { return Quoted(h.Name) + " (" + h.ID + ")" }

// Answerer is what a consent text calls whoever answers for the host, once it has named them.
func (h OfferHost) Answerer() string {
	if h.Kind == KindPerson {
		return "the calendar's owner"
	}
	return "the business"
}

// keeper begins a sentence about the host's records.
func (h OfferHost) keeper() string {
	if h.Kind == KindPerson {
		return "The calendar"
	}
	return "The business"
}

// Contacts are a reader's own names for people, by principal.
type Contacts map[string]string

// Name calls a person what the reader calls them. The label is someone else's
// word for them, and is never shown as if it were the reader's.
func (c Contacts) Name(principal, label string) string {
	switch name := c[principal]; {
	case name != "":
		return name
	case label != "":
		return "someone you don't know, named " + Quoted(label)
	}
	return "someone you don't know, with the key " + Fingerprint(principal)
}

// Fingerprint is enough of a principal or a thumbprint to tell it from another by eye.
func Fingerprint(principal string) string {
	const length = 12
	thumbprint := principal[strings.LastIndexByte(principal, ':')+1:]
	return thumbprint[:min(length, len(thumbprint))] + "…"
}
