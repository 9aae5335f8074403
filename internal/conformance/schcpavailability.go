package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// plan is a service, and the far-off times at which to try it.
type plan struct {
	service schcp.Service
	slots   []schcp.FreeSlot
}

func (s *schcpRun) availabilityChecks() []check {
	malformed := func(edit func(valid []byte) []byte) func() error {
		return func() error {
			c := s.anyQuery()
			c.body = edit(c.body)
			return s.send(c).refused(schcp.CodeInvalidRequest)
		}
	}
	return []check{
		{"availability.slots", "Free slots are in the range, in order, one to a start, and of the service's length.", "discovery.origin", s.findTimes},
		{"availability.pages", "A limit is kept, and its cursor leads on to the next slots.", "availability.slots", s.slotPages},
		{"availability.width", "A range of over 62 days is refused.", "availability.slots", func() error {
			query := s.query(s.service, s.Now())
			query.To = query.From.Add(64 * day)
			return s.send(availability(query)).refused(schcp.CodeInvalidRequest, schcp.ReasonRangeTooWide)
		}},
		{"availability.contacts", "A service for contacts shows a stranger no time, with or without a mandate.", "discovery.origin", s.hiddenFromStrangers},
		{"body.json", "A body that is not JSON is refused.", "discovery.origin",
			malformed(func(valid []byte) []byte { return valid[:len(valid)-1] })},
		{"body.duplicate-names", "A body with a member name twice is refused.", "discovery.origin",
			malformed(func(valid []byte) []byte { return withMember(valid, `"service":"other"`) })},
		{"body.closed", "A body with a member that the schema lacks is refused.", "discovery.origin",
			malformed(func(valid []byte) []byte { return withMember(valid, `"colour":"blue"`) })},
		{"body.formats", "A time without an offset is refused.", "discovery.origin", malformed(func(valid []byte) []byte {
			return fmt.Appendf(nil, `{"service":%s,"from":%q,"to":%s}`, member(valid, "service"), s.Now().UTC().Format("2006-01-02T15:04:05"), member(valid, "to"))
		})},
	}
}

// anyQuery is a sound one, for a check to spoil.
func (s *schcpRun) anyQuery() call {
	skipIf(len(s.discovery.Services) == 0, noServices)
	return availability(s.query(s.discovery.Services[0], s.Now()))
}

func availability(query schcp.AvailabilityRequest) call {
	return call{method: http.MethodPost, path: availabilityPath, body: encode(query)}
}

func (c call) signedBy(g *guest) call {
	c.by, c.mandate = g, g.mandate
	return c
}

// query asks about a week, for the shortest length and the smallest party.
func (s *schcpRun) query(service schcp.Service, from time.Time) schcp.AvailabilityRequest {
	from = from.Truncate(time.Second)
	query := schcp.AvailabilityRequest{Service: service.ID, From: from, To: from.Add(week), Resource: resourceFor(service)}
	if length := service.Duration; length.Min != length.Max {
		query.Duration = schcp.Duration(length.Min)
	}
	if party := service.PartySize; party != nil && party.Min > 1 {
		query.PartySize = party.Min
	}
	return query
}

// resourceFor chooses a resource where the price or the length depends on it, so that all the slots that are tried are alike.
func resourceFor(service schcp.Service) string {
	return cmp.Or(slices.Sorted(maps.Keys(service.By))...)
}

// lengthWith is a service's length for its smallest party, with a resource.
func lengthWith(service schcp.Service, resource string) schcp.Length {
	length := service.Duration
	length.Min = service.LengthWith(resource, 0)
	return length
}

// shortest is how long the slots of the plan's service last.
func (s *schcpRun) shortest() time.Duration { return lengthWith(s.service, resourceFor(s.service)).Min }

func (s *schcpRun) forContacts(service schcp.Service) bool {
	return cmp.Or(service.Access, s.discovery.Policies.Access) == schcp.AccessContacts
}

func (s *schcpRun) forReturning(service schcp.Service) bool {
	eligibility := cmp.Or(service.Eligibility, s.discovery.Policies.Eligibility)
	return eligibility != nil && eligibility.Guest == schcp.GuestReturning
}

func (p plan) awkwardness() int {
	return awkwardness(len(p.slots) < 2, placeFor(p.service) != nil, p.service.Seats > 0, p.service.Duration.Open, len(p.service.Questions) == 0)
}

