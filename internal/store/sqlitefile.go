package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
)

// ensureSiteFile makes the database at path if its folder never had one. The file
// takes its name only once it is whole, so an empty one is never a new site's.
func ensureSiteFile(ctx context.Context, path string, mustExist bool) (created bool, err error) {
	dir := filepath.Dir(path)
	// A side file appears only after the database, so it is looked for first.
	hadOne := exists(upkeepLock(path)) || exists(path+"-wal") || exists(path+"-shm")
	switch {
	case exists(path):
		return false, nil
	case hadOne:
		return false, damaged(fmt.Errorf("%s is missing, though the files beside it show that there was a site", path))
	case mustExist:
		return false, fmt.Errorf("%s holds no Pencil data: check --data", dir)
	}
	if err := makePrivateFolder(dir); err != nil {
		return false, fmt.Errorf("make the data folder: %w", err)
	}
	if created, err = createSiteFile(ctx, path); err != nil {
		return false, fmt.Errorf("make %s: %w", path, err)
	}
	return created, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// createSiteFile reports false if another process was first.
func createSiteFile(ctx context.Context, path string) (created bool, err error) {
	scratch := path + "-new"
	unlock, err := safefile.Lock(scratch + "-lock")
	if err != nil {
		return false, err
	}
	defer func() {
		unlock()
		// Once the database is there, whoever comes for the lock has nothing to do.
		if err == nil {
			_ = os.Remove(scratch + "-lock") // Another process may have been quicker.
		}
	}()
	if exists(path) {
		return false, nil
	}
	// An earlier attempt may have been killed.
	if err := errors.Join(os.RemoveAll(scratch), os.Mkdir(scratch, 0o700)); err != nil {
		return false, err
	}
	defer os.RemoveAll(scratch)
	db, err := openSQLiteFile(ctx, filepath.Join(scratch, sqliteFile))
	if err != nil {
		return false, err
	}
	if err := errors.Join(db.emptyLog(ctx), db.close()); err != nil {
		return false, err
	}
	if err := os.Rename(db.path, path); err != nil {
		return false, err
	}
	return true, makePrivateFile(upkeepLock(path))
}

// checkSiteFile refuses a file that migrating would turn into a new site, or that was cut short.
func checkSiteFile(ctx context.Context, path string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	log, err := os.Stat(path + "-wal")
	hasLog := err == nil && log.Size() > 0
	file, err := os.Stat(path)
	if err != nil {
		return err
	}
	// SQLite must not see an empty file: it would delete the log beside it.
	const smallestPage = 512
	if file.Size() < smallestPage {
		return damaged(fmt.Errorf("the file has been emptied, and has %d bytes", file.Size()))
	}

	c, err := connectSQLite(ctx, path, readerPragmas)
	if err != nil {
		return err
	}
	defer func() { _ = c.close() }() // It has only read.
	var pageSize, ours int64
	_, err = queryRow(ctx, c, `SELECT page_size, (SELECT count(*) FROM sqlite_schema WHERE name = $1) FROM pragma_page_size`,
		args{versionTable}, &pageSize, &ours)
	switch {
	case err != nil:
		return err
	case ours == 0:
		return damaged(errors.New("the file has none of Pencil's tables"))
	case !hasLog && file.Size()%pageSize != 0:
		// SQLite does not notice an incomplete last page. With a log, one is harmless: a full disk can leave it.
		return damaged(errors.New("the file has been cut short"))
	}
	return nil
}

// checkFile tells whether the open file is still the one at its path. SQLite would
// go on writing to one that was deleted, and all of that would be lost.
func (db *sqliteDB) checkFile() error {
	file, err := os.Stat(db.path)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && !os.SameFile(file, db.file):
		return damaged(fmt.Errorf("%s was deleted, moved or replaced while it was open", db.path))
	case err == nil && file.Size() == 0:
		return damaged(fmt.Errorf("%s was emptied while it was open", db.path))
	}
	return err
}

func (db *sqliteDB) checkPages(ctx context.Context) error {
	db.wholeFile.Lock()
	defer db.wholeFile.Unlock()
	c, err := sqliteHandle(db.path, readerPragmas)
	if err != nil {
		return err
	}
	defer c.Close()
	var verdict string
	err = c.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil && verdict != "ok":
		return damaged(fmt.Errorf("SQLite's check of %s says %q", db.path, strings.TrimPrefix(verdict, "*** in database main ***\n")))
	}
	return err
}
