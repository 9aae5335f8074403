package schcpapi

import (
	"context"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/hostcall"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/outbox"
	"github.com/pencil-scheduling/pencil/schcp"
)

const webhookChannel = "schcp_webhook"

// Deliver has the outbox send SchCP's messages: webhooks, to which it subscribes,
// and the give-backs of shared limits. Every process that writes needs it.
func Deliver(e *engine.Engine, box *outbox.Outbox, homes outbound.Shortcut) {
	sendWebhook := func(ctx context.Context, h *engine.Host, d outbox.Delivery) error {
		_, err := hostcall.SchCP(ctx, homes, h, e.Now(), http.MethodPost, d.Target, d.Body)
		return err
	}
	giveBack := func(ctx context.Context, _ *engine.Host, d outbox.Delivery) error {
		return e.SendGiveBack(ctx, d.Host, d.Body)
	}
	e.Subscribe(Webhooks)
	box.Register(webhookChannel, outbox.Channel{Send: hostcall.Sender(e, sendWebhook)})
	box.Register(engine.GiveBackChannel, outbox.Channel{Send: hostcall.Sender(e, giveBack), RetryFor: engine.GiveBackFor})
}

func checkWebhookURL(h *engine.Host, target string) error {
	if target == "" {
		return nil
	}
	parsed, err := url.Parse(target)
	if err != nil {
		return booking.Invalid("webhook_url", "webhook_url is not a URL")
	}
	if err := outbound.ReachOf(h.URL).Check(parsed); err != nil {
		return booking.Invalid("webhook_url", "webhook_url: %v", err)
	}
	return nil
}

// Webhooks is the engine.Subscriber that queues an event for the agent that asked for it.
func Webhooks(_ context.Context, _ document.Scope, event engine.Event) ([]model.Message, error) {
	wire := schcp.WebhookEvent{ID: event.ID, Type: event.Type}
	var target string
	switch b, entry := event.Booking, event.Entry; {
	case event.Type == model.EventReminder || event.Type == model.EventOfferWithdrawn:
		return nil, nil
	case b != nil && b.Door == model.DoorSchCP && b.WebhookURL != "":
		target, wire.Booking, wire.Receipt, wire.Refusal = b.WebhookURL, new(renderJoinable(event.Host, b)), b.Receipt, b.Refusal.SchCP(event.Host.Name)
		if event.Type == schcp.EventChangeDeclined && b.DeclinedChange != nil {
			wire.Refusal = &wire.Booking.DeclinedChange.Refusal
		}
	case entry != nil && entry.Door == model.DoorSchCP && entry.WebhookURL != "":
		target, wire.Waitlist = entry.WebhookURL, new(renderEntry(event.Host, entry))
		wire.Hold = wire.Waitlist.Hold
	default:
		return nil, nil
	}
	wire.HostID, wire.CreatedAt = event.Host.ID(), event.Host.InZone(event.At)
	body, err := json.Marshal(&wire)
	return []model.Message{{Channel: webhookChannel, Target: target, Subject: event.Subject(), Body: body}}, err
}
