package schcp_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

const weekdayShop = `
name: The Shop
timezone: UTC
hours: {mon-fri: ["09:00-11:00"]}
policies: {retention: P30D}
resources: [{id: ana, name: Ana, hours: {mon-tue: ["09:00-11:00"]}}, {id: ben, name: Ben}]
services:
  - {id: cut, name: Cut, duration: {min: 1h, max: 3h, step: 1h}, step: 1h, notice: 2d, horizon: 14d, needs: [{any_of: [ana, ben], selectable: true}]}
`

func TestFullAndClosedAreDifferentAnswers(t *testing.T) {
	w := newWorld(t, weekdayShop)
	for _, hour := range []float64{9, 10} {
		w.guest().book(at(3, hour))
	}
	must.Value(w.desk().Block(ctx, engine.TimeOff{Start: at(4, 0), End: at(5, 0)}))(t)
	for name, c := range map[string]struct {
		from, to time.Time
		resource string
		hours    time.Duration
		refusal  schcp.Reason
	}{
		"fully booked":           {from: at(3, 0), to: at(4, 0)},
		"time off":               {from: at(4, 0), to: at(5, 0)},
		"a full day and a shut":  {from: at(4, 0), to: at(6, 0)},
		"a Saturday":             {from: at(5, 0), to: at(6, 0), refusal: schcp.ReasonClosed},
		"an evening":             {from: at(3, 17), to: at(3, 21), refusal: schcp.ReasonClosed},
		"Ana's day off":          {from: at(3, 0), to: at(4, 0), resource: "ana", refusal: schcp.ReasonClosed},
		"longer than a day open": {from: at(3, 0), to: at(4, 0), hours: 3, refusal: schcp.ReasonClosed},
		"within the notice":      {from: at(1, 0), to: at(2, 0), refusal: schcp.ReasonTooSoon},
		"opening past a horizon": {from: at(14, 0), to: at(15, 0), refusal: schcp.ReasonTooFar},
	} {
		t.Run(name, func(t *testing.T) {
			host, length := w.guest().standing(), schcp.Duration(c.hours*time.Hour)
			query := schcp.AvailabilityRequest{Service: "cut", From: c.from, To: c.to, Resource: c.resource, Duration: length}
			open, known, err := host.IsOpen(ctx, query)
			must.OK(t, err)
			equal(t, "known", known, true)
			equal(t, "open", open, c.refusal == "")
			// Asked second, so that a cached page of the other question would show.
			equal(t, "the free slots", len(must.Value(host.Slots(ctx, query))(t)), 0)
			_, err = host.JoinWaitlist(ctx, schcp.WaitlistRequest{Service: "cut", From: c.from, To: c.to, Resource: c.resource, Duration: length})
			if c.refusal == "" {
				must.OK(t, err)
			} else {
				refused(t, err, c.refusal)
			}
		})
	}
}

func TestOpeningsAreUnknownOutsideAMandatesWindow(t *testing.T) {
	host := newWorld(t, instant).guest().within(schcp.Constraints{Window: &schcp.Window{From: at(1, 0), To: at(2, 0)}})
	_, known, err := host.IsOpen(ctx, schcp.AvailabilityRequest{Service: "cut", From: at(3, 0), To: at(4, 0)})
	must.OK(t, err)
	equal(t, "known", known, false)
}

func TestAPersonsCalendarDoesNotTellBusyFromAway(t *testing.T) {
	owner := schcp.NewKey()
	g := newWorld(t, `
name: Priya
kind: person
timezone: UTC
owner: `+schcp.Principal(owner.Public())+`
hours: {daily: "09:00-17:00"}
policies: {retention: P30D}
`).guestWith(owner)
	query := schcp.AvailabilityRequest{Service: g.bare.Services[0].ID, From: at(1, 0), To: at(2, 0)}
	_, known, err := g.standing().IsOpen(ctx, query)
	must.OK(t, err)
	equal(t, "known", known, false)
	query.IncludeTaken = true
	equal(t, "the field", refused(t, fails(g.standing().Slots(ctx, query)), schcp.ReasonMalformed).Details.Field, "include_taken")
}
