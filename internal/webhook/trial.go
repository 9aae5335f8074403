package webhook

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// TestEvent is the type of a test, so that no receiver takes it for a booking.
const TestEvent host.WebhookEvent = "webhook.test"

// Test sends a made-up booking at once. If the receiver accepts it, a stopped webhook starts again.
// An *outbound.CallError means that there was no answer.
func (s *Service) Test(ctx context.Context, h *engine.Host, hook *host.Webhook) (Answer, error) {
	// A test shows what any public server answers, so an operator's hosts must not send many.
	const burst, every = 10, 6 * time.Second
	now := s.engine.Now()
	limiter, _ := s.tests().SetIfAbsent(h.ID(), rate.NewLimiter(rate.Every(every), burst))
	if !limiter.AllowN(now, 1) {
		return Answer{}, schcp.Refuse(schcp.CodeLimited, "", "that was many tests in a row; try again in a minute")
	}
	message := queued{ID: model.NewID("evt", now), Payload: payloadOf(TestEvent, h, sample(h, now), now)}
	message.Payload.complete(h)
	answer, err := s.post(ctx, h, hook, message)
	if err != nil || !answer.Accepted() {
		return answer, err
	}
	return answer, s.setStopped(ctx, h, hook, time.Time{})
}

// sample is a booking for tomorrow. Its number and address are among those reserved for fiction.
func sample(h *engine.Host, now time.Time) *model.Booking {
	zone := timeline.In(h.Zone)
	start := zone.At(zone.Date(timeline.Of(now))+1, 10*time.Hour).Time()
	b := &model.Booking{ID: "bkg_test", Status: schcp.StatusConfirmed, Revision: 1}
	b.Door = model.DoorPage
	b.Contact = schcp.Guest{Name: "Test Guest", Email: "guest@example.com", Phone: "+1 202 555 0123"}
	b.Terms = model.Terms{
		Service: "test", ServiceName: "Test", Start: start, End: start.Add(time.Hour), PartySize: 1,
		Resource: h.Resources[0].ID, ResourceName: h.Resources[0].Name,
	}
	return b
}
