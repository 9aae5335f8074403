package site

import (
	"net/http"
	"net/netip"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// callHomes is the outbound.Shortcut by which this site's hosts reach its homes. A guest
// chooses where a host calls, and these calls count against nobody's address, so
// it leads only to the two doors that are for hosts.
func (s *Site) callHomes(call *http.Request) (*http.Response, error) {
	forHosts := strings.HasPrefix(call.URL.Path, person.LimitsPath) || strings.HasPrefix(call.URL.Path, person.EventsPath)
	if s.Homes == nil || !forHosts || schcp.HostID(call.URL) != schcp.HostID(s.Homes.URL) {
		return nil, nil
	}
	return s.Server.Call(call, netip.Addr{})
}
