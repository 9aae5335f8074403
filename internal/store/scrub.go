package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"time"
)

const (
	// scrubBatch pages are read in one snapshot, and mendBatch are mended in one
	// change, which is all that a write may have to wait for.
	scrubBatch = 2048
	mendBatch  = 32
	// Below maxScrubPages, 128 GiB, no other page begins like a b-tree page: the
	// rest begin with a page number, whose first byte is then 0 or 1.
	maxScrubPages = 1 << 25
)

// scrub removes the copies that secure_delete misses. One is the log. The other
// is the unused middle of a page, where SQLite leaves the bytes of rows that it
// moved to another page, long before anyone deleted them.
func (db *sqliteDB) scrub(ctx context.Context) error {
	// An idle site must not read its whole file every minute.
	commits, known := db.heads.commits()
	if last := db.scrubbed.Load(); known && last != nil && *last == commits {
		return nil
	}
	err := db.scrubPages(ctx)
	if err == nil {
		db.scrubbed.Store(&commits)
	}
	return err
}

func (db *sqliteDB) scrubPages(ctx context.Context) error {
	var pages int64
	if _, err := queryRow(ctx, db, `PRAGMA page_count`, nil, &pages); err != nil {
		return err
	}
	if pages >= maxScrubPages {
		return errors.New("the database is too large to scrub: move it to PostgreSQL")
	}
	// The first page holds only the schema.
	for first := int64(2); first <= pages; first += scrubBatch {
		stale, err := db.stalePages(ctx, first, min(first+scrubBatch-1, pages))
		if err == nil && len(stale) > 0 {
			err = db.mend(ctx, stale)
		}
		if err := errors.Join(ctx.Err(), err); err != nil {
			return err
		}
	}
	return db.emptyLog(ctx)
}

// stalePages searches as a reader, so that no write waits for it.
func (db *sqliteDB) stalePages(ctx context.Context, first, last int64) (stale []int64, err error) {
	err = db.view(ctx, func(q querier) error {
		for number := first; number <= last; number++ {
			page, err := readPage(ctx, q, number)
			if err != nil {
				return err
			}
			if middle := unusedMiddle(page); bytes.Count(middle, []byte{0}) < len(middle) {
				stale = append(stale, number)
			}
		}
		return nil
	})
	return stale, err
}

func (db *sqliteDB) mend(ctx context.Context, stale []int64) error {
	for numbers := range slices.Chunk(stale, mendBatch) {
		err := db.lane.write(ctx, func(c *change) error {
			for _, number := range numbers {
				page, err := readPage(ctx, c, number)
				if err != nil {
					return err
				}
				clear(unusedMiddle(page))
				if err := c.exec(ctx, `UPDATE sqlite_dbpage SET data = $2 WHERE pgno = $1`, number, page); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	// Otherwise some guest's commit would have to copy these pages.
	return db.copyLog(ctx)
}

func readPage(ctx context.Context, q querier, number int64) (page []byte, err error) {
	_, err = queryRow(ctx, q, `SELECT data FROM sqlite_dbpage WHERE pgno = $1`, args{number}, &page)
	return page, err
}

// unusedMiddle returns what SQLite's file format calls the unallocated region
// of a b-tree page: between its cell pointers and its cells. Other pages have none.
func unusedMiddle(page []byte) []byte {
	const interiorIndex, interiorTable, leafIndex, leafTable = 2, 5, 10, 13
	var header int
	switch {
	case len(page) == 0:
		return nil
	case page[0] == interiorIndex || page[0] == interiorTable:
		header = 12
	case page[0] == leafIndex || page[0] == leafTable:
		header = 8
	default:
		return nil
	}
	from := header + 2*int(binary.BigEndian.Uint16(page[3:]))
	to := int(binary.BigEndian.Uint16(page[5:]))
	if from > to || to > len(page) {
		return nil
	}
	return page[from:to]
}

// copyLog copies what it can of the write-ahead log into the file, beside the writes.
func (db *sqliteDB) copyLog(ctx context.Context) error {
	c, err := connectSQLite(ctx, db.path, writerPragmas)
	if err != nil {
		return err
	}
	return errors.Join(c.run("PRAGMA wal_checkpoint(PASSIVE)"), c.close())
}

var errLogInUse = errors.New("the write-ahead log is still being read")

// emptyLog moves the write-ahead log into the file and truncates it. That needs a
// moment with no reader of the log, and writes wait for it. So it makes many
// brief attempts, and gives up on a long reader such as a backup.
func (db *sqliteDB) emptyLog(ctx context.Context) error {
	const attempts, pause = 20, 100 * time.Millisecond
	for attempt := 1; ; attempt++ {
		err := db.copyLog(ctx)
		if err == nil {
			err = db.lane.between(func() error { return db.truncateLog(ctx) })
		}
		if !errors.Is(err, errLogInUse) || attempt == attempts {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (db *sqliteDB) truncateLog(ctx context.Context) error {
	if db.writer == nil {
		return errClosed
	}
	if err := db.writer.run("PRAGMA busy_timeout(15)"); err != nil {
		return err
	}
	var busy int64
	_, err := queryRow(ctx, db.writer, "PRAGMA wal_checkpoint(TRUNCATE)", nil, &busy, new(int64), new(int64))
	if err == nil && busy != 0 {
		err = errLogInUse
	}
	return errors.Join(err, db.writer.run("PRAGMA "+briefBusyTimeout))
}
