package uspapi

import (
	"cmp"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/server/binding"
	"github.com/pencil-scheduling/pencil/usp"
)

// retiredKeyLife is how long a replaced key stays published. Webhooks are signed
// as they leave, so nothing older needs it.
const retiredKeyLife = 7 * 24 * time.Hour

func (d *door) serveProfile(w http.ResponseWriter, r *http.Request) {
	site, h, err := d.resolve(r)
	if err != nil || len(h.Services) > 0 && !offersAny(h.Definition, func(*host.Service) bool { return true }) {
		binding.Fail(w, r, notOffered())
		return
	}
	binding.ServeProfile(w, r, profile(site, h, d.engine.Now()))
}

func profile(site *binding.Site, h *engine.Host, now time.Time) *usp.Profile {
	p := site.Profile()
	p.USP.Business = &usp.Business{Name: h.Name, Timezone: h.Timezone, Currency: currencyOf(h.Definition)}
	for i := range h.Locations {
		p.USP.Business.Locations = append(p.USP.Business.Locations, renderLocation(&h.Locations[i]))
	}
	if h.Checkout != nil {
		p.USP.CheckoutSystems = []string{"redirect"}
	}
	keys := []sig.JWK{h.Keys.USP.Public().NamedJWK()}
	for _, retired := range h.Keys.Retired {
		if now.Sub(retired.At) <= retiredKeyLife {
			keys = append(keys, retired.USP)
		}
	}
	for _, key := range keys {
		key.Alg, key.Use = string(sig.ES256), "sig"
		jwk, _ := json.Marshal(key) // Strings of ASCII always encode.
		p.Keys = append(p.Keys, jwk)
	}
	p.SigningKeys = p.Keys
	return p
}

// currencyOf gives ISO 4217's code for "no currency" to a host that states no prices.
func currencyOf(def *host.Definition) string { return cmp.Or(def.Currency, "XXX") }
