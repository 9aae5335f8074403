// Package ops is what a host does, in the desk API's terms. The API, the pages
// and the assistant's tools all act through it. It reads typed times and
// renders records; the rules are the engine's.
package ops

import (
	"context"
	"log/slog"
	"net/url"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/outbox"
	"github.com/pencil-scheduling/pencil/internal/picture"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/webhook"
)

// Site is what every desk on a server works with.
type Site struct {
	Engine    *engine.Engine
	Calendars *calendars.Service
	Outbox    *outbox.Outbox
	Mail      *mail.Service
	Webhooks  *webhook.Service
	Pictures  *picture.Library
	// USPHasEvent reports whether USP's webhooks tell of an event.
	USPHasEvent func(model.EventType) bool
	// Operator is nil unless the server keeps calendars for others.
	Operator *url.URL
	Log      *slog.Logger
}

// Desk is one host's desk, for one request.
type Desk struct {
	site *Site
	// Host is as it was when the request came.
	Host *engine.Host
	// Records reads and changes the host's records as the engine keeps them.
	Records  *engine.Desk
	Accounts account.Accounts
	// User is set by ActAsUser and ActAsToken. Until then the desk has no role.
	User account.User
	// fresh says that the user proved who they are a moment ago.
	fresh bool
	// Now is in the host's zone.
	Now time.Time
}

// Desk opens the desk of the host that a request is for. The caller checks who asks.
func (s *Site) Desk(ctx context.Context) *Desk {
	return s.DeskOf(server.From(ctx).Host)
}

// DeskOf opens a host's desk.
func (s *Site) DeskOf(h *engine.Host) *Desk {
	return &Desk{site: s, Host: h, Records: s.Engine.Desk(h), Accounts: Accounts(s.Engine, h.ID()), Now: s.Engine.Now().In(h.Zone)}
}

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
