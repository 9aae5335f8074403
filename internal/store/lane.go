package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
)

// A lane runs changes one at a time, in order of arrival, and commits them in
// groups, so that many share one flush to disk. One goroutine runs them all for
// as long as any wait: were each run by its caller, the lane would stand still
// at every hand-over until the scheduler came round to the next.
type lane struct {
	begin func() (session, error)

	mu      sync.Mutex
	queue   []*job
	running bool

	// open belongs to the goroutine that runs.
	open *group
}

// job is a change, or else something to do between transactions.
type job struct {
	ctx     context.Context
	change  func(*change) error
	between func() error
	// single marks a change of one statement, which needs no savepoint to be atomic.
	single bool

	// These are final once done is closed.
	err   error
	crash *crash
	done  chan struct{}
}

// crash is a change's panic, on its way to the caller.
type crash struct {
	cause any
	stack []byte
}

func (c *crash) Error() string { return fmt.Sprintf("%v\n\n%s", c.cause, c.stack) }

var errAbandoned = errors.New("the change ended its goroutine")

func newLane(begin func() (session, error)) *lane { return &lane{begin: begin} }

// write returns once the change is durable. A refusal waits as long: it may rest
// on a change that is not.
func (l *lane) write(ctx context.Context, fn func(*change) error) error {
	return l.await(&job{ctx: ctx, change: fn})
}

// writeSingle is write for one statement. If that fails, its whole group does.
func (l *lane) writeSingle(ctx context.Context, sql string, values args) (changed int64, err error) {
	err = l.await(&job{ctx: ctx, single: true, change: func(c *change) (err error) {
		changed, err = c.count(ctx, sql, values...)
		return err
	}})
	return changed, err
}

// between runs fn while no transaction is open.
func (l *lane) between(fn func() error) error { return l.await(&job{between: fn}) }

func (l *lane) await(j *job) error {
	j.done = make(chan struct{})
	l.mu.Lock()
	l.queue = append(l.queue, j)
	if !l.running {
		l.running = true
		go l.run()
	}
	l.mu.Unlock()
	<-j.done
	if j.crash != nil {
		panic(j.crash)
	}
	return j.err
}

func (l *lane) run() {
	abandoned := true
	defer func() {
		if abandoned {
			go l.run()
		}
	}()
	for {
		// Requests that are ready to run may be about to write. On a busy machine they
		// get their turn first and share the commit; on an idle one this costs nothing.
		if l.open != nil && l.waiting() == 0 {
			runtime.Gosched()
		}
		switch j, more := l.next(); {
		case j != nil:
			l.serve(j)
		case more:
			l.commit()
		default:
			abandoned = false
			return
		}
	}
}

func (l *lane) waiting() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.queue)
}

// next returns the job to do now. Without one, either the open group is to be
// committed, or there is no more to do.
func (l *lane) next() (j *job, more bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open != nil && l.open.complete(len(l.queue)) {
		return nil, true
	}
	if l.running = len(l.queue) > 0; !l.running {
		return nil, false
	}
	j, l.queue[0], l.queue = l.queue[0], nil, l.queue[1:]
	return j, true
}

func (l *lane) serve(j *job) {
	if j.between != nil {
		l.commit()
		j.err = j.between()
	} else if j.err = l.openFor(j); j.err == nil {
		l.open.apply(j)
		return
	}
	close(j.done)
}

func (l *lane) openFor(j *job) error {
	if err := j.ctx.Err(); err != nil || l.open != nil {
		return err
	}
	s, err := l.begin()
	if err != nil {
		return fmt.Errorf("write to the database: %w", err)
	}
	l.open = &group{session: s}
	return nil
}

func (l *lane) commit() {
	if g := l.open; g != nil {
		l.open = nil
		g.finish()
	}
}
