package engine

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Walkin is a booking that the host writes down for a caller.
type Walkin struct {
	booking.Ask
	model.Details
	// Client is the id of the one whom the desk chose. Without it the booking is matched as any other.
	Client string
	// Assign is the id of a resource that the host wants used, selectable or not.
	Assign string
	// OutsideHours ignores hours, notice and horizon, but never taken time.
	OutsideHours bool
	// RefuseDuplicate refuses it if its name has that service at that start already.
	RefuseDuplicate bool
	// RefuseOffDuty refuses it if it would go to staff outside their hours.
	RefuseOffDuty bool
	// Price, if set, replaces the menu's, as an End that the menu does not have replaces its length.
	Price *schcp.Money
	// Repeat books later dates too, all or none.
	Repeat booking.Repeat
}

// Book makes a booking for a caller, and returns the first if it repeats. On a
// person's calendar it waits, with a signed offer, until the person approves it.
func (d *Desk) Book(ctx context.Context, walkin Walkin) (*model.Booking, error) {
	if err := checkDetails(walkin.Details, true); err != nil {
		return nil, err
	}
	return actOnce(ctx, d, func(w *work) (*model.Booking, error) {
		if walkin.RefuseDuplicate {
			if err := w.refuseDuplicate(walkin); err != nil {
				return nil, err
			}
		}
		first, later, err := w.planWalkin(walkin)
		if err != nil {
			return nil, err
		}
		if walkin.Replies, err = booking.CheckReplies(model.DoorDesk, w.host.Service(first.Service), walkin.Replies); err != nil {
			return nil, err
		}
		var series []*model.Booking
		for _, date := range append([]booking.Occurrence{{Deal: first}}, later...) {
			if date.Refusal != nil {
				return nil, booking.OnDate(date.Refusal, w.host.Definition, date.Start)
			}
			b, err := w.draftWalkin(date.Deal, walkin.Details)
			if err != nil {
				return nil, err
			}
			if err := w.bookFor(b, walkin.Client); err != nil {
				return nil, err
			}
			series = append(series, b)
		}
		return series[0], w.openBookings(series)
	})
}

// PlanBooking gives the terms on which Book would make a booking, and what would become of its later dates.
func (d *Desk) PlanBooking(ctx context.Context, walkin Walkin) (first model.Deal, later []booking.Occurrence, err error) {
	err = d.update(ctx, func(w *work) (err error) {
		first, later, err = w.planWalkin(walkin)
		return err
	})
	return first, later, err
}

func (w *work) planWalkin(walkin Walkin) (first model.Deal, later []booking.Occurrence, err error) {
	request, err := walkin.Request()
	if err != nil {
		return first, nil, err
	}
	if first, err = w.walkinDeal(walkin, request); err != nil {
		return first, nil, err
	}
	starts, err := walkin.Repeat.Later(model.DoorDesk, w.host.Definition, w.host.Service(first.Service), first.Start)
	if err != nil || len(starts) == 0 {
		return first, nil, err
	}
	later, err = w.planDates(model.Requester{Door: model.DoorDesk}, first, starts, func(request availability.Request) (model.Deal, error) {
		request.PastHorizon = true
		return w.walkinDeal(walkin, request)
	})
	return first, later, err
}

func (w *work) walkinDeal(walkin Walkin, request availability.Request) (model.Deal, error) {
	request.OutsideHours, request.Assign, request.Ignore = walkin.OutsideHours, w.column.assign(walkin.Resource, walkin.Assign), ownTime
	board := w.board()
	deal, err := board.HostsDeal(model.DoorDesk, request, walkin.Place)
	if err == nil {
		err = w.column.requireDeal(deal)
	}
	if err == nil && walkin.RefuseOffDuty {
		err = board.StaffAtWork(deal)
	}
	if err != nil {
		return deal, err
	}
	return booking.WithOwnPrice(w.host.Definition, deal, walkin.Price)
}

func (w *work) draftWalkin(deal model.Deal, details model.Details) (_ *model.Booking, err error) {
	b := booking.New(model.Requester{Door: model.DoorDesk}, deal, details, w.policies(deal.Service), w.now)
	if w.host.Kind == host.Person {
		offer := model.Offer{ID: b.ID, Principal: w.host.Owner, Terms: b.Terms, IssuedAt: w.now, Expires: b.AnswerBy}
		if b.Offer, err = w.engine.options.Signer.Offer(w.host, offer); err != nil {
			return nil, err
		}
	} else {
		booking.Accept(b, booking.Yes(schcp.ByHost, w.now))
	}
	return b, booking.Open(b, w.now)
}
