package index

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/text/words"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// Business is a listing, as it is indexed.
type Business struct {
	usp.Registration
	// Own is true if the business listed itself.
	Own bool
	// Places are its branches.
	Places []usp.RegistryLocation
}

// The kinds of entry.
const (
	kindBusiness = "business"
	kindService  = "service"
)

// entry is all that filters and ranks one business or service.
type entry struct {
	Kind string `json:"kind"`
	// Key settles ties.
	Key string `json:"key"`
	Own bool   `json:"own,omitzero"`
	// Name, Labels and Seller, the business's name, are sorted keys of package words. So are Meanings.
	Seller     []string          `json:"seller,omitempty"`
	Meanings   []string          `json:"meanings,omitempty"`
	Name       []string          `json:"name,omitempty"`
	Labels     []string          `json:"labels,omitempty"`
	Mode       string            `json:"mode,omitempty"`
	Verticals  []string          `json:"verticals,omitempty"`
	Categories []string          `json:"categories,omitempty"`
	Places     []usp.Coordinates `json:"places,omitempty"`
	Currency   string            `json:"currency,omitempty"`
	// Price is in minor units and Length in seconds. Each is nil if unknown.
	Price  *interval `json:"price,omitzero"`
	Length *interval `json:"length,omitzero"`
	// Grids are empty unless the hint is sound. They rank until the millisecond Until.
	Grids []startGrid `json:"rulers,omitempty"`
	Until int64       `json:"until,omitzero"`

	size int
}

// serviceBody is a hit before a search has chosen its nearest place.
type serviceBody struct {
	Hit    usp.ServiceHit         `json:"hit"`
	Places []usp.RegistryLocation `json:"places,omitempty"`
}

// Row indexes the business itself.
func (b Business) Row() (Row, error) {
	e := entry{
		Kind: kindBusiness, Key: b.ID, Own: b.Own, Name: words.NameKeys(b.Name), Labels: words.NameKeys(b.Categories...),
		Mode: b.DeploymentMode, Verticals: b.Verticals, Categories: b.Categories,
	}
	own, lent := words.Meanings(append([]string{b.Name}, b.Categories...), b.Description)
	e.Meanings = own
	return e.row(b.Places, b.Registration, append(lent, words.Keys(b.Description)...))
}

// ServiceRow indexes one of its services, as read at now.
func (b Business) ServiceRow(s usp.Service, now time.Time) (Row, error) {
	names := append(slices.Collect(maps.Values(s.Localized.Name)), s.Name)
	labels := slices.Concat(s.Tags, slices.Collect(maps.Values(s.Localized.CategoryName)))
	e := entry{
		Kind: kindService, Key: s.ID + "\n" + b.ID, Own: b.Own, Name: words.NameKeys(names...), Seller: words.NameKeys(b.Name),
		Verticals: []string{s.Type}, Currency: strings.ToUpper(s.Pricing.Currency), Price: priceOf(s.Pricing), Length: lengthOf(s.Duration),
	}
	for _, c := range s.Categories {
		labels = append(labels, c.Name, c.Value, c.ID)
		if c.ID != "" && !slices.Contains(e.Categories, c.ID) {
			e.Categories = append(e.Categories, c.ID)
		}
	}
	own, lent := words.Meanings(slices.Concat(names, labels), b.Name, string(s.Description), strings.Join(b.Categories, ", "), b.Description)
	e.Labels, e.Meanings = words.NameKeys(labels...), own
	if zone, err := time.LoadLocation(b.Timezone); err == nil && s.Hint != nil {
		e.Grids, e.Until = startGridsOf(s.Hint, zone, now)
	}
	body := serviceBody{Places: b.placesOf(s), Hit: usp.ServiceHit{
		ServiceID: s.ID, ServiceName: s.Name, Category: labelOf(s), CategoryIDs: e.Categories, Pricing: s.Pricing,
		Business: usp.BusinessRef{ID: b.ID, ProfileURL: b.ProfileURL, DeploymentMode: b.DeploymentMode, Name: b.Name},
		Timezone: b.Timezone, LastIndexedAt: now.UTC().Truncate(time.Second), Hint: s.Hint,
	}}
	if e.Length != nil && e.Length.Min == e.Length.Max {
		body.Hit.DurationMinutes = int((e.Length.Min + 59) / 60)
	}
	descriptions := append(slices.Collect(maps.Values(s.Localized.Description)), string(s.Description))
	return e.row(body.Places, body, append(lent, words.Keys(descriptions...)...))
}

