package mcphttp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// MaxBody is the most bytes that one message to a server may have.
const MaxBody = 256 << 10

const (
	headerVersion = "Mcp-Protocol-Version"
	headerMethod  = "Mcp-Method"
	headerName    = "Mcp-Name"
	headerSession = "Mcp-Session-Id"

	acceptBoth = "application/json, text/event-stream"
)

// Options describe a server.
type Options struct {
	Name, Version string
	// Instructions tell a model how the tools fit together.
	Instructions string
	// AllowHost guards against DNS rebinding. It may be nil behind a router that
	// has already matched the request's Host.
	AllowHost func(host string) bool
	// AnyOrigin lets other sites' pages call. It is for a server that is reached
	// only with a bearer token, which no browser adds by itself.
	AnyOrigin bool
	// Heard, if set, is told each message's method, and the client's name for itself where the message has one.
	Heard func(ctx context.Context, method, client string)
	// Log receives the errors that callers are not shown; nil means slog.Default.
	Log *slog.Logger
}

type server struct {
	Options
	tools   []Tool
	origins http.CrossOriginProtection
	sdk     func() http.Handler
}

// NewHandler serves the tools. Values in a request's context reach them.
func NewHandler(options Options, tools []Tool) http.Handler {
	s := &server{Options: options, tools: tools}
	if s.Log == nil {
		s.Log = slog.Default()
	}
	s.sdk = sync.OnceValue(s.newSDK)
	return s
}

// message is as much of a JSON-RPC request as routing needs.
type message struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
		Meta      struct {
			Version string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	} `json:"params"`
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.AllowHost != nil && !s.AllowHost(r.Host) || !s.AnyOrigin && s.origins.Check(r) != nil {
		http.Error(w, "This server does not answer that Host or Origin.", http.StatusForbidden)
		return
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "This MCP server keeps no sessions or streams: use POST.", http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxBody))
	if err != nil {
		send(w, http.StatusRequestEntityTooLarge, failure(nil, &Error{Code: jsonrpc.CodeInvalidRequest, Message: "A message may have at most " + strconv.Itoa(MaxBody) + " bytes."}))
		return
	}
	// The SDK would accept duplicate names and batches, either of which lets one
	// signed request mean two things.
	var m message
	if err := json.Unmarshal(body, &m); err != nil {
		code := jsonrpc.CodeParseError
		if errors.As(err, new(*json.SemanticError)) {
			code = jsonrpc.CodeInvalidRequest
		}
		send(w, http.StatusBadRequest, failure(nil, &Error{Code: code, Message: "Send one JSON-RPC message, with no duplicate names: " + err.Error()}))
		return
	}
	if s.Heard != nil {
		s.Heard(r.Context(), m.Method, clientName(body))
	}
	call := Call{Arguments: m.Params.Arguments, Request: r, Body: body}
	forSDK := r.Clone(context.WithValue(r.Context(), callKey{}, call))
	forSDK.Body = io.NopCloser(bytes.NewReader(body))
	// The answer is always JSON, but the SDK refuses a client that does not accept a stream too.
	forSDK.Header.Set("Accept", acceptBoth)
	s.sdk().ServeHTTP(w, forSDK)
}

// clientName reads initialize, or any request of the protocol's later versions.
func clientName(body []byte) string {
	type client struct {
		Name  string `json:"name"`
		Title string `json:"title"`
	}
	var m struct {
		Params struct {
			Client client `json:"clientInfo"`
			Meta   struct {
				Client client `json:"io.modelcontextprotocol/clientInfo"`
			} `json:"_meta"`
		} `json:"params"`
	}
	_ = json.Unmarshal(body, &m) // A name that cannot be read is no name.
	said := cmp.Or(m.Params.Client, m.Params.Meta.Client)
	return cmp.Or(said.Title, said.Name)
}

// run calls a tool under its HTTP request's context.
func (s *server) run(tool Tool, call Call) (result Result, failed *Error) {
	ctx := call.Request.Context()
	// The SDK calls tools on a goroutine of its own, where a panic would end the process.
	defer func() {
		if cause := recover(); cause != nil {
			s.Log.ErrorContext(ctx, "tool panicked", "tool", tool.Name, "panic", cause, "stack", string(debug.Stack()))
			failed = errInternal
		}
	}()
	switch call.Arguments.Kind() {
	case '{':
	case 0, 'n':
		call.Arguments = jsontext.Value("{}")
	default:
		return Result{}, &Error{Code: jsonrpc.CodeInvalidParams, Message: "The arguments must be an object."}
	}
	result, err := tool.Call(ctx, call)
	if err != nil && !errors.As(err, &failed) {
		s.Log.ErrorContext(ctx, "tool failed", "tool", tool.Name, "error", err)
		failed = errInternal
	}
	return result, failed
}

var errInternal = &Error{Code: jsonrpc.CodeInternalError, Message: "The server failed. Try again."}

type callKey struct{}

func (s *server) newSDK() http.Handler {
	sdk := mcp.NewServer(&mcp.Implementation{Name: s.Name, Version: s.Version}, &mcp.ServerOptions{
		Instructions: s.Instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	for _, tool := range s.tools {
		sdk.AddTool(&mcp.Tool{
			Name: tool.Name, Title: tool.Title, Description: tool.Description, InputSchema: tool.Input(),
			Annotations: &mcp.ToolAnnotations{
				Title: tool.Title, ReadOnlyHint: tool.ReadOnly, DestructiveHint: &tool.Destructive,
				IdempotentHint: tool.ReadOnly || tool.Idempotent, OpenWorldHint: new(!tool.Local),
			},
		}, s.sdkHandler(tool))
	}
	// The SDK's own Host check refuses every request from a reverse proxy.
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return sdk },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true})
}

func (s *server) sdkHandler(tool Tool) mcp.ToolHandler {
	return func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		result, failed := s.run(tool, ctx.Value(callKey{}).(Call))
		if failed != nil {
			return nil, &jsonrpc.Error{Code: int64(failed.Code), Message: failed.Message, Data: []byte(failed.Data)}
		}
		answer := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}, IsError: result.IsError}
		if len(result.Structured) > 0 {
			answer.StructuredContent = result.Structured
		}
		return answer, nil
	}
}

// CodeRefused is JSON-RPC's first code for a server's own errors.
const CodeRefused = -32000

// Refuse answers an MCP request with a JSON-RPC error before any tool runs, as
// a rate limit must.
func Refuse(w http.ResponseWriter, r *http.Request, status int, failed *Error) {
	var m message
	_ = json.UnmarshalRead(io.LimitReader(r.Body, MaxBody), &m) // Without an id, the answer's is null.
	send(w, status, failure(m.ID, failed))
}

func failure(id jsontext.Value, failed *Error) []byte {
	out, _ := json.Marshal(struct { // Every member always encodes.
		JSONRPC string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
		Error   *Error         `json:"error"`
	}{"2.0", id, failed}, jsontext.AllowInvalidUTF8(true))
	return out
}

func send(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(body) // This fails only if the client has gone.
}
