package timeline

import (
	"io/fs"
	"math"
	"strings"
	"sync"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// Date is a day of the calendar, in no zone, counted from 1 January 1970.
type Date int32

// DateOf returns the date that t shows in its own zone.
func DateOf(t time.Time) Date {
	_, offset := t.Zone()
	return dateOfWall(t.Unix() + int64(offset))
}

// ParseDate reads a date such as 2027-03-01.
func ParseDate(text string) (date Date, ok bool) {
	t, err := time.Parse(time.DateOnly, text)
	return DateOf(t), err == nil
}

func dateOfWall(wall int64) Date {
	if wall < 0 {
		wall -= secondsPerDay - 1
	}
	return Date(wall / secondsPerDay)
}

// Weekday returns the date's day of the week.
func (d Date) Weekday() time.Weekday { return time.Weekday((d%7 + 7 + Date(time.Thursday)) % 7) }

// String returns the date as 2006-01-02.
func (d Date) String() string { return Instant(int64(d) * secondsPerDay).Time().Format(time.DateOnly) }

// Zone converts between instants and local time. It remembers the last period
// between clock changes that it met, so one Zone serves one goroutine.
type Zone struct {
	location *time.Location
	period   Span
	offset   Instant
}

// In returns a Zone for location.
func In(location *time.Location) Zone { return Zone{location: location} }

func (z *Zone) offsetAt(i Instant) Instant {
	if !z.period.Contains(i) {
		t := i.In(z.location)
		_, offset := t.Zone()
		start, end := t.ZoneBounds()
		z.offset, z.period = Instant(offset), Span{Of(start), Of(end)}
		if end.IsZero() {
			z.period.End = math.MaxInt64
		}
	}
	return z.offset
}

// Date returns the local date at i.
func (z *Zone) Date(i Instant) Date { return dateOfWall(int64(i + z.offsetAt(i))) }

// TimeOfDay returns what clocks show at i, as time since midnight.
func (z *Zone) TimeOfDay(i Instant) time.Duration {
	return (i + z.offsetAt(i)).Sub(Instant(z.Date(i)) * secondsPerDay)
}

// At returns the instant at which clocks show a time of day on a date; a time of
// 24 hours or more lies on a later date. A skipped time moves forward by the
// gap, and a repeated one means the first. (time.Date promises neither.)
func (z *Zone) At(d Date, timeOfDay time.Duration) Instant {
	return z.resolve(Instant(int64(d) * secondsPerDay).Add(timeOfDay))
}

// Day returns the whole of a local date, which need not last 24 hours.
func (z *Zone) Day(d Date) Span { return Span{z.At(d, 0), z.At(d+1, 0)} }

// AddDays returns the same local time as i, a number of dates later.
func (z *Zone) AddDays(i Instant, days int) Instant {
	return z.resolve(i + z.offsetAt(i) + Instant(days)*secondsPerDay)
}

// resolve relies on offsets being under a day, and changes over two days apart.
func (z *Zone) resolve(wall Instant) Instant {
	before := z.offsetAt(wall - secondsPerDay)
	if z.offsetAt(wall-before) == before {
		return wall - before
	}
	if after := z.offset; z.offsetAt(wall-after) == after {
		return wall - after
	}
	return wall - before
}

// zones lets all share each zone's tables. Only names that the zone database has enter it.
var zones sync.Map

// LoadZone returns the zone with an IANA name, or nil. No name gives this machine's own zone.
func LoadZone(name string) *time.Location {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	// A name that is not a clean path could spell one zone in endless ways.
	if strings.EqualFold(name, "Local") || name == "localtime" || !fs.ValidPath(name) {
		return nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	zones.Store(name, zone)
	return zone
}
