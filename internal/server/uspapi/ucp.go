package uspapi

import (
	"net/http"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/binding"
	"github.com/pencil-scheduling/pencil/usp"
)

// A UCP platform pays through UCP's checkout, which we do not have. So a
// UCP-native profile leads to an endpoint of its own, without the services that
// are paid for first. Subscriptions would tell of those, so it has none.
const ucpPrefix = "/ucp"

var ucpCapabilities = usp.Declare(usp.CapCatalog, usp.CapAvailability, usp.CapBookings, usp.CapWaitlist, usp.CapQuestions)

// hiddenFrom reports whether the call's endpoint leaves out a service that USP offers.
func hiddenFrom(c *call, s *host.Service) bool { return c.Site.Prefix == ucpPrefix && s.PaidFirst() }

func (d *door) mountUCP(s *server.Server) {
	operations := slices.DeleteFunc(d.operations(), func(op binding.Operation[*engine.Host]) bool {
		return !ucpCapabilities.Has(op.Capability) || op.Method == usp.ConfirmPayment
	})
	d.mountEndpoint(s, ucpPrefix, operations, d.resolveUCP)
	s.Mount("usp", http.HandlerFunc(d.serveUCPProfile), usp.UCPProfilePath)
}

func notNative() *usp.Error { return usp.NotFound("UCP profile") }

func (d *door) resolveUCP(r *http.Request) (*binding.Site, *engine.Host, error) {
	site, h, err := d.resolve(r)
	if err != nil || !h.USP.UCP {
		return nil, nil, notNative()
	}
	site.Prefix, site.Capabilities, site.OtherProfileURL = ucpPrefix, ucpCapabilities, h.URL+usp.UCPProfilePath
	return site, h, nil
}

func (d *door) serveUCPProfile(w http.ResponseWriter, r *http.Request) {
	site, h, err := d.resolveUCP(r)
	if err != nil || !offersAny(h.Definition, func(s *host.Service) bool { return !s.PaidFirst() }) {
		binding.Fail(w, r, notNative())
		return
	}
	binding.ServeProfile(w, r, profile(site, h, d.engine.Now()).UCP())
}
