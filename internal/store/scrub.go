package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
)

const (
	vacuumInterval = 24 * time.Hour
	// vacuumRetry is the pause after a VACUUM that failed or was interrupted.
	vacuumRetry = time.Hour
)

// A VACUUM's temporary copy is as large as the database, so it goes in a file. Its
// log is copied back afterwards, beside the writes.
var vacuumPragmas = slices.Concat(durablePragmas, []string{"temp_store(file)", "wal_autocheckpoint(0)"})

// scrub removes the copies that secure_delete misses. Those in the log go at each
// call. The rest are in the unused parts of pages, where SQLite left them when it
// moved a row, long before anyone deleted it. Only a VACUUM removes those.
func (db *sqliteDB) scrub(ctx context.Context, now time.Time) error {
	db.wholeFile.Lock()
	defer db.wholeFile.Unlock()
	if err := db.checkFile(); err != nil {
		return err
	}
	err := db.vacuumIfDue(ctx, now)
	if err != nil {
		err = fmt.Errorf("clear erased data out of %s, which needs room for a copy beside it and one in the temporary folder: %w", db.path, err)
	}
	// This also gives back the room that a failed VACUUM took.
	return errors.Join(err, db.emptyLog(ctx))
}

func (db *sqliteDB) vacuumIfDue(ctx context.Context, now time.Time) error {
	// A next_vacuum that is much more than a day away was set by a wrong clock.
	const due = `erasures <> vacuumed AND (next_vacuum <= $1 OR next_vacuum > $2)`
	earliest, latest := now.Unix(), now.Add(vacuumInterval+time.Hour).Unix()
	var erasures int64
	found, err := queryRow(ctx, db, `SELECT erasures FROM site WHERE `+due, args{earliest, latest}, &erasures)
	if err != nil || !found {
		return err
	}
	// Moving next_vacuum first keeps other processes, and this one after a restart, from running it too.
	taken, err := db.writeAlone(ctx, `UPDATE site SET next_vacuum = $3 WHERE `+due, earliest, latest, now.Add(vacuumRetry).Unix())
	if err != nil || taken == 0 {
		return err
	}
	if err := db.vacuum(ctx); err != nil {
		return err
	}
	_, err = db.writeAlone(context.WithoutCancel(ctx), `UPDATE site SET vacuumed = $1, next_vacuum = $2`, erasures, now.Add(vacuumInterval).Unix())
	return err
}

// vacuum rebuilds the file. Reads go on meanwhile, and writes wait: this process's
// in the write queue, and another's at the upkeep lock. It may renumber implicit rowids,
// which no query uses: the outbox and the full-text index have declared keys.
func (db *sqliteDB) vacuum(ctx context.Context) error {
	// Unlike a sqliteConn, this is interrupted when ctx ends.
	c, err := sqliteHandle(db.path, vacuumPragmas)
	if err != nil {
		return err
	}
	defer c.Close()
	err = db.queue.betweenCommits(func() error {
		unlock, err := safefile.Lock(upkeepLock(db.path))
		if err != nil {
			return err
		}
		defer unlock()
		_, err = c.ExecContext(ctx, "VACUUM")
		return err
	})
	if err == nil {
		// Otherwise the next guest's commit would have to copy the whole file.
		_, err = c.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
	}
	return explain(err)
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
			err = db.queue.betweenCommits(func() error { return db.truncateLog(ctx) })
		}
		if !errors.Is(err, errLogInUse) || attempt == attempts {
			return err
		}
		if !clock.Sleep(ctx, pause) {
			return ctx.Err()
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
