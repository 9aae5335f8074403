package server

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/pencil-scheduling/pencil/internal/base/cache"
	"github.com/pencil-scheduling/pencil/internal/base/fair"
)

// The limits that every door shares.
const (
	// MaxBody is the most bytes that a request's body may have, unless it is an upload.
	MaxBody = 1 << 20
	// RequestBurst is how many requests one address may send at once, and
	// RequestsPerSecond how fast it earns them back.
	RequestBurst      = 2000
	RequestsPerSecond = 200

	// Once sharedWorking requests are inside doors, each host can still have
	// keptWorking, so that one whose requests pile up shuts no other out.
	sharedWorking, keptWorking, mostWorking = 1024, 32, 1280
	// Bodies above smallBody share largeBodyBudget, from their first byte to
	// their answer, so that no number of them can fill the memory.
	smallBody       = 16 << 10
	largeBodyBudget = 16 << 20
	maxAddresses    = 50_000
)

type limits struct {
	now      func() time.Time
	buckets  cache.Cache[netip.Prefix, *rate.Limiter]
	working  fair.Places
	reserved atomic.Int64
	turns    turns
	uploads  *fair.Turns
}

func newLimits(options Options) *limits {
	return &limits{
		now: options.Now, buckets: cache.New(maxAddresses, cache.Count[netip.Prefix, *rate.Limiter]),
		working: fair.Places{Shared: sharedWorking, Each: keptWorking, Most: mostWorking}, turns: newTurns(),
		uploads: fair.NewTurns(uploadsAtOnce, uploadsPerHost, uploadTimeout+writeTimeout),
	}
}

// admit reads the body before it counts the request as working, so that a slow
// sender keeps nobody else out.
func (l *limits) admit(x *exchange) *Refusal {
	if x.Network.IsValid() && !l.bucket(x.Network).AllowN(l.now(), 1) {
		return tooFast(time.Second)
	}
	if x.isUpload() {
		x.upload, x.request.Body = x.request.Body, http.NoBody
	} else if refusal := l.readBody(x); refusal != nil {
		x.request.Body = http.NoBody
		return refusal
	}
	// Its caller is counted already, and could otherwise fill the place that it then waits for.
	if x.nested {
		return nil
	}
	if !l.working.Take(x.HostID) {
		return &overloaded
	}
	x.working = true
	x.conn.enter(x.began)
	return nil
}

// CountRequests counts a request that does the work of several as that many, against its address's rate.
func CountRequests(ctx context.Context, n int) *Refusal {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	if x == nil || !x.Network.IsValid() {
		return nil
	}
	limits := x.response.limits
	if !limits.bucket(x.Network).AllowN(limits.now(), n-1) {
		return tooFast(time.Second)
	}
	return nil
}

// stopWorking stops counting a request as working. That happens as its answer begins,
// so that a slow reader keeps nobody else out.
func (l *limits) stopWorking(x *exchange) {
	if x.endTurn != nil {
		x.endTurn()
		x.endTurn = nil
	}
	if x.endUpload != nil {
		x.endUpload()
		x.endUpload = nil
	}
	if x.working {
		x.working = false
		l.working.Leave(x.HostID)
		x.conn.leave()
	}
}

func (l *limits) release(x *exchange) {
	l.stopWorking(x)
	if x.reserved > 0 {
		l.reserved.Add(-x.reserved)
	}
}

func (l *limits) bucket(network netip.Prefix) *rate.Limiter {
	bucket, found := l.buckets.GetIfPresent(network)
	if !found {
		bucket, _ = l.buckets.SetIfAbsent(network, rate.NewLimiter(RequestsPerSecond, RequestBurst))
	}
	return bucket
}

// readBody takes memory a piece at a time, as the bytes come, so that to
// announce a large body costs nothing.
func (l *limits) readBody(x *exchange) *Refusal {
	length := x.request.ContentLength
	if length > MaxBody {
		return &tooLarge
	}
	var pieces [][]byte
	for size := int64(0); size != length; {
		if size > 0 {
			x.reserved += smallBody
			if l.reserved.Add(smallBody) > largeBodyBudget {
				return &overloaded
			}
		}
		piece, err := io.ReadAll(io.LimitReader(x.request.Body, smallBody))
		pieces, size = append(pieces, piece), size+int64(len(piece))
		switch {
		case size > MaxBody:
			return &tooLarge
		case err != nil:
			return &unreadable
		case len(piece) < smallBody:
			length = size // A body of unknown length has ended.
		}
	}
	x.Body = slices.Concat(pieces...)
	x.request.Body = io.NopCloser(bytes.NewReader(x.Body))
	return nil
}
