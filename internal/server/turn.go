package server

import (
	"context"
	"net/http"
	"runtime"
	"time"

	"github.com/pencil-scheduling/pencil/internal/fair"
)

// largeHost is the number of services and resources above which one answer can
// cost many milliseconds. Smaller hosts are spared the wait for a turn.
const largeHost = 100

// newTurns leaves half of the processors to others, however busy one host is.
func newTurns() *fair.Turns {
	processors := runtime.GOMAXPROCS(0)
	return fair.NewTurns(processors, max(1, processors/2), 5*time.Second)
}

// TakeTurn comes before work that anyone may ask for and whose cost grows with
// the host's catalog. At a large host it waits for a turn, which lasts until the
// answer begins, so the work must not wait for another server. It fails only if
// the client has left, and the work is then not worth doing.
func TakeTurn(ctx context.Context) (err error) {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	if x == nil || x.Host == nil || x.endTurn != nil || len(x.Host.Services)+len(x.Host.Resources) <= largeHost {
		return nil
	}
	x.endTurn, err = x.response.limits.turns.Take(ctx, x.HostID)
	return err
}

// ReadsInTurn has each GET or HEAD request to a handler take a turn first.
func ReadsInTurn(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reads := r.Method == http.MethodGet || r.Method == http.MethodHead
		if reads && TakeTurn(r.Context()) != nil {
			w.WriteHeader(statusClientLeft)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

// statusClientLeft is how logs and metrics count a request that nobody waited for.
const statusClientLeft = 499
