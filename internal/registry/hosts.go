package registry

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/hostcall"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/outbox"
	"github.com/pencil-scheduling/pencil/usp"
)

const (
	channel = "usp_registry"
	// renewEvery mends a listing that the registry lost, or whose key has been replaced.
	renewEvery = 24 * time.Hour
)

// enrolment is a host's listing in one registry, under the registry's URL.
type enrolment struct {
	// ID is empty until the registry has answered.
	ID    string    `json:"id,omitzero"`
	Renew time.Time `json:"renew"`
}

// due is true too of an enrolment that was saved under a clock that was ahead.
func (e enrolment) due(now time.Time) bool {
	return !e.Renew.After(now) || clock.Ahead(e.Renew, now.Add(renewEvery))
}

const enrolments document.Collection[enrolment] = "usp-enrolment"

// Lister keeps each of a site's hosts listed in the registry that it names.
type Lister struct {
	engine *engine.Engine
	log    *slog.Logger
}

// ListHosts has every change to a host sent on to its registry. Every process
// that writes needs it.
func ListHosts(e *engine.Engine, box *outbox.Outbox, log *slog.Logger) *Lister {
	l := &Lister{e, log}
	e.Subscribe(func(ctx context.Context, documents document.Scope, event engine.Event) ([]model.Message, error) {
		if event.Type != model.EventHostChanged {
			return nil, nil
		}
		messages, err := enrol(ctx, documents, event.Host, event.At)
		if was := event.Previous; was != nil && was.Registry != "" && was.Registry != event.Host.Registry {
			messages = append(messages, updateMessage(was.Registry))
		}
		return messages, err
	})
	box.Register(channel, outbox.Channel{Send: hostcall.Sender(e, func(ctx context.Context, h *engine.Host, d outbox.Delivery) error {
		return l.bringUpToDate(ctx, h, d.Target)
	})})
	return l
}

// updateMessage says only which registry to bring up to date, so a late message is never stale.
func updateMessage(registry string) model.Message {
	return model.Message{Channel: channel, Target: registry, Subject: "listing"}
}

func enrol(ctx context.Context, documents document.Scope, h *engine.Host, now time.Time) ([]model.Message, error) {
	if h.Registry == "" {
		return nil, nil
	}
	enrolled, _, err := enrolments.Get(ctx, documents, h.Registry, now)
	if err != nil {
		return nil, err
	}
	enrolled.Renew = now.Add(renewEvery)
	return []model.Message{updateMessage(h.Registry)}, enrolments.Put(ctx, documents, h.Registry, enrolled, time.Time{})
}

// Run renews the listings until ctx ends.
func (l *Lister) Run(ctx context.Context) {
	clock.Every(ctx, time.Hour, func() {
		if err := l.Renew(ctx); err != nil && ctx.Err() == nil {
			l.log.ErrorContext(ctx, "cannot renew the hosts' listings", "error", err)
		}
	})
}

// Renew queues a registration for each host that has sent none for a day.
func (l *Lister) Renew(ctx context.Context) error {
	ids, failures := l.engine.Documents().HostsWith(ctx, string(enrolments))
	for _, id := range ids {
		all, err := enrolments.All(ctx, l.engine.Documents().Scope(id), l.engine.Now())
		if slices.ContainsFunc(all, func(e enrolment) bool { return e.due(l.engine.Now()) }) {
			err = l.engine.UpdateDocuments(ctx, id, func(h *engine.Host, documents document.Scope, now time.Time) ([]model.Message, error) {
				return enrol(ctx, documents, h, now)
			})
		}
		failures = cmp.Or(failures, err)
	}
	return failures
}

// Withdraw takes a suspended host out of every registry now, without the outbox.
func (l *Lister) Withdraw(ctx context.Context, hostID string) error {
	// A host names one registry, so any others are those that it has not managed to leave.
	const most = 100
	h, err := l.engine.Host(ctx, hostID)
	if err != nil {
		return err
	}
	all, err := l.engine.Documents().Scope(hostID).Documents(ctx, string(enrolments), "", most)
	for _, enrolled := range all {
		err = errors.Join(err, l.bringUpToDate(ctx, h, enrolled.Key))
	}
	return err
}

func (l *Lister) bringUpToDate(ctx context.Context, h *engine.Host, address string) error {
	hostID := h.ID()
	enrolled, _, err := enrolments.Get(ctx, l.engine.Documents().Scope(hostID), address, l.engine.Now())
	if err != nil {
		return err
	}
	claim := claimOf(h.Definition)
	wanted := h.Registry == address && !h.Suspended && len(claim.Verticals) > 0
	if !wanted && enrolled.ID == "" {
		return l.saveID(ctx, hostID, address, "")
	}
	if _, err := outbound.ReachOf(h.URL).Parse(address); err != nil {
		return err
	}
	// The host's profile publishes this key, which shows that the listing is its own.
	registry, err := uspclient.Client{Key: h.Keys.USP, Profile: claim.ProfileURL, Now: l.engine.Now, Attempts: 1}.Registry(ctx, address)
	if err != nil {
		return err
	}
	var listed usp.Registration
	if wanted {
		listed, err = registry.Register(ctx, claim)
	} else {
		err = registry.Call(ctx, usp.DeleteRegistration, usp.RegistrationRequest{ID: enrolled.ID}, new(usp.Envelope))
		if failed, ok := errors.AsType[*usp.Error](err); ok && failed.Status == http.StatusNotFound {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	return l.saveID(ctx, hostID, address, clip(listed.ID, longestName))
}

// saveID records the id under which a host is listed, or "" if it is not.
func (l *Lister) saveID(ctx context.Context, hostID, address, id string) error {
	return l.engine.UpdateDocuments(ctx, hostID, func(h *engine.Host, documents document.Scope, now time.Time) ([]model.Message, error) {
		if id == "" && h.Registry != address {
			return nil, enrolments.Delete(ctx, documents, address)
		}
		return nil, enrolments.Put(ctx, documents, address, enrolment{id, now.Add(renewEvery)}, time.Time{})
	})
}

// claimOf describes only the services that USP may offer. A person's calendar has none.
func claimOf(def *host.Definition) usp.RegisterRequest {
	claim := usp.RegisterRequest{
		ProfileURL: def.URL + usp.ProfilePath, DeploymentMode: usp.Standalone, Timezone: def.Timezone,
		Name: clip(def.Name, longestName), Description: clip(def.Description, longestDescription),
	}
	add := func(labels *[]string, label string) {
		if len(*labels) < mostLabels && !slices.Contains(*labels, label) {
			*labels = append(*labels, label)
		}
	}
	for _, s := range booking.Offered(model.DoorUSP, def) {
		add(&claim.Verticals, s.Vertical)
		for _, category := range s.Categories {
			add(&claim.Categories, category.ID)
		}
	}
	if def.Address != "" || def.Coordinates != nil {
		claim.Location = &usp.RegistryLocation{Address: clip(def.Address, longestAddress), Coordinates: (*usp.Coordinates)(def.Coordinates)}
	}
	return claim
}
