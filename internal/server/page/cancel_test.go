package page_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

func TestABookingThatHasBegunCanBeCancelledButNotMoved(t *testing.T) {
	w := start(t)
	booked := w.person().book(tuesday, "zoe@example.com")
	booked.follow("Move").says(200)
	w.Pass(w.has(0, 1)[0].Start.Sub(w.Clock.Now()) + 10*time.Minute)

	booked.reload().says(200, "You are booked").lacks("Move").cancel()
	if b := w.has(0, 1)[0]; b.Status != schcp.StatusCancelled || b.CancelledBy != schcp.SideGuest {
		t.Errorf("the booking is %s, by %q", b.Status, b.CancelledBy)
	}
}

func TestACancelFormThatIsSentAfterTheEndStillCancels(t *testing.T) {
	w := start(t)
	booked := w.person().book(tuesday, "zoe@example.com")
	form := booked.follow("Cancel")
	w.Pass(w.has(0, 1)[0].End.Sub(w.Clock.Now()) + time.Minute)

	booked.reload().says(200, "This booking is over", "Book again")
	form.press("Yes, cancel").says(200, "You cancelled it")
}
