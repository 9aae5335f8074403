package engine

import (
	"bytes"
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// uncovered lists the upcoming bookings that the definition now in force leaves
// out, but for those that the previous one left out for the same reason.
func (w *work) uncovered(previous *host.Definition) ([]Uncovered, error) {
	upcoming, err := list[*model.Booking](w.ctx, w.tx, model.Filter{Kind: model.KindBooking, Statuses: liveStatuses, From: w.now})
	if err != nil {
		return nil, err
	}
	var uncovered []Uncovered
	for _, b := range upcoming {
		if why := w.whyUncovered(w.host.Definition, b); why != "" && why != w.whyUncovered(previous, b) {
			uncovered = append(uncovered, Uncovered{b, why})
		}
	}
	return uncovered, nil
}

func (w *work) whyUncovered(def *host.Definition, b *model.Booking) string {
	if def == nil {
		return ""
	}
	booked := availability.Booked{Service: b.Service, Slot: b.Span(), PartySize: b.PartySize, Uses: b.Uses, Names: map[string]string{}}
	for _, id := range b.Resources() {
		booked.Names[id] = b.NameOf(id)
	}
	if why := w.state.calendar.Covers(def, booked, timeline.Of(w.now)); why != nil {
		return why.Error()
	}
	return ""
}

// namedEdit is the latest edit that was made under Once, kept for its repeat.
type namedEdit struct {
	// Name is of the call and of the definition that came of it.
	Name []byte `json:"name"`
	// Bookings has the ids of those that it left uncovered, and Why the reason for each.
	Bookings []string          `json:"bookings,omitempty"`
	Why      map[string]string `json:"why,omitempty"`
}

const (
	namedEdits document.Collection[namedEdit] = "named_edit"

	latestEdit = "latest"
)

func (d *Desk) editName(result *host.Definition) []byte {
	return hashOf(d.retry.key, string(d.retry.request), string(result.Marshal()))
}

func (d *Desk) rememberEdit(w *work, applied Applied) error {
	if d.retry.key == "" {
		return nil
	}
	edit := namedEdit{Name: d.editName(w.host.Definition), Why: map[string]string{}}
	for _, u := range applied.Uncovered {
		edit.Bookings, edit.Why[u.Booking.ID] = append(edit.Bookings, u.Booking.ID), u.Why
	}
	return namedEdits.Put(w.ctx, w.tx, latestEdit, edit, w.now.Add(time.Hour))
}

// ReplayEdit gives the answer of this desk's Edit again, if that call, as named by
// Once, is what made the definition that is now in force.
func (d *Desk) ReplayEdit(ctx context.Context) (applied Applied, found bool, err error) {
	edit, found, err := namedEdits.Get(ctx, d.engine.Documents().Scope(d.host.ID()), latestEdit, d.engine.Now())
	if err != nil || !found {
		return applied, false, err
	}
	present, err := d.engine.Host(ctx, d.host.ID())
	if err != nil || !bytes.Equal(edit.Name, d.editName(present.Definition)) {
		return applied, false, err
	}
	bookings, err := several[*model.Booking](ctx, d.engine, present, edit.Bookings)
	for _, b := range bookings {
		applied.Uncovered = append(applied.Uncovered, Uncovered{b, edit.Why[b.ID]})
	}
	return applied, err == nil, err
}

// Host is the desk's host, as it was when the desk was opened.
func (d *Desk) Host() *Host { return d.host }