func (s *schcpRun) findTimes() error {
	services := slices.DeleteFunc(slices.Clone(s.discovery.Services), s.forContacts)
	skipIf(len(s.discovery.Services) == 0, noServices)
	skipIf(len(services) == 0, contactsOnly)
	for _, service := range services[:min(len(services), mostServices)] {
		slots, err := farOff(s.Now(), time.Duration(service.Horizon),
			func(from time.Time) ([]schcp.FreeSlot, error) { return s.checkedSlots(service, from) },
			func(slot schcp.FreeSlot) (time.Time, time.Time) { return slot.Start, slot.End })
		require(about(service.ID, err))
		if len(slots) > 0 {
			s.plans = append(s.plans, plan{service, slots})
		}
	}
	skipIf(len(s.plans) == 0, noTime)
	slices.SortStableFunc(s.plans, func(a, b plan) int { return a.awkwardness() - b.awkwardness() })
	s.plan = s.plans[max(0, slices.IndexFunc(s.plans, func(p plan) bool { return !s.forReturning(p.service) }))]
	return nil
}

func (s *schcpRun) checkedSlots(service schcp.Service, from time.Time) ([]schcp.FreeSlot, error) {
	query := s.query(service, from)
	r := s.send(availability(query))
	// A host need not publish its horizon, and may keep a service's times from those who cannot book it.
	if r.code() == schcp.CodeSlotUnavailable || r.reason() == schcp.ReasonNotEligible && s.forReturning(service) {
		return nil, nil
	}
	var page schcp.AvailabilityResponse
	if err := r.into(http.StatusOK, &page); err != nil {
		return nil, err
	}
	for i, slot := range page.Slots {
		err := cmp.Or(inRange(slot.Start, query.From, query.To), slotLength(slot.Slot, lengthWith(service, query.Resource)),
			want(i == 0 || page.Slots[i-1].Start.Before(slot.Start), "the start %s is out of order, or listed twice", stamp(slot.Start)))
		if err != nil {
			return nil, err
		}
	}
	return page.Slots, nil
}

func slotLength(slot schcp.Slot, length schcp.Length) error {
	if length.Open || slot.OpenEnd {
		return want(length.Open == slot.OpenEnd, "open_end is %t in the slot at %s, unlike the service", slot.OpenEnd, stamp(slot.Start))
	}
	var leeway time.Duration
	if length.Min >= day {
		leeway = time.Hour // A day on which the clocks change.
	}
	got := slot.End.Sub(slot.Start)
	return want((got-length.Min).Abs() <= leeway, "the slot at %s lasts %v, not %v", stamp(slot.Start), got, length.Min)
}

func (s *schcpRun) slotPages() error {
	query := s.query(s.service, s.slots[len(s.slots)-1].Start)
	query.To = query.From.Add(2 * week)
	whole := decoded[schcp.AvailabilityResponse](s.send(availability(query)), http.StatusOK)
	skipIf(len(whole.Slots) < 2, noSecondTime)
	query.Limit = 1
	for _, slot := range whole.Slots[:2] {
		page := decoded[schcp.AvailabilityResponse](s.send(availability(query)), http.StatusOK)
		require(want(len(page.Slots) == 1 && page.Slots[0].Equal(slot.Slot),
			"a page with limit 1 has %d slots, and should have only the one at %s", len(page.Slots), stamp(slot.Start)))
		query.Cursor = page.Cursor
	}
	return nil
}

func (s *schcpRun) hiddenFromStrangers() error {
	i := slices.IndexFunc(s.discovery.Services, s.forContacts)
	skipIf(i < 0, "no service is only for contacts")
	unsigned := availability(s.query(s.discovery.Services[i], s.Now()))
	if r := s.send(unsigned); r.code() != schcp.CodeUnauthenticated {
		require(about("unsigned", r.refused(schcp.CodeNotPermitted, schcp.ReasonNotAContact)))
	}
	return s.send(unsigned.signedBy(s.guest)).refused(schcp.CodeNotPermitted, schcp.ReasonNotAContact)
}

// contest is a slot of the plan's service.
func (s *schcpRun) contest(slot schcp.FreeSlot) contest {
	return contest{
		listed: func() (bool, error) {
			query := s.query(s.service, slot.Start)
			query.To = query.From.Add(time.Hour)
			var page schcp.AvailabilityResponse
			err := s.send(availability(query)).into(http.StatusOK, &page)
			return slices.ContainsFunc(page.Slots, func(free schcp.FreeSlot) bool { return free.Equal(slot.Slot) }), err
		},
		take: func() (bool, error) {
			r := s.send(s.newGuest().post("/holds", s.ask(s.service, slot)))
			if r.succeeded() {
				return true, nil
			}
			return false, r.refused(schcp.CodeSlotUnavailable)
		},
	}
}
