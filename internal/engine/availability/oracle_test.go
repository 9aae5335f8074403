package availability_test

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// oracle applies the rules by trying everything, sharing no code with the search.
type oracle struct {
	def    *host.Definition
	uses   []model.Use
	now    instant
	ranges map[*host.Resource][]datedRange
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
	layOut := func(h *timeline.Hours) (all []datedRange) {
		for date := int(around/86400) - 5; date <= int(around/86400)+8; date++ {
			for _, r := range rangesOn(h, date) {
				midnight := instant(date * 86400)
				all = append(all, datedRange{span{Start: wallInstant(def.Zone, midnight.Add(r.From)), End: wallInstant(def.Zone, midnight.Add(r.To))}, date})
			}
		}
		return all
	}
	o := &oracle{def: def, ranges: map[*host.Resource][]datedRange{}}
	hosts := layOut(def.Hours)
	for _, r := range def.Resources {
		if r.Hours == nil {
			o.ranges[r] = hosts
			continue
		}
		own := layOut(r.Hours)
		for _, a := range hosts {
			for _, b := range own {
				if both := (span{Start: max(a.Start, b.Start), End: min(a.End, b.End)}); both.Start < both.End {
					o.ranges[r] = append(o.ranges[r], datedRange{both, a.date})
				}
			}
		}
	}
	return o
}

func (o *oracle) holding(r *host.Resource, t instant) (holding []datedRange) {
	for _, d := range o.ranges[r] {
		if d.Start <= t && t < d.End {
			holding = append(holding, d)
		}
	}
	return holding
}

// closes returns when r is next closed, from t on.
func (o *oracle) closes(r *host.Resource, t instant) instant {
	for open := o.holding(r, t); len(open) > 0; open = o.holding(r, t) {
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
	var try func(taken []*host.Resource, key string)
	try = func(taken []*host.Resource, key string) {
		if len(taken) == len(s.Needs) {
			if end, ok := o.allows(q, s, start, taken); ok {
				ways[key] = end
			}
			return
		}
		for _, r := range s.Needs[len(taken)].AnyOf {
			if !slices.Contains(taken, r) && len(o.holding(r, start)) > 0 {
				try(append(taken, r), key+r.ID+" ")
			}
		}
	}
	try(nil, "")
	return ways
}

func (o *oracle) allows(q availability.Query, s *host.Service, start instant, taken []*host.Resource) (instant, bool) {
	if q.Resource != "" {
		chosen := o.def.Resource(q.Resource)
		if i := slices.IndexFunc(s.Needs, func(n host.Need) bool { return n.Selectable && slices.Contains(n.AnyOf, chosen) }); taken[i] != chosen {
			return 0, false
		}
	}
	if !o.onGrid(s, start, taken, 0) {
		return 0, false
	}
	slot, location := span{Start: start, End: o.end(q, s, start, taken)}, ""
	for i, r := range taken {
		open := o.closes(r, start) >= slot.End
		if s.Length.Overnight {
			open = len(o.holding(r, slot.End))+len(o.holding(r, slot.End-1)) > 0
		}
		if !open || r.Location != "" && location != "" && r.Location != location || !o.hasRoom(q, s, s.Needs[i], r, slot) {
			return 0, false
		}
		if r.Location != "" {
			location = r.Location
		}
	}
	return slot.End, true
}

func (o *oracle) onGrid(s *host.Service, start instant, taken []*host.Resource, opened instant) bool {
	if len(taken) == 0 {
		return start.Sub(opened)%s.Step == 0
	}
	return slices.ContainsFunc(o.holding(taken[0], start), func(d datedRange) bool { return o.onGrid(s, start, taken[1:], max(opened, d.Start)) })
}

func (o *oracle) end(q availability.Query, s *host.Service, start instant, taken []*host.Resource) instant {
	if s.Length.Overnight {
		_, offset := start.In(o.def.Zone).Zone()
		return wallInstant(o.def.Zone, (start + instant(offset)).Add(q.Duration))
	}
	if !s.Length.UntilClose {
		return start.Add(max(q.Duration, s.Length.Default))
	}
	end := start + 9*86400
	for _, r := range taken {
		first := slices.MinFunc(o.holding(r, start), func(a, b datedRange) int { return int(a.Start - b.Start) })
		dayEnd := first.End
		for _, d := range o.ranges[r] {
			if d.date == first.date {
				dayEnd = max(dayEnd, d.End)
			}
		}
		end = min(end, dayEnd, o.closes(r, start))
	}
	return end
}

func (o *oracle) hasRoom(q availability.Query, s *host.Service, need host.Need, r *host.Resource, slot span) bool {
	wanted := span{Start: slot.Start.Add(-s.BufferBefore), End: slot.End.Add(s.BufferAfter)}
	var others []model.Use
	class, classIn := map[string]int{}, map[string]bool{}
	for _, u := range o.uses {
		if u.Expires != 0 && u.Expires <= o.now || slices.Contains(q.Ignore, u.Owner) {
			continue
		}
		classmate := s.Seats > 0 && u.Service == s.ID && u.Slot == slot
		if classmate {
			class[u.Owner], classIn[u.Resource] = u.Seats, true
		}
		if (u.Resource == r.ID || u.Resource == "") && u.Span.Start < wanted.End && wanted.Start < u.Span.End && (!classmate || r.Units > 1) {
			others = append(others, u)
		}
	}
	people := q.PartySize
	for _, seats := range class {
		people += seats
	}
	meetsElsewhere := !classIn[r.ID] && slices.ContainsFunc(need.AnyOf, func(r *host.Resource) bool { return classIn[r.ID] })
	if s.Seats > 0 && people > s.Seats || r.People > 0 && people > r.People || meetsElsewhere {
		return false
	}
	units := 1
	if need.PerPerson && s.Seats == 0 || s.Seats > 0 && r.Units > 1 {
		units = q.PartySize
	}
	for t := wanted.Start; t < wanted.End; t += tick {
		inUse := units
		for _, u := range others {
			if u.Span.Start <= t && t < u.Span.End {
				if inUse += u.Seats; u.Seats == 0 {
					return false
				}
			}
		}
		if inUse > r.Units {
			return false
		}
	}
	return true
}
