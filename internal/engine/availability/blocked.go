package availability

import "github.com/pencil-scheduling/pencil/internal/model"

// Blocked reports whether time off or an outside event lies on any of the uses.
// Those are put on the calendar whether or not the time is taken.
func (c *Calendar) Blocked(uses []model.Use) bool {
	blocked := false
	for _, use := range uses {
		for _, resource := range [2]string{use.Resource, ""} {
			ahead := cursor{rest: c.byResource[resource]}
			ahead.during(use.Span, &filter{}, func(other *model.Use) { blocked = blocked || !other.Booked() })
		}
	}
	return blocked
}
