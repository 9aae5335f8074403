package desk_test

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const studio = `
name: The Studio
timezone: UTC
hours: {mon-sun: ["09:00-17:00"]}
policies: {retention: P30D}
limits: {bookings_per_address: 2}
services: [{id: talk, name: Talk, duration: 1h, step: 1h, seats: 100}]
`

func crowdedShop(t *testing.T) *shop {
	t.Parallel()
	return newShop(t, sitetest.NewWith(t, sitetest.Config{RateLimit: true}), "studio", studio)
}

// newcomers book from one address, each under a name of their own.
func (p *shop) newcomers(address string, n int) (made []*model.Booking) {
	p.t.Helper()
	ask := booking.Ask{Service: "talk", Start: sitetest.Monday.Truncate(24 * time.Hour).Add(58 * time.Hour)}
	for i := range n {
		caller := engine.Caller{Door: model.DoorPage, Guest: "page:" + model.NewID("g", p.Clock.Now()), Address: address}
		details := model.Details{Contact: schcp.Guest{Name: fmt.Sprintf("%s %d", address, i), Phone: "555 0101"}}
		b, err := p.Engine.Guest(p.Host("studio"), caller).Confirm(p.t.Context(), engine.Confirm{Ask: &ask, Details: details})
		check(p.t, err)
		made = append(made, b)
	}
	return made
}

var ticks = regexp.MustCompile(`name="booking" value="([^"]+)" checked`)

func TestApprovingSeveralAtOnce(t *testing.T) {
	p := crowdedShop(t)
	made, owner := p.newcomers("office", 6), p.owner()
	owner.get(p.origin+"/desk").says(200, "some bookings wait for your yes")
	owner.get(p.origin+"/desk/waiting").says(200, "4 of these came from one network address", "Approve several at once")
	page, form := p.origin+"/desk/several", []string{"do", "take", "shown", "approve "}
	owner.post(page, form...).says(400, "Choose from 1 to")
	for _, tick := range ticks.FindAllStringSubmatch(owner.get(page).says(200, "It will be approved.").main(), -1) {
		if id, _, _ := strings.Cut(tick[1], " "); id != made[2].ID {
			form = append(form, "booking", html.UnescapeString(tick[1]), "found "+id, "")
		}
	}
	must(p.Engine.Desk(p.Host("studio")).Decline(t.Context(), made[5].ID, ""))
	owner.post(page, form...).says(200, "Approved: 2", "Not done: 1", "has changed since it was shown", "Phone 2 guests", "555 0101").hides("office 2")
	owner.get(p.origin+"/desk/waiting").says(200, "office 2").hides("office 3")
}

func TestTrustingASourceApprovesItsBookingsUntilTheTrustEnds(t *testing.T) {
	p := crowdedShop(t)
	made, other, owner := p.newcomers("office", 4), p.newcomers("other", 3), p.owner()
	page := "/desk/bookings/" + made[0].ID + "/source"
	owner.get(p.origin+"/desk/bookings/"+made[0].ID).says(200, page)
	owner.get(p.origin+page).says(200, "office 0", "office 3").hides("other 0")
	owner.post(p.origin+page, "do", "trust", "who", "Acme").says(200, "2 bookings are approved.", "You trust this address")
	owner.get(p.origin+"/desk/waiting").says(200, other[2].Contact.Name).hides("office")
	if b := p.newcomers("office", 9)[8]; b.Status != schcp.StatusConfirmed {
		t.Errorf("a trusted source's booking is %s", b.Status)
	}
	owner.get(p.origin+"/desk/sources").says(200, "Acme", "Stop trusting")
	owner.post(p.origin+"/desk/sources", "do", "remove", "id", made[0].Source).says(200, "None is trusted")
	if b := p.newcomers("office", 1)[0]; b.Status != schcp.StatusPendingHost {
		t.Errorf("once the trust has ended, a booking past the allowance is %s", b.Status)
	}
}

func TestCancellingAllThatASourceMade(t *testing.T) {
	p := crowdedShop(t)
	made, owner := p.newcomers("prank", 8), p.owner()
	p.newcomers("honest", 1)
	owner.post(p.origin+"/desk/bookings/"+made[7].ID+"/source", "do", "cancel", "block", "yes").says(200, "8 bookings are cancelled.", "Blocked from", "Unblock")
	left := must(p.Engine.Desk(p.Host("studio")).Bookings(t.Context(), model.Filter{Statuses: []string{"confirmed", "pending_host"}}))
	if len(left) != 1 || left[0].Contact.Name != "honest 0" {
		t.Errorf("%d bookings stand, want only the honest one", len(left))
	}
	walkin := p.writeDown("Caller", "talk", "", made[0].Start)
	owner.get(p.origin+"/desk/bookings/"+walkin.ID+"/source").says(409, "No network address is known")
}
