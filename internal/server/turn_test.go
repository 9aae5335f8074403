package server

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
)

func TestALargeHostsReadsWaitOnlyForEachOther(t *testing.T) {
	if runtime.GOMAXPROCS(0) == 1 {
		t.Skip("with one processor, large hosts share one turn")
	}
	synctest.Test(t, func(t *testing.T) {
		s := New(Options{NoRateLimit: true, Log: slog.New(slog.DiscardHandler), Resolve: func(context.Context, string) (*engine.Host, error) {
			return &engine.Host{Definition: &host.Definition{Services: make([]*host.Service, largeHost+1)}}, nil
		}})
		var begun atomic.Int64
		finish := make(chan struct{})
		s.Mount("costly", ReadsInTurn(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			begun.Add(1)
			<-finish
		})), "/")
		var clients sync.WaitGroup
		send := func(ctx context.Context, method, address string) (began int) {
			before := begun.Load()
			clients.Go(func() { s.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, method, address, nil)) })
			synctest.Wait()
			return int(begun.Load() - before)
		}
		crowd, leave := context.WithCancel(t.Context())
		working := 0
		for range runtime.GOMAXPROCS(0) + 64 {
			working += send(crowd, http.MethodGet, "https://busy.example/")
		}
		if working != runtime.GOMAXPROCS(0)/2 {
			t.Errorf("%d of one host's reads are worked on at once", working)
		}
		if send(t.Context(), http.MethodGet, "https://other.example/") != 1 || send(t.Context(), http.MethodPost, "https://busy.example/") != 1 {
			t.Error("another host's read, or this host's write, waits for them")
		}
		leave()
		synctest.Wait()
		close(finish)
		clients.Wait()
		if got := int(begun.Load()); got != working+2 {
			t.Errorf("%d reads were worked on after their clients had left", got-working-2)
		}
		for range runtime.GOMAXPROCS(0) {
			if send(t.Context(), http.MethodGet, "https://busy.example/") != 1 {
				t.Fatal("a turn was not given back")
			}
		}
	})
}
