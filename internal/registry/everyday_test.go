package registry_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/registry/index"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

func TestEverydayWords(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for name, menu := range map[string][]string{
			"Studio Nine":         {"wash:Wash and cut", "kids:Kids' cut"},
			"Covent Garden Salon": {"restyle:Cut"},
			"Marcus's Barbershop": {"exact:Hair cut", "beard:Beard trim"},
			"Green Thumb":         {"lawn:Lawn cutting", "hedge:Hedge trim"},
			"Smith the Butcher":   {"meat:Cut to order"},
			"Happy Dog Grooming":  {"dog:Wash and cut"},
			"Bright Dental":       {"teeth:Cleaning"},
			"Sparkle":             {"home:Cleaning", "carpet:Carpet cleaning"},
			"Oak Animal Hospital": {"vet:Consultation"},
			"Quick Fit":           {"tyres:Tyre fitting", "oil:Oil change"},
			"Smooth":              {"wax:Leg waxing"},
		} {
			file := common + fmt.Sprintf("name: %q\nhours: {mon-fri: \"09:00-17:00\"}\nservices:\n", name)
			for _, item := range menu {
				id, service, _ := strings.Cut(item, ":")
				file += fmt.Sprintf("  - {id: %s, name: %q, duration: 30m}\n", id, service)
			}
			w.list(strings.Split(menu[0], ":")[0]+"-shop", file)
		}
		for typed, want := range map[string]string{
			"haircut": "exact kids restyle wash", "I need a hair cut": "exact kids restyle wash", "hairdressers": "beard exact kids restyle wash",
			"kids cut": "kids", "children's haircuts": "kids", "mow the lawn": "lawn", "gardener": "hedge lawn",
			"dog haircut": "dog", "dentist": "teeth", "teeth cleaning": "teeth", "house cleaner": "carpet home", "vet": "vet",
			"car": "oil tyres", "tires": "tyres", "hair removal": "wax", "fitness": "", "marcus barber shop": "beard exact",
		} {
			w.finds(fmt.Sprintf(`{"query": %q}`, typed), want)
		}
		if got := ids(w.search(`{"query": "haircut"}`).Services); got[0] != "exact" {
			t.Errorf("a related word ranks above the word itself: %v", got)
		}
		if got := ids(w.search(`{"query": "barber"}`).Services); !slices.Equal(slices.Sorted(slices.Values(got[:2])), []string{"beard", "exact"}) {
			t.Errorf("the barber does not come first: %v", got)
		}
	})
}

// stock lists one massage for each business, straight into the index. The later ones are the cheaper and the nearer,
// and rank lower, since only their description has the word.
func (w *world) stock(prefix string, count int, pricing func(n int) usp.Pricing) {
	w.t.Helper()
	var rows []index.Row
	for n := range count {
		b := index.Business{Places: []usp.RegistryLocation{{Coordinates: &usp.Coordinates{Lat: 43 + float64(count-n)/100_000, Lng: -79}}}}
		b.ID, b.Name, b.Timezone, b.DeploymentMode = fmt.Sprint(prefix, n), fmt.Sprint(prefix, n), "UTC", usp.Standalone
		b.ProfileURL = w.URL(b.ID) + usp.ProfilePath
		service := usp.Service{ID: b.ID, Name: "Massage", Description: "A massage.", Type: "appointment", Pricing: pricing(n)}
		if n > count*9/10 {
			service.Name = "Unwind"
		}
		row, err := b.ServiceRow(service, w.Clock.Now())
		w.check(err)
		rows = append(rows, row)
	}
	w.check(w.Store.UpdateRegistry(w.t.Context(), func(tx index.Tx) error { return tx.ReplaceEntries(w.t.Context(), prefix, rows, w.Clock.Now()) }))
}

func sorted(t *testing.T, query guest.Query, registries ...string) (services, shortfall string) {
	t.Helper()
	query.Words = "massage"
	hits, gaps, err := me.Nobody(me.Options{}).Guest.Begin(t.Context()).Search(t.Context(), registries, query)
	if err != nil || len(gaps.Silent) > 0 {
		t.Fatal(err, gaps.Silent)
	}
	for _, hit := range hits {
		services += hit.Service + " "
	}
	return strings.TrimSpace(services), gaps.Order
}

func TestSortingTakesInEveryMatch(t *testing.T) {
	large := newWorld(t, storetest.SQLite(t))
	// More than sorting would ever read page by page.
	large.stock("a", 2500, func(n int) usp.Pricing {
		return usp.Pricing{Model: "fixed", Currency: "CAD", Amount: int64(30_000 - 10*n)}
	})
	small := &world{sitetest.NewWith(t, sitetest.Config{Database: storetest.SQLite(t), Registry: "registry"}), t}
	prices := []usp.Pricing{
		{Model: "variable", Currency: "CAD"},
		{Model: "fixed", Currency: "JPY", Amount: 900},
		{Model: "hourly", Currency: "CAD", Amount: 5025},
		{Model: "variable", Currency: "CAD", Range: &usp.PriceRange{Min: 5015, Max: 90_000}},
		{Model: "free", Currency: "EUR"},
	}
	small.stock("b", len(prices), func(n int) usp.Pricing { return prices[n] })
	first, second := large.URL("registry"), small.URL("registry")

	for _, c := range []struct {
		query           guest.Query
		registries      []string
		want, shortfall string
	}{
		{guest.Query{Sort: "price"}, []string{first}, "a2499 a2498 a2497 a2496 a2495 a2494 a2493 a2492 a2491 a2490", ""},
		{guest.Query{Sort: "price"}, []string{first, second}, "b4 a2499 b3 a2498 b2 a2497 a2496 a2495 a2494 a2493", "Prices are in several currencies"},
		{guest.Query{Sort: "price"}, []string{second}, "b4 b3 b2 b1 b0", "Prices are in several currencies"},
		{guest.Query{Sort: "price", MaxPrice: &schcp.Money{Minor: 1000, Currency: "JPY"}}, []string{first, second}, "b1", ""},
		{guest.Query{Sort: "distance", Near: "43,-79"}, []string{first, second}, "a2499 b4 a2498 b3 a2497 b2 a2496 b1 a2495 b0", ""},
	} {
		got, shortfall := sorted(t, c.query, c.registries...)
		if c.query.Sort == "distance" {
			// Each two are as far as each other.
			got, c.want = strings.Join(slices.Sorted(strings.FieldsSeq(got)), " "), strings.Join(slices.Sorted(strings.FieldsSeq(c.want)), " ")
		}
		if before, _, _ := strings.Cut(shortfall, ","); got != c.want || before != c.shortfall {
			t.Errorf("%+v at %d registries: got %s (%s), want %s (%s)", c.query, len(c.registries), got, shortfall, c.want, c.shortfall)
		}
	}

	large.stock("c", 1, func(int) usp.Pricing { return usp.Pricing{Model: "hourly", Currency: "CAD", Amount: 99_000} })
	if _, shortfall := sorted(t, guest.Query{Sort: "price", Near: "43,-79"}, first); !strings.HasPrefix(shortfall, "Not every match") {
		t.Errorf("rates may have been missed, and the search says %q", shortfall)
	}
	for _, query := range []guest.Query{{Sort: "distance"}, {Sort: "stars"}} {
		if _, _, err := me.Nobody(me.Options{}).Guest.Begin(t.Context()).Search(t.Context(), []string{first}, query); err == nil || !strings.Contains(err.Error(), "sort") {
			t.Errorf("%+v: got %v", query, err)
		}
	}
}
