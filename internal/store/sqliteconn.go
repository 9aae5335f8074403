package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// maxStatements bounds a connection's prepared statements. Only filters make
// more than a fixed few.
const maxStatements = 256

// sqliteConn is one connection with its prepared statements. It calls the
// driver directly: database/sql would start a goroutine for each query, and
// interrupt a transaction that other callers share.
type sqliteConn struct {
	conn       driver.Conn
	statements map[string]*sqliteStatement
	bound      []driver.NamedValue
}

type sqliteStatement struct {
	driverStatement
	// order says which value each parameter takes.
	order []int
}

type driverStatement interface {
	driver.StmtExecContext
	driver.StmtQueryContext
	io.Closer
}

func connectSQLite(ctx context.Context, path string, pragmas []string) (*sqliteConn, error) {
	connector, err := sqliteConnector(path, pragmas)
	if err != nil {
		return nil, err
	}
	c, err := connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &sqliteConn{conn: c, statements: map[string]*sqliteStatement{}}, nil
}

// prepare returns the statement and leaves its values in c.bound.
func (c *sqliteConn) prepare(sql string, values args) (*sqliteStatement, error) {
	statement, ok := c.statements[sql]
	if !ok {
		if len(c.statements) >= maxStatements {
			c.forgetStatements()
		}
		nameless, order := withoutNumbers(sql)
		prepared, err := c.conn.Prepare(nameless)
		if err != nil {
			return nil, err
		}
		statement = &sqliteStatement{prepared.(driverStatement), order}
		c.statements[sql] = statement
	}
	c.bound = c.bound[:0]
	for i, n := range statement.order {
		c.bound = append(c.bound, driver.NamedValue{Ordinal: i + 1, Value: values[n]})
	}
	return statement, nil
}

var numbered = regexp.MustCompile(`\$\d+`)

// withoutNumbers writes each $1 as ?, since the driver would look every numbered
// parameter up by its name on each call.
func withoutNumbers(sql string) (nameless string, order []int) {
	nameless = numbered.ReplaceAllStringFunc(sql, func(parameter string) string {
		n, _ := strconv.Atoi(parameter[1:]) // These are digits.
		order = append(order, n-1)
		return "?"
	})
	return nameless, order
}

func (c *sqliteConn) run(sql string, values ...any) error {
	_, err := c.count(context.Background(), sql, values...)
	return err
}

func (c *sqliteConn) count(_ context.Context, sql string, values ...any) (int64, error) {
	statement, err := c.prepare(sql, values)
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(context.Background(), c.bound)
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

func (c *sqliteConn) query(_ context.Context, sql string, values args, visit func(row) error) (err error) {
	statement, err := c.prepare(sql, values)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(context.Background(), c.bound)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := rows.Close(); err == nil {
			err = closeErr
		}
	}()
	current := make(valueRow, len(rows.Columns()))
	for {
		if err := rows.Next(current); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(&current); err != nil {
			return err
		}
	}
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
	return c.conn.Close()
}
