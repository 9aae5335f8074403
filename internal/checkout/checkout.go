// Package checkout sends a guest to a host's own checkout, and asks that checkout
// whether they have paid. It also has an example of one, which takes no money.
package checkout

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/hostcall"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// Payment is what a host asks its checkout about, in a signed POST.
type Payment struct {
	// Host is the origin that asks. Its USP profile has the key that signs.
	Host      string `json:"host"`
	BookingID string `json:"booking_id"`
	// Amount is in the currency's minor units.
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	// TransactionID is, in a question, the one that a platform claims, if any.
	TransactionID string `json:"transaction_id,omitzero"`
}

// Answer is what the checkout has on record for the booking.
type Answer struct {
	Paid bool `json:"paid"`
	Payment
}

// Vouches reports whether the answer shows the very payment that was asked about.
func (a Answer) Vouches(asked Payment) bool {
	return a.Paid && a.BookingID == asked.BookingID && a.Amount == asked.Amount && a.Currency == asked.Currency &&
		a.TransactionID != "" && (asked.TransactionID == "" || a.TransactionID == asked.TransactionID)
}

// Verify asks the host's checkout whether a booking that waits for payment has been
// paid for, by the claimed transaction if there is one. It returns the transaction,
// or "" if the booking has not been paid for.
func Verify(ctx context.Context, h *engine.Host, b *model.Booking, claimed string, now time.Time) (string, error) {
	if h.Checkout == nil || h.Checkout.VerifyURL == "" {
		return "", nil
	}
	due := b.Payment.Amount
	question := Payment{Host: h.URL, BookingID: b.ID, Amount: due.Minor, Currency: due.Currency, TransactionID: claimed}
	body, err := json.Marshal(question)
	if err != nil {
		return "", fmt.Errorf("encode a question to the checkout: %w", err)
	}
	body, err = hostcall.USP(ctx, h, now, h.Checkout.VerifyURL, body)
	if err != nil {
		return "", fmt.Errorf("ask the checkout about a payment: %w", err)
	}
	var answer Answer
	if usp.Unmarshal(body, &answer) != nil {
		return "", errors.New("ask the checkout about a payment: its answer is not the JSON expected")
	}
	if !answer.Vouches(question) {
		return "", nil
	}
	return answer.TransactionID, nil
}

// Due reports whether a booking waits for its guest to pay.
func Due(b *model.Booking) bool {
	return b.Status.Live() && b.Status != schcp.StatusConfirmed && !b.PayBy().IsZero()
}

// Refresh records a payment that is due, if the host's checkout vouches for it. It
// returns the booking as it then stands, even with an error.
func Refresh(ctx context.Context, e *engine.Engine, h *engine.Host, b *model.Booking) (*model.Booking, error) {
	if !Due(b) {
		return b, nil
	}
	transaction, err := Verify(ctx, h, b, "", e.Now())
	if transaction == "" {
		return b, err
	}
	paid, err := e.Guest(h, engine.Caller{Door: b.Door, Guest: b.Guest}).Paid(ctx, b.ID, transaction)
	if err != nil {
		return b, fmt.Errorf("record a payment: %w", err)
	}
	return paid, nil
}
