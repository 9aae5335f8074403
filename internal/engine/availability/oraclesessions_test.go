package availability_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// session is a class at one start, as the oracle knows it.
type session struct {
	booked
	gone bool
}

func overrideOf(h *timeline.Hours, date int) (ranges []timeline.Range, found bool) {
	for i := 0; h != nil && i < len(h.Overrides); i++ {
		if o := h.Overrides[i]; int(o.First) <= date && date <= int(o.Last) {
			return o.Ranges, true
		}
	}
	return nil, false
}

func (o *oracle) planSessions(s *host.Service) {
	for date, last := o.dates(); date <= last; date++ {
		for _, class := range s.Timetable {
			start := wallInstant(o.def.Zone, instant(date*86400).Add(class.At))
			b := booked{service: s, slot: span{Start: start, End: start.Add(s.Length.Default)}, with: class.With}
			hours := []*timeline.Hours{o.def.Hours}
			for _, taken := range b.stretches(false) {
				hours = append(hours, taken.resource.Hours)
			}
			closed := slices.ContainsFunc(hours, func(h *timeline.Hours) bool {
				ranges, found := overrideOf(h, date)
				return found && len(ranges) == 0
			})
			meets := instant(date*86400).Time().Weekday() == class.Day && int(class.First) <= date && date <= int(class.Last)
			if meets && !closed && o.sessionAt(s, start) == nil {
				o.sessions = append(o.sessions, session{booked: b})
			}
		}
	}
}

// sessionAt returns the session that meets at a start or, if none does, one that was to.
func (o *oracle) sessionAt(s *host.Service, start instant) (found *session) {
	for i := range o.sessions {
		if other := &o.sessions[i]; other.service == s && other.slot.Start == start && (found == nil || found.gone) {
			found = other
		}
	}
	return found
}

// sells reports whether a session meets, and the overrides of its date leave time for it.
func (o *oracle) sells(s *session) bool {
	date := int(timeline.DateOf(s.slot.Start.In(o.def.Zone)))
	allows := func(h *timeline.Hours, wanted span) bool {
		ranges, found := overrideOf(h, date)
		var open []datedRange
		for _, r := range ranges {
			open = append(open, datedRange{span: o.onDate(date, r)})
		}
		return !found || closes(open, wanted.Start) >= wanted.End
	}
	cut := func(taken stretch) bool { return !allows(taken.resource.Hours, taken.span) }
	return !s.gone && allows(o.def.Hours, s.slot) && !slices.ContainsFunc(s.stretches(false), cut)
}

// changeSession cancels or moves one of a world's sessions, and frees its seats.
func (w *world) changeSession(t *testing.T, owner string) {
	o := w.oracle
	sessions := slices.DeleteFunc(w.calendar.Sessions(o.def, w.window, o.now), func(s availability.Session) bool { return s.Gone != 0 })
	if len(sessions) == 0 {
		return
	}
	from := pick(w.rng, sessions...)
	for _, seat := range w.calendar.SeatOwners(from.Service.ID, from.Slot.Start) {
		w.remove(seat)
	}
	block := cmp.Or(w.changed[from.Change], &model.Block{ID: owner})
	before, known := slices.Clone(block.Uses), o.sessionAt(from.Service, from.Slot.Start)
	if known == nil {
		o.sessions = append(o.sessions, session{booked: booked{service: from.Service, slot: from.Slot}})
		known = &o.sessions[len(o.sessions)-1]
	}
	known.gone = true
	move := availability.SessionMove{From: &from, To: from.Slot.Start + instant(w.rng.IntN(40)-10)*3*tick}
	if w.rng.IntN(2) == 0 {
		move.With = []string{pick(w.rng, from.Service.Needs[0].AnyOf...).ID}
	}
	if placed, err := w.calendar.FitSession(o.def, move, o.now); err == nil && w.rng.IntN(3) > 0 {
		moved := booked{service: from.Service, slot: placed.Slot, party: 1, with: resourcesOf(o.def, placed)}
		if !o.hasRoom(moved, nil) {
			t.Errorf("a session was moved to %v on %s, where there is no room", placed.Slot, wayOf(moved.with))
		}
		moved.party = 0
		o.sessions = append(o.sessions, session{booked: moved})
		block.MoveSession(from.Service.ID, from.Slot, availability.Reserved(placed.Uses))
		w.seen["moved sessions"]++
	} else {
		block.CancelSession(from.Service.ID, from.Slot)
		w.seen["cancelled sessions"]++
	}
	w.changed[block.ID], w.calendar = block, w.calendar.With(before, block.Uses)
}
