// Package cache makes the bounded caches that are built only when first used, since
// most commands wire up every door and serve none.
package cache

import (
	"sync"

	"github.com/maypok86/otter/v2"
)

// Lazy returns one cache, which it makes on the first call.
type Lazy[K comparable, V any] func() *otter.Cache[K, V]

// New returns a cache that holds entries up to a total weight, usually in bytes.
func New[K comparable, V any](most uint64, weigh func(K, V) int) Lazy[K, V] {
	return sync.OnceValue(func() *otter.Cache[K, V] {
		return otter.Must(&otter.Options[K, V]{
			MaximumWeight: most,
			Weigher:       func(key K, value V) uint32 { return uint32(weigh(key, value)) },
		})
	})
}
