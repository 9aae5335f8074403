// Package footprint fits a server's memory to its load: room for garbage while it
// is busy, a ceiling under a flood, and as little as it can once it is idle.
package footprint

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// leastHeadroom keeps a small heap from being collected a hundred times a second.
	leastHeadroom = 32 << 20
	// comfortable leaves room under 256 MB for what Go does not count: the program
	// itself, and SQLite's caches.
	comfortable = 176 << 20
	// A server is idle once it allocates less than quiet in a tick. It gives memory
	// back only if it has used worthReturning since the last time.
	tick           = 500 * time.Millisecond
	quiet          = 64 << 10
	worthReturning = 2 << 20
)

// Keep tends the process's memory until the context ends. It leaves the collector
// alone if GOGC or GOMEMLIMIT is set.
func Keep(ctx context.Context) {
	tune := os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == ""
	// Starting up has touched code that will never run again.
	unmapProgram()
	var tunedFor, previous, returned int64
	for ctx.Err() == nil {
		inUse, allocated := read()
		if tune && inUse != tunedFor {
			tunedFor = inUse
			// Left alone the collector lets the heap double, and a flood that fills every
			// buffer would need twice their sum. The ceiling rises with what is really in
			// use, so that a large site does not spend its time collecting.
			debug.SetMemoryLimit(max(comfortable, inUse*3/2))
			debug.SetGCPercent(int(max(100, 100*leastHeadroom/max(inUse, 4<<20))))
		}
		if allocated-previous < quiet && allocated-returned > max(worthReturning, inUse/2) {
			debug.FreeOSMemory()
			unmapProgram()
			_, returned = read()
		}
		previous = allocated
		select {
		case <-ctx.Done():
		case <-time.After(tick):
		}
	}
}

// read returns the bytes that are live, and all that were ever allocated.
func read() (inUse, allocated int64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() + samples[1].Value.Uint64()), int64(samples[2].Value.Uint64())
}
