// Package demo is the sample world: a few businesses, a few people with their key
// apps, and the operator that keeps those people's calendars, all on one port
// under *.localhost names. Its stories use only what any agent, desk or person could.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/store"
)

// Options say where and how the sample world runs.
type Options struct {
	// Listen is a loopback address. Empty takes the folder's port, or a free one.
	Listen string
	// Dir keeps the world between runs. Empty uses a temporary folder.
	Dir string
	// Once prints the stories and returns. Out then gets each one's evidence.
	Once bool
	Out  string

	Output io.Writer
	Log    *slog.Logger
	Now    func() time.Time
}

// world is the running demo.
type world struct {
	Options
	site   *site.Site
	port   string
	clock  clock
	people []*user
	// fresh is set if this run made the world.
	fresh bool
	// ready is closed once the world is made, and told holds its stories from then on.
	ready chan struct{}
	told  []*story
}

// clock runs with the real one, but may lag behind it.
type clock struct {
	real func() time.Time
	lag  atomic.Int64
}

func (c *clock) now() time.Time { return c.real().Add(-time.Duration(c.lag.Load())) }

// skipTo moves the clock on to a time in the past.
func (c *clock) skipTo(t time.Time) { c.lag.Store(int64(max(0, c.real().Sub(t)))) }

// Run serves the world until ctx ends or, with Once, until its stories are told.
func Run(ctx context.Context, options Options) (err error) {
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Dir == "" {
		if options.Dir, err = os.MkdirTemp("", "pencil-demo-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(options.Dir)) }()
	}
	w := &world{Options: options, clock: clock{real: options.Now}, ready: make(chan struct{})}
	listener, err := w.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	if w.Once && w.fresh {
		// Some stories need days to pass, so they begin in the past.
		w.clock.skipTo(w.Now().AddDate(0, 0, -28))
	}
	w.site, err = site.Open(ctx, site.Options{
		Database: store.Options{Dir: w.Dir}, Operator: w.origin(daybook), Registry: w.origin(registry), NoRateLimit: true, Now: w.clock.now, Log: w.Log,
	})
	if err != nil {
		return err
	}
	defer w.site.Close()
	defer func() { err = errors.Join(err, w.closePeople()) }()
	if err := w.openPeople(ctx); err != nil {
		return err
	}
	return w.serve(ctx, listener)
}

func (w *world) serve(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var running sync.WaitGroup
	var errServing error
	running.Go(func() {
		defer stop()
		errServing = w.site.RunBeside(ctx, func(ctx context.Context) error {
			return w.site.Server.ServeOther(ctx, listener, nil, w.handler(ctx))
		})
	})
	for _, p := range w.people {
		running.Go(func() { p.Run(ctx) })
	}
	err := w.live(ctx)
	if ctx.Err() != nil && !w.Once {
		err = nil
	}
	stop()
	running.Wait()
	return errors.Join(err, errServing)
}

func (w *world) live(ctx context.Context) error {
	if err := attempt(func() { w.populate(ctx) }); err != nil {
		return fmt.Errorf("make the sample world: %w", err)
	}
	if w.Once || w.fresh {
		if err := w.tellStories(ctx); err != nil {
			return err
		}
	}
	if err := safefile.Write(w.portFile(), []byte(w.port+"\n")); err != nil || w.Once {
		return err
	}
	close(w.ready)
	fmt.Fprintf(w.Output, "The sample world is at %s\n\nIt leads to every host and key app; all are on port %s. Everyone's passphrase is %q. Ctrl-C stops it.\n",
		w.home(), w.port, Passphrase)
	<-ctx.Done()
	return nil
}

// portFile is written once the world is whole. A host's id has the port in it,
// so a world can only ever be served on the port that it was made on.
func (w *world) portFile() string { return filepath.Join(w.Dir, "demo-port") }

func (w *world) listen() (listener net.Listener, err error) {
	recorded, err := os.ReadFile(w.portFile())
	port := strings.TrimSpace(string(recorded))
	if w.fresh = errors.Is(err, fs.ErrNotExist); w.fresh {
		if entries, _ := os.ReadDir(w.Dir); len(entries) > 0 {
			return nil, fmt.Errorf("%s holds something other than a finished sample world; give an empty folder", w.Dir)
		}
	} else if err != nil {
		return nil, err
	}
	address := cmp.Or(w.Listen, "127.0.0.1:"+cmp.Or(port, usualPort))
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	if listener, err = net.Listen("tcp", address); err != nil && w.Listen == "" && w.fresh {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, err
	}
	if _, w.port, _ = net.SplitHostPort(listener.Addr().String()); !w.fresh && w.port != port {
		return nil, errors.Join(fmt.Errorf("the world in %s lives on port %s; listen there, or give an empty folder", w.Dir, port), listener.Close())
	}
	return listener, nil
}

// usualPort is not the one that `pencil serve` takes, so that both can run.
const usualPort = "8700"

func (w *world) id(name string) string { return name + ".localhost:" + w.port }

func (w *world) origin(name string) *url.URL { return &url.URL{Scheme: "http", Host: w.id(name)} }

func (w *world) url(name string) string { return w.origin(name).String() }

func (w *world) home() string { return "http://localhost:" + w.port }
