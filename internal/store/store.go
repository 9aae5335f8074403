// Package store keeps a site in SQLite or PostgreSQL. It holds SQL and no rules.
//
// One set of queries serves both databases, through the small conn interface.
// A function that runs inside a transaction must use that transaction and not
// call the Store: it would wait for itself.
package store

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/keyed"
	"github.com/pencil-scheduling/pencil/internal/engine"
)

// Options say where a site's database is.
type Options struct {
	// Dir is the folder of the SQLite database, which is used unless URL is set.
	Dir string
	// URL names a PostgreSQL database.
	URL string
	// MustExist refuses to start a new database.
	MustExist bool
	// LeaseLife, if set, is how long the locks of a process that died outlast it, in place of ten seconds.
	LeaseLife time.Duration
}

// Store is a site's database. It is safe for concurrent use, and beside other
// processes that have the same database open.
type Store struct {
	db *damageWatcher
	dialect
	heads     keyed.Values[*headReader]
	onEnqueue atomic.Pointer[func()]
	created   bool
	leases    *leases
}

var _ engine.Store = (*Store)(nil)

var errClosed = errors.New("the database is closed")

// Open opens the database, creating and migrating it as needed. One that has been
// emptied or cut short is refused with engine.ErrDamaged.
func Open(ctx context.Context, options Options) (*Store, error) {
	s := &Store{db: new(damageWatcher)}
	var err error
	switch {
	case options.URL != "":
		s.dialect = postgresDialect
		s.db.database, s.created, err = openPostgres(ctx, options)
	case options.Dir != "":
		s.dialect = sqliteDialect
		s.db.database, s.created, err = openSQLite(ctx, options)
	default:
		err = errors.New("no data folder or database URL was given")
	}
	if err != nil {
		return nil, err
	}
	s.leases = newLeases(s.db, options.LeaseLife)
	if err := s.Ping(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Created reports whether Open found no site, and started one.
func (s *Store) Created() bool { return s.created }

// Close waits for the reads and writes under way, and closes the database.
func (s *Store) Close() error {
	s.leases.close()
	return s.db.close()
}

// Scrub implements engine.Store.
func (s *Store) Scrub(ctx context.Context, now time.Time) error { return s.db.scrub(ctx, now) }
