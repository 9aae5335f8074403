package uspapi_test

import (
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/usp"
)

// A registry is served by the same binding, and held to the same contract.
func TestARegistryAnswersAsTheContractSays(t *testing.T) {
	t.Parallel()
	for _, overMCP := range []bool{false, true} {
		w := newWorld(t, sitetest.Config{Registry: "registry"})
		claim := object{
			"profile_url": w.origin + usp.ProfilePath, "deployment_mode": usp.Standalone, "name": "Another name",
			"verticals": []string{"appointment"}, "categories": []string{"hair"}, "timezone": "UTC",
		}
		w.origin, w.overMCP = w.URL("registry"), overMCP
		owner := w.agent()
		w.anyone().call(usp.Register, claim).fails(usp.AuthenticationRequired)
		id := owner.call(usp.Register, claim).ok("registration.name", "Harbour Studio").at("registration.id")
		w.anyone().call(usp.GetRegistration, object{"id": id}).ok("registration.status", "active")
		w.anyone().call(usp.SearchBusinesses, object{"categories": []string{"hair"}}).ok("businesses.*.id", id)
		w.anyone().call(usp.SearchServices, object{"query": "kayak"}).ok("services.0.business.id", id, "services.0.rank_signals.hint_usable", "true")
		w.anyone().call(usp.SearchServices, object{}).fails(usp.ValidationError)
		claim["id"], claim["description"] = id, "By the water"
		owner.call(usp.UpdateRegistration, claim).ok("registration.description", "By the water")
		w.agent().call(usp.DeleteRegistration, object{"id": id}).fails(usp.ProfileNotTrusted)
		if overMCP {
			owner.call(usp.DeleteRegistration, object{"id": id}).ok()
		} else if removal, _ := owner.restRequest(usp.DeleteRegistration, object{"id": id}); w.send(removal).status != usp.DeleteRegistration.Status {
			t.Error("deleting did not answer 204")
		}
		w.anyone().call(usp.GetRegistration, object{"id": id}).missing()
	}
}
