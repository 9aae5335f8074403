package availability_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

type (
	instant = timeline.Instant
	span    = timeline.Span
)

var monday = at("2028-06-05T00:00:00Z")

func at(text string) instant {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return timeline.Of(t)
}

// hour returns a time counted from the start of monday.
func hour(h float64) instant { return monday + instant(h*3600) }

func define(t testing.TB, text string) *host.Definition {
	t.Helper()
	if !strings.Contains(text, "timezone:") {
		text += "\ntimezone: UTC"
	}
	def, err := host.Parse([]byte("url: http://localhost\nname: Shop\npolicies: {retention: P1D}\n" + text))
	if err != nil {
		t.Fatal(err)
	}
	return def
}

func list(t testing.TB, c *availability.Calendar, def *host.Definition, q availability.Query, now instant) (all []availability.Slot) {
	t.Helper()
	slots, err := c.Slots(def, q, now)
	if err != nil {
		t.Fatal(err)
	}
	for slot := range slots {
		slot.Choices = slices.Clone(slot.Choices)
		all = append(all, slot)
	}
	return all
}

func TestSharedCases(t *testing.T) {
	for _, c := range testenv.Cases(t) {
		if c.BusyICS != "" {
			continue
		}
		query := availability.Query{Service: "s", From: timeline.Of(c.From), To: timeline.Of(c.To)}
		var starts []time.Time
		for _, slot := range list(t, availability.New(nil), define(t, c.HostKeys()), query, query.From) {
			starts = append(starts, slot.Start.Time())
		}
		c.Check(t, starts)
	}
}

// desk books one request after another, at the start of monday.
type desk struct {
	*testing.T
	def      *host.Definition
	calendar *availability.Calendar
	booked   []availability.Booked
}

func newDesk(t *testing.T, text string) *desk {
	return &desk{T: t, def: define(t, "hours: {mon-fri: 09:00-17:00}\n"+text), calendar: availability.New(nil)}
}

// want books r, for service s unless it says otherwise, and expects the resources
// given or the reason refused. Bookings are owned by b0, b1 and so on.
func (d *desk) want(outcome string, r availability.Request) availability.Placement {
	d.Helper()
	r.Service = cmp.Or(r.Service, "s")
	p, err := d.calendar.Fit(d.def, r, monday)
	var got []string
	for i := range p.Uses {
		p.Uses[i].Owner = fmt.Sprint("b", len(d.booked))
		got = append(got, p.Uses[i].Resource)
	}
	if refusal, ok := errors.AsType[*availability.Refusal](err); ok {
		got = []string{string(refusal.Reason)}
	} else {
		d.calendar = d.calendar.With(nil, p.Uses)
		d.booked = append(d.booked, availability.Booked{Service: r.Service, Slot: p.Slot, PartySize: p.PartySize, Uses: p.Uses})
	}
	if strings.Join(got, " ") != outcome {
		d.Errorf("got %v (%v), want %s", got, err, outcome)
	}
	return p
}

type ask = availability.Request

func TestReasons(t *testing.T) {
	d := newDesk(t, "services: [{id: s, duration: 1h, step: 30m, notice: 10h, horizon: 34h, buffer_after: 30m}]")
	d.want("too_soon", ask{Start: hour(9.5)})
	d.want("host", ask{Start: hour(10)})
	d.want("taken", ask{Start: hour(11)})
	d.want("closed", ask{Start: hour(12.25)})
	d.want("closed", ask{Start: hour(16.5)})
	d.want("host", ask{Start: hour(16)})
	d.want("host", ask{Start: hour(34)})
	d.want("too_far", ask{Start: hour(36)})
	d.want("invalid_length", ask{Start: hour(13), End: hour(13.5)})
	d.want("invalid_length", ask{Start: hour(13), End: hour(13)})
	d.want("invalid_party", ask{Start: hour(13), PartySize: 2})
	d.want("invalid_party", ask{Start: hour(13), PartySize: -1})
	d.want("invalid_resource", ask{Start: hour(13), Resource: "host"})
	d.want("invalid_service", ask{Service: "x", Start: hour(13)})
	d.want("host", ask{Start: hour(3.1), OutsideHours: true})
	d.want("taken", ask{Start: hour(17.25), OutsideHours: true})
	d.want("host", ask{Start: hour(10.5), Ignore: []string{"b0"}})
}

func TestALaterEndNeedsNoNotice(t *testing.T) {
	d := newDesk(t, "services: [{id: s, duration: {min: 1h, max: 9h}, notice: 1d}]")
	d.want("host", ask{Start: hour(9.1), OutsideHours: true})
	d.want("closed", ask{Start: hour(9.1), End: hour(9.1).Add(8 * time.Hour), SameStart: true, Ignore: []string{"b0"}})
	d.want("host", ask{Start: hour(9.1), End: hour(9.1).Add(2 * time.Hour), SameStart: true, Ignore: []string{"b0"}})
}

