package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/internal/text/words"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Choice is what the person wants at a host, as they or their assistant word it.
type Choice struct {
	// Service and With are each an id, a name, or enough of one.
	Service, With string
	Party         int
	Duration      string
	// Addons are ids or names too.
	Addons []string
}

// Chosen is a choice in the host's terms.
type Chosen struct {
	Service  schcp.Service
	Resource string
	Party    int
	Duration time.Duration
	// Addons are ids, in the host's order. Their time comes on top of Duration.
	Addons []string
}

// LookFor has the host describe the service that is typed, in case that is the id of one that it does not list.
func (s *Session) LookFor(ctx context.Context, h *Host, typed string) error {
	named := slices.ContainsFunc(h.Services, func(listed schcp.Service) bool { return fold.Text(listed.Name) == fold.Text(typed) })
	if named || !schcp.IsLine(typed) || strings.Contains(typed, " ") {
		return nil
	}
	return s.describe(ctx, h, typed)
}

// Choose finds what is meant at a host. Its only service, or the one that it was found by, need not be named.
func (s *Session) Choose(ctx context.Context, h *Host, c Choice) (chosen Chosen, err error) {
	if err := s.LookFor(ctx, h, c.Service); err != nil {
		return chosen, err
	}
	var addons []string
	if chosen.Service, addons, err = h.findWithAddons(cmp.Or(c.Service, h.Linked)); err != nil {
		return chosen, err
	}
	if chosen.Addons, err = findAddons(chosen.Service, append(addons, c.Addons...)); err != nil {
		return chosen, err
	}
	if c.With != "" {
		if len(chosen.Service.Resources) == 0 {
			return chosen, fmt.Errorf("%s gives no choice of who or what %s is with; leave that out", schcp.Quoted(h.Host.Name), schcp.Quoted(chosen.Service.Name))
		}
		found := Matches(chosen.Service.Resources, c.With)
		if chosen.Resource, err = pick(chosen.Service.Resources, found, c.With, "that service cannot be had with"); err != nil {
			return chosen, err
		}
	}
	if c.Party < 0 {
		return chosen, fmt.Errorf("a party is a number of people, not %d", c.Party)
	}
	chosen.Party = c.Party
	chosen.Duration, err = Duration(c.Duration)
	return chosen, err
}

// FindService finds one of a host's services.
func (h *Host) FindService(typed string) (schcp.Service, error) {
	var services []schcp.Named
	for _, service := range h.Services {
		services = append(services, schcp.Named{ID: service.ID, Name: service.Name})
	}
	if typed == "" && len(services) > 1 {
		return schcp.Service{}, errors.New("name the service: " + Either(services))
	}
	found := matches(services, typed, words.Services)
	id, err := pick(services, found, typed, schcp.Quoted(h.Host.Name)+" has no service")
	service, _ := h.Service(id)
	return service, err
}

// beforeAddon parts a service from its add-ons, as a booking's name or a person does.
var beforeAddon = regexp.MustCompile(`(?i)\s*\+\s*|\s+(?:with|and|plus)\s+(?:an?\s+)?`)

// findWithAddons also reads "Haircut + Gloss" and "haircut with a gloss", if no service is called that.
func (h *Host) findWithAddons(typed string) (schcp.Service, []string, error) {
	whole, wholeErr := h.FindService(typed)
	if wholeErr == nil {
		return whole, nil, nil
	}
	// A service's own name may have such a word, as "Wash and cut" does.
	const mostCuts = 4
	for _, at := range beforeAddon.FindAllStringIndex(typed, mostCuts) {
		service, err := h.FindService(typed[:at[0]])
		names := beforeAddon.Split(typed[at[1]:], -1)
		if err != nil || slices.Contains(names, "") {
			continue
		}
		if ids, err := findAddons(service, names); err == nil {
			return service, ids, nil
		}
	}
	return whole, nil, wholeErr
}

