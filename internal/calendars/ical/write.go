package ical

import (
	"bytes"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	ics "github.com/arran4/golang-ical"
)

// Method says what a mailed calendar asks of its reader (RFC 5546).
type Method string

// The methods. Feeds and CalDAV take NoMethod.
const (
	NoMethod Method = ""
	Request  Method = "REQUEST"
	Cancel   Method = "CANCEL"
	// Publish is the only one that may carry several bookings.
	Publish Method = "PUBLISH"
)

// Status is how firm an event is.
type Status string

// The statuses.
const (
	Tentative Status = "TENTATIVE"
	Confirmed Status = "CONFIRMED"
	Cancelled Status = "CANCELLED"
)

// Calendar is a file to write. Any text is safe in any of its fields.
type Calendar struct {
	// Name titles a feed, and marks the file as one to fetch again.
	Name   string
	Method Method
	Events []Event
}

// Event is one booking.
type Event struct {
	// UID stays the same, and Sequence rises, as a booking changes.
	UID      string
	Sequence int
	// Changed is when the booking last changed.
	Changed    time.Time
	Start, End time.Time
	Status     Status

	Summary, Description, Location, URL string

	// A mailed invitation needs both; feeds and CalDAV must have neither, or the
	// calendar's server would send mail of its own.
	Organizer, Attendee Person
}

// Person is a party to an invitation.
type Person struct{ Name, Email string }

// UID names a booking at the host with the given origin, wherever it is written.
func UID(origin, bookingID string) string {
	return "pencil-" + bookingID + "@" + authority(origin)
}

// BookingID returns the booking that a UID names, if it is one of that host's.
// Another Pencil host's booking is an outside event like any other.
func BookingID(origin, uid string) (id string, ok bool) {
	rest, ours := strings.CutPrefix(uid, "pencil-")
	id, thisHost := strings.CutSuffix(rest, "@"+authority(origin))
	return id, ours && thisHost
}

func authority(origin string) string {
	_, host, _ := strings.Cut(origin, "://")
	return strings.TrimSuffix(host, "/")
}

// ContentType is the media type to send the calendar under.
func (c Calendar) ContentType() string {
	if c.Method == NoMethod {
		return "text/calendar; charset=utf-8"
	}
	return "text/calendar; charset=utf-8; method=" + string(c.Method)
}

// Bytes returns the file. Times are in UTC, which every reader understands.
func (c Calendar) Bytes() []byte {
	var w writer
	w.line("BEGIN", "VCALENDAR")
	w.line("VERSION", "2.0")
	w.line("PRODID", "-//Pencil//Pencil//EN")
	w.line("METHOD", string(c.Method))
	if c.Name != "" {
		w.text("X-WR-CALNAME", c.Name)
		w.line("REFRESH-INTERVAL;VALUE=DURATION", "PT15M")
		w.line("X-PUBLISHED-TTL", "PT15M")
	}
	for _, e := range c.Events {
		w.event(e)
	}
	w.line("END", "VCALENDAR")
	return w.Bytes()
}

// writer is ours because the library escapes parameters with backslashes, which
// the format does not have: a name with a semicolon would become parameters.
type writer struct{ bytes.Buffer }

func (w *writer) event(e Event) {
	const layout = "20060102T150405Z"
	w.line("BEGIN", "VEVENT")
	w.text("UID", e.UID)
	w.line("SEQUENCE", strconv.Itoa(e.Sequence))
	w.line("DTSTAMP", e.Changed.UTC().Format(layout))
	w.line("DTSTART", e.Start.UTC().Format(layout))
	w.line("DTEND", e.End.UTC().Format(layout))
	w.line("STATUS", string(e.Status))
	w.text("SUMMARY", e.Summary)
	w.text("DESCRIPTION", e.Description)
	w.text("LOCATION", e.Location)
	w.line("URL", e.URL)
	w.person("ORGANIZER", e.Organizer)
	w.person("ATTENDEE;ROLE=REQ-PARTICIPANT;PARTSTAT=ACCEPTED;RSVP=FALSE", e.Attendee)
	w.line("END", "VEVENT")
}

var (
	lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")
	// parameterEscapes are those of RFC 6868.
	parameterEscapes = strings.NewReplacer("^", "^^", `"`, "^'", "\n", " ", `\`, "/")
)

func (w *writer) text(name, value string) { w.line(name, ics.ToText(lineBreaks.Replace(value))) }

func (w *writer) person(name string, p Person) {
	if p.Email == "" {
		return
	}
	if p.Name != "" {
		name += `;CN="` + parameterEscapes.Replace(lineBreaks.Replace(p.Name)) + `"`
	}
	w.line(name, "mailto:"+url.PathEscape(p.Email))
}

// line writes a property unless it is empty: folded at 75 bytes, between
// characters, and without control characters.
func (w *writer) line(name, value string) {
	if value == "" {
		return
	}
	rest := strings.Map(printable, name+":"+value)
	for room := 75; len(rest) > room; room = 74 {
		for !utf8.RuneStart(rest[room]) {
			room--
		}
		w.WriteString(rest[:room])
		w.WriteString("\r\n ")
		rest = rest[room:]
	}
	w.WriteString(rest)
	w.WriteString("\r\n")
}

func printable(r rune) rune {
	if unicode.IsControl(r) && r != '\t' {
		return -1
	}
	return r
}
