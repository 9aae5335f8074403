package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/model"
)

const clockRecords document.Collection[clock.Record] = "clock"

// theClock is the key of the one record.
const theClock = "site"

// Now reads the engine's clock.
func (e *Engine) Now() time.Time { return e.options.Now() }

// Sure is the latest time that has surely come. It is Now, but for a while after
// the clock has jumped ahead. Whatever cannot be undone goes by it.
func (e *Engine) Sure() time.Time { return e.clock.Sure(e.Now()) }

// Clock is the watch on the engine's clock.
func (e *Engine) Clock() *clock.Watch { return e.clock }

// now reads the clock for one call. It does not run behind the host's last write,
// which a node with a slightly faster clock may have made.
func (e *Engine) now(head model.Head) time.Time {
	now := e.Now()
	if !clock.Ahead(head.LastWrite, now) {
		now = model.Latest(now, head.LastWrite)
	}
	return wholeSeconds(now)
}

// sure is Sure for a time that now returned.
func (e *Engine) sure(now time.Time) time.Time { return wholeSeconds(e.clock.Sure(now)) }

func wholeSeconds(t time.Time) time.Time { return time.Unix(t.Unix(), 0).UTC() }

// LoadClock measures the clock against the site's record of it. It must be called
// before the engine is used, once it has its subscribers.
func (e *Engine) LoadClock(ctx context.Context) error {
	record, found, err := clockRecords.Get(ctx, e.store.Scope(document.Site), theClock, e.Now())
	if err != nil {
		return fmt.Errorf("read the record of the clock: %w", err)
	}
	if found {
		e.clock.Load(record)
		return nil
	}
	// The database is new, or of format 1, which knows only when each host was last written.
	lastWrite, err := e.store.LastWrite(ctx)
	if err == nil {
		err = e.clock.Begin(ctx, lastWrite)
	}
	if err != nil {
		return fmt.Errorf("begin the record of the clock: %w", err)
	}
	return e.rewindHosts(ctx)
}

func (e *Engine) keepClock(ctx context.Context, change func(*clock.Record)) error {
	return e.store.Atomically(ctx, document.Site, func(site document.Scope) error {
		record, _, err := clockRecords.Get(ctx, site, theClock, e.Now())
		if err != nil {
			return err
		}
		change(&record)
		return clockRecords.Put(ctx, site, theClock, record, time.Time{})
	})
}

// rewindHosts mends what a clock that was ahead has left in the future.
func (e *Engine) rewindHosts(ctx context.Context) error {
	now := e.Now()
	ids, err := e.store.HostsWrittenAfter(ctx, now.Add(clock.Tolerance))
	for _, id := range ids {
		if failure := e.runDeadlines(ctx, id); failure != nil && !errors.Is(failure, ErrNoHost) {
			err = errors.Join(err, fmt.Errorf("%s: %w", id, failure))
		}
	}
	return errors.Join(err, e.store.RescheduleFutureMessages(ctx, now))
}
