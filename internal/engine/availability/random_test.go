package availability_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
)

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

// randomHost draws files until one has no mistake, since many of a menu's keys exclude each other.
func randomHost(t *testing.T, rng *rand.Rand, zone string, around instant, menus bool) *host.Definition {
	for {
		f := randomFile(rng, zone, around)
		if menus {
			addMenus(rng, f, around)
		}
		def, err := f.Check()
		if err == nil {
			return def
		}
		if !menus {
			t.Fatal(err)
		}
	}
}

func randomFile(rng *rand.Rand, zone string, around instant) *host.File {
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
	return &f
}

func addMenus(rng *rand.Rand, f *host.File, around instant) {
	sometimes := func() bool { return rng.IntN(3) == 0 }
	f.Currency = "EUR"
	if rng.IntN(2) == 0 {
		f.Hours = host.RangesFile{{Key: "daily", Value: []string{pick(rng, "00:00-24:00", "22:00-08:00")}}}
	}
	for i := range f.Resources {
		f.Resources[i].MaxPerDay = pick[host.Bare](rng, "", "", "", "2", "3")
	}
	// Joined resources are offered beside those of each service's first need.
	for i := 0; i < 2 && len(f.Resources) > 1 && rng.IntN(2) == 0; i++ {
		parts := rng.Perm(len(f.Resources))
		joined := host.ResourceFile{ID: "j" + strconv.Itoa(i), Joins: []string{f.Resources[parts[0]].ID, f.Resources[parts[1]].ID}, Overrides: randomOverrides(rng, around)}
		f.Resources = append(f.Resources, joined)
		for j := range f.Services {
			need := &f.Services[j].Needs[0]
			need.AnyOf, need.PerPerson = append(need.AnyOf, joined.ID), ""
		}
	}
	for i := range f.Services {
		s := &f.Services[i]
		s.Price.Amount, s.MaxPerDay = "10", pick[host.Bare](rng, "", "", "", "3")
		if sometimes() {
			s.Pacing = host.PacingFile{People: pick[host.Bare](rng, "3", "4"), Per: pick(rng, "15m", "30m", "1h")}
		}
		if s.Seats != "" && !sometimes() {
			s.Timetable = randomTimetable(rng, s, around)
		} else if sometimes() {
			s.Hours = randomWeek(rng)
		}
		if s.Duration.Default != "open" && s.Overnight != "true" {
			addLengths(rng, s)
		}
	}
}

func addLengths(rng *rand.Rand, s *host.ServiceFile) {
	fixed := s.Seats == "" && s.Duration.Default != ""
	if s.Seats == "" && rng.IntN(2) == 0 {
		s.Addons = []host.AddonFile{{ID: "a", Duration: "15m"}, {ID: "b", Duration: "40m"}}
	}
	levels := func(level host.LevelFile) {
		s.Needs[0].Selectable = "true"
		s.By = append(s.By, host.Entry[host.LevelFile]{Key: s.Needs[0].AnyOf[len(s.By)%len(s.Needs[0].AnyOf)], Value: level})
	}
	if fixed && rng.IntN(3) == 0 {
		levels(host.LevelFile{Duration: pick(rng, "20m", "1h")})
		levels(host.LevelFile{Price: "5", Duration: pick(rng, "", "2h")})
		return
	}
	if rng.IntN(3) == 0 {
		levels(host.LevelFile{Price: "20"})
	}
	if fixed && rng.IntN(3) == 0 {
		s.DurationByParty = []host.Entry[string]{{Key: "1", Value: "25m"}, {Key: "3+", Value: "4h"}}
	}
	end := cmp.Or(s.Duration.Default, s.Duration.Min)
	for i := range s.Needs {
		s.Needs[i].During = pick(rng, nil, nil, []string{"0m-10m", "20m-" + end}, []string{"0m-15m"}, []string{"15m-" + end}, []string{"5m-10m", "20m-30m"})
	}
}

func randomTimetable(rng *rand.Rand, s *host.ServiceFile, around instant) (lines []host.ClassFile) {
	for _, at := range []string{pick(rng, "00:00", "01:30", "02:00", "02:30"), pick(rng, "06:05", "09:00"), pick(rng, "17:00", "23:30")} {
		line := host.ClassFile{Days: pick(rng, "daily", "daily", "mon, wed, fri, sun"), At: at}
		for _, need := range s.Needs {
			line.With = append(line.With, pick(rng, need.AnyOf...))
		}
		date := timeline.DateOf(around.Time()).String()
		line.From, line.Until = pick(rng, "", "", "", date), pick(rng, "", "", "", date)
		lines = append(lines, line)
	}
	return lines
}

func randomQuery(rng *rand.Rand, def *host.Definition, window span) availability.Query {
	s := pick(rng, def.Services...)
	q := availability.Query{Service: s.ID, From: window.Start, To: window.End, PartySize: 1 + rng.IntN(s.Party.Max), Choices: true}
	if s.Length.Variable() {
		q.Duration = pick(rng, s.Length.Min, s.Length.Max)
	}
	for _, addon := range s.Addons {
		if rng.IntN(3) == 0 {
			q.Addons = append(q.Addons, addon.ID)
		}
	}
	if choices := s.Choices(); len(choices) > 0 && rng.IntN(3) == 0 {
		if r := pick(rng, choices...); r.People == 0 || r.People >= q.PartySize {
			q.Resource = r.ID
		}
	}
	return q
}
