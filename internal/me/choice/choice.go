// Package choice turns what a guest wants, as a person or their assistant words
// it, into a host's own terms.
package choice

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Typed is a choice in the guest's words.
type Typed struct {
	// Service and With are each an id, a name, or enough of one.
	Service, With string
	Party         int
	Duration      string
}

// Chosen is a choice in the host's terms.
type Chosen struct {
	Service  schcp.Service
	Resource string
	Party    int
	Duration time.Duration
}

// At finds what is meant at a host. A host's only service need not be named.
func (t Typed) At(h schcp.Discovery) (chosen Chosen, err error) {
	if chosen.Service, err = Service(h, t.Service); err != nil {
		return chosen, err
	}
	if t.With != "" {
		if len(chosen.Service.Resources) == 0 {
			return chosen, fmt.Errorf("%s gives no choice of who or what %s is with; leave that out", h.Host.Name, chosen.Service.Name)
		}
		if chosen.Resource, err = Pick(chosen.Service.Resources, t.With, chosen.Service.Name+" cannot be had with"); err != nil {
			return chosen, err
		}
	}
	if chosen.Party = t.Party; t.Party < 0 {
		return chosen, fmt.Errorf("a party is a number of people, not %d", t.Party)
	}
	chosen.Duration, err = Duration(t.Duration)
	return chosen, err
}

// Service finds one of a host's services.
func Service(h schcp.Discovery, typed string) (schcp.Service, error) {
	var services []schcp.Named
	for _, service := range h.Services {
		services = append(services, schcp.Named{ID: service.ID, Name: service.Name})
	}
	if typed == "" && len(services) > 1 {
		return schcp.Service{}, errors.New("name the service: " + Either(services))
	}
	id, err := Pick(services, typed, h.Host.Name+" has no service")
	service, _ := h.Service(id)
	return service, err
}

// Query asks for the choice's free starts in a range.
func (c Chosen) Query(from, to time.Time) schcp.AvailabilityRequest {
	return schcp.AvailabilityRequest{Service: c.Service.ID, From: from, To: to, Resource: c.Resource, PartySize: c.Party, Duration: schcp.Duration(c.Duration)}
}

// Hold asks for the choice at one start.
func (c Chosen) Hold(start time.Time, place schcp.Place) schcp.HoldRequest {
	return schcp.HoldRequest{Service: c.Service.ID, Start: start, End: End(start, c.Duration), Resource: c.Resource, PartySize: c.Party, Place: Place(place)}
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

// Place is nil if nothing of it was given.
func Place(place schcp.Place) *schcp.Place {
	if place == (schcp.Place{}) {
		return nil
	}
	place.Country = strings.ToUpper(place.Country)
	return &place
}

// Matches returns the options that fit best, blind to case and accents.
func Matches(options []schcp.Named, typed string) []schcp.Named {
	want := fold.Text(strings.TrimSpace(typed))
	for _, fits := range []func(schcp.Named) bool{
		func(o schcp.Named) bool { return o.ID == typed },
		func(o schcp.Named) bool { return fold.Text(o.ID) == want || fold.Text(o.Name) == want },
		func(o schcp.Named) bool { return strings.Contains(" "+fold.Text(o.Name)+" ", " "+want+" ") },
		func(o schcp.Named) bool { return strings.Contains(" "+fold.Text(o.Name), " "+want) },
	} {
		if found := slices.DeleteFunc(slices.Clone(options), func(o schcp.Named) bool { return !fits(o) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// Pick finds the one option that is meant. The error for none begins with none.
func Pick(options []schcp.Named, typed, none string) (id string, err error) {
	switch found := Matches(options, typed); len(found) {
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
		names = append(names, fmt.Sprintf("%s (%s)", option.ID, option.Name))
	}
	if len(options) > most {
		names = append(names, fmt.Sprintf("one of %d more", len(options)-most))
	}
	return strings.Join(names, " or ")
}
