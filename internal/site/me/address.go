package me

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
)

const (
	// DefaultPort is tried first for a new folder.
	DefaultPort = "7365"
	// addressFile outlives the process, since feeds and shared limits name the port.
	addressFile = "address"
)

// RunningError means that another process has the folder.
type RunningError struct{ Dir, URL string }

func (e *RunningError) Error() string {
	return fmt.Sprintf("\"pencil me\" is running on %s already, at %s", e.Dir, e.URL)
}

// recorded returns the address in a folder, or nil. Only one on this computer counts.
func recorded(dir string) *url.URL {
	text, _ := os.ReadFile(filepath.Join(dir, addressFile)) // A folder that was never served has none.
	u, err := url.Parse(strings.TrimSpace(string(text)))
	if err != nil || !outbound.IsLoopback(u.Hostname()) {
		return nil
	}
	return u
}

// Find returns the address of the process that serves a folder, if one does.
func Find(ctx context.Context, dir string) (address string, running bool) {
	u := recorded(dir)
	if u == nil {
		return "", false
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	about, err := keyapi.Client{URL: u.String()}.About(ctx)
	own, ownErr := readAgentKey(dir)
	// Another person's key app may have taken the port since.
	if err != nil || ownErr != nil || about.Agent != own.Public().Thumbprint() {
		return "", false
	}
	return u.String(), true
}

// Listen opens a loopback port for a folder, and returns the origin to serve it
// at. Given no address it takes the folder's last port or DefaultPort, and if
// that is taken, any. A bare port means 127.0.0.1.
func Listen(dir, address string) (listener net.Listener, origin *url.URL, err error) {
	if _, err := strconv.Atoi(address); err == nil {
		address = "127.0.0.1:" + address
	}
	if address != "" {
		if host, _, err := net.SplitHostPort(address); err != nil || host != "127.0.0.1" && host != "localhost" && host != "::1" {
			return nil, nil, fmt.Errorf("cannot listen on %q: a key app answers only on its own computer, such as at 127.0.0.1:%s", address, DefaultPort)
		}
		listener, err = net.Listen("tcp", address)
	} else {
		port := DefaultPort
		if last := recorded(dir); last != nil && last.Port() != "" {
			port = last.Port()
		}
		if listener, err = net.Listen("tcp", "127.0.0.1:"+port); err != nil {
			listener, err = net.Listen("tcp", "127.0.0.1:0")
		}
	}
	if err != nil {
		return nil, nil, err
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return listener, &url.URL{Scheme: "http", Host: "localhost:" + port}, nil
}

func recordAddress(dir string, origin *url.URL) error {
	return safefile.Write(filepath.Join(dir, addressFile), []byte(origin.String()+"\n"))
}

// lockProcess takes the lock that a serving process holds. It waits a moment, in
// which one that is stopping lets go.
func lockProcess(dir string) (release func(), err error) {
	type lock struct {
		release func()
		err     error
	}
	taken, gaveUp := make(chan lock), make(chan struct{})
	go func() {
		release, err := safefile.Lock(filepath.Join(dir, "process.lock"))
		select {
		case taken <- lock{release, err}:
		case <-gaveUp:
			if err == nil {
				release()
			}
		}
	}()
	select {
	case <-time.After(2 * time.Second):
		close(gaveUp)
		return nil, &RunningError{dir, fmt.Sprint(recorded(dir))}
	case l := <-taken:
		if l.err != nil {
			return nil, l.err
		}
		return sync.OnceFunc(l.release), nil
	}
}
