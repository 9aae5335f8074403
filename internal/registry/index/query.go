package index

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/text/words"
	"github.com/pencil-scheduling/pencil/usp"
)

// interval includes both of its ends.
type interval struct {
	Min int64 `json:"min"`
	Max int64 `json:"max"`
}

func (a interval) within(b interval) bool { return b.Min <= a.Min && a.Max <= b.Max }

// matchModes compare a service's interval with a filter's.
var matchModes = map[string]func(s, f interval) bool{
	"overlap":   func(s, f interval) bool { return s.Min <= f.Max && f.Min <= s.Max },
	"contained": func(s, f interval) bool { return s.within(f) },
	"contains":  func(s, f interval) bool { return f.within(s) },
	"equals":    func(s, f interval) bool { return s == f },
}

type rangeFilter struct {
	interval
	match func(s, f interval) bool
}

func newRangeFilter[N int | int64](name string, least, most *N, unit int64, mode string) (*rangeFilter, error) {
	f := &rangeFilter{interval{math.MinInt64, math.MaxInt64}, matchModes[cmp.Or(mode, "overlap")]}
	if least != nil {
		f.Min = min(max(int64(*least), -1), math.MaxInt64/unit) * unit
	}
	if most != nil {
		f.Max = min(max(int64(*most), -1), math.MaxInt64/unit) * unit
	}
	switch {
	case f.match == nil:
		return nil, usp.Errorf(usp.ValidationError, "%s.match must be overlap, contained, contains or equals.", name)
	case least != nil && f.Min < 0 || f.Max < 0 || f.Min > f.Max:
		return nil, usp.Errorf(usp.ValidationError, "The bounds of %s must not be negative, nor the lower above the upper.", name)
	}
	return f, nil
}

func (f *rangeFilter) admits(s *interval) bool {
	return f == nil || s != nil && f.match(*s, f.interval)
}

// query is a checked search.
type query struct {
	kind, mode            string
	terms                 []words.Wanted
	verticals, categories []string
	centre                *usp.Coordinates
	km                    float64
	currency              string
	price, length         *rangeFilter
	wishes                []wish
	preferSooner          bool
	// matchesNothing is set for a text with no word in it.
	matchesNothing bool
}

const (
	longestQuery = 1000
	mostTerms    = 32
	mostValues   = 100
	mostWishes   = 400
)

func newQuery(kind string, r usp.RegistrySearch, otherFilter bool) (*query, error) {
	if len(r.Query) > longestQuery || len(r.Verticals) > mostValues || len(r.Categories) > mostValues {
		return nil, usp.Errorf(usp.ValidationError, "query may have %d bytes, and verticals and categories %d items each.", longestQuery, mostValues)
	}
	q := &query{kind: kind, terms: words.Parse(r.Query), verticals: r.Verticals, categories: r.Categories, km: math.Inf(1)}
	hasText := strings.TrimSpace(r.Query) != ""
	q.matchesNothing = hasText && len(q.terms) == 0
	if r.Location != nil {
		q.centre = r.Location.Coordinates
		if q.centre == nil {
			return nil, usp.Errorf(usp.ValidationError, "location needs coordinates.")
		}
		q.km = *cmp.Or(r.Location.RadiusKM, &q.km)
	}
	switch {
	case len(q.terms) > mostTerms:
		return nil, usp.Errorf(usp.ValidationError, "query may have %d words.", mostTerms)
	case !hasText && q.centre == nil && len(q.verticals) == 0 && len(q.categories) == 0 && !otherFilter:
		return nil, usp.Errorf(usp.ValidationError, "A search needs at least one filter, such as query, location, verticals or categories.")
	}
	return q, nil
}

func servicesQuery(r usp.SearchServicesRequest) (*query, error) {
	q, err := newQuery(kindService, r.RegistrySearch, r.PriceRange != nil || r.DurationRange != nil)
	if err != nil {
		return nil, err
	}
	if p := r.PriceRange; p != nil {
		q.currency = strings.ToUpper(cmp.Or(p.Currency, r.Context.Currency))
		if q.currency == "" {
			return nil, usp.Errorf(usp.ValidationError, "price_range needs a currency, there or in context. Nothing is converted.")
		}
		if q.price, err = newRangeFilter("price_range", p.Min, p.Max, 1, p.Match); err != nil {
			return nil, err
		}
	}
	if d := r.DurationRange; d != nil {
		if q.length, err = newRangeFilter("duration_range", d.MinMinutes, d.MaxMinutes, 60, d.Match); err != nil {
			return nil, err
		}
	}
	if len(r.DesiredTimes) > mostWishes {
		return nil, usp.Errorf(usp.ValidationError, "desired_service_time_ranges may have %d items.", mostWishes)
	}
	q.preferSooner = r.PreferSooner == nil || *r.PreferSooner
	q.wishes, err = wishesOf(r.DesiredTimes)
	return q, err
}

// groups are what the database looks for. They decide on the words, and only narrow the rest.
func (q *query) groups() (groups [][]Term) {
	add := func(group []Term) {
		if len(group) > 0 {
			groups = append(groups, group)
		}
	}
	for _, term := range q.terms {
		add(termsOf(term))
	}
	if q.centre != nil {
		add(facets("cell", cellsAround(*q.centre, q.km)...))
	}
	add(facets("category", q.categories...))
	// These are on a great many entries, and cost more than they save beside others.
	if len(groups) == 0 {
		add(facets("vertical", q.verticals...))
		if q.price != nil {
			add(facets("currency", q.currency))
		}
	}
	if len(groups) == 0 || q.kind == kindBusiness {
		add(facets("kind", q.kind))
	}
	return groups
}

// admits applies every filter but the words, and returns the distance to the nearest place.
func (q *query) admits(e *entry) (km float64, ok bool) {
	shares := func(wanted, has []string) bool {
		return len(wanted) == 0 || slices.ContainsFunc(has, func(value string) bool { return slices.Contains(wanted, value) })
	}
	ok = e.Kind == q.kind && cmp.Or(q.mode, e.Mode) == e.Mode && shares(q.verticals, e.Verticals) && shares(q.categories, e.Categories) &&
		cmp.Or(q.currency, e.Currency) == e.Currency && q.price.admits(e.Price) && q.length.admits(e.Length)
	if !ok || q.centre == nil {
		return 0, ok
	}
	km = math.Inf(1)
	for _, at := range e.Places {
		km = min(km, q.centre.KilometresTo(at))
	}
	return km, len(e.Places) > 0 && km <= q.km
}
