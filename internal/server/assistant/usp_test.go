package assistant_test

import (
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/terminal"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const studioFile = `
name: Stillwater
timezone: America/Toronto
currency: CAD
coordinates: 43.65, -79.4
hours: {mon-sun: "09:00-21:00"}
policies: {retention: P30D}
usp: {only: true}
checkout: {url: "https://pay.example.com/"}
services:
  - {id: massage, name: Massage, duration: 1h, price: "90.00"}
  - {id: retreat, name: Retreat, duration: 1h, price: "200.00", payment: prepaid}
`

func atAStudio(t *testing.T) (p *user, studio string) {
	t.Parallel()
	w := &world{Site: sitetest.NewWith(t, sitetest.Config{Registry: "registry"}), t: t}
	studio = w.Apply("studio", studioFile+"registry: "+w.URL("registry"))
	w.Drain()
	return w.person("Noor Haddad"), studio
}

func TestSearchBookMoveAndCancelOverUSP(t *testing.T) {
	p, studio := atAStudio(t)
	p.refused("search", `"query": "massage"`).says("chosen no directory")
	p.Do(p.Owner.ReviewRegistries(t.Context(), []string{p.w.URL("registry")}))
	p.call("search", `"query": "massage", "near": "43.65, -79.41", "day": "friday afternoon"`).says(studio, "0.8 km", "likely free then")
	p.call("discover_host", `"host": "stillwater"`).says(studio)
	p.call("search", `"query": "massage", "max_price": "50 CAD"`).says(`"found":[]`)
	p.call("discover_host", `"host": %q`, studio).says("Retreat", "signs no offer")
	p.call("find_slots", `"host": %q, "service": "massage", "day": "friday afternoon"`, studio).says("2027-03-05T12:00")
	p.refused("join_waitlist", `"host": %q, "service": "massage", "day": "friday"`, studio).says("plain bookings only")
	p.refused("hold_slot", `"host": %q, "service": "massage", "start": "2027-03-05 14:00"`, studio).says("e-mail")
	p.w.check(p.Owner.RememberDetails(t.Context(), schcp.Guest{Name: "Noor Haddad", Email: "noor@example.org"}))

	asked := p.ask(studio, "massage", "2027-03-05 14:00").is("waiting_for_user", "signs no offer or receipt", "90.00 CAD")
	p.catchUp()
	p.call("list_bookings", "").says(`"bookings":[]`)
	p.sign(asked)
	p.Restart()
	p.catchUp()
	booking := p.call("get_booking", `"booking_id": %q`, asked.get("hold_id")).is("confirmed")
	p.call("hold_slot", `"host": %q, "service": "massage", "start": "2027-03-05 14:00"`, studio).is("confirmed", "already")
	p.approve(p.call("change_booking", `"booking_id": %q, "start": "17:00"`, booking.get("booking_id")).is("change_waiting_for_user"))
	p.reread(booking).is("confirmed", "2027-03-05T17:00")
	desk := p.w.Engine.Desk(p.w.Host("studio"))
	kept, err := desk.Bookings(t.Context(), model.Filter{})
	p.w.check(err)
	_, err = desk.Propose(t.Context(), kept[0].ID, change.Ask{Start: kept[0].End}, "")
	p.w.check(err)
	p.reread(booking).is("confirmed", "2027-03-05T18:00", "NOT as the user approved it", "began at 17:00")
	p.call("list_bookings", "").says(booking.get("booking_id"))
	p.approve(p.call("cancel_booking", `"booking_id": %q`, booking.get("booking_id")).is("cancel_waiting_for_user"))
	p.reread(booking).is("cancelled")

	p.book(studio, "retreat", "2027-03-06 10:00").is("waiting_for_payment", `"payment_link":"http`)
}

func TestTheTerminalAndTheAssistantShareUSPBookings(t *testing.T) {
	p, studio := atAStudio(t)
	run := func(answers string, command func(*terminal.Terminal) error, want string) {
		t.Helper()
		var out strings.Builder
		if err := command(&terminal.Terminal{Guest: p.Guest, Dir: p.Dir, In: strings.NewReader(answers), Dialogue: &out, Out: &out}); err != nil {
			out.WriteString(err.Error())
		}
		if !strings.Contains(out.String(), want) {
			t.Fatalf("%q is not in:\n%s", want, &out)
		}
	}
	ctx, yes, massage := t.Context(), "yes\n"+passphrase+"\n", terminal.Choice{URL: studio, Choice: guest.Choice{Service: "massage"}}
	run("", func(g *terminal.Terminal) error {
		return g.Find(ctx, terminal.Enquiry{Words: "massage", Registries: []string{p.w.URL("registry")}})
	}, "pencil slots "+studio+" massage")
	run("", func(g *terminal.Terminal) error { return g.Slots(ctx, terminal.Search{Choice: massage, Day: "friday"}) }, "14:00")
	order := terminal.Order{Choice: massage, When: "friday 2pm"}
	book := func(g *terminal.Terminal) error { return g.Book(ctx, order) }
	run("", book, "--email")
	order.Details.Email = "noor@example.org"
	run("no\n", book, "Nothing was booked")
	run(yes, book, "Confirmed: Massage")
	run("", book, "already")
	kept, err := p.Agent.Unsigned(ctx)
	p.w.check(err)
	id := kept[0].ID
	run(yes, func(g *terminal.Terminal) error { return g.Move(ctx, terminal.Move{Booking: id, When: "5pm"}) }, "Confirmed: Massage")
	p.call("get_booking", `"booking_id": %q`, id).is("confirmed", "2027-03-05T17:00")
	run("", func(g *terminal.Terminal) error { return g.Bookings(ctx, studio, false) }, id)
	run(yes, func(g *terminal.Terminal) error { return g.Cancel(ctx, id[len(id)-6:], "") }, "Cancelled: Massage")
}
