package page

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// choice reads the service, and what the link or the form has chosen of it.
func (v *visit) choice() (*host.Service, pagelink.Choice, error) {
	s, err := v.service()
	if err != nil {
		return nil, pagelink.Choice{}, err
	}
	c, err := pagelink.ParseChoice(v.Host, s.ID, v.Form)
	if !v.plainAddress() {
		v.Back = servicePath(s.ID)
	}
	return s, c, err
}

// parameters maps the field that a refusal names to a link's parameters.
var parameters = map[string][]string{
	"start": {"start"}, "resource": {"with", "at"}, "party": {"party"}, "party_size": {"party"}, "minutes": {"minutes"}, "duration": {"minutes"},
	"addons": {"addon"}, "repeat": {"dates"}, "dates": {"dates"}, "every": {"weeks"}, "weeks": {"weeks"},
}

// usableChoice is choice, but drops each part that the service never allows, such as
// too large a party. The visit's Problem then says what is wrong with the first.
func (v *visit) usableChoice() (s *host.Service, c pagelink.Choice, err error) {
	if s, err = v.service(); err != nil {
		return nil, c, err
	}
	form := maps.Clone(v.Form)
	for {
		if c, err = pagelink.ParseChoice(v.Host, s.ID, form); err == nil {
			_, err = v.as(v.visitor()).Slots(v.Ctx, queryFor(c))
		}
		if err == nil {
			_, err = repeatOf(c).Later(model.DoorPage, v.Host.Definition, s, v.Now)
		}
		refusal := web.RefusalIn(err)
		if refusal == nil || refusal.Details == nil || !slices.ContainsFunc(parameters[refusal.Details.Field], form.Has) {
			return s, c, err
		}
		words := v.whyRefused(refusal)
		// These refusals list ids.
		switch refusal.Details.Field {
		case "resource":
			words = v.T("Who or where you chose is not offered for %s. Please choose again.", v.nameOf(s))
		case "addons":
			words = v.T("An extra that you chose is not offered for %s. Please choose again.", v.nameOf(s))
		}
		v.Refuse(http.StatusBadRequest, cmp.Or(v.Problem.Text, words))
		for _, name := range parameters[refusal.Details.Field] {
			form.Del(name)
		}
	}
}

func (v *visit) askFor(c pagelink.Choice, place *schcp.Place) booking.Ask {
	ask := booking.Ask{Service: c.Service, Start: c.Start, Resource: c.Resource, Location: c.Location, PartySize: c.Party, Addons: c.Addons, Place: place}
	if end := availability.EndAfter(v.Host.Definition, v.Host.Service(c.Service), timeline.Of(c.Start), c.Length, c.Addons); c.Length > 0 && end != 0 {
		ask.End = end.Time()
	}
	return ask
}

// choiceOf is the choice that would lead to the same terms again.
func (v *visit) choiceOf(t model.Terms) pagelink.Choice {
	c := pagelink.Choice{Service: t.Service, Start: t.Start, Location: t.Location, Addons: slices.Sorted(slices.Values(t.Addons))}
	if t.Chosen {
		c.Resource = t.Resource
	}
	if s := v.Host.Service(t.Service); s != nil {
		if t.PartySize != s.Party.Min {
			c.Party = t.PartySize
		}
		if s.Length.Variable() {
			c.Length = booking.LengthOf(v.Host.Definition, t, t.Addons)
		}
	}
	return c
}

// place reads where a service is wanted, unless that is the host's own.
func (v *visit) place(s *host.Service) (*schcp.Place, error) {
	if s.Place == host.PlaceHost {
		return nil, nil
	}
	place := &schcp.Place{Address: v.Line("address"), PostalCode: v.Line("postal_code"), Country: strings.ToUpper(v.Line("country"))}
	if place.Address == "" {
		return nil, booking.Invalid("address", "please say where")
	}
	_, err := schcp.Encode(place)
	return place, err
}

// usualCountry is the one in which a service is offered, if it has an area.
func usualCountry(s *host.Service) string {
	if s.Area == nil {
		return ""
	}
	return s.Area.Country
}

// branches lists the locations at which a service can be had, if there are several.
func (v *visit) branches(s *host.Service) []*host.Location {
	if branches := v.Host.LocationsOf(s); len(branches) > 1 {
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

func minutes(d time.Duration) string { return strconv.Itoa(int(d / time.Minute)) }

// choiceWords gives the label of a service's choice of resource, and the words for leaving it open.
func (v *visit) choiceWords(s *host.Service) (label, whichever string) {
	if choices := s.Choices(); len(choices) > 0 && choices[0].Type == host.Staff {
		return v.T("With"), v.T("Anyone")
	}
	return v.T("Which"), v.T("No preference")
}

// partyAndLength gives the length of some terms, and the party wherever it can be more than one.
func (v *visit) partyAndLength(t model.Terms) string {
	words := v.T("No fixed end")
	if !t.OpenEnd {
		whole := t
		whole.Addons = nil
		words = v.Duration(cmp.Or(v.choiceOf(whole).Length, t.End.Sub(t.Start)))
	}
	if s := v.Host.Service(t.Service); t.PartySize > 1 || t.PartySize == 1 && s != nil && s.Party.Max > 1 {
		return web.Dotted(v.people(t.PartySize), words)
	}
	return words
}
