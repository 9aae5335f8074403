package uspapi

import (
	"weak"

	"github.com/pencil-scheduling/pencil/internal/base/cache"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
)

// catalogs describes hosts' services, and remembers the two parts that are costly to
// work out. Each change to a host gives it a new definition and new services, so
// their addresses are the keys. They are weak, so that no old definition is kept alive.
type catalogs struct {
	engine *engine.Engine
	hints  cache.Lazy[weak.Pointer[host.Service], keptHint]
	feeds  cache.Lazy[weak.Pointer[host.Definition], feed]
}

func newCatalogs(e *engine.Engine) *catalogs {
	const mostBytes = 4 << 20
	return &catalogs{
		engine: e,
		hints:  cache.NewLazy(mostBytes, func(_ weak.Pointer[host.Service], hint keptHint) int { return hint.bytes() }),
		feeds:  cache.NewLazy(mostBytes, func(_ weak.Pointer[host.Definition], f feed) int { return f.bytes() }),
	}
}
