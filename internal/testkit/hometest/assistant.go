package hometest

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/oauthtest"
)

// Assistant is an MCP client that a person has connected.
type Assistant struct {
	*mcp.ClientSession
	t testing.TB
}

// Connect has a hosted assistant sign in by OAuth, at one prompt.
func (p *Person) Connect() *Assistant { return p.ConnectThrough(p.Site.Client) }

// ConnectThrough is Connect for an assistant with a client of the test's own.
func (p *Person) ConnectThrough(client *http.Client) *Assistant {
	p.t.Helper()
	a := oauthtest.New(p.t, client, p.Site.Homes.URL.String()+home.ToolsPath)
	return &Assistant{a.Session(must.Value(a.Redeem(p.Allow(a.Page())))(p.t)), p.t}
}

// Allow says yes on an assistant's consent page, and returns where the browser is then sent.
func (p *Person) Allow(page string) (back string) {
	redirect := must.Get(url.Parse(page)).Query().Get("redirect_uri")
	return p.Browser.StoppingAt(redirect).Open(page).Touch("Connect", p.Passkey).URL.String()
}

// Call runs a tool with arguments in JSON, and checks that its result has some texts. A refusal begins with "ERROR ".
func (a *Assistant) Call(tool, arguments string, want ...string) (result string) {
	a.t.Helper()
	answer := must.Value(a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: jsontext.Value(arguments)}))(a.t)
	result = answer.Content[0].(*mcp.TextContent).Text
	if answer.IsError {
		result = "ERROR " + result
	}
	for _, part := range want {
		if !strings.Contains(result, part) {
			a.t.Fatalf("%s %s does not say %q:\n%s", tool, arguments, part, result)
		}
	}
	return result
}
