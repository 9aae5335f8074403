package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"filippo.io/age"
)

// copiedTables are what a backup holds: every table that is not derived from others.
var copiedTables = slices.Concat(hostTables, registryTables)

// Backup writes one consistent state of the whole site to a new file, while
// others go on using the database. The file is the same whichever sort it came
// from, and is encrypted if there are recipients. If any value is damaged, it
// writes nothing, and the error is [Faults].
func (s *Store) Backup(ctx context.Context, path string, recipients ...age.Recipient) error {
	return s.backup(ctx, path, recipients, func(_ conn, faults Faults) error { return faults })
}

// Salvage is Backup, but leaves out what is damaged, and returns that.
func (s *Store) Salvage(ctx context.Context, path string, recipients ...age.Recipient) (leftOut Faults, err error) {
	err = s.backup(ctx, path, recipients, func(copied conn, faults Faults) error {
		leftOut = faults
		for _, fault := range faults {
			if err := fault.remove(ctx, copied); err != nil {
				return fmt.Errorf("leave out %s: %w", fault.What, err)
			}
		}
		return nil
	})
	return leftOut, err
}

func (s *Store) backup(ctx context.Context, path string, recipients []age.Recipient, onFaults func(conn, Faults) error) error {
	if exists(path) {
		return fmt.Errorf("%s already exists, and a backup replaces nothing", path)
	}
	// The file takes its name only once it is whole.
	beside, err := os.MkdirTemp(filepath.Dir(path), ".pencil-backup-")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.RemoveAll(beside)
	scratch := beside
	if len(recipients) > 0 {
		// The backup's own folder may be one that must never see the plain text.
		if scratch, err = os.MkdirTemp("", "pencil-backup-"); err != nil {
			return fmt.Errorf("write the backup: %w", err)
		}
		defer os.RemoveAll(scratch)
	}
	copied, packed := filepath.Join(scratch, sqliteFile), filepath.Join(beside, "packed")
	if err := s.copyTo(ctx, copied, onFaults); err != nil {
		return fmt.Errorf("write the backup: %w", err)
	}
	if err := packBackup(copied, packed, recipients); err != nil {
		return fmt.Errorf("write the backup: %w", err)
	}
	return os.Rename(packed, path)
}

// copyTo writes the site as a new SQLite database in one file. It checks the copy
// rather than the site, to keep the site's read transaction short.
func (s *Store) copyTo(ctx context.Context, path string, onFaults func(conn, Faults) error) error {
	file, err := openSQLiteFile(ctx, path)
	if err != nil {
		return err
	}
	taken := time.Now()
	err = s.db.view(ctx, func(from querier) error {
		return file.writeLong(ctx, func(to *change) error { return copyTables(ctx, file, from, to) })
	})
	if err == nil {
		err = file.writeLong(ctx, func(copied *change) error {
			faults, err := findFaults(ctx, copied)
			if err == nil && len(faults) > 0 {
				err = onFaults(copied, faults)
			}
			if err != nil {
				return err
			}
			return cmp.Or(
				copied.exec(ctx, `CREATE TABLE backup (taken INTEGER NOT NULL)`),
				copied.exec(ctx, `INSERT INTO backup VALUES ($1)`, seconds.of(taken)),
			)
		})
	}
	if err == nil {
		err = file.emptyLog(ctx)
	}
	return errors.Join(err, file.close())
}

// BackupInfo is what a backup says of itself.
type BackupInfo struct {
	// Checksummed is false for format 1, which can be checked only in part.
	Checksummed bool
	// Taken is zero if the backup does not say. LastWrite is its hosts' latest change, if they have any.
	Taken, LastWrite time.Time
}

