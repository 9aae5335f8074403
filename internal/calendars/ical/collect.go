package ical

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/calendars/recur"
)

// The limits of one reading. The work allowed, in recur's steps, takes a few seconds at worst.
const (
	maxEvents      = 500_000
	maxOccurrences = 100_000
	maxStarts      = 250_000
	maxProblems    = 20
	workAllowed    = 100_000_000
	occurrenceCost = 4
	ruleCost       = 40

	// margin is more than any clock differs from UTC.
	margin = recur.Day
)

var (
	errEndless     = errors.New("its RRULE names a time that never comes, so the search for it would never end")
	errTooOften    = fmt.Errorf("its RRULE repeats more than %d times within the horizon", maxOccurrences)
	errTooMany     = fmt.Errorf("the calendar has more than %d busy times within the horizon", maxStarts)
	errTooMuchWork = errors.New("the calendar's RRULEs repeat too many times to be followed to their end")
)

// collector gathers spans and problems within the limits. Instants are Unix seconds.
type collector struct {
	from, to int64
	home     *clock
	utc      *clock
	budget   recur.Budget
	// ends holds the latest end for each start, so that repeats take no room.
	ends         map[int64]int64
	problems     []Problem
	problemCount int
	// err refuses the whole calendar.
	err error
}

func newCollector(options Options) *collector {
	return &collector{
		from: int64(options.Window.Start), to: int64(options.Window.End),
		home: newClock(options.Zone), utc: newClock(time.UTC),
		budget: workAllowed, ends: map[int64]int64{},
	}
}

// add records an occurrence of e that starts when the clock reads wall.
func (c *collector) add(e *event, on *clock, wall int64, lasts length) {
	if max(wall, wall+lasts.rough()) < c.from-margin || min(wall, wall+lasts.rough()) > c.to+margin {
		return
	}
	start := on.instant(wall)
	end := start + lasts.seconds
	if lasts.days != 0 {
		end = on.instant(wall+lasts.days*recur.Day) + lasts.seconds
	}
	start, end = min(start, end), max(start, end)
	if start == end || end <= c.from || start >= c.to {
		return
	}
	if known, ok := c.ends[start]; !ok || end > known {
		c.ends[start] = end
	}
	if len(c.ends) > maxStarts {
		c.refuse(e, errTooMany)
	}
}

// spend charges work done for e, and reports whether reading may go on.
func (c *collector) spend(e *event, steps int) bool {
	c.budget -= recur.Budget(steps)
	if c.budget < 0 {
		c.refuse(e, errTooMuchWork)
	}
	return c.err == nil
}

func (c *collector) refuse(e *event, cause error) {
	if c.err == nil {
		c.err = errors.New(c.problem(e, cause).String())
	}
}

func (c *collector) report(e *event) {
	if e.reported || !e.blocks() {
		return
	}
	e.reported = true
	c.problemCount++
	if c.problemCount <= maxProblems {
		c.problems = append(c.problems, c.problem(e, e.fault))
	}
}

func (c *collector) problem(e *event, cause error) Problem {
	p := Problem{Line: e.line, Cause: fmt.Sprintf("%.200s", cause)}
	if e.start.form != absent {
		p.Start = time.Unix(e.start.wall, 0).UTC().Format("2 Jan 2006 15:04")
	}
	if e.start.form == utc {
		p.Start += " UTC"
	}
	return p
}

// Busy returns everything read so far.
func (c *collector) Busy() Busy {
	// An event from year 1 to year 9999 is cut to dates that any store can hold.
	sane := timeline.Span{Start: 1, End: timeline.Instant(c.to + 36525*recur.Day)}
	var spans []timeline.Span
	for start, end := range c.ends {
		span := timeline.Span{Start: timeline.Instant(start), End: timeline.Instant(end)}
		spans = append(spans, span.Intersect(sane))
	}
	slices.SortStableFunc(c.problems, func(a, b Problem) int { return a.Line - b.Line })
	return Busy{Spans: timeline.Merge(spans), Problems: c.problems, ProblemCount: c.problemCount}
}
