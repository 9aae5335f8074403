package availability_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

var worlds = flag.Int("worlds", 150, "how many random hosts to try against the oracle")

// clockChanges has changes at midnight, of half an hour, of two hours and of a whole day.
var clockChanges = [][2]string{
	{"America/Toronto", "2028-03-12"}, {"America/Toronto", "2028-11-05"}, {"Europe/Berlin", "2028-10-29"},
	{"America/Havana", "2028-03-12"}, {"America/Havana", "2028-11-05"}, {"America/Santiago", "2028-04-02"},
	{"America/Santiago", "2028-09-03"}, {"Australia/Lord_Howe", "2028-04-02"}, {"Australia/Lord_Howe", "2028-10-01"},
	{"Pacific/Chatham", "2028-09-24"}, {"Antarctica/Troll", "2028-03-26"}, {"Pacific/Apia", "2011-12-30"},
	{"Asia/Kathmandu", "2028-02-29"}, {"Europe/Dublin", "2040-12-31"}, {"UTC", "2028-01-01"},
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func randomRanges(rng *rand.Rand) []string {
	ranges := []string{}
	for range pick(rng, 0, 1, 1, 1, 2, 2, 3) {
		clock := func() string {
			return pick(rng, "00:00", "00:30", "01:00", "02:00", "02:15", "02:30", "03:00", "09:00", "09:10", "12:00", "17:00", "23:00", "23:30")
		}
		ranges = append(ranges, pick(rng, "00:00-24:00", clock()+"-"+clock(), clock()+"-"+clock(), clock()+"-"+clock()))
	}
	return ranges
}

func randomWeek(rng *rand.Rand) (week host.RangesFile) {
	for _, days := range []string{"mon-thu", "fri", "sat", "sun"} {
		week = append(week, host.Entry[[]string]{Key: days, Value: randomRanges(rng)})
	}
	return week
}

func randomOverrides(rng *rand.Rand, around instant) host.RangesFile {
	if rng.IntN(3) > 0 {
		return nil
	}
	date := timeline.DateOf(around.Time()) + timeline.Date(rng.IntN(3)-1)
	return host.RangesFile{{Key: fmt.Sprint(date, "..", date+timeline.Date(rng.IntN(2))), Value: randomRanges(rng)}}
}

func randomHost(t *testing.T, rng *rand.Rand, zone string, around instant) *host.Definition {
	f := host.File{
		URL: "http://localhost", Name: "Random", Timezone: zone, Policies: host.PoliciesFile{Retention: "P1D"},
		Hours: randomWeek(rng), Overrides: randomOverrides(rng, around), Locations: []host.LocationFile{{ID: "x"}, {ID: "y"}},
	}
	ownHours := rng.IntN(2) == 0
	for i := range 1 + rng.IntN(4) {
		r := host.ResourceFile{
			ID: "r" + strconv.Itoa(i), Type: pick(rng, "staff", "room", "equipment"), Capacity: pick[host.Bare](rng, "", "2", "3"),
			Location: pick(rng, "", "", "x", "x", "y"), Overrides: randomOverrides(rng, around),
		}
		if ownHours && rng.IntN(3) > 0 {
			r.Hours = randomWeek(rng)
		}
		f.Resources = append(f.Resources, r)
	}
	for i := range 2 {
		s := host.ServiceFile{
			ID: "s" + strconv.Itoa(i), Duration: host.DurationFile{Default: pick(rng, "30m", "45m", "3h")}, Step: pick(rng, "30m", "45m", "1h", "4h"),
			BufferBefore: pick(rng, "", "", "10m"), BufferAfter: pick(rng, "", "15m", "2h"), Notice: pick(rng, "", "5h"), Horizon: pick(rng, "", "60h"),
			PartySize: host.PartyFile{Max: "3"},
		}
		switch rng.IntN(6) {
		case 0, 1:
			s.Seats = "4"
		case 2:
			s.Duration.Default = "open"
		case 3:
			s.Duration, s.Overnight = host.DurationFile{Min: "1d", Max: "2d"}, pick[host.Bare](rng, "true", "false")
		}
		for range 1 + rng.IntN(min(3, len(f.Resources))) {
			need := host.NeedFile{Selectable: pick[host.Bare](rng, "true", "false"), PerPerson: pick[host.Bare](rng, "true", "false")}
			for _, j := range rng.Perm(len(f.Resources))[:1+rng.IntN(len(f.Resources))] {
				if need.AnyOf = append(need.AnyOf, f.Resources[j].ID); f.Resources[j].Type != "equipment" {
					need.PerPerson = ""
				}
			}
			s.Needs = append(s.Needs, need)
		}
		f.Services = append(f.Services, s)
	}
	def, err := f.Check()
	if err != nil {
		t.Fatal(err)
	}
	return def
}

func randomQuery(rng *rand.Rand, def *host.Definition, window span) availability.Query {
	s := pick(rng, def.Services...)
	q := availability.Query{Service: s.ID, From: window.Start, To: window.End, PartySize: 1 + rng.IntN(s.Party.Max), Choices: true}
	if s.Length.Variable() {
		q.Duration = pick(rng, s.Length.Min, s.Length.Max)
	}
	if choices := s.Choices(); len(choices) > 0 && rng.IntN(3) == 0 {
		if r := pick(rng, choices...); r.People == 0 || r.People >= q.PartySize {
			q.Resource = r.ID
		}
	}
	return q
}

// In random worlds, the list is the oracle's, whatever is listed fits in a way
// that the oracle allows, and whatever is not listed does not fit.
func TestAgreesWithOracle(t *testing.T) {
	listed, booked := 0, 0
	for seed := range *worlds {
		rng := rand.New(rand.NewPCG(uint64(seed), 1))
		change := clockChanges[seed%len(clockChanges)]
		around := at(change[1] + "T00:00:00Z")
		window := span{Start: around.Add(-20 * time.Hour), End: around.Add(30 * time.Hour)}
		def := randomHost(t, rng, change[0], around)
		o := newOracle(def, around)
		o.now = window.Start.Add(-time.Hour)
		calendar := availability.New(nil)
		for round := range 2 {
			for i := range 12 {
				remove, add := randomChange(t, rng, o, calendar, window, fmt.Sprint(round, "-", i))
				calendar = calendar.With(remove, add)
				o.uses = append(slices.DeleteFunc(o.uses, func(u model.Use) bool { return slices.Contains(remove, u) }), add...)
				booked += len(add)
			}
			o.now = o.now.Add(time.Minute * 5)
			q := randomQuery(rng, def, window)
			if len(o.uses) > 0 && rng.IntN(2) == 0 {
				q.Ignore = []string{pick(rng, o.uses...).Owner}
			}
			if listed += compare(t, o, calendar, q); t.Failed() {
				t.Fatalf("seed %d, %+v\n%+v\n%s", seed, q, o.uses, def.Export())
			}
		}
	}
	if listed < 10**worlds || booked < 10**worlds {
		t.Errorf("the worlds are too empty to show much: %d slots, %d uses", listed, booked)
	}
}

// randomChange blocks time, gives some up, or books a listed slot.
func randomChange(t *testing.T, rng *rand.Rand, o *oracle, calendar *availability.Calendar, window span, owner string) (remove, add []model.Use) {
	switch rng.IntN(10) {
	case 0:
		start := window.Start + instant(rng.IntN(600))*tick
		return nil, []model.Use{{Owner: owner, Resource: pick(rng, "", pick(rng, o.def.Resources...).ID), Span: span{Start: start, End: start + instant(1+rng.IntN(40))*tick}}}
	case 1:
		if len(o.uses) > 0 {
			gone := pick(rng, o.uses...).Owner
			remove = slices.DeleteFunc(slices.Clone(o.uses), func(u model.Use) bool { return u.Owner != gone })
		}
		return remove, nil
	}
	q := randomQuery(rng, o.def, window)
	slots := list(t, calendar, o.def, q, o.now)
	if len(slots) == 0 {
		return nil, nil
	}
	// Early slots are picked most, so that bookings meet.
	slot := slots[rng.IntN(min(len(slots), pick(rng, 2, 1000)))]
	placement, err := calendar.Fit(o.def, request(o.def, q, slot.Span), o.now)
	if err != nil {
		t.Fatalf("%v is listed but does not fit: %v", slot.Span, err)
	}
	expires := pick(rng, 0, 0, o.now.Add(5*time.Minute), o.now.Add(time.Hour))
	for _, use := range placement.Uses {
		use.Owner, use.Expires = owner, expires
		add = append(add, use)
	}
	if err := calendar.With(nil, add).Covers(o.def, availability.Booked{Service: q.Service, Slot: placement.Slot, PartySize: q.PartySize, Uses: add}, o.now); err != nil {
		t.Errorf("a new booking at %v is not covered: %v", slot.Span, err)
	}
	return nil, add
}

func request(def *host.Definition, q availability.Query, slot span) availability.Request {
	if def.Service(q.Service).Length.Open {
		slot.End = 0
	}
	return availability.Request{Service: q.Service, Start: slot.Start, End: slot.End, Resource: q.Resource, PartySize: q.PartySize, Ignore: q.Ignore}
}

func compare(t *testing.T, o *oracle, calendar *availability.Calendar, q availability.Query) (listed int) {
	slots := list(t, calendar, o.def, q, o.now)
	listed = len(slots)
	plain := q
	plain.Choices = false
	if !slices.EqualFunc(slots, list(t, calendar, o.def, plain, o.now), func(a, b availability.Slot) bool { return a.Span == b.Span && a.SeatsLeft == b.SeatsLeft }) {
		t.Error("the list is another without its choices")
	}
	service := o.def.Service(q.Service)
	for start := q.From; start < q.To && !t.Failed(); start += tick {
		ways := o.free(q, start)
		isListed := len(slots) > 0 && slots[0].Start == start
		placement, err := calendar.Fit(o.def, request(o.def, q, span{Start: start, End: o.end(q, service, start, nil)}), o.now)
		if free := len(ways) > 0; isListed != free || (err == nil) != free {
			t.Errorf("%v: the oracle has %v, listed is %v, and Fit says %v", start, ways, isListed, err)
		}
		if !isListed || err != nil {
			continue
		}
		slot, way := slots[0], ""
		slots = slots[1:]
		for _, use := range placement.Uses {
			way += use.Resource + " "
		}
		if latest := slices.Max(slices.Collect(maps.Values(ways))); slot.End != latest || placement.Slot != slot.Span || ways[way] != latest {
			t.Errorf("%v: listed to %v and placed on %s to %v, but the oracle has %v", start, slot.End, way, placement.Slot.End, ways)
		}
		for _, r := range service.Choices() {
			with := q
			with.Resource = r.ID
			want := (q.Resource == "" || q.Resource == r.ID) && len(o.free(with, start)) > 0
			if got := slices.ContainsFunc(slot.Choices, func(c availability.Choice) bool { return c.Resource == r }); got != want {
				t.Errorf("%v: %s is a choice: %v, want %v", start, r.ID, got, want)
			}
		}
	}
	if len(slots) > 0 && !t.Failed() {
		t.Errorf("%v is listed out of order or off every grid", slots[0].Start)
	}
	return listed
}

// Enough uses to split and empty chunks, with every earlier snapshot left as it was.
func TestSnapshotsFollowTheirUses(t *testing.T) {
	def := define(t, "hours: {daily: 00:00-24:00}\nservices: [{id: s, duration: 5m, step: 5m}]")
	rng := rand.New(rand.NewPCG(7, 7))
	const ticks = 3000
	type snapshot struct {
		calendar *availability.Calendar
		uses     []model.Use
	}
	history := []snapshot{{calendar: availability.New(nil)}}
	for step := range 60 {
		last := history[len(history)-1]
		uses := slices.Clone(last.uses)
		rng.Shuffle(len(uses), func(i, j int) { uses[i], uses[j] = uses[j], uses[i] })
		gone := min(len(uses), pick(rng, 1, 5, 150))
		var add []model.Use
		for range pick(rng, 1, 20, 200) {
			start := monday + instant(rng.IntN(ticks))*tick
			use := model.Use{Owner: strconv.Itoa(step % 3), Resource: host.SelfResource, Span: span{Start: start, End: start + pick[instant](rng, 1, 1, 2, 9)*tick}}
			twin := use
			twin.Expires = monday
			add = append(add, use, twin)
		}
		history = append(history, snapshot{last.calendar.With(uses[:gone], add), slices.Concat(uses[gone:], add)})
	}
	for step, s := range history {
		var taken [ticks + 9]bool
		for _, u := range s.uses {
			for t := u.Span.Start; t < u.Span.End && u.Expires == 0; t += tick {
				taken[(t-monday)/tick] = true
			}
		}
		var want, got []instant
		for i, isTaken := range taken[:ticks] {
			if !isTaken {
				want = append(want, monday+instant(i)*tick)
			}
		}
		for _, slot := range list(t, s.calendar, def, availability.Query{Service: "s", From: monday, To: monday + ticks*tick}, monday) {
			got = append(got, slot.Start)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("step %d: %d free starts, want %d", step, len(got), len(want))
		}
	}
}
