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
	for _, use := range uses {
		for _, resource := range [2]string{use.Resource, ""} {
			taken := cursor{rest: c.byResource[resource]}
			if taken.meets(use.Span, blocks, (*model.Use).Blocks) {
				return true
			}
		}
	}
	return false
}
