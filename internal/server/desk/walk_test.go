package desk_test

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
)

// walker compares what a walk does to the bookings with the screens that did it.
type walker struct {
	*shop
	b      *browsertest.Browser
	before []deskapi.Booking
	// checked counts the changes, by the button that made them.
	checked map[string]int
}

func TestAnyWalkOverNewAndMoveDoesWhatTheScreenShowed(t *testing.T) {
	const (
		send, chip = "button:is([value=book], [value=propose])", "label.pick"
		mostRounds = 20
	)
	browsertest.EachWalk(t, func(t *testing.T, way browsertest.Way, seed uint64) {
		p := newSalon(t)
		p.writeDown("Kim", "colour", "ana", monday(24+10, 30))
		noor := p.writeDown("Noor", "cut", "", monday(11, 15))
		w := &walker{shop: p, b: p.signedIn(way), before: p.bookings(), checked: map[string]int{}}
		starts := map[string][]string{
			"Book it": {p.origin + "/desk/new", p.origin + "/desk/new?service=class&date=2027-03-02&start=12:00"},
			"Move it": {p.origin + "/desk/bookings/" + noor.ID + "/move"},
		}
		// It goes on, a round at a time, until each form has done something.
		for round := range uint64(mostRounds) {
			button := "Book it"
			if w.checked[button] > 0 {
				button = "Move it"
			}
			if w.checked[button] > 0 {
				t.Logf("changes checked: %v", w.checked)
				return
			}
			w.b.Walk(browsertest.Walk{
				Seed: seed*mostRounds + round, Steps: 25, Starts: starts[button],
				Texts: map[string][]string{
					"Day": {"2027-03-01", "2027-03-02", "2027-03-06", "2027-03-07"}, "At what time?": {"08:10", "12:05", "18:30"}, "People": {"2", "3", "9"},
					"Guest's name": {"Noor", "Zoë"}, "Notes": {"Fringe"}, "A message for the guest": {"Sorry", "Bis dann"},
				},
				Buttons: []string{send, send, send, chip, chip, chip + ":has([value=other], [value=now])", "label:has([name=another])", "button.scriptless", `a.button[href$="/move"]`},
				Check:   w.check,
			})
		}
		t.Errorf("the walk made too few changes to check: %v", w.checked)
	})
}

func (w *walker) check(pressed *browsertest.Screen) {
	before, after := w.before, w.bookings()
	w.before = after
	var changed []deskapi.Booking
	var was deskapi.Booking
	for _, b := range after {
		i := slices.IndexFunc(before, func(old deskapi.Booking) bool { return old.ID == b.ID })
		if i < 0 {
			changed = append(changed, b)
		} else if before[i].Revision != b.Revision {
			if changed = append(changed, b); len(changed) == 1 {
				was = before[i]
			}
		}
	}
	sent := pressed != nil && (pressed.Pressed == "Book it" || pressed.Pressed == "Move it")
	switch {
	case len(changed) == 0 && sent && !strings.Contains(w.b.Text(), pressed.Pressed):
		// A form that is gone back to and sent again unchanged leads to what it made before.
		w.b.See("Reference")
	case len(changed) == 0:
	case len(changed) > max(1, len(changed[0].Series)) || !sent:
		w.t.Fatalf("%d bookings changed at %+v", len(changed), pressed)
	default:
		w.checked[pressed.Pressed]++
		got := changed[0]
		if len(changed) > 1 && !strings.HasPrefix(pressed.Fields["Repeat"], "Every") && !slices.Contains(pressed.Ticked, "Move its later dates in the same way") {
			w.t.Fatalf("%d dates changed at %+v", len(changed), pressed)
		}
		if want := w.shown(pressed, got, was); summaryOf(got) != want {
			w.t.Fatalf("the booking is\n%+v\nbut the screen showed\n%+v\n%+v", summaryOf(got), want, pressed)
		}
		w.b.See(got.Start.Format("Mon 2 Jan, 15:04"), got.Resources[0].Name)
	}
}

// summary is what the forms can set, or must keep.
type summary struct {
	service, start, with, name, notes, message string
	people                                     int
}

func summaryOf(b deskapi.Booking) summary {
	s := summary{service: b.Service.Name, start: b.Start.Format("2006-01-02 15:04"), name: b.Guest.Name, notes: b.Notes, people: b.PartySize}
	if b.ID != "" {
		s.with, s.message = b.Resources[0].Name, b.Answer.Message
	}
	return s
}

// shown is the booking that a screen promised. Was is zero for a new one.
func (w *walker) shown(screen *browsertest.Screen, got, was deskapi.Booking) summary {
	want, fields := summaryOf(was), screen.Fields
	if was.ID == "" {
		want.service, want.name, want.notes = fields["Service"], fields["Guest's name"], fields["Notes"]
		want.people, _ = strconv.Atoi(cmp.Or(fields["People"], "1"))
	}
	want.message = fields["A message for the guest"]
	switch with := fields["With"]; {
	case with == "" || strings.HasPrefix(with, "Any"):
		want.with = got.Resources[0].Name
	default:
		want.with = strings.TrimSuffix(with, " (no change)")
	}
	want.start = fields["Day"]
	for _, ticked := range screen.Ticked {
		switch {
		case ticked == "Now":
			want.start += " 09:00"
		case ticked == "Other":
			want.start += " " + fields["At what time?"]
		case strings.Contains(ticked, ":"):
			want.start += " " + ticked
		}
	}
	return want
}
