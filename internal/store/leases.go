package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/keyed"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

const defaultLeaseLife = 10 * time.Second

// leases are the locks that processes hold in the database. They are rows, since a
// pooler lends no session in which PostgreSQL could hold one.
//
// No row has a time. A node numbers its beats and writes each into all its rows. Another
// that watches that number stand still for a lease's life, by its own stopwatch, deletes them.
type leases struct {
	db   database
	node string
	life time.Duration
	beat atomic.Int64
	// lines lets one caller on this node at a time ask the database for a name.
	lines keyed.Values[chan struct{}]

	mu sync.Mutex
	// held has the names that may have a row. One that is false could not be deleted yet.
	held     map[string]bool
	renewing bool
	closed   bool
	// watched has the other nodes' beats as of looked.
	watched map[string]watchedBeat
	looked  time.Time
}

func newLeases(db database, life time.Duration) *leases {
	return &leases{db: db, node: rand.Text(), life: cmp.Or(life, defaultLeaseLife), held: map[string]bool{}}
}

// Lock waits until the caller has a name to itself, among all processes. A process
// that dies, or cannot write for ten seconds, loses its locks.
func (s *Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	return s.leases.lock(ctx, sig.Hash(name), true)
}

// TryLock is Lock, but returns nil at once if someone has the name.
func (s *Store) TryLock(ctx context.Context, name string) (unlock func(), err error) {
	return s.leases.lock(ctx, sig.Hash(name), false)
}

func (l *leases) lock(ctx context.Context, name string, wait bool) (unlock func(), err error) {
	leave, err := l.enterLine(ctx, name, wait)
	if leave == nil {
		return nil, err
	}
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, l.life/50) {
		taken, err := l.take(ctx, name)
		if taken {
			return sync.OnceFunc(func() {
				l.release(name)
				leave()
			}), nil
		}
		if err == nil {
			err = l.evictDead(ctx)
		}
		if err != nil || !wait || !clock.Sleep(ctx, pause) {
			leave()
			return nil, cmp.Or(ctx.Err(), failedTo("take a lock", err))
		}
	}
}

// enterLine returns nil if the caller did not get to the head of the line.
func (l *leases) enterLine(ctx context.Context, name string, wait bool) (leave func(), err error) {
	line := l.lines.Join(name, func() chan struct{} { return make(chan struct{}, 1) })
	leave = func() {
		<-line
		l.lines.Leave(name)
	}
	select {
	case line <- struct{}{}:
		return leave, nil
	default:
	}
	if wait {
		select {
		case line <- struct{}{}:
			return leave, nil
		case <-ctx.Done():
		}
	}
	l.lines.Leave(name)
	return nil, ctx.Err()
}

// take also takes back a row that this node could not delete.
func (l *leases) take(ctx context.Context, name string) (bool, error) {
	changed, err := l.db.writeAlone(ctx, `INSERT INTO leases (name, node, beat) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET beat = excluded.beat WHERE leases.node = excluded.node`, name, l.node, l.beat.Add(1))
	taken := err == nil && changed == 1
	// A write that failed may still have been committed.
	if taken || err != nil {
		l.keep(name, taken)
	}
	return taken, err
}

func (l *leases) release(name string) {
	ctx, cancel := context.WithTimeout(context.Background(), l.life)
	defer cancel()
	if _, err := l.db.writeAlone(ctx, `DELETE FROM leases WHERE name = $1 AND node = $2`, name, l.node); err != nil {
		l.keep(name, false)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.held, name)
}
