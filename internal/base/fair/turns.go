package fair

import (
	"context"
	"sync"
	"time"
)

// Turns bounds work that waits until there is room. A party has only a few
// callers in the common line at a time, so parties take turns however many
// callers each has.
type Turns struct {
	shared   chan struct{}
	each     int
	patience time.Duration

	mu    sync.Mutex
	lines map[string]*line
}

// line is one party's callers, waiting or at work.
type line struct {
	admitted chan struct{}
	callers  int
}

// NewTurns lets shared callers work at once, and at most each of one party. Work
// that outlasts patience goes on but no longer counts, so work that hangs holds
// others up for only that long.
func NewTurns(shared, each int, patience time.Duration) *Turns {
	return &Turns{shared: make(chan struct{}, shared), each: each, patience: patience, lines: map[string]*line{}}
}

// Take waits for a turn, which the caller ends with done. It fails only if ctx ends.
func (t *Turns) Take(ctx context.Context, party string) (done func(), err error) {
	own := t.join(party)
	if err := enter(ctx, own.admitted); err != nil {
		t.leave(party, own)
		return nil, err
	}
	if err := enter(ctx, t.shared); err != nil {
		<-own.admitted
		t.leave(party, own)
		return nil, err
	}
	end := sync.OnceFunc(func() {
		<-t.shared
		<-own.admitted
		t.leave(party, own)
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

func (t *Turns) join(party string) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	own := t.lines[party]
	if own == nil {
		own = &line{admitted: make(chan struct{}, t.each)}
		t.lines[party] = own
	}
	own.callers++
	return own
}

func (t *Turns) leave(party string, own *line) {
	t.mu.Lock()
	defer t.mu.Unlock()
	own.callers--
	if own.callers == 0 {
		delete(t.lines, party)
	}
}
