package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/pencil-scheduling/pencil/internal/model"
)

// migrateToFormat2 gives every body its format, and derives each record's columns anew.
func migrateToFormat2(ctx context.Context, tx *sql.Tx, d dialect) error {
	integer := "INTEGER"
	if d.postgres {
		integer = "BIGINT"
	}
	for _, table := range []string{"setups", "records", "answers", "documents", "outbox", "listings", "entry_contents"} {
		if _, err := tx.ExecContext(ctx, `ALTER TABLE `+table+` ADD COLUMN format `+integer+` NOT NULL DEFAULT 1`); err != nil {
			return err
		}
	}
	if err := rederiveRecords(ctx, tx, d); err != nil {
		return err
	}
	// A server of format 1 that is still running checks no format, and would write
	// records with the old columns. This stops it, and its log shows the name.
	_, err := tx.ExecContext(ctx, `ALTER TABLE records ADD CONSTRAINT restart_with_the_newer_pencil CHECK (format >= 2)`)
	return err
}

// rederiveRecords rewrites what every record is found by and what it claims. It
// reads no clock, so it keeps even the claims that have run out: readers skip those.
func rederiveRecords(ctx context.Context, tx *sql.Tx, d dialect) error {
	update, err := tx.PrepareContext(ctx, `UPDATE records SET format = 2, guest = $3, status = $4, starts = $5, ends = $6, due = $7,
		waiting = $8, claim_until = $9, claim = $10, search = $11 WHERE host = $1 AND id = $2`)
	if err != nil {
		return err
	}
	defer update.Close()

	var last storedRecord
	for {
		batch, err := recordsAfter(ctx, tx, last)
		if err != nil {
			return err
		}
		if len(batch) == 0 {
			break
		}
		for _, stored := range batch {
			record, err := model.Decode(stored.kind, stored.body)
			if err != nil {
				return fmt.Errorf("read %s %s of %s: %w", stored.kind, stored.id, stored.host, err)
			}
			r, claim := record.Index(), record.Claim()
			var storedClaim any
			if !claim.Until().IsZero() {
				storedClaim = claim.Stored()
			}
			values := args{stored.host, stored.id, r.Guest, r.Status, seconds.of(r.Start), seconds.of(r.End), seconds.of(r.Due),
				flag(r.Waiting), seconds.of(claim.Until()), storedClaim, r.Search}
			if d.postgres {
				values = escapeTexts(values)
			}
			if _, err := update.ExecContext(ctx, values...); err != nil {
				return fmt.Errorf("rewrite %s %s of %s: %w", stored.kind, stored.id, stored.host, err)
			}
		}
		last = batch[len(batch)-1]
	}
	_, err = tx.ExecContext(ctx, `UPDATE hosts SET next_due =
		coalesce((SELECT min(due) FROM records WHERE records.host = hosts.host AND due <> 0), 0)`)
	return err
}

type storedRecord struct {
	host, id string
	kind     model.Kind
	body     []byte
}

// recordsAfter reads the next few records, so that memory does not grow with the site.
func recordsAfter(ctx context.Context, tx *sql.Tx, last storedRecord) ([]storedRecord, error) {
	rows, err := tx.QueryContext(ctx, `SELECT host, id, kind, body FROM records WHERE (host, id) > ($1, $2) ORDER BY host, id LIMIT 200`,
		last.host, last.id)
	if err != nil {
		return nil, failedTo("read the records to migrate", err)
	}
	defer rows.Close()
	var batch []storedRecord
	for rows.Next() {
		var r storedRecord
		if err := rows.Scan(&r.host, &r.id, &r.kind, &r.body); err != nil {
			return nil, failedTo("read the records to migrate", err)
		}
		batch = append(batch, r)
	}
	return batch, rows.Err()
}
