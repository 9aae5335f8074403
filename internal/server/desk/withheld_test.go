package desk_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestMailThatIsWithheldShowsAtTheDesk(t *testing.T) {
	p := newSalon(t)
	check(t, p.Mail.Save(t.Context(), mail.Settings{Server: mailtest.New(t, mailtest.Config{}).Address, From: "desk@example.com"}))
	owner, deliveries := p.owner(), p.origin+"/desk/settings/deliveries"
	book := func(i int) string {
		start := monday(10+i%6, 0).AddDate(0, 0, i/6)
		return p.guest("Sam").book(p.origin, schcp.HoldRequest{Service: "cut", Start: start}, schcp.ConfirmRequest{Guest: schcp.Guest{Email: "sam@example.com"}}).ID
	}
	for i := range 12 {
		book(i)
	}
	const notice = "Some mail was not sent"
	owner.get(p.origin + "/desk").hides(notice)

	untold := book(12)
	owner.get(p.origin+"/desk").says(200, notice)
	owner.get(deliveries).says(200, "/desk/bookings/"+untold, "has had 12 messages in a day")
	owner.post(deliveries, "do", "clear").says(200, "No webhook or mail has failed")
	owner.get(p.origin + "/desk").hides(notice)

	unusable := must(p.api.Book(t.Context(), deskapi.NewBooking{Service: "cut", Start: "fri 11am", Guest: schcp.Guest{Name: "Kim", Email: "Kim<kim@example.com>"}}))
	owner.get(deliveries).says(200, unusable.ID, "cannot be written to").hides("kim@")
	p.Clock.Advance(7 * 24 * time.Hour)
	p.owner().get(deliveries).hides(unusable.ID)
}
