// Package binding serves a table of USP operations over both REST and MCP. It
// reads each request, authenticates its caller, negotiates, and writes the
// answer, so that an operation is written once and knows neither transport.
// A business and a registry differ only in their tables and their Site.
package binding

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/mcphttp"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/usp"
)

// Where the two bindings are, under a site's origin.
const (
	RESTPath = "/usp"
	MCPPath  = "/usp/mcp"
)

// Site is the business or registry that a request is for.
type Site struct {
	// ID names its documents in the store: a host's id, or document.Site.
	ID string
	// Origin is its URL, with no path.
	Origin string
	// Prefix is that of the Config that serves it.
	Prefix string
	// OtherProfileURL is where it publishes a profile besides usp.ProfilePath, if anywhere.
	OtherProfileURL string
	Capabilities    usp.Capabilities
	// Credentials reads the booking-scoped credentials that the site issued. It
	// is nil for a site that issues none.
	Credentials func(value string) (usp.Grant, bool)
	// Nonces, if set, returns those of which every proof must carry one.
	Nonces func(now time.Time) []string
	// Clients are registered beforehand, by API key or certificate.
	Clients []host.USPClient
	// OAuthIssuer, if set, issues the bearer tokens accepted for OAuthAudience.
	OAuthIssuer, OAuthAudience string
	// UseNonce durably records a proof's nonce, and reports whether it was new.
	// If it is nil, nonces are kept among the site's documents.
	UseNonce func(ctx context.Context, nonce Nonce) (fresh bool, err error)
	// Staff finds a bearer token among the business's own.
	Staff func(ctx context.Context, secret string) (token account.Token, found bool, err error)
	// ByHand, if set, gives the page on which a person can do what a request asks, or "".
	ByHand func(request any) string
}

// Reach says which addresses may be called for the site.
func (s *Site) Reach() outbound.Reach { return outbound.ReachOf(s.Origin) }

// Profile returns as much of the site's profile as the binding knows.
func (s *Site) Profile() *usp.Profile {
	policy := s.policy()
	return &usp.Profile{Authorization: policy, USP: usp.ProfileBody{
		Version: usp.Version, Services: usp.Bindings(s.Origin+s.Prefix+RESTPath, s.Origin+s.Prefix+MCPPath), Capabilities: s.Capabilities, Authorization: policy,
	}}
}

func (s *Site) policy() *usp.AuthorizationPolicy {
	policy := &usp.AuthorizationPolicy{Required: true, ProofAlgorithms: []string{"EdDSA", "ES256"}, Issuer: s.OAuthIssuer}
	offer := func(mechanism usp.Mechanism, offered bool) {
		if offered {
			policy.Mechanisms = append(policy.Mechanisms, mechanism)
		}
	}
	var keys, certificates bool
	for _, client := range s.Clients {
		keys, certificates = keys || client.APIKeyHash != "", certificates || client.CertificateHash != ""
	}
	offer(usp.PlatformKeyPop, true)
	offer(usp.ScopedCredential, s.Credentials != nil)
	offer(usp.HTTPMessageSignature, true)
	offer(usp.APIKey, keys)
	offer(usp.OAuth2Bearer, s.OAuthIssuer != "")
	offer(usp.MutualTLS, certificates)
	return policy
}

// Call is one authenticated request. T is what the table's owner knows about the site.
type Call[T any] struct {
	Site   *Site
	Target T
	Admission
	ProfileURL string
	// IfMatch is empty unless the caller sent it.
	IfMatch string
	// Digest is set on a write with an IdempotencyKey. It tells a retry from another
	// call under the same key, and is the same over either transport.
	Digest  []byte
	OverMCP bool
	Now     time.Time
}

// Attempt names a write for document.Once, for operations whose state is documents.
func (c *Call[T]) Attempt() document.Attempt {
	if c.IdempotencyKey == "" {
		return document.Attempt{}
	}
	return document.Attempt{Kind: "usp-answer", Key: hashHex([]byte(c.Caller.ID + "\n" + c.IdempotencyKey)), Digest: c.Digest}
}

