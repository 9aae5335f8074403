// Package registry is a USP registry: a directory of businesses, whose catalogs
// it reads and keeps searchable. It also lists a site's own hosts in the
// registries that they name.
package registry

import (
	"context"
	"log/slog"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/fair"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/registry/index"
	"github.com/pencil-scheduling/pencil/usp"
)

// Paths below a registry's URL, which it gives to the businesses that it reads.
const (
	// ReaderProfilePath serves ReaderProfile.
	ReaderProfilePath = "/usp/registry/reader-profile.json"
	// ChangesPath, followed by a listing's id, a slash and its secret, leads to MarkChanged.
	ChangesPath = "/usp/registry/changes/"
)

// Store is what a registry needs of a database.
type Store interface {
	index.Store
	document.Store
}

// Registry is the registry at one URL.
type Registry struct {
	// Index answers searches.
	Index *index.Index

	url    string
	store  Store
	limits Limits
	// sure is the latest time that has surely come, by which a business is given up.
	now, sure func() time.Time
	log       *slog.Logger
	// askedReads has a place for each business that is being read on a caller's behalf,
	// and dueReads for each that is being read because it is due.
	askedReads, dueReads *fair.Places
}

// New returns the registry at a URL. Its catalogs stay current once Run is called.
func New(at *url.URL, store Store, limits Limits, now, sure func() time.Time, log *slog.Logger) *Registry {
	return &Registry{
		Index: index.New(store), url: at.String(), store: store, limits: limits, now: now, sure: sure, log: log,
		askedReads: newReadLimit(), dueReads: newReadLimit(),
	}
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
	client = uspclient.Client{Profile: r.url + ReaderProfilePath, Now: r.now, Attempts: 1}
	client.Key, err = sig.ParsePrivateKey(stored)
	return client, err
}

// ReaderProfile is the registry's profile as a platform that subscribes to catalogs.
func (r *Registry) ReaderProfile(ctx context.Context) (*usp.Profile, error) {
	client, err := r.reader(ctx)
	if err != nil {
		return nil, err
	}
	jwk, _ := json.Marshal(client.Key.Public().NamedJWK()) // Strings of ASCII always encode.
	profile := usp.PlatformProfile(usp.CapCatalog, usp.CapSubscriptions)
	profile.Keys = []jsontext.Value{jwk}
	return profile, nil
}

func (r *Registry) logFailure(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		r.log.ErrorContext(ctx, "the registry cannot use the database", "error", err)
	}
}
