package me

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/mcphttp"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/server/assistant"
)

// logFile has what a process printed that was started by [Relay] or [Start], after its id.
const logFile = "me.log"

// Relay joins an assistant to the tools of a folder's process. Whenever none runs,
// it starts the program at path as one, which goes on after the assistant has gone.
func Relay(dir, program string) *mcphttp.Relay {
	return &mcphttp.Relay{Client: &http.Client{Transport: &launcher{dir: dir, program: program}}, Endpoint: "http://localhost" + assistant.Path}
}

// Start returns the address of a folder's process. If none runs, it starts the program with flags as one.
func Start(ctx context.Context, dir, program string, flags ...string) (address string, err error) {
	return (&launcher{dir: dir, program: program, flags: flags}).find(ctx)
}

type launcher struct {
	dir, program string
	flags        []string
	mu           sync.Mutex
}

// RoundTrip looks for the process each time, since it may have stopped or taken another port.
func (l *launcher) RoundTrip(r *http.Request) (*http.Response, error) {
	address, err := l.find(r.Context())
	if err != nil {
		return nil, err
	}
	token, err := Token(l.dir)
	if err != nil {
		return nil, err
	}
	r = r.Clone(r.Context())
	r.Host = ""
	r.Header.Set("Authorization", "Bearer "+token)
	if r.URL, err = url.Parse(address + assistant.Path); err != nil {
		return nil, err
	}
	return outbound.Client{Reach: outbound.Local, Timeout: 2 * time.Minute, MaxBytes: 16 << 20}.Do(r)
}

func (l *launcher) find(ctx context.Context) (address string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if address, running := Find(ctx, l.dir); running {
		return address, nil
	}
	logPath := filepath.Join(l.dir, logFile)
	ended, err := l.start(logPath)
	if err != nil {
		return "", fmt.Errorf(`cannot start "pencil me": %w`, err)
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for over := false; ; {
		// One that ended may have lost the folder to another relay's, which is as good.
		if address, running := Find(ctx, l.dir); running {
			return address, nil
		}
		if over {
			printed, _ := os.ReadFile(logPath) // Then there is no more to say.
			return "", fmt.Errorf(`"pencil me" did not start: %s`, strings.TrimSpace(string(printed)))
		}
		select {
		case <-ended:
			over = true
		case <-ctx.Done():
			over = true
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (l *launcher) start(logPath string) (ended <-chan struct{}, err error) {
	if err := safefile.Write(logPath, nil); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	process := exec.Command(l.program, append([]string{"me", "--data", l.dir}, l.flags...)...)
	process.Stdout, process.Stderr, process.SysProcAttr = log, log, detached()
	if err := process.Start(); err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		_ = process.Wait() // Why it ended is in the log.
		close(done)
	}()
	_, err = fmt.Fprintf(log, "Started in the background, as process %d.\n", process.Process.Pid)
	return done, err
}