func findAddons(service schcp.Service, typed []string) (ids []string, err error) {
	var options []schcp.Named
	for _, addon := range service.Addons {
		options = append(options, schcp.Named{ID: addon.ID, Name: addon.Name})
	}
	if len(typed) > 0 && options == nil {
		return nil, fmt.Errorf("%s has no add-ons; leave that out, or book it as a service of its own", schcp.Quoted(service.Name))
	}
	for _, name := range typed {
		id, err := pick(options, Matches(options, name), name, schcp.Quoted(service.Name)+" has no add-on")
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return addonsAmong(service, ids), nil
}

// addonsAmong returns those of some ids that a service has, each once and in its own order.
func addonsAmong(service schcp.Service, ids []string) (ordered []string) {
	for _, addon := range service.Addons {
		if slices.Contains(ids, addon.ID) {
			ordered = append(ordered, addon.ID)
		}
	}
	return ordered
}

// Name is the service's, with the add-ons.
func (c Chosen) Name() string {
	name := c.Service.Name
	for _, id := range c.Addons {
		addon, _ := c.Service.Addon(id)
		name += " + " + addon.Name
	}
	return name
}

// Length is how long the host says that the choice usually takes. A slot's own end goes before it.
func (c Chosen) Length() time.Duration {
	return cmp.Or(c.ownLength(), c.Service.LengthWith(c.Resource, c.Party)) + c.Service.AddedTime(c.Addons)
}

// ownLength is zero if the length is the host's to say. Repeating a service's one length asks for the usual, whatever that is.
func (c Chosen) ownLength() time.Duration {
	if c.Service.Duration == (schcp.Length{Min: c.Duration, Max: c.Duration}) {
		return 0
	}
	return c.Duration
}

// ResourceName is the name of whom or what the choice is with, if anything.
func (c Chosen) ResourceName() string {
	for _, resource := range c.Service.Resources {
		if resource.ID == c.Resource {
			return resource.Name
		}
	}
	return ""
}

// Query asks for the choice's free starts in a range.
func (c Chosen) Query(from, to time.Time) schcp.AvailabilityRequest {
	return schcp.AvailabilityRequest{Service: c.Service.ID, From: from, To: to, Resource: c.Resource, PartySize: c.Party, Duration: schcp.Duration(c.ownLength()), Addons: c.Addons}
}

// Hold asks for the choice at one start.
func (c Chosen) Hold(start time.Time, place schcp.Place) schcp.HoldRequest {
	ask := schcp.HoldRequest{Service: c.Service.ID, Start: start, Resource: c.Resource, PartySize: c.Party, Place: PlaceOf(place), Addons: c.Addons}
	if length := c.ownLength(); length != 0 {
		ask.End = End(start, length).Add(c.Service.AddedTime(c.Addons))
	}
	return ask
}

// Waitlist asks for the choice at any start in a range.
func (c Chosen) Waitlist(from, to time.Time, place schcp.Place) schcp.WaitlistRequest {
	return schcp.WaitlistRequest{
		Service: c.Service.ID, From: from, To: to, Resource: c.Resource, PartySize: c.Party,
		Duration: schcp.Duration(c.ownLength()), Place: PlaceOf(place), Addons: c.Addons,
	}
}

// Duration reads a length of time. None is zero.
func Duration(text string) (time.Duration, error) {
	d, ok := host.ParseDuration(text)
	if text != "" && (!ok || d <= 0) {
		return 0, fmt.Errorf("cannot read the duration %q: write it like 45m or 1h30m", text)
	}
	return d, nil
}

// End counts whole days on the calendar, as a rental does; no duration has no end.
func End(start time.Time, duration time.Duration) time.Time {
	const day = 24 * time.Hour
	switch {
	case duration == 0:
		return time.Time{}
	case duration%day == 0:
		return start.AddDate(0, 0, int(duration/day))
	}
	return start.Add(duration)
}

// PlaceOf is nil if nothing of it was given.
func PlaceOf(place schcp.Place) *schcp.Place {
	if place == (schcp.Place{}) {
		return nil
	}
	place.Country = strings.ToUpper(place.Country)
	return &place
}

// Matches returns the people or businesses whose names fit best, blind to case, accents and punctuation.
func Matches(options []schcp.Named, typed string) []schcp.Named {
	return matches(options, typed, words.Names)
}

func matches(options []schcp.Named, typed string, byWords func(string, []string) []int) []schcp.Named {
	want := fold.Text(strings.TrimSpace(typed))
	names := make([]string, len(options))
	for i, option := range options {
		names[i] = option.Name
	}
	worded := byWords(typed, names)
	for _, fits := range []func(schcp.Named) bool{
		func(o schcp.Named) bool { return o.ID == typed },
		func(o schcp.Named) bool { return fold.Text(o.ID) == want || fold.Text(o.Name) == want },
		func(o schcp.Named) bool {
			return strings.Contains(" "+fold.Text(o.Name)+" ", " "+want+" ") && len(worded) != 1
		},
		func(o schcp.Named) bool { return slices.Contains(worded, slices.Index(options, o)) },
		func(o schcp.Named) bool { return strings.Contains(" "+fold.Text(o.Name), " "+want) },
	} {
		if found := slices.DeleteFunc(slices.Clone(options), func(o schcp.Named) bool { return !fits(o) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// pick finds the one option that is meant. The error for none begins with none.
func pick(options, found []schcp.Named, typed, none string) (id string, err error) {
	switch len(found) {
	case 0:
		return "", fmt.Errorf("%s %q; choose %s", none, typed, Either(options))
	case 1:
		return found[0].ID, nil
	default:
		return "", fmt.Errorf("%q could be %s", typed, Either(found))
	}
}

// Either lists options to choose from.
func Either(options []schcp.Named) string {
	const most = 20
	var names []string
	for _, option := range options[:min(most, len(options))] {
		names = append(names, fmt.Sprintf("%s (%s)", option.ID, schcp.Quoted(option.Name)))
	}
	if len(options) > most {
		names = append(names, fmt.Sprintf("one of %d more", len(options)-most))
	}
	return strings.Join(names, " or ")
}

// TypedPlace is a place by its name or, with a postal code, by its address.
func TypedPlace(place, postalCode, country string) schcp.Place {
	if postalCode != "" {
		return schcp.Place{Address: typing.Line(place), PostalCode: typing.Line(postalCode), Country: country}
	}
	return schcp.Place{Name: typing.Line(place), Country: country}
}

// Price reads "55", "$55" or "55.00 CAD". Without a code, it is in the usual currency.
func Price(text, usual string) (schcp.Money, error) {
	amount := strings.TrimFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	code := strings.ToUpper(strings.Trim(strings.Replace(text, amount, "", 1), " $"))
	if named, ok := map[string]string{"": usual, "€": "EUR", "£": "GBP"}[code]; ok {
		code = named
	}
	money, err := schcp.ParseMoney(amount, code)
	if err != nil {
		return money, fmt.Errorf(`cannot read the price %q: write it like "55.00 CAD"`, text)
	}
	return money, nil
}
