package uspapi

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/hostcall"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/outbox"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

const (
	webhookChannel = "usp_webhook"
	catalogChannel = "usp_catalog"
)

// Deliver keeps each catalog's feed, and has the outbox send USP's webhooks.
// Every process that writes needs it.
func Deliver(e *engine.Engine, box *outbox.Outbox) {
	sendWebhook := func(ctx context.Context, h *engine.Host, d outbox.Delivery) error {
		_, err := hostcall.USP(ctx, h, e.Now(), d.Target, d.Body)
		return err
	}
	e.Subscribe(messagesFor)
	box.Register(webhookChannel, outbox.Channel{Send: hostcall.Sender(e, sendWebhook)})
	box.Register(catalogChannel, outbox.Channel{Send: hostcall.Sender(e, newCatalogs(e).sendChanges)})
}

// eventNames gives USP's name for each event that it has one for.
var eventNames = map[model.EventType]string{
	schcp.EventConfirmed:       usp.BookingConfirmed,
	schcp.EventDeclined:        usp.BookingCanceled,
	schcp.EventExpired:         usp.BookingCanceled,
	schcp.EventCancelled:       usp.BookingCanceled,
	schcp.EventCancelledByHost: usp.BookingCanceled,
	schcp.EventChanged:         usp.BookingRescheduled,
	schcp.EventChangeApproved:  usp.BookingRescheduled,
	schcp.EventCompleted:       usp.BookingCompleted,
	schcp.EventEnded:           usp.BookingCompleted,
	schcp.EventNoShow:          usp.BookingNoShow,
	model.EventReminder:        usp.BookingReminder,
	schcp.EventWaitlistOffered: usp.WaitlistSpotOffered,
	schcp.EventWaitlistExpired: usp.WaitlistExpired,
}

// HasEvent reports whether a platform's webhook hears of an event.
func HasEvent(event model.EventType) bool { return eventNames[event] != "" }

// messagesFor is the engine.Subscriber.
func messagesFor(ctx context.Context, documents document.Scope, event engine.Event) (messages []model.Message, err error) {
	h, name := event.Host, eventNames[event.Type]
	queue := func(target string, payload any) {
		var body []byte
		if err == nil {
			body, err = json.Marshal(payload)
		}
		messages = append(messages, model.Message{Channel: webhookChannel, Target: target, Subject: event.Subject(), Body: body})
	}
	switch b, entry := event.Booking, event.Entry; {
	case event.Type == model.EventHostChanged && h.Kind == host.Business:
		_, messages, err = updateFeed(ctx, documents, h, event.At)
	case b != nil && b.Door == model.DoorUSP && b.WebhookURL != "":
		if id := convertedEntry(b, event.Type); id != "" {
			queue(b.WebhookURL, usp.Event[usp.Entry]{
				Name: usp.WaitlistConverted, ID: event.ID + "w", EntryID: id, BookingID: b.ID, ServiceID: b.Service, Timestamp: event.At,
			})
		}
		if name != "" {
			queue(b.WebhookURL, usp.Event[usp.Booking]{Name: name, ID: event.ID, BookingID: b.ID, Timestamp: event.At, Data: renderBooking(h, b)})
		}
	case entry != nil && entry.Door == model.DoorUSP && entry.WebhookURL != "" && name != "":
		queue(entry.WebhookURL, usp.Event[usp.Entry]{
			Name: name, ID: event.ID, EntryID: entry.ID, ServiceID: entry.Wish.Service, Timestamp: event.At, Data: renderEntry(h, entry),
		})
	}
	return messages, err
}

// convertedEntry returns the waitlist entry that has just become this booking, if one has.
func convertedEntry(b *model.Booking, event model.EventType) string {
	for _, id := range b.Sources {
		if strings.HasPrefix(id, "wle_") && len(b.History) == 1 && b.History[0].Event == event {
			return id
		}
	}
	return ""
}
