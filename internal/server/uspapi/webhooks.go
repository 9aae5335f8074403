package uspapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/outbox"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

const (
	webhookChannel = "usp_webhook"
	catalogChannel = "usp_catalog"

	callTimeout = 10 * time.Second
	mostAnswer  = 16 << 10
)

// Deliver keeps each catalog's feed, and has the outbox send USP's webhooks.
// Every process that writes needs it.
func Deliver(e *engine.Engine, box *outbox.Outbox) {
	e.Subscribe(messagesFor)
	register := func(channel string, send func(context.Context, outbox.Delivery) error) {
		box.Register(channel, outbox.Channel{Send: func(ctx context.Context, d outbox.Delivery) error {
			err := send(ctx, d)
			if errors.Is(err, outbound.ErrForbidden) || errors.Is(err, engine.ErrNoHost) {
				return outbox.Permanent(err)
			}
			return err
		}})
	}
	register(webhookChannel, func(ctx context.Context, d outbox.Delivery) error { return sendWebhook(ctx, e, d) })
	register(catalogChannel, newDescriber(e).sendChanges)
}

func sendWebhook(ctx context.Context, e *engine.Engine, d outbox.Delivery) error {
	h, err := e.Host(ctx, d.Host)
	if err == nil {
		_, err = post(ctx, h, e.Now(), d.Target, d.Body)
	}
	return err
}

// post makes a call that the host signs as it leaves, so that a retry is never stale.
func post(ctx context.Context, h *engine.Host, now time.Time, target string, body []byte) (answer []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("%w: it is not a URL", outbound.ErrForbidden)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(usp.HeaderAgent, usp.AgentHeader(h.URL+usp.ProfilePath))
	if err := usp.SignRequest(h.Keys.USP, request, body, now); err != nil {
		return nil, err
	}
	response, err := outbound.Client{Reach: outbound.ReachOf(h.URL), Timeout: callTimeout}.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("%s answered %d", outbound.Origin(request.URL), response.StatusCode)
	}
	answer, _ = io.ReadAll(io.LimitReader(response.Body, mostAnswer)) // A webhook is delivered all the same.
	return answer, nil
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
