package availability

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Sessions returns the sessions that start in a span, in order. A class without
// a timetable has one wherever a seat is taken.
func (c *Calendar) Sessions(def *host.Definition, starts timeline.Span, now timeline.Instant) (all []Session) {
	zone, counts := timeline.In(def.Zone), &filter{now: c.expired(now)}
	var reserved []*model.Use
	for session := range c.plannedWithin(def, &zone, timeline.Span{Start: starts.Start.Add(-day), End: starts.End.Add(2 * day)}) {
		for i := range session.Uses {
			reserved = append(reserved, &session.Uses[i])
		}
	}
	taken := c.reserving(reserved)
	for _, service := range def.Services {
		if service.Seats > 0 {
			all = append(all, c.withSeats(service, c.planned(def, service, &zone, starts), starts, counts)...)
		}
	}
	for i := range all {
		all[i].Stopped = cmp.Or(all[i].Stopped, taken.whatStops(def, &all[i], counts))
	}
	slices.SortStableFunc(all, byStart)
	return all
}

// Session returns the session of a service at a start, or nil.
func (c *Calendar) Session(def *host.Definition, service string, start, now timeline.Instant) *Session {
	for _, session := range c.Sessions(def, timeline.Span{Start: start, End: start + 1}, now) {
		if session.Service.ID == service {
			return &session
		}
	}
	return nil
}

// SeatOwners lists the ids under which seats are taken in a session.
func (c *Calendar) SeatOwners(service string, start timeline.Instant) []string {
	owners := map[string]bool{}
	seats := cursor{rest: c.byService[service]}
	seats.during(timeline.Span{Start: start, End: start.Add(day) + 1}, new(filter), func(u *model.Use) {
		if u.Slot.Start == start {
			owners[u.Owner] = true
		}
	})
	return slices.Sorted(maps.Keys(owners))
}

// withSeats counts the seats of a service's sessions. One that has any meets where the first of them does.
func (c *Calendar) withSeats(service *host.Service, sessions []Session, starts timeline.Span, counts *filter) []Session {
	firstSeat := map[timeline.Instant]string{}
	seats := cursor{rest: c.byService[service.ID]}
	seats.during(timeline.Span{Start: starts.Start, End: starts.End.Add(day)}, counts, func(u *model.Use) {
		start := u.Slot.Start
		if !starts.Contains(start) {
			return
		}
		i, found := sessionAt(sessions, start)
		if !found {
			sessions = slices.Insert(sessions, i, Session{Service: service, Slot: u.Slot})
		}
		session := &sessions[i]
		session.SeatsTaken += u.People
		if session.Gone != 0 {
			return
		}
		if _, seen := firstSeat[start]; !seen {
			firstSeat[start], session.Slot, session.Uses = u.Owner, u.Slot, nil
		}
		if u.Owner == firstSeat[start] {
			session.Uses = append(session.Uses, *u)
		}
	})
	return sessions
}

func (c *Calendar) whatStops(def *host.Definition, session *Session, counts *filter) Stop {
	if c.Blocked(session.Uses) {
		return StopTimeOff
	}
	stranger := func(u *model.Use) bool { return !ofClass(u, session.Service.ID, session.Slot) }
	for _, use := range session.Uses {
		taken := cursor{rest: c.byResource[use.Resource]}
		if r := def.Resource(use.Resource); r != nil && r.Units == 1 && taken.meets(use.Span, counts, stranger) {
			return StopClash
		}
	}
	return ""
}

// SessionMove asks for a session to meet at another start, or with other resources.
type SessionMove struct {
	From *Session
	To   timeline.Instant
	// With has the ids of resources that replace those of their needs. The others stay.
	With []string
	// People are all who move with it, and Owners have the time that they give up.
	People int
	Owners []string
}

// FitSession places a whole session, whatever the hours and caps, or says why not with a *Refusal.
func (c *Calendar) FitSession(def *host.Definition, m SessionMove, now timeline.Instant) (Placement, error) {
	menu := m.From.Service
	service := menu
	for _, id := range m.With {
		if service = assigned(service, def.Resource(id)); service == nil {
			return Placement{}, refuse(InvalidResource, "%s does not take that resource, or takes only one of those", menu.Name)
		}
	}
	for _, id := range m.From.Resources() {
		if !slices.Contains(m.With, id) {
			service = cmp.Or(assigned(service, def.Resource(id)), service)
		}
	}
	// The file may have been given fewer seats since they were sold.
	whole := *service
	whole.Seats = max(whole.Seats, m.People)
	t := terms{def: def, menu: menu, service: &whole, length: menu.Length.Default, party: max(1, m.People), ignore: m.Owners, leaving: m.From.Slot.Start}
	s := newSearch(c, t, timeline.Span{Start: m.To, End: m.To + 1}, now)
	s.anyHour, s.anyStart, s.pastCaps = true, true, true
	s.moveTo(m.To)
	if len(s.meeting) > 0 {
		return Placement{}, refuse(Taken, "%s has a class at that time already", menu.Name)
	}
	// A start at which another session was to be is as good as any.
	s.session = nil
	if !s.decide() {
		return Placement{}, s.whoCannot()
	}
	return s.placement(), nil
}

// whoCannot names a resource that keeps a session from being placed.
func (s *search) whoCannot() error {
	for i := range s.service.Needs {
		switch n := &s.needs[i]; {
		case len(n.tracks) != 1 || s.usable(n, n.tracks[0]):
		case !s.takesParty(n.tracks[0].resource) || !s.enoughUnits(n, n.tracks[0].resource):
			return refuse(InvalidResource, "%s has no room for the %d people who are booked", n.tracks[0].resource.Name, s.party)
		case n.tracks[0].resource.Location == "" || n.tracks[0].resource.Location == s.trial.location:
			return refuse(Taken, "%s is not free at that time", n.tracks[0].resource.Name)
		}
	}
	return refuse(Taken, "the class cannot meet there at that time")
}

// Seat returns the part of a session's placement that one party has.
func (p Placement) Seat(party int) Placement {
	p.PartySize, p.Uses = party, slices.Clone(p.Uses)
	for i := range p.Uses {
		p.Uses[i].Seats = party
	}
	p.Uses[0].People = party
	return p
}
