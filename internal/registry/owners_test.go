package registry_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/usp"
)

func TestAStrangerCannotRewordAnAddress(t *testing.T) {
	w := newWorld(t, store.Options{})
	w.Apply("salon", strings.Replace(salon, "coordinates: 43.65, -79.38\n", "", 1))
	listed, err := w.stranger().Register(t.Context(), w.claim("salon"))
	w.check(err)
	hits := w.search(`{"query": "haircut", "location": {"coordinates": {"lat": 1, "lng": 1}, "radius_km": 1}}`).Services
	if listed.Location.Address != "1 Queen Street" || len(hits) != 1 || hits[0].Location.Address != "1 Queen Street" {
		t.Errorf("it is listed at %+v, and found as %+v", listed.Location, hits)
	}
}

func TestANeighbourOnOneServerCannotTakeAListing(t *testing.T) {
	w := newWorld(t, store.Options{})
	owner, neighbour := sig.NewEd25519(), sig.NewEd25519()
	shared := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		key := owner
		if strings.Contains(r.RequestURI, "neighbour") {
			key = neighbour
		}
		jwk, _ := json.Marshal(key.Public().NamedJWK())
		fmt.Fprintf(out, `{"keys": [%s], "ucp": {"version": "2026-01-11", "capabilities": {%q: [{"version": "2026-08-20"}]},
			"services": {%q: [{"version": "2026-08-20", "transport": "rest", "endpoint": "http://%s/v1"}]}}}`, jwk, usp.CapCatalog, usp.ServiceName, r.Host)
	}))
	defer shared.Close()
	register := func(key *sig.PrivateKey, path string) error {
		claim := w.claim("shared")
		claim.ProfileURL, claim.DeploymentMode = shared.URL+path, usp.UCPNative
		client := uspclient.Client{Key: key, Profile: w.URL("registry") + usp.GuestProfilePath, Now: w.Clock.Now}
		_, err := w.stranger().As(client).Register(t.Context(), claim)
		return err
	}
	// A neighbour who comes first does not keep the business out.
	w.check(register(neighbour, usp.UCPProfilePath+"?site=neighbour"))
	w.check(register(owner, usp.UCPProfilePath))
	for _, path := range []string{usp.UCPProfilePath + "?site=neighbour", "/neighbour/.." + usp.UCPProfilePath, "/neighbour/%2e%2e" + usp.UCPProfilePath} {
		wantCode(t, register(neighbour, path), usp.ProfileNotTrusted)
	}
}