// Restore fills a database that has no host from a backup, wholly or not at all.
// An encrypted backup needs one of its identities. The caller must sweep the
// database before it is served.
func Restore(ctx context.Context, path string, into Options, identities ...age.Identity) (info BackupInfo, err error) {
	scratch, err := os.MkdirTemp("", "pencil-restore-")
	if err != nil {
		return info, err
	}
	defer os.RemoveAll(scratch)
	file, checksummed, err := openBackup(ctx, path, filepath.Join(scratch, sqliteFile), identities)
	if err != nil {
		return info, fmt.Errorf("cannot restore %s: %w", path, err)
	}
	defer file.close()
	info.Checksummed = checksummed
	if info.Taken, err = whenTaken(ctx, file); err != nil {
		return info, fmt.Errorf("read when %s was taken: %w", path, err)
	}

	s, err := Open(ctx, into)
	if err != nil {
		return info, err
	}
	if err = s.db.writeLong(ctx, func(to *change) error { return s.fill(ctx, to, file) }); err == nil {
		info.LastWrite, err = s.LastWrite(ctx)
	}
	return info, errors.Join(err, s.Close())
}

// openBackup checks a backup, and opens a copy of it, which migrates an older one.
func openBackup(ctx context.Context, path, copyPath string, identities []age.Identity) (file *sqliteDB, checksummed bool, err error) {
	if checksummed, err = unpackBackup(path, copyPath, identities); err != nil {
		return nil, false, err
	}
	if !checksummed {
		if err := checkFormat1(ctx, copyPath); err != nil {
			return nil, false, cmp.Or(ctx.Err(), notBackup(err))
		}
	}
	file, err = openSQLiteFile(ctx, copyPath)
	return file, checksummed, err
}

func whenTaken(ctx context.Context, file querier) (time.Time, error) {
	recorded, err := queryRow(ctx, file, `SELECT name FROM sqlite_schema WHERE name = 'backup'`, nil, new(string))
	if err != nil || !recorded {
		return time.Time{}, err
	}
	var taken int64
	_, err = queryRow(ctx, file, `SELECT taken FROM backup`, nil, &taken)
	return seconds.at(taken), err
}

func (s *Store) fill(ctx context.Context, to *change, file *sqliteDB) error {
	if err := to.exec(ctx, `SELECT id FROM site`+s.forUpdate); err != nil {
		return failedTo("fill the database", err)
	}
	var host string
	if found, err := queryRow(ctx, to, `SELECT host FROM hosts LIMIT 1`, nil, &host); err != nil {
		return failedTo("fill the database", err)
	} else if found {
		return fmt.Errorf("the database already has a host, %s: restore into a new data folder or an empty database", host)
	}
	for _, table := range copiedTables {
		if err := to.exec(ctx, `DELETE FROM `+table); err != nil {
			return failedTo("fill the database", err)
		}
	}
	if err := file.view(ctx, func(from querier) error { return copyTables(ctx, file, from, to) }); err != nil || !s.postgres {
		return err
	}
	return to.exec(ctx, `SELECT setval(pg_get_serial_sequence('outbox', 'id'), max(id)) FROM outbox`)
}

// copyTables takes the columns from the backup file, so a new one needs no code here.
func copyTables(ctx context.Context, file *sqliteDB, from querier, to conn) error {
	for _, table := range copiedTables {
		names, err := queryColumn[string](ctx, file, `SELECT name FROM pragma_table_info($1)`, table)
		if err != nil {
			return err
		}
		values, into, marks := make(args, len(names)), make([]any, len(names)), make([]string, len(names))
		for i := range names {
			into[i], marks[i] = &values[i], "$"+strconv.Itoa(i+1)
		}
		columns := strings.Join(names, ", ")
		insert := `INSERT INTO ` + table + ` (` + columns + `) VALUES (` + strings.Join(marks, ", ") + `)`
		err = from.query(ctx, `SELECT `+columns+` FROM `+table, nil, func(r row) error {
			if err := errors.Join(ctx.Err(), r.Scan(into...)); err != nil {
				return err
			}
			return to.exec(ctx, insert, values...)
		})
		if err != nil {
			return fmt.Errorf("copy %s: %w", table, err)
		}
	}
	return nil
}
