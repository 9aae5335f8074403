package fair

import (
	"context"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/keyed"
)

// Turns bounds work that waits until there is room. A party has only a few
// callers in the common line at a time, so parties take turns however many
// callers each has.
type Turns struct {
	shared   chan struct{}
	each     int
	patience time.Duration

	// lines has the places in the common line that each party may fill.
	lines keyed.Values[chan struct{}]
}

// NewTurns lets shared callers work at once, and at most each of one party. Work
// that outlasts patience goes on but no longer counts, so work that hangs holds
// others up for only that long.
func NewTurns(shared, each int, patience time.Duration) *Turns {
	return &Turns{shared: make(chan struct{}, shared), each: each, patience: patience}
}

// Take waits for a turn, which the caller ends with done. It fails only if ctx ends.
func (t *Turns) Take(ctx context.Context, party string) (done func(), err error) {
	own := t.lines.Join(party, func() chan struct{} { return make(chan struct{}, t.each) })
	if err := enter(ctx, own); err != nil {
		t.lines.Leave(party)
		return nil, err
	}
	if err := enter(ctx, t.shared); err != nil {
		<-own
		t.lines.Leave(party)
		return nil, err
	}
	end := sync.OnceFunc(func() {
		<-t.shared
		<-own
		t.lines.Leave(party)
	})
	lapse := time.AfterFunc(t.patience, end)
	return func() {
		lapse.Stop()
		end()
	}, nil
}

func enter(ctx context.Context, places chan struct{}) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case places <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
