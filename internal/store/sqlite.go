package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/jackc/puddle/v2"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
)

const (
	sqliteFile  = "pencil.db"
	maxReaders  = 16
	busyTimeout = "busy_timeout(20000)"
	// briefBusyTimeout is the writer's. SQLite's own wait soon tries only ten times
	// a second, and would seldom find the gap between a busy server's commits.
	briefBusyTimeout = "busy_timeout(3)"
)

var (
	// Temporary data stays in memory, where Scrub need not look for it.
	readerPragmas  = []string{busyTimeout, "query_only(1)", "temp_store(memory)", "cache_size(-512)"}
	durablePragmas = []string{busyTimeout, "synchronous(full)", "fullfsync(1)", "secure_delete(on)"}
	writerPragmas  = slices.Concat(durablePragmas,
		[]string{"temp_store(memory)", "cache_size(-16384)", "wal_autocheckpoint(8000)", "journal_size_limit(67108864)"})
)

// upkeepLock names the file that a process locks while it migrates or vacuums the database at path.
func upkeepLock(path string) string { return path + "-lock" }

// useFdatasync spares each commit the flush of the file's timestamps. Where the
// system has no such call, SQLite keeps to fsync.
var useFdatasync = sync.OnceFunc(func() { _, _ = sqlite.Fdatasync(true) })

// sqliteDB is one writer and a pool of readers on one file.
type sqliteDB struct {
	path   string
	file   fs.FileInfo
	queue  *writeQueue
	writer *sqliteConn // nil once closed; only the queue's jobs use it
	// lockWait is how long a write waits for another process's.
	lockWait time.Duration
	// wholeFile keeps a scrub and a check apart. A scrub cannot empty the log while a check reads it.
	wholeFile sync.Mutex

	// readers lends the connection that was used last, whose cache is the warmest.
	readers *puddle.Pool[*sqliteConn]
}

func openSQLite(ctx context.Context, options Options) (db *sqliteDB, created bool, err error) {
	path := filepath.Join(options.Dir, sqliteFile)
	if created, err = ensureSiteFile(ctx, path, options.MustExist); err != nil {
		return nil, false, err
	}
	if err = checkSiteFile(ctx, path); err == nil {
		db, err = openSQLiteFile(ctx, path)
	}
	if err != nil {
		return nil, false, fmt.Errorf("open %s: %w", path, asDamage(err))
	}
	return db, created, nil
}

func openSQLiteFile(ctx context.Context, path string) (*sqliteDB, error) {
	useFdatasync()
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := makePrivateFile(path); err != nil {
		return nil, err
	}
	// SQLite keeps its side files beside the real one.
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	file, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// On Windows a FileInfo learns which file it is only when first compared.
	_ = os.SameFile(file, file)
	db := &sqliteDB{path: path, file: file, lockWait: 20 * time.Second}
	db.readers, err = puddle.NewPool(&puddle.Config[*sqliteConn]{
		Constructor: func(ctx context.Context) (*sqliteConn, error) { return connectSQLite(ctx, path, readerPragmas) },
		Destructor:  func(c *sqliteConn) { _ = c.close() }, // It has only read.
		MaxSize:     maxReaders,
	})
	if err != nil {
		return nil, err
	}
	db.queue = newWriteQueue(db.begin)
	if err := db.connect(ctx); err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

func (db *sqliteDB) connect(ctx context.Context) (err error) {
	if err := migrateSQLite(ctx, db.path); err != nil {
		return err
	}
	if db.writer, err = connectSQLite(ctx, db.path, writerPragmas); err != nil {
		return err
	}
	// Some tools copy a database without its mode.
	return cmp.Or(db.writer.run("PRAGMA journal_mode = WAL"), db.writer.run("PRAGMA "+briefBusyTimeout))
}

func (db *sqliteDB) begin() (session, error) {
	if db.writer == nil {
		return nil, errClosed
	}
	if err := db.checkFile(); err != nil {
		return nil, err
	}
	for waited := time.Duration(0); ; {
		began := time.Now()
		err := db.writer.run("BEGIN IMMEDIATE")
		waited += time.Since(began)
		failure, ok := errors.AsType[*sqlite.Error](err)
		if !ok || failure.Code()&0xff != sqlite3.SQLITE_BUSY || waited > db.lockWait {
			return db.writer, err
		}
		// Another process's upkeep is waited for, however long it takes.
		unlock, err := safefile.Lock(upkeepLock(db.path))
		if err != nil {
			return nil, err
		}
		unlock()
	}
}

// makePrivateFolder leaves alone the mode of a folder that holds other things.
func makePrivateFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		return err
	}
	// A mounted volume may belong to someone else. The files are private anyway.
	if err := os.Chmod(dir, 0o700); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

// creating keeps this process from closing a new file while another of its
// connections has locked it, which would drop that lock.
var creating sync.Mutex

// makePrivateFile creates path unless it exists. SQLite gives its side files
// the same mode.
func makePrivateFile(path string) error {
	creating.Lock()
	defer creating.Unlock()
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func migrateSQLite(ctx context.Context, path string) error {
	db, err := sqliteHandle(path, writerPragmas)
	if err != nil {
		return err
	}
	defer db.Close()
	return migrate(ctx, db, goose.DialectSQLite3, "sqlite", func() (func(), error) {
		unlock, err := safefile.Lock(upkeepLock(path))
		if err != nil {
			return nil, err
		}
		if _, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
			unlock()
			return nil, err
		}
		return unlock, nil
	})
}

func (db *sqliteDB) query(ctx context.Context, sql string, values args, visit func(row) error) error {
	reader, err := db.readers.Acquire(ctx)
	if err != nil {
		return failedTo("open the database for reading", err)
	}
	defer reader.Release()
	return reader.Value().query(ctx, sql, values, visit)
}

func (db *sqliteDB) view(ctx context.Context, fn func(querier) error) error {
	reader, err := db.readers.Acquire(ctx)
	if err != nil {
		return failedTo("open the database for reading", err)
	}
	defer reader.Release()
	c := reader.Value()
	if err := c.run("BEGIN"); err != nil {
		return failedTo("begin reading", err)
	}
	defer func() { _ = c.end(false) }()
	return fn(c)
}

func (db *sqliteDB) write(ctx context.Context, _ string, fn func(*change) error) error {
	return db.queue.write(ctx, fn)
}

func (db *sqliteDB) writeLong(ctx context.Context, fn func(*change) error) error {
	return db.queue.write(ctx, fn)
}

func (db *sqliteDB) writeAlone(ctx context.Context, sql string, values ...any) (int64, error) {
	return db.queue.writeSingle(ctx, sql, values)
}

func (db *sqliteDB) close() error {
	db.readers.Close()
	return db.queue.betweenCommits(func() error {
		writer := db.writer
		if writer == nil {
			return nil
		}
		db.writer = nil
		return writer.close()
	})
}
