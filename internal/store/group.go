package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/pencil-scheduling/pencil/internal/model"
)

// session is an open write transaction. Its statements ignore the caller's
// context, since cancelling one would undo the changes of others.
type session interface {
	conn
	// flush sends what exec held back.
	flush() error
	// undo rolls back to the savepoint named change, and releases it.
	undo() error
	// end commits or rolls back, and gives up the connection.
	end(commit bool) error
}

// group is the changes that share a transaction.
type group struct {
	session
	jobs        []*job
	afterCommit []func()
	// heads are those of the hosts that the group has locked. Each is read once,
	// and written once, just before the commit.
	heads map[string]groupHead
	// err, if set, rolls back the whole group.
	err error
}

type groupHead struct {
	model.Head
	changed bool
}

// readyToCommit reports whether the group should take no more of the changes that wait.
func (g *group) readyToCommit(waiting int) bool {
	// The largest size bounds how long a change waits for its commit. It also stays
	// below the 64 subtransactions that PostgreSQL tracks cheaply.
	const smallest, largest = 4, 60
	// A group that took every waiting change would leave the queue idle until the
	// callers came back with more. So some are left to begin the next group.
	size := len(g.jobs)
	return g.err != nil || waiting == 0 || size >= largest || size >= max(smallest, 2*waiting)
}

// apply runs one change, inside a savepoint. If it fails or panics, only its own writes are undone.
func (g *group) apply(j *job) {
	g.jobs = append(g.jobs, j)
	c := &change{group: g}
	if !j.single {
		if err := g.exec(j.ctx, "SAVEPOINT change"); err != nil {
			g.err = err
			return
		}
	}
	defer func() {
		if cause := recover(); cause != nil {
			j.crash = &crash{cause, debug.Stack()}
		}
		if j.single {
			g.err = j.err
		} else if j.err != nil {
			if err := g.undo(); err != nil {
				g.err = cmp.Or(c.failed, err)
			}
		}
		c.failed = errChangeOver
	}()
	// This error stays if the change panics or calls runtime.Goexit, and so never returns.
	j.err = errAbandoned
	j.err = g.run(j, c)
}

// run calls the job's function and, if all its statements succeed, releases its savepoint.
func (g *group) run(j *job, c *change) error {
	if err := j.change(c); err != nil {
		return err
	}
	// The function may have ignored a statement's error.
	if c.failed != nil || j.single {
		return c.failed
	}
	c.failed = cmp.Or(g.exec(j.ctx, "RELEASE change"), g.flush())
	if c.failed == nil {
		g.keep(c)
	}
	return c.failed
}

// keep takes over what a successful change leaves for the commit.
func (g *group) keep(c *change) {
	g.afterCommit = append(g.afterCommit, c.afterCommit...)
	switch {
	case c.head == nil:
		delete(g.heads, c.host)
	case g.heads == nil:
		g.heads = map[string]groupHead{c.host: *c.head}
	default:
		g.heads[c.host] = *c.head
	}
}

// finish ends the transaction, and lets the callers go on.
func (g *group) finish() {
	for host, head := range g.heads {
		if head.changed && g.err == nil {
			g.err = writeHead(context.Background(), g, host, head.Head)
		}
	}
	endErr := g.end(g.err == nil)
	g.err = cmp.Or(g.err, endErr)
	if g.err == nil {
		for _, fn := range g.afterCommit {
			fn()
		}
	}
	for _, j := range g.jobs {
		if g.err != nil {
			j.err = fmt.Errorf("write to the database: %w", g.err)
		}
		close(j.done)
	}
}

var errChangeOver = errors.New("the transaction is over")

// change is one caller's part of a group. After a statement fails it runs no
// more, because the database may have dropped the transaction around them.
type change struct {
	group       *group
	failed      error
	afterCommit []func()
	// host is the one that the change has locked, if any. Its head is nil once it is removed.
	host string
	head *groupHead
}

func (c *change) exec(ctx context.Context, sql string, values ...any) error {
	if c.failed == nil {
		c.failed = c.group.exec(ctx, sql, values...)
	}
	return c.failed
}

func (c *change) query(ctx context.Context, sql string, values args, visit func(row) error) error {
	if c.failed == nil {
		c.failed = c.group.query(ctx, sql, values, visit)
	}
	return c.failed
}

func (c *change) count(ctx context.Context, sql string, values ...any) (changed int64, err error) {
	if c.failed == nil {
		changed, c.failed = c.group.count(ctx, sql, values...)
	}
	return changed, c.failed
}
