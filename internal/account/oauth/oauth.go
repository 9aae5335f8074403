// Package oauth lets a hosted assistant connect to a desk's or a home's tools, as
// MCP's authorization specification (2026-07-28) says. It is both the authorization
// server and the check of its tokens; a door adds only the consent page.
//
// Nothing is stored until a user says yes. Each yes then makes one document, so
// any node serves any step.
package oauth

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	resourceMetadataPath = "/.well-known/oauth-protected-resource"
	serverMetadataPath   = "/.well-known/oauth-authorization-server"
	registerPath         = "/oauth/register"
	tokenPath            = "/oauth/token"
	revokePath           = "/oauth/revoke"

	// Every connection has both scopes, whatever its client asks for.
	toolsScope   = "tools"
	offlineScope = "offline_access"
)

// Server is the authorization server of one origin.
type Server struct {
	// Origin is the issuer, such as https://salon.example.
	Origin string
	// ToolsPath is what a token opens, and ConsentPath the page that asks the user.
	ToolsPath, ConsentPath string
	// Find returns the connections among which a code or a token must be.
	Find func(ctx context.Context, secret string) (among Connections, found bool, err error)
	Now  func() time.Time
	Log  *slog.Logger
}

// Paths lists what a Server for the tools at a path serves.
func Paths(toolsPath string) []string {
	return []string{resourceMetadataPath, resourceMetadataPath + toolsPath, serverMetadataPath, registerPath, tokenPath, revokePath}
}

// Resource is the address of the tools.
func (s Server) Resource() string { return s.Origin + s.ToolsPath }

// isResource reports whether a client's resource parameters, of which there may be
// none, all name the tools or their origin.
func (s Server) isResource(named []string) bool {
	for _, name := range named {
		u, err := url.Parse(name)
		if err != nil {
			return false
		}
		u.Host = strings.ToLower(u.Host)
		if u.Scheme == "https" {
			u.Host = strings.TrimSuffix(u.Host, ":443")
		}
		if plain := strings.TrimSuffix(u.String(), "/"); plain != s.Resource() && plain != s.Origin {
			return false
		}
	}
	return true
}

// ServeHTTP answers at each of [Paths]. It reads no cookie, so any page may call it.
func (s Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if AllowAnyOrigin(w, r) {
		return
	}
	method, status := http.MethodPost, http.StatusOK
	var serve func(*http.Request) (any, error)
	switch r.URL.Path {
	case registerPath:
		status, serve = http.StatusCreated, register
	case tokenPath:
		serve = s.token
	case revokePath:
		serve = s.revoke
	case serverMetadataPath:
		method, serve = http.MethodGet, s.serverMetadata
	default:
		method, serve = http.MethodGet, s.resourceMetadata
	}
	if r.Method != method {
		w.Header().Set("Allow", method)
		send(w, http.StatusMethodNotAllowed, refuse("invalid_request", "use "+method))
		return
	}
	answer, err := serve(r)
	refused, isRefusal := errors.AsType[*refusal](err)
	switch {
	case isRefusal:
		send(w, http.StatusBadRequest, refused)
	case err != nil:
		s.Log.ErrorContext(r.Context(), "cannot answer an OAuth request", "error", err)
		send(w, http.StatusInternalServerError, refuse("server_error", "the server failed; try again"))
	default:
		send(w, status, answer)
	}
}

// AllowAnyOrigin lets a client that runs in a browser read the answer. It reports
// whether the request was a preflight, which it has then answered.
func AllowAnyOrigin(w http.ResponseWriter, r *http.Request) (answered bool) {
	header := w.Header()
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After")
	if r.Method != http.MethodOptions {
		return false
	}
	// The wildcard does not cover Authorization.
	header.Set("Access-Control-Allow-Headers", "Authorization, *")
	header.Set("Access-Control-Allow-Methods", "GET, POST")
	header.Set("Access-Control-Max-Age", "7200")
	w.WriteHeader(http.StatusNoContent)
	return true
}

// refusal is an error as OAuth words it.
type refusal struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func refuse(code, description string) *refusal { return &refusal{code, description} }

func (r *refusal) Error() string { return r.Description }

func send(w http.ResponseWriter, status int, answer any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, answer, jsontext.AllowInvalidUTF8(true)) // It fails only if the client has gone.
}
