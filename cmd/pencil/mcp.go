package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/mcphttp"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/server/binding"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/usp"
)

type mcpCmd struct {
	URL   string `arg:"" optional:"" help:"A host's address, for its USP tools, or any MCP endpoint, such as a desk's. Without one: your own pencil me, which is started if need be."`
	Data  string `help:"Your own folder, as for pencil me (default: pencil/me among your settings)." placeholder:"DIR" type:"path"`
	Token string `help:"A bearer token to send: a desk token, an API key or an OAuth token. Prefer the variable, which others cannot see."`
}

func (c mcpCmd) Run(ctx context.Context) error {
	if c.URL == "" {
		return c.relayToMe(ctx)
	}
	endpoint, err := mcpEndpoint(c.URL)
	if err != nil {
		return err
	}
	client := outbound.Client{Reach: outbound.ReachOf(endpoint), Timeout: 2 * time.Minute, MaxBytes: 16 << 20}
	return relayStdio(ctx, &mcphttp.Relay{Client: client.HTTP(), Endpoint: endpoint, Token: strings.TrimSpace(c.Token)})
}

func (c mcpCmd) relayToMe(ctx context.Context) error {
	program, err := os.Executable()
	if err == nil && c.Data == "" {
		c.Data, err = me.DefaultDir()
	}
	if err != nil {
		return err
	}
	return relayStdio(ctx, me.Relay(c.Data, program))
}

// relayStdio ends on an interrupt too, which a read of standard input does not.
func relayStdio(ctx context.Context, relay *mcphttp.Relay) error {
	ended := make(chan error, 1)
	go func() { ended <- relay.Run(ctx, os.Stdin, os.Stdout) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

func mcpEndpoint(address string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err == nil {
		err = outbound.Local.Check(u)
	}
	if err != nil {
		return "", fmt.Errorf("the URL should look like https://salon.example: %w", err)
	}
	if path := strings.TrimSuffix(u.Path, "/"); path == "" || path == usp.ProfilePath || path == binding.RESTPath {
		u.Path = binding.MCPPath
	}
	return u.String(), nil
}
