package store_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

func benchmarkEach(b *testing.B, run func(*testing.B, *store.Store)) {
	b.Run("sqlite", func(b *testing.B) { run(b, withHosts(b, storetest.SQLite(b))) })
	b.Run("postgres", func(b *testing.B) { run(b, withHosts(b, storetest.Postgres(b))) })
}

func BenchmarkHead(b *testing.B) {
	benchmarkEach(b, func(b *testing.B, s *store.Store) {
		b.ReportAllocs()
		for b.Loop() {
			must(s.Head(ctx, salon))
		}
	})
}

// BenchmarkBooking writes what one booking does, from 32 clients.
func BenchmarkBooking(b *testing.B) {
	benchmarkEach(b, func(b *testing.B, s *store.Store) {
		var count atomic.Int64
		body := make([]byte, 900)
		b.SetParallelism(max(1, 32/runtime.GOMAXPROCS(0)))
		b.ResetTimer()
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				n, key := count.Add(1), []byte(rand.Text())
				row := booking(fmt.Sprintf("bk_%020d", n))
				row.Guest, row.Status, row.Claim, row.Body = rand.Text(), "confirmed", body[:60], body
				row.Start = noon.Add(time.Duration(n*7919%5000) * 15 * time.Minute)
				row.End = row.Start.Add(time.Hour)
				row.Due, row.ClaimUntil = row.End, row.End
				err := s.Update(ctx, salon, func(tx engine.Tx) error {
					_, nonceErr := tx.UseNonce(ctx, key[:16], noon)
					_, _, answerErr := tx.Answer(ctx, key)
					answer := model.StoredAnswer{Key: key, Digest: key, Body: body, Subject: row.ID, Expires: noon}
					return errors.Join(nonceErr, answerErr, tx.Put(ctx, row), tx.PutAnswer(ctx, answer), increment(tx))
				})
				if err != nil {
					b.Error(err)
				}
			}
		})
	})
}