func TestBookingsAreSpread(t *testing.T) {
	d := newDesk(t, "resources: [{id: a}, {id: b}, {id: c}]\nservices: [{id: s, duration: 1h, needs: [{any_of: [a, b, c], selectable: true}]}]")
	d.want("a", ask{Start: hour(9)})
	d.want("b", ask{Start: hour(11)})
	d.want("c", ask{Start: hour(33)})
	d.want("c", ask{Start: hour(13)})
	d.want("a", ask{Start: hour(57)})
	d.want("b", ask{Start: hour(81)})
	d.want("c", ask{Start: hour(15), Prefer: []string{"c"}})
	d.want("a", ask{Start: hour(15), Prefer: []string{"c"}})
	d.want("taken", ask{Start: hour(15), Resource: "c"})
}

func TestOnlyBookingsCountTowardsAFairShare(t *testing.T) {
	d := newDesk(t, "resources: [{id: a}, {id: b}]\nservices: [{id: s, duration: 1h, needs: [{any_of: [a, b]}]}]")
	// More than fill a chunk: a's outside events or time off, every evening.
	var evenings []model.Use
	for day := range 100 {
		from := hour(float64(24*day + 18))
		evenings = append(evenings, model.Use{Owner: "block", Resource: "a", Span: span{Start: from, End: from.Add(time.Hour)}})
	}
	d.calendar = availability.New(evenings)
	for i, day := range []float64{0, 1, 2, 3, 4, 7, 8, 9} {
		d.want([]string{"a", "b"}[i%2], ask{Start: hour(24*day + 10)})
	}
}

func TestAPartyGetsTheSmallestTable(t *testing.T) {
	d := newDesk(t, "resources: [{id: six, capacity: 6}, {id: two, capacity: 2}, {id: four, capacity: 4}]\nservices: [{id: s, duration: 2h}]")
	d.want("four", ask{Start: hour(12), PartySize: 3})
	d.want("two", ask{Start: hour(12), PartySize: 1})
	d.want("invalid_party", ask{Start: hour(12), PartySize: 7})
	d.want("six", ask{Start: hour(12), PartySize: 2})
	d.want("taken", ask{Start: hour(12), PartySize: 1})
}

func TestNeedsAreMatchedAtOneLocation(t *testing.T) {
	d := newDesk(t, `locations: [{id: x}, {id: y}]
resources: [{id: a, location: x}, {id: b, location: y}, {id: c, location: y}, {id: van}]
services: [{id: s, duration: 1h, needs: [{any_of: [a, b, c]}, {any_of: [b]}]}, {id: t, duration: 1h, needs: [{any_of: [van]}, {any_of: [a, c]}]}]`)
	if p := d.want("c b", ask{Start: hour(9)}); p.Location != "y" {
		t.Errorf("at %q", p.Location)
	}
	d.want("taken", ask{Service: "t", Start: hour(9), Location: "y"})
	d.want("van a", ask{Service: "t", Start: hour(9)})
}

const classAndBikes = `resources: [{id: a}, {id: b}, {id: bikes, type: equipment, capacity: 3}]
services:
- {id: s, duration: 1h, seats: 4, buffer_after: 15m, needs: [{any_of: [a, b]}]}
- {id: rent, duration: {min: 1h, max: 4h}, needs: [{any_of: [bikes], per_person: true}]}`

func TestAClassFillsOnce(t *testing.T) {
	d := newDesk(t, classAndBikes)
	d.want("a", ask{Start: hour(9), PartySize: 3})
	d.want("taken", ask{Start: hour(9), PartySize: 2})
	if p := d.want("a", ask{Start: hour(9)}); p.SeatsLeft != 1 {
		t.Errorf("%d seats were left", p.SeatsLeft)
	}
	d.want("taken", ask{Start: hour(9)})
	d.want("b", ask{Start: hour(9.5)})
	d.def = newDesk(t, strings.Replace(classAndBikes, "[a, b]", "[b]", 1)).def
	d.want("taken", ask{Start: hour(9), Ignore: []string{"b2"}})
}

func TestAClassGetsTheLargestRoom(t *testing.T) {
	d := newDesk(t, "resources: [{id: small, capacity: 4}, {id: large, capacity: 8}]\nservices: [{id: s, duration: 1h, seats: 10}]")
	if slots := list(t, d.calendar, d.def, availability.Query{Service: "s", From: hour(9), To: hour(10)}, monday); slots[0].SeatsLeft != 8 {
		t.Errorf("%d seats are listed", slots[0].SeatsLeft)
	}
	d.want("large", ask{Start: hour(9)})
}

