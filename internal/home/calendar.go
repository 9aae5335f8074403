package home

import (
	"context"
	"errors"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/outbox"
)

// CalendarChannel is the outbox's channel by which a person's calendar wakes their home.
const CalendarChannel = "home"

// keeps reports whether a calendar is on this site, and so wakes its owner's home.
func (hs *Homes) keeps(ctx context.Context, calendar string) bool {
	_, id, _ := agent.Origin(calendar) // It was checked before it was kept.
	_, err := hs.Engine.Host(ctx, id)
	return err == nil
}

// CalendarEvents is the engine.Subscriber for that channel. A calendar cannot write
// to a home in its own transaction, so it leaves a message, which says only whose it is.
func CalendarEvents(_ context.Context, _ document.Scope, event engine.Event) ([]model.Message, error) {
	isNew := event.Type == model.EventHostChanged && event.Previous == nil
	if event.Host.Kind != host.Person || isNew || event.Type == model.EventReminder {
		return nil, nil
	}
	return []model.Message{{Channel: CalendarChannel, Target: event.Host.Owner, Subject: event.Subject()}}, nil
}

// WakeOwner sends such a message. A calendar whose owner has no home here has nobody to wake.
func (hs *Homes) WakeOwner(ctx context.Context, message outbox.Delivery) error {
	h, err := hs.Of(ctx, message.Target)
	if errors.Is(err, ErrNoHome) {
		return nil
	}
	if err != nil {
		return err
	}
	return hs.wake(ctx, Scope(h.ID), jobCalendar)
}
