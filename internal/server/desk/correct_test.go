package desk_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (p *shop) correct(id string, in deskapi.Correction) (deskapi.Booking, error) {
	return p.api.Act(p.t.Context(), id, "correct", in)
}

func email(address string) deskapi.ContactChange { return deskapi.ContactChange{Email: &address} }

var privateLink = regexp.MustCompile(`http\S+/booking/\S+`)

// withMailbox turns mail on. Its function delivers what is queued, and gives the one message that must be.
func (p *shop) withMailbox() (*mailtest.Server, func(to string) string) {
	server := mailtest.New(p.t, mailtest.Config{})
	check(p.t, p.Mail.Save(p.t.Context(), mail.Settings{Server: server.Address, From: "desk@example.com"}))
	return server, func(to string) string {
		p.t.Helper()
		p.Drain()
		messages := server.Take()
		if len(messages) != 1 || strings.Join(messages[0].To, " ") != to {
			p.t.Fatalf("want one message to %s, got %+v", to, messages)
		}
		return messages[0].Text
	}
}

func TestACorrectedAddressGetsTheBookingAndTheOldLinkDies(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p := newShop(t, s, "salon", salon)
		_, mailTo := p.withMailbox()
		b, _ := p.bookByHand(schcp.Guest{Name: "Kim", Email: "kin@example.com"}, monday(11, 0).AddDate(0, 0, 3))
		old := privateLink.FindString(mailTo("kin@example.com"))
		p.visitor().get(old).says(200, "Kim")

		// This move's mail is still queued when the address is corrected.
		must(p.api.Propose(t.Context(), b.ID, deskapi.Proposal{Start: "12:00"}))
		refused(t, second(p.correct(b.ID, deskapi.Correction{ContactChange: email("kim@example")})), "INVALID")
		b = must(p.correct(b.ID, deskapi.Correction{ContactChange: email("kim@example.com")}))
		wantTold(t, b, true, false, "on its way")
		letter := mailTo("kim@example.com")
		wantSame(t, true, strings.Contains(letter, "is confirmed"))
		s.Restart()
		p.visitor().get(old).says(404)
		p.visitor().get(privateLink.FindString(letter)).says(200, "Kim", "12:00")

		last := b.History[len(b.History)-1]
		wantSame(t, "email by Test", fmt.Sprint(last.Update, " by ", last.By.Label))
		wantSame(t, "kim@example.com", p.client(b.Client.ID).Email)
	})
}

func TestAnAddressGivenLaterReachesAWholeRepeat(t *testing.T) {
	p := newShop(t, sitetest.New(t), "salon", strings.Replace(salon, "retention: P30D", "retention: P30D, reminder: 2h", 1))
	server, mailTo := p.withMailbox()
	b := must(p.api.Book(t.Context(), deskapi.NewBooking{Service: "cut", Start: "14:00", Guest: schcp.Guest{Name: "Kim"}, Repeat: &deskapi.Repeat{Times: 3}}))
	owner, page := p.owner(), p.origin+"/desk/bookings/"+b.Series[1]+"/correct"
	owner.post(page, "do", "correct", "name", "Kim Lee", "email", "kim@", "notes", "Short").says(400, "not an e-mail address", "Kim Lee", "Short")
	owner.post(page, "do", "correct", "name", "Kim Lee", "email", "kim@example.com", "notes", "Short").says(200, "An e-mail is on its way", "E-mail address corrected", "at the desk")
	wantSame(t, 3, len(privateLink.FindAllString(mailTo("kim@example.com"), -1)))
	first := must(p.api.Booking(t.Context(), b.ID))
	wantSame(t, "Kim Lee, with no notes", first.Guest.Name+", with no notes"+first.Notes)
	wantSame(t, 3, p.client(first.Client.ID).Upcoming)

	owner.post(page, "do", "correct", "notes", "Shorter").says(200, "No e-mail is sent", "Shorter")
	p.Drain()
	wantSame(t, 0, len(server.Take()))
	p.Pass(3 * time.Hour)
	wantSame(t, true, strings.Contains(mailTo("kim@example.com"), "reminder"))
}

func TestACorrectedBookingGoesToTheClientItMatches(t *testing.T) {
	p := newSalon(t)
	hers := p.bookFor(maria, "tue 10:00")
	mistyped := p.bookFor(schcp.Guest{Name: "Marai O’Neil", Phone: maria.Phone}, "tue 11:00")
	b := must(p.correct(mistyped.ID, deskapi.Correction{ContactChange: deskapi.ContactChange{Name: &maria.Name}, AlsoClient: true}))
	wantSame(t, hers.Client.ID, b.Client.ID)
	wantSame(t, maria.Name, p.clientNames(""))
}

