// Package cache makes bounded caches.
package cache

import (
	"iter"
	"math"
	"sync"

	"github.com/maypok86/otter/v2"
)

// Cache is an interface because the compiler builds all methods of a generic type
// again in each package that can reach it through a field. Otter's take seconds.
type Cache[K comparable, V any] interface {
	GetIfPresent(K) (V, bool)
	Set(K, V) (V, bool)
	SetIfAbsent(K, V) (V, bool)
	Invalidate(K) (V, bool)
	All() iter.Seq2[K, V]
}

// New returns a cache that holds entries up to a total weight, usually in bytes.
func New[K comparable, V any](most uint64, weigh func(K, V) int) Cache[K, V] {
	return otter.Must(&otter.Options[K, V]{
		MaximumWeight: most,
		Weigher:       func(key K, value V) uint32 { return uint32(min(uint64(weigh(key, value)), math.MaxUint32)) },
	})
}

// Count weighs every entry alike, so that the total weight is their number.
func Count[K comparable, V any](K, V) int { return 1 }

// Lazy returns one cache, which it makes on the first call, since most commands
// wire up every door and serve none.
type Lazy[K comparable, V any] func() Cache[K, V]

// NewLazy is New, put off until the first use.
func NewLazy[K comparable, V any](most uint64, weigh func(K, V) int) Lazy[K, V] {
	return sync.OnceValue(func() Cache[K, V] { return New(most, weigh) })
}
