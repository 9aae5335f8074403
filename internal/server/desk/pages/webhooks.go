package pages

import (
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
)

const webhooksPath = "/settings/webhooks"

var webhookActions = actions{
	"add": addWebhook, "save": saveWebhook, "remove": removeWebhook,
	"test": testWebhook, "replace-secret": replaceWebhookSecret, "retry": retryWebhook,
}

var webhookEventWords = map[host.WebhookEvent]string{
	host.BookingRequested:       "A new booking waits",
	host.BookingConfirmed:       "A booking is confirmed",
	host.BookingChanged:         "Its time, place or staff change",
	host.BookingCancelled:       "It is cancelled",
	host.BookingDeclined:        "You decline it",
	host.BookingExpired:         "It lapses",
	host.BookingReminder:        "A reminder is due",
	host.BookingChangeRequested: "The guest asks to move",
	host.BookingChangeProposed:  "You offer another time",
	host.BookingChangeDeclined:  "Such a move falls through",
	host.BookingUpdated:         "Its details or payment change",
	host.BookingCompleted:       "The guest came",
	host.BookingNoShow:          "The guest did not come",
}

func eventsInWords(events []host.WebhookEvent) string {
	if len(events) == 0 {
		return "It is told of everything."
	}
	words := make([]string, len(events))
	for i, event := range events {
		words[i] = webhookEventWords[event]
	}
	return strings.Join(words, " · ")
}

func showWebhooks(v *visit) error { return v.webhooks(nil) }

// webhooks shows the list, with the outcome of a test of the one that the form names.
func (v *visit) webhooks(tested *deskapi.WebhookTest) error {
	all, err := v.Webhooks(v.Ctx)
	if err != nil {
		return err
	}
	return v.settings(webhooksPath, "Webhooks", webhooksPage(v, all, tested))
}

// refusedWebhookForm reports whether a webhook's own form has come back. A new one has no id.
func (v *visit) refusedWebhookForm(id string) bool {
	return v.Form.Has("url") && v.Form.Get("id") == id
}

// webhookForm is what a webhook's form shows: what was typed into it, or else its settings.
func (v *visit) webhookForm(hook deskapi.Webhook) deskapi.WebhookSettings {
	if v.refusedWebhookForm(hook.ID) {
		return v.typedWebhook()
	}
	if len(hook.Events) == 0 {
		hook.Events = host.WebhookEvents()
	}
	return hook.WebhookSettings
}

func (v *visit) typedWebhook() deskapi.WebhookSettings {
	typed := deskapi.WebhookSettings{URL: v.Form.Get("url")}
	for _, event := range v.Form["events"] {
		typed.Events = append(typed.Events, host.WebhookEvent(event))
	}
	return typed
}

// webhookToSave turns ticks into the host file's terms, in which no event stands for all.
func (v *visit) webhookToSave() (deskapi.WebhookSettings, error) {
	typed := v.typedWebhook()
	if len(typed.Events) == 0 {
		return typed, booking.Invalid("events", "tick at least one thing that it is told of")
	}
	if slices.Equal(typed.Events, host.WebhookEvents()) {
		typed.Events = nil
	}
	return typed, nil
}

func addWebhook(v *visit) error {
	settings, err := v.webhookToSave()
	if err != nil {
		return err
	}
	_, err = v.AddWebhook(v.Ctx, settings)
	return v.done(err, "Added. Give the receiver its secret, and send a test.")
}

func saveWebhook(v *visit) error {
	settings, err := v.webhookToSave()
	if err != nil {
		return err
	}
	saved, err := v.ChangeWebhook(v.Ctx, v.Form.Get("id"), settings)
	if saved.ID != v.Form.Get("id") {
		return v.done(err, "Saved. The new address has a secret of its own.")
	}
	return v.done(err, "Saved.")
}

func removeWebhook(v *visit) error {
	return v.done(v.RemoveWebhook(v.Ctx, v.Form.Get("id")), "Removed.")
}

func testWebhook(v *visit) error {
	tested, err := v.TestWebhook(v.Ctx, v.Form.Get("id"), struct{}{})
	if err != nil {
		return err
	}
	return v.webhooks(&tested)
}

func replaceWebhookSecret(v *visit) error {
	_, err := v.ReplaceWebhookSecret(v.Ctx, v.Form.Get("id"), struct{}{})
	return v.done(err, "It has a new secret. Give that to the receiver within a day.")
}

func retryWebhook(v *visit) error {
	_, err := v.RetryWebhook(v.Ctx, v.Form.Get("id"), struct{}{})
	return v.done(err, "They are being sent again.")
}

// webhookAnchor names a webhook's card, to which its test leads back.
func webhookAnchor(id string) string { return "webhook-" + id }

func (v *visit) sendsReminders() bool {
	return slices.ContainsFunc(v.Host.Services, func(s *host.Service) bool { return len(s.Reminders) > 0 })
}
