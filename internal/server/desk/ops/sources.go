package ops

import (
	"context"
	"errors"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ApproveMany says yes to each of some bookings.
func (d *Desk) ApproveMany(ctx context.Context, in deskapi.Approvals) (deskapi.Approved, error) {
	if len(in.Bookings) == 0 || len(in.Bookings) > LongestPage {
		return deskapi.Approved{}, booking.Invalid("bookings", "choose from 1 to %d bookings to approve", LongestPage)
	}
	return d.approveEach(ctx, in)
}

func (d *Desk) approveEach(ctx context.Context, in deskapi.Approvals) (deskapi.Approved, error) {
	var done deskapi.Approved
	for _, one := range in.Bookings {
		approved, err := d.Approve(ctx, one.ID, deskapi.Approval{Seen: one.Seen, Message: in.Message})
		refusal, refused := errors.AsType[*schcp.Refusal](err)
		switch {
		case err == nil:
			done.Bookings = append(done.Bookings, approved)
		// A fault in the message is the request's, and no booking's.
		case refused && refusal.Code != schcp.CodeInvalidRequest:
			done.Refused = append(done.Refused, deskapi.NotApproved{ID: one.ID, Refusal: refusal})
		default:
			return done, err
		}
	}
	return done, nil
}

func (d *Desk) source(rule engine.SourceRule) deskapi.Source {
	return deskapi.Source{ID: rule.ID, Trusted: rule.Trusted, BlockedUntil: d.Host.InZone(rule.Until), Note: rule.Note, Since: d.Host.InZone(rule.Since)}
}

// Source lists the bookings to come from the same network address as this one.
func (d *Desk) Source(ctx context.Context, id string) (deskapi.SourceBookings, error) {
	rule, upcoming, err := d.Records.Source(ctx, id)
	return deskapi.SourceBookings{Source: d.source(rule), Bookings: each(upcoming, d.View)}, err
}

// TrustSource lifts the allowances of a booking's network address, and approves
// the bookings that waited only because of them.
func (d *Desk) TrustSource(ctx context.Context, id string, in deskapi.Note) (deskapi.Approved, error) {
	waiting, err := d.Records.TrustSource(ctx, id, in.Note)
	if err != nil {
		return deskapi.Approved{}, err
	}
	return d.approveEach(ctx, deskapi.Approvals{Bookings: each(waiting, func(b *model.Booking) deskapi.BookingSeen {
		return deskapi.BookingSeen{ID: b.ID, Seen: deskapi.Seen{Revision: b.Revision}}
	})})
}

// CancelSource cancels all that came from a booking's network address, and lists it.
func (d *Desk) CancelSource(ctx context.Context, id string, in deskapi.SourceCancellation) (deskapi.Bookings, error) {
	cancelled, err := d.Records.CancelSource(ctx, id, engine.SourceCancellation{Message: in.Message, Note: in.Note, Block: in.Block})
	return d.allChanged(ctx, cancelled, err)
}

// Sources lists the network addresses that the host trusts or has blocked.
func (d *Desk) Sources(ctx context.Context) ([]deskapi.Source, error) {
	rules, err := d.Records.SourceRules(ctx)
	return each(rules, d.source), err
}
