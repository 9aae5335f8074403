package checkout

import (
	"crypto/hmac"
	"net/url"
	"strconv"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/localtime"
)

// A booking's payment link is LinkPath, its id and a token. The checkout sends the
// guest back to the same with ReturnSuffix.
const (
	LinkPath     = "/usp/pay/"
	ReturnSuffix = "/return"
)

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
	query.Set("language", b.Locale(h.Definition).Language())
	query.Set("return_url", PayURL(h, b)+ReturnSuffix)
	u.RawQuery = query.Encode()
	return u.String()
}

// Reader writes for whoever pays for a booking: in its guest's language, by the host's clock.
// A payment link may be handed on, and so does not tell where the guest is.
func Reader(h *engine.Host, b *model.Booking) localtime.Reader {
	return localtime.Reader{Locale: b.Locale(h.Definition), Zone: h.Zone}
}

// Description says what a booking's payment is for.
func Description(h *engine.Host, b *model.Booking) string {
	r := Reader(h, b)
	service := b.Terms.In(h.Definition, r.Locale).ServiceName
	if b.Payment != nil && b.Payment.Deposit {
		return r.T("Deposit for %s at %s, %s", service, h.Name, r.Deadline(b.Start))
	}
	return r.T("%s at %s, %s", service, h.Name, r.Deadline(b.Start))
}
