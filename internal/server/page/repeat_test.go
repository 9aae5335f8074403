package page_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

const fourCuts = "/book/cut?day=2027-03-03&with=ana&addon=gloss&dates=4"

func TestARepeatIsShownBookedMovedAndCancelledWithOneMailEachTime(t *testing.T) {
	w, smtp := startMenus(t)
	w.walkIn("cut", "ana", w.inMarch(10, 10), "")
	w.discard(smtp)
	// The clocks go forward on 14 March.
	dates := w.person().open(fourCuts).send("10:00").says(200, "3 of 4 dates can be booked", "Wed 10 Mar, 10:00 Not free", "Wed 17 Mar, 10:00 Ana · CA$95")
	w.has(0, 1)
	details := dates.send("Continue").says(200, "All 3 come to CA$285")
	dates.reload().says(200, "3 of 4 dates can be booked")
	booked := details.agree("zoe@example.com").says(200, "You are booked", "All 3 dates")
	details.agree("zoe@example.com").says(200, "You are booked")
	w.has(0, 4)
	sent := w.mailed(smtp, "ana: Booked: Haircut + Gloss for Zoë Ng, 3 dates", "desk: Booked", "zoe: Confirmed: Haircut + Gloss at Rose & Co., 3 dates from Wed 3 Mar")
	wantCount(t, sent["zoe"].Text, "/booking/bkg_", 3)
	wantCount(t, sent["desk"].Text, "/desk/bookings/", 3)
	for _, calendar := range []string{sent["zoe"].Attached, sent["ana"].Attached, booked.follow("Add them all").body} {
		wantCount(t, calendar, "BEGIN:VEVENT", 3)
		wantText(t, calendar, "DTSTART:20270303T150000Z", "DTSTART:20270317T140000Z")
	}

	second := booked.follow("Wed 17 Mar")
	w.walkIn("cut", "ana", w.inMarch(24, 15), "")
	w.discard(smtp)
	times := second.follow("Move").send("Show times", "onward", "1").send("15:00").says(409, "Wednesday 24 March: That time is not free", "Nothing was moved")
	second = times.send("Show times", "with", "rose").send("15:00").says(200, "CA$120 instead of CA$95", "Wed 24 Mar, 15:00 Rose").
		send("Agree and move").says(200, "Wed 3 Mar, 10:00 Ana", "Wed 17 Mar, 15:00 Rose", "Wed 24 Mar, 15:00 Rose")
	sent = w.mailed(smtp, "ana: No longer yours", "desk: Changed", "rose: Changed", "zoe: Changed: Haircut + Gloss at Rose & Co., 2 dates")
	wantCount(t, sent["zoe"].Text, "Instead of", 2)
	wantCount(t, sent["ana"].Subject+sent["ana"].Text, "15:00", 0)
	wantCount(t, sent["ana"].Attached, "STATUS:CANCELLED", 2)

	second.follow("Cancel").send("Cancel only this date").says(200, "This booking is off", "Wed 24 Mar, 15:00 Rose · Booked")
	w.mailed(smtp, "desk: Cancelled", "rose: Cancelled", "zoe: Cancelled: Haircut + Gloss at Rose & Co., Wed 17 Mar")
	booked.reload().follow("Cancel").send("Cancel this and 1 later date").says(200, "Wed 24 Mar, 15:00 Rose · Off")
	sent = w.mailed(smtp, "ana: Cancelled: Haircut + Gloss for Zoë Ng, Wed, Mar 3", "desk: Cancelled", "rose: Cancelled", "zoe: Cancelled: Haircut + Gloss at Rose & Co., 2 dates")
	wantCount(t, sent["zoe"].Attached, "STATUS:CANCELLED", 2)
}

func TestARepeatBooksNothingButTheDatesThatWereShown(t *testing.T) {
	w, _ := startMenus(t)
	details := w.person().open(fourCuts+"&weeks=2").send("10:00").send("Continue").says(200, "All 4 dates can be booked")
	taken := w.walkIn("cut", "ana", w.inMarch(17, 10), "")
	details = details.agree("zoe@example.com").says(409, "nothing was booked", "Wed 17 Mar, 10:00 Not free")
	w.has(1, 1)
	_, err := w.desk().Cancel(t.Context(), taken.ID, "")
	must(t, err)
	// The hold runs out too.
	w.Pass(11 * time.Minute)
	details.send("Agree and book 3 dates").says(200, "All 3 dates", "Wed 31 Mar", "Wed 14 Apr").lacks("17 Mar")
}

func TestOneLinkConfirmsAllTheDatesThatArePastAnAllowance(t *testing.T) {
	t.Parallel()
	w := newWorld(t, menus+"limits: {bookings_per_address: 2}\n", sitetest.Config{RateLimit: true, Options: sitetest.BehindProxy})
	smtp, p := w.withMail(), w.personAt(office)
	booked := p.open(fourCuts).send("10:00").send("Continue").says(200, "one more step").agree("zoe@example.com").says(200, "Wed 10 Mar, 10:00 Ana · Booked", "Wed 17 Mar, 10:00 Ana · Not final yet", "2 other dates are not final yet. Open the link")
	letter := w.letter(smtp, "zoe@example.com", "Please confirm")
	p.open(confirmLink.FindString(letter.Text)).says(200, "This also confirms", "Wed 24 Mar").send("Confirm")
	booked.reload().lacks("Not final yet")
	w.mailed(smtp, "ana: Booked", "desk: Booked", "zoe: Confirmed")
}
