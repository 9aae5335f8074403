package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/keyed"
)

const (
	defaultPoolSize = 16
	connectTimeout  = 10 * time.Second
	// writeTimeout bounds a group of changes, including its wait for the lock.
	writeTimeout = 30 * time.Second
	// migrationLock is "pencil" in ASCII.
	migrationLock = 0x70656e63696c
)

// postgresDB keeps no state in a session, so it works behind a pooler that
// lends connections one transaction at a time.
type postgresDB struct {
	pool *pgxpool.Pool

	// Each host that is being written has a queue, so it takes one connection however many wait.
	queues keyed.Values[*writeQueue]
}

func openPostgres(ctx context.Context, options Options) (db *postgresDB, created bool, err error) {
	if !strings.HasPrefix(options.URL, "postgres://") && !strings.HasPrefix(options.URL, "postgresql://") {
		return nil, false, errors.New("the database URL must begin with postgres://; for SQLite give only --data")
	}
	config, err := pgxpool.ParseConfig(options.URL)
	if err != nil {
		return nil, false, fmt.Errorf("read the database URL: %w", err)
	}
	if !strings.Contains(options.URL, "pool_max_conns=") {
		config.MaxConns = defaultPoolSize
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	if created, err = preparePostgres(ctx, config.ConnConfig, options.MustExist); err != nil {
		return nil, false, fmt.Errorf("open PostgreSQL: %w", err)
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, false, fmt.Errorf("open PostgreSQL: %w", err)
	}
	return &postgresDB{pool: pool}, created, nil
}

// preparePostgres migrates the database and fits config to what answers there.
func preparePostgres(ctx context.Context, config *pgx.ConnConfig, mustExist bool) (created bool, err error) {
	plain := config.Copy()
	plain.DefaultQueryExecMode = pgx.QueryExecModeExec
	c, err := pgx.ConnectConfig(ctx, plain)
	if err != nil {
		return false, err
	}
	defer c.Close(ctx)

	var pid uint32
	var exists bool
	if err := c.QueryRow(ctx, "SELECT pg_backend_pid(), to_regclass($1) IS NOT NULL", versionTable).Scan(&pid, &exists); err != nil {
		return false, err
	}
	if mustExist && !exists {
		return false, fmt.Errorf("the database %q holds no Pencil data: check --db", config.Database)
	}
	// A pooler reports a process id other than the server's. It may use another
	// connection for each transaction, where a named statement would not exist.
	if pid != c.PgConn().PID() && config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}

	db := stdlib.OpenDB(*plain)
	defer db.Close()
	return !exists, migrate(ctx, db, goose.DialectPostgres, "postgres", func() (func(), error) {
		return lockForMigration(ctx, c)
	})
}

// lockForMigration holds a lock in an open transaction. It polls, because nodes
// that blocked could take every connection of a pooler from the one at work.
func lockForMigration(ctx context.Context, c *pgx.Conn) (unlock func(), err error) {
	for {
		tx, err := c.Begin(ctx)
		if err != nil {
			return nil, err
		}
		unlock := func() { _ = tx.Rollback(ctx) }
		var locked bool
		err = tx.QueryRow(ctx, "SELECT pg_try_advisory_xact_lock($1 + hashtext(current_schema())::bigint)", int64(migrationLock)).Scan(&locked)
		if locked {
			return unlock, nil
		}
		unlock()
		if err != nil {
			return nil, fmt.Errorf("lock for migration: %w", err)
		}
		if !clock.Sleep(ctx, 50*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
}

func (db *postgresDB) query(ctx context.Context, sql string, values args, visit func(row) error) error {
	rows, err := db.pool.Query(ctx, sql, escapeTexts(values)...)
	if err != nil {
		return err
	}
	return visitRows(rows, visit)
}

func (db *postgresDB) view(ctx context.Context, fn func(querier) error) error {
	c, err := db.pool.Acquire(ctx)
	if err != nil {
		return failedTo("connect to PostgreSQL", err)
	}
	tx := &postgresTx{conn: c, ctx: ctx, cancel: func() {}}
	defer func() { _ = tx.end(false) }()
	tx.held.Queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
	return fn(tx)
}

func (db *postgresDB) begin() (session, error) {
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	return db.beginFor(ctx, cancel)
}

// beginFor starts a transaction that lasts no longer than ctx, and calls cancel
// at its end.
func (db *postgresDB) beginFor(ctx context.Context, cancel context.CancelFunc) (session, error) {
	c, err := db.pool.Acquire(ctx)
	if err != nil {
		cancel()
		return nil, err
	}
	tx := &postgresTx{conn: c, ctx: ctx, cancel: cancel}
	tx.held.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	// A node that is cut off must not keep its hosts locked.
	tx.held.Queue("SET LOCAL idle_in_transaction_session_timeout = '15s'")
	return tx, nil
}

func (db *postgresDB) write(ctx context.Context, key string, fn func(*change) error) error {
	queue := db.queues.Join(key, func() *writeQueue { return newWriteQueue(db.begin) })
	defer db.queues.Leave(key)
	return queue.write(ctx, fn)
}

func (db *postgresDB) writeLong(ctx context.Context, fn func(*change) error) error {
	return newWriteQueue(func() (session, error) { return db.beginFor(context.WithCancel(ctx)) }).write(ctx, fn)
}

func (db *postgresDB) writeAlone(ctx context.Context, sql string, values ...any) (int64, error) {
	tag, err := db.pool.Exec(ctx, sql, escapeTexts(values)...)
	return tag.RowsAffected(), err
}

// scrub has nothing to do: PostgreSQL's files are its own to vacuum.
func (db *postgresDB) scrub(context.Context, time.Time) error { return nil }

// checkFile and checkPages have nothing to do either: PostgreSQL reports the damage that a query meets.
func (db *postgresDB) checkFile() error                 { return nil }
func (db *postgresDB) checkPages(context.Context) error { return nil }

func (db *postgresDB) close() error {
	db.pool.Close()
	return nil
}
