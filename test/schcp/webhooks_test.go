package schcp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

// receiver is an agent's webhook. It keeps only what the SDK finds to be the host's.
type receiver struct {
	*httptest.Server
	down   atomic.Bool
	mu     sync.Mutex
	events []*schcp.WebhookEvent
}

func newReceiver(w world) *receiver {
	r, host := new(receiver), w.guest().bare
	r.Server = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		if r.down.Load() {
			out.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		event, err := host.CheckWebhook(request)
		if err != nil {
			w.t.Errorf("a webhook does not check: %v", err)
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, event)
	}))
	w.t.Cleanup(r.Close)
	return r
}

func (r *receiver) take() (types string, last *schcp.WebhookEvent) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all []schcp.EventType
	for _, last = range r.events {
		all = append(all, last.Type)
	}
	r.events = nil
	return fmt.Sprint(all), last
}

func TestWebhooksComeInOrderAfterAnOutageAndARestart(t *testing.T) {
	w := newWorld(t, approving)
	g, dead, alive := w.guest(), newReceiver(w), newReceiver(w)
	dead.down.Store(true)
	b := g.bookWith(schcp.HoldRequest{Start: at(5, 9)}, schcp.ConfirmRequest{WebhookURL: dead.URL})
	must.Value(w.desk().Approve(ctx, b.ID, engine.Approval{}))(t)
	g.move(b, at(5, 10))
	must.Value(w.desk().Decline(ctx, b.ID, "No."))(t)
	g.move(b, at(5, 11))
	must.Value(w.desk().Approve(ctx, b.ID, engine.Approval{}))(t)
	must.Value(w.desk().Propose(ctx, b.ID, change.Ask{Start: at(5, 12)}, ""))(t)
	must.Value(w.desk().Cancel(ctx, b.ID, "A pipe burst."))(t)

	g.bookWith(schcp.HoldRequest{Start: at(6, 9)}, schcp.ConfirmRequest{WebhookURL: alive.URL})
	w.Drain()
	types, _ := alive.take()
	equal(t, "what the living receiver has", types, "[booking.requested]")

	w.Restart()
	dead.down.Store(false)
	w.Pass(time.Hour)
	types, last := dead.take()
	equal(t, "what the other has once it is back", types, "[booking.requested booking.confirmed "+
		"booking.updated booking.change_requested booking.change_declined booking.updated booking.change_requested booking.change_approved "+
		"booking.change_proposed booking.cancelled_by_host]")
	equal(t, "the receipt that polling shows", g.read(b).Receipt, last.Receipt)
	equal(t, "the host's words", last.Refusal.Message, "A pipe burst.")

	w.Pass(2 * day)
	types, _ = alive.take()
	equal(t, "what a silent host sends", types, "[booking.expired]")
}

func TestWebhooksForTheWaitlistAndForAttendance(t *testing.T) {
	w := newWorld(t, shop+"policies: {retention: P30D}\nservices: [{id: look, name: Look, duration: open, set_aside: 1h, step: 1h}]")
	g, waiter, r := w.guest(), w.guest(), newReceiver(w)
	details := schcp.ConfirmRequest{WebhookURL: r.URL}
	open, missed := g.bookWith(schcp.HoldRequest{Start: at(0, 9)}, details), g.bookWith(schcp.HoldRequest{Start: at(0, 10)}, details)
	cancelled := g.book(at(0, 15))
	must.Value(waiter.standing().JoinWaitlist(ctx, schcp.WaitlistRequest{Service: "look", From: at(0, 15), To: at(0, 15.5), WebhookURL: r.URL}))(t)
	w.Drain()
	r.take()
	expect := func(want string) *schcp.WebhookEvent {
		t.Helper()
		w.Drain()
		types, last := r.take()
		equal(t, "the events", types, want)
		return last
	}

	w.Clock.Set(at(0, 9.5))
	must.Value(w.desk().End(ctx, open.ID))(t)
	equal(t, "the real end", expect("[booking.ended]").Booking.End.UTC(), at(0, 9.5))
	w.Clock.Set(at(0, 11))
	must.Value(w.desk().Attend(ctx, missed.ID, false))(t)
	equal(t, "the sequence", expect("[booking.no_show]").Booking.Sequence, 1)
	g.cancel(cancelled)
	equal(t, "the offered start", expect("[waitlist.offered]").Hold.Start.UTC(), at(0, 15))
}
