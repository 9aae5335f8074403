// Package schcpapi is the SchCP door. It checks who is calling, hands the call to
// the engine and renders the answer; it holds no rule of its own. It also gives
// the engine what only this protocol can: signed offers and receipts, claims on
// shared limits, and webhooks.
package schcpapi

import (
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/maypok86/otter/v2"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/slotcache"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Prefix is where the endpoint lies under a host's origin.
const Prefix = "/schcp"

// Where a host describes the protocol.
const (
	schemaPath  = Prefix + "/schema.json"
	openAPIPath = Prefix + "/openapi.json"
)

var availabilityPath = Prefix + availabilityRoute.Path

// Door serves SchCP for every host.
type Door struct {
	engine   *engine.Engine
	log      *slog.Logger
	routes   *http.ServeMux
	mandates func() *otter.Cache[string, *schcp.VerifiedMandate]
	slots    slotcache.Cache
}

// Mount makes the door and serves it under every host.
func Mount(s *server.Server, e *engine.Engine, log *slog.Logger) {
	d := &Door{engine: e, log: log, routes: http.NewServeMux(), mandates: sync.OnceValue(newMandateCache)}
	d.routes.Handle("GET "+schcp.DiscoveryPath, server.ReadsInTurn(http.HandlerFunc(d.serveDiscovery)))
	d.routes.HandleFunc("GET "+schemaPath, serveSchema)
	d.routes.HandleFunc("GET "+openAPIPath, serveOpenAPI)
	for _, route := range routes {
		d.routes.HandleFunc(route.Method+" "+Prefix+route.Path, d.handler(route))
	}
	d.routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		refuse(w, schcp.Refuse(schcp.CodeNotFound, "", "SchCP has no such route; check the method and the path"))
	})
	s.Mount("schcp", d, schcp.DiscoveryPath, Prefix+"/")
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if server.From(r.Context()).Host.USP.Only {
		refuse(w, schcp.Refuse(schcp.CodeNotFound, "", "this host speaks only USP"))
		return
	}
	// The busiest route skips the mux.
	if r.URL.Path == availabilityPath && r.Method == availabilityRoute.Method {
		if err := d.serveAvailability(w, r); err != nil {
			d.fail(w, r, err)
		}
		return
	}
	// The mux answers an unclean path itself, with a redirect.
	w.Header()["Schcp-Version"] = versionHeader
	d.routes.ServeHTTP(w, r)
}

// Refuse implements server.Refuser.
func (d *Door) Refuse(w http.ResponseWriter, _ *http.Request, refusal server.Refusal) {
	refuse(w, Translate(refusal))
}

// Translate words one of the server's own refusals as SchCP does.
func Translate(refusal server.Refusal) *schcp.Refusal {
	code, ok := map[int]schcp.Code{
		http.StatusForbidden:           schcp.CodeNotPermitted,
		http.StatusNotFound:            schcp.CodeNotFound,
		http.StatusTooManyRequests:     schcp.CodeLimited,
		http.StatusInternalServerError: schcp.CodeInternal,
		http.StatusServiceUnavailable:  schcp.CodeUnavailable,
	}[refusal.Status]
	if !ok {
		code = schcp.CodeInvalidRequest
	}
	translated := &schcp.Refusal{Code: code, Reason: schcp.Reason(refusal.Reason), Detail: refusal.Detail}
	if refusal.RetryAfter > 0 {
		translated.Details = &schcp.Details{RetryAfter: schcp.Duration((refusal.RetryAfter + time.Second - 1).Truncate(time.Second))}
		return translated.WithRemedy(schcp.RemedyRetryLater, "wait as long as Retry-After says")
	}
	return translated
}

// fail answers with a refusal, or logs any other error and hides it.
func (d *Door) fail(w http.ResponseWriter, r *http.Request, err error) {
	refusal, ok := errors.AsType[*schcp.Refusal](err)
	switch {
	case ok:
	case errors.Is(err, engine.ErrNoHost):
		refusal = schcp.Refuse(schcp.CodeNotFound, "", "this host is no longer served here")
	default:
		if r.Context().Err() == nil {
			d.log.ErrorContext(r.Context(), "an SchCP call failed", "route", r.Pattern, "error", err)
		}
		refusal = schcp.Refuse(schcp.CodeInternal, "", "the host failed, and a write may or may not have been made").
			WithRemedy(schcp.RemedyRetryLater, "sign the request again, with the same idempotency key")
	}
	refuse(w, refusal)
}

// Header values that every answer shares.
var (
	versionHeader = []string{schcp.Version}
	jsonType      = []string{"application/json"}
	problemType   = []string{"application/problem+json"}
	noStore       = []string{"no-store"}
)

func refuse(w http.ResponseWriter, refusal *schcp.Refusal) {
	if refusal.Details != nil && refusal.Details.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(time.Duration(refusal.Details.RetryAfter).Seconds())))
	}
	// A detail may quote bytes from a header, which need not be UTF-8.
	body, _ := json.Marshal(refusal, jsontext.AllowInvalidUTF8(true)) // Nothing else in a refusal can fail.
	send(w, refusal.Code.Status(), problemType, body)
}

func reply(w http.ResponseWriter, status int, message any) error {
	body, err := json.Marshal(message)
	if err == nil {
		send(w, status, jsonType, body)
	}
	return err
}

func send(w http.ResponseWriter, status int, contentType []string, body []byte) {
	header := w.Header()
	header["Schcp-Version"] = versionHeader
	header["Content-Type"] = contentType
	header["Cache-Control"] = noStore
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // The client has gone.
}

func serveSchema(w http.ResponseWriter, _ *http.Request) {
	send(w, http.StatusOK, []string{"application/schema+json"}, schcp.Schema())
}
