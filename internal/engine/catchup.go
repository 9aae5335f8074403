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

// Where several nodes write to one host, each write leaves a short-lived step
// behind. Another node follows those steps instead of loading the calendar again.
const (
	steps document.Collection[step] = "step"

	stepLife = time.Minute
	// stepLinger is ample time for a step to run out and be swept.
	stepLinger = 10 * stepLife
	mostSteps  = 256
	// A larger change is cheaper to load than to describe.
	mostUsesInStep = 512
)

// step leads from the state with one stamp to the next.
type step struct {
	From    int64         `json:"from"`
	To      int64         `json:"to"`
	Changes []replacement `json:"changes"`
}

// replacement is one record's claim before and after a write.
type replacement struct {
	Before model.Claim `json:"before"`
	After  model.Claim `json:"after"`
}

// nextStamp counts in its high half, so that steps are stored in order, and is
// random in its low half, so that no other history arrives at the same stamp.
func nextStamp(stamp int64) int64 { return (stamp>>32+1)<<32 | int64(rand.Uint32()) }

func stepKey(stamp int64) string { return fmt.Sprintf("%016x", uint64(stamp)) }

// replace changes the snapshot and its books, and returns the uses that went and came.
func (s *snapshot) replace(changes []replacement) (before, after []model.Use) {
	for _, change := range changes {
		s.books.ledger.Remove(change.Before.Tallies)
		s.books.ledger.Add(change.After.Tallies)
		s.books.queue.Replace(change.Before.Wish, change.After.Wish)
		before, after = append(before, change.Before.Uses...), append(after, change.After.Uses...)
	}
	s.calendar = s.calendar.With(before, after)
	s.claims, s.wishes = s.claims+len(after)-len(before), s.books.queue.Len()
	return before, after
}

// leaveStep records this transaction's changes for other nodes.
func (w *work) leaveStep() error {
	from := w.tx.Head().Stamp
	if !w.engine.options.Shared || w.head.Stamp == from {
		return nil
	}
	uses := 0
	for _, change := range w.changes {
		uses += len(change.Before.Uses) + len(change.After.Uses) + 1
	}
	if uses > mostUsesInStep {
		return nil
	}
	if w.erased {
		if _, cutOff, err := steps.Get(w.ctx, w.tx, stepKey(from), w.sure); err != nil || cutOff {
			return err
		}
		// A tally that has run out need not be taken away, and may name an erased guest.
		for i := range w.changes {
			before := &w.changes[i].Before
			before.Tallies = slices.DeleteFunc(slices.Clone(before.Tallies), func(t model.Tally) bool { return t.Until <= timeline.Of(w.now) })
		}
	}
	return steps.Put(w.ctx, w.tx, stepKey(from), step{from, w.head.Stamp, w.changes}, w.sure.Add(stepLife))
}

// eraseSteps deletes the host's steps if one may name the guest of a record that
// is being erased, and leaves in the place of this transaction's a step that leads
// nowhere. Other nodes then load the calendar, but it takes a retention of P0D for
// a record to go so soon.
func (w *work) eraseSteps(record model.Record) error {
	if !w.engine.options.Shared || !inSteps(record, w.sure) {
		return nil
	}
	const page = 500
	for more := true; more; {
		stored, err := w.tx.Documents(w.ctx, string(steps), "", page)
		for i := 0; err == nil && i < len(stored); i++ {
			err = steps.Delete(w.ctx, w.tx, stored[i].Key)
		}
		if err != nil {
			return err
		}
		more = len(stored) == page
	}
	from := w.tx.Head().Stamp
	return steps.Put(w.ctx, w.tx, stepKey(from), step{From: from}, w.sure.Add(stepLife))
}

// inSteps reports whether a record was written lately, or still counts against its guest.
func inSteps(record model.Record, now time.Time) bool {
	var written time.Time
	switch r := record.(type) {
	case *model.Booking:
		written = model.Latest(r.Updated, model.Earliest(r.End, r.Closed))
	case *model.Hold:
		written = r.Ended
	case *model.Entry:
		written = r.Ended
	}
	return now.Sub(written) < stepLinger ||
		slices.ContainsFunc(record.Claim().Tallies, func(t model.Tally) bool { return t.Personal() && t.Until > timeline.Of(now) })
}

// stepsBetween returns the unbroken steps from a snapshot to a stamp, or nil.
func (e *Engine) stepsBetween(ctx context.Context, documents document.Scope, from *snapshot, to int64, sure time.Time) ([]step, error) {
	if !e.options.Shared || !from.serves(sure) {
		return nil, nil
	}
	count := to>>32 - from.stamp>>32
	if count <= 0 || count > mostSteps {
		return nil, nil
	}
	stored, err := documents.Documents(ctx, string(steps), stepKey(from.stamp-1), int(count))
	if err != nil {
		return nil, err
	}
	path, at := make([]step, len(stored)), from.stamp
	for i, doc := range stored {
		if err := json.Unmarshal(doc.Body, &path[i]); err != nil {
			return nil, fmt.Errorf("read a step: %w", err)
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

// follow returns the snapshot at the end of a path, or nil if the books have
// already gone another way. The caller holds the host's writing lock.
func (s *snapshot) follow(path []step) *snapshot {
	if len(path) == 0 || s.books.stamp != s.stamp {
		return nil
	}
	next := *s
	for _, step := range path {
		next.stamp, next.books.stamp = step.To, step.To
		next.replace(step.Changes)
	}
	return &next
}
