package page

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// choice reads the service, and what the link or the form has chosen of it.
func (v *visit) choice() (*host.Service, pagelink.Choice, error) {
	s, err := v.service()
	if err != nil {
		return nil, pagelink.Choice{}, err
	}
	c, err := pagelink.ParseChoice(v.h, s.ID, v.form)
	if plain := (pagelink.Choice{Service: s.ID}).Path(); len(v.form) > 0 {
		v.back = plain
	}
	return s, c, err
}

// parameters has those of a link that a refusal's field can stand for.
var parameters = map[string][]string{
	"start": {"start"}, "resource": {"with", "at"}, "party": {"party"}, "party_size": {"party"}, "minutes": {"minutes"}, "duration": {"minutes"},
}

// usableChoice is choice without the parts that the service could meet at no time. Problem says what is wrong with them.
func (v *visit) usableChoice() (s *host.Service, c pagelink.Choice, problem string, err error) {
	if s, err = v.service(); err != nil {
		return nil, c, "", err
	}
	form := maps.Clone(v.form)
	for {
		if c, err = pagelink.ParseChoice(v.h, s.ID, form); err == nil {
			_, err = v.as(v.visitor()).Slots(v.ctx, queryFor(c))
		}
		refusal := refusalIn(err)
		if refusal == nil || refusal.Details == nil || !slices.ContainsFunc(parameters[refusal.Details.Field], form.Has) {
			return s, c, problem, err
		}
		words := sentence(refusal.Detail)
		if refusal.Details.Field == "resource" {
			words = "Who or where you chose is not offered for " + s.Name + ". Please choose again." // The refusal lists ids.
		}
		problem = cmp.Or(problem, words)
		for _, name := range parameters[refusal.Details.Field] {
			form.Del(name)
		}
	}
}

func (v *visit) askFor(c pagelink.Choice, place *schcp.Place) booking.Ask {
	ask := booking.Ask{Service: c.Service, Start: c.Start, Resource: c.Resource, Location: c.Location, PartySize: c.Party, Place: place}
	if end := availability.EndAfter(v.h.Definition, v.h.Service(c.Service), timeline.Of(c.Start), c.Length); c.Length > 0 && end != 0 {
		ask.End = end.Time()
	}
	return ask
}

// choiceOf is what asks for some terms again.
func (v *visit) choiceOf(t model.Terms) pagelink.Choice {
	c := pagelink.Choice{Service: t.Service, Start: t.Start, Location: t.Location}
	if t.Chosen {
		c.Resource = t.Resource
	}
	if s := v.h.Service(t.Service); s != nil {
		if t.PartySize != s.Party.Min {
			c.Party = t.PartySize
		}
		if span := t.Span(); s.Length.Variable() {
			c.Length = availability.Request{Service: s.ID, Start: span.Start, End: span.End}.Length(v.h.Definition)
		}
	}
	return c
}

// place reads where a service is wanted, unless that is the host's own.
func (v *visit) place(s *host.Service) (*schcp.Place, error) {
	if s.Place == host.PlaceHost {
		return nil, nil
	}
	place := &schcp.Place{Address: v.line("address"), PostalCode: v.line("postal_code"), Country: strings.ToUpper(v.line("country"))}
	if place.Address == "" {
		return nil, booking.Invalid("address", "please say where")
	}
	_, err := schcp.Encode(place)
	return place, err
}

func (v *visit) country(s *host.Service) string {
	if s.Area != nil && !v.form.Has("country") {
		return s.Area.Country
	}
	return v.line("country")
}

// branches lists the locations at which a service can be had, if there are several.
func (v *visit) branches(s *host.Service) []*host.Location {
	if branches := v.h.LocationsOf(s); len(branches) > 1 {
		return branches
	}
	return nil
}

// lengths lists those to choose from, thinned out if they are very many.
func lengths(length host.Length, chosen time.Duration) []time.Duration {
	const most = 100
	all := []time.Duration{chosen, length.Default, length.Max}
	for d, step := length.Min, length.Step*(1+(length.Max-length.Min)/length.Step/most); d < length.Max; d += step {
		all = append(all, d)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// choiceWords gives the label of a service's choice of resource, and the words for leaving it open.
func choiceWords(s *host.Service) (label, whichever string) {
	if s.Choices()[0].Type == host.Staff {
		return "With", "Anyone"
	}
	return "Which", "Any"
}

// extentWords gives the length of some terms, and the party wherever it can be more than one.
func (v *visit) extentWords(t model.Terms) string {
	words := "No fixed end"
	if !t.OpenEnd {
		words = durationWords(cmp.Or(v.choiceOf(t).Length, t.End.Sub(t.Start)))
	}
	if s := v.h.Service(t.Service); t.PartySize > 1 || t.PartySize == 1 && s != nil && s.Party.Max > 1 {
		return count(t.PartySize, "person", "people") + " · " + words
	}
	return words
}
