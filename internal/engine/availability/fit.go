package availability

import (
	"cmp"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Request asks for one time.
type Request struct {
	Service string
	// End is 0 for the service's default length, and for an open booking.
	Start, End timeline.Instant
	// Resource is the id of the guest's choice, if they made one.
	Resource string
	// Assign is the id of a resource that the host wants used, selectable or not.
	Assign string
	// Location, if set, is the id of the only branch wanted.
	Location string
	// PartySize is the service's default if 0.
	PartySize int
	// Ignore names owners whose uses do not stand in the way, such as a booking
	// being moved and its pending change.
	Ignore []string
	// Keep and Agreed are as in a Query.
	Keep   []string
	Agreed Agreed
	// Prefer names resources to keep if they are free.
	Prefer []string
	// OutsideHours skips hours, grid, notice and horizon, but never taken time.
	OutsideHours bool
	// SameStart skips grid, notice and horizon, for a booking that has this start
	// already and changes only its end or place.
	SameStart bool
}

// Placement is where a request fits.
type Placement struct {
	// Slot is, for an open booking, the time set aside.
	Slot timeline.Span
	// Uses has one for each need, in order. The caller sets Owner and Expires.
	Uses []model.Use
	// Location is a location's id; empty if no resource taken has one.
	Location string
	// Resource is the guest's choice, or else what was given for the first
	// selectable need. It is empty if the service has nothing to choose.
	Resource  string
	PartySize int
	// SeatsLeft is what remained of a class before this party; otherwise 0.
	SeatsLeft int
}

// Fit places a request, or says why not with a *Refusal.
func (c *Calendar) Fit(def *host.Definition, r Request, now timeline.Instant) (Placement, error) {
	t, err := termsOf(def, r.Query(def))
	if err != nil {
		return Placement{}, err
	}
	if bookable := t.bookable(now); !r.OutsideHours && !r.SameStart && !bookable.Contains(r.Start) {
		return Placement{}, outOfReach(t.service, r.Start, now)
	}
	s := newSearch(c, t, timeline.Span{Start: r.Start, End: r.Start + 1}, now)
	s.anyHour, s.anyStart = r.OutsideHours, r.OutsideHours || r.SameStart
	s.moveTo(r.Start)
	if s.chosen == nil || len(s.needs) > 1 {
		s.rank(r.Start, r.Prefer)
	}
	if !s.decide() {
		return Placement{}, s.whyNot()
	}
	return s.placement(), nil
}

// Query asks for the same at other starts. The caller sets its range.
func (r Request) Query(def *host.Definition) Query {
	return Query{
		Service: r.Service, Resource: r.Resource, Assign: r.Assign, Location: r.Location,
		PartySize: r.PartySize, Duration: r.Length(def), Ignore: r.Ignore, Keep: r.Keep, Agreed: r.Agreed,
	}
}

// Length returns the request's length as a Query's Duration: 0 without an End,
// and whole days for an overnight booking that ends at its own local time.
func (r Request) Length(def *host.Definition) time.Duration {
	const impossible = -1
	elapsed := r.End.Sub(r.Start)
	switch service := def.Service(r.Service); {
	case r.End == 0:
		return 0
	case elapsed <= 0:
		return impossible
	case service == nil || !service.Length.Overnight:
		return elapsed
	}
	zone := timeline.In(def.Zone)
	if days := elapsed.Round(day); zone.AddDays(r.Start, int(days/day)) == r.End {
		return days
	}
	if elapsed%day == 0 {
		return impossible
	}
	return elapsed
}

func outOfReach(service *host.Service, start, now timeline.Instant) error {
	switch {
	case start < now:
		return refuse(TooSoon, "that time has passed")
	case start < now.Add(service.Notice):
		return refuse(TooSoon, "%s must be booked at least %s ahead", service.Name, timeline.FormatDuration(service.Notice))
	}
	return refuse(TooFar, "%s can be booked at most %s ahead", service.Name, timeline.FormatDuration(service.Horizon))
}

// rank notes how busy each resource is around a start, and orders them by it.
func (s *search) rank(start timeline.Instant, prefer []string) {
	today := s.zone.Day(s.zone.Date(start))
	for _, t := range s.tracks {
		t.preferred = slices.Contains(prefer, t.resource.ID)
		if s.anyHour {
			t.overtime = s.overtime(t.schedule)
		}
		for _, c := range t.cursor.rest {
			t.bookings += c.bookings
		}
		ahead := t.cursor
		ahead.during(today, &s.filter, func(u *model.Use) {
			if u.Booked() {
				t.booked += u.Span.Intersect(today).Duration()
			}
		})
	}
	s.order()
}

// order puts first the resource that should get the booking: one that is
// preferred, then (where hours are ignored) the one nearest to being on duty, then
// the smallest for a party or the largest for a class, then the least booked that
// day, then the one with the fewest bookings. Order never changes whether a time is free.
func (s *search) order() {
	for i := range s.needs {
		slices.SortStableFunc(s.needs[i].tracks, func(a, b *track) int {
			switch {
			case a.preferred && !b.preferred:
				return -1
			case b.preferred && !a.preferred:
				return 1
			}
			// As unsigned numbers, no limit (0) sorts after every size.
			size := cmp.Compare(uint(a.resource.People-1), uint(b.resource.People-1))
			if s.service.Seats > 0 {
				size = -size
			}
			return cmp.Or(cmp.Compare(a.overtime, b.overtime), size, cmp.Compare(a.booked, b.booked), cmp.Compare(a.bookings, b.bookings))
		})
	}
	s.findLocations()
}

// whyNot tells the reasons apart by deciding again with fewer rules.
func (s *search) whyNot() error {
	left := s.service.Seats - s.seatsTaken
	s.empty = true
	if s.decide() {
		if s.service.Seats > 0 && 0 < left && left < s.party {
			return &Refusal{Reason: Taken, Detail: "the class has too few seats left for the party", SeatsLeft: left}
		}
		return refuse(Taken, "that time is taken")
	}
	s.anyStart = true
	if s.decide() {
		return refuse(Closed, "%s starts every %s from opening time, and not at that time", s.service.Name, timeline.FormatDuration(s.service.Step))
	}
	return refuse(Closed, "%s is not offered at that time", s.service.Name)
}

func (s *search) placement() Placement {
	p := Placement{Slot: s.slot, Location: s.location(), PartySize: s.party, SeatsLeft: s.seatsLeft(), Uses: make([]model.Use, len(s.needs))}
	if s.chosen != nil {
		p.Resource = s.chosen.ID
	}
	for i := range s.needs {
		n := &s.needs[i]
		r := n.given.resource
		p.Uses[i] = model.Use{Resource: r.ID, Span: s.buffered(s.slot), Service: s.service.ID, Slot: s.slot}
		if s.service.Seats > 0 || r.Type == host.Equipment {
			p.Uses[i].Seats = n.units
		}
		if p.Resource == "" && n.selectable {
			p.Resource = r.ID
		}
	}
	return p
}
