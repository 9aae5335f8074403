package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"github.com/pencil-scheduling/pencil/internal/store"
)

// process is a server that the run started.
type process struct {
	*exec.Cmd
	address string
	began   time.Time
}

func (b *bench) nextPort(n int) string { return strconv.Itoa(must(strconv.Atoi(b.port)) + n) }

// serve starts the nth node of a site.
func (b *bench) serve(database store.Options, n int) *process {
	// Otherwise the server would start as after a rest, with its deadlines waiting.
	b.seed(database, time.Now, func(seeder) {})
	args := []string{"serve", "--no-rate-limit", "--log-level", "error", "--listen", "127.0.0.1:" + b.nextPort(n), "--data", database.Dir}
	if database.URL != "" {
		args = append(args[:len(args)-2], "--db", database.URL)
	}
	return b.start(b.nextPort(n), b.program, args...)
}

func (b *bench) start(port, program string, args ...string) *process {
	return b.launch(port, exec.CommandContext(b.ctx, program, args...))
}

// launch returns once the command listens on the port.
func (b *bench) launch(port string, command *exec.Cmd) *process {
	p := &process{Cmd: command, address: "127.0.0.1:" + port}
	if taken, err := net.Dial("tcp", p.address); err == nil {
		check(errors.Join(fmt.Errorf("something else listens at %s; choose another -port", p.address), taken.Close()))
	}
	p.Stderr, p.began = os.Stderr, time.Now()
	check(p.Start())
	for {
		connection, err := net.Dial("tcp", p.address)
		if err == nil {
			check(connection.Close())
			return p
		}
		if time.Since(p.began) > time.Minute {
			p.stop()
			check(fmt.Errorf("%s did not start: %w", command.Path, err))
		}
		time.Sleep(time.Millisecond)
	}
}

func (p *process) stop() {
	// Both fail only for a process that has ended, which is what is wanted.
	_ = p.Process.Kill()
	_ = p.Wait()
}

// memory reads one of Linux's figures for the process, such as VmRSS, in megabytes.
// Other systems have none, and give 0.
func (p *process) memory(figure string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	kilobytes := regexp.MustCompile(figure + `:\s+(\d+) kB`).FindSubmatch(status)
	if kilobytes == nil {
		return 0
	}
	return must(strconv.ParseFloat(string(kilobytes[1]), 64)) / 1024
}