func TestACorrectionLeavesWhatWasSigned(t *testing.T) {
	p, ctx := newSalon(t), t.Context()
	sam := p.guest("Sma")
	made := sam.book(p.origin, schcp.HoldRequest{Service: "class", Start: monday(12, 0)}, schcp.ConfirmRequest{Notes: "As sent"})
	refused(t, second(p.correct(made.ID, deskapi.Correction{PartySize: 2})), "CONFLICT")
	must(p.correct(made.ID, deskapi.Correction{ContactChange: deskapi.ContactChange{Name: new("Samm")}}))
	b := must(p.correct(made.ID, deskapi.Correction{ContactChange: deskapi.ContactChange{Name: new("Sam")}, Notes: new("Corrected")}))
	wantSame(t, "Sam: Corrected", b.Guest.Name+": "+b.Notes)
	wantSame(t, model.Given{Contact: schcp.Guest{Name: "Sma"}, Notes: "As sent"}, *b.Signed)
	wantSame(t, "Sam", p.client(b.Client.ID).Name)
	// The agent checks the booking against its receipt as it reads it.
	seen := must(sam.at(p.origin).Booking(ctx, made.ID))
	wantSame(t, "Sma: As sent", seen.Guest.Name+": "+seen.Notes)
}

const bistro = `
name: Bistro
timezone: Europe/Berlin
currency: EUR
hours: {mon-sat: ["09:00-22:00"]}
policies: {retention: P30D}
resources:
  - {id: two, name: Window, type: room, capacity: 2}
  - {id: six, name: Corner, type: room, capacity: 6}
  - {id: kitchen, name: Kitchen, type: room}
services:
  - {id: dinner, name: Dinner, duration: 1h, party_size: 6, needs: [{any_of: [two, six]}]}
  - {id: tasting, name: Tasting, duration: 1h, seats: 5, price: {amount: 20, per_person: true}, needs: [{any_of: [kitchen]}]}
`

func TestALargerPartyMustFit(t *testing.T) {
	p, ctx := newShop(t, sitetest.New(t), "bistro", bistro), t.Context()
	_, mailTo := p.withMailbox()
	book := func(service, at string, party int, guest schcp.Guest) deskapi.Booking {
		return must(p.api.Book(ctx, deskapi.NewBooking{Service: service, Resource: at, Start: "19:00", PartySize: party, Guest: guest}))
	}
	couple, four := book("dinner", "two", 2, maria), book("dinner", "six", 4, schcp.Guest{Name: "Lee"})
	mailTo(maria.Email)
	refused(t, second(p.correct(couple.ID, deskapi.Correction{PartySize: 3})), "SLOT_UNAVAILABLE")
	refused(t, second(p.correct(four.ID, deskapi.Correction{PartySize: 7})), "INVALID")
	must(p.api.Cancel(ctx, four.ID, deskapi.Words{}))
	wantSame(t, "Corner", must(p.correct(couple.ID, deskapi.Correction{PartySize: 3})).Resources[0].Name)
	wantSame(t, true, strings.Contains(mailTo(maria.Email), "has changed"))
	book("dinner", "two", 2, schcp.Guest{Name: "Noor"})

	seat := book("tasting", "", 2, schcp.Guest{Name: "Kim"})
	book("tasting", "", 2, schcp.Guest{Name: "Sam"})
	_, call := p.assistant()
	call("correct_booking", fmt.Sprintf(`{"booking_id": %q, "party_size": 4}`, seat.ID), "ERROR")
	call("correct_booking", fmt.Sprintf(`{"booking_id": %q, "party_size": 3}`, seat.ID), "accept_difference", "60")
	owner, page := p.owner(), p.origin+"/desk/bookings/"+seat.ID+"/correct"
	owner.post(page, "do", "correct", "party_size", "3", "agreed", "4").says(409, "€60 instead of €40", "Go ahead")
	owner.post(page, "do", "correct", "party_size", "3", "agreed", "3").says(200, "Tasting for 3", "€60", "Nobody has told the guest")
	refused(t, second(p.api.Book(ctx, deskapi.NewBooking{Service: "tasting", Start: "19:00", Guest: maria})), "SLOT_UNAVAILABLE")
}
