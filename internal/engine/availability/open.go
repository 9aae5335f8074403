package availability

import (
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
)

// CheckOpen refuses windows in none of which the query's service could be had even if
// no time were taken. Time off and outside events count as taken and not as closed,
// since they can be lifted. It disregards the query's From and To.
func (c *Calendar) CheckOpen(def *host.Definition, q Query, windows []timeline.Span, now timeline.Instant) error {
	t, err := termsOf(def, q)
	if err != nil {
		return err
	}
	for _, window := range windows {
		if _, found := c.firstOpening(def, q, window, now); found {
			return nil
		}
	}
	// Asking as of just before a window tells closed from too soon or too far ahead.
	for _, window := range windows {
		window.Start = max(window.Start, now)
		if start, found := c.firstOpening(def, q, window, window.Start.Add(-t.service.Notice)); found {
			return outOfReach(t.service, start, now)
		}
	}
	what := t.service.Name
	if chosen := def.Resource(q.Resource); q.Resource != "" && chosen != nil {
		what += " with " + chosen.Name
	}
	return refuse(Closed, "%s is not offered at those times, so none of them can come free", what)
}

// firstOpening finds the first start of a slot that lies within a window of an empty calendar.
func (c *Calendar) firstOpening(def *host.Definition, q Query, window timeline.Span, now timeline.Instant) (timeline.Instant, bool) {
	q.From, q.To, q.Choices = window.Start, window.End+1, len(def.Service(q.Service).Levels) > 0
	slots, err := c.unbooked().Slots(def, q, now)
	if err != nil {
		return 0, false
	}
	openEnded := def.Service(q.Service).Length.Open
	for slot := range slots {
		if openEnded || slot.Shortest().End <= window.End {
			return slot.Start, true
		}
	}
	return 0, false
}
