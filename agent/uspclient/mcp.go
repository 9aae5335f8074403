package uspclient

import (
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/base/version"
	"github.com/pencil-scheduling/pencil/usp"
)

// overMCP makes one call in a session of its own, so that a Server needs no closing.
func (s *Server) overMCP(ctx context.Context, c call) ([]byte, error) {
	arguments, err := s.toolArguments(c)
	if err != nil {
		return nil, err
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "pencil", Version: version.String()}, nil).Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: s.Profile.Endpoint("mcp"), HTTPClient: outbound.Client{Reach: s.reach(), MaxBytes: maxAnswer}.HTTPWith(s.client.HTTP),
		MaxRetries: -1, DisableStandaloneSSE: true,
	}, nil)
	if err != nil {
		return nil, s.rpcError(err)
	}
	defer session.Close()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: c.Name, Arguments: stdjson.RawMessage(arguments)})
	if err != nil {
		return nil, s.rpcError(err)
	}
	if result.StructuredContent == nil {
		return nil, s.invalid("it has no structuredContent")
	}
	return json.Marshal(result.StructuredContent)
}

func (s *Server) toolArguments(c call) ([]byte, error) {
	if c.Access == usp.Public {
		return c.arguments, nil
	}
	arguments := struct {
		Meta usp.CallMeta   `json:"_meta"`
		Rest jsontext.Value `json:",embed"`
	}{usp.CallMeta{USP: usp.CallFacts{Profile: s.client.Profile, IdempotencyKey: c.idempotencyKey}}, c.arguments}
	unproven, err := json.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	target, err := usp.ToolTarget(c.Name, s.ProfileURL, unproven)
	if err != nil {
		return nil, err
	}
	if arguments.Meta.USP.Authorization, err = s.authorize(c.Method, target); err != nil {
		return nil, err
	}
	return json.Marshal(arguments)
}

func (s *Server) rpcError(err error) error {
	if wire, ok := errors.AsType[*jsonrpc.Error](err); ok {
		if failed := new(usp.Error); usp.Unmarshal(wire.Data, failed) == nil && failed.Code != "" {
			return failed
		}
		if wire.Code == jsonrpc.CodeMethodNotFound || wire.Code == jsonrpc.CodeInvalidParams {
			return usp.Errorf(usp.InvalidRequest, "%s", wire.Message)
		}
	}
	return s.unanswered(fmt.Errorf("%s: %w", s.Origin(), err))
}
