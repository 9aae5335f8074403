// Package document keeps small typed values beside a host's calendar: tokens,
// sessions, subscriptions, settings. A write takes the host's lock like any other, but
// leaves its stamps alone, so the engine's cached calendar stays valid.
package document

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
)

// Site is the scope of documents that belong to the whole server, not to a host.
const Site = ""

// PersonPrefix begins the scope of each person's documents. No host's id has a slash.
const PersonPrefix = "person/"

// Raw is a document as stored.
type Raw struct {
	Kind, Key string
	Body      []byte
	// Expires is when the sweeper may delete it; zero keeps it.
	Expires time.Time
}

// Scope holds the documents of one host, or of the site. It returns expired
// documents until they are swept; a Collection hides them.
type Scope interface {
	Document(ctx context.Context, kind, key string) (doc Raw, found bool, err error)
	// Documents lists up to limit documents whose key is above after, in key order.
	Documents(ctx context.Context, kind, after string, limit int) ([]Raw, error)
	PutDocument(ctx context.Context, doc Raw) error
	DeleteDocument(ctx context.Context, kind, key string) error
}

// Store gives access to documents outside the engine's transactions.
type Store interface {
	// Scope makes each call its own durable transaction.
	Scope(host string) Scope
	// Atomically runs fn in one transaction, serial with every other Atomically
	// on that host, across nodes. An error from fn undoes its writes.
	Atomically(ctx context.Context, host string, fn func(Scope) error) error
	// HostsWith lists the hosts that have a document of this kind.
	HostsWith(ctx context.Context, kind string) ([]string, error)
}

// Collection names a kind of document and gives it a type.
type Collection[T any] string

// Get returns the value under key, unless there is none or it has expired.
func (c Collection[T]) Get(ctx context.Context, in Scope, key string, now time.Time) (value T, found bool, err error) {
	return c.get(ctx, in, key, func(doc Raw) bool { return doc.expired(now) })
}

// GetWithin is Get for a value that is stored for no longer than life. One that
// would last longer was stored under a clock that was ahead, and counts as expired.
func (c Collection[T]) GetWithin(ctx context.Context, in Scope, key string, now time.Time, life time.Duration) (value T, found bool, err error) {
	return c.get(ctx, in, key, func(doc Raw) bool { return doc.expired(now) || clock.Ahead(doc.Expires, now.Add(life)) })
}

func (c Collection[T]) get(ctx context.Context, in Scope, key string, expired func(Raw) bool) (value T, found bool, err error) {
	doc, found, err := in.Document(ctx, string(c), key)
	if err != nil || !found || expired(doc) {
		return value, false, err
	}
	value, err = c.decode(doc)
	return value, err == nil, err
}

// Put stores value under key until expires, or for good if that is zero.
func (c Collection[T]) Put(ctx context.Context, in Scope, key string, value T, expires time.Time) error {
	body, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encode %s document: %w", c, err)
	}
	return in.PutDocument(ctx, Raw{Kind: string(c), Key: key, Body: body, Expires: expires})
}

// Delete removes the value under key, if there is one.
func (c Collection[T]) Delete(ctx context.Context, in Scope, key string) error {
	return in.DeleteDocument(ctx, string(c), key)
}

// DeleteWhere removes the values that match. Those that seem to have expired go too, since the clock may be ahead.
func (c Collection[T]) DeleteWhere(ctx context.Context, in Scope, match func(T) bool) error {
	docs, err := Read(ctx, in, string(c))
	if err != nil {
		return err
	}
	for _, doc := range docs {
		value, err := c.decode(doc)
		if err != nil {
			return err
		}
		if !match(value) {
			continue
		}
		if err := c.Delete(ctx, in, doc.Key); err != nil {
			return err
		}
	}
	return nil
}

// All returns every unexpired value, in key order.
func (c Collection[T]) All(ctx context.Context, in Scope, now time.Time) ([]T, error) {
	docs, err := Read(ctx, in, string(c))
	if err != nil {
		return nil, err
	}
	var values []T
	for _, doc := range docs {
		if doc.expired(now) {
			continue
		}
		value, err := c.decode(doc)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func (c Collection[T]) decode(doc Raw) (value T, err error) {
	if err := json.Unmarshal(doc.Body, &value); err != nil {
		return value, fmt.Errorf("decode %s document: %w", c, err)
	}
	return value, nil
}

func (d Raw) expired(now time.Time) bool {
	return !d.Expires.IsZero() && !now.Before(d.Expires)
}
