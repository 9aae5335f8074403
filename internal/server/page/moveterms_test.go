package page_test

import (
	"strings"
	"testing"
	"time"
)

func TestAGuestsMoveKeepsThePriceAndLengthOfAnEditedService(t *testing.T) {
	w := start(t)
	booked := w.person().book("/book/cut?start=2027-03-02T10:00", "zoe@example.com")
	was := w.has(0, 1)[0]
	w.Apply("salon", strings.NewReplacer("duration: 45m", "duration: 2h", "amount: 50", "amount: 99").Replace(salon))

	terms := booked.open(strings.Split(booked.url(), "?")[0] + "/move?start=2027-03-03T10:00")
	terms.says(200, was.Pricing.Total.Amount()).lacks("99.00").press("Agree and move")
	if now := w.has(0, 1)[0]; now.Start.Sub(was.Start) != 24*time.Hour || now.End.Sub(now.Start) != 45*time.Minute || *now.Pricing.Total != *was.Pricing.Total {
		t.Errorf("the booking went from %+v to %+v", was.Terms, now.Terms)
	}
}
