// Package inbound tells a request that was made on this machine from one that a
// proxy here passes on. Both come from a loopback address.
package inbound

import (
	"net/http"
	"net/netip"
	"strings"
)

// ForwardingHeader returns the name of a header that proxies and tunnels add, or
// "" if there is none.
func ForwardingHeader(header http.Header) string {
	for name := range header {
		if isForwarding(strings.ToLower(name)) {
			return name
		}
	}
	return ""
}

func isForwarding(name string) bool {
	switch name {
	case "via", "cdn-loop", "x-original-host", "x-envoy-external-address":
		return true
	}
	// These cover X-Forwarded-*, X-Real-IP, and the names of vendors, such as CF-Connecting-IP.
	return strings.Contains(name, "forwarded") ||
		strings.HasSuffix(name, "real-ip") || strings.HasSuffix(name, "client-ip") || strings.HasSuffix(name, "connecting-ip")
}

// FromThisMachine reports whether r came from a loopback address, and through no
// proxy that shows itself.
func FromThisMachine(r *http.Request) bool {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && peer.Addr().Unmap().IsLoopback() && ForwardingHeader(r.Header) == ""
}
