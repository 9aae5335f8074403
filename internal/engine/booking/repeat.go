package booking

import (
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// MaxWeeksApart is the most weeks between one date of a repeat and the next.
const MaxWeeksApart = 4

// Repeat asks for a booking again on later dates, at the same local time. The zero Repeat asks for none.
type Repeat struct {
	// Times counts the dates, with the first and with those that are skipped.
	Times int
	// Weeks is how far they are apart.
	Weeks int
	// Skip has the starts of the later dates that are left out.
	Skip []time.Time
}

// Occurrence is one of a repeat's later dates: what it would be booked as, or why it cannot be.
type Occurrence struct {
	Start   time.Time
	Deal    model.Deal
	Refusal *schcp.Refusal
}

// Later returns the starts that follow the first, but for those that are skipped.
func (r Repeat) Later(door model.Door, def *host.Definition, service *host.Service, first time.Time) (starts []time.Time, err error) {
	most := service.Repeats
	if door == model.DoorDesk {
		most = host.MaxRepeats
	}
	switch {
	case r.Times == 0 || r.Times == 1:
		return nil, nil
	case most == 1:
		return nil, Invalid("repeat", "%s is booked one time at once", service.Name)
	case r.Times < 0 || r.Times > most:
		return nil, Invalid("repeat", "%s can be booked up to %d times at once", service.Name, most)
	case r.Weeks < 1 || r.Weeks > MaxWeeksApart:
		return nil, Invalid("every", "a booking repeats every 1 to %d weeks", MaxWeeksApart)
	}
	zone := timeline.In(def.Zone)
	for n := 1; n < r.Times; n++ {
		start := zone.AddDays(timeline.Of(first), 7*r.Weeks*n).Time()
		if !slices.ContainsFunc(r.Skip, start.Equal) {
			starts = append(starts, start)
		}
	}
	return starts, nil
}

// Again asks for a deal at another start: at its price and length, and with its resources where they are free.
func Again(def *host.Definition, deal model.Deal, start time.Time) availability.Request {
	request := availability.Request{
		Service: deal.Service, Start: timeline.Of(start), Location: deal.Location, PartySize: deal.PartySize, Addons: deal.Addons,
		Prefer: deal.Resources(), Agreed: availability.Agreed{LevelOf: LevelOf(def, deal)},
	}
	if deal.Chosen {
		request.Resource = deal.Resource
	}
	if !deal.OpenEnd {
		request.Agreed.Length = LengthOf(def, deal.Terms, deal.Addons)
	}
	return request
}

// LengthOf returns the length of some terms without the time of some add-ons, as a query names it.
func LengthOf(def *host.Definition, terms model.Terms, addons []string) time.Duration {
	span := terms.Span()
	return availability.Request{Service: terms.Service, Start: span.Start, End: span.End, Addons: addons}.Length(def)
}

// OnDate has a refusal name the date of a repeat that it is about.
func OnDate(err error, def *host.Definition, start time.Time) error {
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok {
		refusal.Detail = "on " + def.InZone(start).Format("Monday 2 January") + ", " + refusal.Detail
		refusal.Wording.On, refusal.Alternatives = start, nil
	}
	return err
}
