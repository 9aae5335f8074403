package desk_test

import (
	"strconv"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestAMessageOutlastsTheAnswerToAnotherRequest(t *testing.T) {
	p := newSalon(t)
	p.guest("Sam").book(p.origin, schcp.HoldRequest{Service: "colour", Start: monday(13, 0)}, schcp.ConfirmRequest{})
	kim := p.guest("Kim").book(p.origin, schcp.HoldRequest{Service: "colour", Start: monday(15, 0)}, schcp.ConfirmRequest{})
	b := p.signedIn(browsertest.Ways[0])
	b.Open(p.origin + "/desk/waiting")
	b.Type("Message for the guest", "For Sam")
	browsertest.Eval[string](b, `document.querySelectorAll("[name=message]")[1].ariaLabel = "Second message"`)
	b.Type("Second message", "For Kim")
	b.Press("Approve")
	if got := b.Value("Message for the guest"); got != "For Kim" {
		t.Errorf("the card that is left has %q", got)
	}
	b.Press("Approve")
	if got := must(p.api.Booking(t.Context(), kim.ID)).Answer; got == nil || got.Message != "For Kim" {
		t.Errorf("Kim's answer is %+v", got)
	}
}

func TestTheWaitingCountSaysWhenThereAreMore(t *testing.T) {
	p := newShop(t, sitetest.New(t), "hall", `
name: Hall
policies: {retention: P30D}
timezone: Europe/Berlin
hours: {mon-sat: ["09:00-17:00"]}
services: [{id: talk, name: Talk, duration: 1h, seats: 200, policies: {confirmation: host_approval}}]
`)
	ask := func(n int) {
		must(p.Engine.Guest(p.Host("hall"), engine.Caller{Door: model.DoorPage, Guest: "page:" + strconv.Itoa(n)}).Confirm(t.Context(), engine.Confirm{
			Ask:     &booking.Ask{Service: "talk", Start: monday(24+10, 0)},
			Details: model.Details{Contact: schcp.Guest{Name: "Guest " + strconv.Itoa(n), Phone: "030 5550" + strconv.Itoa(100+n)}},
		}))
	}
	for n := range 99 {
		ask(n)
	}
	owner := p.owner()
	owner.get(p.origin+"/desk/time-off").says(200, ">99<")
	ask(99)
	owner.get(p.origin+"/desk/time-off").says(200, ">99+<").hides("(99)")
}

func TestARefusalGetsTheFocus(t *testing.T) {
	p := newSalon(t)
	b := p.signedIn(browsertest.Ways[0])
	b.Open(p.origin + "/desk/new")
	b.Type("Guest's name", "Bea")
	b.Press("Book it")
	if got := b.Focused(); got != "Choose a time." {
		t.Errorf("the focus is on %q", got)
	}
}
