package outbox

import (
	"context"
	"errors"
	"time"

	"github.com/pencil-scheduling/pencil/internal/model"
)

// ErrNoFailure means that the host has no failed message with that id.
var ErrNoFailure = errors.New("no such failed message")

// Receiver is where one host's messages on one channel go.
type Receiver struct {
	Host, Channel, Target string
}

// Delivery is a message on its way.
type Delivery struct {
	// ID is the same at every attempt.
	ID   int64
	Host string
	model.Message
	// Queued is when it was enqueued, or last retried by hand.
	Queued time.Time
	// Attempts counts this one too.
	Attempts int
}

// Failure is a message whose last attempt failed.
type Failure struct {
	Delivery
	Error string
	// NextAttempt is zero once the outbox has given up.
	NextAttempt time.Time
}

// Store keeps the messages. One is ready when it is due and no earlier message
// with the same receiver and subject is still being tried.
type Store interface {
	// OnEnqueue has wake called after this process commits a message.
	OnEnqueue(wake func())
	// ReadyReceivers lists up to limit receivers that have a ready message: one
	// of each host and channel before any second, so that a backlog hides nobody,
	// and then those with the fewest failed attempts first.
	ReadyReceivers(ctx context.Context, now time.Time, limit int) ([]Receiver, error)
	// Lease takes up to limit ready messages, counts an attempt for each, and
	// keeps them from every other node until the given time.
	Lease(ctx context.Context, to Receiver, now, until time.Time, limit int) ([]Delivery, error)
	// Delivered deletes a message.
	Delivered(ctx context.Context, d Delivery) error
	// Failed records an attempt, unless a later one has begun.
	Failed(ctx context.Context, f Failure) error
	// Failures lists up to limit of a host's failures, newest first.
	Failures(ctx context.Context, host string, limit int) ([]Failure, error)
	// Retry makes a failed message due now, as if it were new.
	Retry(ctx context.Context, host string, id int64, now time.Time) error
}
