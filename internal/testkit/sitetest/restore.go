package sitetest

import (
	"context"
	"path/filepath"

	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

// Backup writes a backup of the site, and returns its path.
func (s *Site) Backup() string {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), "site.backup")
	must.OK(s.t, s.Store.Backup(context.Background(), path))
	return path
}

// Restore restarts the site, at the same address, from a backup in a new SQLite database.
func (s *Site) Restore(path string) {
	s.t.Helper()
	s.Stop()
	s.config.Database = storetest.SQLite(s.t)
	_, err := store.Restore(context.Background(), path, s.config.Database)
	must.OK(s.t, err)
	s.Start()
	// This must come before the new folder is removed.
	s.t.Cleanup(s.Stop)
}
