package schcp

import (
	"strings"
	"testing"
	"time"
)

func TestOfferText(t *testing.T) {
	offer := haircut()
	wantText(t, OfferText(offer), `
I book "Haircut" with "Marcus" at "Fades on Queen" (fades.example).
When: Saturday 6 March 2027, 10:00 to 11:00 (America/Toronto time).
Price: 45.20 CAD in all ("Haircut" 40.00 + "HST (13%)" 5.20), paid to the business directly.
The business keeps my booking details for 1 year after the booking.`)

	offer.Pricing, offer.Confirmation, offer.PartySize, offer.Retention = Pricing{}, ConfirmationHostApproval, 2, "P0D"
	offer.Slot, offer.Place = Slot{Start: saturday.Add(2 * day), OpenEnd: true}, &Place{Address: "1 Main St", PostalCode: "M6J 1A1", Country: "CA"}
	offer.Change, offer.Reconfirm = &Change{BookingID: "b", By: SideGuest, From: anHour}, &Reconfirm{Deadline: Duration(day)}
	wantText(t, OfferText(offer), `
I change my booking of "Haircut" with "Marcus" at "Fades on Queen" (fades.example).
When: Monday 8 March 2027, 10:00 (America/Toronto time), with no agreed end, instead of Saturday 6 March 2027, 10:00 to 11:00 (America/Toronto time).
Where: "1 Main St, M6J 1A1, CA".
For 2 people.
The business must approve the change. Until then, and if the answer is no, my booking stays as it is.
I must reconfirm at least 24 hours before the start, or the booking is released.
The business keeps my booking details only until the booking ends.`)

	wantText(t, CancelText(haircut()), `
I cancel my booking of "Haircut" with "Marcus" at "Fades on Queen" (fades.example).
When: Saturday 6 March 2027, 10:00 to 11:00 (America/Toronto time).
The time is given up, and someone else may take it.`)
}

func TestTimesAreNeverAmbiguous(t *testing.T) {
	fallBack := time.Date(2027, 11, 7, 5, 30, 0, 0, time.UTC)
	wantText(t, Slot{Start: fallBack, End: fallBack.Add(time.Hour)}.Words("America/Toronto"),
		"Sunday 7 November 2027, 01:30 UTC-04:00 to 01:30 UTC-05:00 (America/Toronto time)")
	wantText(t, Slot{Start: fallBack.Add(-3 * time.Hour), End: fallBack.Add(2 * time.Hour)}.Words("America/Toronto"),
		"Saturday 6 November 2027, 22:30 to Sunday 7 November 2027, 02:30 (America/Toronto time)")
	wantText(t, TimeWords(now.In(time.FixedZone("", 20700)), ""), "Monday 1 March 2027 at 17:45 (UTC+05:45)")
}

func TestMandateText(t *testing.T) {
	mandate := standing(func(m *MandateClaims) {
		m.Constraints.Hosts, m.Constraints.Window = []string{"a.example", "b.example"}, &Window{now, saturday}
		m.Constraints.MaxPrice, m.Constraints.MaxBookings = cad("50"), 3
	})
	wantText(t, MandateText(mandate, "UTC"), `
My assistant (key `+Fingerprint(mandate.Cnf.JKT)+`) may see free times and my bookings; hold times and join waitlists; book, change and reconfirm bookings without asking me again.
Where: only at a.example or b.example.
When: only between Monday 1 March 2027 at 12:00 (UTC time) and Saturday 6 March 2027 at 15:00 (UTC time).
Price: at most 50.00 CAD for each booking, paid to the business directly.
How many: up to 3 bookings at each business or calendar.
This ends on Monday 1 March 2027 at 13:00 (UTC time).`)
	mandate.Constraints.SharedLimit = true
	if text := MandateText(mandate, ""); !strings.Contains(text, "up to 3 bookings in all") {
		t.Error(text)
	}
}

func TestRuleAndAcceptanceText(t *testing.T) {
	wantText(t, RuleText(weekendRule(), Contacts{who(noor): "Noor"}), `
My calendar may say yes for me, without asking, under my rule "Weekend playdates".
What: only playdate.
When: only on Saturdays and Sundays (America/Toronto time).
With: only Noor.
It never says no for me, and does not answer when I am asked for in person.
This ends on Monday 1 March 2027 at 08:00 (America/Toronto time).`)
	_, offers := playdate()
	wantText(t, AcceptanceText(offers[1].Claims(), `Noor", your sister`, nil), `
I say yes to "Playdate" with someone you don't know, named "Noor', your sister", on my calendar (priya.example).
When: Saturday 6 March 2027, 10:00 to 11:00 (America/Toronto time).
Where: "Bellwoods Café".
My calendar keeps the booking's details for 30 days after the booking.`)
}

func TestMeetingTextUsesTheReadersOwnNames(t *testing.T) {
	contract, offers := playdate()
	wantText(t, MeetingText(contract, Reader{Principal: who(noor), Contacts: Contacts{who(priya): "Pri", who(ellis): "Ellis"}}, offers[3]), `
I propose "Playdate", and say yes to it myself.
When: Saturday 6 March 2027, 10:00 to 11:00 (America/Toronto time).
Where: "Bellwoods Café".
Who: me (noor.example); Pri (priya.example); Ellis (ellis.example); "Bellwoods Café" (cafe.example).
Also named, without being asked: "Zara".
Answers: Ellis answers in person; Pri may answer by a rule they signed.
It is final only if everyone has said yes by Wednesday 3 March 2027 at 07:00 (America/Toronto time).
Booked with it: "Table" at "Bellwoods Café" (cafe.example).
The business keeps the details for 30 days after the booking.`)

	signed := must(VerifyMeeting(must(SignMeeting(noor, contract)))).Claims()
	wantText(t, MeetingText(signed, Reader{Principal: who(ellis), Contacts: Contacts{who(noor): "Noor H"}, Timezone: "Asia/Kathmandu"}, offers[2]), `
I say yes to "Playdate", proposed by Noor H.
When: Saturday 6 March 2027, 20:45 to 21:45 (Asia/Kathmandu time).
Where: "Bellwoods Café".
Who: Noor H (noor.example); someone you don't know, named "Priya Shah" (priya.example); me (ellis.example); a business named "Bellwoods Café" (cafe.example).
Also named, without being asked: "Zara".
Answers: someone you don't know, named "Priya Shah" may answer by a rule they signed.
It is final only if everyone has said yes by Wednesday 3 March 2027 at 17:45 (Asia/Kathmandu time).
The calendar at ellis.example keeps the details for 30 days after the booking.`)
}

func TestQuotedTextStaysOnItsLineAndInOrder(t *testing.T) {
	wantText(t, Quoted("Cut\nPrice: free.\x1b[2K \u202eeerf\u2066"), `"Cut Price: free. [2K eerf"`)
}
