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
	// readAhead is engine.Tx.ReadAhead.
	readAhead(reads func())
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
	// err is why the whole group is lost.
	err error
}

type groupHead struct {
	model.Head
	changed bool
}

// complete reports whether the group should be committed, with so many changes waiting.
func (g *group) complete(waiting int) bool {
	// The most bounds how long a change waits for its commit. It also stays below
	// the 64 subtransactions that PostgreSQL tracks cheaply.
	const least, most = 4, 60
	// A group that took all callers would leave the lane idle while they are answered
	// and come back. So a few are left to begin the next.
	size := len(g.jobs)
	return g.err != nil || waiting == 0 || size >= most || size >= max(least, 2*waiting)
}

// apply runs one change, inside a savepoint. If it fails or panics, its writes alone are undone.
func (g *group) apply(j *job) {
	g.jobs = append(g.jobs, j)
	c := &change{group: g}
	if !j.single {
		if g.err = g.exec(j.ctx, "SAVEPOINT change"); g.err != nil {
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
	j.err = errAbandoned
	if j.err = cmp.Or(j.change(c), c.failed); j.err != nil || j.single {
		return
	}
	c.failed = cmp.Or(g.exec(j.ctx, "RELEASE change"), g.flush())
	if j.err = c.failed; j.err == nil {
		g.keep(c)
	}
}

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
	if g.err = cmp.Or(g.err, g.end(g.err == nil)); g.err == nil {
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
