package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
)

// checkFormat1 looks for damage in a backup that has no checksum. SQLite checks
// only the structure of its pages, not the values in them, and reads the missing
// end of a file as zeros. So this also compares whatever format 1 wrote twice or signed.
func checkFormat1(ctx context.Context, path string) error {
	c, err := connectSQLite(ctx, path, readerPragmas)
	if err != nil {
		return err
	}
	defer func() { _ = c.close() }() // It has only read.
	if err := checkFormat1File(ctx, c, path); err != nil {
		return err
	}
	keys, setups, err := checkSetups(ctx, c)
	if err != nil {
		return err
	}
	bodies, err := checkBodies(ctx, c)
	if err != nil {
		return err
	}
	if faults := slices.Concat(setups, bodies); len(faults) > 0 {
		return fmt.Errorf("%s: %w", faults[0].What, faults[0].Why)
	}
	if err := checkFormat1Records(ctx, c, keys); err != nil {
		return err
	}
	return checkFormat1Registry(ctx, c)
}

func checkFormat1File(ctx context.Context, q querier, path string) error {
	const lastMigration = 2
	var version, size int64
	var verdict string
	_, err := queryRow(ctx, q, `SELECT (SELECT max(version_id) FROM `+versionTable+`), page_count * page_size, integrity_check
		FROM pragma_page_count, pragma_page_size, pragma_integrity_check LIMIT 1`, nil, &version, &size, &verdict)
	if err != nil {
		return err
	}
	file, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case file.Size() != size:
		return fmt.Errorf("it has %d bytes, and should have %d", file.Size(), size)
	case verdict != "ok":
		return errors.New(verdict)
	case version != lastMigration:
		return errors.New("it is a database that pencil backup did not write")
	}
	return nil
}

// checkFormat1Records must come before the migration, which makes the columns agree with the body.
func checkFormat1Records(ctx context.Context, q querier, keys signingKeys) error {
	var claims model.ClaimReader
	return eachRecordRow(ctx, q, func(r recordRow) error {
		record, err := r.check(keys, false)
		if err == nil && !r.agreesInFormat1(record, &claims) {
			err = errDiffersFromIndex
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r.fault(err).What, err)
		}
		return nil
	})
}

// agreesInFormat1 compares the search text and the claim, as format 1 derived them.
func (r recordRow) agreesInFormat1(record model.Record, claims *model.ClaimReader) bool {
	if b, ok := record.(*model.Booking); ok && !strings.HasPrefix(r.search, fold.Text(b.Contact.Name+"\n"+b.Contact.Email+"\n"+b.Contact.Phone+"\n")) {
		return false
	}
	if r.claim == nil {
		return true
	}
	stored, err := claims.Read(r.claim)
	return err == nil && slices.EqualFunc(stored.Uses, record.Claim().Uses, sameTimeTaken)
}

// sameTimeTaken leaves out the rest of a use, which today's rules may derive otherwise.
func sameTimeTaken(a, b model.Use) bool { return a.Occupancy() == b.Occupancy() }

func checkFormat1Registry(ctx context.Context, q querier) error {
	return q.query(ctx, `SELECT 'listings', body FROM listings
		UNION ALL SELECT 'entry_contents', facts FROM entry_contents UNION ALL SELECT 'entry_contents', body FROM entry_contents`,
		nil, func(r row) error {
			var table string
			var body []byte
			if err := errors.Join(ctx.Err(), r.Scan(&table, &body)); err != nil {
				return err
			}
			if !readable(body) {
				return fmt.Errorf("a row of %s cannot be read", table)
			}
			return nil
		})
}
