package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Applied is what came of applying a definition.
type Applied struct {
	Created bool
	// Uncovered are the bookings that the old terms provided for and the new do not. They stand all the same.
	Uncovered []Uncovered
}

// Uncovered is a booking, and why the definition no longer provides for it.
type Uncovered struct {
	Booking *model.Booking
	Why     string
}

// Apply creates a host or replaces its definition, together with the busy time
// just read from its outside calendars. It never drops or moves a booking. An offer
// that it withdraws is recorded as the command line's doing; a desk uses Edit.
func (e *Engine) Apply(ctx context.Context, def *host.Definition, busy ...Busy) (Applied, error) {
	return e.apply(ctx, def, false, busy)
}

// Create is Apply for a host that must be new: otherwise it returns ErrHostExists.
func (e *Engine) Create(ctx context.Context, def *host.Definition, busy ...Busy) error {
	_, err := e.apply(ctx, def, true, busy)
	return err
}

func (e *Engine) apply(ctx context.Context, def *host.Definition, mustBeNew bool, busy []Busy) (applied Applied, err error) {
	keys, err := newKeys().marshal()
	if err != nil {
		return applied, err
	}
	// The row has no definition yet, so nobody sees the host before its busy time.
	err = e.store.CreateHost(ctx, def.ID(), def.Local(), model.Head{Stamp: rand.Int64(), SetupStamp: rand.Int64()}, model.Setup{Definition: []byte{}, Keys: keys})
	if err != nil && !errors.Is(err, ErrHostExists) {
		return applied, err
	}
	err = e.update(ctx, def.ID(), func(w *work) error {
		if mustBeNew && w.host.Definition != nil {
			return ErrHostExists
		}
		w.actor = model.Actor{Kind: model.ActorCommandLine}
		applied, err = w.redefine(def, busy)
		return err
	})
	return applied, err
}

// Edit replaces the definition with what edit makes of the present one, so that
// two edits cannot undo each other. An edit runs inside the transaction. It
// cannot change whose calendar this is: the desk is not the person.
func (d *Desk) Edit(ctx context.Context, edit func(*host.Definition) (*host.Definition, error), busy ...Busy) (applied Applied, err error) {
	err = d.update(ctx, func(w *work) error {
		def, err := edit(w.host.Definition)
		if err != nil {
			return err
		}
		if def.URL != w.host.URL || def.Kind != w.host.Kind || def.Owner != w.host.Owner {
			return booking.Invalid("url", "a host's url, kind and owner cannot be changed from its desk")
		}
		if applied, err = w.redefine(def, busy); err != nil {
			return err
		}
		return d.rememberEdit(w, applied)
	})
	return applied, err
}

func (w *work) redefine(def *host.Definition, busy []Busy) (Applied, error) {
	previous := w.host.Definition
	if err := w.setSetup(def, w.host.Keys, w.host.Suspended); err != nil {
		return Applied{}, err
	}
	if err := w.replaceBusy(busy); err != nil {
		return Applied{}, err
	}
	if err := w.followShifts(previous); err != nil {
		return Applied{}, err
	}
	if _, err := w.withdrawLostOffers(); err != nil {
		return Applied{}, err
	}
	if err := w.remindGuestsWithoutEmail(previous); err != nil {
		return Applied{}, err
	}
	if err := w.publish(Event{Event: model.Event{Type: model.EventHostChanged}, Host: w.host, Previous: previous}); err != nil {
		return Applied{}, err
	}
	// New hours or resources may have freed any time at all.
	w.offerAllTime()
	uncovered, err := w.uncovered(previous)
	return Applied{Created: previous == nil, Uncovered: uncovered}, err
}

// offerAllTime has the waitlist offered whatever is free, up to the furthest horizon.
func (w *work) offerAllTime() {
	w.freed = []timeline.Span{{Start: timeline.Of(w.now), End: timeline.Of(w.now.AddDate(3, 0, 0))}}
}

var (
	liveStatuses = []string{string(schcp.StatusPendingHost), string(schcp.StatusTentative), string(schcp.StatusConfirmed)}
	keptStatuses = []string{string(schcp.StatusConfirmed), string(schcp.StatusCompleted)}
)

// LiveStatuses filters for the bookings that are still to happen, or may.
func LiveStatuses() []string { return slices.Clone(liveStatuses) }

func (w *work) setSetup(def *host.Definition, keys *Keys, suspended bool) error {
	if def == nil {
		return ErrNoHost
	}
	storedKeys, err := keys.marshal()
	if err != nil {
		return err
	}
	w.head.SetupStamp, w.wrote = rand.Int64(), true
	w.host = (&setup{definition: def, keys: keys, suspended: suspended}).host(w.head, w.host.cache)
	return w.tx.SetSetup(w.ctx, model.Setup{Definition: def.Marshal(), Keys: storedKeys, Suspended: suspended})
}

// Suspend stops a host from giving out time, or lets it again. Its guests can
// still read and cancel what they have.
func (e *Engine) Suspend(ctx context.Context, id string, suspended bool) error {
	return e.update(ctx, id, func(w *work) error {
		if err := w.setSetup(w.host.Definition, w.host.Keys, suspended); err != nil {
			return err
		}
		// What came free during a suspension was offered to nobody.
		w.offerAllTime()
		return w.publish(Event{Event: model.Event{Type: model.EventHostChanged}, Host: w.host, Previous: w.host.Definition})
	})
}

// Remove deletes a host with its keys and all its records.
func (e *Engine) Remove(ctx context.Context, id string) error {
	if err := e.store.RemoveHost(ctx, id); err != nil {
		return err
	}
	e.hosts.Invalidate(id)
	return e.store.Scrub(ctx, e.Now())
}

// State changes with every write to one of the host's records, or to its definition.
func (h *Host) State() State { return State{h.head.SetupStamp, h.head.Stamp} }
