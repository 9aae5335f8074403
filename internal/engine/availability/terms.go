package availability

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
)

const day = 24 * time.Hour

// terms are a query checked against the definition, with defaults filled in.
type terms struct {
	def     *host.Definition
	service *host.Service
	// length is 0 for a booking that lasts until closing.
	length      time.Duration
	party       int
	chosen      *host.Resource
	onlyAt      string
	ignore      []string
	listChoices bool
	listFull    bool
}

func termsOf(def *host.Definition, q Query) (terms, error) {
	service := def.Service(q.Service)
	if service == nil {
		return terms{}, refuse(InvalidService, "%s has no such service", def.Name)
	}
	if q.Assign != "" {
		service = assigned(service, def.Resource(q.Assign))
		if service == nil {
			return terms{}, refuse(InvalidResource, "that service does not take that resource")
		}
	}
	for _, id := range q.Keep {
		service = cmp.Or(assigned(service, def.Resource(id)), service)
	}
	if q.Agreed != (Agreed{}) {
		service = asAgreed(service, q)
	}
	t := terms{
		def: def, service: service,
		length: cmp.Or(q.Duration, service.Length.Default),
		party:  cmp.Or(q.PartySize, service.Party.Min),
		chosen: def.Resource(q.Resource), onlyAt: q.Location,
		ignore: q.Ignore, listChoices: q.Choices, listFull: q.Full,
	}
	switch {
	case service.Length.Open && q.Duration != 0, !service.Length.Allows(t.length):
		return t, wrongLength(service)
	case q.Location != "" && def.Location(q.Location) == nil:
		return t, refuse(InvalidResource, "%s has no such location", def.Name)
	case t.party < service.Party.Min || t.party > service.Party.Max:
		return t, wrongParty(service)
	case q.Resource == "":
		return t, nil
	case !slices.ContainsFunc(service.Needs, func(n host.Need) bool { return n.Selectable && slices.Contains(n.AnyOf, t.chosen) }):
		return t, wrongChoice(service)
	case !t.takesParty(t.chosen):
		return t, refuse(InvalidParty, "%s takes at most %d people", t.chosen.Name, t.chosen.People)
	}
	return t, nil
}

// assigned returns the service with only r left for the first need that can take it, or nil.
func assigned(service *host.Service, r *host.Resource) *host.Service {
	i := slices.IndexFunc(service.Needs, func(n host.Need) bool { return slices.Contains(n.AnyOf, r) })
	if i < 0 {
		return nil
	}
	narrowed := *service
	narrowed.Needs = slices.Clone(service.Needs)
	narrowed.Needs[i].AnyOf = []*host.Resource{r}
	return &narrowed
}

// asAgreed returns the service with room for the length and party that a booking has.
func asAgreed(service *host.Service, q Query) *host.Service {
	widened, agreed := *service, q.Agreed
	if agreed.Length > 0 && (q.Duration == 0 || q.Duration == agreed.Length) {
		widened.Length = host.Length{Default: agreed.Length, Min: agreed.Length, Max: agreed.Length, Overnight: service.Length.Overnight}
	}
	if agreed.PartySize > 0 {
		widened.Party = host.Party{Min: min(service.Party.Min, agreed.PartySize), Max: max(service.Party.Max, agreed.PartySize)}
	}
	return &widened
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

func wrongLength(s *host.Service) error {
	switch l := s.Length; {
	case l.Open:
		return refuse(InvalidLength, "%s is open-ended: give a start and no end", s.Name)
	case l.Variable():
		return refuse(InvalidLength, "%s lasts from %s to %s, in steps of %s", s.Name,
			timeline.FormatDuration(l.Min), timeline.FormatDuration(l.Max), timeline.FormatDuration(l.Step))
	}
	return refuse(InvalidLength, "%s lasts %s", s.Name, timeline.FormatDuration(s.Length.Default))
}

func wrongParty(s *host.Service) error {
	if s.Party.Min == s.Party.Max {
		return refuse(InvalidParty, "%s is for a party of %d", s.Name, s.Party.Min)
	}
	return refuse(InvalidParty, "%s is for a party of %d to %d", s.Name, s.Party.Min, s.Party.Max)
}

func wrongChoice(s *host.Service) error {
	const most = 20
	var ids []string
	for _, r := range s.Choices() {
		ids = append(ids, r.ID)
	}
	switch {
	case len(ids) == 0:
		return refuse(InvalidResource, "%s has no resource to choose", s.Name)
	case len(ids) > most:
		ids = append(ids[:most], "…")
	}
	return refuse(InvalidResource, "for %s, choose from: %s", s.Name, strings.Join(ids, ", "))
}
