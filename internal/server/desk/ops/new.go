package ops

import (
	"cmp"
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Book makes a booking for a caller. Of a repeat it returns the first date.
func (d *Desk) Book(ctx context.Context, in deskapi.NewBooking) (deskapi.Booking, error) {
	walkin, err := d.walkin(ctx, in)
	if err != nil {
		return deskapi.Booking{}, err
	}
	b, err := d.Records.Book(ctx, walkin)
	return d.changed(ctx, b, err)
}

// PreviewBooking gives the terms that Book would, with each later date of a repeat, and changes nothing.
func (d *Desk) PreviewBooking(ctx context.Context, in deskapi.NewBooking) (deskapi.Preview, error) {
	walkin, err := d.walkin(ctx, in)
	if err != nil {
		return deskapi.Preview{}, err
	}
	first, later, err := d.Records.PlanBooking(ctx, walkin)
	if err != nil {
		return deskapi.Preview{}, err
	}
	board, err := d.Records.Board(ctx)
	if err != nil {
		return deskapi.Preview{}, err
	}
	return deskapi.Preview{
		Terms: d.terms(first), Warnings: d.plannedWarnings(board, first, thisTime, nil),
		Later: each(later, func(date booking.Occurrence) deskapi.Date {
			if date.Refusal != nil {
				return deskapi.Date{Start: d.Host.InZone(date.Start), Refusal: date.Refusal}
			}
			return d.date(board, date.Deal, nil)
		}),
	}, nil
}

func (d *Desk) date(board booking.Board, deal model.Deal, owners []string) deskapi.Date {
	return deskapi.Date{Start: d.Host.InZone(deal.Start), Terms: new(d.terms(deal)), Warnings: d.plannedWarnings(board, deal, thisTime, owners)}
}

func (d *Desk) walkin(ctx context.Context, in deskapi.NewBooking) (walkin engine.Walkin, err error) {
	if in, err = d.completed(ctx, in); err != nil {
		return walkin, err
	}
	if in.Start == "" {
		return walkin, booking.Invalid("start", "a booking needs its start")
	}
	walkin = engine.Walkin{
		Ask:          booking.Ask{Service: in.Service, PartySize: in.PartySize, Place: in.Place, Addons: in.Addons},
		Details:      model.Details{Contact: in.Guest, Notes: in.Notes, For: in.For, Replies: booking.RepliesOf(in.Replies)},
		Client:       in.ClientID,
		OutsideHours: in.OutsideHours || d.walksIn(in.Service, in.Start), RefuseDuplicate: in.RefuseDuplicate, RefuseOffDuty: in.RefuseOffDuty,
	}
	walkin.Resource, walkin.Assign = d.with(in.Service, in.Resource)
	times := typed{desk: d}
	walkin.Start, walkin.End = times.slot(in.Start, in.End, d.Now)
	if r := in.Repeat; r != nil {
		if len(r.Skip) > host.MaxRepeats {
			return walkin, booking.Invalid("repeat", "a repeat has at most %d dates to skip", host.MaxRepeats)
		}
		skip := each(r.Skip, func(day deskapi.Time) time.Time { return times.likeOn("skip", day, walkin.Start) })
		walkin.Repeat = booking.Repeat{Times: r.Times, Weeks: cmp.Or(r.EveryWeeks, 1), Skip: skip}
	}
	walkin.Price, err = d.ownPrice(in.Price)
	return walkin, cmp.Or(times.err, err)
}

// Series lists, by start, all the dates of a booking's repeat. It is empty for one that has none.
func (d *Desk) Series(ctx context.Context, id string) (deskapi.Bookings, error) {
	b, err := d.Records.Booking(ctx, id)
	if err != nil {
		return deskapi.Bookings{}, err
	}
	series, err := d.Records.Series(ctx, b)
	return deskapi.Bookings{Bookings: each(series, d.View)}, err
}
