package store

import (
	"reflect"

	"github.com/jackc/pgx/v5"
)

// expected is a query that was sent before it was needed, with its result.
type expected struct {
	sql    string
	values args
	rows   []valueRow
}

// readAhead holds back the queries that reads makes, which find nothing for now.
// They travel with the next statement, and each is then answered from memory
// until something is written. A host's writes are serial, so every round trip
// saved is saved for all who wait.
func (t *postgresTx) readAhead(reads func()) {
	t.expecting = true
	defer func() { t.expecting = false }()
	reads()
}

func (t *postgresTx) expect(sql string, values args) {
	e := &expected{sql: sql, values: values}
	t.expected = append(t.expected, e)
	t.held.Queue(sql, escapeTexts(values)...).Query(func(rows pgx.Rows) error {
		return visitRows(rows, func(r row) error {
			kept := make(valueRow, len(rows.FieldDescriptions()))
			into := make([]any, len(kept))
			for i := range kept {
				into[i] = (*any)(&kept[i])
			}
			e.rows = append(e.rows, kept)
			return r.Scan(into...)
		})
	})
}

// replay answers a query that was expected, and reports whether it was.
func (t *postgresTx) replay(sql string, values args, visit func(row) error) (found bool, err error) {
	for _, e := range t.expected {
		if e.sql == sql && reflect.DeepEqual(e.values, values) {
			err = t.flush()
			for i := 0; err == nil && i < len(e.rows); i++ {
				err = visit(&e.rows[i])
			}
			return true, err
		}
	}
	return false, nil
}
