package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// leastCeiling is far above what a server holds between floods.
const leastCeiling = 192 << 20

// limitMemory has garbage collected sooner once a server holds much. Left alone the
// collector lets the heap double, so a flood that fills every connection and buffer
// would need twice their sum. The ceiling rises with what is really in use, since a
// fixed one would have a large site spend its time collecting.
func limitMemory(ctx context.Context) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	inUse := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for ctx.Err() == nil {
		metrics.Read(inUse)
		debug.SetMemoryLimit(max(leastCeiling, int64(inUse[0].Value.Uint64()+inUse[1].Value.Uint64())*3/2))
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}
