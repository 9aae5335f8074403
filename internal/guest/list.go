package guest

import (
	"context"
	"errors"
	"slices"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/person"
)

// Filter says which bookings to list.
type Filter struct {
	// Host, if set, is the address of the one host to ask. The person need not have used it from here.
	Host string
	// Past also lists those whose time has passed.
	Past bool
}

// Listing is the person's bookings.
type Listing struct {
	// Bookings are by start. Those whose host did not list them are as last seen.
	Bookings []*Booking
	// Past counts those that the filter left out.
	Past int
	// Silent are the hosts that could not be asked.
	Silent []Silence
}

// Silence is a host that could not be asked, and why.
type Silence struct {
	URL string
	Err error
}

// Bookings asks every host at which the person has booked.
func (s *Session) Bookings(ctx context.Context, filter Filter) (Listing, error) {
	// This is read first, so that a booking made meanwhile is not taken for a lost one.
	entries, err := s.Person.Entries(ctx)
	if err != nil {
		return Listing{}, err
	}
	hosts, err := s.hostsToAsk(ctx, filter.Host, entries)
	if err != nil {
		return Listing{}, err
	}
	found := make([][]*Booking, len(hosts))
	errs := Each(hosts, func(i int, host Ref) (err error) {
		found[i], err = s.protocol(host.OverUSP).list(ctx, host.URL)
		return err
	})
	var listing Listing
	for i, host := range hosts {
		if errors.Is(errs[i], person.ErrStorage) {
			return Listing{}, errs[i]
		}
		if errs[i] != nil {
			listing.Silent = append(listing.Silent, Silence{host.URL, errs[i]})
		}
		if err := s.addBookings(ctx, &listing, host, found[i], errs[i] == nil, entries, filter.Past); err != nil {
			return Listing{}, err
		}
	}
	slices.SortStableFunc(listing.Bookings, func(a, b *Booking) int { return a.Start.Compare(b.Start) })
	return listing, nil
}

// hostsToAsk returns each host as a Ref without an id.
func (s *Session) hostsToAsk(ctx context.Context, only string, entries []person.Entry) ([]Ref, error) {
	var hosts []Ref
	for _, url := range s.Profile.Hosts {
		hosts = append(hosts, Ref{URL: url})
	}
	for _, e := range entries {
		if host := (Ref{URL: e.Host, OverUSP: refOf(e).OverUSP}); isGuests(e) && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	if only == "" {
		return hosts, nil
	}
	origin, _, err := agent.Origin(only)
	if err != nil {
		return nil, err
	}
	hosts = slices.DeleteFunc(hosts, func(host Ref) bool { return host.URL != origin && host.URL != only })
	if len(hosts) > 0 {
		return hosts, nil
	}
	if _, err := s.client.Discover(ctx, origin); errors.Is(err, agent.ErrNotAHost) {
		return nil, nil
	}
	return []Ref{{URL: origin}}, nil
}

// addBookings lists what a host gave, and what else is kept from there.
func (s *Session) addBookings(ctx context.Context, listing *Listing, host Ref, given []*Booking, answered bool, entries []person.Entry, past bool) error {
	listed := map[string]bool{}
	for _, b := range given {
		listed[b.ID] = true
		if past || !b.Over(s.Now) || b.Differs != "" {
			listing.Bookings = append(listing.Bookings, b)
		} else {
			listing.Past++
		}
	}
	for _, e := range entries {
		if !isGuests(e) || refOf(e) != (Ref{host.URL, e.ID, host.OverUSP}) || listed[e.ID] {
			continue
		}
		if !past && !s.Now.Before(agent.EndOf(e.Slot)) {
			listing.Past++
			continue
		}
		b, err := s.lastSeen(ctx, refOf(e))
		if err != nil {
			return err
		}
		if b != nil {
			b.Lost = answered && b.Status.Live() && s.Now.Before(b.Start)
			listing.Bookings = append(listing.Bookings, b)
		}
	}
	return nil
}
