package store

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/outbox"
)

// LastWrite implements engine.Store.
func (s *Store) LastWrite(ctx context.Context) (time.Time, error) {
	var latest int64
	_, err := queryRow(ctx, s.db, `SELECT coalesce(max(last_write), 0) FROM hosts`, nil, &latest)
	return nanos.at(latest), failedTo("read the time of the last write", err)
}

// HostsWrittenAfter implements engine.Store.
func (s *Store) HostsWrittenAfter(ctx context.Context, t time.Time) ([]string, error) {
	hosts, err := queryColumn[string](ctx, s.db, `SELECT host FROM hosts WHERE last_write > $1 ORDER BY host`, nanos.of(t))
	return hosts, failedTo("list the hosts by their last write", err)
}

// RescheduleFutureMessages implements engine.Store. A new message is due when it is queued,
// and no other is put off for longer than the outbox's longest delay.
func (s *Store) RescheduleFutureMessages(ctx context.Context, now time.Time) error {
	present := now.Add(clock.Tolerance)
	changed, err := s.db.writeAlone(ctx, `UPDATE outbox SET due = $1 WHERE id IN
		(SELECT id FROM outbox WHERE due <> 0 AND due > $2 AND (due = queued OR due > $3)`+s.skipLocked+`)`,
		micros.of(now), micros.of(present), micros.of(present.Add(outbox.LongestDelay)))
	if wake := s.onEnqueue.Load(); changed > 0 && wake != nil {
		(*wake)()
	}
	return failedTo("reschedule messages", err)
}
