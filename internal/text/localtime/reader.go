package localtime

import (
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Reader writes dates and times for someone who reads them at Now, in Zone.
type Reader struct {
	Zone *time.Location
	Now  time.Time
	// SayToday writes "today" in place of today's date, in Day and all that use it.
	SayToday bool
}

// Style says which parts of a date are written.
type Style string

// The styles.
const (
	FullDate      Style = "Monday 2 January 2006"
	LongDate      Style = "Monday 2 January"
	ShortDate     Style = "Mon 2 Jan"
	ShortDateYear Style = "Mon 2 Jan 2006"
	DayMonth      Style = "2 January"
	WeekdayDay    Style = "Mon 2"
	DayOnly       Style = "2"
	MonthYear     Style = "January 2006"
	Month         Style = "January"
	ShortMonth    Style = "Jan"
)

// Week lists the weekdays in the order in which pages show them.
var Week = [7]time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday, time.Saturday, time.Sunday}

// StartOfWeek is the first day of a date's week.
func StartOfWeek(d timeline.Date) timeline.Date { return d - timeline.Date(d.Weekday()-Week[0]+7)%7 }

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
func (r Reader) Date(d timeline.Date, style Style) string { return utc(d).Format(string(style)) }

// Weekday writes "Mon".
func (r Reader) Weekday(day time.Weekday) string { return day.String()[:3] }

// Dates writes a run of days as a heading: "1 Mar – 7 Mar 2027".
func (r Reader) Dates(first, last timeline.Date) string {
	return r.Date(first, "2 Jan") + " – " + r.Date(last, "2 Jan 2006")
}

// Day writes "Mon 1 Mar", and adds the year unless it is this one.
func (r Reader) Day(t time.Time) string {
	date := r.DateOf(t)
	switch {
	case r.SayToday && date == r.Today():
		return "today"
	case t.In(r.Zone).Year() != r.Now.In(r.Zone).Year():
		return r.Date(date, ShortDateYear)
	}
	return r.Date(date, ShortDate)
}

// Clock writes "14:30". On a day when clocks go back, some times come twice, so it adds the zone's letters.
func (r Reader) Clock(t time.Time) string {
	if r.Bounds(r.DateOf(t)).Duration() > 24*time.Hour {
		return t.In(r.Zone).Format("15:04 MST")
	}
	return t.In(r.Zone).Format("15:04")
}

// TimeOfDay writes a time that is so long after midnight, as in opening hours.
func (r Reader) TimeOfDay(d time.Duration) string { return time.Time{}.Add(d).Format("15:04") }

// Moment writes "Mon 1 Mar, 14:30", with the day as Day has it.
func (r Reader) Moment(t time.Time) string { return r.Day(t) + ", " + r.Clock(t) }

// MomentIn is Moment with the date in a given style.
func (r Reader) MomentIn(t time.Time, style Style) string {
	return r.Date(r.DateOf(t), style) + ", " + r.Clock(t)
}

// Elsewhere writes an instant by another zone's clock, as "Mon 08:30 in Toronto".
// It is empty if that clock shows the same as the reader's.
func (r Reader) Elsewhere(t time.Time, zone *time.Location) string {
	_, here := t.In(r.Zone).Zone()
	if _, there := t.In(zone).Zone(); here == there {
		return ""
	}
	return t.In(zone).Format("Mon 15:04") + " in " + ZoneCity(zone.String())
}

// Deadline writes an instant in full, with its zone's city, as [At] does.
func (r Reader) Deadline(t time.Time) string { return At(t, r.Zone.String()) }

// Slot writes "Mon 1 Mar, 14:30–15:00", or the days alone if it takes whole days.
func (r Reader) Slot(s schcp.Slot) string {
	if s.OpenEnd {
		return r.Moment(s.Start) + ", open-ended"
	}
	lastSecond := s.End.Add(-time.Second)
	first, last := r.DateOf(s.Start), r.DateOf(lastSecond)
	wholeDays := r.Bounds(first).Start == timeline.Of(s.Start) && r.Bounds(last).End == timeline.Of(s.End)
	switch {
	case wholeDays && first == last:
		return r.Day(s.Start) + ", all day"
	case wholeDays:
		return r.Day(s.Start) + " to " + r.Day(lastSecond)
	case first == last:
		return r.Moment(s.Start) + "–" + r.Clock(s.End)
	}
	return r.Moment(s.Start) + " to " + r.Moment(s.End)
}

// Span is Slot for a span.
func (r Reader) Span(s timeline.Span) string {
	return r.Slot(schcp.Slot{Start: s.Start.Time(), End: s.End.Time()})
}

// Duration writes a length of time for a guest: "45 min", "1 h 30 min" or "2 days".
func (r Reader) Duration(d time.Duration) string {
	const day = 24 * time.Hour
	hours, minutes := int(d/time.Hour), int(d%time.Hour/time.Minute)
	switch {
	case d%day == 0:
		return plural.Count(int(d/day), "day", "days")
	case hours == 0:
		return fmt.Sprintf("%d min", minutes)
	case minutes == 0:
		return plural.Count(hours, "hour", "hours")
	}
	return fmt.Sprintf("%d h %d min", hours, minutes)
}
