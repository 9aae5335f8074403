//go:build linux

// Package ops_test runs real servers, kills them, fills their disks and floods
// them. Each test has a short form, and a long one under -long.
package ops_test

import (
	"bytes"
	"context"
	"flag"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

var long = flag.Bool("long", false, "run the long forms")

// size chooses a number for the short form or the long.
func size(short, full int) int {
	if *long {
		return full
	}
	return short
}

// patience only ends a test that is stuck. Nothing here is paced by the clock,
// so a busy machine makes a test slower and no different.
const patience = 3 * time.Minute

var ctx = context.Background()

func TestMain(m *testing.M) { testenv.Main(m) }

// pencil runs a command to its end, and returns its standard output.
func pencil(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, exec.Command(testenv.Binary(t), args...))
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &complaints)
	}
	return strings.TrimSpace(string(out))
}

// process is a program that runs until it is stopped, or the test ends.
type process struct {
	*exec.Cmd
	ended chan struct{}
	mu    sync.Mutex
	log   bytes.Buffer
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{Cmd: cmd, ended: make(chan struct{})}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig, cmd.Stderr = syscall.SIGKILL, p
	must.OK(t, cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.stop(syscall.SIGKILL)
		if log := p.logged(); t.Failed() {
			t.Logf("%s said:\n%.2000s", cmd, log)
		}
	})
	return p
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(data)
}

func (p *process) logged() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

func (p *process) stop(signal syscall.Signal) {
	_ = p.Process.Signal(signal) // It may have ended.
	<-p.ended
}

func (p *process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// awaitLog returns the first match of a pattern in the log, with its groups.
func (p *process) awaitLog(t *testing.T, pattern string) (match []string) {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	await(t, "the log line "+pattern, func() bool {
		running := p.running()
		if match = wanted.FindStringSubmatch(p.logged()); match == nil && !running {
			t.Fatalf("%s ended without saying %s", p, pattern)
		}
		return match != nil
	})
	return match
}

// database is the flag that names one, such as --data=DIR.
type database string

func newSQLite(t *testing.T) database { return database("--data=" + t.TempDir()) }

// node is a pencil serve behind the front.
type node struct {
	*process
	database database
	address  string
}

// launch starts a server, under the limits that prlimit's flags give.
func launch(t *testing.T, db database, limits ...string) *node {
	t.Helper()
	args := []string{testenv.Binary(t), "serve", string(db), "--listen=0", "--trusted-proxy=127.0.0.1", "--no-rate-limit"}
	if len(limits) > 0 {
		args = slices.Concat([]string{testenv.Program(t, "prlimit")}, limits, args)
	}
	return &node{process: start(t, exec.Command(args[0], args[1:]...)), database: db}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if t.Failed() || time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
