// Package storetest gives tests empty databases of either sort.
package storetest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pencil-scheduling/pencil/internal/store"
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
	address, err := url.Parse(server)
	if err != nil {
		t.Fatalf("PENCIL_TEST_POSTGRES: %v", err)
	}
	schema := "test_" + strings.ToLower(rand.Text())
	execute(t, server, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { execute(t, server, "DROP SCHEMA "+schema+" CASCADE") })

	query := address.Query()
	query.Set("search_path", schema)
	// Many tests share the server's connections.
	query.Set("pool_max_conns", "6")
	address.RawQuery = query.Encode()
	return store.Options{URL: address.String()}
}

func execute(t testing.TB, server, sql string) {
	t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, sql); err != nil {
		t.Fatal(err)
	}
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
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Errorf("close the store: %v", err)
		}
	})
	return s
}
