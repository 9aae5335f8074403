// Package site is the one place that wires a store, the engine, the outbox and
// the doors together. Commands, the demo and tests all open a Site.
package site

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/outbox"
	"github.com/pencil-scheduling/pencil/internal/picture"
	"github.com/pencil-scheduling/pencil/internal/registry"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/webhook"
)

// Options describe a site. Only Database is required.
type Options struct {
	Database store.Options
	// Operator and Registry are the URLs of those services, if the site runs them.
	Operator, Registry *url.URL
	// Listings are the registry's limits.
	Listings registry.Limits
	// TrustedProxies are the peers whose X-Forwarded headers count.
	TrustedProxies []netip.Prefix
	// NoRateLimit lifts every limit per address.
	NoRateLimit bool
	// CacheBytes is the memory for calendars, if not the default.
	CacheBytes int64
	// Now and Running are as for clock.New.
	Now     func() time.Time
	Running func() time.Duration
	// Log's records get the request's id where they are logged with its context.
	Log *slog.Logger
}

// Site is every host in one database, ready to be changed or served. Nothing
// runs by itself until Run or Serve is called.
type Site struct {
	Options
	Store  *store.Store
	Engine *engine.Engine
	Outbox *outbox.Outbox
	// Calendars is how definitions are applied and edited: it reads their outside calendars first.
	Calendars *calendars.Service
	Mail      *mail.Service
	Pictures  *picture.Library
	Webhooks  *webhook.Service
	// Directory is the registry, or nil. Lister lists the site's hosts in any registry.
	Directory *registry.Registry
	Lister    *registry.Lister
	// Homes is nil unless the site is an operator's.
	Homes *home.Homes
	// Server takes further doors until it serves.
	Server *server.Server

	jobs []func(context.Context)
}

// Open opens the database and wires everything to it.
func Open(ctx context.Context, options Options) (*Site, error) {
	if options.Now == nil {
		options.Now = time.Now
	}
	options.Log = slog.New(server.WithRequestIDs(cmp.Or(options.Log, slog.Default()).Handler()))
	st, err := store.Open(ctx, options.Database)
	if err != nil {
		return nil, err
	}
	s := &Site{Options: options, Store: st}
	s.Engine = engine.New(s.engineOptions())
	s.Outbox = outbox.New(st, s.Engine.Now, s.Engine.Sure, options.Log)
	s.Server = server.New(server.Options{
		Resolve: s.Engine.Host, Ready: st.Ping, TrustedProxies: options.TrustedProxies,
		NoRateLimit: options.NoRateLimit, Now: options.Now, Log: options.Log,
	})
	s.Background(s.checkDatabase)
	s.Background(s.reportDamage)
	s.addDoors()
	if err := s.Mail.Refresh(ctx); err != nil {
		return nil, errors.Join(err, st.Close())
	}
	if err := s.Engine.LoadClock(ctx); err != nil {
		return nil, errors.Join(err, st.Close())
	}
	if err := s.checkHomesName(ctx); err != nil {
		return nil, errors.Join(err, st.Close())
	}
	return s, nil
}

// Background adds a job for Run. The job must return when its context ends.
func (s *Site) Background(job func(context.Context)) { s.jobs = append(s.jobs, job) }

// Run does the work that no request asks for, until ctx ends.
func (s *Site) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, job := range s.jobs {
		running.Go(func() { job(ctx) })
	}
	running.Wait()
}

// Close closes the database. Run and Serve must have returned.
func (s *Site) Close() error { return s.Store.Close() }
