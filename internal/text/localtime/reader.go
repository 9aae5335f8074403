package localtime

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Reader writes dates and times for someone who reads them at Now, in Zone.
type Reader struct {
	locale.Locale
	Zone *time.Location
	Now  time.Time
	// SayToday writes "today" in place of today's date, in Day and all that use it.
	SayToday bool
}

// StartOfWeek is the first day of a date's week.
func (r Reader) StartOfWeek(d timeline.Date) timeline.Date {
	return d - timeline.Date(d.Weekday()-r.Week()[0]+7)%7
}

// AddMonths is the first day of the month that is so many after a date's own.
func AddMonths(d timeline.Date, months int) timeline.Date {
	year, month, _ := utc(d).Date()
	return timeline.DateOf(time.Date(year, month+time.Month(months), 1, 0, 0, 0, 0, time.UTC))
}

func utc(d timeline.Date) time.Time { return time.Unix(int64(d)*24*60*60, 0).UTC() }

// DateOf is the date on which an instant falls for the reader.
func (r Reader) DateOf(t time.Time) timeline.Date { return timeline.DateOf(t.In(r.Zone)) }

// Today is the reader's date.
func (r Reader) Today() timeline.Date { return r.DateOf(r.Now) }

// Bounds is when a date begins and ends for the reader.
func (r Reader) Bounds(d timeline.Date) timeline.Span {
	zone := timeline.In(r.Zone)
	return zone.Day(d)
}

// City is what people call the reader's zone, such as "New York".
func (r Reader) City() string { return ZoneCity(r.Zone.String()) }

// Date writes a date in a style.
func (r Reader) Date(d timeline.Date, style locale.Style) string { return r.Format(utc(d), style) }

// Dates writes a run of days as a heading: "1 Mar – 7 Mar 2027".
func (r Reader) Dates(first, last timeline.Date) string {
	return r.Date(first, locale.DayShortMonth) + " – " + r.Date(last, locale.DayShortMonthYear)
}

// Day writes "Mon 1 Mar", and adds the year unless it is this one.
func (r Reader) Day(t time.Time) string {
	date := r.DateOf(t)
	switch {
	case r.SayToday && date == r.Today():
		return "today"
	case t.In(r.Zone).Year() != r.Now.In(r.Zone).Year():
		return r.Date(date, locale.ShortDateYear)
	}
	return r.Date(date, locale.ShortDate)
}

// Clock writes "14:30". On a day when clocks go back, some times come twice, so it adds the zone's letters.
func (r Reader) Clock(t time.Time) string {
	t = t.In(r.Zone)
	if r.Bounds(r.DateOf(t)).Duration() > 24*time.Hour {
		return r.Format(t, locale.Clock) + t.Format(" MST")
	}
	return r.Format(t, locale.Clock)
}

// TimeOfDay writes a time that is so long after midnight, as in opening hours.
func (r Reader) TimeOfDay(d time.Duration) string { return r.Format(time.Time{}.Add(d), locale.Clock) }

// Moment writes "Mon 1 Mar, 14:30", with the day as Day has it.
func (r Reader) Moment(t time.Time) string { return r.Day(t) + ", " + r.Clock(t) }

// MomentIn is Moment with the date in a given style.
func (r Reader) MomentIn(t time.Time, style locale.Style) string {
	return r.Date(r.DateOf(t), style) + ", " + r.Clock(t)
}

// Elsewhere writes an instant by another zone's clock, as "Mon 08:30 in Toronto".
// It is empty if that clock shows the same as the reader's.
func (r Reader) Elsewhere(t time.Time, zone *time.Location) string {
	_, here := t.In(r.Zone).Zone()
	if _, there := t.In(zone).Zone(); here == there {
		return ""
	}
	t = t.In(zone)
	return r.T("%s in %s", r.Weekday(t.Weekday())+" "+r.Format(t, locale.Clock), ZoneCity(zone.String()))
}

// Deadline writes an instant in full, with its zone's city. It drops the seconds, so a deadline is never shown later than it is.
func (r Reader) Deadline(t time.Time) string {
	return r.inCity(r.T("%s at %s", r.Date(r.DateOf(t), locale.FullDate), r.Clock(t)))
}

// FullSlot writes a slot in full, with its zone's city.
func (r Reader) FullSlot(s schcp.Slot) string {
	start := r.MomentIn(s.Start, locale.FullDate)
	switch {
	case s.OpenEnd:
		return r.T("%s, with no agreed end", r.inCity(start))
	case r.DateOf(s.Start) == r.DateOf(s.End):
		return r.inCity(r.T("%s to %s", start, r.Clock(s.End)))
	}
	return r.inCity(r.T("%s to %s", start, r.MomentIn(s.End, locale.FullDate)))
}

// CityTime names the reader's zone: "New York time".
func (r Reader) CityTime() string { return r.T("%s time", r.City()) }

func (r Reader) inCity(when string) string { return when + " (" + r.CityTime() + ")" }

// In is the same reader with another zone's clock.
func (r Reader) In(zone *time.Location) Reader {
	r.Zone = zone
	return r
}

// Slot writes "Mon 1 Mar, 14:30–15:00", or the days alone if it takes whole days.
func (r Reader) Slot(s schcp.Slot) string {
	if s.OpenEnd {
		return r.T("%s, open-ended", r.Moment(s.Start))
	}
	lastSecond := s.End.Add(-time.Second)
	first, last := r.DateOf(s.Start), r.DateOf(lastSecond)
	wholeDays := r.Bounds(first).Start == timeline.Of(s.Start) && r.Bounds(last).End == timeline.Of(s.End)
	switch {
	case wholeDays && first == last:
		return r.T("%s, all day", r.Day(s.Start))
	case wholeDays:
		return r.T("%s to %s", r.Day(s.Start), r.Day(lastSecond))
	case first == last:
		return r.Moment(s.Start) + "–" + r.Clock(s.End)
	}
	return r.T("%s to %s", r.Moment(s.Start), r.Moment(s.End))
}

// Span is Slot for a span.
func (r Reader) Span(s timeline.Span) string {
	return r.Slot(schcp.Slot{Start: s.Start.Time(), End: s.End.Time()})
}
