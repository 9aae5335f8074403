package clock

import (
	"context"
	"time"
)

// Every runs a job now, and then once in each period of running time, until ctx ends.
func Every(ctx context.Context, period time.Duration, job func()) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for ctx.Err() == nil {
		job()
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// Sleep waits for some running time, or until ctx ends. It reports whether the time has passed.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
