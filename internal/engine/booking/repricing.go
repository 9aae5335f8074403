package booking

import (
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// CheckSamePrice refuses a guest's move to a deal at another price once a payment
// has been asked for or made, since nothing here can charge or refund the difference.
func CheckSamePrice(b *model.Booking, deal model.Deal) error {
	if b.Payment == nil || SamePrice(b.Terms, deal.Terms) {
		return nil
	}
	return schcp.Refuse(schcp.CodeConflict, model.ReasonPriceChanged, "the new time has another price than the booking's payment was for").
		WithRemedy(schcp.RemedySearchAgain, "choose a time at the same price")
}
