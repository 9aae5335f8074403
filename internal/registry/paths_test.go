package registry_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/usp"
)

// search asks a registry as a person's agent does.
func search(ctx context.Context, registry, words string) (hits []guest.Hit, silent []string, err error) {
	hits, gaps, err := me.Nobody(me.Options{}).Guest.Begin(ctx).Search(ctx, []string{registry}, guest.Query{Words: words})
	return hits, gaps.Silent, err
}

func (w *world) found(registry, words string) string {
	w.t.Helper()
	hits, _, err := search(w.t.Context(), registry, words)
	w.check(err)
	var all []string
	for _, hit := range hits {
		all = append(all, hit.Name+": "+hit.Price)
	}
	return strings.Join(all, ", ")
}

func TestARegistryRunsBelowAPath(t *testing.T) {
	t.Parallel()
	w := &world{sitetest.NewWith(t, sitetest.Config{Registry: "salon", Options: func(o *site.Options) { o.Registry.Path = "/api/find" }}), t}
	at := w.URL("salon") + "/api/find"
	w.Apply("salon", salon+"registry: "+at+"/")
	w.Drain()
	for _, spelling := range []string{at, strings.TrimPrefix(at, "http://") + "/", at + usp.ProfilePath, at + "/usp", at + "/usp/registry/search_services"} {
		if got := w.found(spelling, "advice"); got != "Hair advice: price not stated" {
			t.Errorf("%s finds %q", spelling, got)
		}
	}

	// Without a new registration, only the subscription can tell the registry of this.
	w.Apply("barber", barber)
	client := uspclient.Client{Key: sig.NewEd25519(), Profile: at + usp.GuestProfilePath, Now: w.Clock.Now}
	registry, err := client.Registry(t.Context(), at)
	w.check(err)
	bindings := registry.Profile.USP.Services
	bindings[usp.ServiceName] = bindings[usp.ServiceName][1:] // MCP, whose proofs name the profile.
	_, err = registry.Register(t.Context(), w.claim("barber"))
	w.check(err)
	w.Apply("barber", strings.Replace(barber, "name: Haircut", "name: Shave", 1))
	w.pass(0)
	if got := w.found(at, "shave"); got != "Shave: 30.00 CAD" {
		t.Errorf("after a change it finds %q", got)
	}

	if _, _, err := search(t.Context(), at+"/typo", "hair"); err == nil || !strings.Contains(err.Error(), uspclient.ErrNotUSP.Error()) {
		t.Errorf("a wrong path gives %v", err)
	}
}

func TestARegistryWithAPathAndNoProfile(t *testing.T) {
	t.Parallel()
	var listed atomic.Int32
	routes := http.NewServeMux()
	routes.HandleFunc("POST /_api/find/registry/search_services", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"services": [{"service_name": "Massage", "duration_minutes": 60.0, "pricing": {"model": "fixed", "amount": "100", "currency": "USD"}}]}`)
	})
	routes.HandleFunc("POST /_api/find/registry/businesses", func(w http.ResponseWriter, _ *http.Request) {
		listed.Add(1)
		_, _ = fmt.Fprint(w, `{"registration": {"id": "r1"}}`)
	})
	routes.HandleFunc("DELETE /_api/find/registry/businesses/r1", func(w http.ResponseWriter, _ *http.Request) {
		listed.Add(-1)
		w.WriteHeader(http.StatusNoContent)
	})
	other := httptest.NewServer(routes)
	defer other.Close()
	w := &world{sitetest.New(t), t}
	for _, path := range []string{"/_api/find", "/_api/find/registry/search_services"} {
		if got := w.found(other.URL+path, "massage"); got != "Massage: 1.00 USD" {
			t.Errorf("%s finds %q", path, got)
		}
	}
	for i, setting := range []string{"registry: " + other.URL + "/_api/find/registry/search_services", ""} {
		w.Apply("salon", salon+setting)
		w.Drain()
		if got := listed.Load(); got != int32(1-i) {
			t.Errorf("with %q the host has %d listings", setting, got)
		}
	}
	for _, wrong := range []string{"/find?key=1", "/a/../b", "/a//b", "/{id}"} {
		if _, err := host.ParseRegistry(other.URL + wrong); err == nil {
			t.Errorf("%s is taken for a registry", wrong)
		}
	}
}

func TestACatalogWithAmountsInStringsIsIndexed(t *testing.T) {
	w := newWorld(t, storetest.SQLite(t))
	business := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.URL.Path == usp.ProfilePath {
			_, _ = fmt.Fprintf(rw, `{"usp": {"version": %q, "capabilities": {%q: [{}]}, "services": {%q: [{"transport": "rest", "endpoint": "http://%s"}]}}}`,
				usp.Version, usp.CapCatalog, usp.ServiceName, r.Host)
			return
		}
		_, _ = fmt.Fprint(rw, `{"feed_meta": {"total_services": 2.0}, "items": [
			{"data": {"id": "wax", "name": "Wax", "pricing": {"model": "fixed", "amount": "100", "currency": "USD"}}},
			{"data": {"id": "ask", "name": "Ask", "pricing": {"model": "fixed", "currency": "USD"}}}]}`)
	}))
	defer business.Close()
	claim := w.claim("any")
	claim.ProfileURL = business.URL + usp.ProfilePath
	_, err := w.stranger().Register(t.Context(), claim)
	w.check(err)
	w.finds(`{"query": "ask"}`, "ask")
	w.finds(`{"price_range": {"max": "100", "currency": "USD"}}`, "wax")
	w.finds(`{"price_range": {"max": "99", "currency": "USD"}}`, "")
}
