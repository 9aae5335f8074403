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
		why := w.state.whyUncovered(w.host.Definition, b, w.now)
		if why != "" && why != w.state.whyUncovered(previous, b, w.now) {
			uncovered = append(uncovered, Uncovered{b, why})
		}
	}
	return uncovered, nil
}

// whyUncovered says why a definition does not provide for a booking. It is empty if it does.
func (s *snapshot) whyUncovered(def *host.Definition, b *model.Booking, now time.Time) string {
	if def == nil || b.LeftBehind {
		return ""
	}
	booked := availability.Booked{
		Service: b.Service, Slot: b.Span(), PartySize: b.PartySize, Addons: b.Addons,
		Uses: b.Uses, Owners: b.UseOwners(), Names: map[string]string{},
	}
	for _, use := range b.Uses {
		booked.Names[use.Resource] = b.NameOf(use.Resource)
	}
	if why := s.calendar.Covers(def, booked, timeline.Of(now)); why != nil {
		return why.Error()
	}
	return ""
}

// namedEdit is the latest edit that was made under Once, kept for its repeat.
type namedEdit struct {
	// Name is a hash of the call and of the definition that it made.
	Name []byte `json:"name"`
	// Bookings has the ids of those that it left uncovered.
	Bookings []string `json:"bookings,omitempty"`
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
	edit := namedEdit{Name: d.editName(w.host.Definition)}
	for _, u := range applied.Uncovered {
		edit.Bookings = append(edit.Bookings, u.Booking.ID)
	}
	return namedEdits.Put(w.ctx, w.tx, latestEdit, edit, w.now.Add(time.Hour))
}

// ReplayEdit answers a repeated Edit. It finds an answer only if the call that Once
// named made the definition that is now in force.
func (d *Desk) ReplayEdit(ctx context.Context) (applied Applied, found bool, err error) {
	edit, found, err := namedEdits.Get(ctx, d.documents(), latestEdit, d.engine.Now())
	if err != nil || !found {
		return applied, false, err
	}
	h, state, err := d.engine.current(ctx, d.host)
	if err != nil || !bytes.Equal(edit.Name, d.editName(h.Definition)) {
		return applied, false, err
	}
	bookings, err := getAll[*model.Booking](ctx, d.engine, h, edit.Bookings)
	for _, b := range bookings {
		if why := state.whyUncovered(h.Definition, b, d.engine.Now()); why != "" {
			applied.Uncovered = append(applied.Uncovered, Uncovered{b, why})
		}
	}
	return applied, err == nil, err
}

// Host is the desk's host, as it was when the desk was opened.
func (d *Desk) Host() *Host { return d.host }
