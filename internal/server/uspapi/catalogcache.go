package uspapi

import (
	"sync"
	"weak"

	"github.com/maypok86/otter/v2"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
)

// catalogs describes hosts' services, and remembers the two parts that are costly to
// work out. Each change to a host gives it a new definition and new services, so
// their addresses are the keys. They are weak, so that no old definition is kept alive.
type catalogs struct {
	engine *engine.Engine
	hints  func() *otter.Cache[weak.Pointer[host.Service], keptHint]
	feeds  func() *otter.Cache[weak.Pointer[host.Definition], feed]
}

func newCatalogs(e *engine.Engine) *catalogs {
	return &catalogs{engine: e, hints: lazyCache[host.Service](keptHint.bytes), feeds: lazyCache[host.Definition](feed.bytes)}
}

func lazyCache[K, V any](bytes func(V) int) func() *otter.Cache[weak.Pointer[K], V] {
	const budget = 4 << 20
	return sync.OnceValue(func() *otter.Cache[weak.Pointer[K], V] {
		return otter.Must(&otter.Options[weak.Pointer[K], V]{
			MaximumWeight: budget,
			Weigher:       func(_ weak.Pointer[K], value V) uint32 { return uint32(bytes(value)) },
		})
	})
}
