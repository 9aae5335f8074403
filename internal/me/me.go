// Package me is one person's process: their key app, and beside it
// their agent. The two meet only at the key app's public API.
//
// The command calls [Listen], [Open] and [Me.Serve]. A program that serves several
// people on one port gives each a name under localhost, routes it to the [Me],
// and calls [Me.Run]; [keyapp.App.SetUp] then makes a person without a browser.
package me

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/inbound"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/me/assistant"
	"github.com/pencil-scheduling/pencil/internal/me/keyapp"
	"github.com/pencil-scheduling/pencil/internal/me/keyapp/pages"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Options describe a person's process. Dir and URL are required.
type Options struct {
	// Dir is their data folder.
	Dir string
	// URL is the origin at which it is served: localhost, or a name under it.
	URL *url.URL
	// PublicURL, if set, is forwarded here by a tunnel or a proxy that keeps the
	// Host header. Only shared limits and the feed answer under it.
	PublicURL *url.URL
	// Now and Running are as for clock.New.
	Now     func() time.Time
	Running func() time.Duration
	Log     *slog.Logger
}

// Me is a person's process. Nothing runs by itself until Run or Serve is called.
type Me struct {
	Options
	KeyApp *keyapp.App
	// Agent is how the person's own agent calls the key app. It has the agent's key.
	Agent keyapi.Client
	// Assistant is that agent.
	Assistant *assistant.Assistant

	private, public *http.ServeMux
	jobs            []func(context.Context)
	release         func()
}

// Open takes the folder for this process, or fails with a *RunningError, and
// records the address in it.
func Open(options Options) (_ *Me, err error) {
	if name := options.URL.Hostname(); name != "localhost" && !strings.HasSuffix(name, ".localhost") {
		return nil, fmt.Errorf("a key app is served at localhost or a name under it, not at %s", name)
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	options.Log = cmp.Or(options.Log, slog.Default())
	m := &Me{Options: options, private: http.NewServeMux(), public: http.NewServeMux()}
	if m.release, err = takeFolder(m.Dir, m.URL); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			m.release()
		}
	}()
	store := &keystore.Store{Dir: m.Dir, Client: agent.Client{Now: m.Now}}
	watch, err := store.WatchClock(m.Running, m.Log)
	if err != nil {
		return nil, err
	}
	m.Background(func(ctx context.Context) { watch.Run(ctx, nil) })
	own, err := store.Agent()
	if err != nil {
		return nil, err
	}
	m.Agent = keyapi.Client{URL: m.URL.String(), Key: own.Key, Now: m.Now}
	if m.KeyApp, err = keyapp.New(keyapp.Options{Store: store, URL: m.URL, PublicURL: m.PublicURL, Log: m.Log}); err != nil {
		return nil, err
	}
	for _, mux := range []*http.ServeMux{m.private, m.public} {
		mux.Handle(keystore.LimitsPath, store.Claims())
		mux.Handle(calendars.FeedPath, m.KeyApp.Outside)
	}
	m.Mount(keyapp.APIPath, m.KeyApp.API())
	m.Mount("/", pages.New(m.KeyApp))
	m.Background(m.KeyApp.Run)
	if m.Assistant, err = assistant.Open(m.Dir, m.Agent, store.Sure, m.Log); err != nil {
		return nil, err
	}
	tools, err := m.Assistant.Handler()
	if err != nil {
		return nil, err
	}
	m.Mount(assistant.Path, tools)
	m.Background(m.Assistant.Run)
	return m, nil
}

// Mount serves a handler at a ServeMux pattern, to this computer alone. No page
// of another origin, and no other host name, reaches it. Any program here does.
func (m *Me) Mount(pattern string, handler http.Handler) {
	m.private.Handle(pattern, web.Guard(handler))
}

// Background adds a job for Run. The job must return when its context ends.
func (m *Me) Background(job func(context.Context)) { m.jobs = append(m.jobs, job) }

func (m *Me) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	asks := func(origin *url.URL) bool {
		return origin != nil && sig.Authority(origin.Scheme, r.Host) == schcp.HostID(origin)
	}
	switch {
	case asks(m.PublicURL):
		r.Host = schcp.HostID(m.PublicURL)
		m.public.ServeHTTP(w, r)
	case !inbound.FromThisMachine(r):
		http.Error(w, "A key app answers only on its own computer, and through no proxy. "+
			"For shared limits and the feed, name the proxy's origin with --public-url and have it keep the Host header.", http.StatusForbidden)
	case asks(m.URL):
		m.private.ServeHTTP(w, r)
	case r.Method == http.MethodGet && outbound.IsLoopback((&url.URL{Host: r.Host}).Hostname()):
		// Passkeys belong to one name, so 127.0.0.1 leads there.
		http.Redirect(w, r, m.URL.String()+r.URL.EscapedPath(), http.StatusFound)
	default:
		// A page whose own name now resolves to this computer gets no further than here.
		http.Error(w, "This key app does not answer to that name.", http.StatusMisdirectedRequest)
	}
}

// Run does the work that no request asks for, until ctx ends.
func (m *Me) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, job := range m.jobs {
		running.Go(func() { job(ctx) })
	}
	running.Wait()
}

// Serve answers on listener and runs the jobs, until ctx ends.
func (m *Me) Serve(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server := &http.Server{
		Handler: m, MaxHeaderBytes: 64 << 10, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		// Calls that wait for a change end with ctx, so that they do not hold up the shutdown.
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	var running sync.WaitGroup
	running.Go(func() { m.Run(ctx) })
	running.Go(func() {
		<-ctx.Done()
		// A browser's spare connections never speak, and are not worth a long wait.
		grace, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if server.Shutdown(grace) != nil {
			_ = server.Close() // Its error would be the listener's, which is closed.
		}
	})
	err := server.Serve(listener)
	stop()
	running.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// Close gives the folder up. Run and Serve must have returned.
func (m *Me) Close() { m.release() }
