package availability

import "github.com/pencil-scheduling/pencil/internal/base/timeline"

// Since returns a calendar that gives the same answers about the time after t, and
// lacks most of what ended before. Changing it costs less, the more it lacks.
func (c *Calendar) Since(t timeline.Instant) *Calendar {
	shorten := func(lists map[string]useList) map[string]useList {
		short := make(map[string]useList, len(lists))
		for key, l := range lists {
			for len(l) > 0 && l[0].end <= t {
				l = l[1:]
			}
			if len(l) > 0 {
				short[key] = l
			}
		}
		return short
	}
	since := *c
	since.byResource, since.byService = shorten(c.byResource), shorten(c.byService)
	return &since
}
