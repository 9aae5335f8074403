package availability

import (
	"cmp"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Booked is what an existing booking was given.
type Booked struct {
	Service   string
	Slot      timeline.Span
	PartySize int
	Uses      []model.Use
	// Names has those of its resources, by id, where they are known.
	Names map[string]string
}

// Covers says why a definition no longer provides for a booking in the calendar,
// with a *Refusal, or returns nil. It asks about the service, resources, hours
// and capacity. A booking keeps its own start, length and buffers.
func (c *Calendar) Covers(def *host.Definition, b Booked, now timeline.Instant) error {
	service := def.Service(b.Service)
	if service == nil {
		return refuse(InvalidService, "its service, %s, has been removed", b.Service)
	}
	t := terms{def: def, service: service, length: b.Slot.Duration(), party: cmp.Or(b.PartySize, service.Party.Min)}
	if t.party > service.Party.Max {
		return wrongParty(service)
	}
	for _, use := range b.Uses {
		switch {
		case def.Resource(use.Resource) != nil:
		case use.Resource == host.SelfResource:
			return refuse(InvalidResource, "it is with none of the staff or rooms, so it keeps them all busy")
		default:
			return refuse(InvalidResource, "%s has been removed", cmp.Or(b.Names[use.Resource], use.Resource))
		}
	}
	s := newSearch(c, t, timeline.Span{Start: b.Slot.Start, End: b.Slot.Start + 1}, now)
	for i := range s.needs {
		s.needs[i].tracks = slices.DeleteFunc(s.needs[i].tracks, func(t *track) bool {
			return !slices.ContainsFunc(b.Uses, func(u model.Use) bool { return u.Resource == t.resource.ID })
		})
	}
	s.empty, s.anyStart, s.anyHour = true, true, true
	s.moveTo(b.Slot.Start)
	s.slot = b.Slot
	if !s.decide() {
		return refuse(InvalidResource, "its resources are not those that %s now needs", service.Name)
	}
	s.anyHour = false
	if !s.decide() {
		return refuse(Closed, "it is outside the hours")
	}
	if service.Seats > 0 && s.seatsLeft() < 0 {
		return refuse(Taken, "its class has more people than seats")
	}
	for i := range s.needs {
		t := s.needs[i].given
		if units := t.resource.Units; t.resource.Type == host.Equipment && (units > 1 || service.Seats == 0) {
			if peak, _ := s.unitsInUse(t, b.Slot); peak > units {
				return refuse(Taken, "more of %s are booked than there are", t.resource.Name)
			}
		}
	}
	return nil
}

// NeverFree returns the services that could not be booked at any time from now
// to their horizon, even in an empty calendar. That is seldom what was meant.
func NeverFree(def *host.Definition, now timeline.Instant) []*host.Service {
	var services []*host.Service
	for _, s := range def.Services {
		free := false
		if slots, err := new(Calendar).Slots(def, Query{Service: s.ID, From: now, To: never}, now); err == nil {
			slots(func(Slot) bool { free = true; return false })
		}
		if !free {
			services = append(services, s)
		}
	}
	return services
}
