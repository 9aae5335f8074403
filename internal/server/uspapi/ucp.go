package uspapi

import (
	"net/http"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/uspapi/binding"
	"github.com/pencil-scheduling/pencil/usp"
)

// A UCP platform pays through UCP's checkout, which we do not have. So a
// UCP-native profile leads to an endpoint of its own, without the services that
// are paid for first. Subscriptions would tell of those, so it has none.
const ucpPrefix = "/ucp"

var ucpCapabilities = usp.Declare(usp.CapCatalog, usp.CapAvailability, usp.CapBookings, usp.CapWaitlist)

// hiddenFrom reports whether the call's endpoint leaves out a service that USP offers.
func hiddenFrom(c *call, s *host.Service) bool { return c.Site.Prefix == ucpPrefix && s.PaidFirst() }

func (d *door) mountUCP(s *server.Server) {
	var operations []binding.Operation[*engine.Host]
	for _, op := range d.operations() {
		if ucpCapabilities.Has(op.Capability) && op.Method != usp.ConfirmPayment {
			operations = append(operations, op.Screened(screenUCP))
		}
	}
	s.Mount("usp", binding.New(binding.Config[*engine.Host]{
		Name: "pencil-usp", Instructions: instructions, Operations: operations, Prefix: ucpPrefix,
		Resolve: d.resolveUCP, Store: d.engine.Documents(), Now: d.engine.Now, Log: d.log,
	}), ucpPrefix+binding.RESTPath+"/")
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
	if err != nil || len(slices.DeleteFunc(offered(h.Definition), (*host.Service).PaidFirst)) == 0 {
		binding.Fail(w, r, notNative())
		return
	}
	binding.ServeProfile(w, r, profile(site, h, d.engine.Now()).UCP())
}

func screenUCP(c *call, request usp.Checker) error {
	var id string
	refusal := unknownService
	switch r := request.(type) {
	case *usp.ServiceRequest:
		id, refusal = r.ServiceID, func() error { return usp.NotFound("service") }
	case *usp.AvailabilityRequest:
		id = r.ServiceID
	case *usp.HoldRequest:
		id = r.ServiceID
	case *usp.CreateBookingRequest:
		id = r.ServiceID
	case *usp.JoinRequest:
		id = r.ServiceID
	}
	if s := c.Target.Service(id); s != nil && s.PaidFirst() {
		return refusal()
	}
	return nil
}
