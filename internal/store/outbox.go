package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/outbox"
)

var _ outbox.Store = (*Store)(nil)

const (
	// ready selects, from "outbox m", the messages that may be sent at $1. The
	// "+ 0" makes the planner use the index by subject, which finds fewer rows.
	ready = `m.due <> 0 AND m.due <= $1 AND NOT EXISTS (SELECT 1 FROM outbox e
		WHERE e.host = m.host AND e.subject = m.subject AND e.channel = m.channel AND e.target = m.target
		AND e.id < m.id AND e.due + 0 <> 0)`
	messageColumns = `format, id, host, channel, target, subject, queued, attempts, last_error, due, body`
)

// OnEnqueue implements outbox.Store.
func (s *Store) OnEnqueue(wake func()) { s.onEnqueue.Store(&wake) }

// ReadyReceivers implements outbox.Store.
func (s *Store) ReadyReceivers(ctx context.Context, now time.Time, limit int) ([]outbox.Receiver, error) {
	var receivers []outbox.Receiver
	// Materializing first keeps messages that are not yet due from being read.
	err := s.db.query(ctx, `WITH sendable AS MATERIALIZED (SELECT host, channel, target, attempts, due FROM outbox m WHERE `+ready+`)
		SELECT host, channel, target FROM sendable GROUP BY host, channel, target
		ORDER BY row_number() OVER (PARTITION BY host, channel ORDER BY max(attempts), min(due)), max(attempts), min(due) LIMIT $2`,
		args{micros.of(now), int64(limit)}, func(r row) error {
			var to outbox.Receiver
			err := r.Scan(&to.Host, &to.Channel, &to.Target)
			receivers = append(receivers, to)
			return err
		})
	return receivers, failedTo("find messages to send", err)
}

// Lease implements outbox.Store.
func (s *Store) Lease(ctx context.Context, to outbox.Receiver, now, until time.Time, limit int) ([]outbox.Delivery, error) {
	var leased []outbox.Delivery
	// A lease skips locked rows, so it never waits and does not need the host's lock.
	err := s.db.write(ctx, "outbox "+to.Host, func(c *change) error {
		return c.query(ctx, `WITH chosen AS MATERIALIZED (SELECT id FROM outbox m
				WHERE host = $2 AND channel = $3 AND target = $4 AND `+ready+` ORDER BY due LIMIT $5`+s.skipLocked+`)
			UPDATE outbox SET due = $6, attempts = attempts + 1 WHERE id IN (SELECT id FROM chosen) RETURNING `+messageColumns,
			args{micros.of(now), to.Host, to.Channel, to.Target, int64(limit), micros.of(until)}, func(r row) error {
				message, err := scanMessage(r)
				leased = append(leased, message.Delivery)
				return err
			})
	})
	if err != nil {
		return nil, failedTo("lease messages", err)
	}
	slices.SortFunc(leased, func(a, b outbox.Delivery) int { return cmp.Compare(a.ID, b.ID) })
	return leased, nil
}

// Delivered implements outbox.Store.
func (s *Store) Delivered(ctx context.Context, d outbox.Delivery) error {
	_, err := s.db.writeAlone(ctx, `DELETE FROM outbox WHERE id = $1`, d.ID)
	return failedTo("delete a delivered message", err)
}

// Failed implements outbox.Store.
func (s *Store) Failed(ctx context.Context, f outbox.Failure) error {
	changed, err := s.db.writeAlone(ctx, `UPDATE outbox SET due = $3, last_error = $4 WHERE id = $1 AND attempts = $2`,
		f.ID, int64(f.Attempts), micros.of(f.NextAttempt), f.Error)
	if err != nil || changed == 0 || f.NextAttempt.IsZero() {
		return failedTo("record a failed delivery", err)
	}
	return s.scheduleFollowers(ctx, f.ID, f.NextAttempt)
}

// scheduleFollowers gives a message's due time to the untried ones queued behind it.
// They must wait for it anyway, and this keeps ReadyReceivers from reading them.
func (s *Store) scheduleFollowers(ctx context.Context, id int64, due time.Time) error {
	_, err := s.db.writeAlone(ctx, `UPDATE outbox SET due = $2 WHERE id IN (SELECT id FROM outbox
		WHERE (host, subject, channel, target) = (SELECT host, subject, channel, target FROM outbox WHERE id = $1)
		AND id > $1 AND attempts = 0`+s.skipLocked+`)`, id, micros.of(due))
	return failedTo("reschedule the messages that follow", err)
}

// Failures implements outbox.Store.
func (s *Store) Failures(ctx context.Context, host string, limit int) ([]outbox.Failure, error) {
	var failures []outbox.Failure
	err := s.db.query(ctx, `SELECT `+messageColumns+` FROM outbox WHERE host = $1 AND last_error <> '' ORDER BY id DESC LIMIT $2`,
		args{host, int64(limit)}, func(r row) error {
			failure, err := scanMessage(r)
			failures = append(failures, failure)
			return err
		})
	return failures, failedTo("list failed deliveries", err)
}

// Retry implements outbox.Store.
func (s *Store) Retry(ctx context.Context, host string, id int64, now time.Time) error {
	changed, err := s.db.writeAlone(ctx, `UPDATE outbox SET queued = $3, due = $3, attempts = 0, last_error = ''
		WHERE id = $1 AND host = $2 AND last_error <> ''`, id, host, micros.of(now))
	if err != nil {
		return failedTo("queue a message again", err)
	}
	if changed == 0 {
		return outbox.ErrNoFailure
	}
	return s.scheduleFollowers(ctx, id, now)
}

// QueuedMessages counts the messages that are still to be delivered.
func (s *Store) QueuedMessages(ctx context.Context) (count int64, err error) {
	_, err = queryRow(ctx, s.db, `SELECT count(*) FROM outbox WHERE due <> 0`, nil, &count)
	return count, failedTo("count queued messages", err)
}

func scanMessage(r row) (f outbox.Failure, err error) {
	var queued, attempts, due int64
	err = scanBody(r, &f.ID, &f.Host, &f.Channel, &f.Target, &f.Subject, &queued, &attempts, &f.Error, &due, &f.Body)
	f.Queued, f.Attempts, f.NextAttempt = micros.at(queued), int(attempts), micros.at(due)
	return f, err
}
