package inbound

import (
	"context"
	"net/netip"
)

type clientKey struct{}

// WithClient notes whose request a context belongs to, for what lies below the doors.
func WithClient(ctx context.Context, client netip.Addr) context.Context {
	return context.WithValue(ctx, clientKey{}, client)
}

// Client returns what WithClient noted, or the zero address.
func Client(ctx context.Context) netip.Addr {
	client, _ := ctx.Value(clientKey{}).(netip.Addr)
	return client
}

// Network treats an IPv6 /64 as one caller, since one subscriber has all of it.
func Network(addr netip.Addr) netip.Prefix {
	return netip.PrefixFrom(addr, min(addr.BitLen(), 64)).Masked()
}
