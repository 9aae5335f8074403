package formats_test

import (
	"testing"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
)

func TestStoredBookingsAreInTheNumbers(t *testing.T) {
	eachWay(t, func(t *testing.T, w *world) {
		listed := must(w.desk.Bookings(t.Context(), deskapi.Query{From: "2027-01-01", To: "2027-12-31", Limit: 500})).Bookings
		total := must(deskapi.Call[deskapi.Numbers](t.Context(), w.desk, "GET", "/numbers?from=2027-01-01&to=2027-12-31", nil)).Total
		if counted := total.Bookings + total.Cancelled + total.Waiting + total.Lapsed; counted != len(listed) || counted == 0 {
			t.Errorf("the numbers have %+v of %d bookings", total, len(listed))
		}
	})
}
