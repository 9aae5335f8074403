package binding

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/dunglas/httpsfv"
	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/usp"
)

const maxBody = 64 << 10

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (s *Server[T]) routeREST() {
	for i := range s.config.Operations {
		op := &s.config.Operations[i]
		s.mux.HandleFunc(op.Verb+" "+s.config.Prefix+RESTPath+op.Path, func(w http.ResponseWriter, r *http.Request) { s.serveREST(op, w, r) })
	}
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { Fail(w, r, usp.NotFound("route")) })
}

func (s *Server[T]) serveREST(op *Operation[T], w http.ResponseWriter, r *http.Request) {
	request := op.newRequest()
	in, failed := readREST(op.Method, r, request)
	if failed != nil {
		Fail(w, r, failed)
		return
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	answer, failed := s.serve(op, in, request, (*buffer)[:0])
	if failed != nil {
		Fail(w, r, failed)
		return
	}
	if cap(answer.body) > cap(*buffer) {
		*buffer = answer.body
	}
	switch {
	case answer.refused:
		server.Send(w, http.StatusOK, server.JSONType, answer.body)
	case op.Status == http.StatusNoContent:
		w.WriteHeader(op.Status)
	default:
		server.Send(w, op.Status, server.JSONType, answer.body)
	}
}

func readREST(method usp.Method, r *http.Request, request any) (*incoming, *usp.Error) {
	in := &incoming{
		request:        r,
		idempotencyKey: unquote(r.Header.Get(usp.HeaderIdempotencyKey)),
		ifMatch:        unquote(r.Header.Get("If-Match")),
	}
	if in.ifMatch == "*" {
		in.ifMatch = ""
	}
	in.body = server.From(r.Context()).Body
	if len(in.body) > maxBody {
		return nil, usp.Errorf(usp.InvalidRequest, "A body may have at most %d bytes.", maxBody)
	}
	if len(in.body) > 0 {
		if failed := decode(in.body, request); failed != nil {
			return nil, failed
		}
	}
	if name := method.PathParameter(); name != "" {
		in.resource = r.PathValue(name)
		if failed := setMember(request, name, in.resource); failed != nil {
			return nil, failed
		}
	} else if method.Verb == http.MethodGet {
		if failed := readQuery(r, request); failed != nil {
			return nil, failed
		}
	}
	if proofs := r.Header.Values(usp.HeaderProof); len(proofs) > 0 {
		// Several proofs become one that cannot be read.
		in.authorization.Proof = strings.Join(proofs, ",")
	}
	var failed *usp.Error
	in.profileURL, failed = agentProfile(r.Header)
	return in, failed
}

func readQuery(r *http.Request, request any) *usp.Error {
	query := r.URL.Query()
	for _, name := range []string{"cursor", "location_id"} {
		if failed := setMember(request, name, query.Get(name)); failed != nil {
			return failed
		}
	}
	limit, err := strconv.ParseFloat(cmp.Or(query.Get("limit"), "0"), 64)
	if err != nil || setMember(request, "limit", limit) != nil {
		return usp.Errorf(usp.InvalidRequest, "limit must be a whole number.")
	}
	return nil
}

// setMember sets the member of request that JSON calls name.
func setMember[V any](request any, name string, value V) *usp.Error {
	object, err := json.Marshal(map[string]V{name: value})
	if err != nil {
		return usp.Errorf(usp.InvalidRequest, "%s is not valid text.", name)
	}
	return decode(object, request)
}

// unquote accepts a header's value with or without the quotes that its RFC asks for.
func unquote(value string) string { return strings.Trim(value, `"`) }

func agentProfile(h http.Header) (string, *usp.Error) {
	values := h.Values(usp.HeaderAgent)
	if len(values) == 0 {
		values = h.Values(usp.HeaderUCPAgent)
		if len(values) == 0 {
			return "", nil
		}
	}
	if fields, err := httpsfv.UnmarshalDictionary(values); err == nil {
		member, _ := fields.Get("profile")
		item, _ := member.(httpsfv.Item)
		if profile, ok := item.Value.(string); ok && profile != "" {
			return profile, nil
		}
	}
	return "", usp.Errorf(usp.InvalidProfileURL, `The %s header must read profile="https://…".`, usp.HeaderAgent)
}

// Fail answers a request with an error, in the form of whichever binding it was sent to.
func Fail(w http.ResponseWriter, r *http.Request, failed *usp.Error) {
	problem := failed.Problem()
	server.SetRetryAfter(w, failed.RetryAfter)
	if strings.HasSuffix(r.URL.Path, MCPPath) {
		failMCP(w, r, failed)
		return
	}
	if problem.Status == http.StatusUnauthorized {
		challenge := `DPoP algs="EdDSA ES256"`
		if failed.Nonce != "" {
			w.Header().Set(usp.HeaderNonce, failed.Nonce)
			challenge += `, error="use_dpop_nonce"`
		}
		w.Header().Set("WWW-Authenticate", challenge)
	}
	server.SendProblem(w, problem.Status, problem)
}

// ServeProfile answers a request for a site's profile.
func ServeProfile(w http.ResponseWriter, r *http.Request, profile any) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		Fail(w, r, usp.NotFound("route"))
		return
	}
	body, err := json.Marshal(profile, json.Deterministic(true))
	if err != nil {
		Fail(w, r, usp.Errorf(usp.ServerError, "The profile cannot be written."))
		return
	}
	w.Header().Set("Cache-Control", "public, max-age=60")
	w.Header().Set("Access-Control-Allow-Origin", "*")
	server.Send(w, http.StatusOK, server.JSONType, body)
}

// Profile serves a profile that depends on nothing in the request.
func Profile(profile func() *usp.Profile) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { ServeProfile(w, r, profile()) })
}
