package host

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

// maxClasses bounds the classes of one week, in all of a host's timetables.
const maxClasses = 2000

// Class is one weekly start of a timetable.
type Class struct {
	Day time.Weekday
	// At is wall-clock time since midnight.
	At time.Duration
	// With has one resource for each of the service's needs.
	With []*Resource
	// It meets from First to Last, both included.
	First, Last timeline.Date
	// Line counts the lines of the timetable before the one that gave it.
	Line int
}

// Begins reports whether First is a date that the timetable names.
func (c *Class) Begins() bool { return c.First != -noBound }

// Ends reports whether Last is a date that the timetable names.
func (c *Class) Ends() bool { return c.Last != noBound }

// MeetsOn reports whether the timetable has the class on a date.
func (c *Class) MeetsOn(d timeline.Date) bool {
	return c.First <= d && d <= c.Last && d.Weekday() == c.Day
}

// Bounds writes the first and the last date on which the class may meet. One that it lacks is empty.
func (c *Class) Bounds() (from, until string) {
	if c.First != -noBound {
		from = c.First.String()
	}
	if c.Last != noBound {
		until = c.Last.String()
	}
	return from, until
}

// noBound is further from any real date than a timetable can name.
const noBound timeline.Date = 1 << 24

// writtenClass is a class with the line that gave it.
type writtenClass struct {
	Class
	service *Service
	line    *ClassFile
}

func (c *checker) timetable(f *ServiceFile, s *Service) {
	switch {
	case len(f.Timetable) == 0:
		return
	case s.Seats == 0:
		c.mistake(&f.Timetable, "only a class has a timetable; give its \"seats\", or use \"hours\" to say when this is offered")
	case f.Hours != nil:
		c.mistake(&f.Hours, "the timetable says when this class starts; remove this")
	case s.Length.Default > day || s.Length.Overnight:
		c.mistake(&f.Timetable, "a class with a timetable lasts at most a day, and does not run overnight")
	}
	c.def.timetabled = true
	index := -1
	for line := range each(c, &f.Timetable, maxClasses) {
		index++
		if !c.require(&line.Days) || !c.require(&line.At) {
			continue
		}
		days, wrong := parseDays(line.Days)
		if wrong != "" {
			c.mistake(&line.Days, "%s", wrong)
		}
		class := Class{Line: index, With: c.classWith(line, s), First: c.date(&line.From, -noBound), Last: c.date(&line.Until, noBound)}
		if class.Last < class.First {
			c.mistake(&line.Until, "this is before \"from\"")
		}
		slices.Sort(days)
		days = slices.Compact(days)
		for _, class.At = range c.classTimes(&line.At, days) {
			for _, class.Day = range days {
				if len(c.classes) == maxClasses {
					c.mistake(line, "the timetables may have at most %d classes a week", maxClasses)
					return
				}
				s.Timetable, c.classes = append(s.Timetable, class), append(c.classes, writtenClass{class, s, line})
			}
		}
	}
}

func (c *checker) date(text *string, otherwise timeline.Date) timeline.Date {
	if *text == "" {
		return otherwise
	}
	first, last, wrong := parseDates(*text)
	if wrong != "" || first != last {
		c.mistake(text, "%s is not a date; write the year first, like 2027-03-01", quote(*text))
		return otherwise
	}
	return first
}

func (c *checker) classTimes(text *string, days []time.Weekday) (times []time.Duration) {
	for _, item := range c.items(text, maxRangesPerDay) {
		clock, ok := parseClock(plain(item))
		// A class may lie outside the hours, so they would not show that "6:00" meant the evening.
		onlyOpenLater := func(d time.Weekday) bool { return !c.openAt(d, clock.at) && c.openAt(d, clock.at+12*time.Hour) }
		switch {
		case !ok || clock.at == day:
			c.mistake(text, "%s is not a time of day; write it like 09:00, 17:30 or 5:30pm", quote(item))
		case clock.vague && slices.ContainsFunc(days, onlyOpenLater):
			c.mistake(text, "%s could mean morning or evening; write it like 06:00, 18:00 or 6pm", quote(item))
		case !slices.Contains(times, clock.at):
			times = append(times, clock.at)
		}
	}
	return times
}

func (c *checker) openAt(d time.Weekday, at time.Duration) bool {
	return slices.ContainsFunc(c.def.Hours.Week[d], func(r timeline.Range) bool { return r.From <= at && at < r.To })
}

