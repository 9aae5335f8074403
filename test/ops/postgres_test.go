//go:build linux

package ops_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

// cluster is a PostgreSQL of the test's own, so that it may be crashed. It
// listens only on a socket in its folder.
type cluster struct {
	t        *testing.T
	dir, bin string
	server   *process
}

const nobody = 65534

func newCluster(t *testing.T) *cluster {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	initdb := must.Value(filepath.EvalSymlinks(testenv.Program(t, append([]string{"initdb"}, debian...)...)))(t)
	// A test's own folder is closed to other users, and too long a path for a socket.
	c := &cluster{t: t, bin: filepath.Dir(initdb), dir: must.Value(os.MkdirTemp("", "pencil-pg-"))(t)}
	t.Cleanup(func() { os.RemoveAll(c.dir) })
	if os.Geteuid() == 0 {
		must.OK(t, os.Chown(c.dir, nobody, nobody))
	}
	run(t, c.command(initdb, "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"))
	c.start()
	return c
}

// command drops root, which neither PostgreSQL nor PgBouncer accepts.
func (c *cluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	if cmd.Dir = c.dir; os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (c *cluster) start() {
	// Processes die here and the machine does not, so flushing changes only the timing.
	server := start(c.t, c.command(filepath.Join(c.bin, "postgres"), "-D", "data", "-h", "", "-k", c.dir, "-c", fmt.Sprint("fsync=", *long)))
	c.t.Cleanup(func() { server.stop(syscall.SIGQUIT) })
	server.awaitLog(c.t, "ready to accept connections")
	c.server = server
}

// crash stops the cluster with no checkpoint, so that it must recover from its log.
func (c *cluster) crash() {
	c.server.stop(syscall.SIGQUIT)
	c.start()
}

func (c *cluster) direct() database {
	return database("--db=postgres://postgres@/postgres?host=" + c.dir)
}

// pooled starts PgBouncer in transaction mode.
func (c *cluster) pooled() database {
	program := testenv.Program(c.t, "pgbouncer", "/usr/sbin/pgbouncer")
	must.OK(c.t, os.WriteFile(filepath.Join(c.dir, "pgbouncer.ini"), fmt.Appendf(nil, `[databases]
postgres = host=%s user=postgres
[pgbouncer]
unix_socket_dir = %[1]s
listen_port = 6432
auth_type = any
pool_mode = transaction
default_pool_size = 4
server_login_retry = 0.1
log_connections = 0
log_disconnections = 0
`, c.dir), 0o644))
	start(c.t, c.command(program, "pgbouncer.ini")).awaitLog(c.t, "process up")
	return c.direct() + "&port=6432"
}
