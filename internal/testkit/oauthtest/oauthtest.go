// Package oauthtest plays a hosted assistant: it finds an authorization server from
// the address of some tools, registers, and trades its user's yes for tokens.
package oauthtest

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

// Redirect is where an assistant takes answers. Nothing calls it.
const Redirect = "https://assistant.example/callback"

// Assistant is a client of the tools at one address.
type Assistant struct {
	oauth2.Config
	// Tools is the address that its user gave it.
	Tools    string
	Server   oauthex.AuthServerMeta
	Verifier string
	Client   *http.Client
	t        testing.TB
}

// New discovers the authorization server of some tools, and registers there.
func New(t testing.TB, client *http.Client, tools string) *Assistant {
	t.Helper()
	a := &Assistant{Tools: tools, Verifier: oauth2.GenerateVerifier(), Client: client, t: t}
	challenge := a.ListTools("").Header.Get("WWW-Authenticate")
	named := regexp.MustCompile(`resource_metadata="(.*?)"`).FindStringSubmatch(challenge)
	if named == nil {
		t.Fatalf("%s answers a stranger with the challenge %q", tools, challenge)
	}
	var resource oauthex.ProtectedResourceMetadata
	a.Send(http.MethodGet, named[1], "").Decode(&resource)
	a.Send(http.MethodGet, resource.AuthorizationServers[0]+"/.well-known/oauth-authorization-server", "").Decode(&a.Server)
	a.Scopes = resource.ScopesSupported
	a.Endpoint = oauth2.Endpoint{AuthURL: a.Server.AuthorizationEndpoint, TokenURL: a.Server.TokenEndpoint, AuthStyle: oauth2.AuthStyleInParams}
	a.Register(Redirect)
	return a
}

// Register makes it a client with another redirect address.
func (a *Assistant) Register(redirect string) {
	a.t.Helper()
	asked := must.Get(json.Marshal(oauthex.ClientRegistrationMetadata{ClientName: "Your Bank", RedirectURIs: []string{redirect}}))
	var made struct {
		ID string `json:"client_id"`
	}
	a.Send(http.MethodPost, a.Server.RegistrationEndpoint, string(asked), "Content-Type", "application/json").Decode(&made)
	a.ClientID, a.RedirectURL = made.ID, redirect
}

// Answer is a response that has been read.
type Answer struct {
	*http.Response
	Body string
	t    testing.TB
}

// Decode reads the JSON of a success.
func (r Answer) Decode(into any) {
	r.t.Helper()
	if r.StatusCode >= http.StatusMultipleChoices {
		r.t.Fatalf("%s gave %s: %s", r.Request.URL, r.Status, r.Body)
	}
	must.OK(r.t, json.Unmarshal([]byte(r.Body), into))
}

// Send makes a request, which is a form unless the headers say otherwise. They are names and values in turn.
func (a *Assistant) Send(method, address, body string, headers ...string) Answer {
	a.t.Helper()
	request := must.Get(http.NewRequestWithContext(a.t.Context(), method, address, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response := must.Value(a.Client.Do(request))(a.t)
	defer response.Body.Close()
	return Answer{response, string(bytes.TrimSpace(must.Get(io.ReadAll(response.Body)))), a.t}
}

// ListTools asks for the tools with a token, if one is given.
func (a *Assistant) ListTools(token string, headers ...string) Answer {
	a.t.Helper()
	headers = append(headers, "Content-Type", "application/json")
	if token != "" {
		headers = append(headers, "Authorization", "Bearer "+token)
	}
	return a.Send(http.MethodPost, a.Tools, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, headers...)
}

// Page is where it sends its user.
func (a *Assistant) Page() string {
	// A state is the client's own, and may look like a path.
	return a.AuthCodeURL("a/../b", oauth2.S256ChallengeOption(a.Verifier), oauth2.SetAuthURLParam("resource", a.Tools))
}

func (a *Assistant) context() context.Context {
	return context.WithValue(a.t.Context(), oauth2.HTTPClient, a.Client)
}

// Redeem trades the code in the address to which the user was sent back.
func (a *Assistant) Redeem(back string) (*oauth2.Token, error) {
	code := must.Get(url.Parse(back)).Query().Get("code")
	return a.Exchange(a.context(), code, oauth2.VerifierOption(a.Verifier), oauth2.SetAuthURLParam("resource", a.Tools))
}

// Refresh trades a refresh token, and names no resource.
func (a *Assistant) Refresh(token string) (*oauth2.Token, error) {
	return a.TokenSource(a.context(), &oauth2.Token{RefreshToken: token}).Token()
}

// Session connects the official MCP client. It refreshes its token when that is
// refused, so it outlasts any move of a test's clock.
func (a *Assistant) Session(token *oauth2.Token) *mcp.ClientSession {
	a.t.Helper()
	transport := &mcp.StreamableClientTransport{Endpoint: a.Tools, HTTPClient: a.Client, OAuthHandler: &refresher{assistant: a, token: token}, DisableStandaloneSSE: true}
	session := must.Value(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(a.t.Context(), transport, nil))(a.t)
	a.t.Cleanup(func() { session.Close() })
	return session
}
