package booking

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// AwaitPayment has a booking wait for the host's own checkout, if its service
// is paid for first and its door can send the guest there.
func AwaitPayment(b *model.Booking, def *host.Definition, service *host.Service, now time.Time) error {
	if b.Pricing.Total == nil || b.Door == model.DoorSchCP || b.Door == model.DoorDesk {
		return nil
	}
	due, err := service.DueFirst(*b.Pricing.Total)
	if due.Minor > 0 {
		b.Payment = &model.Payment{Amount: due, Deposit: service.Deposit != nil, By: model.Earliest(now.Add(def.Checkout.Timeout), b.End)}
	}
	return err
}

// MarkPaid records that the host has been paid, by its checkout's word or its desk's.
func MarkPaid(b *model.Booking, transactionID string, now time.Time) error {
	switch {
	case b.Payment != nil && !b.Payment.Paid.IsZero():
		return nil
	case !b.Closed.IsZero():
		return WrongState("the booking is %s", b.Status)
	case b.Pricing.Total == nil:
		return WrongState("the booking has no price")
	case b.Payment == nil:
		b.Payment = &model.Payment{Amount: *b.Pricing.Total}
	}
	b.Payment.By, b.Payment.Paid, b.Payment.TransactionID = time.Time{}, now, transactionID
	b.NoteUpdate(model.UpdatePaid, now)
	if b.Status.Live() {
		UpdateStatus(b, now)
	}
	return nil
}

// MarkUnpaid takes back the desk's word that a booking was paid. A booking that
// the payment confirmed stays confirmed, since its guest has been told so.
func MarkUnpaid(b *model.Booking, now time.Time) error {
	switch p := b.Payment; {
	case p == nil || p.Paid.IsZero():
		return nil
	case !p.ByHand():
		return WrongState("that payment came through your checkout, so it cannot be taken back here")
	case p.Deposit:
		b.Payment = &model.Payment{Amount: p.Amount, Deposit: true}
	default:
		b.Payment = nil
	}
	b.NoteUpdate(model.UpdateUnpaid, now)
	return nil
}
