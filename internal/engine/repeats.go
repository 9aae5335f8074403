package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// PlanRepeat says what would become of the later dates of a deal that the guest has been quoted or holds.
func (g *Guest) PlanRepeat(ctx context.Context, first model.Deal, repeat booking.Repeat) (later []booking.Occurrence, err error) {
	if err := g.authenticateReader(ctx); err != nil {
		return nil, err
	}
	err = g.engine.update(ctx, g.host.ID(), func(w *work) error {
		check, err := g.standingFor(w, first.Service)
		if err != nil {
			return err
		}
		starts, err := repeat.Later(g.caller.Door, w.host.Definition, w.host.Service(first.Service), first.Start)
		if err != nil {
			return err
		}
		if err := g.draftWithoutOwn(w, first.Service); err != nil {
			return err
		}
		later, err = w.planDates(check.Who, first, starts, func(request availability.Request) (model.Deal, error) {
			_, deal, err := g.quoteRequest(w, request, first.Place)
			return deal, err
		})
		return err
	})
	return later, err
}

// planDates asks for a deal again at each start, as if it and those before had been booked.
func (w *work) planDates(who model.Requester, first model.Deal, starts []time.Time, dealFor func(availability.Request) (model.Deal, error)) (dates []booking.Occurrence, err error) {
	assume := func(deal model.Deal) {
		b := booking.New(who, deal, model.Details{}, w.policies(deal.Service), w.now)
		if deal.Confirmation == schcp.ConfirmationInstant {
			booking.Accept(b, booking.Yes(schcp.ByHost, w.now))
			booking.UpdateStatus(b, w.now)
		}
		w.draft(b.ID, b.Claim())
	}
	assume(first)
	for _, start := range starts {
		date := booking.Occurrence{Start: start}
		date.Deal, err = dealFor(booking.Again(w.host.Definition, first, start))
		if err != nil && !errors.As(err, &date.Refusal) {
			return nil, err
		}
		if err == nil {
			assume(date.Deal)
		}
		dates = append(dates, date)
	}
	w.drafts = nil
	return dates, nil
}

// draftRepeats returns a booking that is not saved yet, and after it those of its later dates.
func (g *Guest) draftRepeats(w *work, first *model.Booking, request Confirm) ([]*model.Booking, error) {
	series := []*model.Booking{first}
	starts, err := request.Repeat.Later(g.caller.Door, w.host.Definition, w.host.Service(first.Service), first.Start)
	if err != nil {
		return nil, err
	}
	if len(starts) > 0 && first.Offer != "" {
		return nil, booking.Invalid("repeat", "each signed booking needs its own offer; hold the dates as a batch")
	}
	for _, start := range starts {
		last := series[len(series)-1]
		w.draft(last.ID, last.Claim())
		b, err := g.draftRepeat(w, first, start, request)
		if err != nil {
			return nil, booking.OnDate(err, w.host.Definition, start)
		}
		series = append(series, b)
	}
	return series, nil
}

func (g *Guest) draftRepeat(w *work, first *model.Booking, start time.Time, request Confirm) (*model.Booking, error) {
	check, deal, err := g.quoteRequest(w, booking.Again(w.host.Definition, first.Deal, start), first.Place)
	if err == nil && request.Agreed != nil {
		err = request.Agreed(deal)
	}
	if err != nil {
		return nil, err
	}
	return g.draftBooking(w, check, deal, request)
}

// tellTogether has the events of several dates of a repeat name them all.
func (w *work) tellTogether(bookings []*model.Booking) {
	if len(bookings) > 1 {
		w.together = bookings
	}
}

// Series lists, by start, the bookings that were made as repeats together with one of the guest's, with that one.
func (g *Guest) Series(ctx context.Context, b *model.Booking) ([]*model.Booking, error) {
	series, err := g.engine.Desk(g.host).Series(ctx, b)
	return slices.DeleteFunc(series, func(other *model.Booking) bool { return !g.owns(other.Requester) }), err
}

// Series lists, by start, the bookings that were made as repeats together with one, with that one.
func (d *Desk) Series(ctx context.Context, b *model.Booking) ([]*model.Booking, error) {
	series, err := getAll[*model.Booking](ctx, d.engine, d.host, b.Series)
	slices.SortStableFunc(series, byStart)
	return inColumn(d.column, series), err
}

func byStart(a, b *model.Booking) int { return a.Start.Compare(b.Start) }
