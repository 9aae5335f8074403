// Package webhook tells the owner's other tools about bookings and reminders, in the
// form of Standard Webhooks and from the outbox. The webhooks that a guest's agent asks
// for belong to its protocol's door.
package webhook

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"golang.org/x/time/rate"

	"github.com/pencil-scheduling/pencil/internal/base/cache"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/hostcall"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/outbox"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ChannelName is the outbox channel. A message's Target is its webhook's URL.
const ChannelName = "owner_webhook"

// Service is the webhooks of all a site's hosts.
type Service struct {
	engine *engine.Engine
	outbox *outbox.Outbox
	// tests bounds how often each host may send one.
	tests cache.Lazy[string, *rate.Limiter]
}

// New sends a site's webhooks through its outbox. Every process that writes needs it.
func New(e *engine.Engine, box *outbox.Outbox) *Service {
	const hostsRemembered = 10_000
	s := &Service{engine: e, outbox: box, tests: cache.NewLazy(hostsRemembered, cache.Count[string, *rate.Limiter])}
	box.Register(ChannelName, outbox.Channel{Send: hostcall.Sender(e, s.deliver), RetryFor: retryFor})
	e.Subscribe(queue)
	return s
}

// queued is a message's body in the outbox.
type queued struct {
	// ID is sent as webhook-id at every attempt.
	ID      string  `json:"id"`
	Payload Payload `json:"payload"`
}

// queue is the engine.Subscriber.
func queue(ctx context.Context, documents document.Scope, event engine.Event) (messages []model.Message, err error) {
	if event.Booking == nil || len(event.Host.Webhooks) == 0 {
		return nil, nil
	}
	name := nameOf(event.Type, event.Booking)
	if name == "" || !event.Host.HasWebhookFor(name) {
		return nil, nil
	}
	body, err := json.Marshal(queued{event.ID, payloadOf(name, event.Host, event.Booking, event.At)})
	if err != nil {
		return nil, err
	}
	for _, hook := range event.Host.Webhooks {
		if !hook.Wants(name) {
			continue
		}
		kept, _, err := states.Get(ctx, documents, hook.ID, event.At)
		if err != nil {
			return nil, err
		}
		if kept.Stopped.IsZero() {
			messages = append(messages, model.Message{Channel: ChannelName, Target: hook.URL, Subject: event.Subject(), Body: body})
		}
	}
	return messages, nil
}

var names = map[model.EventType]host.WebhookEvent{
	schcp.EventRequested:           host.BookingRequested,
	schcp.EventConfirmed:           host.BookingConfirmed,
	schcp.EventChanged:             host.BookingChanged,
	schcp.EventChangeApproved:      host.BookingChanged,
	schcp.EventCancelled:           host.BookingCancelled,
	schcp.EventCancelledByHost:     host.BookingCancelled,
	schcp.EventDeclined:            host.BookingDeclined,
	schcp.EventExpired:             host.BookingExpired,
	model.EventReminder:            host.BookingReminder,
	schcp.EventChangeRequested:     host.BookingChangeRequested,
	schcp.EventChangeProposed:      host.BookingChangeProposed,
	schcp.EventChangeDeclined:      host.BookingChangeDeclined,
	model.EventOfferWithdrawn:      host.BookingChangeDeclined,
	schcp.EventUpdated:             host.BookingUpdated,
	schcp.EventAccepted:            host.BookingUpdated,
	schcp.EventReconfirmed:         host.BookingUpdated,
	schcp.EventParticipantAnswered: host.BookingUpdated,
	model.EventLinkReplaced:        host.BookingUpdated,
	schcp.EventCompleted:           host.BookingCompleted,
	schcp.EventEnded:               host.BookingCompleted,
	schcp.EventNoShow:              host.BookingNoShow,
}

// nameOf is what the owner calls one of the engine's events. It is empty for one that is no news to them.
func nameOf(event model.EventType, b *model.Booking) host.WebhookEvent {
	name := names[event]
	// A seat that its session has left ends with the offer of the new one, and its end is the news.
	if name == host.BookingChangeDeclined && !b.Closed.IsZero() || event == schcp.EventUpdated && updatedOnlyAnOffer(b) {
		return ""
	}
	return name
}

// updatedOnlyAnOffer reports whether the latest update left the booking itself as it was.
func updatedOnlyAnOffer(b *model.Booking) bool {
	for _, step := range slices.Backward(b.History) {
		if step.Event == schcp.EventUpdated {
			return step.Update == model.UpdateMoveHeld || step.Update == model.UpdateMoveDropped || step.Update == model.UpdateOfferWithdrawn
		}
	}
	return false
}
