package store

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// maxHeld bounds the statements that wait for a round trip.
const maxHeld = 500

// postgresTx is a transaction that saves round trips: a statement without a
// result travels with the next one that has one.
type postgresTx struct {
	conn   *pgxpool.Conn
	ctx    context.Context
	cancel context.CancelFunc
	held   pgx.Batch
}

func (t *postgresTx) exec(_ context.Context, sql string, values ...any) error {
	values = slices.Clone(escapeTexts(values))
	for i, value := range values {
		// The caller may reuse its buffer before the statement is sent.
		if bytes, ok := value.([]byte); ok {
			values[i] = slices.Clone(bytes)
		}
	}
	t.held.Queue(sql, values...)
	if t.held.Len() >= maxHeld {
		return t.flush()
	}
	return nil
}

func (t *postgresTx) query(_ context.Context, sql string, values args, visit func(row) error) error {
	t.held.Queue(sql, escapeTexts(values)...).Query(func(rows pgx.Rows) error { return visitRows(rows, visit) })
	return t.flush()
}

func (t *postgresTx) count(_ context.Context, sql string, values ...any) (changed int64, err error) {
	t.held.Queue(sql, escapeTexts(values)...).Exec(func(tag pgconn.CommandTag) error {
		changed = tag.RowsAffected()
		return nil
	})
	err = t.flush()
	return changed, err
}

func (t *postgresTx) flush() error {
	batch := t.held
	t.held = pgx.Batch{}
	if batch.Len() == 0 {
		return nil
	}
	return t.conn.SendBatch(t.ctx, &batch).Close()
}

func (t *postgresTx) undo() error {
	// The SAVEPOINT may not have been sent yet. A statement that fails here is rolled back with the rest.
	_ = t.flush()
	_, err := t.conn.Exec(t.ctx, "ROLLBACK TO change; RELEASE change")
	return err
}

func (t *postgresTx) end(commit bool) error {
	defer t.cancel()
	defer t.conn.Release() // The pool drops a connection that is left in a transaction.
	if !commit {
		_, err := t.conn.Exec(t.ctx, "ROLLBACK")
		return err
	}
	t.held.Queue("COMMIT").Exec(func(tag pgconn.CommandTag) error {
		if tag.String() != "COMMIT" {
			return errors.New("PostgreSQL rolled the transaction back")
		}
		return nil
	})
	return t.flush()
}

func visitRows(rows pgx.Rows, visit func(row) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := visit(postgresRow{rows}); err != nil {
			return cmp.Or(rows.Err(), err)
		}
	}
	return rows.Err()
}

// PostgreSQL's text takes neither NUL nor broken UTF-8, and an id in a request can
// hold both. Such a string is stored in hex after U+FFFF, which is not a valid character.
const hexMark = "\uffff"

func escapeTexts(values args) args {
	for i, value := range values {
		text, ok := value.(string)
		if ok && (!utf8.ValidString(text) || strings.Contains(text, "\x00") || strings.HasPrefix(text, hexMark)) {
			values = slices.Clone(values)
			values[i] = hexMark + hex.EncodeToString([]byte(text))
		}
	}
	return values
}

func unescapeText(text string) string {
	if digits, marked := strings.CutPrefix(text, hexMark); marked {
		if bytes, err := hex.DecodeString(digits); err == nil {
			return string(bytes)
		}
	}
	return text
}

type postgresRow struct{ rows pgx.Rows }

func (r postgresRow) Scan(into ...any) error {
	if err := r.rows.Scan(into...); err != nil {
		return err
	}
	for _, target := range into {
		switch target := target.(type) {
		case *string:
			*target = unescapeText(*target)
		case *any:
			if text, ok := (*target).(string); ok {
				*target = unescapeText(text)
			}
		}
	}
	return nil
}
