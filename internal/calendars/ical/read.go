// Package ical reads iCalendar (RFC 5545) as busy time and writes bookings as
// iCalendar. Reading keeps times only: no title, place or guest is held.
package ical

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

// MaxBytes is the size of the largest calendar that is fetched.
const MaxBytes = 50 << 20

// ErrNotCalendar marks an answer that is something else, such as a login page.
var ErrNotCalendar = errors.New("this is not an iCalendar file")

// Options says how to read a calendar.
type Options struct {
	// Zone is where all-day and floating times lie.
	Zone *time.Location
	// Window is the time of interest. Spans that overlap it are kept whole.
	Window timeline.Span
	// Owners are the e-mail addresses whose "declined" frees an event.
	Owners []string
	// Ignore, if set, picks events by UID that block nothing.
	Ignore func(uid string) bool
}

// Busy is what was read.
type Busy struct {
	// Spans are in order, and neither overlap nor touch.
	Spans []timeline.Span
	// Problems are the first few events that were not fully understood, out of
	// ProblemCount. What could be made out of each is among the Spans.
	Problems     []Problem
	ProblemCount int
}

// Problem tells the owner how to find an event, without its title.
type Problem struct {
	Line int `json:"line"`
	// Start is in words, as the event's own clock shows it.
	Start string `json:"start,omitzero"`
	Cause string `json:"cause"`
}

func (p Problem) String() string {
	if p.Start == "" {
		return fmt.Sprintf("the event at line %d: %s", p.Line, p.Cause)
	}
	return fmt.Sprintf("the event at line %d, starting %s: %s", p.Line, p.Start, p.Cause)
}

// Read reads one file.
func Read(in io.Reader, options Options) (Busy, error) {
	r := NewReader(options)
	if err := r.Add(in); err != nil {
		return Busy{}, err
	}
	return r.Busy(), nil
}

// Reader gathers the busy time of several files under one set of limits.
type Reader struct {
	options Options
	clocks  map[string]*clock
	*collector
}

// NewReader returns a Reader that has read nothing.
func NewReader(options Options) *Reader {
	return &Reader{options: options, clocks: map[string]*clock{}, collector: newCollector(options)}
}

// Add reads a file line by line. After an error the Reader is of no more use.
func (r *Reader) Add(in io.Reader) error {
	lines := ics.NewCalendarStream(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	var open *calendar
	for found := false; ; {
		content, number, err := lines.ReadLine()
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return errors.Unwrap(err)
		case content == nil && open != nil:
			return errors.New("the calendar is cut off: it ends before END:VCALENDAR")
		case content == nil && !found:
			return fmt.Errorf("%w: it has no BEGIN:VCALENDAR", ErrNotCalendar)
		case content == nil:
			return nil
		}
		p := parseProperty(string(*content), number)
		switch {
		case !found && strings.HasPrefix(p.name, "<"):
			return fmt.Errorf("%w: it is a web page, perhaps one that asks for a login", ErrNotCalendar)
		case !found && strings.HasPrefix(p.value, "VCALENDAR\r"):
			return errors.New("the calendar's lines end in a carriage return alone; iCalendar needs a line feed too")
		case open == nil:
			// Events that stray past the end of a calendar still block.
			if p.is("BEGIN", "VCALENDAR") || found && p.name == "BEGIN" {
				open, found = newCalendar(r), true
				open.take(p)
			}
		case len(open.events) > maxEvents:
			return fmt.Errorf("the calendar has more than %d events", maxEvents)
		case p.is("END", "VCALENDAR"):
			if err := open.finish(); err != nil {
				return err
			}
			open = nil
		default:
			open.take(p)
		}
	}
}

// calendar is a VCALENDAR being read. Its events wait until it ends, because a
// zone, or a change to a series, may come after them.
type calendar struct {
	*Reader
	name      string
	cancelled bool
	zoneNames map[string]*zoneName
	events    []*event

	// The component that is open: at most one of these three.
	event    *event
	zone     *zoneDefinition
	freeBusy bool
	// inner names a component within that one, such as an alarm.
	inner string
}

func newCalendar(r *Reader) *calendar {
	return &calendar{Reader: r, zoneNames: map[string]*zoneName{}}
}

func (c *calendar) take(p property) {
	switch {
	case p.name == "BEGIN":
		c.begin(strings.ToUpper(p.value), p.line)
	case p.name == "END" && c.inner != "" && strings.EqualFold(p.value, c.inner):
		c.inner = ""
	case p.is("END", "VEVENT") || p.is("END", "VTIMEZONE") || p.is("END", "VFREEBUSY"):
		c.closeComponent()
	case c.zone != nil && p.name == "TZID":
		c.zoneNamed(p.value).definition = c.zone
	case c.zone != nil:
		c.zone.take(p)
	case c.inner != "":
	case c.event != nil:
		c.takeEventProperty(p)
	case c.freeBusy && p.name == "FREEBUSY":
		c.takeFreeBusy(p)
	case p.name == "X-WR-CALNAME":
		c.name = p.value
	case p.is("METHOD", "CANCEL"):
		c.cancelled = true
	case p.name == "DTSTART" && !c.freeBusy:
		// The line that begins this event is damaged or lost.
		c.begin("VEVENT", p.line)
		c.takeEventProperty(p)
	}
}

func (c *calendar) begin(component string, line int) {
	switch component {
	case "VCALENDAR":
	case "VEVENT":
		c.closeComponent()
		c.event = &event{line: line}
		c.events = append(c.events, c.event)
	case "VTIMEZONE":
		c.closeComponent()
		c.zone = &zoneDefinition{}
	case "VFREEBUSY":
		c.closeComponent()
		c.freeBusy = true
	case "STANDARD", "DAYLIGHT":
		if c.zone != nil {
			c.zone.observances = append(c.zone.observances, observance{})
		}
	default:
		// A note whose lines were not folded may say "Begin: at ten".
		isComponent := strings.HasPrefix(component, "V") || strings.HasPrefix(component, "X-") || component == "PARTICIPANT"
		if c.inner == "" && isComponent && !strings.Contains(component, " ") {
			c.inner = component
		}
	}
}

func (c *calendar) closeComponent() {
	c.event, c.zone, c.freeBusy, c.inner = nil, nil, false, ""
}
