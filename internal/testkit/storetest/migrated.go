package storetest

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

const sqliteFile = "pencil.db"

// emptySQLite is the file of a new site.
var emptySQLite = sync.OnceValue(func() []byte {
	dir := must.Get(os.MkdirTemp("", "pencil-test-"))
	defer os.RemoveAll(dir)
	must.Do(must.Get(store.Open(context.Background(), store.Options{Dir: dir})).Close())
	return must.Get(os.ReadFile(filepath.Join(dir, sqliteFile)))
})

// Premigrate gives a folder that does not exist yet an empty SQLite database, since
// migrating one would take longer than most tests do.
func Premigrate(t testing.TB, dir string) {
	t.Helper()
	err := os.Mkdir(dir, 0o700)
	if os.IsExist(err) {
		return
	}
	must.OK(t, err)
	must.OK(t, os.WriteFile(filepath.Join(dir, sqliteFile), emptySQLite(), 0o600))
}
