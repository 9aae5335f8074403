package availability

import (
	"cmp"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
)

const day = 24 * time.Hour

// terms are a query checked against the definition, with defaults filled in.
type terms struct {
	def *host.Definition
	// menu is the service as the host defines it, and service what the query leaves of that.
	menu, service *host.Service
	// length includes the add-ons. It is 0 for a booking that lasts until closing.
	length time.Duration
	addons []host.Addon
	// lengthByLevel is set if the length is that of the resource given. Length is then the longest.
	lengthByLevel bool
	party         int
	chosen        *host.Resource
	onlyAt        string
	ignore        []string
	// leaving is the start of a session of the service that is being moved; otherwise 0.
	leaving     timeline.Instant
	listChoices bool
	listFull    bool
}

func termsOf(def *host.Definition, q Query) (terms, error) {
	menu := def.Service(q.Service)
	if menu == nil {
		return terms{}, refuse(InvalidService, "%s has no such service", def.Name)
	}
	service, err := narrowed(def, menu, q)
	if err != nil {
		return terms{}, err
	}
	addons, known := menu.AddonsNamed(q.Addons)
	t := terms{
		def: def, menu: menu, service: service, addons: addons,
		party:  cmp.Or(q.PartySize, menu.Party.Min),
		chosen: def.Resource(q.Resource), onlyAt: q.Location,
		ignore: q.Ignore, listChoices: q.Choices, listFull: q.Full,
	}
	if err := t.setLength(q); err != nil {
		return t, err
	}
	switch {
	case !known:
		return t, wrongAddon(menu)
	case q.Location != "" && def.Location(q.Location) == nil:
		return t, refuse(InvalidResource, "%s has no such location", def.Name)
	case t.party < service.Party.Min || t.party > service.Party.Max:
		return t, wrongParty(service)
	case q.Resource == "":
		return t, nil
	case !slices.ContainsFunc(t.service.Needs, func(n host.Need) bool { return n.Selectable && slices.Contains(n.AnyOf, t.chosen) }):
		return t, wrongChoice(service)
	case !t.takesParty(t.chosen):
		return t, refuse(InvalidParty, "%s takes at most %d people", t.chosen.Name, t.chosen.People)
	}
	return t, nil
}

// narrowed returns the service with only the resources that a query allows, and room for the party that is agreed.
func narrowed(def *host.Definition, service *host.Service, q Query) (*host.Service, error) {
	if q.Assign != "" {
		service = assigned(service, def.Resource(q.Assign))
		if service == nil {
			return nil, refuse(InvalidResource, "that service does not take that resource")
		}
	}
	for _, id := range q.Keep {
		service = cmp.Or(assigned(service, def.Resource(id)), service)
	}
	if q.Agreed.LevelOf != "" && len(service.Levels) > 0 {
		agreed := service.Levels[def.Resource(q.Agreed.LevelOf)]
		service = atLevels(service, func(level host.Level) bool { return level == agreed })
	}
	if party := q.Agreed.PartySize; party > 0 {
		widened := *service
		widened.Party = host.Party{Min: min(service.Party.Min, party), Max: max(service.Party.Max, party)}
		service = &widened
	}
	return service, nil
}

// setLength works out the length. One that is asked for leaves only the resources that have it.
func (t *terms) setLength(q Query) error {
	s, asked := t.service, q.Duration
	if !q.Exact && asked == s.Length.Default && !s.Length.Variable() && !s.Length.Open {
		asked = 0
	}
	lengthAt := func(level host.Level) time.Duration { return s.LengthFor(t.party, level) }
	switch {
	case q.Agreed.Length > 0 && (asked == 0 || asked == q.Agreed.Length):
		t.length = q.Agreed.Length
		if t.length+host.AddedTime(t.addons) <= s.LastPart() {
			return refuse(InvalidLength, "%s must last more than %s, when its last part begins", s.Name, timeline.FormatDuration(s.LastPart()))
		}
	case s.Length.Open && asked != 0:
		return t.wrongLength()
	case s.Length.Open || s.Length.Variable():
		t.length = cmp.Or(asked, s.Length.Default)
		if !s.Length.Allows(t.length) {
			return t.wrongLength()
		}
	case asked == 0:
		for _, level := range s.LevelsWith(nil) {
			t.length, t.lengthByLevel = max(t.length, lengthAt(level)), t.lengthByLevel || level.Length != 0
		}
	default:
		lasts := func(level host.Level) bool { return lengthAt(level) == asked }
		if !slices.ContainsFunc(s.LevelsWith(t.chosen), lasts) {
			return t.wrongLength()
		}
		t.length, t.service = asked, atLevels(s, lasts)
	}
	t.length += host.AddedTime(t.addons)
	return nil
}

// lengthAt is the whole length of a booking at a level.
func (t *terms) lengthAt(level host.Level) time.Duration {
	return t.menu.LengthFor(t.party, level) + host.AddedTime(t.addons)
}

// atLevels returns the service with only the resources whose level is wanted.
func atLevels(service *host.Service, wanted func(host.Level) bool) *host.Service {
	if len(service.Levels) == 0 {
		return service
	}
	all := slices.Clone(service.Needs[service.LevelNeed].AnyOf)
	return withOnly(service, service.LevelNeed, slices.DeleteFunc(all, func(r *host.Resource) bool { return !wanted(service.Levels[r]) }))
}

// assigned returns the service with only r left for the first need that can take it, or nil.
func assigned(service *host.Service, r *host.Resource) *host.Service {
	i := slices.IndexFunc(service.Needs, func(n host.Need) bool { return slices.Contains(n.AnyOf, r) })
	if i < 0 {
		return nil
	}
	return withOnly(service, i, []*host.Resource{r})
}

func withOnly(service *host.Service, need int, resources []*host.Resource) *host.Service {
	narrowed := *service
	narrowed.Needs = slices.Clone(service.Needs)
	narrowed.Needs[need].AnyOf = resources
	return &narrowed
}

// bookable returns the starts that notice and horizon allow.
func (t *terms) bookable(now timeline.Instant) timeline.Span {
	return timeline.Span{Start: now.Add(t.service.Notice), End: now.Add(t.service.Horizon) + 1}
}

func (t *terms) takesParty(r *host.Resource) bool { return r.People == 0 || t.party <= r.People }

// wholeDays returns the length in local days if it is counted so, and else 0.
func (t *terms) wholeDays() int {
	if !t.service.Length.Overnight || t.length%day != 0 {
		return 0
	}
	return int(t.length / day)
}

// units returns how many of a piece of equipment the booking takes for a need.
func (t *terms) units(need *host.Need) int {
	if need.PerPerson || t.service.Seats > 0 {
		return t.party
	}
	return 1
}
