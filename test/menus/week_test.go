// Package menus_test plays the five businesses of ../shared/hosts through their doors.
package menus_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/schcp"
)

// The week ends after the clocks have changed in Toronto and Vancouver.
var (
	weekStart = time.Date(2027, time.March, 9, 0, 0, 0, 0, time.UTC)
	weekEnd   = weekStart.AddDate(0, 0, 8)
)

// Guests book what is listed, move and cancel through every door, while the days pass. Each must end
// up with what they were shown, and the diary must be one that the business could work.
func TestAWeekOfEachBusiness(t *testing.T) {
	for name, play := range map[string]struct {
		wishes []wish
		check  func(*business, []deskapi.Booking)
	}{
		"hair": {[]wish{
			{"cut", "", 1, nil}, {"cut", "ben", 1, nil}, {"cut", "", 1, []string{"gloss"}}, {"colour", "", 1, nil}, {"colour", "rose", 1, nil}, {"fringe", "rose", 1, nil},
		}, checkSalon},
		"physio":     {[]wish{{"assessment", "", 1, nil}, {"assessment", "marc", 1, nil}, {"follow-up", "", 1, nil}}, checkClinic},
		"yoga":       {[]wish{{"vinyasa", "", 3, nil}, {"vinyasa", "", 1, nil}, {"yin", "", 2, nil}, {"private", "", 1, nil}}, checkStudio},
		"consultant": {[]wish{{"intro", "", 1, nil}, {"intro", "", 1, nil}, {"deep-dive", "", 1, nil}}, checkConsultant},
		"restaurant": {[]wish{{"dinner", "", 2, nil}, {"dinner", "", 4, nil}, {"dinner", "", 6, nil}, {"dinner", "", 8, nil}}, checkRestaurant},
	} {
		t.Run(name, func(t *testing.T) {
			file := testenv.Shared(t, "hosts/"+name+".yaml")
			t.Parallel()
			s := sitetest.NewWith(t, sitetest.Config{Clock: sitetest.NewClock(weekStart)})
			b := &business{Site: s, t: t, rng: rand.New(rand.NewPCG(21, 1)), origin: s.ApplyFile(name, file), def: s.Host(name).Definition}
			token, _, err := ops.Accounts(s.Engine, s.ID(name)).NewToken(t.Context(), account.Owner, "Test", false)
			must.OK(t, err)
			b.desk = deskapi.Client{URL: b.origin, Token: token}

			var visits []*visit
			for range 7 {
				for range 20 {
					visits = b.step(visits, play.wishes[b.rng.IntN(len(play.wishes))])
				}
				s.Pass(24 * time.Hour)
			}
			diary := b.bookings()
			b.wantKept(visits, diary)
			play.check(b, diary)
		})
	}
}

// step books, moves or cancels. Early times are taken most, so that bookings meet.
func (b *business) step(visits []*visit, w wish) []*visit {
	h := b.agent()
	free := b.listed(h, w)
	if len(free) == 0 {
		return visits
	}
	slot := free[b.rng.IntN(min(len(free), 1+b.rng.IntN(4)))].Slot
	doors := []func(wish, schcp.Slot) *visit{func(w wish, slot schcp.Slot) *visit { return b.overSchCP(h, w, slot) }, b.onThePage, b.atTheDesk}
	if len(w.addons) == 0 {
		doors = append(doors, b.overUSP)
	}
	// Each guest here is new, so only the desk can give them what is for returning ones.
	if b.def.Service(w.service).Eligibility == host.Returning {
		doors = []func(wish, schcp.Slot) *visit{b.atTheDesk}
	}
	switch last, what := len(visits)-1, b.rng.IntN(8); {
	case what > 1 || last < 0 || !visits[last].slot.Start.After(b.Clock.Now()):
		visits = append(visits, doors[b.rng.IntN(len(doors))](w, slot))
	case what == 0:
		visits[last].cancel()
		visits = visits[:last]
	case !slot.Start.Equal(visits[last].slot.Start) && visits[last].move(slot.Start):
		was := &visits[last].slot
		was.Start, was.End = slot.Start, slot.Start.Add(was.End.Sub(was.Start))
	}
	for _, waiting := range must.Value(b.desk.Waiting(b.t.Context()))(b.t) {
		must.Value(b.desk.Approve(b.t.Context(), waiting.ID, deskapi.Approval{}))(b.t)
	}
	return visits
}

