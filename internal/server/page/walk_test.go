package page_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

// missing lists what a screen does not show of some terms.
func missing(text string, t model.Terms, zone *time.Location) []string {
	name, people := t.ServiceName, fmt.Sprintf("%d people", t.PartySize)
	if t.ResourceName != "" {
		name += " with " + t.ResourceName
	}
	if t.PartySize == 1 {
		people = "1 person"
	}
	when := t.Start.In(zone).Format("Monday 2 January, 15:04") + t.End.In(zone).Format(" to 15:04")
	return slices.DeleteFunc([]string{name, when, people + " · " + lengths[t.End.Sub(t.Start)]}, func(words string) bool { return strings.Contains(text, words) })
}

var lengths = map[time.Duration]string{30 * time.Minute: "30 min", time.Hour: "1 hour", 90 * time.Minute: "1 h 30 min"}

// walked checks each step of a walk against the host's records.
type walked struct {
	*world
	b *browsertest.Browser
	// seen has the ids of the holds and bookings so far.
	seen            map[string]bool
	holds, bookings int
}

func (w *walked) check(pressed *browsertest.Screen) {
	desk := w.Engine.Desk(w.Host("salon"))
	holds, err := desk.Holds(w.t.Context(), sitetest.Monday, sitetest.Monday.AddDate(2, 0, 0))
	must(w.t, err)
	bookings, err := desk.Bookings(w.t.Context(), model.Filter{})
	must(w.t, err)
	before := len(w.seen)
	for _, hold := range holds {
		if !w.seen[hold.ID] {
			w.seen[hold.ID] = true
			w.holds++
			w.checkHold(hold, pressed)
		}
	}
	for _, booked := range bookings {
		if !w.seen[booked.ID] {
			w.seen[booked.ID] = true
			w.bookings++
			w.checkBooking(booked, bookings, pressed)
		}
	}
	if made := len(w.seen) - before; made > 1 {
		w.t.Errorf("one step made %d records", made)
	}
}

func (w *walked) checkHold(hold *model.Hold, pressed *browsertest.Screen) {
	if pressed == nil {
		w.t.Fatalf("nothing was pressed, and %+v was held", hold.Terms)
	}
	got, with := map[string]string{"People": strconv.Itoa(hold.PartySize), "Length": lengths[hold.End.Sub(hold.Start)]}, "Anyone"
	if hold.Chosen {
		with = hold.ResourceName
	}
	if hold.Service == "lesson" && !slices.Equal(pressed.Ticked, []string{with}) {
		w.t.Errorf("%q was chosen, and the hold is with %s", pressed.Ticked, with)
	}
	for label, value := range got {
		if shown, has := pressed.Fields[label]; has && shown != value {
			w.t.Errorf("%s showed %q, and %q was held", label, shown, value)
		}
	}
	// A time's button is in the zone that is named over it.
	start := hold.Start.In(w.zoneNamedIn(pressed.Text))
	if pressed.Pressed == "Continue" && !strings.Contains(pressed.Text, start.Format("Monday 2 January, 15:04")) ||
		pressed.Pressed != "Continue" && !(strings.Contains(pressed.Text, start.Format("Monday 2 January\n")) && strings.HasPrefix(pressed.Pressed, start.Format("15:04"))) {
		w.t.Errorf("%v was held by pressing %q on:\n%s", start, pressed.Pressed, pressed.Text)
	}
}

func (w *walked) zoneNamedIn(text string) *time.Location {
	for _, named := range regexp.MustCompile(`(?m)^([A-Z][\w -]+?) time( \(.*)?$`).FindAllStringSubmatch(text, -1) {
		for _, region := range []string{"America/", "America/Argentina/", "Africa/", "Asia/", "Europe/", "Australia/", "Pacific/", "Atlantic/", "Indian/", "Antarctica/"} {
			if zone := host.LoadZone(region + strings.ReplaceAll(named[1], " ", "_")); zone != nil {
				return zone
			}
		}
	}
	w.t.Fatalf("the screen names no zone:\n%s", text)
	return nil
}

func (w *walked) checkBooking(booked *model.Booking, all []*model.Booking, pressed *browsertest.Screen) {
	if pressed == nil || !strings.HasPrefix(pressed.Pressed, "Agree and book") {
		w.t.Fatalf("%+v was booked by %+v", booked.Terms, pressed)
	}
	if lacks := missing(pressed.Text, booked.Terms, w.zoneNamedIn(pressed.Text)); len(lacks) > 0 {
		w.t.Errorf("%q was booked from a screen that said:\n%s", lacks, pressed.Text)
	}
	for label, value := range map[string]string{"Name": booked.Contact.Name, "E-mail": booked.Contact.Email, "Notes (optional)": booked.Notes} {
		if shown := pressed.Fields[label]; shown != value {
			w.t.Errorf("%s showed %q, and %q was booked", label, shown, value)
		}
	}
	second := slices.ContainsFunc(all, func(other *model.Booking) bool { return other != booked && other.Span().Overlaps(booked.Span()) })
	if second && !strings.Contains(pressed.Text, "You already have a booking") {
		w.t.Errorf("a second booking at %v was made with no warning", booked.Start)
	}
	w.b.See("You are booked")
}

func TestARandomWalkBooksWhatItsLastScreenShowed(t *testing.T) {
	browsertest.EachWalk(t, func(t *testing.T, way browsertest.Way, seed uint64) {
		t.Parallel()
		w := &walked{world: newWorld(t, club+"limits: {bookings_per_guest: 50}", sitetest.Config{}), b: visitor(t, way), seen: map[string]bool{}}
		const times, onward = ".chips button", ".actions .primary:is(button)"
		w.b.Walk(browsertest.Walk{
			Seed: seed, Steps: 60, Check: w.check,
			Starts: []string{w.origin + "/", w.origin + "/book/lesson", w.origin + "/book/spin"},
			Texts: map[string][]string{
				"People": {"1", "2", "3", "5", "9"}, "Name": {"Zoë", "Max"}, "E-mail": {"z@example.com", "m@example.com", "z@"}, "Notes (optional)": {"Hi", ""},
			},
			Buttons: []string{".next a", ".tile", ".month button", ".turn button", ".scriptless", "[name=other]", times, times, times, onward, onward, onward, onward, "body:not(:has([data-screen])) .brand"},
		})
		t.Logf("%d holds and %d bookings", w.holds, w.bookings)
		if w.holds == 0 {
			t.Error("the walk never held a time")
		}
	})
}
