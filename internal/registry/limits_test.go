package registry_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/registry"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/usp"
)

func TestListingsAreLimitedByKeyAndByDomain(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		w := &world{sitetest.NewWith(t, sitetest.Config{Database: database, Registry: "registry", Options: func(o *site.Options) {
			o.Listings = registry.Limits{PerKey: 2, PerDomain: 4}
		}}), t}
		register := func(by *uspclient.Server, name, refusal string) usp.Registration {
			t.Helper()
			w.Apply(name, barber)
			listed, err := by.Register(t.Context(), w.claim(name))
			if refusal == "" {
				w.check(err)
			} else if failed, ok := errors.AsType[*usp.Error](err); !ok || failed.Code != usp.RateLimited || !strings.Contains(failed.Content, refusal) {
				t.Fatalf("listing %s gave %v, want a refusal with %q", name, err, refusal)
			}
			return listed
		}
		wantListed := func(want int) {
			t.Helper()
			if got := len(w.businesses(`{"query": "barber"}`)); got != want {
				t.Fatalf("%d are listed, want %d", got, want)
			}
		}

		key := w.stranger()
		first := register(key, "one", "")
		register(key, "a.chain", "")
		register(key, "two", "2 listings by one key")
		register(key, "one", "")
		w.check(key.Call(t.Context(), usp.DeleteRegistration, usp.RegistrationRequest{ID: first.ID}, new(usp.Envelope)))
		register(key, "two", "")

		// Strangers get half of a domain's room, and its own businesses the rest.
		register(w.stranger(), "b.chain", "")
		register(w.stranger(), "c.chain", "2 listings under chain.localhost")
		for _, name := range []string{"c.chain", "d.chain", "e.chain"} {
			w.list(name, barber)
		}
		wantListed(5)

		// A business takes its listing over in a full domain, which frees the stranger's place.
		w.list("a.chain", barber)
		register(key, "three", "")
		wantListed(6)
	})
}
