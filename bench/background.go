package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

// sweep runs in this process, on a clock that it moves.
func (s *scene) sweep() (each time.Duration) {
	now := time.Now()
	s.seed(s.newFolder(), func() time.Time { return now }, func(fill seeder) {
		h, places := fill.apply("salon", salonFile()), s.places(1, horizonDays-1)[:s.lapsing]
		share(len(places), func(n int) {
			must.Get(fill.guest(h, n).Hold(s.ctx, booking.Ask{Service: "cut", Start: places[n].time(), Resource: stylist(places[n].stylist)}))
		})
		// The engine would settle the deadlines before it answered, so the store is asked.
		active := func() (count int) {
			must.Do(fill.Store.View(s.ctx, h.ID(), func(r engine.Reader) error {
				count = len(must.Get(r.Records(s.ctx, model.Filter{Kind: model.KindHold, Statuses: []string{string(schcp.HoldActive)}})))
				return nil
			}))
			return count
		}
		before := active()
		now = now.Add(time.Hour)
		each = s.repeat(1, func(int) { s.timed(func() { must.Do(fill.Engine.Sweep(s.ctx)) }) }) / time.Duration(len(places))
		insist(before == len(places) && active() == 0, "of %d holds, %d were active before the sweep and %d after", len(places), before, active())
	})
	return each
}

// mail queues the confirmations in this process, and times their sending to an SMTP server.
func (s *scene) mail() (each time.Duration) {
	server, stop, err := mailtest.Start(mailtest.Config{})
	must.Do(err)
	defer stop()
	s.seed(s.newFolder(), time.Now, func(fill seeder) {
		must.Do(fill.Mail.Save(s.ctx, mail.Settings{Server: server.Address, From: "salon@example.org"}))
		places := s.places(1, horizonDays-1)[:s.messages]
		fill.salon("salon", places)
		each = s.repeat(1, func(int) { s.timed(func() { must.Do(fill.Outbox.Drain(s.ctx)) }) }) / time.Duration(len(places))
		var want []string
		for n, p := range places {
			want = append(want, fmt.Sprint([]string{guestNumber(n).Email}, []string{p.time().UTC().Format(calendarTime)}))
		}
		insistSame("the invitations", sorted(mapped(server.Take(), func(m mailtest.Message) string {
			return fmt.Sprint(m.To, captures(startPattern, []byte(m.Calendar)))
		})), sorted(want))
	})
	return each
}

// webhook is one as it arrived.
type webhook struct {
	*http.Request
	body    string
	stalled bool
}

// deliver has the receiver stall until every message is queued, and times how fast
// they then come. Each must be signed, and a booking's must come in order.
func (v visit) deliver() time.Duration {
	open, received := make(chan struct{}), make(chan webhook, 2*v.messages)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // One that is cut short fails its check.
		post := webhook{Request: r.Clone(v.ctx), body: string(body)}
		post.Body = io.NopCloser(bytes.NewReader(body))
		select {
		case <-open:
		default:
			post.stalled = true
			<-open
		}
		received <- post
	}))
	defer receiver.Close()
	h, ids := v.agent(), make([]string, v.messages/2)
	starts := mapped(ids, func(string) time.Time { return v.spareStart() })
	func() {
		defer close(open)
		share(len(ids), func(n int) {
			ids[n] = must.Get(h.Cancel(v.ctx, v.book(h, "visit", starts[n], receiver.URL).ID, schcp.CancelRequest{})).ID
		})
	}()
	began := time.Now()
	posts := awaitWebhooks(received, v.messages)
	each, told := time.Since(began)/time.Duration(len(posts)), map[string][]schcp.EventType{}
	for _, post := range posts {
		event := must.Get(h.CheckWebhook(post))
		told[event.Booking.ID] = append(told[event.Booking.ID], event.Type)
	}
	for _, id := range ids {
		insistSame("a booking's events", told[id], []schcp.EventType{schcp.EventConfirmed, schcp.EventCancelled})
	}
	return each
}

// awaitWebhooks returns the first copy of each. On a busy machine the stall outlasts the
// server's patience, and it rightly sends those again. One that was answered at once must not be.
func awaitWebhooks(received <-chan webhook, count int) (posts []*http.Request) {
	answered, patience := map[string]bool{}, time.After(time.Minute)
	for len(posts) < count {
		select {
		case post := <-received:
			atOnce, seen := answered[post.body]
			insist(!atOnce || post.stalled, "a webhook came again after it was answered: %.200s", post.body)
			answered[post.body] = atOnce || !post.stalled
			if !seen {
				posts = append(posts, post.Request)
			}
		case <-patience:
			insist(false, "only %d of %d webhooks came", len(posts), count)
		}
	}
	return posts
}
