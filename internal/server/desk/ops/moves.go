package ops

import (
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// withWhom is the part of a move that says who has the booking afterwards.
func (d *Desk) withWhom(b *model.Booking, resource string, anyResource *bool) change.Ask {
	var ask change.Ask
	switch {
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
	return ask, times.err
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
	deal, err := change.Plan(board, b, ask)
	if err != nil {
		return deskapi.Preview{}, err
	}
	return deskapi.Preview{Terms: d.terms(deal), Warnings: slices.Concat(d.timeWarnings(board, deal, newTime), priceWarnings(b.Payment, deal))}, nil
}
