package main

import (
	"cmp"
	"os"
	"runtime/debug"

	"github.com/pencil-scheduling/pencil/internal/engine"
)

// floodBytes is about what a flood holds when it fills every connection and buffer.
const floodBytes = 256 << 20

// limitMemory has garbage collected sooner near what a server can be made to hold.
// Left alone the collector lets the heap double, so a flood would need twice that.
func limitMemory(cacheBytes int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(cmp.Or(cacheBytes, engine.DefaultCacheBytes) + floodBytes)
	}
}
