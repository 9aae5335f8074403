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
