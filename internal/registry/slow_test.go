package registry_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/usp"
)

// chain is many businesses on one server, which can be made to hang.
type chain struct {
	url     string
	hanging atomic.Bool
	// called has a value for each call that hangs, and gaveUp is set once one has been abandoned.
	called chan struct{}
	gaveUp atomic.Bool
}

func newChain(t *testing.T) *chain {
	c := &chain{called: make(chan struct{}, 1000)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case c.hanging.Load():
			c.called <- struct{}{}
			<-r.Context().Done()
			c.gaveUp.Store(true)
		case strings.HasSuffix(r.URL.Path, usp.ProfilePath):
			_, _ = fmt.Fprintf(w, `{"usp": {"version": %q, "capabilities": {%q: [{}]}, "services": {%q: [{"transport": "rest", "endpoint": "http://%s"}]}}}`,
				usp.Version, usp.CapCatalog, usp.ServiceName, r.Host)
		default:
			_, _ = fmt.Fprint(w, `{"items": []}`)
		}
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func (c *chain) claim(w *world, branch int) usp.RegisterRequest {
	claim := w.claim("any")
	claim.ProfileURL = fmt.Sprint(c.url, "/", branch, usp.ProfilePath)
	return claim
}

func TestADomainThatHangsDelaysNoOthersReading(t *testing.T) {
	w, slow := newWorld(t, storetest.SQLite(t)), newChain(t)
	registry := w.stranger()
	for branch := range 20 {
		_, err := registry.Register(t.Context(), slow.claim(w, branch))
		w.check(err)
	}
	w.Clock.Advance(time.Minute)
	w.list("barber", barber)
	w.Apply("barber", strings.Replace(barber, "name: Haircut", "name: Shave", 1)+"registry: "+w.URL("registry"))
	slow.hanging.Store(true)
	w.Clock.Advance(day)

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { w.Directory.Run(ctx) })
	for len(w.search(`{"query": "shave"}`).Services) == 0 {
		if slow.gaveUp.Load() {
			t.Fatal("the barber was not read while the others hung")
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func TestADomainThatHangsKeepsNoOtherFromRegistering(t *testing.T) {
	w, slow := newWorld(t, storetest.SQLite(t)), newChain(t)
	w.Apply("barber", barber)
	slow.hanging.Store(true)
	registry := w.stranger()
	ctx, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	for branch := range 16 {
		callers.Go(func() { _, _ = registry.Register(ctx, slow.claim(w, branch)) })
		<-slow.called
	}
	_, err := registry.Register(t.Context(), w.claim("barber"))
	w.check(err)
}