func digestOf(method usp.Method, request usp.Checker) ([]byte, error) {
	h := sha256.New()
	h.Write([]byte(method.Name))
	err := json.MarshalWrite(h, request, json.Deterministic(true))
	return h.Sum(nil), err
}

// Operation is one row of a table.
type Operation[T any] struct {
	usp.Method
	About

	newRequest func() usp.Checker
	run        func(context.Context, *Call[T], usp.Checker) (usp.Response, string, error)
	tool       mcphttp.Tool
}

// About describes an operation to assistants, and to the binding.
type About struct {
	Title, Description string
	// Destructive operations undo or replace something.
	Destructive bool
	// SpendsProof lets an operation record Call.Proof in its own transaction, to
	// save a commit. It must then have no effect outside that transaction.
	SpendsProof bool
}

// Op makes a row of a table. An error from run is a *usp.Error, a *usp.Message
// that refuses the call, or the server's own fault. Summary puts an answer
// into words for a model; it is not called on a refusal, nor over REST.
func Op[T, Request any, P interface {
	*Request
	usp.Checker
}, Response usp.Response](
	method usp.Method, about About,
	run func(context.Context, *Call[T], P) (Response, error),
	summary func(Response) string,
) Operation[T] {
	return Operation[T]{
		Method: method, About: about,
		newRequest: func() usp.Checker { return P(new(Request)) },
		tool:       describe[Request](method, about),
		run: func(ctx context.Context, call *Call[T], request usp.Checker) (usp.Response, string, error) {
			response, err := run(ctx, call, request.(P))
			if err != nil {
				return nil, "", err
			}
			if !call.OverMCP || response.Head().Refusal() != nil {
				return response, "", nil
			}
			return response, summary(response), nil
		},
	}
}

// Appender is a response that writes its own JSON, for speed.
type Appender interface {
	AppendJSON(dst []byte) ([]byte, error)
}

// Config describes a Server.
type Config[T any] struct {
	// Name and Instructions introduce the server to an MCP client.
	Name, Instructions string
	Operations         []Operation[T]
	// Prefix comes before RESTPath and MCPPath, for a second endpoint at one origin.
	Prefix string
	// Resolve finds the site that a request is for.
	Resolve func(*http.Request) (*Site, T, error)
	Store   document.Store
	Now     func() time.Time
	Log     *slog.Logger
	// Transport replaces the guarded client that fetches profiles and keys. Nil
	// is right for everything but published test data.
	Transport http.RoundTripper
}

// Server answers below RESTPath and at MCPPath.
type Server[T any] struct {
	config Config[T]
	gate   *gate
	mux    *http.ServeMux
}

// New returns a server for a table of operations.
func New[T any](config Config[T]) *Server[T] {
	s := &Server[T]{config: config, gate: newGate(config.Store, config.Transport), mux: http.NewServeMux()}
	s.routeREST()
	s.routeMCP()
	return s
}

func (s *Server[T]) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Refuse words the server's own refusals as USP errors.
func (s *Server[T]) Refuse(w http.ResponseWriter, r *http.Request, refusal server.Refusal) {
	failed := &usp.Error{Code: usp.InvalidRequest, Content: refusal.Detail, Status: refusal.Status, RetryAfter: refusal.RetryAfter}
	switch refusal.Status {
	case http.StatusTooManyRequests:
		failed.Code = usp.RateLimited
	case http.StatusInternalServerError:
		failed.Code = usp.ServerError
	case http.StatusServiceUnavailable:
		failed.Code = usp.ServiceUnavailable
	}
	Fail(w, r, failed)
}

// reply is an answer, ready for either transport.
type reply struct {
	body    []byte
	summary string
	refused bool
}

