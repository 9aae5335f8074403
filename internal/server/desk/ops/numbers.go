package ops

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/numbers"
)

// usualPeriod is how many days are counted if no first day is named.
const usualPeriod = 30

// Numbers counts the days from one date to another. The last is today by default.
func (d *Desk) Numbers(ctx context.Context, from, to string, weekStart time.Weekday) (deskapi.Numbers, error) {
	last, err := dateOr("to", to, timeline.DateOf(d.Now))
	if err != nil {
		return deskapi.Numbers{}, err
	}
	first, err := dateOr("from", from, last-usualPeriod+1)
	if err != nil {
		return deskapi.Numbers{}, err
	}
	report, err := d.Records.Numbers(ctx, numbers.Period{First: first, Last: last, WeekStart: weekStart})
	if err != nil {
		return deskapi.Numbers{}, err
	}
	out := deskapi.Numbers{
		From: first.String(), To: last.String(), Total: report.Total, Step: report.Step(), Resources: each(report.Resources, d.resourceNumbers),
		Parts: each(report.Parts, func(p numbers.Part) deskapi.PartNumbers {
			return deskapi.PartNumbers{From: p.First.String(), To: p.Last.String(), Counts: p.Counts}
		}),
	}
	if report.CompleteFrom > first {
		out.CompleteFrom = report.CompleteFrom.String()
	}
	if report.FullnessFrom > first {
		out.FullnessFrom = report.FullnessFrom.String()
	}
	for door, counts := range report.Doors {
		out.Doors = append(out.Doors, deskapi.DoorNumbers{Door: door, Counts: *counts})
	}
	slices.SortFunc(out.Doors, func(a, b deskapi.DoorNumbers) int {
		return cmp.Or(cmp.Compare(b.Bookings, a.Bookings), cmp.Compare(a.Door, b.Door))
	})
	return out, nil
}

// dateOr takes only a whole date. Elsewhere "1 March" means the next one, and here it would seldom be meant so.
func dateOr(field, text string, otherwise timeline.Date) (timeline.Date, error) {
	if text == "" {
		return otherwise, nil
	}
	date, ok := timeline.ParseDate(text)
	if !ok {
		return 0, booking.Invalid(field, "%s must be a date with its year, like 2027-03-01", field)
	}
	return date, nil
}

func (d *Desk) resourceNumbers(f numbers.Fullness) deskapi.ResourceNumbers {
	out := deskapi.ResourceNumbers{
		ID: f.Resource, Name: d.resource(f.Resource).Name, Removed: true, Counts: f.Counts,
		BookedMinutes: int(f.Booked / time.Minute), AvailableMinutes: int(f.Available / time.Minute), Seats: f.Seats, SeatsBooked: f.SeatsBooked,
	}
	if resource := d.Host.Resource(f.Resource); resource != nil {
		out.Type, out.Removed = resource.Type, false
	}
	if out.AvailableMinutes > 0 {
		out.PercentFull = new(numbers.Percent(out.BookedMinutes, out.AvailableMinutes))
	}
	return out
}
