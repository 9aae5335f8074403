package deskapi

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
)

// WebhookSettings are what the host file has of a webhook.
type WebhookSettings struct {
	URL string `json:"url"`
	// Events is empty for all of them.
	Events []host.WebhookEvent `json:"events"`
}

// Webhook is one of the owner's own, and how it is doing.
type Webhook struct {
	ID string `json:"id"`
	WebhookSettings
	Secret string `json:"secret"`
	// OldSecretUntil is set while a replaced secret still signs too.
	OldSecretUntil time.Time `json:"old_secret_until,omitzero"`
	// StoppedAt is when the receiver answered 410. A test that it accepts starts the webhook again.
	StoppedAt time.Time `json:"stopped_at,omitzero"`
	// Failed counts the messages whose last attempt failed, and LastError is the newest one's.
	Failed    int    `json:"failed"`
	LastError string `json:"last_error,omitzero"`
}

// WebhookTest is what came of a test: the receiver's Status and the beginning of its Body, or else an Error.
type WebhookTest struct {
	Delivered bool   `json:"delivered"`
	Status    int    `json:"status,omitzero"`
	Body      string `json:"body,omitzero"`
	Error     string `json:"error,omitzero"`
}
