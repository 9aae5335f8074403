package page_test

import "testing"

func TestAClosedDayHasNoWaitlist(t *testing.T) {
	w := start(t)
	form := w.join("/wait/cut?with=ana&day=2027-03-07", "zoe@example.com").says(409, "That is not offered at those times")
	form.press("Join the waitlist", "to", "2027-03-08").says(200, "number 1 in line")
}
