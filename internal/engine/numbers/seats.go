package numbers

import (
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/model"
)

type sessionKey struct {
	service string
	start   timeline.Instant
}

// session is one class at one start.
type session struct {
	uses          []model.Use
	seats, booked int
}

func (c *Counter) takeSeats(f *model.Figures) {
	service := c.def.Service(f.Service)
	if service == nil || service.Seats == 0 {
		return
	}
	key := sessionKey{f.Service, f.Start}
	if c.sessions[key] == nil {
		c.sessions[key] = &session{uses: slices.Clone(f.Uses), seats: service.Seats}
	}
	c.sessions[key].booked += f.People
}

// countSeats gives each resource the seats of its classes. One that nobody booked counts if
// it was on sale, by the timetable and by the changes, which are time off and changed sessions.
func (c *Counter) countSeats(changes []model.Use, within timeline.Span) {
	if within.Empty() {
		return
	}
	for _, planned := range availability.New(changes).Sessions(c.def, within, c.now) {
		key := sessionKey{planned.Service.ID, planned.Slot.Start}
		if c.sessions[key] == nil && planned.Gone == 0 && planned.Stopped == "" {
			c.sessions[key] = &session{uses: planned.Uses, seats: planned.Service.Seats}
		}
	}
	for key, s := range c.sessions {
		if !within.Contains(key.start) {
			continue
		}
		for _, use := range s.uses {
			t := c.resource(use.Resource)
			t.teaching = append(t.teaching, use.Span)
			if use.Role == model.RoleMain {
				// A class may have been given fewer seats since these were sold.
				t.seats += max(s.seats, s.booked)
				t.seatsBooked += s.booked
			}
		}
	}
}
