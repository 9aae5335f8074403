package availability

import (
	"maps"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// UnderBlocks lists the owners of the uses within a span that are [Calendar.Blocked].
// It looks only where a block lies, so most of a full calendar costs little.
func (c *Calendar) UnderBlocks(within timeline.Span) []string {
	owners, all := map[string]bool{}, &filter{}
	for _, taken := range c.byResource {
		for _, blocks := range [2]useList{taken, c.byResource[""]} {
			ahead, under := cursor{rest: blocks}, cursor{rest: taken}
			ahead.during(timeline.Span{End: never}, all, func(block *model.Use) {
				if block.Booked() || block.Owner == model.ElsewhereID {
					return
				}
				under.during(block.Span, all, func(use *model.Use) {
					if use.Booked() && use.Span.Overlaps(within) {
						owners[use.Owner] = true
					}
				})
			})
		}
	}
	return slices.Collect(maps.Keys(owners))
}
