package keystore

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/schcp"
)

// LimitsPath is where [Store.Claims] answers. Each shared limit has its own
// status URL below it.
const LimitsPath = "/limits/"

const (
	maxClaimSize = 64 << 10
	// A give-back is remembered for long enough to meet a claim that it overtook.
	rememberReturns = 48 * time.Hour
	mostReturns     = 1000
)

// unit is one booking's worth of a limit, as a host named it.
type unit struct {
	Host    string    `json:"host"`
	ClaimID string    `json:"claim_id"`
	At      time.Time `json:"at"`
}

func (u unit) is(other unit) bool { return u.Host == other.Host && u.ClaimID == other.ClaimID }

type ledger struct {
	Taken    []unit `json:"taken,omitempty"`
	Returned []unit `json:"returned,omitempty"`
}

// limit is a shared limit that the person signed.
type limit struct {
	Signature
	claims schcp.MandateClaims
}

func (s *Store) limit(id string) (limit, error) {
	signature, _, err := s.Signature(id)
	if err != nil {
		return limit{}, err
	}
	link, err := schcp.VerifyLink(signature.Mandate)
	if err != nil || !link.Claims.Constraints.SharedLimit {
		return limit{}, schcp.Refuse(schcp.CodeNotFound, "", "this key app counts no such limit")
	}
	return limit{signature, link.Claims}, nil
}

// Left returns how many more bookings the shared limit with a signature's ID allows.
func (s *Store) Left(id string) (int, error) {
	l, err := s.limit(id)
	if err != nil {
		return 0, err
	}
	var book ledger
	_, err = safefile.ReadJSON(s.path("limits", fileName(id)), &book)
	return l.claims.Constraints.MaxBookings - len(book.Taken), err
}

// Claims counts shared limits for the hosts that they name. It works while the
// key is locked. Serve it with its paths and Host as the hosts send them.
func (s *Store) Claims() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST "+LimitsPath+"{limit}/claims", s.fromHost(s.claim))
	mux.Handle("DELETE "+LimitsPath+"{limit}/claims/{claim}", s.fromHost(s.giveBack))
	return mux
}

// A hostCall is a request that one of a limit's hosts has signed.
type hostCall struct {
	*http.Request
	body  []byte
	limit limit
	host  string
}

func (s *Store) fromHost(handle func(hostCall) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var answer any
		call, err := s.authenticate(r.Context(), w, r)
		if err == nil {
			answer, err = handle(call)
		}
		w.Header().Set(schcp.HeaderVersion, schcp.Version)
		switch refusal, refused := errors.AsType[*schcp.Refusal](err); {
		case err == nil && answer == nil:
			w.WriteHeader(http.StatusNoContent)
			return
		case err == nil:
			w.Header().Set("Content-Type", "application/json")
		default:
			if !refused {
				refusal = schcp.Refuse(schcp.CodeInternal, "", "the key app could not keep its count")
			}
			w.Header().Set("Content-Type", "application/problem+json")
			w.WriteHeader(refusal.Code.Status())
			answer = refusal
		}
		// A host that gets no answer asks again.
		_ = json.MarshalWrite(w, answer)
	}
}

func (s *Store) authenticate(ctx context.Context, w http.ResponseWriter, r *http.Request) (call hostCall, err error) {
	call = hostCall{Request: r, host: r.Header.Get(schcp.HeaderHost)}
	if call.limit, err = s.limit(r.PathValue("limit")); err != nil {
		return call, err
	}
	// Checked first, so that nobody can make the key app call an address of their choosing.
	if !slices.Contains(call.limit.claims.Constraints.Hosts, call.host) {
		return call, schcp.Refuse(schcp.CodeOutsideMandate, schcp.ReasonHosts, "only a host that the mandate names may claim or give back")
	}
	if call.body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxClaimSize)); err != nil {
		return call, schcp.TooLarge(maxClaimSize)
	}
	host, err := s.Client.Discover(ctx, call.host)
	if err != nil {
		return call, schcp.Refuse(schcp.CodeUnavailable, "", "the key app could not read the host's keys")
	}
	_, err = schcp.VerifyHostRequest(r, call.body, host.HostKeys(), s.Now())
	return call, err
}

func (s *Store) claim(call hostCall) (any, error) {
	var request schcp.ClaimRequest
	if err := schcp.Decode(call.body, &request); err != nil {
		return nil, err
	}
	l, claimed := call.limit, unit{call.host, request.ClaimID, s.Now()}
	switch {
	case request.Mandate != l.Mandate || request.HostID != call.host:
		return nil, schcp.Refuse(schcp.CodeUnauthenticated, schcp.ReasonMandateInvalid, "the claim is for another mandate or host")
	case l.Withdrawal != nil:
		return nil, schcp.Refuse(schcp.CodeUnauthenticated, schcp.ReasonMandateRevoked, "the person has withdrawn the mandate")
	case !claimed.At.Before(l.Expires):
		return nil, schcp.Refuse(schcp.CodeUnauthenticated, schcp.ReasonMandateExpired, "the mandate has expired")
	}
	answer := schcp.ClaimResponse{ClaimID: request.ClaimID}
	most := l.claims.Constraints.MaxBookings
	err := safefile.Update(s.path("limits", fileName(l.ID)), func(book *ledger) error {
		switch {
		case slices.ContainsFunc(book.Taken, claimed.is):
		case slices.ContainsFunc(book.Returned, claimed.is):
			return schcp.Refuse(schcp.CodeConflict, schcp.ReasonInvalidState, "the claim has been given back")
		case len(book.Taken) >= most:
			return schcp.Refuse(schcp.CodeOutsideMandate, schcp.ReasonSharedLimitReached, "the shared limit is used up")
		default:
			book.Taken = append(book.Taken, claimed)
		}
		answer.Remaining = most - len(book.Taken)
		return nil
	})
	return answer, err
}

func (s *Store) giveBack(call hostCall) (any, error) {
	// An agent can point the status of a link of its own here, and so have an honest
	// host give back a unit of that link under the name of a booking that stands.
	if query := call.URL.RawQuery; query != "" && query != schcp.ClaimQuery(call.limit.Mandate) {
		return nil, nil
	}
	returned := unit{call.host, call.PathValue("claim"), s.Now()}
	if len(returned.ClaimID) > 4*schcp.MaxLine {
		return nil, nil
	}
	return nil, safefile.Update(s.path("limits", fileName(call.limit.ID)), func(book *ledger) error {
		book.Taken = slices.DeleteFunc(book.Taken, returned.is)
		book.Returned = slices.DeleteFunc(book.Returned, func(u unit) bool { return u.is(returned) || returned.At.Sub(u.At) > rememberReturns })
		book.Returned = append(book.Returned[max(0, len(book.Returned)-mostReturns+1):], returned)
		return nil
	})
}
