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
}

// Store is a site's database. It is safe for concurrent use, and beside other
// processes that have the same database open.
type Store struct {
	db database
	dialect
	heads     sharedHeads
	onEnqueue atomic.Pointer[func()]
}

var _ engine.Store = (*Store)(nil)

var errClosed = errors.New("the database is closed")

// Open opens the database, creating and migrating it as needed.
func Open(ctx context.Context, options Options) (*Store, error) {
	if options.URL != "" {
		db, err := openPostgres(ctx, options)
		if err != nil {
			return nil, err
		}
		return &Store{db: db, dialect: postgresDialect}, nil
	}
	if options.Dir == "" {
		return nil, errors.New("no data folder or database URL was given")
	}
	db, err := openSQLite(ctx, options)
	if err != nil {
		return nil, err
	}
	return &Store{db: db, dialect: sqliteDialect}, nil
}

// Close waits for the writes under way and closes the database.
func (s *Store) Close() error { return s.db.close() }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	_, err := queryRow(ctx, s.db, `SELECT id FROM site`, nil, new(int64))
	return err
}

// Scrub implements engine.Store.
func (s *Store) Scrub(ctx context.Context, now time.Time) error { return s.db.scrub(ctx, now) }
