package store

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/pencil-scheduling/pencil/internal/engine"
)

// damaged is the error for what was found wrong with a database, and says what to do next.
func damaged(found error) error {
	return fmt.Errorf("%w: %w. Keep it as it is, and restore the latest backup into a new data folder or database with \"pencil restore\"",
		engine.ErrDamaged, found)
}

// asDamage wraps the errors by which either database reports corruption in engine.ErrDamaged.
func asDamage(err error) error {
	if err == nil || errors.Is(err, engine.ErrDamaged) {
		return err
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code := failure.Code()
		if code&0xff == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB || code == sqlite3.SQLITE_IOERR_CORRUPTFS {
			return damaged(err)
		}
	}
	const dataCorrupted, indexCorrupted = "XX001", "XX002"
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && (failure.Code == dataCorrupted || failure.Code == indexCorrupted) {
		return damaged(err)
	}
	return err
}

// damageWatcher is a database that remembers the first damage that any call met. One bad
// page fails only the requests that read it, so a later success proves nothing.
type damageWatcher struct {
	database
	damage atomic.Pointer[error]
}

func (w *damageWatcher) note(err error) error {
	if err = asDamage(err); errors.Is(err, engine.ErrDamaged) {
		first := err
		w.damage.CompareAndSwap(nil, &first)
	}
	return err
}

func (w *damageWatcher) knownDamage() error {
	if damage := w.damage.Load(); damage != nil {
		return *damage
	}
	return nil
}

func (w *damageWatcher) query(ctx context.Context, sql string, values args, visit func(row) error) error {
	return w.note(w.database.query(ctx, sql, values, visit))
}

func (w *damageWatcher) view(ctx context.Context, fn func(querier) error) error {
	return w.note(w.database.view(ctx, fn))
}

func (w *damageWatcher) write(ctx context.Context, key string, fn func(*change) error) error {
	return w.note(w.database.write(ctx, key, fn))
}

func (w *damageWatcher) writeAlone(ctx context.Context, sql string, values ...any) (int64, error) {
	changed, err := w.database.writeAlone(ctx, sql, values...)
	return changed, w.note(err)
}

// scrub leaves a damaged file alone: rebuilding it could drop what can still be recovered.
func (w *damageWatcher) scrub(ctx context.Context, now time.Time) error {
	if w.knownDamage() != nil {
		return nil
	}
	return w.note(w.database.scrub(ctx, now))
}

// Damage returns the first engine.ErrDamaged that this Store has met, or nil. It is cheap.
func (s *Store) Damage() error {
	if err := s.db.knownDamage(); err != nil {
		return err
	}
	return s.db.note(s.db.checkFile())
}

// Ping reports whether the database answers, and has shown no damage.
func (s *Store) Ping(ctx context.Context) error {
	if err := s.Damage(); err != nil {
		return failedTo("reach the database", err)
	}
	found, err := queryRow(ctx, s.db, `SELECT id FROM site`, nil, new(int64))
	if err == nil && !found {
		return s.db.note(damaged(errors.New("its tables have been emptied")))
	}
	return failedTo("reach the database", err)
}

// Check looks for damage on every page of a SQLite database, beside reads and writes.
func (s *Store) Check(ctx context.Context) error { return s.db.note(s.db.checkPages(ctx)) }
