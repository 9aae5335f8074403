// Package registry is a USP registry: a directory of businesses, whose catalogs
// it reads and keeps searchable. It also lists a site's own hosts in the
// registries that they name.
package registry

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/fair"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/registry/index"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/uspapi/binding"
	"github.com/pencil-scheduling/pencil/usp"
)

const (
	// readerProfilePath is the registry's profile as a platform that subscribes to catalogs.
	readerProfilePath = binding.RESTPath + "/registry/reader-profile.json"
	changesPath       = binding.RESTPath + "/registry/changes/"
)

// Store is what a registry needs of a database.
type Store interface {
	index.Store
	document.Store
}

// Registry is the registry at one URL.
type Registry struct {
	site   *binding.Site
	url    string
	store  Store
	index  *index.Index
	limits Limits
	// sure is the latest time that has surely come, by which a business is given up.
	now, sure func() time.Time
	log       *slog.Logger
	// visits has a place for each business that is being read on a caller's behalf,
	// and reads for each that is being read because it is due.
	visits, reads *fair.Places
}

// Mount serves a registry at a URL, which may have a path. Its catalogs stay current once Run is called.
func Mount(s *server.Server, at *url.URL, store Store, limits Limits, now, sure func() time.Time, log *slog.Logger) *Registry {
	r := &Registry{
		site: &binding.Site{
			ID: document.Site, Origin: outbound.Origin(at), Prefix: at.Path, OtherProfileURL: at.String() + usp.ProfilePath,
			Capabilities: usp.Declare(usp.CapRegistry),
		},
		url:   at.String(),
		store: store, index: index.New(store), limits: limits, now: now, sure: sure, log: log, visits: newReaders(), reads: newReaders(),
	}
	mount := func(handler http.Handler, path string) { s.MountOrigin(at, "registry", handler, at.Path+path) }
	mount(binding.New(binding.Config[struct{}]{
		Name: "pencil-registry", Instructions: instructions, Operations: r.operations(), Prefix: at.Path, Store: store, Now: now, Log: log,
		Resolve: func(*http.Request) (*binding.Site, struct{}, error) { return r.site, struct{}{}, nil },
	}), binding.RESTPath+"/")
	mount(binding.Profile(r.site.Profile), usp.ProfilePath)
	mount(binding.Profile(usp.GuestProfile), usp.GuestProfilePath)
	mount(http.HandlerFunc(r.serveReaderProfile), readerProfilePath)
	mount(http.HandlerFunc(r.serveChange), changesPath)
	return r
}

const keys document.Collection[[]byte] = "registry-key"

// reader returns the registry as a client, whose key is made on first use.
func (r *Registry) reader(ctx context.Context) (client uspclient.Client, err error) {
	const name = "reader"
	stored, found, err := keys.Get(ctx, r.store.Scope(document.Site), name, r.now())
	if err == nil && !found {
		err = r.store.Atomically(ctx, document.Site, func(scope document.Scope) (err error) {
			if stored, found, err = keys.Get(ctx, scope, name, r.now()); err != nil || found {
				return err
			}
			stored = sig.NewP256().Export()
			return keys.Put(ctx, scope, name, stored, time.Time{})
		})
	}
	if err != nil {
		return client, err
	}
	client = uspclient.Client{Profile: r.url + readerProfilePath, Now: r.now, Attempts: 1}
	client.Key, err = sig.ParsePrivateKey(stored)
	return client, err
}

func (r *Registry) serveReaderProfile(w http.ResponseWriter, request *http.Request) {
	client, err := r.reader(request.Context())
	if err != nil {
		r.fail(w, request, err)
		return
	}
	jwk, _ := json.Marshal(client.Key.Public().NamedJWK()) // Strings of ASCII always encode.
	profile := usp.PlatformProfile(usp.CapCatalog, usp.CapSubscriptions)
	profile.Keys = []jsontext.Value{jwk}
	binding.ServeProfile(w, request, profile)
}

func (r *Registry) fail(w http.ResponseWriter, request *http.Request, err error) {
	r.complain(request.Context(), err)
	binding.Fail(w, request, usp.Errorf(usp.ServerError, "The server failed."))
}

func (r *Registry) complain(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		r.log.ErrorContext(ctx, "the registry cannot use the database", "error", err)
	}
}
