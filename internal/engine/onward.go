package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// onward loads a booking and, by start, the later dates of its repeat that are still to happen.
func (w *work) onward(first *model.Booking) ([]*model.Booking, error) {
	if !w.column.shows(first) {
		return nil, notFound()
	}
	bookings := []*model.Booking{first}
	for _, id := range first.Series {
		record, err := w.record(id)
		if err != nil {
			return nil, err
		}
		if b, kept := record.(*model.Booking); kept && b.Status.Live() && b.Start.After(first.Start) {
			if !w.column.shows(b) {
				return nil, outsideColumn()
			}
			bookings = append(bookings, b)
		}
	}
	slices.SortFunc(bookings, byStart)
	return bookings, nil
}

// cancelOnward cancels a booking, and the later dates of its repeat.
func (w *work) cancelOnward(first *model.Booking, by schcp.Side, message string) error {
	bookings, err := w.onward(first)
	if err != nil {
		return err
	}
	for _, b := range bookings {
		if err := booking.Cancel(b, by, schcp.CancelRequest{Message: message}, w.now); err != nil {
			return err
		}
	}
	w.saveTogether(bookings)
	return nil
}

func (w *work) saveTogether(bookings []*model.Booking) {
	bookings = slices.DeleteFunc(bookings, func(b *model.Booking) bool { return !b.Changed() })
	for _, b := range bookings {
		w.save(b)
	}
	w.tellTogether(bookings)
}

// moveOnward moves a booking, and the later dates of its repeat by as many days and to the
// same local time. It returns them all, as they then are. If one cannot move, none does.
func (w *work) moveOnward(first *model.Booking, ask change.Ask, move func(*model.Booking, change.Ask) error) ([]*model.Booking, error) {
	bookings, err := w.onward(first)
	if err != nil {
		return nil, err
	}
	zone, to := timeline.In(w.host.Zone), timeline.Of(cmp.Or(ask.Start, first.Start))
	from := zone.Date(timeline.Of(first.Start))
	// Each must have left its time before the next one wants it.
	order := slices.Clone(bookings)
	if to > timeline.Of(first.Start) {
		slices.Reverse(order)
	}
	for _, b := range order {
		shifted, days := ask, int(zone.Date(timeline.Of(b.Start))-from)
		shifted.Start = zone.AddDays(to, days).Time()
		if !ask.End.IsZero() {
			shifted.End = zone.AddDays(timeline.Of(ask.End), days).Time()
		}
		// A date that was moved by itself may be there already.
		if err := move(b, shifted); err != nil && (b == first || !change.ChangesNothing(err)) {
			return nil, booking.OnDate(err, w.host.Definition, shifted.Start)
		}
		w.draft(b.ID, model.Claim{Uses: b.Claim().Uses})
	}
	return bookings, nil
}

// CancelOnward is Cancel for a booking and the later dates of its repeat.
func (g *Guest) CancelOnward(ctx context.Context, id, message string) (*model.Booking, error) {
	if err := checkText("message", message); err != nil {
		return nil, err
	}
	return g.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		if err := g.allowsOn(schcp.ActionCancel, b); err != nil {
			return err
		}
		return w.cancelOnward(b, schcp.SideGuest, message)
	})
}

// CancelOnward is Cancel for a booking and the later dates of its repeat.
func (d *Desk) CancelOnward(ctx context.Context, id, message string) (*model.Booking, error) {
	if err := checkText("message", message); err != nil {
		return nil, err
	}
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error { return w.cancelOnward(b, schcp.SideHost, message) })
}

// MoveOnward is MoveIf for a booking and the later dates of its repeat. Agreed is asked about each.
func (g *Guest) MoveOnward(ctx context.Context, id string, ask change.Ask, agreed func(model.Deal) error) (*model.Booking, error) {
	return g.changeBooking(ctx, id, func(w *work, first *model.Booking) error {
		moved, err := w.moveOnward(first, ask, func(b *model.Booking, ask change.Ask) error { return g.moveBooking(w, b, ask, "", agreed) })
		w.saveTogether(moved)
		return err
	})
}

// PlanMoveOnward gives the deals that MoveOnward would, by start, and changes nothing.
func (g *Guest) PlanMoveOnward(ctx context.Context, id string, ask change.Ask) (deals []model.Deal, err error) {
	err = g.engine.update(ctx, g.host.ID(), func(w *work) error {
		first, err := own[*model.Booking](w, g, id)
		if err != nil {
			return err
		}
		note := func(deal model.Deal) error { deals = append(deals, deal); return nil }
		_, err = w.moveOnward(first, ask, func(b *model.Booking, ask change.Ask) error { return g.moveBooking(w, b, ask, "", note) })
		w.drafts = nil
		return err
	})
	slices.SortFunc(deals, func(a, b model.Deal) int { return a.Start.Compare(b.Start) })
	return deals, err
}

// ProposeOnward is Propose for a booking and the later dates of its repeat.
func (d *Desk) ProposeOnward(ctx context.Context, id string, ask change.Ask, message string) (*model.Booking, error) {
	return d.changeBooking(ctx, id, func(w *work, first *model.Booking) error {
		moved, err := w.moveOnward(first, ask, func(b *model.Booking, ask change.Ask) error { return w.proposeChange(b, ask, message) })
		w.saveTogether(moved)
		return err
	})
}

// PlanProposeOnward gives the deals that ProposeOnward would, by start, and changes nothing.
func (d *Desk) PlanProposeOnward(ctx context.Context, id string, ask change.Ask) ([]model.Deal, error) {
	return rehearse(ctx, d, func(w *work) (deals []model.Deal, err error) {
		first, err := load[*model.Booking](w, id)
		if err != nil {
			return nil, err
		}
		moved, err := w.moveOnward(first, ask, func(b *model.Booking, ask change.Ask) error { return w.proposeChange(b, ask, "") })
		for _, b := range moved {
			if p := cmp.Or(b.Draft, b.HostsOffer()); p != nil {
				deals = append(deals, p.Deal)
			} else {
				deals = append(deals, b.Deal)
			}
		}
		return deals, err
	})
}
