// Package storetest gives tests empty databases of either sort.
package storetest

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

// SQLite names a new SQLite database that lasts as long as the test.
func SQLite(t testing.TB) store.Options {
	return store.Options{Dir: filepath.Join(t.TempDir(), "data")}
}

// Postgres names a new schema, in the database that PENCIL_TEST_POSTGRES names,
// that lasts as long as the test.
func Postgres(t testing.TB) store.Options {
	t.Helper()
	server := os.Getenv("PENCIL_TEST_POSTGRES")
	if server == "" {
		testenv.Missing(t, "a PostgreSQL URL in PENCIL_TEST_POSTGRES")
	}
	// Many tests share the server's connections.
	database, drop, err := NewSchema(server, url.Values{"pool_max_conns": {"6"}})
	must.OK(t, err)
	t.Cleanup(func() { must.OK(t, drop()) })
	return database
}

// NewSchema makes an empty schema in the database at a PostgreSQL URL. The options
// name it, with the settings added to their URL.
func NewSchema(server string, settings url.Values) (database store.Options, drop func() error, err error) {
	address, err := url.Parse(server)
	if err != nil {
		return database, nil, fmt.Errorf("read the PostgreSQL URL: %w", err)
	}
	schema := "test_" + strings.ToLower(rand.Text())
	query := address.Query()
	maps.Copy(query, settings)
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	drop = func() error { return execute(server, "DROP SCHEMA "+schema+" CASCADE") }
	return store.Options{URL: address.String()}, drop, execute(server, "CREATE SCHEMA "+schema)
}

func execute(server, sql string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

// Each runs test once on each sort of database.
func Each(t *testing.T, test func(t *testing.T, database store.Options)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// Open opens a database until the end of the test.
func Open(t testing.TB, database store.Options) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), database)
	must.OK(t, err)
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Errorf("close the store: %v", err)
		}
	})
	return s
}
