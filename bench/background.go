package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// sweep runs in this process, on a clock that it moves.
func (s *scene) sweep() (each time.Duration) {
	now := time.Now()
	s.seed(s.newFolder(), func() time.Time { return now }, func(fill seeder) {
		h, places := fill.apply("salon", salonFile()), s.places(1, horizonDays-1)[:s.lapsing]
		share(len(places), func(n int) {
			must(fill.guest(h, n).Hold(s.ctx, booking.Ask{Service: "cut", Start: places[n].time(), Resource: stylist(places[n].stylist)}))
		})
		// The engine would settle the deadlines before it answered, so the store is asked.
		active := func() (count int) {
			check(fill.Store.View(s.ctx, h.ID(), func(r engine.Reader) error {
				count = len(must(r.Records(s.ctx, model.Filter{Kind: model.KindHold, Statuses: []string{string(schcp.HoldActive)}})))
				return nil
			}))
			return count
		}
		before := active()
		now = now.Add(time.Hour)
		each = s.repeat(1, func(int) { s.timed(func() { check(fill.Engine.Sweep(s.ctx)) }) }) / time.Duration(len(places))
		insist(before == len(places) && active() == 0, "of %d holds, %d were active before the sweep and %d after", len(places), before, active())
	})
	return each
}

// deliver has the receiver stall until every message is queued, and times how fast
// they then come. Each must be signed, and a booking's must come in order.
func (v visit) deliver() time.Duration {
	open, received := make(chan struct{}), make(chan *http.Request, 2*v.webhooks)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // One that is cut short fails its check.
		if <-open; r.Context().Err() != nil {
			return // The server tired of waiting, and will send it again.
		}
		copied := r.Clone(v.ctx)
		copied.Body = io.NopCloser(bytes.NewReader(body))
		received <- copied
	}))
	defer receiver.Close()
	h, ids := v.agent(), make([]string, v.webhooks/2)
	starts := mapped(ids, func(string) time.Time { return v.spareStart() })
	func() {
		defer close(open)
		share(len(ids), func(n int) {
			ids[n] = must(h.Cancel(v.ctx, v.book(h, "visit", starts[n], receiver.URL).ID, schcp.CancelRequest{})).ID
		})
	}()
	began, patience := time.Now(), time.After(time.Minute)
	var posts []*http.Request
	for len(posts) < v.webhooks {
		select {
		case post := <-received:
			posts = append(posts, post)
		case <-patience:
			insist(false, "only %d of %d webhooks came", len(posts), v.webhooks)
		}
	}
	each, told := time.Since(began)/time.Duration(len(posts)), map[string][]schcp.EventType{}
	for _, post := range posts {
		event := must(h.CheckWebhook(post))
		told[event.Booking.ID] = append(told[event.Booking.ID], event.Type)
	}
	for _, id := range ids {
		insistSame("a booking's events", told[id], []schcp.EventType{schcp.EventConfirmed, schcp.EventCancelled})
	}
	return each
}
