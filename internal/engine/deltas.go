package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Where several nodes write to one host, each write stores its changes for a short
// time, as a delta. Another node applies those deltas to its cache instead of loading the calendar again.
const (
	deltas document.Collection[delta] = "step"

	deltaLife = time.Minute
	// deltaLinger is ample time for a delta to run out and be swept.
	deltaLinger = 10 * deltaLife
	mostDeltas  = 256
	// A larger change is cheaper to load than to describe.
	mostUsesInDelta = 512
)

// delta leads from the state with one stamp to the next.
type delta struct {
	From    int64         `json:"from"`
	To      int64         `json:"to"`
	Changes []replacement `json:"changes"`
}

// replacement is one record's claim before and after a write.
type replacement struct {
	Before model.Claim `json:"before"`
	After  model.Claim `json:"after"`
}

// nextStamp counts in its high half, so that deltas are stored in order, and is
// random in its low half, so that no other history arrives at the same stamp.
func nextStamp(stamp int64) int64 { return (stamp>>32+1)<<32 | int64(rand.Uint32()) }

func deltaKey(stamp int64) string { return fmt.Sprintf("%016x", uint64(stamp)) }

// replace applies changes to the snapshot, and returns the uses that it removed and added.
func (s *snapshot) replace(changes []replacement) (before, after []model.Use) {
	for _, change := range changes {
		s.mutable.ledger.Remove(change.Before.Tallies)
		s.mutable.ledger.Add(change.After.Tallies)
		s.mutable.queue.Replace(change.Before.Wish, change.After.Wish)
		before, after = append(before, change.Before.Uses...), append(after, change.After.Uses...)
	}
	s.calendar = s.calendar.With(before, after)
	s.claims, s.wishes = s.claims+len(after)-len(before), s.mutable.queue.Len()
	return before, after
}

// storeDelta records this transaction's changes for other nodes.
func (w *work) storeDelta() error {
	from := w.tx.Head().Stamp
	if !w.engine.options.Shared || w.head.Stamp == from {
		return nil
	}
	uses := 0
	for _, change := range w.changes {
		uses += len(change.Before.Uses) + len(change.After.Uses) + 1
	}
	if uses > mostUsesInDelta {
		return nil
	}
	if w.erased {
		if _, cutOff, err := deltas.Get(w.ctx, w.tx, deltaKey(from), w.sure); err != nil || cutOff {
			return err
		}
		// Expired tallies are left out: they no longer count, and may name the erased guest.
		for i := range w.changes {
			before := &w.changes[i].Before
			before.Tallies = slices.DeleteFunc(slices.Clone(before.Tallies), func(t model.Tally) bool { return t.Until <= timeline.Of(w.now) })
		}
	}
	return deltas.Put(w.ctx, w.tx, deltaKey(from), delta{from, w.head.Stamp, w.changes}, w.sure.Add(deltaLife))
}

// eraseDeltas deletes the host's deltas if one may name the guest of a record that is
// being erased. It stores an empty delta for this transaction, which makes other nodes
// load the calendar again. Only a retention of P0D erases a record that soon.
func (w *work) eraseDeltas(record model.Record) error {
	if !w.engine.options.Shared || !inDeltas(record, w.sure) {
		return nil
	}
	stored, err := document.Read(w.ctx, w.tx, string(deltas))
	if err != nil {
		return err
	}
	for _, doc := range stored {
		if err := deltas.Delete(w.ctx, w.tx, doc.Key); err != nil {
			return err
		}
	}
	from := w.tx.Head().Stamp
	return deltas.Put(w.ctx, w.tx, deltaKey(from), delta{From: from}, w.sure.Add(deltaLife))
}

// inDeltas reports whether a record was written lately, or still counts against its guest.
func inDeltas(record model.Record, now time.Time) bool {
	var written time.Time
	switch r := record.(type) {
	case *model.Booking:
		written = model.Latest(r.Updated, model.Earliest(r.End, r.Closed))
	case *model.Hold:
		written = r.Ended
	case *model.Entry:
		written = r.Ended
	}
	return now.Sub(written) < deltaLinger ||
		slices.ContainsFunc(record.Claim().Tallies, func(t model.Tally) bool { return t.Personal() && t.Until > timeline.Of(now) })
}

// deltasBetween returns the unbroken deltas from a snapshot to a stamp, or nil.
func (e *Engine) deltasBetween(ctx context.Context, documents document.Scope, from *snapshot, to int64, sure time.Time) ([]delta, error) {
	if !e.options.Shared || !from.usableAt(sure) {
		return nil, nil
	}
	count := to>>32 - from.stamp>>32
	if count <= 0 || count > mostDeltas {
		return nil, nil
	}
	stored, err := documents.Documents(ctx, string(deltas), deltaKey(from.stamp-1), int(count))
	if err != nil {
		return nil, err
	}
	path, at := make([]delta, len(stored)), from.stamp
	for i, doc := range stored {
		if err := json.Unmarshal(doc.Body, &path[i]); err != nil {
			return nil, fmt.Errorf("read a delta: %w", err)
		}
		if path[i].From != at {
			return nil, nil
		}
		at = path[i].To
	}
	if at != to {
		return nil, nil
	}
	return path, nil
}

// follow returns the snapshot at the end of a path, or nil if a write has
// changed the mutableState since this snapshot. The caller holds the host's writing lock.
func (s *snapshot) follow(path []delta) *snapshot {
	if len(path) == 0 || s.mutable.stamp != s.stamp {
		return nil
	}
	next := *s
	for _, delta := range path {
		next.stamp, next.mutable.stamp = delta.To, delta.To
		next.replace(delta.Changes)
	}
	return &next
}
