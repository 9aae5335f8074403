package sitetest

import (
	"sync"
	"time"
)

// Monday is where a site's clock stands unless a test says otherwise.
var Monday = time.Date(2027, time.March, 1, 8, 0, 0, 0, time.UTC)

// Clock stands still until it is moved. Give its Now to clients too, or the
// server will find their signatures stale.
//
// Moving it on means that the time has really passed, with the site running,
// also between Stop and Start. Only Jump is a wrong clock, a sleep or a rest.
type Clock struct {
	mu      sync.Mutex
	now     time.Time
	running time.Duration
}

// NewClock returns a clock that stands at start.
func NewClock(start time.Time) *Clock { return &Clock{now: start.Round(0).UTC()} }

// Now reads the clock.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// Running is how much time has really passed.
func (c *Clock) Running() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.running
}

// Set lets time pass until t. An earlier t is a jump back.
func (c *Clock) Set(t time.Time) { c.Advance(t.Sub(c.Now())) }

// Advance lets d pass.
func (c *Clock) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now, c.running = c.now.Add(d), c.running+max(d, 0)
}

// Jump moves the clock by d, while no time passes.
func (c *Clock) Jump(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.now.Add(d)
}
