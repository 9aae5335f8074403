package uspapi_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/usp"
)

func TestNpmSignsRequestsAndChecksWebhooks(t *testing.T) {
	t.Parallel()
	// The library reads the real clock.
	w := newWorld(t, sitetest.Config{Clock: sitetest.NewClock(time.Now())})
	date := time.Now().AddDate(0, 0, 3).Format(time.DateOnly)
	slot := w.anyone().slots("yoga", 1, object{"start_date": date, "end_date": date}).ok().at("slots.0.id")
	w.agent().book(slot, nil).ok()
	webhook := w.heard("booking.confirmed")[0]

	var public, private []any
	for _, key := range []*sig.PrivateKey{sig.NewP256(), sig.NewEd25519()} {
		public = append(public, key.Public().NamedJWK())
		private = append(private, object{"kid": key.Public().Thumbprint(), "alg": key.Public().HTTPAlgorithm(), "pkcs8": key.Export()})
	}
	body := marshal(object{"service_id": "yoga", "slot_id": slot, "buyer": ada})
	var out struct {
		Signed   []map[string]string `json:"signed"`
		Verified bool                `json:"verified"`
	}
	testenv.Node(t, "usp-signatures.mjs", object{
		"url": w.origin + "/usp/bookings", "body": string(body), "keys": private,
		"profile": w.publish("/npm", object{"signing_keys": public, "usp": object{"version": usp.Version, "capabilities": usp.Declare(usp.CapBookings)}}),
		"webhook": object{"url": w.platform.URL + "/hook", "headers": webhook.header, "key": w.get(w.origin + usp.ProfilePath).value("keys.0")},
	}, &out)
	if !out.Verified || len(out.Signed) != 2 {
		t.Fatalf("npm answered %+v", out)
	}
	for _, headers := range out.Signed {
		r := w.request(http.MethodPost, w.origin+"/usp/bookings", body)
		for name, value := range headers {
			r.Header.Set(name, value)
		}
		w.send(r).fromREST(usp.CreateBooking).ok("booking.status", "confirmed")
	}
}
