package server

import (
	"fmt"
	"net/http"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Refusal is why the server did not let a request reach its door.
type Refusal struct {
	// Status is 400, 403, 404, 413, 429, 500 or 503.
	Status int
	// Reason names the cause in one word, such as "rate" or "too_large".
	Reason string
	// Detail says it in a sentence.
	Detail string
	// RetryAfter, if set, is already in the answer's Retry-After.
	RetryAfter time.Duration
}

// Refuser is a door that words the server's refusals in its own protocol.
// Any other door's are plain text. From(r.Context()).Host may be nil.
type Refuser interface {
	Refuse(w http.ResponseWriter, r *http.Request, refusal Refusal)
}

// InSchCP words the refusal as SchCP and the desk's API do.
func (r Refusal) InSchCP() *schcp.Refusal {
	code, ok := map[int]schcp.Code{
		http.StatusForbidden:           schcp.CodeNotPermitted,
		http.StatusNotFound:            schcp.CodeNotFound,
		http.StatusTooManyRequests:     schcp.CodeLimited,
		http.StatusInternalServerError: schcp.CodeInternal,
		http.StatusServiceUnavailable:  schcp.CodeUnavailable,
	}[r.Status]
	if !ok {
		code = schcp.CodeInvalidRequest
	}
	translated := &schcp.Refusal{Code: code, Reason: schcp.Reason(r.Reason), Detail: r.Detail}
	if r.RetryAfter > 0 {
		translated.Details = &schcp.Details{RetryAfter: schcp.Duration((r.RetryAfter + time.Second - 1).Truncate(time.Second))}
		return translated.WithRemedy(schcp.RemedyRetryLater, "wait as long as Retry-After says")
	}
	return translated
}

var (
	unreadable  = Refusal{http.StatusBadRequest, "malformed", "The body was cut short or came too slowly.", 0}
	needsHTTPS  = Refusal{http.StatusForbidden, "https_required", "This host answers only over HTTPS. Behind a proxy, name the proxy with --trusted-proxy.", 0}
	noSuchPath  = Refusal{http.StatusNotFound, "not_found", "There is nothing at this path.", 0}
	tooLarge    = Refusal{http.StatusRequestEntityTooLarge, "too_large", "A body may have at most 1 MiB.", 0}
	failed      = Refusal{http.StatusInternalServerError, "internal", "The server failed. Its log has the cause, under this answer's X-Request-Id.", 0}
	overloaded  = Refusal{http.StatusServiceUnavailable, "overloaded", "The server is too busy. Try again shortly.", time.Second}
	unavailable = Refusal{http.StatusServiceUnavailable, "unavailable", "The server cannot read its data just now. Try again shortly.", 2 * time.Second}
)

func unknownHost(id string) *Refusal {
	return &Refusal{http.StatusNotFound, "unknown_host", fmt.Sprintf("No host named %.100q is served here. A host answers only at the name and port of its url.", id), 0}
}

func throughProxy(header string) *Refusal {
	return &Refusal{http.StatusForbidden, "local_only", fmt.Sprintf("A local host answers only its own machine, and the header %.60s shows that a proxy passed this on. "+
		"Name the proxy with --trusted-proxy and have it send X-Forwarded-For. To serve other machines, give the host a public url.", header), 0}
}

func tooFast(wait time.Duration) *Refusal {
	return &Refusal{http.StatusTooManyRequests, "rate", "Too many requests came from this address. Slow down and try again.", wait}
}

func (x *exchange) refuse(refusal Refusal) {
	SetRetryAfter(&x.response, refusal.RetryAfter)
	if x.door != nil {
		if refuser, ok := x.door.handler.(Refuser); ok {
			refuser.Refuse(&x.response, x.request, refusal)
			return
		}
	}
	plain(&x.response, refusal.Status, refusal.Detail)
}
