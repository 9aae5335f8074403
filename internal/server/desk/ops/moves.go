package ops

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// withWhom is the part of a move that says who has the booking afterwards.
func (d *Desk) withWhom(b *model.Booking, resource string, anyResource *bool) change.Ask {
	ask := change.Ask{ByHost: true}
	switch {
	case d.Column() != "":
		ask.Keep = change.KeepStaff
	case anyResource == nil:
		ask.Keep = change.KeepChoice
	case *anyResource:
		ask.Keep = change.KeepNone
	default:
		ask.Keep = change.KeepStaff
	}
	ask.Resource, ask.Assign = d.with(b.Service, resource)
	return ask
}

func (d *Desk) moveAsk(b *model.Booking, in deskapi.Proposal) (change.Ask, error) {
	times := typed{desk: d}
	ask := d.withWhom(b, in.Resource, in.AnyResource)
	ask.Place, ask.OutsideHours = in.Place, in.OutsideHours || d.walksIn(b.Service, in.Start)
	ask.Start, ask.End = times.slot(in.Start, in.End, b.Start)
	price, err := d.ownPrice(in.Price)
	ask.Addons, ask.Price = in.Addons, price
	return ask, cmp.Or(times.err, err)
}

// Kept lists the resources that a booking keeps when it is moved with its staff.
func (d *Desk) Kept(b *model.Booking) []*host.Resource {
	return change.Kept(d.Host.Definition, b, d.withWhom(b, "", new(false)))
}

// Preview gives the terms that Propose would, and changes nothing.
func (d *Desk) Preview(ctx context.Context, id string, in deskapi.Proposal) (deskapi.Preview, error) {
	b, err := d.Records.Booking(ctx, id)
	if err != nil {
		return deskapi.Preview{}, err
	}
	ask, err := d.moveAsk(b, in)
	if err != nil {
		return deskapi.Preview{}, err
	}
	board, err := d.Records.Board(ctx)
	if err != nil {
		return deskapi.Preview{}, err
	}
	if in.Onward {
		return d.previewOnward(ctx, board, b, ask)
	}
	deal, err := change.Plan(board, b, ask)
	if err != nil {
		return deskapi.Preview{}, err
	}
	return d.preview(board, b, ask, deal, b.UseOwners()), nil
}

func (d *Desk) previewOnward(ctx context.Context, board booking.Board, b *model.Booking, ask change.Ask) (deskapi.Preview, error) {
	deals, err := d.Records.PlanProposeOnward(ctx, b.ID, ask)
	if err != nil {
		return deskapi.Preview{}, err
	}
	owners := slices.Concat(b.UseOwners(), b.Series)
	preview := d.preview(board, b, ask, deals[0], owners)
	preview.Later = each(deals[1:], func(deal model.Deal) deskapi.Date { return d.date(board, deal, owners) })
	return preview, nil
}

func (d *Desk) preview(board booking.Board, b *model.Booking, ask change.Ask, deal model.Deal, owners []string) deskapi.Preview {
	var differences []string
	if was, is := b.End.Sub(b.Start), deal.End.Sub(deal.Start); ask.End.IsZero() && !b.OpenEnd && was != is {
		differences = append(differences, "It would last "+timeline.FormatDuration(is)+" instead of "+timeline.FormatDuration(was)+".")
	}
	if !booking.SamePrice(b.Terms, deal.Terms) {
		differences = append(differences, "The price would be "+priceWords(deal.Terms)+" instead of "+priceWords(b.Terms)+".")
	}
	return deskapi.Preview{
		Terms: d.terms(deal), Difference: strings.Join(differences, " "), Told: d.foreseen(b).Told, Asks: b.AsksGuest(),
		Warnings: slices.Concat(d.plannedWarnings(board, deal, newTime, owners), priceWarnings(b.Payment, deal)),
	}
}

func priceWords(terms model.Terms) string {
	if terms.Pricing.Total == nil {
		return "unstated"
	}
	return terms.Pricing.Total.String()
}
