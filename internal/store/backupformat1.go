package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/fold"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// checkFormat1 looks for damage in a backup that has no checksum. SQLite checks
// only the structure of its pages, not the values in them, and reads the missing
// end of a file as zeros. So this also compares whatever format 1 wrote twice.
func checkFormat1(ctx context.Context, path string) error {
	c, err := connectSQLite(ctx, path, readerPragmas)
	if err != nil {
		return err
	}
	defer func() { _ = c.close() }() // It has only read.
	if err := checkFormat1File(ctx, c, path); err != nil {
		return err
	}
	if err := checkFormat1Records(ctx, c); err != nil {
		return err
	}
	return checkFormat1Bodies(ctx, c)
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
func checkFormat1Records(ctx context.Context, q querier) error {
	var claims model.ClaimReader
	return q.query(ctx, `SELECT host, id, kind, guest, status, starts, ends, search, claim, body FROM records`, nil, func(r row) error {
		var hostID, id, kind, guest, status, search string
		var start, end int64
		var claim, body []byte
		if err := errors.Join(ctx.Err(), r.Scan(&hostID, &id, &kind, &guest, &status, &start, &end, &search, &claim, &body)); err != nil {
			return err
		}
		record, err := model.Decode(model.Kind(kind), body, json.RejectUnknownMembers(true))
		if err != nil {
			return fmt.Errorf("%s %s of %s: %w", kind, id, hostID, err)
		}
		index := record.Index()
		agrees := index.ID == id && index.Guest == guest && index.Status == status && seconds.of(index.Start) == start && seconds.of(index.End) == end
		if b, ok := record.(*model.Booking); ok {
			agrees = agrees && strings.HasPrefix(search, fold.Text(b.Contact.Name+"\n"+b.Contact.Email+"\n"+b.Contact.Phone+"\n"))
		}
		if claim != nil {
			stored, err := claims.Read(claim)
			agrees = agrees && err == nil && slices.EqualFunc(stored.Uses, record.Claim().Uses, sameTimeTaken)
		}
		if !agrees {
			return fmt.Errorf("%s %s of %s differs from its own index", kind, id, hostID)
		}
		return nil
	})
}

// sameTimeTaken leaves out when a use lapses, which later rules may reckon otherwise.
func sameTimeTaken(a, b availability.Use) bool {
	a.Expires = b.Expires
	return a == b
}

// checkFormat1Bodies reads what has no second copy to compare with.
func checkFormat1Bodies(ctx context.Context, q querier) error {
	err := q.query(ctx, `SELECT host, definition FROM setups WHERE length(definition) > 0`, nil, func(r row) error {
		var hostID string
		var definition []byte
		if err := r.Scan(&hostID, &definition); err != nil {
			return err
		}
		if _, err := host.Load(definition); err != nil {
			return fmt.Errorf("the definition of %s: %w", hostID, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return q.query(ctx, `SELECT 'setups', keys FROM setups
		UNION ALL SELECT 'answers', body FROM answers UNION ALL SELECT 'documents', body FROM documents
		UNION ALL SELECT 'outbox', body FROM outbox UNION ALL SELECT 'listings', body FROM listings
		UNION ALL SELECT 'entry_contents', facts FROM entry_contents UNION ALL SELECT 'entry_contents', body FROM entry_contents`,
		nil, func(r row) error {
			var table string
			var body []byte
			if err := errors.Join(ctx.Err(), r.Scan(&table, &body)); err != nil {
				return err
			}
			// A few bodies, such as certificates, are not JSON.
			if bytes.HasPrefix(body, []byte("{")) && !jsontext.Value(body).IsValid() {
				return fmt.Errorf("a row of %s cannot be read", table)
			}
			return nil
		})
}
