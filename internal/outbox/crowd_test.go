package outbox_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/outbox"
)

func TestOneHostsHangingReceiversDelayNoOtherHostOrChannel(t *testing.T) {
	eachWorld(t, func(w *world) {
		const other, receivers = "other.localhost", 2100
		w.check(w.store.CreateHost(w.Context(), other, true, model.Head{}, model.Setup{}))
		queue := func(host, channel, target string, count int) {
			w.check(w.store.Update(w.Context(), host, func(tx engine.Tx) (err error) {
				for i := 0; i < count && err == nil; i++ {
					err = tx.Enqueue(w.Context(), model.Message{Channel: channel, Target: fmt.Sprint(target, i), Subject: fmt.Sprint(i), Body: []byte{}}, w.clock())
				}
				return err
			}))
		}
		queue(salon, "slow", "dead", receivers)
		w.now = w.now.Add(time.Second)
		queue(other, "slow", "alive", 1)
		queue(salon, "mail", "alive", 1)

		var gaveUp atomic.Bool
		arrived := make(chan struct{}, 2)
		channel := outbox.Channel{Send: func(ctx context.Context, d outbox.Delivery) error {
			if d.Target == "alive0" {
				arrived <- struct{}{}
				return nil
			}
			<-ctx.Done()
			gaveUp.Store(true)
			return ctx.Err()
		}}
		w.outbox.Register("slow", channel)
		w.outbox.Register("mail", channel)
		ctx, stop := context.WithCancel(w.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		running.Go(func() { w.outbox.Run(ctx) })
		for range 2 {
			select {
			case <-arrived:
			case <-time.After(time.Minute):
				w.Fatal("a message to a healthy receiver was not sent")
			}
		}
		if gaveUp.Load() {
			w.Error("they were sent only after a receiver had timed out")
		}
	})
}
