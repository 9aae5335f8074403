package person

import (
	"cmp"
	"context"
	"net/netip"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/inbound"
)

// networks has the network from which someone at a home last proved their presence. Their
// assistant's address is shared with strangers, and the server's with every home.
const networks document.Single[netip.Addr] = "person_network"

// Network is the address under which a home calls hosts on its own site. Homes that have none share one.
func (p *Person) Network(ctx context.Context) (netip.Addr, error) {
	address, err := networks.Get(ctx, p.Read())
	return cmp.Or(address, netip.IPv4Unspecified()), err
}

// NotePresence follows a proof of presence, in the request that brought it. If it fails, the last network stands.
func (p *Person) NotePresence(ctx context.Context) { p.LogFailure(ctx, noteNetwork(ctx, p.Read())) }

func noteNetwork(ctx context.Context, in document.Scope) error {
	client := inbound.Client(ctx)
	if !client.IsValid() {
		return nil
	}
	address := inbound.Network(client).Addr()
	if was, err := networks.Get(ctx, in); err != nil || was == address {
		return err
	}
	return networks.Put(ctx, in, address)
}
