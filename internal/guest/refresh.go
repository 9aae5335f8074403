package guest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/person"
)

const (
	// RefreshPatience is how long a person is kept waiting for a host.
	RefreshPatience = 2500 * time.Millisecond
	// watchAfter is how long after its end a booking is still read, for a host that notes who came.
	watchAfter = 48 * time.Hour
)

// A refresh is when the hosts were last asked, and which were silent.
type refresh struct {
	at     time.Time
	silent []Silence
}

// Refresh reads the person's own calendar and every host at which they are expected,
// side by side. It returns those that did not answer within a few seconds.
func (s *Session) Refresh(ctx context.Context) []Silence { return s.RefreshAfter(ctx, 0) }

// RefreshAfter is Refresh, but leaves the hosts alone if they were asked less than an interval ago.
func (s *Session) RefreshAfter(ctx context.Context, interval time.Duration) []Silence {
	ctx = outbound.WithPatience(ctx, RefreshPatience)
	var calendarErr error
	var syncing sync.WaitGroup
	syncing.Go(func() { calendarErr = s.Person.Sync(ctx) })
	last := s.refreshed.Load()
	if last == nil || s.Now.Sub(last.at).Abs() >= interval {
		last = &refresh{s.Now, s.readExpected(ctx)}
		s.refreshed.Store(last)
		s.Person.LogFailure(ctx, s.followLinks(ctx))
	}
	syncing.Wait()
	silent := slices.DeleteFunc(slices.Clone(last.silent), func(host Silence) bool { return host.URL == s.Profile.Calendar })
	if calendarErr != nil {
		silent = append(silent, Silence{s.Profile.Calendar, calendarErr})
	}
	return silent
}

func (s *Session) readExpected(ctx context.Context) (silent []Silence) {
	entries, err := s.Person.Entries(ctx)
	if err != nil {
		return nil // Whoever reads them next meets the same error.
	}
	hosts := s.expectedAt(entries)
	quick := s.Begin(ctx)
	quick.client.Attempts = 1
	for i, err := range Each(hosts, func(_ int, host Ref) error { return quick.readHost(ctx, host, entries) }) {
		if err != nil {
			silent = append(silent, Silence{hosts[i].URL, err})
		}
	}
	return silent
}

// expectedAt lists the hosts that have a booking of the person's which may still change.
func (s *Session) expectedAt(entries []person.Entry) (hosts []Ref) {
	for _, e := range entries {
		host := Ref{URL: e.Host, OverUSP: e.USP}
		if (isGuests(e) || e.Joined) && e.Status.Live() && e.End().Add(watchAfter).After(s.Now) && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// readHost keeps the person's bookings at one host, and acts on what it finds. The
// entries were read before it, so that a booking made meanwhile is not taken for a lost one.
func (s *Session) readHost(ctx context.Context, host Ref, entries []person.Entry) error {
	bookings, err := s.protocol(host.OverUSP).list(ctx, host.URL)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.Joined && e.Host == host.URL && e.Status.Live() && e.End().After(s.Now) {
			err = errors.Join(err, s.readJoined(ctx, e))
		}
		listed := slices.ContainsFunc(bookings, func(b *Booking) bool { return b.ID == e.ID })
		awaited := refOf(e) == Ref{host.URL, e.ID, host.OverUSP} && isGuests(e) && e.Status.Live() && s.Now.Before(e.Slot.Start)
		if listed || !awaited || e.Lost {
			continue
		}
		// What another sort of agent made cannot be read from here.
		if b, _ := s.lastSeen(ctx, refOf(e)); b != nil {
			err = errors.Join(err, s.Person.NoteLost(ctx, e.Host, e.ID))
		}
	}
	for _, b := range bookings {
		err = errors.Join(err, s.remindToReconfirm(ctx, b))
	}
	return err
}
