package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/pencil-scheduling/pencil/internal/base/fair"
)

// The limits that every door shares.
const (
	// MaxBody is the most bytes that a request's body may have.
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
	buckets  *otter.Cache[netip.Prefix, *rate.Limiter]
	working  fair.Places
	reserved atomic.Int64
	turns    turns
}

func newLimits(options Options) *limits {
	return &limits{
		now: options.Now, buckets: otter.Must(&otter.Options[netip.Prefix, *rate.Limiter]{MaximumSize: maxAddresses}),
		working: fair.Places{Shared: sharedWorking, Each: keptWorking, Most: mostWorking}, turns: newTurns(),
	}
}

// admit reads the body before it counts the request as working, so that a slow
// sender keeps nobody else out.
func (l *limits) admit(x *exchange) *Refusal {
	if x.Network.IsValid() && !l.bucket(x.Network).AllowN(l.now(), 1) {
		return tooFast(time.Second)
	}
	if refusal := l.readBody(x); refusal != nil {
		x.request.Body = http.NoBody
		return refusal
	}
	if !l.working.Take(x.HostID) {
		return &overloaded
	}
	x.working = true
	x.conn.enter(x.began)
	return nil
}

// stopWorking stops counting a request as working. That happens as its answer begins,
// so that a slow reader keeps nobody else out.
func (l *limits) stopWorking(x *exchange) {
	if x.endTurn != nil {
		x.endTurn()
		x.endTurn = nil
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

func (l *limits) readBody(x *exchange) *Refusal {
	source, length := x.request.Body, x.request.ContentLength
	switch {
	case length == 0:
		return nil
	case length > MaxBody:
		return &tooLarge
	case length > 0 && length <= smallBody:
		x.Body = make([]byte, length)
		if _, err := io.ReadFull(source, x.Body); err != nil {
			return &unreadable
		}
	default:
		if refusal := l.readLargeBody(x); refusal != nil {
			return refusal
		}
	}
	x.body.Reset(x.Body)
	x.request.Body = &x.body
	return nil
}

// readLargeBody takes memory a piece at a time, as the bytes come, so that to
// announce a large body costs nothing.
func (l *limits) readLargeBody(x *exchange) *Refusal {
	var pieces [][]byte
	for size := 0; ; {
		if size > 0 {
			x.reserved += smallBody
			if l.reserved.Add(smallBody) > largeBodyBudget {
				return &overloaded
			}
		}
		piece, err := fill(x.request.Body, make([]byte, smallBody))
		pieces, size = append(pieces, piece), size+len(piece)
		switch {
		case size > MaxBody:
			return &tooLarge
		case errors.Is(err, io.EOF):
			x.Body = bytes.Join(pieces, nil)
			return nil
		case err != nil:
			return &unreadable
		}
	}
}

// fill is io.ReadFull, except that it tells a body's end from its being cut short.
func fill(r io.Reader, piece []byte) (filled []byte, err error) {
	size := 0
	for size < len(piece) && err == nil {
		var n int
		n, err = r.Read(piece[size:])
		size += n
	}
	return piece[:size], err
}

type bodyReader struct{ bytes.Reader }

func (*bodyReader) Close() error { return nil }
