package calendars

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine"
)

const (
	// lookEvery is how often a node looks for calendars that are due.
	lookEvery = 15 * time.Second
	// A calendar that takes longer than slowAfter is still waited for, but is no
	// longer one of the refreshesAtOnce.
	refreshesAtOnce = 16
	slowAfter       = time.Second
)

// state is what the database holds of one connection, beside its busy time.
type state struct {
	Key string `json:"key"`
	progress
	// Due is when to read it next. The node that moves Due on has the calendar to
	// itself, since a refresh ends well within RefreshEvery.
	Due time.Time `json:"due"`
	// Filled says that the bookings from before it was connected are on their way to it.
	Filled bool `json:"filled,omitzero"`
	// WriteFailure is why bookings could not be added to it or removed from it.
	WriteFailure string `json:"write_failure,omitzero"`
	// Leaving is set on the state of a calendar that is no longer written to.
	Leaving *leaving `json:"leaving,omitzero"`
}

const states document.Collection[state] = "calendar"

// changeState changes a connection's state, if it is still connected.
func (s *Service) changeState(ctx context.Context, hostID, key string, change func(*state)) error {
	return s.engine.Documents().Atomically(ctx, hostID, func(in document.Scope) error {
		st, found, err := states.Get(ctx, in, key, s.engine.Now())
		if err != nil || !found {
			return err
		}
		change(&st)
		return states.Put(ctx, in, key, st, time.Time{})
	})
}

// Run refreshes calendars as they fall due, until ctx ends. It also drops the feeds that are out of date.
func (s *Service) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	start := func(work func() error) {
		workers.Go(func() { s.complain(ctx, work()) })
	}
	// queued has the hosts that are still waiting for turns.
	var queued sync.Map
	look := time.NewTicker(lookEvery)
	defer look.Stop()
	for {
		s.dropStaleFeeds(ctx)
		hosts, err := s.engine.Documents().HostsWith(ctx, string(states))
		s.complain(ctx, err)
		for _, id := range hosts {
			due, err := s.dueKeys(ctx, id, 0)
			s.complain(ctx, err)
			if len(due) == 0 {
				continue
			}
			if _, already := queued.LoadOrStore(id, true); !already {
				start(func() error {
					defer queued.Delete(id)
					return s.startRefreshes(ctx, id, due, 0, start)
				})
			}
		}
		select {
		case <-look.C:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) complain(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && !errors.Is(err, engine.ErrNoHost) {
		s.log.ErrorContext(ctx, "cannot refresh outside calendars", "error", err)
	}
}

// Refresh reads those of a host's calendars that are due. A calendar's failure
// is no error here: it shows in Statuses.
func (s *Service) Refresh(ctx context.Context, hostID string) error {
	return s.refreshHost(ctx, hostID, 0)
}

// RefreshNow is Refresh for an owner who will not wait. It passes over only a
// calendar that was asked in the last few seconds.
func (s *Service) RefreshNow(ctx context.Context, hostID string) error {
	return s.refreshHost(ctx, hostID, RefreshEvery-10*time.Second)
}

func (s *Service) refreshHost(ctx context.Context, hostID string, early time.Duration) error {
	due, err := s.dueKeys(ctx, hostID, early)
	if err != nil {
		return err
	}
	var readers errgroup.Group
	err = s.startRefreshes(ctx, hostID, due, early, readers.Go)
	return errors.Join(err, readers.Wait())
}

// dueBy is true too if the reading was put off under a clock that was ahead.
func (st state) dueBy(t time.Time) bool {
	return !t.Before(st.Due) || clock.Ahead(st.Due, t.Add(RefreshEvery))
}

// dueKeys lists the host's connections that are due now, or within early.
func (s *Service) dueKeys(ctx context.Context, hostID string, early time.Duration) (keys []string, err error) {
	all, err := states.All(ctx, s.documents(hostID), s.engine.Now())
	for _, st := range all {
		if st.dueBy(s.engine.Now().Add(early)) {
			keys = append(keys, st.Key)
		}
	}
	return keys, err
}

// startRefreshes hands each connection to start when its turn comes, so that
// none waits for another's server.
func (s *Service) startRefreshes(ctx context.Context, hostID string, keys []string, early time.Duration, start func(func() error)) error {
	for _, key := range keys {
		done, err := s.turns.Take(ctx, hostID)
		if err != nil {
			return err
		}
		start(func() error {
			defer done()
			return s.leaseAndRefresh(ctx, hostID, key, early)
		})
	}
	return nil
}

// leaseAndRefresh does nothing if another node has taken the connection meanwhile.
func (s *Service) leaseAndRefresh(ctx context.Context, hostID, key string, early time.Duration) error {
	var leased state
	err := s.changeState(ctx, hostID, key, func(st *state) {
		if now := s.engine.Now(); st.dueBy(now.Add(early)) {
			st.Due = now.Add(RefreshEvery)
			leased = *st
		}
	})
	if err != nil || leased.Key == "" {
		return err
	}
	return s.refresh(ctx, hostID, leased)
}

func (s *Service) refresh(ctx context.Context, hostID string, leased state) error {
	h, err := s.engine.Host(ctx, hostID)
	if err != nil {
		return err
	}
	if leased.Leaving != nil {
		return s.leave(ctx, h, leased)
	}
	for _, c := range connections(h.Definition) {
		if c.key() != leased.Key {
			continue
		}
		if err := s.readAgain(ctx, h, c, leased); err != nil || !c.Write {
			return err
		}
		return s.tendCopies(ctx, h, c.source, leased)
	}
	return nil
}

func (s *Service) readAgain(ctx context.Context, h *engine.Host, c connection, leased state) error {
	hostID := h.ID()
	next, spans, changed, failure := c.read(ctx, leased.progress, s.engine.Now)
	latest, _, err := states.Get(ctx, s.documents(hostID), c.key(), s.engine.Now())
	if err != nil || !latest.Due.Equal(leased.Due) {
		// The host has been applied meanwhile, with a newer reading than this.
		return err
	}
	if failure != nil && leased.Failure == "" {
		// The cause may quote the calendar, so only the desk shows it.
		s.log.WarnContext(ctx, "cannot read an outside calendar", "host", hostID, "calendar", c.ID)
	}
	if unknown, inView := c.unknown(next, s.engine.Now()); inView {
		if spans, err = s.lastBusy(ctx, h, c); err != nil {
			return err
		}
		spans, changed = timeline.Merge(append(spans, unknown)), true
	}
	if changed {
		if err := s.engine.SetBusy(ctx, hostID, engine.Busy{Resource: c.resource.ID, Calendar: c.ID, Spans: spans}); err != nil {
			return err
		}
	}
	return s.changeState(ctx, hostID, c.key(), func(st *state) { st.progress = next })
}

// lastBusy is the busy time that stands for a connection.
func (s *Service) lastBusy(ctx context.Context, h *engine.Host, c connection) (spans []timeline.Span, err error) {
	blocks, err := s.engine.Desk(h).Blocks(ctx, s.engine.Now().Add(-lookBack), time.Time{})
	for _, block := range blocks {
		if block.Resource == c.resource.ID && block.Calendar == c.ID {
			for _, use := range block.Uses {
				spans = append(spans, use.Span)
			}
		}
	}
	return spans, err
}
