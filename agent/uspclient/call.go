package uspclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/usp"
)

const (
	defaultAttempts = 3
	firstPause      = 250 * time.Millisecond
	longestPause    = 5 * time.Second
	maxAnswer       = 8 << 20
)

// call is one request, the same on every attempt.
type call struct {
	usp.Method
	arguments      []byte
	idempotencyKey string
}

// Call makes any of the protocol's calls, and reads its answer into response. A
// refusal is returned as the error; response then has whatever came beside it.
func (s *Server) Call(ctx context.Context, method usp.Method, request any, response usp.Response) (err error) {
	c := call{Method: method}
	if method.Access != usp.Public && (s.client.Key == nil || s.client.Profile == "") {
		return fmt.Errorf("%s needs a client with a Key and a Profile", method.Name)
	}
	if c.arguments, err = json.Marshal(request); err != nil {
		return err
	}
	if method.Writes {
		c.idempotencyKey = cmp.Or(s.idempotencyKey, uuid.NewString())
	}
	exchange := s.overREST
	if s.Profile.Endpoint("rest") == "" {
		exchange = s.overMCP
	}
	var answer []byte
	err = s.retry(ctx, func() (err error) {
		answer, err = exchange(ctx, c)
		if challenge, ok := errors.AsType[*usp.Error](err); ok && challenge.Nonce != "" {
			s.nonce.Store(challenge.Nonce)
			answer, err = exchange(ctx, c)
		}
		return s.classify(err)
	})
	if err != nil || method.Status == http.StatusNoContent && len(answer) == 0 {
		return err
	}
	if err := usp.Unmarshal(answer, response); err != nil {
		if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
			return s.invalid("%q has the wrong type or form", wrong.JSONPointer)
		}
		return s.invalid("it is not JSON")
	}
	if refusal := response.Head().Refusal(); refusal != nil {
		return refusal
	}
	return nil
}

// classify marks the errors that say nothing of an earlier attempt.
func (s *Server) classify(err error) error {
	if failed, ok := errors.AsType[*usp.Error](err); ok {
		switch failed.Code {
		case usp.ServerError, usp.ServiceUnavailable, usp.PopProofReplayed, usp.ProofNonceRequired:
			return s.unanswered(fmt.Errorf("%s: %w", s.Origin(), err))
		}
	}
	return err
}

// retry tries until there is an answer, waiting out a short rate limit too.
func (s *Server) retry(ctx context.Context, attempt func() error) error {
	var unknown error
	for tries, pause := 1, firstPause; ; tries, pause = tries+1, 2*pause {
		err := attempt()
		failed, _ := errors.AsType[*usp.Error](err)
		switch {
		case errors.Is(err, agent.ErrNoAnswer):
			unknown = err
		case failed == nil || failed.Code != usp.RateLimited:
			return err
		}
		if failed != nil {
			pause = max(pause, failed.RetryAfter)
		}
		if tries >= cmp.Or(s.client.Attempts, defaultAttempts) || pause > longestPause {
			return cmp.Or(unknown, err)
		}
		if !clock.Sleep(ctx, pause) {
			return cmp.Or(unknown, err)
		}
	}
}

func (s *Server) send(request *http.Request, limit int64) (*http.Response, []byte, error) {
	request.Header.Set("Accept", "application/json")
	response, err := outbound.Client{Reach: s.reach(), MaxBytes: limit}.DoWith(s.client.HTTP, request)
	if err != nil {
		return nil, nil, s.unanswered(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, nil, s.unanswered(fmt.Errorf("%s: %w", s.Origin(), err))
	}
	return response, body, nil
}

func (s *Server) unanswered(err error) error {
	switch {
	case errors.Is(err, outbound.ErrForbidden):
		return err
	case errors.Is(err, outbound.ErrTooLarge):
		return s.invalid("%v", err)
	}
	return fmt.Errorf("%w from %w", agent.ErrNoAnswer, err)
}

// passing reports whether an HTTP status may be gone on the next attempt.
func passing(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

func (s *Server) accepts(mechanism usp.Mechanism) bool {
	policy := s.Profile.Policy()
	return policy != nil && slices.Contains(policy.Mechanisms, mechanism)
}

// authorize returns the credential and the proof for one attempt.
func (s *Server) authorize(method usp.Method, target usp.Target) (a usp.Authorization, err error) {
	a.Mechanism = usp.PlatformKeyPop
	if method.Access == usp.Scoped && s.credential != "" {
		a.Mechanism, a.Credential = usp.ScopedCredential, s.credential
	}
	nonce, _ := s.nonce.Load().(string)
	a.Proof, err = usp.Prove(s.client.Key, target, a.Credential, nonce, s.client.now())
	return a, err
}
