package availability

import (
	"cmp"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Two things let bookings overlap on a resource: being in the same class, and
// equipment of which there are several units.

// classmate reports whether a use has seats in the class at the current start.
func (s *search) classmate(u *model.Use) bool {
	return s.service.Seats > 0 && u.Seats > 0 && u.Slot == s.slot && u.Service == s.service.ID
}

// findClass counts the seats taken at the current start, and marks the resources
// on which the class meets. A service has one class per slot.
func (s *search) findClass() {
	if s.seatsTaken > 0 {
		s.seatsTaken = 0
		for _, t := range s.tracks {
			t.inClass = false
		}
	}
	// A booking has a use for each need, and the useList keeps them together.
	var previous *model.Use
	s.class.during(timeline.Span{Start: s.slot.Start, End: s.slot.Start + 1}, &s.filter, func(u *model.Use) {
		if !s.classmate(u) {
			return
		}
		if previous == nil || u.Owner != previous.Owner || u.Resource == previous.Resource {
			s.seatsTaken += u.Seats
		}
		previous = u
		for _, t := range s.tracks {
			if t.resource.ID == u.Resource {
				t.inClass = true
				break
			}
		}
	})
	for i := range s.needs {
		n := &s.needs[i]
		n.inClass = s.seatsTaken > 0 && slices.ContainsFunc(n.tracks, func(t *track) bool { return t.inClass })
	}
}

// shares reports whether a resource has room beside the uses that it has.
func (s *search) shares(n *need, t *track) bool {
	r := t.resource
	if s.service.Seats > 0 && (n.inClass && !t.inClass || r.People > 0 && s.seatsTaken+s.party > r.People) {
		return false
	}
	if r.Units > 1 {
		peak, whole := s.unitsInUse(t, s.trial.span)
		return !whole && peak+n.units <= r.Units
	}
	if !t.inClass {
		return t.next.Start >= s.trial.span.End
	}
	onlyClassmates := true
	t.cursor.during(s.trial.span, &s.filter, func(u *model.Use) { onlyClassmates = onlyClassmates && s.classmate(u) })
	return onlyClassmates
}

// enoughUnits reports whether there are as many of r as n takes. A class shares
// what there is only one of.
func (s *search) enoughUnits(n *need, r *host.Resource) bool {
	return n.units <= r.Units || s.service.Seats > 0 && r.Units == 1
}

// edge is a change in the number of units in use.
type edge struct {
	at    timeline.Instant
	units int
}

// unitsInUse returns the most units taken at any one moment of a span, and
// whether some use takes the resource whole.
func (s *search) unitsInUse(t *track, span timeline.Span) (peak int, whole bool) {
	s.edges = s.edges[:0]
	t.cursor.during(span, &s.filter, func(u *model.Use) {
		if u.Seats == 0 || !u.Booked() {
			whole = true
			return
		}
		s.edges = append(s.edges, edge{max(u.Span.Start, span.Start), u.Seats})
		if u.Span.End < span.End {
			s.edges = append(s.edges, edge{u.Span.End, -u.Seats})
		}
	})
	slices.SortFunc(s.edges, func(a, b edge) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.units, b.units)) })
	inUse := 0
	for _, e := range s.edges {
		inUse += e.units
		peak = max(peak, inUse)
	}
	return peak, whole
}

// seatsLeft returns what remains of the class on the resources just given.
func (s *search) seatsLeft() int {
	if s.service.Seats == 0 {
		return 0
	}
	left := s.service.Seats - s.seatsTaken
	for i := range s.needs {
		switch t := s.needs[i].given; {
		case t.resource.People > 0:
			left = min(left, t.resource.People-s.seatsTaken)
		case t.resource.Units > 1:
			peak, _ := s.unitsInUse(t, s.trial.span)
			left = min(left, t.resource.Units-peak)
		}
	}
	return left
}
