package conformance

import (
	"cmp"
	stdjson "encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pencil-scheduling/pencil/internal/base/version"
	"github.com/pencil-scheduling/pencil/usp"
)

// optionalTools are those that a business may lack although it has their capability.
var optionalTools = []usp.Method{usp.ReadFeed, usp.ConfirmBooking, usp.ConfirmPayment}

func (u *uspRun) mcpChecks() []check {
	return []check{
		{"mcp.tools", "MCP lists a tool, with a schema, for each method of each advertised capability.", "profile.bindings", u.withSession(u.toolList)},
		{"mcp.call", "A tool answers with structured content in USP's envelope.", "mcp.tools", u.withSession(func(session *mcp.ClientSession) error {
			result, err := u.browse(session, usp.ListServices, "")
			if err != nil {
				return err
			}
			return cmp.Or(want(!result.IsError, "%s failed", usp.ListServices.Name),
				about("structuredContent", has(encode(result.StructuredContent), "usp.version", "services")))
		})},
		{"mcp.error", "A protocol error is a JSON-RPC error with its code and content as data.", "mcp.call", u.withSession(func(session *mcp.ClientSession) error {
			_, err := u.browse(session, usp.GetService, noSuchID)
			failed, ok := errors.AsType[*jsonrpc.Error](err)
			if !ok {
				return cmp.Or(err, errors.New("an unknown service was no JSON-RPC error"))
			}
			return about("the error's data", has([]byte(failed.Data), "code", "content"))
		})},
	}
}

// doorman notes whether an endpoint turned the caller away, which the MCP client does not say.
type doorman struct {
	http.RoundTripper
	status atomic.Int64
}

func (d *doorman) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := d.RoundTripper.RoundTrip(r)
	if err == nil && slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}, response.StatusCode) {
		d.status.Store(int64(response.StatusCode))
	}
	return response, err
}

func (u *uspRun) withSession(test func(*mcp.ClientSession) error) func() error {
	return func() error {
		endpoint, door := u.profile.Endpoint("mcp"), &doorman{RoundTripper: u.Transport}
		skipIf(endpoint == "", "the host has no MCP binding")
		session, err := mcp.NewClient(&mcp.Implementation{Name: "pencil-check", Version: version.String()}, nil).Connect(u.ctx, &mcp.StreamableClientTransport{
			Endpoint: endpoint, MaxRetries: -1, DisableStandaloneSSE: true,
			HTTPClient: &http.Client{Transport: door, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		}, nil)
		if err == nil {
			defer session.Close()
			err = test(session)
		}
		switch status := door.status.Load(); {
		case err != nil && u.ctx.Err() != nil:
			return ErrInterrupted
		case err != nil && status != 0:
			return skipf("the MCP endpoint turns a stranger away with %d", status)
		}
		return err
	}
}

func (u *uspRun) toolList(session *mcp.ClientSession) error {
	const mostTools = 1000
	schemas, count := map[string]answer{}, 0
	for tool, err := range session.Tools(u.ctx, nil) {
		count++
		if err != nil || count > mostTools {
			return cmp.Or(err, errors.New("the list of tools does not end"))
		}
		schemas[tool.Name] = answer{body: encode(tool.InputSchema)}
	}
	for _, method := range usp.Methods() {
		forHolds := method == usp.HoldSlot || method == usp.ReleaseHold
		if !u.offers(method.Capability) || slices.Contains(optionalTools, method) || forHolds && !u.holds() {
			continue
		}
		schema, listed := schemas[method.Name]
		if err := cmp.Or(want(listed, "%s is not listed", method.Name), want(schema.text("type") == "object", "%s takes no object", method.Name)); err != nil {
			return err
		}
	}
	return nil
}

// browse calls a public tool, naming the platform only if the business asks for that.
func (u *uspRun) browse(session *mcp.ClientSession, method usp.Method, serviceID string) (*mcp.CallToolResult, error) {
	u.needsCapability(usp.CapCatalog)
	arguments := struct {
		Meta      *usp.CallMeta `json:"_meta,omitzero"`
		ServiceID string        `json:"service_id,omitzero"`
	}{ServiceID: serviceID}
	call := func() (*mcp.CallToolResult, error) {
		return session.CallTool(u.ctx, &mcp.CallToolParams{Name: method.Name, Arguments: stdjson.RawMessage(encode(arguments))})
	}
	result, err := call()
	if err != nil && u.platform != "" {
		arguments.Meta = &usp.CallMeta{USP: usp.CallFacts{Profile: u.platform}}
		result, err = call()
	}
	if failed, ok := errors.AsType[*jsonrpc.Error](err); ok {
		code := usp.Code(answer{body: failed.Data}.text("code"))
		switch status, _ := code.Numbers(); {
		case code == usp.ProfileUnreachable, code == usp.InvalidProfileURL:
			return nil, skip(noPlatform)
		case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusTooManyRequests:
			return nil, skipf("the host does not show a stranger its catalog: %s", failed.Message)
		}
	}
	return result, err
}
