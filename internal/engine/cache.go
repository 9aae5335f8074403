package engine

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/cache"
	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/standing"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

const (
	// DefaultCacheBytes is about what the cache holds, by a rough weight for each host and claim.
	DefaultCacheBytes = 80 << 20
	hostBytes         = 6 << 10
	claimBytes        = 230
	// A snapshot keeps claims that have run out, so it is loaded anew after a day.
	snapshotLife = 24 * time.Hour
)

func newCache(bytes int64) cache.Cache[string, *cached] {
	return cache.New(uint64(bytes), func(_ string, c *cached) int {
		// The cap keeps a very large host from being evicted as soon as it is loaded.
		return int(min(hostBytes+c.weighed.Load()*claimBytes, bytes/2))
	})
}

// cached is what this process remembers of a host. All of it is checked against
// the stamps in the database before it is used.
type cached struct {
	setup atomic.Pointer[setup]
	// committed is the newest state known to be durable. latest is the one that
	// the last write here left, which a group commit may not have saved yet.
	committed, latest atomic.Pointer[snapshot]
	// weighed is the number of claims at which the cache last weighed the host.
	weighed atomic.Int64

	// writing guards the snapshots' mutableState.
	writing sync.Mutex
	// loading keeps many readers from loading the same calendar at once.
	loading sync.Mutex
}

type setup struct {
	stamp int64
	// definition is nil between a host's creation and its first write.
	definition *host.Definition
	keys       *Keys
	suspended  bool
}

func (s *setup) host(head model.Head, cache *cached) *Host {
	return &Host{Definition: s.definition, Keys: s.keys, Suspended: s.suspended, head: head, cache: cache}
}

// snapshot is one state of a host's calendar. Only its mutableState ever changes.
type snapshot struct {
	stamp int64
	// loaded is Engine.Sure at the time of loading. Claims that had expired by then are left out.
	loaded   time.Time
	calendar *availability.Calendar
	claims   int
	wishes   int
	mutable  *mutableState
}

// mutableState is shared by successive snapshots, and each write changes it in place.
// It is valid only for the snapshot that has the same stamp.
type mutableState struct {
	stamp  int64
	ledger standing.Ledger
	queue  waitlist.Queue
}

func (s *snapshot) matches(head model.Head, sure time.Time) bool {
	return s.usableAt(sure) && s.stamp == head.Stamp
}

// usableAt is false for a snapshot that is too old, and for one that was loaded before the
// clock was set back, since the claims that it left out may count again.
func (s *snapshot) usableAt(sure time.Time) bool {
	return s != nil && sure.Sub(s.loaded) < snapshotLife && !clock.Ahead(s.loaded, sure)
}

// calendarAt returns the calendar in which taken time expires by sure, rather than by now.
func (s *snapshot) calendarAt(now, sure time.Time) *availability.Calendar {
	if sure.Equal(now) {
		return s.calendar
	}
	return s.calendar.ExpiringBy(timeline.Of(sure))
}

// find returns the snapshot of the state that head names, or nil.
func (c *cached) find(head model.Head, sure time.Time, earlier *snapshot) *snapshot {
	for _, s := range [...]*snapshot{c.latest.Load(), c.committed.Load(), earlier} {
		if s.matches(head, sure) {
			return s
		}
	}
	return nil
}

func (c *cached) loadSetup(ctx context.Context, r Reader) (*setup, error) {
	if current := c.setup.Load(); current != nil && current.stamp == r.Head().SetupStamp {
		return current, nil
	}
	stored, err := r.Setup(ctx)
	if err != nil {
		return nil, err
	}
	loaded := &setup{stamp: r.Head().SetupStamp, suspended: stored.Suspended}
	if loaded.keys, err = ParseKeys(stored.Keys); err != nil {
		return nil, err
	}
	if len(stored.Definition) > 0 {
		if loaded.definition, err = host.Load(stored.Definition); err != nil {
			return nil, fmt.Errorf("read the stored definition: %w", garbled(err))
		}
	}
	c.setup.Store(loaded)
	return loaded, nil
}

func loadSnapshot(ctx context.Context, r Reader, sure time.Time) (*snapshot, error) {
	s := &snapshot{stamp: r.Head().Stamp, loaded: sure, mutable: &mutableState{stamp: r.Head().Stamp}}
	var uses []model.Use
	var wishes []*model.Wish
	var claims model.ClaimReader
	err := r.Claims(ctx, sure.Add(-clock.Tolerance), func(stored []byte) error {
		claim, err := claims.Read(stored)
		if err != nil {
			return err
		}
		uses = append(uses, claim.Uses...)
		s.mutable.ledger.Add(claim.Tallies)
		if claim.Wish != nil {
			wishes = append(wishes, claim.Wish)
		}
		return nil
	})
	s.calendar, s.mutable.queue = availability.New(uses), waitlist.NewQueue(wishes)
	s.claims, s.wishes = len(uses)+len(wishes), len(wishes)
	return s, err
}

// snapshot returns the host's calendar, no older than when h was found.
func (e *Engine) snapshot(ctx context.Context, h *Host) (*snapshot, error) {
	if h.snapshot != nil {
		return h.snapshot, nil
	}
	h.cache.loading.Lock()
	defer h.cache.loading.Unlock()
	if found, err := e.catchUp(ctx, h); found != nil || err != nil {
		return found, err
	}
	var found *snapshot
	earlier := h.cache.committed.Load()
	err := e.store.View(ctx, h.ID(), func(r Reader) (err error) {
		sure := e.sure(e.now(r.Head()))
		found = h.cache.find(r.Head(), sure, earlier)
		if found != nil {
			return nil
		}
		if found, err = loadSnapshot(ctx, r, sure); err == nil {
			h.cache.committed.CompareAndSwap(earlier, found)
			e.reweigh(h.ID(), h.cache, found)
		}
		return err
	})
	return found, err
}

// catchUp brings the cache to the host's present state without loading it, or returns nil.
func (e *Engine) catchUp(ctx context.Context, h *Host) (*snapshot, error) {
	known := h.cache.committed.Load()
	head, err := e.store.Head(ctx, h.ID())
	if err != nil {
		return nil, err
	}
	sure := e.sure(e.now(head))
	if found := h.cache.find(head, sure, known); found != nil {
		return found, nil
	}
	path, err := e.deltasBetween(ctx, e.store.Scope(h.ID()), known, head.Stamp, sure)
	if path == nil {
		return nil, err
	}
	h.cache.writing.Lock()
	defer h.cache.writing.Unlock()
	found := known.follow(path)
	if found != nil {
		h.cache.committed.CompareAndSwap(known, found)
	}
	return found, nil
}

// reweigh tells the cache when a host's calendar has grown or shrunk by half.
func (e *Engine) reweigh(id string, c *cached, s *snapshot) {
	const slack = 16
	if was, is := c.weighed.Load(), int64(s.claims); is > was*3/2+slack || was > is*3/2+slack {
		c.weighed.Store(is)
		e.hosts.Set(id, c)
	}
}