// serve takes a call from its decoded request to its encoded answer, which it
// appends to buffer.
func (s *Server[T]) serve(op *Operation[T], in *incoming, request usp.Checker, buffer []byte) (reply, *usp.Error) {
	response, summary, err := s.perform(op, in, request)
	if err == nil {
		if appender, ok := response.(Appender); ok {
			buffer, err = appender.AppendJSON(buffer)
		} else {
			buffer, err = json.Marshal(response)
		}
	}
	if err != nil {
		return reply{}, in.site.withPage(s.mask(in.request.Context(), op.Name, err), request)
	}
	var refusals []string
	for _, message := range response.Head().Messages {
		if message.Type == usp.MessageError {
			refusals = append(refusals, "Refused ("+string(message.Code)+"): "+message.Content)
		}
	}
	return reply{body: buffer, summary: cmp.Or(strings.Join(refusals, "\n"), summary), refused: refusals != nil}, nil
}

func (s *Server[T]) perform(op *Operation[T], in *incoming, request usp.Checker) (response usp.Response, summary string, err error) {
	ctx := in.request.Context()
	call := &Call[T]{Now: s.config.Now(), OverMCP: in.arguments != nil, ProfileURL: in.profileURL, IfMatch: in.ifMatch}
	if call.Site, call.Target, err = s.config.Resolve(in.request); err != nil {
		return nil, "", err
	}
	in.site, in.method, in.now = call.Site, op.Method, call.Now
	call.Admission, err = s.gate.admit(ctx, in, op.SpendsProof)

	var meta usp.Meta
	if err == nil {
		meta, err = usp.Negotiate(call.Site.Capabilities, call.Platform, op.Capability)
	}
	if err == nil {
		err = request.Check()
	}
	if err == nil && op.Writes && call.IdempotencyKey != "" {
		call.Digest, err = digestOf(op.Method, request)
	}
	if err == nil && op.Access == usp.Public {
		err = server.TakeTurn(ctx)
	}
	if err == nil {
		response, summary, err = op.run(ctx, call, request)
	}
	// A REST proof does not cover the body, so even one that came with a bad
	// request must not be usable again.
	if call.Proof != nil {
		if err := s.gate.spend(ctx, in, call.Proof); err != nil {
			return nil, "", err
		}
	}
	if refusal, ok := errors.AsType[*usp.Message](err); ok {
		response, err = &usp.Envelope{Messages: []usp.Message{*refusal}}, nil
	}
	if err != nil {
		return nil, "", err
	}
	response.Head().USP = meta
	return response, summary, nil
}

// mask logs an error that is the server's own, and hides its cause from the caller.
func (s *Server[T]) mask(ctx context.Context, method string, err error) *usp.Error {
	if known, ok := errors.AsType[*usp.Error](err); ok {
		return known
	}
	if errors.Is(err, document.ErrKeyReused) {
		return usp.Errorf(usp.IdempotencyConflict, "This idempotency key was used for another request.")
	}
	if ctx.Err() == nil {
		s.config.Log.ErrorContext(ctx, "USP call failed", "method", method, "error", err)
	}
	return usp.Errorf(usp.ServerError, "The server failed. A write may have been made: retry with the same idempotency key.")
}

// decode reads a request's JSON, ignoring members that later versions may add.
func decode(data []byte, into any) *usp.Error {
	err := usp.Unmarshal(data, into)
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*usp.Error](err); ok {
		return known
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		if wrong.JSONPointer == "" {
			return usp.Errorf(usp.InvalidRequest, "The request must be a JSON object.")
		}
		return usp.Errorf(usp.InvalidRequest, "%s has the wrong type or form.", wrong.JSONPointer)
	}
	return usp.Errorf(usp.InvalidRequest, "The request is not valid JSON: %v", err)
}

// withPage tells a caller who cannot authenticate where its person can go on.
func (s *Site) withPage(failed *usp.Error, request any) *usp.Error {
	if failed.Code != usp.AuthenticationRequired || s.ByHand == nil {
		return failed
	}
	told := *failed
	if page := s.ByHand(request); page != "" {
		told.Content += " Or give the person this link, to finish in a browser: " + page
	}
	return &told
}