func TestUnitsAreCountedAtTheirPeak(t *testing.T) {
	d := newDesk(t, classAndBikes)
	d.want("bikes", ask{Service: "rent", Start: hour(9), PartySize: 2})
	d.want("bikes", ask{Service: "rent", Start: hour(10), PartySize: 2})
	d.want("bikes", ask{Service: "rent", Start: hour(9), End: hour(12)})
	d.want("taken", ask{Service: "rent", Start: hour(10.75)})
}

func TestUntilCloseEndsWithTheFirstToClose(t *testing.T) {
	d := newDesk(t, `resources: [{id: mechanic, hours: {mon: 09:00-15:00}}, {id: bay}]
services: [{id: s, duration: open, needs: [{any_of: mechanic}, {any_of: bay}]}, {id: wash, duration: 1h, needs: [{any_of: bay}]}]`)
	d.want("bay", ask{Service: "wash", Start: hour(15)})
	d.want("invalid_length", ask{Start: hour(10), End: hour(15)})
	if p := d.want("mechanic bay", ask{Start: hour(10)}); p.Slot.End != hour(15) {
		t.Errorf("set aside until %v", p.Slot.End)
	}
	if p := d.want("mechanic bay", ask{Start: hour(20), OutsideHours: true}); p.Slot.End != hour(24) {
		t.Errorf("set aside until %v", p.Slot.End)
	}
}

func TestOvernightKeepsTheLocalTime(t *testing.T) {
	d := newDesk(t, "timezone: Europe/Berlin\nservices: [{id: s, duration: {min: 1d, max: 7d}, overnight: true}]")
	friday := at("2028-10-27T10:00:00+02:00")
	d.want("closed", ask{Start: friday})
	d.want("invalid_length", ask{Start: friday, End: friday.Add(72 * time.Hour)})
	d.want("host", ask{Start: friday, End: at("2028-10-30T10:00:00+01:00")})
}

func TestBookingsOutliveTheirResourcesName(t *testing.T) {
	const service = "\nservices: [{id: s, duration: 1h}]"
	d := newDesk(t, service)
	d.want("host", ask{Start: hour(9)})
	d.def = newDesk(t, "resources: [{id: a}, {id: b}]"+service).def
	d.want("taken", ask{Start: hour(9)})
	d.want("a", ask{Start: hour(10)})
	d.def = newDesk(t, "resources: [{id: renamed}]"+service).def
	d.want("taken", ask{Start: hour(10)})
}

func TestNearest(t *testing.T) {
	d := newDesk(t, "overrides: {2028-06-07..2028-12-31: []}\nservices: [{id: s, duration: 1h, step: 1h}]")
	d.want("host", ask{Start: hour(10)})
	for around, want := range map[instant][]instant{
		hour(10):       {hour(9), hour(11), hour(12)},
		hour(-500):     {hour(9), hour(11), hour(12)},
		hour(24 * 100): {hour(38), hour(39), hour(40)},
	} {
		var got []instant
		for _, slot := range d.calendar.Nearest(d.def, availability.Query{Service: "s"}, around, 3, monday) {
			got = append(got, slot.Start)
		}
		if !slices.Equal(got, want) {
			t.Errorf("around %v: got %v, want %v", around, got, want)
		}
	}
}

func TestCovers(t *testing.T) {
	d := newDesk(t, classAndBikes)
	d.want("a", ask{Start: hour(9), PartySize: 2})
	d.want("a", ask{Start: hour(9), PartySize: 2})
	d.want("bikes", ask{Service: "rent", Start: hour(9), PartySize: 2})
	d.want("bikes", ask{Service: "rent", Start: hour(9)})
	for _, c := range []struct {
		booking        int
		old, new, want string
	}{
		{0, "duration: 1h,", "duration: 2h, step: 7m, notice: 9d,", "<nil>"},
		{0, "id: s,", "id: t,", "its service, s, has been removed"},
		{0, "[a, b]", "[b]", "its resources are not those that s now needs"},
		{0, "{id: a}", "{id: a, hours: {mon: 09:30-17:00}}", "it is outside the hours"},
		{0, "seats: 4", "seats: 3", "its class has more people than seats"},
		{2, "capacity: 3", "capacity: 2", "more of bikes are booked than there are"},
		{2, "bikes", "cycles", "bikes has been removed"},
	} {
		changed := newDesk(t, strings.ReplaceAll(classAndBikes, c.old, c.new)).def
		if got := fmt.Sprint(d.calendar.Covers(changed, d.booked[c.booking], monday)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.new, got, c.want)
		}
	}
}