func (b *business) wantKept(visits []*visit, diary []deskapi.Booking) {
	doors := map[model.Door]bool{}
	for _, v := range visits {
		i := slices.IndexFunc(diary, func(kept deskapi.Booking) bool { return kept.Guest.Email == v.guest })
		if i < 0 {
			b.t.Fatalf("%s is not in the diary", v.guest)
		}
		if !diary[i].Equal(v.slot) {
			b.t.Errorf("%s was shown %v by %s, and has %v with %v", v.guest, v.slot, diary[i].Door, diary[i].Slot, diary[i].Resources)
		}
		doors[diary[i].Door] = true
	}
	if len(diary) != len(visits) || len(diary) < 25 || len(doors) != 4 {
		b.t.Errorf("the diary has %d bookings from %d doors, and the guests have %d", len(diary), len(doors), len(visits))
	}
}

// loads adds up how much of each thing is in use, in every five minutes.
type loads map[string]int

func (l loads) take(thing string, start time.Time, from, to time.Duration, amount int) {
	for ; from < to; from += 5 * time.Minute {
		l[thing+" at "+start.Add(from).UTC().Format(time.RFC3339)] += amount
	}
}

// atMost wants no load beyond a limit, and one that reaches it.
func (b *business) atMost(most int, l loads) {
	b.t.Helper()
	for what, load := range l {
		if load > most {
			b.t.Errorf("%s has %d, and takes %d", what, load, most)
		}
	}
	if !slices.Contains(slices.Collect(maps.Values(l)), most) {
		b.t.Errorf("nothing in the week reaches its limit of %d", most)
	}
}

func (b *business) want(kept deskapi.Booking, minutes int, cents int64) {
	b.t.Helper()
	if length(kept) != time.Duration(minutes)*time.Minute || (kept.Total == nil) != (cents == 0) || cents > 0 && kept.Total.Minor != cents {
		b.t.Errorf("%s with %v takes %v for %v, want %d minutes for %d", kept.Service.Name, kept.Resources, length(kept), kept.Total, minutes, cents)
	}
}

func length(kept deskapi.Booking) time.Duration { return kept.End.Sub(kept.Start) }

func checkSalon(b *business, diary []deskapi.Booking) {
	stylists, basins := loads{}, loads{}
	for _, kept := range diary {
		who, extras := kept.Resources[0].ID, len(kept.Addons)
		switch kept.Service.ID {
		case "colour":
			b.want(kept, 105, map[string]int64{"rose": 160_00, "ana": 130_00}[who])
			stylists.take(who, kept.Start, 0, 30*time.Minute, 1)
			stylists.take(who, kept.Start, 65*time.Minute, 105*time.Minute, 1)
			basins.take("basins", kept.Start, 0, length(kept), 1)
			continue
		case "cut":
			b.want(kept, map[string]int{"rose": 45, "ana": 45, "ben": 60}[who]+15*extras, map[string]int64{"rose": 95_00, "ana": 70_00, "ben": 45_00}[who]+25_00*int64(extras))
		default:
			b.want(kept, 15, 15_00)
		}
		stylists.take(who, kept.Start, 0, length(kept), 1)
	}
	b.atMost(1, stylists)
	b.atMost(2, basins)
	inAGap := func(kept deskapi.Booking) bool {
		return slices.ContainsFunc(diary, func(colour deskapi.Booking) bool {
			return colour.Resources[0] == kept.Resources[0] && kept.Start.After(colour.Start) && kept.End.Before(colour.End)
		})
	}
	if !slices.ContainsFunc(diary, inAGap) {
		b.t.Error("no colour's gap was sold")
	}
}

