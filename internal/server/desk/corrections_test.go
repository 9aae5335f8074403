package desk_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestANoShowKeepsItsStylistButNotHerTime(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p, ctx := newShop(t, s, "salon", salon), t.Context()
		b := p.writeDown("Noor", "colour", "cleo", monday(10, 0))
		p.Pass(70 * time.Minute)
		owner, page := p.owner(), p.origin+"/desk/bookings/"+b.ID
		owner.post(page, "do", "no-show", "id", b.ID).says(200, "No-show", "Cleo")
		owner.get(p.origin+"/desk/bookings.csv").says(200, "no_show,", "Colour,Cleo,")
		owner.get(p.origin+"/desk").says(200, "Did not come")
		p.writeDown("Kim", "trim", "cleo", monday(10, 30))

		owner.post(page, "do", "came", "id", b.ID).says(200, "Completed", "Cleo")
		owner.get(p.origin+"/desk").says(200, "Noor", "Kim").hides("Did not come")
		s.Restart()
		p.writeDown("Lee", "trim", "cleo", monday(11, 0))
		if got := must(p.api.Booking(ctx, b.ID)); got.Status != schcp.StatusCompleted || got.Resources[0].Name != "Cleo" {
			t.Errorf("the booking is %s, with %v", got.Status, got.Resources)
		}
	})
}

func TestMarkPaidCanBeUndone(t *testing.T) {
	p, ctx := newSalon(t), t.Context()
	wrong, right := p.writeDown("Noor", "cut", "", monday(10, 0)), p.writeDown("Kim", "cut", "", monday(10, 0))
	paid := deskapi.Paid{TransactionID: "till-17"}
	must(p.api.Act(ctx, wrong.ID, "paid", paid))
	refused(t, second(p.api.Act(ctx, right.ID, "paid", paid)), "CONFLICT transaction_used")
	for range 2 {
		if got := must(p.api.Act(ctx, wrong.ID, "unpaid", deskapi.Seen{})); got.Payment != nil || got.Status != schcp.StatusConfirmed {
			t.Errorf("the booking is %s, with the payment %+v", got.Status, got.Payment)
		}
	}
	must(p.api.Act(ctx, right.ID, "paid", paid))

	owner, page := p.owner(), p.origin+"/desk/bookings/"+right.ID
	owner.get(page).says(200, "till-17", "Mark unpaid")
	owner.post(page, "do", "unpaid", "id", right.ID).says(200, "Mark paid").hides("till-17", "Mark unpaid")
}
