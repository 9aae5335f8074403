package registry

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/fair"
	"github.com/pencil-scheduling/pencil/internal/registry/index"
)

const (
	// readEvery renews the hints too, whose changes no subscription announces.
	readEvery = 24 * time.Hour
	readTime  = time.Minute
	// lease is how long a listing waits for a node that died while reading it.
	lease = 2 * readTime

	firstRetry, longestRetry = 10 * time.Second, 6 * time.Hour
	// A business that cannot be read leaves searches after hideAfter, and the registry after dropAfter.
	hideAfter, dropAfter = 24 * time.Hour, 7 * 24 * time.Hour

	// lookEvery also gathers a burst of changes into one read.
	lookEvery = time.Second
)

// newReadLimit bounds the catalogs that are in memory at once. The parties are
// domains, which have to be bought: each can have a business read while others hang.
func newReadLimit() *fair.Places { return &fair.Places{Shared: 16, Each: 1, Most: 64} }

// Run keeps the catalogs current until ctx ends.
func (r *Registry) Run(ctx context.Context) {
	var readers sync.WaitGroup
	defer readers.Wait()
	start := func(read func() error) {
		readers.Go(func() { r.logFailure(ctx, read()) })
	}
	clock.Every(ctx, lookEvery, func() {
		_, err := r.dispatch(ctx, start)
		r.logFailure(ctx, err)
	})
}

// Refresh reads each business that is due, and returns when that is done.
func (r *Registry) Refresh(ctx context.Context) error {
	for {
		var readers errgroup.Group
		more, err := r.dispatch(ctx, readers.Go)
		if err := errors.Join(err, readers.Wait()); err != nil || !more {
			return err
		}
	}
}

// dispatch starts a read of each business that is due and for which there is
// room, and reports whether it left any for later.
func (r *Registry) dispatch(ctx context.Context, start func(read func() error)) (more bool, err error) {
	// This looks past several domains that have all their listings due.
	const batch = 5000
	now := r.now()
	due, err := r.store.DueListings(ctx, now, latestDue(now), batch)
	if err != nil {
		return false, err
	}
	for _, next := range due {
		domain := domainOf("//" + next.Business)
		if !r.dueReads.Take(domain) {
			more = true
			continue
		}
		l, err := r.leaseListing(ctx, next.ID)
		if err != nil {
			r.dueReads.Leave(domain)
			return false, err
		}
		start(func() error {
			defer r.dueReads.Leave(domain)
			if l == nil {
				return nil
			}
			return r.refresh(ctx, l)
		})
	}
	return more || len(due) == batch, r.Index.Purge(ctx, r.now())
}

// latestDue is the furthest that a read is put off. A listing that is due later
// was saved under a clock that was ahead, and is read now.
func latestDue(now time.Time) time.Time { return now.Add(readEvery + clock.Tolerance) }

func (l *listing) dueAt(now time.Time) bool { return !l.Due.After(now) || l.Due.After(latestDue(now)) }

func (l *listing) beginReading(now time.Time) {
	l.Reading, l.Changed, l.Due = rand.Text(), false, now.Add(lease)
}

// leaseListing returns a listing that is this node's to read, or nil.
func (r *Registry) leaseListing(ctx context.Context, id string) (taken *listing, err error) {
	err = r.store.UpdateRegistry(ctx, func(tx index.Tx) error {
		l, err := decodeListing(tx.Listing(ctx, id))
		if err != nil || l == nil || !l.dueAt(r.now()) {
			return err
		}
		l.beginReading(r.now())
		taken = l
		return l.save(ctx, tx)
	})
	return taken, err
}

func (r *Registry) refresh(ctx context.Context, l *listing) error {
	reading, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	var rows []index.Row
	business, failure := r.open(reading, l.Claim)
	if failure == nil {
		rows, failure = r.read(reading, l, business)
	}
	return r.finish(ctx, l, rows, failure)
}

// finish saves what came of a read, unless a later one has begun.
func (r *Registry) finish(ctx context.Context, read *listing, rows []index.Row, failure error) error {
	return r.store.UpdateRegistry(ctx, func(tx index.Tx) error {
		l, err := decodeListing(tx.Listing(ctx, read.Shown.ID))
		if err != nil || l == nil || l.Reading != read.Reading {
			return err
		}
		now := r.now()
		l.Reading, l.Subscription = "", read.Subscription
		if failure != nil {
			return l.failed(ctx, tx, errors.Is(failure, uspclient.ErrNotUSP), now, r.sure())
		}
		l.Shown, l.FailingSince, l.Due = read.Shown, (time.Time{}), now.Add(readEvery)
		if l.Changed {
			l.Due = now
		}
		if err := l.publish(ctx, tx, now); err != nil {
			return err
		}
		if err := l.publishServices(ctx, tx, rows, now); err != nil {
			return err
		}
		return l.save(ctx, tx)
	})
}

// failed keeps what was last read of a business that is only down. One that says
// that it has no profile is hidden at once.
func (l *listing) failed(ctx context.Context, tx index.Tx, gone bool, now, sure time.Time) error {
	if l.FailingSince.IsZero() || clock.Ahead(l.FailingSince, now) {
		l.FailingSince = now
	}
	failing := sure.Sub(l.FailingSince)
	if failing >= dropAfter {
		return l.remove(ctx, tx, now)
	}
	if l.Shown.Status == active && (gone || failing >= hideAfter) {
		if err := l.hide(ctx, tx, now); err != nil {
			return err
		}
	}
	l.Changed, l.Due = false, now.Add(min(max(now.Sub(l.FailingSince), firstRetry), longestRetry))
	return l.save(ctx, tx)
}
