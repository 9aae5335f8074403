package uspapi

import (
	"context"
	"crypto/hmac"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/checkout"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// vouched asks the host's own checkout whether a booking has been paid for, with
// a transaction if one is claimed. It returns the transaction, or "" if it has not.
func (d *door) vouched(ctx context.Context, h *engine.Host, b *model.Booking, claimed string) (string, error) {
	if h.Checkout == nil || h.Checkout.VerifyURL == "" {
		return "", nil
	}
	due := b.Payment.Amount
	question := checkout.Payment{Host: h.URL, BookingID: b.ID, Amount: due.Minor, Currency: due.Currency, TransactionID: claimed}
	body, err := json.Marshal(question)
	if err != nil {
		return "", err
	}
	var answer checkout.Answer
	if body, err = post(ctx, h, d.engine.Now(), h.Checkout.VerifyURL, body); err == nil && usp.Unmarshal(body, &answer) != nil {
		err = errors.New("its answer is not the JSON expected")
	}
	if err != nil {
		d.log.WarnContext(ctx, "the checkout cannot be asked about a payment", "error", err)
		return "", &usp.Error{Code: usp.ServiceUnavailable, Content: "The business's checkout cannot be reached, so the payment is not confirmed yet.", RetryAfter: callTimeout}
	}
	if !answer.Vouches(question) {
		return "", nil
	}
	return answer.TransactionID, nil
}

// confirmPayment takes the platform's word as a reason to ask the checkout, and no more.
func (d *door) confirmPayment(ctx context.Context, c *call, r *usp.ConfirmPaymentRequest) (*usp.BookingResponse, error) {
	b, err := d.ownBooking(ctx, c, r.BookingID)
	if err != nil {
		return nil, err
	}
	if statusOf(b) != usp.RequiresAction {
		return answerWith(c, b, nothingToPay(b)), nil
	}
	if err := staleRevision(c, revisionOf(b)); err != nil {
		return nil, translate(err, nil)
	}
	if due := b.Payment.Amount; r.Result.AmountPaid != due.Minor || !strings.EqualFold(r.Result.Currency, due.Currency) {
		return answerWith(c, b, usp.Refuse(usp.PaymentAmountMismatch, "The amount due is "+due.String()+".")), nil
	}
	transaction, err := d.vouched(ctx, c.Target, b, r.Result.TransactionID)
	if err != nil {
		return nil, err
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

const payPath = "/usp/pay/"

// PayURL is the page at which a booking that waits for payment is paid for. It
// shows nothing personal, and can do nothing but lead to the host's checkout.
func PayURL(h *engine.Host, b *model.Booking) string {
	return h.URL + payPath + b.ID + "/" + payToken(h, b.ID)
}

func payToken(h *engine.Host, id string) string {
	return sig.EncodeBase64(h.Keys.Derive("pay", id)[:16])
}

func (d *door) payPages() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+payPath+"{id}/{token}", func(w http.ResponseWriter, r *http.Request) { d.servePay(w, r, false) })
	mux.HandleFunc("GET "+payPath+"{id}/{token}/return", func(w http.ResponseWriter, r *http.Request) { d.servePay(w, r, true) })
	return web.Guard(mux)
}

// servePay sends a buyer to the checkout, or on from it once they have returned.
// Either way it asks the checkout first, so that nobody pays twice.
func (d *door) servePay(w http.ResponseWriter, r *http.Request, returned bool) {
	ctx, h, id := r.Context(), server.From(r.Context()).Host, r.PathValue("id")
	if !hmac.Equal([]byte(r.PathValue("token")), []byte(payToken(h, id))) {
		web.Say(w, r, http.StatusNotFound, "No such payment", "This link is not complete. Open the one that came with your booking.")
		return
	}
	b, err := d.settlePayment(ctx, h, id)
	if b == nil {
		if refusal, ok := errors.AsType[*schcp.Refusal](err); ok && refusal.Code == schcp.CodeNotFound {
			web.Say(w, r, http.StatusGone, "This booking is gone", "It has ended, and its record has been erased. Nothing can be paid here.")
			return
		}
		d.log.ErrorContext(ctx, "cannot read a booking for its payment page", "error", err)
		web.Say(w, r, http.StatusInternalServerError, "Something went wrong", "Try this link again in a moment.")
		return
	}
	onward, what := ExtraOf(b.Requester, b.Details).ReturnURL, paymentWords(h, b)
	switch status := statusOf(b); {
	case returned && onward != "":
		http.Redirect(w, r, onward, http.StatusSeeOther)
	case b.Door == model.DoorPage && (returned || status != usp.RequiresAction):
		http.Redirect(w, r, pagelink.Return(id), http.StatusSeeOther)
	case status == usp.Canceled:
		web.Say(w, r, http.StatusGone, "Nothing to pay", what+" is no longer booked: "+b.Refusal.Detail+". If you have paid, ask "+h.Name+" for your money.")
	case status != usp.RequiresAction:
		web.Say(w, r, http.StatusOK, "Paid", what+" is paid for. The booking is "+string(status)+".")
	case err != nil || h.Checkout == nil:
		web.Say(w, r, http.StatusServiceUnavailable, "The checkout is not answering", "Your booking still waits. Open this link again in a minute.")
	case returned:
		web.Say(w, r, http.StatusOK, "No payment confirmed yet",
			what+" is kept until "+b.PayBy().In(h.Zone).Format(timeWords)+". It is confirmed once "+h.Name+" has your payment.")
	default:
		http.Redirect(w, r, checkoutURL(h, b), http.StatusSeeOther)
	}
}

// settlePayment reads a booking and, if the checkout vouches for it, marks it
// paid. A booking beside an error is one that could not be settled.
func (d *door) settlePayment(ctx context.Context, h *engine.Host, id string) (*model.Booking, error) {
	desk := d.engine.Desk(h)
	b, err := desk.Booking(ctx, id)
	if err != nil {
		return nil, err
	}
	if statusOf(b) != usp.RequiresAction {
		return b, nil
	}
	transaction, err := d.vouched(ctx, h, b, "")
	if transaction == "" {
		return b, err
	}
	paid, err := desk.MarkPaid(ctx, id, transaction)
	if err != nil {
		return b, err
	}
	return paid, nil
}

func checkoutURL(h *engine.Host, b *model.Booking) string {
	u, _ := url.Parse(h.Checkout.URL) // The host file's check has parsed it.
	query := u.Query()
	query.Set("host", h.URL)
	query.Set("booking_id", b.ID)
	query.Set("amount", strconv.FormatInt(b.Payment.Amount.Minor, 10))
	query.Set("currency", b.Payment.Amount.Currency)
	query.Set("description", paymentWords(h, b))
	query.Set("return_url", PayURL(h, b)+"/return")
	u.RawQuery = query.Encode()
	return u.String()
}
