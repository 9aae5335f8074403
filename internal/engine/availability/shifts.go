package availability

import (
	"cmp"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
)

// Shift is a session that the host has changed, and to which a new timetable gives another slot on its date.
type Shift struct {
	Session Session
	To      timeline.Span
}

// Shifts lists the changed sessions that a new definition would put on sale again at a start to come.
func (c *Calendar) Shifts(previous, def *host.Definition, now timeline.Instant) (shifts []Shift) {
	oldZone, newZone := timeline.In(previous.Zone), timeline.In(def.Zone)
	for _, service := range def.Services {
		was := previous.Service(service.ID)
		if was == nil {
			continue
		}
		changed := c.changed(service, timeline.Span{Start: now.Add(-day), End: now.Add(furthestChange)})
		for _, session := range changed {
			date := oldZone.Date(session.Slot.Start)
			start, shifted := successor(session.Slot.Start, startsOn(was, &oldZone, date), startsOn(service, &newZone, date))
			if !shifted || start <= now {
				continue
			}
			// What the host has already put at the new start is left alone.
			if _, taken := sessionAt(changed, start); taken || len(c.SeatOwners(service.ID, start)) > 0 {
				continue
			}
			shifts = append(shifts, Shift{session, timeline.Span{Start: start, End: start.Add(service.Length.Default)}})
		}
	}
	return shifts
}

// furthestChange is beyond any horizon.
const furthestChange = 10 * 366 * day

// startsOn returns, in order, the starts that a service's timetable has on a date.
func startsOn(service *host.Service, zone *timeline.Zone, date timeline.Date) (starts []timeline.Instant) {
	for _, class := range service.Timetable {
		if class.MeetsOn(date) {
			starts = append(starts, zone.At(date, class.At))
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// successor finds the new start that takes the place of an old one. If a date gains as many starts
// as it loses, they keep their order. Otherwise two belong together if each is the other's nearest.
func successor(start timeline.Instant, before, after []timeline.Instant) (timeline.Instant, bool) {
	lost, gained := without(before, after), without(after, before)
	i := slices.Index(lost, start)
	switch {
	case i < 0 || len(gained) == 0:
		return 0, false
	case len(lost) == len(gained):
		return gained[i], true
	}
	candidate := nearest(gained, start)
	return candidate, nearest(lost, candidate) == start
}

func without(starts, others []timeline.Instant) []timeline.Instant {
	return slices.DeleteFunc(slices.Clone(starts), func(start timeline.Instant) bool { return slices.Contains(others, start) })
}

func nearest(starts []timeline.Instant, to timeline.Instant) timeline.Instant {
	return slices.MinFunc(starts, func(a, b timeline.Instant) int { return cmp.Compare(max(a-to, to-a), max(b-to, to-b)) })
}
