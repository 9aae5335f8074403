package document

import (
	"bytes"
	"context"
	"errors"
	"time"
)

// ErrKeyReused means that an idempotency key came with another request than before.
var ErrKeyReused = errors.New("the idempotency key was used for another request")

// Attempt is one sending of a write that its caller may send again.
type Attempt struct {
	// Kind and Key name the document that keeps the answer. With no Key, none is kept.
	Kind, Key string
	// Digest tells a retry from another request under the same key.
	Digest []byte
}

type storedAnswer[A any] struct {
	Digest []byte `json:"digest"`
	Answer A      `json:"answer"`
}

const answerLife = 48 * time.Hour

// Once runs write, unless an earlier attempt has: then it returns that answer. The
// scope must be the write's own transaction. The answer is kept for two days,
// whatever a host's retention, so it may hold no personal data.
func Once[A any](ctx context.Context, in Scope, attempt Attempt, now time.Time, write func() (A, error)) (answer A, err error) {
	if attempt.Key == "" {
		return write()
	}
	answers := Collection[storedAnswer[A]](attempt.Kind)
	stored, found, err := answers.Get(ctx, in, attempt.Key, now)
	switch {
	case err != nil:
		return answer, err
	case found && !bytes.Equal(stored.Digest, attempt.Digest):
		return answer, ErrKeyReused
	case found:
		return stored.Answer, nil
	}
	if answer, err = write(); err != nil {
		return answer, err
	}
	return answer, answers.Put(ctx, in, attempt.Key, storedAnswer[A]{attempt.Digest, answer}, now.Add(answerLife))
}
