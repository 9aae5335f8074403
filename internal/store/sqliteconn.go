package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// maxStatements bounds a connection's prepared statements. Only filters make
// more than a fixed few.
const maxStatements = 256

// sqliteConn is one connection with its prepared statements. They run without the
// caller's context, whose end would interrupt a transaction that other callers share.
type sqliteConn struct {
	db         *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
}

// sqliteHandle is the file at path, with pragmas for each connection to it.
func sqliteHandle(path string, pragmas []string) (*sql.DB, error) {
	address := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: url.Values{"_pragma": pragmas, "_txlock": {"immediate"}, "mode": {"rw"}}.Encode(),
	}
	return sql.Open("sqlite", address.String())
}

func connectSQLite(ctx context.Context, path string, pragmas []string) (*sqliteConn, error) {
	db, err := sqliteHandle(path, pragmas)
	if err != nil {
		return nil, err
	}
	c, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &sqliteConn{db: db, conn: c, statements: map[string]*sql.Stmt{}}, nil
}

func (c *sqliteConn) prepare(text string) (*sql.Stmt, error) {
	if statement, ok := c.statements[text]; ok {
		return statement, nil
	}
	if len(c.statements) >= maxStatements {
		c.forgetStatements()
	}
	statement, err := c.conn.PrepareContext(context.Background(), text)
	if err == nil {
		c.statements[text] = statement
	}
	return statement, err
}

func (c *sqliteConn) run(sql string, values ...any) error {
	_, err := c.count(context.Background(), sql, values...)
	return err
}

func (c *sqliteConn) count(_ context.Context, sql string, values ...any) (int64, error) {
	statement, err := c.prepare(sql)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(values...)
	if err != nil {
		return 0, explain(err)
	}
	return result.RowsAffected()
}

// explain names the likely cause where SQLite says only "disk I/O error".
func explain(err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() {
		case sqlite3.SQLITE_FULL:
			return fmt.Errorf("the disk is full: %w", err)
		case sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE:
			return fmt.Errorf("the disk is full, over a quota or failing: %w", err)
		}
	}
	return err
}

func (c *sqliteConn) exec(_ context.Context, sql string, values ...any) error {
	return c.run(sql, values...)
}

func (c *sqliteConn) query(_ context.Context, sql string, values args, visit func(row) error) error {
	statement, err := c.prepare(sql)
	if err != nil {
		return err
	}
	rows, err := statement.Query(values...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (c *sqliteConn) flush() error { return nil }

func (c *sqliteConn) undo() error {
	if err := c.run("ROLLBACK TO change"); err != nil {
		return err
	}
	return c.run("RELEASE change")
}

func (c *sqliteConn) end(commit bool) (err error) {
	if commit {
		if err = c.run("COMMIT"); err == nil {
			return nil
		}
	}
	// This fails only if SQLite has rolled back already, as it may on a full disk.
	_ = c.run("ROLLBACK")
	return err
}

func (c *sqliteConn) forgetStatements() {
	for _, statement := range c.statements {
		_ = statement.Close() // It repeats the statement's last error, if any.
	}
	clear(c.statements)
}

func (c *sqliteConn) close() error {
	c.forgetStatements()
	return errors.Join(c.conn.Close(), c.db.Close())
}
