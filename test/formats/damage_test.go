package formats_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/store/storetest"
)

// Each of these leaves the database's structure whole, so SQLite's own check passes it.
func TestDamageToABackupWithoutAChecksumIsFound(t *testing.T) {
	t.Parallel()
	wantRefused := func(path, why string) {
		t.Helper()
		database := storetest.SQLite(t)
		wantText(t, fmt.Sprint(store.Restore(t.Context(), path, database)), "not a whole Pencil backup", why)
		if _, err := os.Stat(database.Dir); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("something was restored: %v", err)
		}
	}
	for _, c := range []struct{ table, column, before, after, why string }{
		{"records", "body", `"start":"2027-03-02T`, `"start":"2027-03-03T`, "differs from its own index"},
		{"records", "body", `"Gus Shaw"`, `"Gus Shav"`, "differs from its own index"},
		{"records", "body", `"resource":"zoe"`, `"resource":"zod"`, "differs from its own index"},
		{"records", "body", `"notes"`, `"notas"`, "notas"},
		{"records", "body", `"receipt":"eyJ`, `"receipt":"eyK`, "did not sign"},
		{"setups", "keys", "23pveOlh", "23pveOli", "did not sign"},
		{"setups", "definition", "America/Toronto", "America/Torontn", "the definition of"},
		{"documents", "body", `"password":`, `"password";`, "a row of documents"},
	} {
		path := unpack(t, "site.backup")
		db := must(sql.Open("sqlite", path))
		must(db.Exec(fmt.Sprintf(`UPDATE %s SET %s = CAST(replace(%[2]s, $1, $2) AS BLOB) WHERE instr(%[2]s, $1)`, c.table, c.column), c.before, c.after))
		check(t, db.Close())
		wantRefused(path, c.why)
	}
	whole, path := readFixture("site.backup.gz"), unpack(t, "site.backup")
	for _, content := range [][]byte{whole[:len(whole)-1], append(bytes.Clone(whole), 0)} {
		check(t, os.WriteFile(path, content, 0o600))
		wantRefused(path, "bytes, and should have")
	}
}
