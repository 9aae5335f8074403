// Package find searches the registries that a person chose.
package find

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/me/unsigned"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// Wish is what a person is looking for.
type Wish struct {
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

// Services asks every registry, and says which did not answer. It fails if none did.
func Services(ctx context.Context, registries []string, wish Wish) (hits []Hit, silent []string, err error) {
	request, err := wish.request()
	if err != nil {
		return nil, nil, err
	}
	found, failures := make([][]Hit, len(registries)), make([]error, len(registries))
	var asking sync.WaitGroup
	for i, registry := range registries {
		asking.Go(func() { found[i], failures[i] = ask(ctx, registry, request) })
	}
	asking.Wait()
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
			if place < len(list) && len(hits) < mostHits && !seen[[2]string{list[place].Host, list[place].Service}] {
				seen[[2]string{list[place].Host, list[place].Service}], hits = true, append(hits, list[place])
			}
		}
	}
	return hits, silent, nil
}

// blame names a registry once: an error of the network has done so, and the registry's own has not.
func blame(registry string, failure error) string {
	text := unsigned.Line(failure.Error())
	if _, own := errors.AsType[*usp.Error](failure); own {
		return registry + ": " + text
	}
	return text
}

func (w Wish) request() (r usp.SearchServicesRequest, err error) {
	const usualKm, mostDays = 10, 62
	r.Query, r.Pagination.Limit = w.Words, mostHits
	if w.Near != "" || w.Km != 0 {
		north, east, _ := strings.Cut(w.Near, ",")
		lat, latErr := strconv.ParseFloat(strings.TrimSpace(north), 64)
		lng, lngErr := strconv.ParseFloat(strings.TrimSpace(east), 64)
		r.Location = &usp.SearchArea{Coordinates: &usp.Coordinates{Lat: lat, Lng: lng}, RadiusKM: new(cmp.Or(w.Km, usualKm))}
		if latErr != nil || lngErr != nil || !r.Location.Coordinates.Valid() || !(w.Km >= 0) {
			return r, errors.New(`near is a latitude and a longitude, like "43.65, -79.38", and the distance from it a number of kilometres`)
		}
	}
	if w.MaxPrice != nil {
		r.PriceRange = &usp.PriceRangeFilter{PriceFilter: usp.PriceFilter{Max: &w.MaxPrice.Minor}, Currency: w.MaxPrice.Currency}
	}
	switch p := w.When; {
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

func ask(ctx context.Context, address string, request usp.SearchServicesRequest) (hits []Hit, err error) {
	registry, err := uspclient.Client{Attempts: 2}.Registry(ctx, address)
	if err != nil {
		return nil, err
	}
	var page usp.SearchServicesResponse
	if err := registry.Call(ctx, usp.SearchServices, request, &page); err != nil {
		return nil, err
	}
	for _, s := range page.Services {
		// A public registry cannot send anyone to their own computer.
		if outbound.ReachOf(s.Business.ProfileURL) == outbound.Local && outbound.ReachOf(registry.ProfileURL) != outbound.Local {
			continue
		}
		hit := Hit{
			Host: unsigned.Line(uspclient.Address(s.Business.ProfileURL)), Service: unsigned.Line(s.ServiceID), Name: unsigned.Line(s.ServiceName),
			Business: unsigned.Line(s.Business.Name), Price: unsigned.Line(s.Pricing.Words()),
		}
		if place := s.Location; place != nil {
			if hit.Address = unsigned.Line(place.Address); place.Coordinates != nil && request.Location != nil {
				hit.Distance = fmt.Sprintf("%.1f km", request.Location.Coordinates.KilometresTo(*place.Coordinates))
			}
		}
		switch signals := cmp.Or(s.RankSignals, &usp.RankSignals{}); {
		case signals.Coverage != nil && *signals.Coverage > 0:
			hit.Outlook = "likely free then"
		case signals.Coverage != nil:
			hit.Outlook = "likely not free then"
		case signals.HintUsable && s.Hint != nil && s.Hint.NextAvailableDate != "":
			hit.Outlook = "was free from " + unsigned.Line(s.Hint.NextAvailableDate)
		}
		hits = append(hits, hit)
	}
	return hits, nil
}
