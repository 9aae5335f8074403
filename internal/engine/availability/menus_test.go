package availability_test

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestPacingGoesByTheLocalClock(t *testing.T) {
	d := newDesk(t, "timezone: Asia/Kathmandu\nresources: [{id: a}, {id: b}]\nservices: [{id: s, duration: 15m, pacing: {people: 1, per: 1h}}]")
	nine := hour(3.25)
	d.want("a", ask{Start: nine})
	d.want("taken", ask{Start: nine.Add(45 * time.Minute)})
	d.want("b", ask{Start: nine.Add(time.Hour)})
	if past := d.want("b", ask{Start: nine, PastCaps: true}); !past.PastCaps {
		t.Error("the host is not told that it has exceeded its pacing")
	}
}

const studio = `
overrides: {2028-06-06: closed, 2028-06-07: "09:00-12:00"}
resources:
  - {id: ana, hours: {fri: "09:00-10:00"}, overrides: {2028-06-08: closed}}
  - {id: ben}
  - {id: room}
services:
  - {id: s, duration: 1h, seats: 2, needs: [{any_of: [ana, ben]}, {any_of: [room]}], timetable: [{days: daily, at: "11:30", with: ana}]}
  - {id: private, duration: 1h, needs: [{any_of: [ben]}, {any_of: [room]}]}
`

func TestASessionTakesItsRoomUnlessAnOverrideClosesItsDate(t *testing.T) {
	d := newDesk(t, studio)
	d.want("taken", ask{Service: "private", Start: hour(11)})
	d.want("closed", ask{Start: hour(11)})
	d.want("ana room", ask{Start: hour(11.5)})
	d.want("taken", ask{Start: hour(11.5), Assign: "ben", Ignore: []string{"b0"}})
	d.want("closed", ask{Start: hour(24 + 11.5)})
	// Shortened hours stop its sales, and it keeps the room.
	d.want("closed", ask{Start: hour(48 + 11.5)})
	d.want("taken", ask{Service: "private", Start: hour(48 + 11)})
	d.want("closed", ask{Start: hour(72 + 11.5)})
	d.want("ben room", ask{Service: "private", Start: hour(72 + 11)})
	// The host's weekly hours do not bind it.
	d.want("ana room", ask{Start: hour(120 + 11.5)})

	var got []string
	for _, s := range d.calendar.Sessions(d.def, span{Start: monday, End: hour(120)}, monday) {
		got = append(got, fmt.Sprint(s.Slot.Start.Time().Weekday(), " ", s.SeatsTaken, " ", s.Stopped))
	}
	if want := []string{"Monday 1 ", "Wednesday 0 hours", "Friday 0 "}; !slices.Equal(got, want) {
		t.Errorf("the sessions are %q, want %q", got, want)
	}
}

func TestJoiningTablesCountsTheBookingsThatTheyHave(t *testing.T) {
	const services = "\nservices: [{id: s, duration: 1h, needs: [{any_of: [a, b, ab], selectable: true}]}]"
	d := newDesk(t, "resources: [{id: a}, {id: b}, {id: ab}]"+services)
	d.want("ab", ask{Start: hour(10), Resource: "ab"})
	d.want("b", ask{Start: hour(12), Resource: "b"})
	d.def = newDesk(t, "resources: [{id: a}, {id: b}, {id: ab, joins: [a, b]}]"+services).def
	d.want("taken", ask{Start: hour(10)})
	d.want("taken", ask{Start: hour(12), Resource: "ab"})
	d.want("ab a b", ask{Start: hour(14), Resource: "ab"})
}
