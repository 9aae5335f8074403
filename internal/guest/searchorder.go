package guest

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/pencil-scheduling/pencil/usp"
)

// The orders of a search.
const (
	ByPrice    = "price"
	ByDistance = "distance"
)

// USP's search has no order but the registry's own. So sorting reads every match, or,
// where there are very many, asks again for only those that beat the last one to be shown.
const (
	sortingPage = 100
	// wholePages are read before narrowing, because a filter on price leaves out rates by the hour or the person.
	wholePages = 5
	mostPages  = 20
	// mostAtOnePlace keeps the nearest business's menu from filling the list.
	mostAtOnePlace = 3
)

// sorting is an order of hits. Prices are never converted, so those in currency come first.
type sorting struct{ by, currency string }

// sortAll reads on from each registry's first page, and says where the order falls short.
func sortAll(ctx context.Context, readers []hitReader, by string) (hits []Hit, shortfall string) {
	order := sorting{by, usualCurrency(inTurns(readers))}
	complete := make([]bool, len(readers))
	var reading sync.WaitGroup
	for i := range readers {
		reading.Go(func() { complete[i] = order.readOn(ctx, &readers[i]) })
	}
	reading.Wait()
	hits = inTurns(readers)
	var notes []string
	if slices.Contains(complete, false) {
		notes = append(notes, "Not every match could be compared, so a better one may be missing. Search a smaller distance, or with more words.")
	}
	if by == ByPrice && slices.ContainsFunc(hits, func(h Hit) bool { return order.group(h) == otherCurrency }) {
		notes = append(notes, "Prices are in several currencies, and are not converted: the commonest comes first. For another, give a highest price in it.")
	}
	return order.sorted(hits), strings.Join(notes, " ")
}

// readOn reports whether the reader now has the first of all its registry's matches.
func (o sorting) readOn(ctx context.Context, r *hitReader) (complete bool) {
	narrowed := false
	for page := 1; r.more; page++ {
		if page >= wholePages {
			narrowed = o.narrow(r) || narrowed
		}
		if r.more && (page == mostPages || r.readPage(ctx) != nil) {
			return false
		}
	}
	return !narrowed || o.by == ByDistance || !slices.ContainsFunc(r.hits, isRate)
}

// narrow starts the search again, for what beats the last hit that would be shown, if that asks for less than now.
func (o sorting) narrow(r *hitReader) bool {
	best := o.sorted(inTurns([]hitReader{*r}))
	if len(best) < mostHits {
		return false
	}
	last := best[mostHits-1]
	if o.by == ByDistance {
		// A metre nearer, so that the last hit is left out however the registry rounds.
		km := last.km - 0.001
		if km >= *r.request.Location.RadiusKM {
			return false
		}
		r.request.Location = &usp.SearchArea{Coordinates: r.request.Location.Coordinates, RadiusKM: &km}
		r.more = km > 0
	} else {
		least, _ := lowestPrice(last)
		most := least - 1
		if o.group(last) != comparablePrice || r.request.PriceRange != nil && most >= *r.request.PriceRange.Max {
			return false
		}
		r.request.PriceRange = &usp.PriceRangeFilter{PriceFilter: usp.PriceFilter{Max: &most}, Currency: o.currency}
		r.more = most >= 0
	}
	r.request.Pagination.Cursor = ""
	return true
}

// sorted keeps the registries' order among equals.
func (o sorting) sorted(hits []Hit) []Hit {
	if o.by == ByDistance {
		slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(a.km, b.km) })
		shown := map[string]int{}
		return slices.DeleteFunc(hits, func(h Hit) bool {
			shown[h.Host]++
			return shown[h.Host] > mostAtOnePlace
		})
	}
	slices.SortStableFunc(hits, func(a, b Hit) int {
		if o.group(a) != o.group(b) {
			return cmp.Compare(o.group(a), o.group(b))
		}
		if o.group(a) == otherCurrency && currencyOf(a) != currencyOf(b) {
			return strings.Compare(currencyOf(a), currencyOf(b))
		}
		first, _ := lowestPrice(a)
		second, _ := lowestPrice(b)
		return cmp.Compare(first, second)
	})
	return hits
}

// The groups of a list by price, in their order.
const (
	comparablePrice = iota
	otherCurrency
	noPrice
)

func (o sorting) group(h Hit) int {
	switch least, stated := lowestPrice(h); {
	case !stated:
		return noPrice
	case least == 0 || currencyOf(h) == o.currency:
		return comparablePrice
	}
	return otherCurrency
}

// lowestPrice is the first amount in the hit's Price.
func lowestPrice(h Hit) (minor int64, stated bool) {
	switch p := h.pricing; {
	case p.Model == "free":
		return 0, true
	case p.Range != nil && (p.Amount == 0 || p.Model != "hourly" && p.Model != "per_person"):
		return p.Range.Min, true
	}
	return h.pricing.Amount, h.pricing.Amount > 0
}

// isRate reports whether a registry's filter on price goes by another amount than the one shown, or by none.
func isRate(h Hit) bool {
	p := h.pricing
	return p.Amount > 0 && p.Model != "fixed" && (p.Model != "variable" || p.Range == nil)
}

func currencyOf(h Hit) string { return strings.ToUpper(h.pricing.Currency) }

func usualCurrency(hits []Hit) (usual string) {
	count := map[string]int{}
	for _, hit := range hits {
		if least, _ := lowestPrice(hit); least > 0 {
			count[currencyOf(hit)]++
			if count[currencyOf(hit)] > count[usual] {
				usual = currencyOf(hit)
			}
		}
	}
	return usual
}
