package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// Query is what a person is looking for in the registries.
type Query struct {
	Words string
	// Near is a latitude and a longitude, and Km the distance from there; 10 by default.
	Near string
	Km   float64
	// When, unless it is zero, puts first what is likely to be free then.
	When     when.Period
	MaxPrice *schcp.Money
}

// Hit is a service as a registry lists it.
type Hit struct {
	// Host and Service are what to look for free times with.
	Host     string `json:"host"`
	Service  string `json:"service"`
	Name     string `json:"name"`
	Business string `json:"business"`
	Price    string `json:"price"`
	Address  string `json:"address,omitzero"`
	Distance string `json:"distance,omitzero"`
	// Outlook is the registry's guess at its free time.
	Outlook string `json:"outlook,omitzero"`
}

const mostHits = 10

// Search asks every registry, and says which did not answer. It fails if none did.
func (s *Session) Search(ctx context.Context, registries []string, query Query) (hits []Hit, silent []string, err error) {
	request, err := query.request()
	if err != nil {
		return nil, nil, err
	}
	found := make([][]Hit, len(registries))
	failures := Each(registries, func(i int, registry string) (err error) {
		found[i], err = s.searchRegistry(ctx, registry, request)
		return err
	})
	for i, failure := range failures {
		if failure != nil {
			silent = append(silent, blame(registries[i], failure))
		}
	}
	if len(silent) == len(registries) {
		return nil, nil, fmt.Errorf("no registry could be searched: %s", strings.Join(silent, "; "))
	}
	// Two registries' scores cannot be compared, so they take turns.
	seen := map[[2]string]bool{}
	for place := range mostHits {
		for _, list := range found {
			if place >= len(list) {
				continue
			}
			if key := [2]string{list[place].Host, list[place].Service}; !seen[key] && len(hits) < mostHits {
				seen[key] = true
				hits = append(hits, list[place])
			}
		}
	}
	return hits, silent, nil
}

// blame names a registry once: an error of the network has done so, and the registry's own has not.
func blame(registry string, failure error) string {
	text := line(failure.Error())
	if _, own := errors.AsType[*usp.Error](failure); own {
		return registry + ": " + text
	}
	return text
}

func (q Query) request() (r usp.SearchServicesRequest, err error) {
	const usualKm, mostDays = 10, 62
	r.Query, r.Pagination.Limit = q.Words, mostHits
	if q.Near != "" || q.Km != 0 {
		north, east, _ := strings.Cut(q.Near, ",")
		lat, latErr := strconv.ParseFloat(strings.TrimSpace(north), 64)
		lng, lngErr := strconv.ParseFloat(strings.TrimSpace(east), 64)
		r.Location = &usp.SearchArea{Coordinates: &usp.Coordinates{Lat: lat, Lng: lng}, RadiusKM: new(cmp.Or(q.Km, usualKm))}
		if latErr != nil || lngErr != nil || !r.Location.Coordinates.Valid() || !(q.Km >= 0) {
			return r, errors.New(`near is a latitude and a longitude, like "43.65, -79.38", and the distance from it a number of kilometres`)
		}
	}
	if q.MaxPrice != nil {
		r.PriceRange = &usp.PriceRangeFilter{PriceFilter: usp.PriceFilter{Max: &q.MaxPrice.Minor}, Currency: q.MaxPrice.Currency}
	}
	switch p := q.When; {
	case p.From.IsZero():
	case p.From.Equal(p.To):
		r.DesiredTimes = []usp.TimePreference{{At: p.From}}
	case p.Hours == when.Hours{}:
		r.DesiredTimes = []usp.TimePreference{{Start: p.From, End: p.To.Add(-time.Second)}}
	default:
		for day := range mostDays {
			at := func(clock time.Duration) time.Time {
				return time.Date(p.From.Year(), p.From.Month(), p.From.Day()+day, 0, 0, int(clock/time.Second), 0, p.From.Location())
			}
			if from := at(p.Hours.From); from.Before(p.To) {
				r.DesiredTimes = append(r.DesiredTimes, usp.TimePreference{Start: from, End: at(p.Hours.To - time.Second)})
			}
		}
	}
	return r, nil
}

func (s *Session) searchRegistry(ctx context.Context, address string, request usp.SearchServicesRequest) (hits []Hit, err error) {
	client := s.Person.USPClient()
	client.Attempts = 2
	registry, err := client.Registry(ctx, address)
	if err != nil {
		return nil, err
	}
	var page usp.SearchServicesResponse
	if err := registry.Call(ctx, usp.SearchServices, request, &page); err != nil {
		return nil, err
	}
	for _, listed := range page.Services {
		// A public registry cannot send anyone to their own computer.
		if outbound.ReachOf(listed.Business.ProfileURL) == outbound.Local && outbound.ReachOf(registry.ProfileURL) != outbound.Local {
			continue
		}
		hit := Hit{
			Host: line(uspclient.Address(listed.Business.ProfileURL)), Service: line(listed.ServiceID), Name: line(listed.ServiceName),
			Business: line(listed.Business.Name), Price: line(listed.Pricing.Words()),
		}
		if place := listed.Location; place != nil {
			hit.Address = line(place.Address)
			if place.Coordinates != nil && request.Location != nil {
				hit.Distance = fmt.Sprintf("%.1f km", request.Location.Coordinates.KilometresTo(*place.Coordinates))
			}
		}
		switch signals := cmp.Or(listed.RankSignals, &usp.RankSignals{}); {
		case signals.Coverage != nil && *signals.Coverage > 0:
			hit.Outlook = "likely free then"
		case signals.Coverage != nil:
			hit.Outlook = "likely not free then"
		case signals.HintUsable && listed.Hint != nil && listed.Hint.NextAvailableDate != "":
			hit.Outlook = "was free from " + line(listed.Hint.NextAvailableDate)
		}
		hits = append(hits, hit)
	}
	return hits, nil
}
