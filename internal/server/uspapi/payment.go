package uspapi

import (
	"context"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/checkout"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/hostcall"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/usp"
)

// confirmPayment asks the host's checkout about the payment that a platform reports.
// The report alone confirms nothing.
func (d *door) confirmPayment(ctx context.Context, c *call, r *usp.ConfirmPaymentRequest) (*usp.BookingResponse, error) {
	b, err := d.ownBooking(ctx, c, r.BookingID)
	if err != nil {
		return nil, err
	}
	if statusOf(b) != usp.RequiresAction {
		return answerWith(c, b, nothingToPay(b)), nil
	}
	if err := checkRevision(c, revisionOf(b)); err != nil {
		return nil, translate(err, nil)
	}
	if due := b.Payment.Amount; r.Result.AmountPaid != due.Minor || !strings.EqualFold(r.Result.Currency, due.Currency) {
		return answerWith(c, b, usp.Refuse(usp.PaymentAmountMismatch, "The amount due is "+due.String()+".")), nil
	}
	transaction, err := checkout.Verify(ctx, c.Target, b, r.Result.TransactionID, d.engine.Now())
	if err != nil {
		d.log.WarnContext(ctx, "a reported payment is not confirmed", "error", err)
		return nil, &usp.Error{Code: usp.ServiceUnavailable, Content: "The business's checkout cannot be reached, so the payment is not confirmed yet.", RetryAfter: hostcall.USPTimeout}
	}
	if transaction == "" {
		return answerWith(c, b, usp.Refuse(usp.PaymentUnverifiable,
			"The business's checkout has not vouched for that payment. The booking is confirmed once it does, or the business marks it paid.")), nil
	}
	out, err := d.changeBooking(ctx, c, b.ID, nil, func(g *engine.Guest) (*model.Booking, error) { return g.Paid(ctx, b.ID, transaction) })
	if err == nil && out.Booking.Status == usp.Canceled && out.Booking.Cancellation.CanceledBy == "system" {
		out.Messages = []usp.Message{*paymentExpired()}
	}
	return out, err
}

func paymentExpired() *usp.Message {
	return usp.Refuse(usp.PaymentExpired, "The booking was not paid for in time. If money was taken, ask the business for it.")
}

func nothingToPay(b *model.Booking) *usp.Message {
	switch status := statusOf(b); {
	case status == usp.Canceled && b.Refusal.Reason == model.ReasonPaymentExpired:
		return paymentExpired()
	case status == usp.Confirmed || status == usp.Pending && b.Payment != nil:
		return &usp.Message{Type: usp.MessageInfo, Code: "no_payment_due", Content: "The booking is " + string(status) + " and waits for no payment, so nothing was changed."}
	default:
		return usp.Refuse(usp.InvalidTransition, "The booking is "+string(status)+", and waits for no payment.")
	}
}