// classWith gives each need its resource: its only one, or else the first that the line names for it.
func (c *checker) classWith(line *ClassFile, s *Service) []*Resource {
	before := len(c.mistakes)
	named := c.resourcesNamed(&line.With, maxNeeds)
	if len(c.mistakes) > before {
		return nil
	}
	with := make([]*Resource, len(s.Needs))
	for i, need := range s.Needs {
		if len(need.AnyOf) == 1 {
			with[i] = need.AnyOf[0]
		}
	}
	for _, r := range named {
		for i := 0; i < len(with) && !slices.Contains(with, r); i++ {
			if with[i] == nil && slices.Contains(s.Needs[i].AnyOf, r) {
				with[i] = r
			}
		}
		if !slices.Contains(with, r) {
			c.mistake(&line.With, "none of this service's needs is left for %s; name one resource for each need that has a choice", quote(r.ID))
			return nil
		}
	}
	for i, r := range with {
		if r != nil {
			continue
		}
		if choices := s.Needs[i].AnyOf; len(choices) > 0 {
			c.mistake(&line.With, "say who or what this class is with, like \"with: %s\"; it takes one for each need that has a choice", choices[0].ID)
		}
		return nil
	}
	for _, a := range with {
		if slices.ContainsFunc(with, func(b *Resource) bool { return a.Location != "" && b.Location != "" && a.Location != b.Location }) {
			c.mistake(line, "the resources of this class are at different locations")
			return nil
		}
	}
	return with
}

// clashingClasses reports each line with a class that cannot meet beside an earlier one.
func (c *checker) clashingClasses() {
	reported := map[*ClassFile]bool{}
	for i := range c.classes {
		a := &c.classes[i]
		for j := 0; j < i && !reported[a.line]; j++ {
			if why := a.clash(&c.classes[j]); why != "" {
				c.mistake(a.line, "%s", why)
				reported[a.line] = true
			}
		}
	}
}

func (a *writtenClass) clash(b *writtenClass) string {
	// A class with its buffers spans at most three days, so only the nearest b can meet a.
	shift := timeline.Date((b.Day-a.Day+10)%7 - 3)
	apart := time.Duration(shift)*day + b.At - a.At
	if apart >= a.service.Length.Default+a.service.BufferAfter+b.service.BufferBefore ||
		-apart >= b.service.Length.Default+b.service.BufferAfter+a.service.BufferBefore {
		return ""
	}
	first, last := max(a.First, b.First-shift), min(a.Last, b.Last-shift)
	if first+timeline.Date((a.Day-first.Weekday()+7)%7) > last {
		return ""
	}
	when := fmt.Sprintf("%s at %s", b.Day, time.Time{}.Add(b.At).Format("15:04"))
	if a.service == b.service && apart == 0 {
		return fmt.Sprintf("%s is in the timetable twice on %s; a second class at one time needs a service of its own", a.service.Name, when)
	}
	for i, r := range a.With {
		for j, other := range b.With {
			shared := r == other && r.Units == 1 || slices.Contains(r.Overlaps, other)
			switch {
			case !shared || !anyOverlap(a.taken(i, 0), b.taken(j, apart)):
			case r == other:
				return fmt.Sprintf("this class needs %s at the same time as %s, on %s", r.Name, b.service.Name, when)
			default:
				return fmt.Sprintf("this class needs %s while %s has %s, on %s", r.Name, b.service.Name, other.Name, when)
			}
		}
	}
	return ""
}

// taken returns when a class that starts at some offset takes the resource of a need.
func (a *writtenClass) taken(need int, offset time.Duration) []timeline.Span {
	start := timeline.Instant(0).Add(offset)
	slot := timeline.Span{Start: start, End: start.Add(a.service.Length.Default)}
	parts := a.service.AppendParts(nil, a.service.Needs[need].During, slot)
	for i, part := range parts {
		parts[i] = a.service.Buffered(part, slot)
	}
	return parts
}

func anyOverlap(a, b []timeline.Span) bool {
	return slices.ContainsFunc(a, func(span timeline.Span) bool { return slices.ContainsFunc(b, span.Overlaps) })
}

// StaffAmong names those of some resources that are people: "Ana and Ben".
// The sign between two names needs no translating.
func (d *Definition) StaffAmong(ids []string) string {
	var names []string
	for _, id := range ids {
		if r := d.Resource(id); r != nil && r.Type == Staff && id != SelfResource {
			names = append(names, r.Name)
		}
	}
	return strings.Join(names, " & ")
}
