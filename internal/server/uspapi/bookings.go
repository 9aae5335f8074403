package uspapi

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/account/actor"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

func noBooking() *usp.Error { return usp.Errorf(usp.BookingNotFound, "There is no such booking.") }

// bookingCredential lasts two years past the booking, the longest horizon: some
// clients keep only the first credential, and the booking may move.
func bookingCredential(c *call, b *model.Booking) *usp.Credential {
	return credential(c, b.ID, b.End.AddDate(2, 0, 0))
}

func (d *door) createBooking(ctx context.Context, c *call, r *usp.CreateBookingRequest) (*usp.BookingResponse, error) {
	ask, err := askFor(c, r.ServiceID, r.SlotID)
	if err != nil {
		return nil, err
	}
	ask.Resource = cmp.Or(ask.Resource, r.ResourceID)
	if cmp.Or(r.ResourceID, ask.Resource) != ask.Resource {
		return nil, usp.Errorf(usp.ValidationError, "resource_id is not the resource of slot_id. Choose the slot that has the resource.")
	}
	if ask.Place, err = placeOf(c.Target.Service(ask.Service), r.DeliveryAddress); err != nil {
		return nil, err
	}
	ask.PartySize = int(r.PartySize)
	extra := model.BuyerDetails{Consent: r.Consent, Recipient: r.Recipient, Address: r.DeliveryAddress}
	if extra.ReturnURL, err = returnURL(c, r.Return); err != nil {
		return nil, err
	}
	request := engine.Confirm{HoldID: r.HoldID, Ask: &ask, PartySize: ask.PartySize, Place: ask.Place}
	if request.Details, err = newDetails(c, &r.Buyer, r.Notes, extra); err != nil {
		return nil, err
	}
	request.Replies, request.Refusal = readReplies(c, c.Target.Service(ask.Service), r.Submissions)
	if err := d.checkHold(ctx, c, r.HoldID, ask); err != nil {
		return nil, err
	}
	b, err := write(ctx, d, c, nil, func(g *engine.Guest) (*model.Booking, error) { return g.Confirm(ctx, request) })
	if schcp.ReasonOf(err) == model.ReasonErased {
		return nil, usp.Errorf(usp.BookingNotFound, "This request was carried out, and its booking has since been erased.")
	}
	if found, ok := errors.AsType[faults](err); ok {
		return &usp.BookingResponse{Envelope: usp.Envelope{Messages: found}}, nil
	}
	if err != nil {
		return nil, translate(d.explainLapse(ctx, c, ask, err), unknownHold())
	}
	return &usp.BookingResponse{Booking: renderBooking(c.Target, b), Credential: bookingCredential(c, b)}, nil
}

// ownBooking reads one of the caller's bookings.
func (d *door) ownBooking(ctx context.Context, c *call, id string) (*model.Booking, error) {
	b, err := d.reader(c).Booking(ctx, id)
	if err != nil {
		return nil, translate(err, noBooking())
	}
	return b, checkCredentialLive(c, !b.Status.Live())
}

func (d *door) getBooking(ctx context.Context, c *call, r *usp.BookingRequest) (*usp.BookingResponse, error) {
	b, err := d.ownBooking(ctx, c, r.BookingID)
	if err != nil {
		return nil, err
	}
	return &usp.BookingResponse{Booking: renderBooking(c.Target, b)}, nil
}

// changeBooking changes a booking that is live, at the revision that the caller
// names, and that passes require, which may be nil.
func (d *door) changeBooking(ctx context.Context, c *call, id string, require func(*model.Booking) error, apply func(*engine.Guest) (*model.Booking, error)) (*usp.BookingResponse, error) {
	if c.Caller.Mechanism == usp.ScopedCredential {
		if _, err := d.ownBooking(ctx, c, id); err != nil {
			return nil, err
		}
	}
	b, err := write(ctx, d, c, func(b *model.Booking, _ time.Time) error {
		if err := checkRevision(c, revisionOf(b)); err != nil {
			return err
		}
		// USP refuses even a second cancel, which the engine would let pass.
		if !b.Status.Live() {
			return booking.WrongState("the booking is %s", statusOf(b))
		}
		if require != nil {
			return require(b)
		}
		return nil
	}, apply)
	if err != nil {
		return d.refuseBooking(ctx, c, id, err)
	}
	return &usp.BookingResponse{Booking: renderBooking(c.Target, b)}, nil
}

// refuseBooking answers a change that was not made. A business outcome comes
// with the booking as it stands.
func (d *door) refuseBooking(ctx context.Context, c *call, id string, cause error) (*usp.BookingResponse, error) {
	missing := unknownHold()
	cause = translate(cause, missing)
	refusals, _ := errors.AsType[faults](cause)
	if refusal := refusalIn(cause); refusal != nil {
		refusals = faults{*refusal}
	}
	if refusals == nil && cause != error(missing) { //nolint:errorlint // It is this very value or not.
		return nil, cause
	}
	b, err := d.reader(c).Booking(ctx, id)
	switch {
	case err != nil:
		return nil, translate(err, noBooking())
	case refusals == nil:
		return nil, missing
	}
	return &usp.BookingResponse{Envelope: usp.Envelope{Messages: refusals}, Booking: renderBooking(c.Target, b)}, nil
}

