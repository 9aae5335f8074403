package ops

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/webhook"
	"github.com/pencil-scheduling/pencil/schcp"
)

var errNoWebhook = schcp.Refuse(schcp.CodeNotFound, "", "there is no such webhook; it may have been removed, or given another address")

// Webhooks lists the owner's own, with their secrets.
func (d *Desk) Webhooks(ctx context.Context) ([]deskapi.Webhook, error) {
	return d.webhooksOf(ctx, d.Host)
}

func (d *Desk) webhooksOf(ctx context.Context, h *engine.Host) ([]deskapi.Webhook, error) {
	statuses, err := d.site.Webhooks.Statuses(ctx, h)
	return each(statuses, func(s webhook.Status) deskapi.Webhook {
		out := deskapi.Webhook{
			ID: s.ID, WebhookSettings: deskapi.WebhookSettings{URL: s.URL, Events: s.Events}, Secret: s.Secret,
			OldSecretUntil: h.InZone(s.OldSecretUntil), StoppedAt: h.InZone(s.Stopped), Failed: len(s.Failures),
		}
		if len(s.Failures) > 0 {
			out.LastError = s.Failures[0].Error
		}
		return out
	}), err
}

// Webhook is one of them, as it is now.
func (d *Desk) Webhook(ctx context.Context, id string) (deskapi.Webhook, error) {
	h, err := d.site.Engine.Host(ctx, d.Host.ID())
	if err != nil {
		return deskapi.Webhook{}, err
	}
	all, err := d.webhooksOf(ctx, h)
	if err != nil {
		return deskapi.Webhook{}, err
	}
	i := slices.IndexFunc(all, func(w deskapi.Webhook) bool { return w.ID == id })
	if i < 0 {
		return deskapi.Webhook{}, errNoWebhook
	}
	return all[i], nil
}

func webhookFile(in deskapi.WebhookSettings) host.WebhookFile {
	events := each(in.Events, func(event host.WebhookEvent) string { return string(event) })
	return host.WebhookFile{URL: strings.TrimSpace(in.URL), Events: strings.Join(events, ", ")}
}

// AddWebhook adds one to the host file. Adding the very same again changes nothing.
func (d *Desk) AddWebhook(ctx context.Context, in deskapi.WebhookSettings) (deskapi.Webhook, error) {
	added := webhookFile(in)
	return d.saveWebhook(ctx, func(present *host.Definition, file *host.File) (int, error) {
		if i := slices.Index(file.Webhooks, added); i >= 0 {
			return i, nil
		}
		file.Webhooks = append(file.Webhooks, added)
		return len(present.Webhooks), nil
	})
}

// ChangeWebhook replaces one's settings. With another address it has another id and secret.
func (d *Desk) ChangeWebhook(ctx context.Context, id string, in deskapi.WebhookSettings) (deskapi.Webhook, error) {
	return d.saveWebhook(ctx, func(present *host.Definition, file *host.File) (int, error) {
		i := indexOfWebhook(present, id)
		if i < 0 {
			return 0, errNoWebhook
		}
		file.Webhooks[i] = webhookFile(in)
		return i, nil
	})
}

func indexOfWebhook(def *host.Definition, id string) int {
	return slices.IndexFunc(def.Webhooks, func(w host.Webhook) bool { return w.ID == id })
}

// saveWebhook runs an edit that returns its webhook's index.
func (d *Desk) saveWebhook(ctx context.Context, edit func(*host.Definition, *host.File) (int, error)) (deskapi.Webhook, error) {
	var id string
	_, err := d.redefine(ctx, "", func(present *host.Definition) (*host.Definition, error) {
		file := present.File()
		i, err := edit(present, file)
		if err != nil {
			return nil, err
		}
		def, err := file.Check()
		if err == nil {
			id = def.Webhooks[i].ID
		}
		return def, err
	})
	// The caller gave one webhook's fields, and has no use for their path in the file.
	if mistakes, mistaken := errors.AsType[host.Mistakes](err); mistaken {
		field := "url"
		if strings.HasSuffix(mistakes[0].Path, ".events") {
			field = "events"
		}
		err = booking.Invalid(field, "the webhook was not saved: %s", mistakes[0].Cause)
	}
	if err != nil {
		return deskapi.Webhook{}, err
	}
	return d.Webhook(ctx, id)
}

// RemoveWebhook removes one, if it is there. What is still queued for it is not sent.
func (d *Desk) RemoveWebhook(ctx context.Context, id string) error {
	_, err := d.redefine(ctx, "", func(present *host.Definition) (*host.Definition, error) {
		file := present.File()
		if i := indexOfWebhook(present, id); i >= 0 {
			file.Webhooks = slices.Delete(file.Webhooks, i, i+1)
		}
		if len(file.Webhooks) == 0 {
			file.Webhooks = nil
		}
		return file.Check()
	})
	hook := d.Host.Webhook(id)
	if err != nil || hook == nil {
		return err
	}
	// The next attempt drops them, and so takes them off the list of failures.
	return d.site.Webhooks.Retry(ctx, d.Host, hook)
}

// TestWebhook sends a made-up booking, and waits for the receiver's answer.
func (d *Desk) TestWebhook(ctx context.Context, id string, _ struct{}) (deskapi.WebhookTest, error) {
	hook := d.Host.Webhook(id)
	if hook == nil {
		return deskapi.WebhookTest{}, errNoWebhook
	}
	answer, err := d.site.Webhooks.Test(ctx, d.Host, hook)
	if unanswered, is := errors.AsType[*outbound.CallError](err); is {
		return deskapi.WebhookTest{Error: unanswered.Error()}, nil
	}
	return deskapi.WebhookTest{Delivered: answer.Accepted(), Status: answer.Status, Body: answer.Body}, err
}

// ReplaceWebhookSecret gives one a new secret. The old one signs beside it for a day.
func (d *Desk) ReplaceWebhookSecret(ctx context.Context, id string, _ struct{}) (deskapi.Webhook, error) {
	return d.onWebhook(ctx, id, d.site.Webhooks.ReplaceSecret)
}

// RetryWebhook sends one's failed messages again.
func (d *Desk) RetryWebhook(ctx context.Context, id string, _ struct{}) (deskapi.Webhook, error) {
	return d.onWebhook(ctx, id, d.site.Webhooks.Retry)
}

func (d *Desk) onWebhook(ctx context.Context, id string, do func(context.Context, *engine.Host, *host.Webhook) error) (deskapi.Webhook, error) {
	hook := d.Host.Webhook(id)
	if hook == nil {
		return deskapi.Webhook{}, errNoWebhook
	}
	if err := do(ctx, d.Host, hook); err != nil {
		return deskapi.Webhook{}, err
	}
	return d.Webhook(ctx, id)
}
