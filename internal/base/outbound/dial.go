package outbound

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"

	"code.dny.dev/ssrf"
)

const (
	connectTimeout  = 10 * time.Second
	connsPerOrigin  = 128
	idleConnections = 512
)

var guard = ssrf.New(ssrf.WithAnyPort())

// transport is shared by both reaches. That is safe because the name alone
// decides how a connection is dialled, and connections are pooled by name.
// It has no Proxy: one would dial on our behalf, past the guard.
var transport = &http.Transport{
	DialContext:            dial,
	ForceAttemptHTTP2:      true,
	TLSHandshakeTimeout:    connectTimeout,
	MaxConnsPerHost:        connsPerOrigin,
	MaxIdleConnsPerHost:    connsPerOrigin,
	MaxIdleConns:           idleConnections,
	IdleConnTimeout:        time.Minute,
	MaxResponseHeaderBytes: 64 << 10,
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: connectTimeout}
	if !IsLoopback(name) {
		dialer.Control = onlyPublic
		return dialer.DialContext(ctx, network, address)
	}
	if _, err := netip.ParseAddr(name); err == nil {
		return dialer.DialContext(ctx, network, address)
	}
	// Many resolvers know nothing of *.localhost, and some would ask the network.
	conn, err := dialer.DialContext(ctx, network, net.JoinHostPort("127.0.0.1", port))
	if err != nil {
		if conn, err := dialer.DialContext(ctx, network, net.JoinHostPort("::1", port)); err == nil {
			return conn, nil
		}
	}
	return conn, err
}

// onlyPublic sees the resolved address just before the connection is made, so
// a name cannot answer one way for a check and another for the call.
func onlyPublic(network, address string, conn syscall.RawConn) error {
	if guard.Safe(network, address, conn) != nil {
		return errNotPublic
	}
	return nil
}
