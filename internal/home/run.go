package home

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/fair"
	"github.com/pencil-scheduling/pencil/internal/store"
)

const (
	// lookEvery finds what falls due, and what other nodes have woken.
	lookEvery = time.Second
	// A round that takes longer than slowAfter goes on, but is no longer one of the
	// roundsAtOnce. So hosts that hang delay nobody else until there are mostRounds.
	roundsAtOnce, mostRounds = 16, 1024
	slowAfter                = 250 * time.Millisecond
	// mostListed leaves room for the rounds that other nodes have under way, which are still due.
	mostListed = 8 * mostRounds
)

// ring has Run look for due jobs now.
func (hs *Homes) ring() {
	select {
	case hs.bell <- struct{}{}:
	default:
	}
}

// A runner starts one node's rounds.
type runner struct {
	*Homes
	turns  *fair.Turns
	rounds sync.WaitGroup
	// underWay has the lock's name for each job that is being tried or just was, and count how many are being tried.
	underWay sync.Map
	count    atomic.Int32
}

// Run does every home's work as it falls due, beside any other nodes, until ctx ends.
func (hs *Homes) Run(ctx context.Context) {
	r := &runner{Homes: hs, turns: fair.NewTurns(roundsAtOnce, roundsAtOnce, slowAfter)}
	defer r.rounds.Wait()
	r.rounds.Go(func() { clock.Every(ctx, time.Minute, func() { r.complain(ctx, hs.rewind(ctx)) }) })
	look := time.NewTicker(lookEvery)
	defer look.Stop()
	for ctx.Err() == nil {
		began := time.Now()
		jobs, err := hs.Store.DueJobs(ctx, hs.Engine.Now(), mostListed)
		r.complain(ctx, err)
		listing := time.Since(began)
		r.startAll(ctx, jobs)
		// However long the backlog, listing it takes a tenth of the time.
		clock.Sleep(ctx, min(9*listing, lookEvery)-time.Since(began))
		select {
		case <-hs.bell:
		case <-look.C:
		case <-ctx.Done():
		}
	}
}

// startAll gives up on a long list before its end, since what has been woken meanwhile comes first.
func (r *runner) startAll(ctx context.Context, jobs []store.Due) {
	began := time.Now()
	for _, due := range jobs {
		if r.start(ctx, due) && time.Since(began) > lookEvery/2 {
			r.ring()
			return
		}
	}
}

// start reports whether it began to try a job.
func (r *runner) start(ctx context.Context, due store.Due) bool {
	name := roundLock(due)
	if _, is := r.underWay.Load(name); is || r.count.Load() >= mostRounds {
		return false
	}
	endTurn, err := r.turns.Take(ctx, "")
	if err != nil {
		return false
	}
	r.underWay.Store(name, true)
	r.count.Add(1)
	r.rounds.Go(func() {
		done := r.try(ctx, due)
		endTurn()
		r.count.Add(-1)
		if done {
			defer r.ring() // It may have been woken meanwhile.
		} else {
			clock.Sleep(ctx, lookEvery/2) // It is still due, and would be tried again at once.
		}
		r.underWay.Delete(name)
	})
	return true
}

// try runs a round, unless another node is doing so. It reports whether that was done.
func (r *runner) try(ctx context.Context, due store.Due) bool {
	unlock, err := r.Store.TryLock(ctx, roundLock(due))
	if unlock != nil {
		defer unlock()
		err = r.round(ctx, due)
	}
	r.complain(ctx, err)
	return unlock != nil && err == nil
}

func (r *runner) complain(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		r.Log.ErrorContext(ctx, "homes cannot use the database", "error", err)
	}
}

// rewind wakes the jobs that were put off under a clock that was ahead.
func (hs *Homes) rewind(ctx context.Context) error {
	jobs, err := hs.Store.JobsSetAfter(ctx, hs.Engine.Now().Add(clock.Tolerance))
	for _, due := range jobs {
		err = cmp.Or(err, hs.wake(ctx, due.Scope, due.Job))
	}
	return err
}

// CatchUp runs each job that is due now, one after another, with or without Run beside it.
// It returns how many there were. Those may have woken others.
func (hs *Homes) CatchUp(ctx context.Context) (int, error) {
	if err := hs.rewind(ctx); err != nil {
		return 0, err
	}
	jobs, err := hs.Store.DueJobs(ctx, hs.Engine.Now(), math.MaxInt32)
	if err != nil {
		return 0, err
	}
	for _, due := range jobs {
		unlock, err := hs.Store.Lock(ctx, roundLock(due))
		if err != nil {
			return 0, err
		}
		err = hs.round(ctx, due)
		unlock()
		if err != nil {
			return 0, err
		}
	}
	return len(jobs), nil
}
