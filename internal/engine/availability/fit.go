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
	// End is 0 for the usual length, and for an open booking.
	Start, End timeline.Instant
	// Resource is the id of the guest's choice, if they made one.
	Resource string
	// Assign is the id of a resource that the host wants used, selectable or not.
	Assign string
	// Location, if set, is the id of the only branch wanted.
	Location string
	// PartySize is the service's default if 0.
	PartySize int
	Addons    []string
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
	// PastCaps lets the host exceed its caps and pacing, where nothing fits within them.
	PastCaps bool
	// PastHorizon lets the host's own repeats run further ahead than guests may book.
	PastHorizon bool
}

// Placement is where a request fits.
type Placement struct {
	// Slot is, for an open booking, the time set aside.
	Slot timeline.Span
	// Uses has a main one for each need, in order. The caller sets Owner and Expires.
	Uses []model.Use
	// Location is a location's id; empty if no resource taken has one.
	Location string
	// Resource is the guest's choice, or else what was given for the first
	// selectable need. It is empty if the service has nothing to choose.
	Resource  string
	PartySize int
	// SeatsLeft is what remained of a class before this party; otherwise 0.
	SeatsLeft int
	Level     host.Level
	Addons    []host.Addon
	// PastCaps is set if it exceeds a cap or the pacing.
	PastCaps bool
}

// Fit places a request, or says why not with a *Refusal.
func (c *Calendar) Fit(def *host.Definition, r Request, now timeline.Instant) (Placement, error) {
	t, err := termsOf(def, r.Query(def))
	if err != nil {
		return Placement{}, err
	}
	bookable := t.bookable(now)
	if r.PastHorizon {
		bookable.End = never
	}
	if !r.OutsideHours && !r.SameStart && !bookable.Contains(r.Start) {
		return Placement{}, outOfReach(t.service, r.Start, now)
	}
	s := newSearch(c, t, timeline.Span{Start: r.Start, End: r.Start + 1}, now)
	s.anyHour, s.anyStart = r.OutsideHours, r.OutsideHours || r.SameStart
	s.sameStart = r.SameStart
	s.moveTo(r.Start)
	s.rank(r.Prefer)
	fits := s.decide()
	if !fits && r.PastCaps && s.caps != nil {
		s.pastCaps = true
		fits = s.decide()
	}
	if !fits {
		return Placement{}, s.whyNot()
	}
	return s.placement(), nil
}

// Query asks for the same at other starts. The caller sets its range.
func (r Request) Query(def *host.Definition) Query {
	return Query{
		Service: r.Service, Resource: r.Resource, Assign: r.Assign, Location: r.Location,
		PartySize: r.PartySize, Duration: r.Length(def), Exact: r.End != 0, Addons: r.Addons,
		Ignore: r.Ignore, Keep: r.Keep, Agreed: r.Agreed,
	}
}

// Length returns the request's length as a Query's Duration: 0 without an End,
// and whole days for an overnight booking that ends at its own local time.
func (r Request) Length(def *host.Definition) time.Duration {
	const impossible = -1
	elapsed, service := r.End.Sub(r.Start), def.Service(r.Service)
	if service != nil {
		addons, _ := service.AddonsNamed(r.Addons)
		elapsed -= host.AddedTime(addons)
	}
	switch {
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
		return refuse(TooSoon, "%s must be booked at least %s ahead", service.Name, timeline.Written(service.Notice))
	}
	return refuse(TooFar, "%s can be booked at most %s ahead", service.Name, timeline.Written(service.Horizon))
}

// whyNot tells the reasons apart by deciding again with fewer rules.
func (s *search) whyNot() error {
	if err := s.whyNotThisClass(); err != nil {
		return err
	}
	left, capped := s.service.Seats-s.seatsTaken, s.pastServiceCap()
	s.pastCaps = true
	if s.caps != nil && s.decide() {
		return refuse(Taken, "%v", cmp.Or(capped, errDayFull))
	}
	s.empty = true
	if s.decide() {
		if s.service.Seats > 0 && 0 < left && left < s.party {
			return &Refusal{Reason: Taken, Detail: "the class has too few seats left for the party", SeatsLeft: left}
		}
		return refuse(Taken, timeTaken)
	}
	s.anyStart = true
	if s.decide() {
		return refuse(Closed, "%s starts every %s from opening time, and not at that time", s.service.Name, timeline.FormatDuration(s.service.Step))
	}
	return refuse(Closed, "%s is not offered at that time", s.service.Name)
}

// whyNotThisClass says why no seat is sold at the current start whatever time is taken, or returns nil.
func (s *search) whyNotThisClass() error {
	name := s.service.Name
	switch session := s.session; {
	case session == nil && !s.mayStart():
		return refuse(Closed, "the timetable has no %s at that time", name)
	case session == nil || s.mayStart():
	case session.Gone == model.MarkCancelled:
		return refuse(Closed, "%s at that time has been cancelled", name)
	case session.Gone == model.MarkMoved:
		return refuse(Closed, "%s at that time has been moved", name)
	default:
		return refuse(Closed, "%s is not offered at that time", name)
	}
	for i, wanted := range s.menu.Needs {
		n := &s.needs[i]
		allowed := func(t *track) bool { return t.inClass && (s.choice.need != n || s.choice.track == t) }
		if n.inClass && !slices.ContainsFunc(n.tracks, allowed) {
			with := slices.IndexFunc(wanted.AnyOf, func(r *host.Resource) bool { return slices.Contains(s.meeting, r.ID) })
			return refuse(Taken, "%s at that time is with %s, for everyone in it", name, wanted.AnyOf[with].Name)
		}
	}
	return nil
}

func (s *search) placement() Placement {
	p := Placement{
		Slot: s.slot, Location: s.location(), PartySize: s.party, SeatsLeft: s.seatsLeft(),
		Level: s.level(), Addons: s.addons, PastCaps: s.pastCaps,
	}
	if s.chosen != nil {
		p.Resource = s.chosen.ID
	}
	for i := range s.service.Needs {
		n := &s.needs[i]
		r, first := n.given.resource, len(p.Uses)
		p.Uses = appendUses(p.Uses, s.menu, n.during, s.slot, r)
		for j := first; j < len(p.Uses) && (s.service.Seats > 0 || r.Type == host.Equipment); j++ {
			p.Uses[j].Seats = n.units
		}
		if p.Resource == "" && n.selectable {
			p.Resource = r.ID
		}
	}
	p.Uses[0].People = s.party
	return p
}

// usesOf returns what a slot of a service takes, with one resource for each need.
func usesOf(service *host.Service, slot timeline.Span, with []*host.Resource) []model.Use {
	uses := make([]model.Use, 0, len(with))
	for i, r := range with {
		uses = appendUses(uses, service, service.Needs[i].During, slot, r)
	}
	return uses
}

// appendUses appends what a slot takes for one need: each of its parts, on the resource and on all that it joins.
func appendUses(uses []model.Use, service *host.Service, during []host.Part, slot timeline.Span, r *host.Resource) []model.Use {
	for i, part := range service.AppendParts(make([]timeline.Span, 0, 2), during, slot) {
		use := model.Use{Resource: r.ID, Span: service.Buffered(part, slot), Service: service.ID, Slot: slot}
		if i > 0 {
			use.Role = model.RoleLater
		}
		uses = append(uses, use)
		if i == 0 {
			use.Role = model.RoleJoined
		}
		for _, joined := range r.Joins {
			use.Resource = joined.ID
			uses = append(uses, use)
		}
	}
	return uses
}
