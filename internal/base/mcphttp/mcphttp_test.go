package mcphttp_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pencil-scheduling/pencil/internal/base/mcphttp"
)

type greeting struct {
	Name  string   `json:"name" jsonschema:"Whom to greet."`
	Also  []string `json:"also,omitempty"`
	Times *int     `json:"times,omitzero"`
}

func serve(t *testing.T) *httptest.Server {
	t.Helper()
	greet := mcphttp.Typed(mcphttp.Tool{Name: "greet", Description: "Greets.", ReadOnly: true},
		func(_ context.Context, r *http.Request, in greeting) (greeting, string, error) {
			if in.Name == "" {
				return in, "", errors.New("name is needed")
			}
			return in, "Hello, " + in.Name + r.Header.Get("Authorization"), nil
		})
	broken := mcphttp.Tool{Name: "broken", Input: mcphttp.Schema[struct{}], Call: func(context.Context, mcphttp.Call) (mcphttp.Result, error) {
		return mcphttp.Result{}, errors.New("the password is swordfish")
	}}
	panics := mcphttp.Tool{Name: "panics", Input: mcphttp.Schema[struct{}], Call: func(context.Context, mcphttp.Call) (mcphttp.Result, error) {
		panic("the password is swordfish")
	}}
	server := httptest.NewServer(mcphttp.NewHandler(mcphttp.Options{
		Name: "test", Log: slog.New(slog.DiscardHandler),
		AllowHost: func(host string) bool { return strings.HasPrefix(host, "127.0.0.1:") },
	}, []mcphttp.Tool{greet, broken, panics}))
	t.Cleanup(server.Close)
	return server
}

func TestTheSDKsClientCallsOverHTTPAndThroughTheRelay(t *testing.T) {
	server := serve(t)
	fromClient, toRelay := io.Pipe()
	fromRelay, toClient := io.Pipe()
	relay := mcphttp.Relay{Client: server.Client(), Endpoint: server.URL, Token: "t"}
	go func() { toClient.CloseWithError(relay.Run(t.Context(), fromClient, toClient)) }()

	for want, transport := range map[string]mcp.Transport{
		"Hello, Ada":         &mcp.StreamableClientTransport{Endpoint: server.URL},
		"Hello, AdaBearer t": &mcp.IOTransport{Reader: fromRelay, Writer: toRelay},
	} {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		listed, err := session.ListTools(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		schema, _ := json.Marshal(listed.Tools[1].InputSchema, json.Deterministic(true))
		if want := `{"additionalProperties":false,"properties":{"also":{"items":{"type":"string"},"type":"array"},"name":{"description":"Whom to greet.","type":"string"},"times":{"type":"integer"}},"required":["name"],"type":"object"}`; string(schema) != want {
			t.Errorf("schema is %s", schema)
		}
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "greet", Arguments: greeting{Name: "Ada"}})
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Content[0].(*mcp.TextContent).Text; got != want || result.StructuredContent.(map[string]any)["name"] != "Ada" {
			t.Errorf("got %q and %v, want %q", got, result.StructuredContent, want)
		}
	}
}

func TestRequests(t *testing.T) {
	server := serve(t)
	call := func(name, arguments string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `","arguments":` + arguments + `}}`
	}
	ada := call("greet", `{"name":"Ada"}`)
	const greeted = `"result":{"content":[{"type":"text","text":"Hello, Ada"}],"structuredContent":{"name":"Ada"}}`
	for name, c := range map[string]struct {
		body, header, value string
		status              int
		want                string
	}{
		"plain":              {ada, "", "", 200, greeted},
		"only JSON accepted": {ada, "Accept", "application/json", 200, greeted},
		"an old version":     {ada, "Mcp-Protocol-Version", "2024-11-05", 200, greeted},
		"unknown version":    {ada, "Mcp-Protocol-Version", "2001-01-01", 400, "Unsupported"},
		"a form":             {ada, "Content-Type", "text/plain", 415, "application/json"},
		"another origin":     {ada, "Origin", "https://elsewhere.example", 403, "Origin"},
		"another host":       {ada, "Host", "rebound.example", 403, "Host"},
		"duplicate name":     {call("greet", `{"name":"Ada","name":"Eve"}`), "", "", 400, "duplicate"},
		"batch":              {"[" + ada + "]", "", "", 400, "-32600"},
		"too large":          {call("greet", `{"name":"`+strings.Repeat("a", mcphttp.MaxBody)+`"}`), "", "", 413, "at most"},
		"misspelt argument":  {call("greet", `{"nmae":"Ada"}`), "", "", 200, `"isError":true`},
		"refusal":            {call("greet", `null`), "", "", 200, `"name is needed"}],"isError":true`},
		"unknown tool":       {call("wave", `{}`), "", "", 200, "unknown tool"},
		"a panic":            {call("panics", `{}`), "", "", 200, `{"code":-32603,"message":"The server failed. Try again."}`},
		"internal error":     {call("broken", `{}`), "", "", 200, `{"code":-32603,"message":"The server failed. Try again."}`},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, strings.NewReader(c.body))
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		if c.header == "Host" {
			request.Host = c.value
		} else if c.header != "" {
			request.Header.Set(c.header, c.value)
		}
		response, err := server.Client().Do(request)
		if err != nil {
			t.Fatal(name, err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(string(body), c.want) {
			t.Errorf("%s: %d %s", name, response.StatusCode, body)
		}
	}
}

func TestTheRelayAnswersEveryRequestAndOutlivesFailures(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Mcp-Method") {
		case "initialize":
			w.Header().Set("Mcp-Session-Id", "s1")
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, "event: message\r\ndata: {\"jsonrpc\":\"2.0\",\"id\":1,\r\ndata: \"result\":{\"protocolVersion\":\"2025-06-18\"}}\r\n\r\n")
		default:
			http.Error(w, "down for "+r.Header.Get("Mcp-Session-Id")+" at "+r.Header.Get("Mcp-Protocol-Version"), http.StatusBadGateway)
		}
	}))
	defer server.Close()
	var out strings.Builder
	relay := mcphttp.Relay{Client: server.Client(), Endpoint: server.URL}
	err := relay.Run(t.Context(), strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize"}

{"jsonrpc":"2.0","method":"notifications/initialized"}
not json
{"jsonrpc":"2.0","id":2,"method":"tools/list"}`), &out)
	if err != nil || strings.Count(out.String(), "\n") != 3 {
		t.Fatalf("%v\n%s", err, &out)
	}
	for _, want := range []string{`"protocolVersion":"2025-06-18"`, `"id":null,"error":{"code":-32700`, `"id":2,"error"`, "down for s1 at 2025-06-18"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %s in\n%s", want, &out)
		}
	}
}
