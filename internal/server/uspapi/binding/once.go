package binding

import (
	"bytes"
	"context"
	"crypto/sha256"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/usp"
)

// Digest tells a retry of this call from another call under the same
// idempotency key. It is the same over either transport.
func (c *Call[T]) Digest() ([]byte, error) {
	h := sha256.New()
	h.Write([]byte(c.method))
	err := json.MarshalWrite(h, c.request, json.Deterministic(true))
	return h.Sum(nil), err
}

type storedAnswer[A any] struct {
	Digest []byte `json:"digest"`
	Answer A      `json:"answer"`
}

const answerLife = 48 * time.Hour

// Once runs a write at most once for each idempotency key, for operations whose
// state is documents. Scope must be the write's own transaction. The answer is
// kept for two days, whatever the retention, so it may hold no personal data.
func Once[T, A any](ctx context.Context, scope document.Scope, call *Call[T], write func() (A, error)) (answer A, err error) {
	if call.IdempotencyKey == "" {
		return write()
	}
	answers, key := document.Collection[storedAnswer[A]]("usp-answer"), hashHex([]byte(call.Caller.ID+"\n"+call.IdempotencyKey))
	digest, err := call.Digest()
	if err != nil {
		return answer, err
	}
	stored, found, err := answers.Get(ctx, scope, key, call.Now)
	switch {
	case err != nil:
		return answer, err
	case found && !bytes.Equal(stored.Digest, digest):
		return answer, usp.Errorf(usp.IdempotencyConflict, "This idempotency key was used for another request.")
	case found:
		return stored.Answer, nil
	}
	if answer, err = write(); err != nil {
		return answer, err
	}
	return answer, answers.Put(ctx, scope, key, storedAnswer[A]{digest, answer}, call.Now.Add(answerLife))
}
