package store

import (
	"context"
	"fmt"
)

// format is the version of the bodies that this Pencil writes. Each row that has a
// body has its format beside it. Raise it in a release that changes any body so
// that the release before would misread it, or lose a part of it on rewriting.
const format int64 = 2

// queryBody is queryRow for a result whose first column is the format of the rest.
func queryBody(ctx context.Context, q querier, sql string, values args, into ...any) (found bool, err error) {
	err = q.query(ctx, sql, values, func(r row) error {
		found = true
		return scanBody(r, into...)
	})
	return found, err
}

// scanBody is Scan for a row whose first column is the format of the rest. It refuses
// a body that a newer Pencil wrote, as a server that runs through an upgrade will meet.
func scanBody(r row, into ...any) error {
	var stored int64
	if err := r.Scan(append([]any{&stored}, into...)...); err != nil {
		return err
	}
	if stored > format {
		return fmt.Errorf("the stored data is in format %d, newer than this pencil's %d: upgrade pencil", stored, format)
	}
	return nil
}
