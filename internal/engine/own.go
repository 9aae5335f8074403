package engine

import (
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Holds lists the guest's active holds of a service, apart from a waitlist's offers.
func (g *Guest) Holds(ctx context.Context, service string) ([]*model.Hold, error) {
	if err := g.authenticateReader(ctx); err != nil {
		return nil, err
	}
	holds, err := find[*model.Hold](ctx, g.engine, g.host, activeHolds(g.caller.Guest))
	return slices.DeleteFunc(holds, func(hold *model.Hold) bool {
		return !g.isOwnHold(hold, service) || g.allows(schcp.ActionRead, hold.Deal) != nil
	}), err
}

func (g *Guest) isOwnHold(hold *model.Hold, service string) bool {
	return g.owns(hold.Requester) && hold.Service == service && hold.EntryID == ""
}

// HoldInstead takes a hold in place of those that Holds lists for its service. If it is refused, they stay.
func (g *Guest) HoldInstead(ctx context.Context, ask booking.Ask) (*model.Hold, error) {
	return write(ctx, g, func(w *work) (*model.Hold, error) {
		request, err := ask.Request()
		if err != nil {
			return nil, err
		}
		var old []*model.Hold
		err = each(w, activeHolds(g.caller.Guest), func(hold *model.Hold) error {
			if g.isOwnHold(hold, ask.Service) {
				old, request.Ignore = append(old, hold), append(request.Ignore, hold.ID)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(old) == 0 {
			return g.hold(w, ask)
		}
		// Check the time before writing anything: a rollback would force the calendar to be reloaded.
		if _, err := w.board().Deal(g.caller.Door, request, ask.Place); err != nil {
			return nil, err
		}
		for _, hold := range old {
			w.save(hold)
			if err := booking.Release(hold, w.now); err != nil {
				return nil, err
			}
		}
		// Flushing frees their time, and stops them from counting against the limits.
		if err := w.flush(); err != nil {
			return nil, err
		}
		return g.hold(w, ask)
	})
}

// QuoteInstead is Quote for the hold that HoldInstead would take.
func (g *Guest) QuoteInstead(ctx context.Context, ask booking.Ask) (deal model.Deal, err error) {
	if err := g.authenticateReader(ctx); err != nil {
		return deal, err
	}
	err = g.engine.update(ctx, g.host.ID(), func(w *work) (err error) {
		if err := g.draftWithoutOwn(w, ask.Service); err != nil {
			return err
		}
		_, deal, err = g.quote(w, ask)
		w.drafts = nil
		return err
	})
	return deal, err
}

// draftWithoutOwn has the rest of a rule go on as if the guest had no hold of a service.
func (g *Guest) draftWithoutOwn(w *work, service string) error {
	return each(w, activeHolds(g.caller.Guest), func(hold *model.Hold) error {
		if g.isOwnHold(hold, service) {
			w.draft(hold.ID, model.Claim{})
		}
		return nil
	})
}

// BookingsWithin lists the guest's live bookings that overlap a span.
func (g *Guest) BookingsWithin(ctx context.Context, span timeline.Span) ([]*model.Booking, error) {
	if err := g.authenticateReader(ctx); err != nil {
		return nil, err
	}
	filter := model.Filter{Kind: model.KindBooking, Guest: g.caller.Guest, Statuses: liveStatuses, From: span.Start.Time(), To: span.End.Time()}
	found, err := find[*model.Booking](ctx, g.engine, g.host, filter)
	return slices.DeleteFunc(found, func(b *model.Booking) bool {
		return !g.owns(b.Requester) || !b.Span().Overlaps(span) || g.allowsOn(schcp.ActionRead, b) != nil
	}), err
}
