package keyapp

import (
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

type sharedLimits struct{ owner *person.Person }

// SharedLimits counts shared limits for the hosts that they name. It works while the
// key is locked. Serve it at person.LimitsPath, with its paths and Host as the hosts send them.
func SharedLimits(p *person.Person) http.Handler {
	s := sharedLimits{p}
	mux := http.NewServeMux()
	mux.Handle("POST "+person.LimitsPath+"{limit}/claims", s.fromHost(s.claim))
	mux.Handle("DELETE "+person.LimitsPath+"{limit}/claims/{claim}", s.fromHost(s.giveBack))
	return mux
}

// A hostCall is a request that one of a limit's hosts has signed.
type hostCall struct {
	*http.Request
	body  []byte
	limit person.SharedLimit
	host  string
}

func (s sharedLimits) fromHost(handle func(hostCall) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var answer any
		call, err := s.authenticate(w, r)
		if err == nil {
			answer, err = handle(call)
		}
		w.Header().Set(schcp.HeaderVersion, schcp.Version)
		switch refusal, refused := errors.AsType[*schcp.Refusal](err); {
		case refused:
			sendRefusal(w, refusal)
		case err != nil:
			s.owner.Log.Error("cannot count a shared limit", "error", err)
			sendRefusal(w, schcp.Refuse(schcp.CodeInternal, "", "the key app could not keep its count"))
		case answer == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			sendJSON(w, answer)
		}
	}
}

func (s sharedLimits) authenticate(w http.ResponseWriter, r *http.Request) (call hostCall, err error) {
	const mostBytes = 64 << 10
	call = hostCall{Request: r, host: r.Header.Get(schcp.HeaderHost)}
	if call.limit, err = s.owner.SharedLimit(r.Context(), r.PathValue("limit")); err != nil {
		return call, err
	}
	// Checked first, so that nobody can make the key app call an address of their choosing.
	if !slices.Contains(call.limit.Constraints.Hosts, call.host) {
		return call, schcp.Refuse(schcp.CodeOutsideMandate, schcp.ReasonHosts, "only a host that the mandate names may claim or give back")
	}
	if call.body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, mostBytes)); err != nil {
		return call, schcp.TooLarge(mostBytes)
	}
	host, err := s.owner.Client.Discover(r.Context(), call.host)
	if err != nil {
		return call, schcp.Refuse(schcp.CodeUnavailable, "", "the key app could not read the host's keys")
	}
	_, err = schcp.VerifyHostRequest(r, call.body, host.HostKeys(), s.owner.Now())
	return call, err
}

func (s sharedLimits) claim(call hostCall) (any, error) {
	var request schcp.ClaimRequest
	if err := schcp.Decode(call.body, &request); err != nil {
		return nil, err
	}
	return s.owner.Claim(call.Context(), call.limit, call.host, request)
}

func (s sharedLimits) giveBack(call hostCall) (any, error) {
	return nil, s.owner.GiveBack(call.Context(), call.limit, call.host, call.PathValue("claim"), call.URL.RawQuery)
}
