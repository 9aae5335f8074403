package document

import (
	"context"
	"time"
)

// Single names a kind of document of which a scope has one, which never expires.
type Single[T any] string

const singleKey = "the"

// Get returns the value, which is zero until it is first put.
func (s Single[T]) Get(ctx context.Context, in Scope) (T, error) {
	value, _, err := Collection[T](s).Get(ctx, in, singleKey, time.Time{})
	return value, err
}

// Put replaces the value.
func (s Single[T]) Put(ctx context.Context, in Scope, value T) error {
	return Collection[T](s).Put(ctx, in, singleKey, value, time.Time{})
}

// Update reads the value, lets change alter it, and puts it back. Call it inside a transaction.
func (s Single[T]) Update(ctx context.Context, in Scope, change func(*T) error) error {
	value, err := s.Get(ctx, in)
	if err != nil {
		return err
	}
	if err := change(&value); err != nil {
		return err
	}
	return s.Put(ctx, in, value)
}
