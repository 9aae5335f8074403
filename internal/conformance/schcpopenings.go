package conformance

import (
	"net/http"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// openings lists a week of the plan's service, with the times that are taken.
func (s *schcpRun) openings(from time.Time) []schcp.FreeSlot {
	query := s.query(s.service, from)
	query.IncludeTaken = true
	return decoded[schcp.AvailabilityResponse](s.send(availability(query)), http.StatusOK).Slots
}

func (s *schcpRun) amongOpenings(slot schcp.FreeSlot) error {
	listed := slices.ContainsFunc(s.openings(slot.Start), func(open schcp.FreeSlot) bool { return open.Start.Equal(slot.Start) })
	return want(listed, "the time at %s is not listed with include_taken", stamp(slot.Start))
}

func (s *schcpRun) openingsReadChecks() []check {
	return []check{
		{"openings.private", "A person's calendar does not offer to list its taken times.", "discovery.origin", func() error {
			skipIf(s.discovery.Host.Kind != schcp.KindPerson, "the host is not a person's calendar")
			return want(!s.discovery.Has(schcp.CapabilityOpenings), "it lists %s", schcp.CapabilityOpenings)
		}},
		{"openings.listed", "A free time is also listed with include_taken.", "availability.slots", func() error {
			s.needsCapability(schcp.CapabilityOpenings)
			return s.amongOpenings(s.slots[0])
		}},
	}
}

func (s *schcpRun) openingsWriteChecks() []check {
	return []check{
		{"openings.taken", "A time that is fully held is still listed with include_taken.", "hold.exclusive", func() error {
			s.needsCapability(schcp.CapabilityOpenings)
			_, err := s.contest(s.slots[0]).fill()
			require(err)
			return s.amongOpenings(s.slots[0])
		}},
		{"openings.waitlist", "Nobody can wait for a time at which the service is not offered.", "waitlist.entry", func() error {
			s.needsCapability(schcp.CapabilityOpenings)
			length := max(s.shortest(), time.Minute)
			open := s.openings(s.slots[len(s.slots)-1].Start)
			for i := 1; i < len(open); i++ {
				// A window strictly between two starts has no start in it.
				if from := open[i-1].Start.Add(time.Second); from.Add(length).Before(open[i].Start) {
					return s.joinWaitlist(from, length).refused(schcp.CodeSlotUnavailable, schcp.ReasonClosed)
				}
			}
			return skip("the service has no gap in which to wait")
		}},
	}
}
