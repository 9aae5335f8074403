package host

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// MaxWebhooks is how many a host may have.
const MaxWebhooks = 10

// Webhook is an address of the owner's own that is told about bookings.
type Webhook struct {
	// ID stays the same while the URL does.
	ID, URL string
	// Events is empty for all of them, also those that later releases add.
	Events []WebhookEvent
}

// Wants reports whether the webhook is told of an event.
func (w Webhook) Wants(event WebhookEvent) bool {
	return len(w.Events) == 0 || slices.Contains(w.Events, event)
}

// WebhookFile is a Webhook as written. Its secret is in no file.
type WebhookFile struct {
	URL    string `json:"url,omitzero" file:"short"`
	Events string `json:"events,omitzero" file:"list"`
}

// WebhookEvent is something that a Webhook can be told of. It is the same at every door.
type WebhookEvent string

// The events.
const (
	BookingRequested       WebhookEvent = "booking.requested"
	BookingConfirmed       WebhookEvent = "booking.confirmed"
	BookingChanged         WebhookEvent = "booking.changed"
	BookingCancelled       WebhookEvent = "booking.cancelled"
	BookingDeclined        WebhookEvent = "booking.declined"
	BookingExpired         WebhookEvent = "booking.expired"
	BookingReminder        WebhookEvent = "booking.reminder"
	BookingChangeRequested WebhookEvent = "booking.change_requested"
	BookingChangeProposed  WebhookEvent = "booking.change_proposed"
	BookingChangeDeclined  WebhookEvent = "booking.change_declined"
	BookingUpdated         WebhookEvent = "booking.updated"
	BookingCompleted       WebhookEvent = "booking.completed"
	BookingNoShow          WebhookEvent = "booking.no_show"
)

// WebhookEvents lists them all, in the order in which they are offered.
func WebhookEvents() []WebhookEvent {
	return []WebhookEvent{
		BookingRequested, BookingConfirmed, BookingChanged, BookingCancelled, BookingDeclined, BookingExpired, BookingReminder,
		BookingChangeRequested, BookingChangeProposed, BookingChangeDeclined, BookingUpdated, BookingCompleted, BookingNoShow,
	}
}

// Webhook returns the webhook with this id, or nil.
func (d *Definition) Webhook(id string) *Webhook {
	for i := range d.Webhooks {
		if d.Webhooks[i].ID == id {
			return &d.Webhooks[i]
		}
	}
	return nil
}

// HasWebhookFor reports whether any webhook is told of an event.
func (d *Definition) HasWebhookFor(event WebhookEvent) bool {
	return slices.ContainsFunc(d.Webhooks, func(w Webhook) bool { return w.Wants(event) })
}

// WebhookID is the id of the webhook with a checked URL.
func WebhookID(url string) string {
	sum := sha256.Sum256([]byte(url))
	return hex.EncodeToString(sum[:8])
}

func (c *checker) webhooks() {
	for f := range each(c, &c.file.Webhooks, MaxWebhooks) {
		c.require(&f.URL)
		url := c.link(&f.URL)
		if url != "" && c.def.Webhook(WebhookID(url)) != nil {
			c.mistake(&f.URL, "there is a webhook with this address already; list all its events there")
		}
		c.def.Webhooks = append(c.def.Webhooks, Webhook{WebhookID(url), url, c.webhookEvents(&f.Events)})
	}
}

func (c *checker) webhookEvents(text *string) (events []WebhookEvent) {
	var known []string
	for _, event := range WebhookEvents() {
		known = append(known, string(event))
	}
	for _, item := range c.items(text, 2*len(known)) {
		name := plain(item)
		if !strings.Contains(name, ".") {
			name = "booking." + name
		}
		switch {
		case !slices.Contains(known, name):
			c.mistake(text, "%s is not an event%s", quote(item), hint(name, known))
		case !slices.Contains(events, WebhookEvent(name)):
			events = append(events, WebhookEvent(name))
		}
	}
	return events
}
