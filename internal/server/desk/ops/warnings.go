package ops

import (
	"context"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Warned is View, with the booking's warnings.
func (d *Desk) Warned(ctx context.Context, b *model.Booking) (deskapi.Booking, error) {
	views, err := d.warned(ctx, []*model.Booking{b})
	if err != nil {
		return deskapi.Booking{}, err
	}
	return views[0], nil
}

func (d *Desk) warned(ctx context.Context, bookings []*model.Booking) ([]deskapi.Booking, error) {
	board, err := d.Records.Board(ctx)
	if err != nil {
		return nil, err
	}
	return each(bookings, func(b *model.Booking) deskapi.Booking {
		view := d.View(b)
		if b.Status.Live() && !model.Passed(b.End, board.Now) {
			deal, when := inQuestion(b)
			view.Warnings = slices.Concat(d.removedWarnings(deal), d.dealWarnings(board, deal, when, b.UseOwners()), priceWarnings(b.Payment, deal))
		}
		return view
	}), nil
}

const thisTime, newTime = "this time", "the new time"

// inQuestion is the change that the host is asked for or has offered, or else the booking's own deal.
func inQuestion(b *model.Booking) (deal model.Deal, when string) {
	switch revision := b.PendingRevision(); {
	case b.Draft != nil:
		return b.Draft.Deal, newTime
	case b.Proposal != nil && (b.Proposal.AwaitingHost || b.Proposal.By == schcp.SideHost):
		return b.Proposal.Deal, newTime
	case revision != nil:
		return revision.Change.Deal, newTime
	}
	return b.Deal, thisTime
}

func (d *Desk) removedWarnings(deal model.Deal) (warnings []deskapi.Warning) {
	for _, id := range deal.Resources() {
		if d.Removed(id) {
			text := deal.NameOf(id) + " has been removed, but still has this booking. Move it to give it to another."
			warnings = append(warnings, deskapi.Warning{Code: deskapi.WarnRemoved, Text: text})
		}
	}
	return warnings
}

// Removed reports whether a booking's resource is one that the host no longer has.
func (d *Desk) Removed(id string) bool { return id != host.SelfResource && d.Host.Resource(id) == nil }

// dealWarnings does not count the time of the owners against a cap.
func (d *Desk) dealWarnings(board booking.Board, deal model.Deal, when string, owners []string) (warnings []deskapi.Warning) {
	if blocked := board.Blocked(deal); len(blocked) > 0 {
		text := "Time off or an outside event lies on " + when + d.whose(" for ", blocked) + "."
		warnings = append(warnings, deskapi.Warning{Code: deskapi.WarnTimeOff, Text: text})
	}
	if off := board.OffDuty(deal); len(off) > 0 {
		text := strings.ToUpper(when[:1]) + when[1:] + " is outside the hours" + d.whose(" of ", off) + "."
		warnings = append(warnings, deskapi.Warning{Code: deskapi.WarnOutsideHours, Text: text})
	}
	if why := board.PastCap(deal, owners); why != "" {
		warnings = append(warnings, deskapi.Warning{Code: deskapi.WarnOverLimit, Text: "This is over your limit, under which " + why + "."})
	}
	return warnings
}

// whose names resources after a preposition. It is empty for the one that only stands for the host.
func (d *Desk) whose(preposition string, ids []string) string {
	var names []string
	for _, id := range ids {
		if r := d.Host.Resource(id); r != nil && id != host.SelfResource {
			names = append(names, r.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return preposition + strings.Join(names, " and ")
}

func priceWarnings(payment *model.Payment, deal model.Deal) []deskapi.Warning {
	total := deal.Pricing.Total
	if payment == nil || payment.Paid.IsZero() || payment.Deposit || total == nil || *total == payment.Amount {
		return nil
	}
	return []deskapi.Warning{{Code: deskapi.WarnPriceChanged, Text: payment.Amount.String() + " was paid, but the price is now " + total.String() + "."}}
}

// plannedWarnings are dealWarnings for a deal that has not been made.
func (d *Desk) plannedWarnings(board booking.Board, deal model.Deal, when string, owners []string) []deskapi.Warning {
	warnings := d.dealWarnings(board, deal, when, owners)
	if service := board.Def.Service(deal.Service); service != nil && len(service.Timetable) > 0 &&
		board.Calendar.Session(board.Def, deal.Service, timeline.Of(deal.Start), timeline.Of(board.Now)) == nil {
		warnings = append(warnings, deskapi.Warning{Code: deskapi.WarnOutsideHours, Text: "The timetable has no " + service.Name + " at " + when + ", so this adds a class."})
	}
	return warnings
}
