package oauth

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
)

const longestAddress = 2048

// plainAddress matches a URL whose host a browser reads as we do, and which cannot
// pass for another when it is shown: it has no user, no fragment and only ASCII.
var plainAddress = regexp.MustCompile(`^https?://([A-Za-z0-9][A-Za-z0-9.-]{0,252}|\[::1\])(:[0-9]{1,5})?([/?][!"$-\[\]-~]*)?$`)

// parseAddress reads a client's id or redirect address, which must use HTTPS or stay on the device.
func parseAddress(address string) (u *url.URL, ok bool) {
	if len(address) > longestAddress || !plainAddress.MatchString(address) {
		return nil, false
	}
	u, err := url.Parse(address)
	return u, err == nil && (u.Scheme == "https" || outbound.IsLoopback(u.Hostname()))
}

// redirectKey is the same for two redirect addresses if they match. That takes
// equal text, except that a program on the user's device may listen on any port.
func redirectKey(address string) string {
	u, ok := parseAddress(address)
	if !ok || !outbound.IsLoopback(u.Hostname()) || u.Port() == "" {
		return address
	}
	return strings.Replace(address, u.Host, strings.TrimSuffix(u.Host, ":"+u.Port()), 1)
}
