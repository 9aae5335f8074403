package desk_test

import "testing"

func TestWhatAnActionDidIsSaidOnceAndNoLinkCanSayIt(t *testing.T) {
	p := newSalon(t)
	owner, b := p.owner(), p.writeDown("Ida", "cut", "ben", monday(24+10, 0))
	page := p.origin + "/desk/bookings/" + b.ID
	owner.get(page+"?done=cancelled&about="+b.ID).says(200, "Confirmed").hides("Cancelled.")
	owner.get(p.origin + "/desk/waiting?approved=3").says(200).hides("are approved")
	cancelled := owner.post(page, "do", "cancel", "id", b.ID).says(200, "Cancelled.")
	owner.get(cancelled.Request.URL.String()).says(200, "Cancelled").hides("Cancelled.")
}