func checkClinic(b *business, diary []deskapi.Booking) {
	taken := loads{}
	for _, kept := range diary {
		for _, r := range kept.Resources {
			taken.take(r.ID, kept.Start, 0, map[string]time.Duration{"assessment": 70, "follow-up": 30}[kept.Service.ID]*time.Minute, 1)
		}
		if kept.Service.ID == "follow-up" {
			b.want(kept, 30, 85_00)
			continue
		}
		b.want(kept, 60, 120_00)
		if end := kept.End.In(b.def.Zone); end.Format("15:04") > "12:00" {
			b.t.Errorf("an assessment ends at %v", end)
		}
		if asked := kept.Door == model.DoorPage; asked != (len(kept.Unanswered) == 0) {
			b.t.Errorf("a booking by %s lacks the replies to %v", kept.Door, kept.Unanswered)
		}
	}
	b.atMost(1, taken)
}

func checkStudio(b *business, diary []deskapi.Booking) {
	timetable := map[string]string{"Mon 18:00": "vinyasa ana", "Thu 18:00": "vinyasa ana", "Sat 09:30": "vinyasa ben", "Wed 07:15": "yin ben"}
	studio, seats := loads{}, map[string]loads{"vinyasa": {}, "yin": {}}
	for start := weekStart; start.Before(weekEnd); start = start.Add(15 * time.Minute) {
		if class, _, meets := strings.Cut(timetable[start.In(b.def.Zone).Format("Mon 15:04")], " "); meets {
			studio.take("the studio", start, 0, b.def.Service(class).Length.Default, 1)
		}
	}
	for _, kept := range diary {
		if kept.Service.ID == "private" {
			studio.take("the studio", kept.Start, 0, length(kept), 1)
			continue
		}
		b.want(kept, map[string]int{"vinyasa": 60, "yin": 75}[kept.Service.ID], 14_00*int64(kept.PartySize))
		if is := kept.Service.ID + " " + kept.Resources[0].ID; is != timetable[kept.Start.In(b.def.Zone).Format("Mon 15:04")] {
			b.t.Errorf("the timetable has no %s at %v", is, kept.Start)
		}
		seats[kept.Service.ID].take("a class", kept.Start, 0, time.Minute, kept.PartySize)
	}
	b.atMost(1, studio)
	b.atMost(12, seats["vinyasa"])
}

func checkConsultant(b *business, diary []deskapi.Booking) {
	taken, daily := loads{}, loads{}
	for _, kept := range diary {
		taken.take(kept.Resources[0].ID, kept.Start, 0, length(kept), 1)
		daily[kept.Resources[0].ID+" on "+kept.Start.In(b.def.Zone).Format(time.DateOnly)]++
		if video := kept.Service.ID == "intro"; video != (kept.JoinURL != "") {
			b.t.Errorf("%s has the join address %q", kept.Service.Name, kept.JoinURL)
		}
	}
	b.atMost(1, taken)
	b.atMost(4, daily)
}

func checkRestaurant(b *business, diary []deskapi.Booking) {
	tables, arrivals := loads{}, loads{}
	for _, kept := range diary {
		b.want(kept, map[int]int{2: 90, 4: 120, 6: 120, 8: 150}[kept.PartySize], 0)
		arrivals.take("the kitchen", kept.Start, 0, time.Minute, kept.PartySize)
		for table := range strings.FieldsSeq(strings.Replace(kept.Resources[0].ID, "t45", "t4 t5", 1)) {
			tables.take(table, kept.Start, 0, length(kept), 1)
		}
	}
	b.atMost(1, tables)
	b.atMost(12, arrivals)
}
