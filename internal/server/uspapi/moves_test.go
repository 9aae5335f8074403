package uspapi_test

import (
	"testing"

	"github.com/pencil-scheduling/pencil/usp"
)

func TestRescheduleKeepsThePriceAndLengthOfAnEditedService(t *testing.T) {
	bothBindings(t, func(_ *testing.T, w *world) {
		agent := w.agent()
		made := agent.book(w.slot("cut", 3, 0), nil).ok("booking.slot.duration", "PT1H")
		w.edit("duration: 1h\n    step", "duration: 2h\n    step", `price: "55.00"`, `price: "70.00"`)
		agent.on(made, usp.RescheduleBooking, object{"slot_id": w.slot("cut", 4, 0)}).
			ok("booking.slot.start", "2027-03-04T09:00:00-05:00", "booking.slot.duration", "PT1H", "booking.payment.amount", "5500")
	})
}

func TestUnmarkingADepositLeavesItDue(t *testing.T) {
	bothBindings(t, func(t *testing.T, w *world) {
		w.prepay("http://checkout.localhost")
		agent, desk := w.agent(), w.Engine.Desk(w.Host("studio"))
		made := agent.book(w.slot("kayak", 3, 0), nil).ok("booking.status", "requires_action")
		if _, err := desk.MarkPaid(t.Context(), made.at("booking.id"), ""); err != nil {
			t.Fatal(err)
		}
		if _, err := desk.MarkUnpaid(t.Context(), made.at("booking.id")); err != nil {
			t.Fatal(err)
		}
		agent.on(made, usp.GetBooking, nil).ok("booking.status", "confirmed", "booking.payment.status", "pending", "booking.payment.amount_due", "565")
	})
}
