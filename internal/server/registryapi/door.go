// Package registryapi is the door of a USP registry.
package registryapi

import (
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/registry"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/binding"
	"github.com/pencil-scheduling/pencil/usp"
)

type call = binding.Call[struct{}]

type door struct {
	registry *registry.Registry
	log      *slog.Logger
}

// Mount serves a registry at its URL, which may have a path.
func Mount(s *server.Server, at *url.URL, r *registry.Registry, store document.Store, now func() time.Time, log *slog.Logger) {
	d := door{registry: r, log: log}
	site := &binding.Site{
		ID: document.Site, Origin: outbound.Origin(at), Prefix: at.Path, OtherProfileURL: at.String() + usp.ProfilePath,
		Capabilities: usp.Declare(usp.CapRegistry),
	}
	mount := func(handler http.Handler, path string) { s.MountOrigin(at, "registry", handler, at.Path+path) }
	mount(binding.New(binding.Config[struct{}]{
		Name: "pencil-registry", Instructions: instructions, Operations: d.operations(), Prefix: at.Path, Store: store, Now: now, Log: log,
		Resolve: func(*http.Request) (*binding.Site, struct{}, error) { return site, struct{}{}, nil },
	}), binding.RESTPath+"/")
	mount(binding.Profile(site.Profile), usp.ProfilePath)
	mount(binding.Profile(usp.GuestProfile), usp.GuestProfilePath)
	mount(http.HandlerFunc(d.serveReaderProfile), registry.ReaderProfilePath)
	mount(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.serveChange(w, r, strings.TrimPrefix(r.URL.Path, at.Path+registry.ChangesPath))
	}), registry.ChangesPath)
}

func (d door) serveReaderProfile(w http.ResponseWriter, r *http.Request) {
	profile, err := d.registry.ReaderProfile(r.Context())
	if err != nil {
		d.fail(w, r, err)
		return
	}
	binding.ServeProfile(w, r, profile)
}

// serveChange takes a post from a business's catalog subscription. It does not read
// the body, so a forged, late or repeated post is harmless.
func (d door) serveChange(w http.ResponseWriter, r *http.Request, idAndSecret string) {
	if r.Method != http.MethodPost {
		binding.Fail(w, r, usp.NotFound("route"))
		return
	}
	id, secret, _ := strings.Cut(idAndSecret, "/")
	if err := d.registry.MarkChanged(r.Context(), id, secret); err != nil {
		d.fail(w, r, err)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func (d door) fail(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() == nil {
		d.log.ErrorContext(r.Context(), "a call to the registry failed", "error", err)
	}
	binding.Fail(w, r, usp.Errorf(usp.ServerError, "The server failed."))
}
