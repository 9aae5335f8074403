package store

import (
	"context"
	"fmt"
	"time"
)

// args are a statement's values for $1, $2 and so on. Each is an int64, a
// float64, a string, a []byte or nil.
type args = []any

// row is the current row of a result. Scan takes pointers to the types of args,
// or to any.
type row interface {
	Scan(into ...any) error
}

// querier runs statements that return rows.
type querier interface {
	// query calls visit for each row. Visit must not run another statement.
	query(ctx context.Context, sql string, values args, visit func(row) error) error
}

// conn runs the statements of a write.
type conn interface {
	querier
	// exec may hold the statement back, to send it with the next query or at the
	// end of the change; its error is then reported there.
	exec(ctx context.Context, sql string, values ...any) error
	// count runs the statement now and returns how many rows it changed.
	count(ctx context.Context, sql string, values ...any) (int64, error)
}

// database is what differs between SQLite and PostgreSQL. Its own query method
// reads what is committed now.
type database interface {
	querier
	// view runs fn on one snapshot.
	view(ctx context.Context, fn func(querier) error) error
	// write runs fn as one atomic, durable change. Within this process, changes
	// with the same key are serial; a row lock extends that to other processes.
	write(ctx context.Context, key string, fn func(*change) error) error
	// writeLong is write for a change that may take as long as ctx lasts.
	writeLong(ctx context.Context, fn func(*change) error) error
	// writeAlone durably runs one statement that needs no lock, and returns how
	// many rows it changed.
	writeAlone(ctx context.Context, sql string, values ...any) (int64, error)
	scrub(ctx context.Context, now time.Time) error
	// checkFile and checkPages look for damage, the first in a moment and the second thoroughly.
	checkFile() error
	checkPages(ctx context.Context) error
	close() error
}

// dialect holds the few words of SQL that differ.
type dialect struct {
	// postgres tells the databases apart where a whole statement differs.
	postgres bool
	// forUpdate and skipLocked end a SELECT that locks its rows. SQLite has one
	// writer and needs neither.
	forUpdate, skipLocked string
	// position names the function that finds one text in another.
	position string
}

var (
	sqliteDialect   = dialect{position: "instr"}
	postgresDialect = dialect{postgres: true, forUpdate: " FOR UPDATE", skipLocked: " FOR UPDATE SKIP LOCKED", position: "strpos"}
)

// failedTo adds to an error what was being done. It returns nil for nil.
func failedTo(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", action, err)
}

// queryRow scans the only row of a result, if there is one.
func queryRow(ctx context.Context, q querier, sql string, values args, into ...any) (found bool, err error) {
	err = q.query(ctx, sql, values, func(r row) error {
		found = true
		return r.Scan(into...)
	})
	return found, err
}

// queryColumn returns a result of one column.
func queryColumn[T any](ctx context.Context, q querier, sql string, values ...any) ([]T, error) {
	var column []T
	err := q.query(ctx, sql, values, func(r row) error {
		var value T
		err := r.Scan(&value)
		column = append(column, value)
		return err
	})
	if err != nil {
		return nil, err
	}
	return column, nil
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// A timeUnit stores times as integers, with 0 for the zero time.
type timeUnit struct {
	count func(time.Time) int64
	time  func(int64) time.Time
}

var (
	seconds = timeUnit{time.Time.Unix, func(n int64) time.Time { return time.Unix(n, 0) }}
	micros  = timeUnit{time.Time.UnixMicro, time.UnixMicro}
	nanos   = timeUnit{time.Time.UnixNano, func(n int64) time.Time { return time.Unix(0, n) }}
)

func (u timeUnit) of(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return u.count(t)
}

func (u timeUnit) at(n int64) time.Time {
	if n == 0 {
		return time.Time{}
	}
	return u.time(n).UTC()
}