func answerWith(c *call, b *model.Booking, message *usp.Message) *usp.BookingResponse {
	return &usp.BookingResponse{Envelope: usp.Envelope{Messages: []usp.Message{*message}}, Booking: renderBooking(c.Target, b)}
}

func (d *door) updateBooking(ctx context.Context, c *call, r *usp.UpdateBookingRequest) (*usp.BookingResponse, error) {
	var service *host.Service
	noteService := func(b *model.Booking) error {
		service = c.Target.Service(b.Service)
		return nil
	}
	return d.changeBooking(ctx, c, r.BookingID, noteService, func(g *engine.Guest) (*model.Booking, error) {
		return g.Update(ctx, r.BookingID, func(a *engine.Amendment) (err error) {
			extra := a.Details.Buyer()
			extra.Recipient, a.Notes = cmp.Or(r.Recipient, extra.Recipient), *cmp.Or(r.Notes, &a.Notes)
			if r.Buyer != nil {
				setBuyer(&a.Details, &extra, r.Buyer)
			}
			if len(r.Submissions) > 0 {
				if a.Replies, err = readReplies(c, cmp.Or(service, &host.Service{}), r.Submissions); err != nil {
					return err
				}
			}
			if r.DeliveryAddress != nil {
				extra.Address = r.DeliveryAddress
				if a.Place, err = placeOf(service, r.DeliveryAddress); err != nil {
					return err
				}
			}
			return storeExtra(&a.Details, extra)
		})
	})
}

func (d *door) cancelBooking(ctx context.Context, c *call, r *usp.CancelRequest) (*usp.BookingResponse, error) {
	return d.changeBooking(ctx, c, r.BookingID, nil, func(g *engine.Guest) (*model.Booking, error) {
		return g.Cancel(ctx, r.BookingID, schcp.CancelRequest{Message: r.Reason})
	})
}

func (d *door) rescheduleBooking(ctx context.Context, c *call, r *usp.RescheduleRequest) (*usp.BookingResponse, error) {
	ask, err := parseSlot(c.Target.Definition, "", r.SlotID)
	if err == nil {
		err = d.checkHold(ctx, c, r.HoldID, ask)
	}
	if err != nil {
		return d.refuseBooking(ctx, c, r.BookingID, err)
	}
	sameService := func(b *model.Booking) error {
		if b.Service != ask.Service {
			return booking.Invalid("start", "the slot is of another service than the booking")
		}
		return nil
	}
	var moved *model.Booking
	out, err := d.changeBooking(ctx, c, r.BookingID, sameService, func(g *engine.Guest) (_ *model.Booking, err error) {
		moved, err = g.Move(ctx, r.BookingID, change.Ask{Start: ask.Start, End: ask.End, Resource: ask.Resource, Location: ask.Location}, r.HoldID)
		return moved, d.explainLapse(ctx, c, ask, err)
	})
	if err == nil && moved != nil {
		out.Credential = bookingCredential(c, moved)
	}
	return out, err
}

// confirmBooking is the business's own yes. The binding has checked its desk token.
func (d *door) confirmBooking(ctx context.Context, c *call, r *usp.ConfirmRequest) (*usp.BookingResponse, error) {
	user, err := account.New(d.engine.Documents(), c.Target.ID(), d.engine.Now).User(ctx, c.Caller.Staff.User)
	if err != nil {
		return nil, translate(err, noBooking())
	}
	desk, err := actor.Token(d.engine.Desk(c.Target), user, c.Caller.Staff)
	if err != nil {
		return nil, translate(err, noBooking())
	}
	b, err := desk.Booking(ctx, r.BookingID)
	switch {
	case err != nil:
		return nil, translate(err, noBooking())
	case b.Door != model.DoorUSP:
		return nil, noBooking()
	case statusOf(b) == usp.Confirmed:
		return &usp.BookingResponse{Booking: renderBooking(c.Target, b)}, nil
	}
	if err := checkRevision(c, revisionOf(b)); err != nil {
		return nil, translate(err, nil)
	}
	if status := statusOf(b); status != usp.Pending {
		return answerWith(c, b, usp.Refuse(usp.InvalidTransition, "The booking is "+string(status)+", and only a pending one can be confirmed.")), nil
	}
	approved, err := desk.AtRevision(b.Revision).Approve(ctx, b.ID, engine.Approval{Message: r.Notes})
	if err = translate(err, noBooking()); err == nil {
		return &usp.BookingResponse{Booking: renderBooking(c.Target, approved)}, nil
	}
	if refusal := refusalIn(err); refusal != nil {
		return answerWith(c, b, refusal), nil
	}
	return nil, err
}
