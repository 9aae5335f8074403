package store_test

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

func filesIn(dir string) map[string][]byte {
	files := map[string][]byte{}
	for _, entry := range must(os.ReadDir(dir)) {
		files[entry.Name()] = must(os.ReadFile(filepath.Join(dir, entry.Name())))
	}
	return files
}

func TestALostFileDoesNotStartANewSite(t *testing.T) {
	t.Parallel()
	original := storetest.SQLite(t)
	s := withHosts(t, original)
	same(t, "a new site", s.Created(), true)
	check(t, s.Close())
	same(t, "a new site, when opened again", storetest.Open(t, original).Created(), false)
	whole := must(os.ReadFile(filepath.Join(original.Dir, "pencil.db")))

	otherPath := filepath.Join(t.TempDir(), "other.db")
	other := must(sql.Open("sqlite", otherPath))
	must(other.Exec(`CREATE TABLE notes (text)`))
	check(t, other.Close())

	for name, files := range map[string]map[string][]byte{
		"emptied":                {"pencil.db": {}},
		"emptied, with its log":  {"pencil.db": {}, "pencil.db-wal": []byte("the last bookings")},
		"cut to a byte":          {"pencil.db": whole[:1]},
		"cut to a page":          {"pencil.db": whole[:4096]},
		"cut by a page":          {"pencil.db": whole[:len(whole)-4096]},
		"cut by a byte":          {"pencil.db": whole[:len(whole)-1]},
		"filled with zeros":      {"pencil.db": make([]byte, len(whole))},
		"another program's":      {"pencil.db": must(os.ReadFile(otherPath))},
		"deleted":                {"pencil.db-lock": {}},
		"deleted, leaving a log": {"pencil.db-wal": []byte("the last bookings")},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for name, content := range files {
				check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
			}
			for _, mustExist := range []bool{false, true} {
				_, err := store.Open(ctx, store.Options{Dir: dir, MustExist: mustExist})
				wantError(t, err, engine.ErrDamaged)
				if err != nil && !strings.Contains(err.Error(), "pencil restore") {
					t.Errorf("%q does not say what to do", err)
				}
			}
			left := filesIn(dir)
			for name, content := range files {
				if now, found := left[name]; !found || !bytes.Equal(now, content) {
					t.Errorf("%s was changed", name)
				}
			}
		})
	}
}

func TestASiteWhoseCreationWasKilledStartsAfresh(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, "pencil.db-new"), 0o700))
	check(t, os.WriteFile(filepath.Join(dir, "pencil.db-new", "pencil.db"), []byte("half"), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "pencil.db-new-lock"), nil, 0o600))
	check(t, withHosts(t, store.Options{Dir: dir}).Close())
	same(t, "the number of files, with the lock", len(filesIn(dir)), 2)
}

func TestEmptiedTablesAreDamage(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		s := withHosts(t, database)
		must(direct(t, database).Exec(`DELETE FROM site`))
		wantError(t, s.Ping(ctx), engine.ErrDamaged)
		wantOpenError(t, database, "emptied")
	})
}

func TestNothingIsWrittenToAFileThatHasGone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows keeps an open file in its place")
	}
	t.Parallel()
	for name, lose := range map[string]func(path string) error{
		"deleted": os.Remove,
		"emptied": func(path string) error { return os.Truncate(path, 0) },
		"replaced": func(path string) error {
			check(t, os.WriteFile(path+".copy", must(os.ReadFile(path)), 0o600))
			return os.Rename(path+".copy", path)
		},
	} {
		t.Run(name, func(t *testing.T) {
			database := storetest.SQLite(t)
			s := withHosts(t, database)
			check(t, lose(filepath.Join(database.Dir, "pencil.db")))
			wantError(t, s.Update(ctx, salon, increment), engine.ErrDamaged)
			wantError(t, s.Ping(ctx), engine.ErrDamaged)
		})
	}
}

func TestPostgreSQLsReportOfDamageIsRemembered(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	s := withHosts(t, database)
	must(direct(t, database).Exec(`
		CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE data_corrupted; END $$;
		CREATE TRIGGER fail BEFORE INSERT ON records EXECUTE FUNCTION fail()`))
	check(t, s.Ping(ctx))
	wantError(t, s.Update(ctx, salon, func(tx engine.Tx) error { return tx.Put(ctx, booking("b")) }), engine.ErrDamaged)
	wantError(t, s.Ping(ctx), engine.ErrDamaged)
}
