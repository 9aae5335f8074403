package store_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

func openTogether(t *testing.T, database store.Options) {
	var all sync.WaitGroup
	for range 6 {
		all.Go(func() {
			s, err := store.Open(ctx, database)
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			if err := s.Ping(ctx); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func TestNodesStartingTogetherMigrateOnce(t *testing.T) {
	t.Parallel()
	storetest.Each(t, openTogether)
}

func wantOpenError(t *testing.T, database store.Options, want string) {
	t.Helper()
	if _, err := store.Open(ctx, database); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got error %v, want %q and no password", err, want)
	}
}

func TestOpenRefuses(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		wantOpenError(t, store.Options{Dir: database.Dir, URL: database.URL, MustExist: true}, "holds no Pencil data")

		storetest.Open(t, database)
		must(direct(t, database).Exec(`INSERT INTO pencil_migrations (version_id, is_applied) VALUES (9999, true)`))
		wantOpenError(t, database, "newer than this pencil")
	})
	wantOpenError(t, store.Options{URL: "mysql://me:hunter2@localhost/x"}, "must begin with postgres://")
	wantOpenError(t, store.Options{URL: "postgres://me:hunter2@localhost:port/x"}, "database URL")
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	dir := filepath.Join(t.TempDir(), "my data #1?%20")
	check(t, os.Mkdir(dir, 0o755))
	withHosts(t, store.Options{Dir: dir})
	same(t, "the folder's mode", must(os.Stat(dir)).Mode().Perm(), 0o700)
	must(os.Stat(filepath.Join(dir, "pencil.db-wal")))
	for _, entry := range must(os.ReadDir(dir)) {
		same(t, entry.Name(), must(entry.Info()).Mode().Perm(), 0o600)
	}
}

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	database := behindPgBouncer(t, storetest.Postgres(t))
	openTogether(t, database)
	raceForCounters(t, database)
}

// behindPgBouncer starts a pooler in transaction mode, with few connections.
func behindPgBouncer(t *testing.T, database store.Options) store.Options {
	program := testenv.Program(t, "pgbouncer", "/usr/sbin/pgbouncer")
	server := must(pgx.ParseConfig(database.URL))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	port := listener.Addr().(*net.TCPAddr).Port
	check(t, listener.Close())

	login := "user=" + server.User
	if server.Password != "" {
		login += " password=" + server.Password
	}
	config := filepath.Join(t.TempDir(), "pgbouncer.ini")
	check(t, os.WriteFile(config, fmt.Appendf(nil, `[databases]
pooled = host=%s port=%d dbname=%s %s connect_query='SET search_path = %s'
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
`, server.Host, server.Port, server.Database, login, server.RuntimeParams["search_path"], port), 0o600))

	cmd := exec.CommandContext(t.Context(), program, config)
	if os.Geteuid() == 0 { // It refuses to stay root.
		cmd.Args = []string{program, "-u", "nobody", config}
	}
	log := must(cmd.StderrPipe())
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	var seen []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if seen = append(seen, lines.Text()); strings.Contains(lines.Text(), "process up") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return store.Options{URL: fmt.Sprintf("postgres://%s@127.0.0.1:%d/pooled?sslmode=disable", server.User, port)}
		}
	}
	t.Fatalf("PgBouncer did not start: %q", seen)
	return store.Options{}
}
