// Package numbers counts a host's bookings, and works out how full each resource
// was. It is pure: the definition, the bookings and the clock are all arguments.
package numbers

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Counts are of the bookings that start in some days.
type Counts struct {
	// Bookings are confirmed, completed or no-shows, and People are their parties.
	Bookings int `json:"bookings"`
	People   int `json:"people"`
	// Begun are those of the Bookings whose start has come, and NoShows are among them.
	Begun   int `json:"begun"`
	NoShows int `json:"no_shows"`
	// Cancelled includes CancelledLate.
	Cancelled     int `json:"cancelled"`
	CancelledLate int `json:"cancelled_late"`
	Waiting       int `json:"waiting"`
	// Lapsed were declined, or expired.
	Lapsed int `json:"lapsed"`
}

func (c *Counts) add(f *model.Figures, now timeline.Instant) {
	if f.Outcome.Booked() {
		c.Bookings++
		c.People += f.People
		if f.Start <= now {
			c.Begun++
		}
	}
	switch f.Outcome {
	case model.OutcomeKept:
	case model.OutcomeNoShow:
		c.NoShows++
	case model.OutcomeCancelled:
		c.Cancelled++
	case model.OutcomeCancelledLate:
		c.Cancelled++
		c.CancelledLate++
	case model.OutcomeWaiting:
		c.Waiting++
	case model.OutcomeLapsed:
		c.Lapsed++
	}
}

// Report is a period's numbers.
type Report struct {
	Period
	Total Counts
	Parts []Part
	Doors map[model.Door]*Counts
	// Resources are in the definition's order. Those that it no longer has come last.
	Resources []Fullness
	// CompleteFrom is the first day from which retention has erased no booking that went ahead.
	CompleteFrom timeline.Date
	// FullnessFrom is the first day that counts for how full a resource was.
	FullnessFrom timeline.Date
}

// Part is a day, a week or a month. The period's ends may cut it short.
type Part struct {
	First, Last timeline.Date
	Counts
}

// Counter takes a period's bookings one at a time, in any order.
type Counter struct {
	def    *host.Definition
	zone   timeline.Zone
	now    timeline.Instant
	report Report
	// partOf has the index of each day's part.
	partOf    []int
	resources map[string]*taken
	sessions  map[sessionKey]*session
	// firstBooked is the earliest day of a booking that went ahead or will.
	firstBooked timeline.Date
}

// NewCounter begins to count a period that has been checked.
func NewCounter(def *host.Definition, period Period, now time.Time) *Counter {
	c := &Counter{
		def: def, zone: timeline.In(def.Zone), now: timeline.Of(now), report: Report{Period: period, Doors: map[model.Door]*Counts{}},
		resources: map[string]*taken{}, sessions: map[sessionKey]*session{}, firstBooked: period.Last + 1,
	}
	for first := period.First; first <= period.Last; first = period.nextPart(first) {
		last := min(period.nextPart(first)-1, period.Last)
		for range last - first + 1 {
			c.partOf = append(c.partOf, len(c.report.Parts))
		}
		c.report.Parts = append(c.report.Parts, Part{First: first, Last: last})
	}
	return c
}

func (c *Counter) spanFrom(first timeline.Date) timeline.Span {
	return timeline.Span{Start: c.zone.At(first, 0), End: c.zone.At(c.report.Last+1, 0)}
}

// Reach is the time whose bookings and blocks may matter. Buffers reach into the period from outside it.
func (c *Counter) Reach() timeline.Span {
	span := c.spanFrom(c.report.First)
	return timeline.Span{Start: span.Start.Add(-model.LookBack), End: span.End.Add(model.LookBack)}
}

// Add counts a booking. One that starts outside the period may still take time in it.
func (c *Counter) Add(f *model.Figures) {
	date := c.zone.Date(f.Start)
	if f.Outcome.Booked() {
		c.firstBooked = min(c.firstBooked, date)
		c.takeTime(f)
	}
	if date < c.report.First || date > c.report.Last {
		return
	}
	c.report.Total.add(f, c.now)
	c.report.Parts[c.partOf[date-c.report.First]].add(f, c.now)
	door := c.report.Doors[f.Door]
	if door == nil {
		door = new(Counts)
		c.report.Doors[f.Door] = door
	}
	door.add(f, c.now)
	for i := range f.Uses {
		if f.Uses[i].Role == model.RoleMain {
			c.resource(f.Uses[i].Resource).counts.add(f, c.now)
		}
	}
}

// Report ends the count. The blocks are all those within Reach.
func (c *Counter) Report(blocks []*model.Block) Report {
	retention := c.def.Policies.RetentionPeriod
	for _, service := range c.def.Services {
		retention = min(retention, service.RetentionPeriod)
	}
	c.report.CompleteFrom = c.zone.Date(c.now.Add(-retention)) + 1
	// Days whose bookings have all been erased would otherwise count as empty.
	c.report.FullnessFrom = max(c.report.First, min(c.report.CompleteFrom, c.firstBooked))
	c.report.Resources = c.fullness(blocks)
	return c.report
}

// Percent rounds a share to the nearest whole percent. The whole must be above 0.
func Percent(part, whole int) int { return (200*part + whole) / (2 * whole) }
