package server

import (
	"context"
	"net/http"
	"runtime"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/fair"
)

// largeHost is the number of services and resources above which one answer can
// cost many milliseconds.
const largeHost = 100

// turns has one queue for the reads of large hosts, and one for all others.
type turns struct{ large, small *fair.Turns }

// newTurns leaves half of the processors to others, however busy one large host is.
// A small host's answers are quick, and wait only so that few are half built at a
// time: each may take a megabyte before the bound on unread answers counts it.
func newTurns() turns {
	const patience, smallAtOnce = 5 * time.Second, 64
	processors := runtime.GOMAXPROCS(0)
	return turns{
		large: fair.NewTurns(processors, max(1, processors/2), patience),
		small: fair.NewTurns(smallAtOnce, smallAtOnce/2, patience),
	}
}

// TakeTurn comes before work that anyone may ask for and whose cost grows with
// the host's catalog. It waits for a turn, which lasts until the
// answer begins, so the work must not wait for another server. It fails only if
// the client has left, and the work is then not worth doing.
func TakeTurn(ctx context.Context) (err error) {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	if x == nil || x.Host == nil || x.endTurn != nil {
		return nil
	}
	line := x.response.limits.turns.small
	if len(x.Host.Services)+len(x.Host.Resources) > largeHost {
		line = x.response.limits.turns.large
	}
	x.endTurn, err = line.Take(ctx, x.HostID)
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
