package availability_test

import (
	"cmp"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// oracle applies the rules by trying everything. It shares no code with the search,
// and reads only the fields of the definition.
type oracle struct {
	def *host.Definition
	// blocks are time off. Bookings are kept as what was asked and given, and not as uses.
	blocks   []model.Use
	bookings []booked
	sessions []session
	now      instant
	around   instant
	ranges   map[place][]datedRange
}

// place is a resource as one service may have it. With no resource it is the host itself.
type place struct {
	service  *host.Service
	resource *host.Resource
}

// booked is a booking or a hold. With no party it is a session, which nobody need have booked.
type booked struct {
	owner   string
	service *host.Service
	slot    span
	party   int
	with    []*host.Resource
	expires instant
}

// stretch is some time that is taken on a resource.
type stretch struct {
	span
	resource *host.Resource
	need     int
}

type datedRange struct {
	span
	date int
}

const tick = 5 * 60

// wallInstant reads every clock tick near a local time. It returns the first to
// show it or, if the clocks jump over it, what the old clock would have meant.
func wallInstant(zone *time.Location, wall instant) instant {
	shown := func(t instant) instant {
		_, offset := t.In(zone).Zone()
		return t + instant(offset)
	}
	if guess := 2*wall - shown(wall); shown(guess-2*86400)+4*86400 == shown(guess+2*86400) && shown(guess) == wall {
		return guess
	}
	for t := wall - 16*3600; ; t += tick {
		if shown(t) <= wall && wall < shown(t+tick) {
			return t + wall - shown(t)
		}
	}
}

func rangesOn(h *timeline.Hours, date int) []timeline.Range {
	for _, o := range h.Overrides {
		if int(o.First) <= date && date <= int(o.Last) {
			return o.Ranges
		}
	}
	if h.Base != nil {
		return rangesOn(h.Base, date)
	}
	return h.Week[instant(date*86400).Time().Weekday()]
}

func newOracle(def *host.Definition, around instant) *oracle {
	o := &oracle{def: def, around: around, ranges: map[place][]datedRange{}}
	for _, s := range def.Services {
		open := o.within(o.layOut(def.Hours), s.Hours)
		o.ranges[place{service: s}] = open
		for _, r := range def.Resources {
			own := open
			for _, part := range whole(r) {
				own = o.within(own, part.Hours)
			}
			o.ranges[place{s, r}] = own
		}
		o.planSessions(s)
	}
	return o
}

func whole(r *host.Resource) []*host.Resource { return slices.Concat([]*host.Resource{r}, r.Joins) }

func (o *oracle) dates() (first, last int) { return int(o.around/86400) - 5, int(o.around/86400) + 8 }

func (o *oracle) onDate(date int, r timeline.Range) span {
	midnight := instant(date * 86400)
	return span{Start: wallInstant(o.def.Zone, midnight.Add(r.From)), End: wallInstant(o.def.Zone, midnight.Add(r.To))}
}

func (o *oracle) layOut(h *timeline.Hours) (all []datedRange) {
	for date, last := o.dates(); date <= last; date++ {
		for _, r := range rangesOn(h, date) {
			all = append(all, datedRange{o.onDate(date, r), date})
		}
	}
	return all
}

func (o *oracle) within(open []datedRange, h *timeline.Hours) (common []datedRange) {
	if h == nil {
		return open
	}
	own := o.layOut(h)
	for _, a := range open {
		for _, b := range own {
			if both := (span{Start: max(a.Start, b.Start), End: min(a.End, b.End)}); both.Start < both.End {
				common = append(common, datedRange{both, a.date})
			}
		}
	}
	return common
}

func holding(ranges []datedRange, t instant) (holding []datedRange) {
	for _, d := range ranges {
		if d.Start <= t && t < d.End {
			holding = append(holding, d)
		}
	}
	return holding
}

// closes returns when some ranges are next closed, from t on.
func closes(ranges []datedRange, t instant) instant {
	for open := holding(ranges, t); len(open) > 0; open = holding(ranges, t) {
		t = open[0].End
	}
	return t
}

// free returns every way of booking a start: the resources, with the slot's end.
func (o *oracle) free(q availability.Query, start instant) map[string]instant {
	s := o.def.Service(q.Service)
	ways := map[string]instant{}
	if start < o.now.Add(s.Notice) || start > o.now.Add(s.Horizon) {
		return ways
	}
	meets := o.sessionAt(s, start)
	if meets == nil && (len(s.Timetable) > 0 || len(holding(o.ranges[place{service: s}], start)) == 0) || meets != nil && !o.sells(meets) {
		return ways
	}
	var try func(taken []*host.Resource)
	try = func(taken []*host.Resource) {
		if len(taken) < len(s.Needs) {
			for _, r := range s.Needs[len(taken)].AnyOf {
				if !slices.Contains(taken, r) {
					try(append(taken, r))
				}
			}
			return
		}
		if !isChosen(o.def, q, s, taken) || meets == nil && !o.onGrid(s, start, taken) {
			return
		}
		b := booked{service: s, slot: span{Start: start, End: o.end(q, s, start, taken)}, party: q.PartySize, with: taken}
		if oneLocation(taken) && (meets != nil || o.open(b)) && o.hasRoom(b, q.Ignore) && o.withinCaps(b, q.Ignore) {
			ways[wayOf(taken)] = b.slot.End
		}
	}
	try(nil)
	return ways
}

func wayOf(taken []*host.Resource) (way string) {
	for _, r := range taken {
		way += r.ID + " "
	}
	return way
}

func isChosen(def *host.Definition, q availability.Query, s *host.Service, taken []*host.Resource) bool {
	chosen := def.Resource(q.Resource)
	i := slices.IndexFunc(s.Needs, func(n host.Need) bool { return n.Selectable && slices.Contains(n.AnyOf, chosen) })
	return chosen == nil || taken[i] == chosen
}

func oneLocation(taken []*host.Resource) bool {
	location := ""
	for _, r := range taken {
		if r.Location != "" && location != "" && r.Location != location {
			return false
		}
		location = cmp.Or(location, r.Location)
	}
	return true
}

// onGrid asks the host's and the service's hours, and those of the resources that are taken at the start.
func (o *oracle) onGrid(s *host.Service, start instant, taken []*host.Resource) bool {
	var setters [][]datedRange
	for i, r := range taken {
		if during := s.Needs[i].During; len(during) == 0 || during[0].From == 0 {
			setters = append(setters, holding(o.ranges[place{s, r}], start))
		}
	}
	if !slices.ContainsFunc(s.Needs, func(n host.Need) bool { return len(n.During) == 0 }) {
		setters = append(setters, holding(o.ranges[place{service: s}], start))
	}
	var from func(i int, opened instant) bool
	from = func(i int, opened instant) bool {
		if i == len(setters) {
			return start.Sub(opened)%s.Step == 0
		}
		return slices.ContainsFunc(setters[i], func(d datedRange) bool { return from(i+1, max(opened, d.Start)) })
	}
	return from(0, 0)
}

func (o *oracle) end(q availability.Query, s *host.Service, start instant, taken []*host.Resource) instant {
	if s.Length.Overnight {
		_, offset := start.In(o.def.Zone).Zone()
		return wallInstant(o.def.Zone, (start + instant(offset)).Add(q.Duration))
	}
	if !s.Length.UntilClose {
		return start.Add(lengthOf(q, s, taken))
	}
	end := start + 9*86400
	for _, r := range taken {
		ranges := o.ranges[place{s, r}]
		first := slices.MinFunc(holding(ranges, start), func(a, b datedRange) int { return int(a.Start - b.Start) })
		dayEnd := first.End
		for _, d := range ranges {
			if d.date == first.date {
				dayEnd = max(dayEnd, d.End)
			}
		}
		end = min(end, dayEnd, closes(ranges, start))
	}
	return end
}

func lengthOf(q availability.Query, s *host.Service, taken []*host.Resource) time.Duration {
	length := max(q.Duration, s.Length.Default)
	for _, l := range s.PartyLengths {
		if l.Min <= q.PartySize && q.PartySize <= l.Max {
			length = l.Length
		}
	}
	if len(s.Levels) > 0 && len(taken) > 0 {
		length = cmp.Or(s.Levels[taken[s.LevelNeed]].Length, length)
	}
	for _, addon := range s.Addons {
		if slices.Contains(q.Addons, addon.ID) {
			length += addon.Length
		}
	}
	return length
}

// stretches returns all the time that a booking takes, with its buffers or without.
func (b booked) stretches(buffers bool) (all []stretch) {
	for i, r := range b.with {
		parts := []span{b.slot}
		if during := b.service.Needs[i].During; len(during) > 0 {
			parts = nil
			for _, p := range during {
				end := b.slot.Start.Add(p.To)
				if p.To == b.service.Length.Default || end > b.slot.End {
					end = b.slot.End
				}
				parts = append(parts, span{Start: b.slot.Start.Add(p.From), End: end})
			}
		}
		for _, part := range parts {
			if buffers && part.Start == b.slot.Start {
				part.Start = part.Start.Add(-b.service.BufferBefore)
			}
			if buffers && part.End == b.slot.End {
				part.End = part.End.Add(b.service.BufferAfter)
			}
			for _, each := range whole(r) {
				all = append(all, stretch{part, each, i})
			}
		}
	}
	return all
}

func (o *oracle) open(b booked) bool {
	reaches := func(ranges []datedRange, part span) bool {
		if b.service.Length.Overnight {
			return len(holding(ranges, part.End))+len(holding(ranges, part.End-1)) > 0
		}
		return closes(ranges, part.Start) >= part.End
	}
	for _, part := range b.stretches(false) {
		if part.resource == b.with[part.need] && !reaches(o.ranges[place{b.service, part.resource}], part.span) {
			return false
		}
	}
	return reaches(o.ranges[place{service: b.service}], b.slot)
}

// live returns the bookings that count, and then the sessions that meet.
func (o *oracle) live(ignore []string) (live []booked) {
	for _, b := range o.bookings {
		if (b.expires == 0 || b.expires > o.now) && !slices.Contains(ignore, b.owner) {
			live = append(live, b)
		}
	}
	for _, s := range o.sessions {
		if !s.gone {
			live = append(live, s.booked)
		}
	}
	return live
}

func (b booked) inClassOf(other booked) bool {
	return b.service.Seats > 0 && b.service == other.service && b.slot == other.slot
}

// units returns how many of a resource a booking takes for a need.
func (b booked) units(need int) int {
	if several := b.with[need].Units > 1; several && (b.service.Needs[need].PerPerson || b.service.Seats > 0) {
		return b.party
	}
	if b.service.Needs[need].PerPerson && b.service.Seats == 0 {
		return b.party
	}
	return 1
}

func (o *oracle) hasRoom(b booked, ignore []string) bool {
	live, people := o.live(ignore), b.party
	var meetsOn []*host.Resource
	for _, other := range live {
		if b.inClassOf(other) {
			people, meetsOn = people+other.party, append(meetsOn, other.with...)
		}
	}
	if b.service.Seats > 0 && people > b.service.Seats {
		return false
	}
	for i, r := range b.with {
		elsewhere := !slices.Contains(meetsOn, r) && slices.ContainsFunc(b.service.Needs[i].AnyOf, func(r *host.Resource) bool { return slices.Contains(meetsOn, r) })
		if elsewhere || r.People > 0 && people > r.People {
			return false
		}
	}
	all := span{Start: b.slot.Start.Add(-b.service.BufferBefore), End: b.slot.End.Add(b.service.BufferAfter)}
	for _, wanted := range b.stretches(true) {
		for _, off := range o.blocks {
			if !slices.Contains(ignore, off.Owner) && (off.Resource == "" && off.Span.Overlaps(all) || off.Resource == wanted.resource.ID && off.Span.Overlaps(wanted.span)) {
				return false
			}
		}
		if !fitsBeside(b, wanted, live) {
			return false
		}
	}
	return true
}

// fitsBeside counts, at every tick of a stretch, how many of its resource would be in use.
func fitsBeside(b booked, wanted stretch, others []booked) bool {
	inUse := map[instant]int{}
	for _, other := range others {
		if b.inClassOf(other) && wanted.resource.Units == 1 {
			continue
		}
		for _, taken := range other.stretches(true) {
			for t := max(taken.Start, wanted.Start); taken.resource == wanted.resource && t < min(taken.End, wanted.End); t += tick {
				inUse[t] += other.units(taken.need)
			}
		}
	}
	most := 0
	for _, units := range inUse {
		most = max(most, units)
	}
	return most+b.units(wanted.need) <= wanted.resource.Units
}

func (o *oracle) withinCaps(b booked, ignore []string) bool {
	local := func(b booked) time.Time { return b.slot.Start.In(o.def.Zone) }
	pace := func(b booked) time.Time {
		return local(b).Add(-(time.Duration(local(b).Minute()) * time.Minute) % cmp.Or(b.service.Pacing.Per, time.Hour))
	}
	bookings, people, inSession := 1, b.party, false
	var today []booked
	for _, other := range o.live(ignore) {
		if local(other).Format(time.DateOnly) != local(b).Format(time.DateOnly) {
			continue
		}
		if other.service == b.service && other.party > 0 {
			bookings++
			if pace(other).Equal(pace(b)) {
				people += other.party
			}
		}
		inSession = inSession || b.inClassOf(other)
		if !slices.ContainsFunc(today, other.inClassOf) {
			today = append(today, other)
		}
	}
	if b.service.MaxPerDay > 0 && bookings > b.service.MaxPerDay || b.service.Pacing.People > 0 && people > b.service.Pacing.People {
		return false
	}
	for _, wanted := range b.stretches(false) {
		count := 1
		for _, other := range today {
			if slices.ContainsFunc(other.stretches(false), func(s stretch) bool { return s.resource == wanted.resource }) {
				count++
			}
		}
		if most := wanted.resource.MaxPerDay; most > 0 && count > most && !inSession {
			return false
		}
	}
	return true
}
