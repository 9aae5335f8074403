package ical

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/calendars/recur"
)

// property is one unfolded line. It is cut up here and not by the library,
// whose parser refuses the unquoted zone names that Outlook writes.
type property struct {
	name, params, value string
	line                int
}

func parseProperty(content string, line int) property {
	head, value := cutUnquoted(content, ':')
	name, params, _ := strings.Cut(head, ";")
	p := property{name: strings.ToUpper(strings.TrimSpace(name)), params: params, value: value, line: line}
	// A time holds no colon, so any other belongs to a name like (UTC+01:00) Paris.
	if last := strings.LastIndexByte(value, ':'); last >= 0 && p.param("TZID") != "" {
		p.params, p.value = params+":"+value[:last], value[last+1:]
	}
	p.value = strings.TrimSpace(p.value)
	return p
}

func cutUnquoted(text string, separator byte) (before, after string) {
	quoted := false
	for i := range len(text) {
		if text[i] == '"' {
			quoted = !quoted
		} else if text[i] == separator && !quoted {
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

func (p property) is(name, value string) bool {
	return p.name == name && strings.EqualFold(p.value, value)
}

func (p property) param(name string) string {
	for rest := p.params; rest != ""; {
		var param string
		param, rest = cutUnquoted(rest, ';')
		if key, value, _ := strings.Cut(param, "="); strings.EqualFold(strings.TrimSpace(key), name) {
			return strings.Trim(value, `" `)
		}
	}
	return ""
}

// form is the way in which a time is written.
type form uint8

const (
	absent form = iota
	date
	floating
	utc
	zoned
)

// stamp is a time as written: a reading of some wall clock, in recur's seconds.
type stamp struct {
	wall int64
	zone *zoneName
	form form
}

// parseStamp goes by the value's shape, since VALUE=DATE is often left out.
func parseStamp(text string, zone *zoneName) (stamp, error) {
	digits, isUTC := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(text)), "Z")
	s, layout := stamp{form: floating}, "20060102T150405"
	switch {
	case len(digits) == len("20060102"):
		s.form, layout = date, "20060102"
	case isUTC:
		s.form = utc
	case zone != nil:
		s.form, s.zone = zoned, zone
	}
	at, err := time.Parse(layout, digits)
	if err != nil {
		return stamp{}, fmt.Errorf("%.30q is not a time such as 20280131T093000", text)
	}
	s.wall = at.Unix()
	return s, nil
}

// length is a duration. Days follow the wall clock, and seconds elapse.
type length struct{ days, seconds int64 }

func (l length) rough() int64 { return l.days*recur.Day + l.seconds }

var durationPattern = sync.OnceValue(func() *regexp.Regexp {
	// Some programs put the T in the wrong place, as in PT1W.
	return regexp.MustCompile(`^\+?PT?(?:(\d{1,6})W)?(?:(\d{1,7})D)?(?:T?(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,10})S)?)?$`)
})

func parseLength(text string) (length, error) {
	match := durationPattern().FindStringSubmatch(strings.ToUpper(text))
	// Without a T, an M would mean months, which the format does not have.
	if match == nil || !strings.ContainsAny(text, "0123456789") || match[4] != "" && !strings.ContainsAny(text, "TtHh") {
		return length{}, fmt.Errorf("%.30q is not a duration such as PT1H30M", text)
	}
	var n [5]int64
	for i, digits := range match[1:] {
		if digits != "" {
			n[i], _ = strconv.ParseInt(digits, 10, 64)
		}
	}
	return length{days: 7*n[0] + n[1], seconds: 3600*n[2] + 60*n[3] + n[4]}, nil
}

// period is a start with an end, a duration or neither.
type period struct {
	start, end  stamp
	duration    length
	hasDuration bool
}

func (p period) hasLength() bool { return p.hasDuration || p.end.form != absent }

func parsePeriod(text string, zone *zoneName) (p period, err error) {
	start, rest, isPeriod := strings.Cut(text, "/")
	if p.start, err = parseStamp(start, zone); err != nil || !isPeriod {
		return p, err
	}
	p.hasDuration = strings.ContainsAny(rest, "Pp")
	if p.hasDuration {
		p.duration, err = parseLength(strings.TrimSpace(rest))
	} else {
		p.end, err = parseStamp(rest, zone)
	}
	return p, err
}
