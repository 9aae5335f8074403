package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
)

// A writeQueue runs changes one at a time, in order of arrival, and commits them in
// groups, so that many share one flush to disk. One goroutine runs them all. If each
// caller ran its own, the queue would wait for the scheduler after every change.
type writeQueue struct {
	begin func() (session, error)

	mu      sync.Mutex
	jobs    []*job
	running bool

	// open is the uncommitted group. Only the goroutine in run uses it.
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

func newWriteQueue(begin func() (session, error)) *writeQueue { return &writeQueue{begin: begin} }

// write returns once the change's group has been committed. It waits for that even if
// fn fails, because fn may have read an earlier change of the group that could still be lost.
func (q *writeQueue) write(ctx context.Context, fn func(*change) error) error {
	return q.await(&job{ctx: ctx, change: fn})
}

// writeSingle is write for one statement. If that fails, its whole group does.
func (q *writeQueue) writeSingle(ctx context.Context, sql string, values args) (changed int64, err error) {
	err = q.await(&job{ctx: ctx, single: true, change: func(c *change) (err error) {
		changed, err = c.count(ctx, sql, values...)
		return err
	}})
	return changed, err
}

// betweenCommits runs fn while no transaction is open.
func (q *writeQueue) betweenCommits(fn func() error) error { return q.await(&job{between: fn}) }

func (q *writeQueue) await(j *job) error {
	j.done = make(chan struct{})
	q.add(j)
	<-j.done
	if j.crash != nil {
		panic(j.crash)
	}
	return j.err
}

func (q *writeQueue) add(j *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = append(q.jobs, j)
	if !q.running {
		q.running = true
		go q.run()
	}
}

// run serves jobs until none waits. If a change ends this goroutine, another takes over.
func (q *writeQueue) run() {
	abandoned := true
	defer func() {
		if abandoned {
			go q.run()
		}
	}()
	for {
		// Requests that are ready to run may be about to write. On a busy machine they
		// get their turn first and share the commit; on an idle one this costs nothing.
		if q.open != nil && q.waiting() == 0 {
			runtime.Gosched()
		}
		switch j, more := q.next(); {
		case j != nil:
			q.serve(j)
		case more:
			q.commit()
		default:
			abandoned = false
			return
		}
	}
}

func (q *writeQueue) waiting() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.jobs)
}

// next returns the job to do now. Without one, either the open group is to be
// committed, or there is no more to do.
func (q *writeQueue) next() (j *job, more bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.open != nil && q.open.readyToCommit(len(q.jobs)) {
		return nil, true
	}
	q.running = len(q.jobs) > 0
	if !q.running {
		return nil, false
	}
	j, q.jobs[0], q.jobs = q.jobs[0], nil, q.jobs[1:]
	return j, true
}

func (q *writeQueue) serve(j *job) {
	if j.between != nil {
		q.commit()
		j.err = j.between()
		close(j.done)
		return
	}
	if err := q.openFor(j); err != nil {
		j.err = err
		close(j.done)
		return
	}
	q.open.apply(j)
}

// openFor begins a group unless one is open, or the job's caller has given up.
func (q *writeQueue) openFor(j *job) error {
	if err := j.ctx.Err(); err != nil || q.open != nil {
		return err
	}
	s, err := q.begin()
	if err != nil {
		return fmt.Errorf("write to the database: %w", err)
	}
	q.open = &group{session: s}
	return nil
}

func (q *writeQueue) commit() {
	if g := q.open; g != nil {
		q.open = nil
		g.finish()
	}
}
