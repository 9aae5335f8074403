package availability

import (
	"math"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
)

// search is the working state of one question, asked of starts in rising order.
type search struct {
	terms
	filter
	zone                timeline.Zone
	before, after, step timeline.Instant

	// Rules can be lifted: anyHour lifts the hours, anyStart the grid, and empty
	// all taken time.
	anyHour, anyStart, empty bool
	// anyOrder is set if it does not matter which of the free resources is given.
	anyOrder bool

	tracks    []*track
	needs     []need
	schedules []*schedule
	locations []string
	// offers are the selectable resources, and choice the one to decide for.
	offers []offer
	choice offer
	// blocks are the lists whose uses take every resource.
	blocks []cursor
	class  cursor

	// What moveTo found at the current start.
	slot        timeline.Span
	nextStart   timeline.Instant
	origins     []timeline.Instant
	blockedFrom timeline.Instant
	seatsTaken  int

	// What decide is trying.
	trial trial

	// byResource finds the track of a resource that several needs list.
	byResource map[*host.Resource]*track

	// Buffers that each start reuses.
	choices []Choice
	closes  []timeline.Instant
	edges   []edge
}

// track follows one resource through time.
type track struct {
	resource *host.Resource
	schedule *schedule
	cursor   cursor
	// next is the use at the cursor, or an empty span in the far future.
	next timeline.Span
	// alone is set if the booking could share it with no other.
	alone bool
	// inClass is set if the class at the current start already meets on it.
	inClass bool

	// For the matching: the need that has it, and the last search that met it.
	holder *need
	seen   int

	// For ranking.
	preferred bool
	overtime  timeline.Instant
	booked    time.Duration
	bookings  int
}

// need is one of the service's needs, with the resources that can meet it.
type need struct {
	tracks     []*track
	selectable bool
	units      int
	// inClass is set if one of its tracks is, in which case no other will do.
	inClass bool
	// pinned, if set, is the only track to try; given is the one matched.
	pinned, given *track
}

// offer is a selectable resource, in the first selectable need that has it.
type offer struct {
	need  *need
	track *track
}

// newSearch prepares to decide the starts in a span.
func newSearch(c *Calendar, t terms, starts timeline.Span, now timeline.Instant) *search {
	s := &search{terms: t, filter: filter{c.expired(now), t.ignore}, zone: timeline.In(t.def.Zone), byResource: map[*host.Resource]*track{}}
	s.before, s.after, s.step = seconds(t.service.BufferBefore), seconds(t.service.BufferAfter), seconds(t.service.Step)
	s.class = cursor{rest: c.byService[t.service.ID]}
	s.findBlocks(c)
	s.needs = make([]need, len(t.service.Needs))
	for i := range s.needs {
		n, wanted := &s.needs[i], &t.service.Needs[i]
		*n = need{selectable: wanted.Selectable, units: t.units(wanted)}
		for _, r := range wanted.AnyOf {
			track := s.trackOf(c, r)
			n.tracks = append(n.tracks, track)
			if n.selectable && (t.listChoices || r == t.chosen) && !s.offered(track, i) {
				s.offers = append(s.offers, offer{n, track})
				if r == t.chosen {
					s.choice = offer{n, track}
				}
			}
		}
	}
	s.findLocations()
	s.layOutHours(starts)
	return s
}

func seconds(d time.Duration) timeline.Instant { return timeline.Instant(d / time.Second) }

// offered reports whether a selectable need before the i-th has the track.
func (s *search) offered(t *track, i int) bool {
	return slices.ContainsFunc(s.needs[:i], func(n need) bool { return n.selectable && slices.Contains(n.tracks, t) })
}

// findBlocks collects the uses that take every resource. Beside time off for all, they are
// the bookings of a removed resource, if that was the host itself or only one resource is
// left. So renaming the only resource, or listing resources for the first time, frees no time.
func (s *search) findBlocks(c *Calendar) {
	if len(s.def.Resources) == 1 {
		for id, l := range c.byResource {
			if id != s.def.Resources[0].ID {
				s.blocks = append(s.blocks, cursor{rest: l})
			}
		}
		return
	}
	for _, id := range [...]string{"", host.SelfResource} {
		if l, ok := c.byResource[id]; ok && s.def.Resource(id) == nil {
			s.blocks = append(s.blocks, cursor{rest: l})
		}
	}
}

func (s *search) trackOf(c *Calendar, r *host.Resource) *track {
	if t := s.byResource[r]; t != nil {
		return t
	}
	t := &track{resource: r, schedule: s.scheduleOf(r.Hours), cursor: cursor{rest: c.byResource[r.ID]}}
	t.next.End, t.alone = math.MinInt64, s.service.Seats == 0 && r.Units == 1
	s.tracks = append(s.tracks, t)
	s.byResource[r] = t
	return t
}

// findLocations lists the branches to try, in the order of their resources.
func (s *search) findLocations() {
	s.locations = s.locations[:0]
	if s.onlyAt == "" && len(s.def.Locations) > 0 {
		for i := range s.needs {
			for _, t := range s.needs[i].tracks {
				if at := t.resource.Location; at != "" && !slices.Contains(s.locations, at) {
					s.locations = append(s.locations, at)
				}
			}
		}
	}
	if len(s.locations) == 0 {
		s.locations = append(s.locations, s.onlyAt)
	}
}

func (s *search) buffered(slot timeline.Span) timeline.Span {
	return timeline.Span{Start: slot.Start - s.before, End: slot.End + s.after}
}

// moveTo makes start the current start.
func (s *search) moveTo(start timeline.Instant) {
	s.slot = timeline.Span{Start: start, End: start.Add(s.length)}
	if days := s.wholeDays(); days > 0 {
		s.slot.End = s.zone.AddDays(start, days)
	}
	s.nextStart, s.origins = never, s.origins[:0]
	for _, h := range s.schedules {
		s.moveSchedule(h, start)
	}
	if len(s.origins) > 1 {
		slices.Sort(s.origins)
	}
	s.blockedFrom = never
	for i := range s.blocks {
		if e := s.blocks[i].seek(start-s.before, &s.filter); e != nil {
			s.blockedFrom = min(s.blockedFrom, e.Start)
		}
	}
	if s.service.Seats > 0 {
		s.findClass()
	}
}
