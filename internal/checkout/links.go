package checkout

import (
	"crypto/hmac"
	"net/url"
	"strconv"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// A booking's payment link is LinkPath, its id and a token. The checkout sends the
// guest back to the same with ReturnSuffix.
const (
	LinkPath     = "/usp/pay/"
	ReturnSuffix = "/return"
)

// TimeLayout is how times are written for someone who pays.
const TimeLayout = "Mon 2 Jan 2006 15:04 MST"

// PayURL is a booking's payment link. It shows nothing personal, and can do nothing
// but lead to the host's checkout.
func PayURL(h *engine.Host, b *model.Booking) string {
	return h.URL + LinkPath + b.ID + "/" + token(h, b.ID)
}

// Opens reports whether a token is the one that ends a booking's PayURL.
func Opens(h *engine.Host, bookingID, given string) bool {
	return hmac.Equal([]byte(given), []byte(token(h, bookingID)))
}

func token(h *engine.Host, bookingID string) string {
	return sig.EncodeBase64(h.Keys.Derive("pay", bookingID)[:16])
}

// URL is the page of the host's checkout that takes a booking's payment.
func URL(h *engine.Host, b *model.Booking) string {
	u, _ := url.Parse(h.Checkout.URL) // The host file's check has parsed it.
	query := u.Query()
	query.Set("host", h.URL)
	query.Set("booking_id", b.ID)
	query.Set("amount", strconv.FormatInt(b.Payment.Amount.Minor, 10))
	query.Set("currency", b.Payment.Amount.Currency)
	query.Set("description", Description(h, b))
	query.Set("return_url", PayURL(h, b)+ReturnSuffix)
	u.RawQuery = query.Encode()
	return u.String()
}

// Description says what a booking's payment is for.
func Description(h *engine.Host, b *model.Booking) string {
	words := b.ServiceName + " at " + h.Name + ", " + b.Start.In(h.Zone).Format(TimeLayout)
	if b.Payment != nil && b.Payment.Deposit {
		return "Deposit for " + words
	}
	return words
}
