package uspclient

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/usp"
)

// RegistryURL returns the one spelling of a registry's address as a person gives it.
func RegistryURL(address string) (string, error) {
	origin, _, err := agent.Origin(address)
	if err != nil {
		return "", err
	}
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.RawQuery != "" || u.Fragment != "" {
		return "", fmt.Errorf("%q is not a registry's address, which may have a path but no ? or #", address)
	}
	return origin + usp.RegistryPath(u.EscapedPath()), nil
}

// Registry finds the registry at an address, which may have a path. USP does not
// require a registry to have a profile, so where none is served below the address,
// the address itself is taken for the REST endpoint.
func (c Client) Registry(ctx context.Context, address string) (*Server, error) {
	base, err := RegistryURL(address)
	if err != nil {
		return nil, err
	}
	s, err := c.openBelow(ctx, base)
	failed, _ := errors.AsType[*usp.Error](err)
	if !errors.Is(err, ErrNotUSP) && (failed == nil || failed.Code != usp.ProfileMalformed) {
		return s, err
	}
	assumed := &usp.Profile{USP: usp.ProfileBody{
		Version: usp.Version, Capabilities: usp.Declare(usp.CapRegistry),
		Services: map[string][]usp.Binding{usp.ServiceName: {{Version: usp.Version, Transport: "rest", Endpoint: base}}},
	}}
	return &Server{Profile: assumed, ProfileURL: base + usp.ProfilePath, Mode: usp.Standalone, client: c, nonce: new(atomic.Value), noProfile: err}, nil
}
