package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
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
	// Sort is ByPrice, ByDistance, or empty for the best match first.
	Sort string
}

// Gaps are what a search could not take in.
type Gaps struct {
	// Silent says why each registry that did not answer did not.
	Silent []string
	// Order says, in Pencil's own sentences, where the order that was asked for falls short.
	Order string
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

	pricing usp.Pricing
	// km is infinite if it is not known.
	km float64
}

const (
	mostHits = 10
	// searchPatience is for a whole search, with every page that sorting reads.
	searchPatience = 8 * time.Second
)

// Search asks every registry. It fails if none answered.
func (s *Session) Search(ctx context.Context, registries []string, query Query) (hits []Hit, gaps Gaps, err error) {
	request, err := query.request()
	if err != nil {
		return nil, gaps, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchPatience)
	defer cancel()
	client := s.Person.USPClient()
	client.Attempts = 2
	readers := make([]hitReader, len(registries))
	failures := Each(registries, func(i int, address string) error {
		registry, err := client.Registry(ctx, address)
		if err != nil {
			return err
		}
		readers[i] = hitReader{registry: registry, request: request}
		return readers[i].readPage(ctx)
	})
	for i, failure := range failures {
		if failure != nil {
			gaps.Silent = append(gaps.Silent, blame(registries[i], failure))
		}
	}
	if len(gaps.Silent) == len(registries) {
		return nil, Gaps{}, fmt.Errorf("no directory could be searched: %s", strings.Join(gaps.Silent, "; "))
	}
	if query.Sort == "" {
		hits = inTurns(readers)
	} else {
		hits, gaps.Order = sortAll(ctx, readers, query.Sort)
	}
	return hits[:min(mostHits, len(hits))], gaps, nil
}

// inTurns lists each service once. Two registries' scores cannot be compared, so they take turns.
func inTurns(readers []hitReader) (hits []Hit) {
	longest := 0
	for _, reader := range readers {
		longest = max(longest, len(reader.hits))
	}
	seen := map[[2]string]bool{}
	for place := range longest {
		for _, reader := range readers {
			if place >= len(reader.hits) {
				continue
			}
			hit := reader.hits[place]
			if key := [2]string{hit.Host, hit.Service}; !seen[key] {
				seen[key] = true
				hits = append(hits, hit)
			}
		}
	}
	return hits
}

// blame names a registry once: an error of the network has done so, and the registry's own has not.
func blame(registry string, failure error) string {
	if errors.Is(failure, context.DeadlineExceeded) {
		return registry + " did not answer in time"
	}
	text := line(failure.Error())
	if _, own := errors.AsType[*usp.Error](failure); own {
		return registry + ": " + text
	}
	return text
}

func (q Query) request() (r usp.SearchServicesRequest, err error) {
	const usualKm, mostDays = 10, 62
	r.Query, r.Pagination.Limit = q.Words, mostHits
	switch {
	case q.Sort == "":
	case q.Sort != ByPrice && q.Sort != ByDistance:
		return r, fmt.Errorf("cannot sort by %q; choose %s or %s", q.Sort, ByPrice, ByDistance)
	case q.Sort == ByDistance && q.Near == "":
		return r, errors.New("sorting by distance needs near: the place to measure from")
	default:
		r.Pagination.Limit = sortingPage
	}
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

// hitReader is one search of one registry, as far as it has been read.
type hitReader struct {
	registry *uspclient.Server
	// request asks for the next page, if there is more.
	request usp.SearchServicesRequest
	more    bool
	hits    []Hit
}

func (r *hitReader) readPage(ctx context.Context) error {
	var page usp.SearchServicesResponse
	if err := r.registry.Call(ctx, usp.SearchServices, r.request, &page); err != nil {
		return err
	}
	r.more = page.Pagination.HasMore && page.Pagination.Cursor != nil
	if r.more {
		r.request.Pagination.Cursor = *page.Pagination.Cursor
	}
	for _, listed := range page.Services {
		// A public registry cannot send anyone to their own computer.
		if outbound.ReachOf(listed.Business.ProfileURL) == outbound.Local && outbound.ReachOf(r.registry.ProfileURL) != outbound.Local {
			continue
		}
		hit := Hit{
			Host: line(uspclient.Address(listed.Business.ProfileURL)), Service: line(listed.ServiceID), Name: line(listed.ServiceName),
			Business: line(listed.Business.Name), Price: line(listed.Pricing.Words()), pricing: listed.Pricing, km: math.Inf(1),
		}
		if place := listed.Location; place != nil {
			hit.Address = line(place.Address)
			if place.Coordinates != nil && r.request.Location != nil {
				hit.km = r.request.Location.Coordinates.KilometresTo(*place.Coordinates)
				hit.Distance = fmt.Sprintf("%.1f km", hit.km)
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
		r.hits = append(r.hits, hit)
	}
	return nil
}
