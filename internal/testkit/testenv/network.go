package testenv

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

// AwaitListener waits for a program that the test started to listen on address.
func AwaitListener(t testing.TB, address string) {
	t.Helper()
	must.OK(t, waitForListener(address))
}

// waitForListener looks every millisecond, so that a start can be timed.
func waitForListener(address string) error {
	deadline := time.Now().Add(time.Minute)
	for {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			return conn.Close()
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("nothing listens on %s: %w", address, err)
		}
		time.Sleep(time.Millisecond)
	}
}

// Launch starts a server, and returns once it listens on address. Stop kills it.
func Launch(address string, server *exec.Cmd) (stop func(), err error) {
	if err := server.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		// Both fail only for a process that has ended, which is what is wanted.
		_ = server.Process.Kill()
		_ = server.Wait()
	}
	if err := waitForListener(address); err != nil {
		stop()
		return nil, fmt.Errorf("%s did not start: %w", server.Path, err)
	}
	return stop, nil
}

// Memory reads one of Linux's figures for a process, such as VmRSS, in bytes.
func Memory(pid int, figure string) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	kilobytes := regexp.MustCompile(figure + `:\s*(\d+) kB`).FindSubmatch(status)
	if kilobytes == nil {
		return 0, cmp.Or(err, fmt.Errorf("the process has no %s", figure))
	}
	size, err := strconv.Atoi(string(kilobytes[1]))
	return size << 10, err
}

// Editing passes a copy of each request to edit, and then sends it by next.
func Editing(next http.RoundTripper, edit func(*http.Request)) http.RoundTripper {
	return editing{next, edit}
}

type editing struct {
	next http.RoundTripper
	edit func(*http.Request)
}

func (e editing) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	e.edit(r)
	return e.next.RoundTrip(r)
}