// row also takes the keys that find an entry and do not rank it.
func (e entry) row(places []usp.RegistryLocation, body any, otherKeys []string) (row Row, err error) {
	terms := slices.Concat(e.Name, e.Labels, e.Seller, e.Meanings, otherKeys)
	add := func(name string, values ...string) {
		for _, value := range values {
			terms = append(terms, facet(name, value))
		}
	}
	for _, place := range places {
		if at := place.Coordinates; at != nil {
			e.Places = append(e.Places, *at)
			add("cell", cellsOf(*at)...)
		}
	}
	add("kind", e.Kind)
	add("vertical", e.Verticals...)
	add("category", e.Categories...)
	if e.Price != nil {
		add("currency", e.Currency)
	}
	row.Terms = strings.Join(set(terms), " ")
	if row.Facts, err = json.Marshal(e); err == nil {
		row.Body, err = json.Marshal(body)
	}
	return row, err
}

// placesOf gives a service that happens nowhere no place, wherever its business is.
func (b Business) placesOf(s usp.Service) []usp.RegistryLocation {
	if s.Channel.Type == "virtual" || s.Channel.Type == "phone" {
		return nil
	}
	own := Places(s.Locations)
	if len(own) == 0 || !Mapped(own) && Mapped(b.Places) && len(b.Places) == 1 {
		return b.Places
	}
	return own
}

// Places keeps the distinct locations that say where they are, up to a limit.
func Places(locations []usp.Location) (places []usp.RegistryLocation) {
	const most = 200
	for _, l := range locations {
		if l.Coordinates != nil && !l.Coordinates.Valid() {
			l.Coordinates = nil
		}
		same := func(p usp.RegistryLocation) bool {
			return p.Address == l.Address && (p.Coordinates == l.Coordinates || p.Coordinates != nil && l.Coordinates != nil && *p.Coordinates == *l.Coordinates)
		}
		if len(places) < most && (l.Address != "" || l.Coordinates != nil) && !slices.ContainsFunc(places, same) {
			places = append(places, usp.RegistryLocation{Address: l.Address, Coordinates: l.Coordinates})
		}
	}
	return places
}

// Mapped reports whether any of the places has coordinates.
func Mapped(places []usp.RegistryLocation) bool {
	return slices.ContainsFunc(places, func(p usp.RegistryLocation) bool { return p.Coordinates != nil })
}

func labelOf(s usp.Service) string {
	if len(s.Categories) == 0 {
		return s.Type
	}
	primary := s.Categories[max(0, slices.IndexFunc(s.Categories, func(c usp.Category) bool { return c.Primary }))]
	return cmp.Or(primary.Name, primary.Value, primary.ID, s.Categories[0].Value, s.Type)
}

// priceOf takes no rate, by the hour or by the person, for a price, and no missing amount for 0.
func priceOf(p usp.Pricing) *interval {
	switch {
	case p.Model == "free":
		return &interval{}
	case p.Model == "fixed" && p.Amount > 0:
		return &interval{p.Amount, p.Amount}
	case p.Range != nil && p.Range.Min <= p.Range.Max:
		return &interval{p.Range.Min, p.Range.Max}
	}
	return nil
}

func lengthOf(d usp.Duration) *interval {
	shortest, longest := d.Fixed, d.Fixed
	if d.Range != nil {
		shortest, longest = d.Range.Min, d.Range.Max
	}
	length := interval{secondsOf(shortest), secondsOf(longest)}
	if d.Undetermined || length.Min <= 0 || length.Min > length.Max {
		return nil
	}
	return &length
}

// secondsOf returns 0 for what is not a duration.
func secondsOf(iso string) int64 {
	d, err := schcp.ParseDuration(iso)
	if err != nil {
		return 0
	}
	return int64(time.Duration(d) / time.Second)
}
