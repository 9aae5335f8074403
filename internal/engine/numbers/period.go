package numbers

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/text/localtime"
)

// Period is a run of whole days on the host's clock.
type Period struct {
	First, Last timeline.Date
	// WeekStart is the day on which the reader's week begins.
	WeekStart time.Weekday
}

// Step is the length of the parts into which a period is cut.
type Step string

// The steps.
const (
	Day   Step = "day"
	Week  Step = "week"
	Month Step = "month"
)

func (p Period) days() int { return int(p.Last-p.First) + 1 }

// Check refuses a period that is reversed or too long.
func (p Period) Check() error {
	const longest = 3*365 + 1
	switch {
	case p.Last < p.First:
		return booking.Invalid("to", "the last day must not be before the first")
	case p.days() > longest:
		return booking.Invalid("to", "a period may last three years at most")
	}
	return nil
}

// Step gives a period at most about three dozen parts.
func (p Period) Step() Step {
	switch {
	case p.days() <= 35:
		return Day
	case p.days() <= 26*7:
		return Week
	}
	return Month
}

// nextPart is the day on which the part after a date's begins.
func (p Period) nextPart(date timeline.Date) timeline.Date {
	switch p.Step() {
	case Day:
		return date + 1
	case Week:
		return date + 7 - timeline.Date(date.Weekday()-p.WeekStart+7)%7
	default:
		return localtime.AddMonths(date, 1)
	}
}
