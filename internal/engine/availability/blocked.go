package availability

import "github.com/pencil-scheduling/pencil/internal/model"

// Blocked reports whether time off or an outside event lies on any of the uses.
// Those are put on the calendar whether or not the time is taken.
func (c *Calendar) Blocked(uses []model.Use) bool {
	return c.meets(uses, &filter{ignore: []string{model.ElsewhereID}})
}

// Busy is Blocked, but also counts the time that a person has taken elsewhere.
func (c *Calendar) Busy(uses []model.Use) bool { return c.meets(uses, &filter{}) }

func (c *Calendar) meets(uses []model.Use, blocks *filter) bool {
	blocked := false
	for _, use := range uses {
		for _, resource := range [2]string{use.Resource, ""} {
			ahead := cursor{rest: c.byResource[resource]}
			ahead.during(use.Span, blocks, func(other *model.Use) { blocked = blocked || !other.Booked() })
		}
	}
	return blocked
}
