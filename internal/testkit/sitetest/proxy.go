package sitetest

import (
	"net/http"
	"net/netip"

	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

// BehindProxy is for Config.Options. The site then believes what From says of a request.
func BehindProxy(options *site.Options) {
	options.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
}

// From sends requests as a proxy would for a visitor at an address, which a local
// host wants to be on loopback. It is only named in a header, and is never dialled.
func (s *Site) From(address string) http.RoundTripper {
	return testenv.Editing(s.Client.Transport, func(r *http.Request) { r.Header.Set("X-Forwarded-For", address) })
}
