package desk_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (p *shop) turnMailOn() {
	check(p.t, p.Mail.Save(p.t.Context(), mail.Settings{Server: mailtest.New(p.t, mailtest.Config{}).Address, From: "desk@example.com"}))
}

func wantTold(t *testing.T, b deskapi.Booking, byMail, byAgent bool, words string) {
	t.Helper()
	if b.Told == nil || b.Told.Mail != byMail || b.Told.Agent != byAgent || !strings.Contains(b.Told.Text, words) {
		t.Errorf("told is %+v, want mail %v, agent %v and %q", b.Told, byMail, byAgent, words)
	}
}

func TestAChangeSaysWhetherTheGuestWasTold(t *testing.T) {
	p, ctx := newSalon(t), t.Context()
	book := func(guest schcp.Guest, start deskapi.Time) deskapi.Booking {
		return must(p.api.Book(ctx, deskapi.NewBooking{Service: "cut", Start: start, Guest: guest}))
	}
	kim := book(schcp.Guest{Name: "Kim", Email: "kim@example.com"}, "tue 11am")
	wantTold(t, kim, false, false, "Nobody has told the guest: mail is off.")

	hooked := p.guest("Lee").book(p.origin, schcp.HoldRequest{Service: "colour", Start: monday(13, 0)}, schcp.ConfirmRequest{WebhookURL: p.origin + "/hook"})
	wantTold(t, must(p.api.Approve(ctx, hooked.ID, deskapi.Approval{})), false, true, "assistant")
	polling := p.guest("Sam").book(p.origin, schcp.HoldRequest{Service: "colour", Start: monday(15, 0)}, schcp.ConfirmRequest{})
	wantTold(t, must(p.api.Decline(ctx, polling.ID, deskapi.Words{})), false, false, "only when it next looks")

	p.turnMailOn()
	wantTold(t, must(p.api.Propose(ctx, kim.ID, deskapi.Proposal{Start: "wed 11am"})), true, false, "An e-mail is on its way")
	wantTold(t, must(p.api.Cancel(ctx, kim.ID, deskapi.Words{})), true, false, "An e-mail is on its way")
	noor := book(schcp.Guest{Name: "Noor", Phone: "+49 30 5550100"}, "tue 2pm")
	wantTold(t, must(p.api.Propose(ctx, noor.ID, deskapi.Proposal{Start: "wed 2pm"})), false, false, "they gave no e-mail address")
	if read := must(p.api.Booking(ctx, noor.ID)); read.Told != nil {
		t.Errorf("a read, which changes nothing, says %+v", read.Told)
	}
}

func warningsOf(b deskapi.Booking) string {
	var all []string
	for _, w := range b.Warnings {
		all = append(all, string(w.Code)+": "+w.Text)
	}
	return strings.Join(all, "\n")
}

func wantWarnings(t *testing.T, b deskapi.Booking, want string) {
	t.Helper()
	if got := warningsOf(b); got != want {
		t.Errorf("the warnings are %q, want %q", got, want)
	}
}

func TestARequestUnderTimeOffIsWarnedOfBeforeAndAfterTheYes(t *testing.T) {
	p, ctx := newSalon(t), t.Context()
	asked := p.guest("Sam").book(p.origin, schcp.HoldRequest{Service: "colour", Resource: "ana", Start: monday(13, 0)}, schcp.ConfirmRequest{})
	must(p.api.Block(ctx, deskapi.NewTimeOff{Start: "today", Resources: []string{"ben"}}))
	wantWarnings(t, must(p.api.Waiting(ctx))[0], "")

	must(p.api.Block(ctx, deskapi.NewTimeOff{Start: "today 14:00", End: "15:00", Resources: []string{"ana"}}))
	const warning = "time_off: Time off or an outside event lies on this time for Ana."
	wantWarnings(t, must(p.api.Waiting(ctx))[0], warning)
	wantWarnings(t, must(p.api.Approve(ctx, asked.ID, deskapi.Approval{})), warning)
	// The time on offer is the one in question.
	wantWarnings(t, must(p.api.Propose(ctx, asked.ID, deskapi.Proposal{Start: "tue 13:00"})), "")
}

func TestAWalkInGoesToWhoeverIsAtWork(t *testing.T) {
	p, ctx := newSalon(t), t.Context()
	saturday := func(hour, minute int) time.Time { return monday(hour, minute).AddDate(0, 0, 5) }
	// Ben, who does not work on Saturdays, is now the least booked.
	p.writeDown("Ida", "cut", "ana", saturday(9, 0))
	p.writeDown("Eva", "cut", "cleo", saturday(9, 0))
	p.writeDown("Lou", "cut", "cleo", saturday(10, 0))
	for _, c := range []struct {
		start         time.Time
		with, warning string
	}{
		{saturday(11, 7), "ana", ""},
		{saturday(11, 7), "cleo", ""},
		{saturday(11, 7), "ben", "outside_hours: This time is outside the hours of Ben."},
		{saturday(16, 40), "ana", "outside_hours: This time is outside the hours of Ana."},
		{saturday(18, 0), "ana", "outside_hours: This time is outside the hours of Ana."},
	} {
		b := must(p.api.Book(ctx, deskapi.NewBooking{Service: "cut", Start: deskapi.At(c.start), OutsideHours: true, Guest: schcp.Guest{Name: "A walk-in"}}))
		if b.Resources[0].ID != c.with {
			t.Errorf("the walk-in at %s went to %s, want %s", c.start, b.Resources[0].ID, c.with)
		}
		wantWarnings(t, b, c.warning)
	}
}

func TestAMistypedAddressIsTakenButNotCountedOn(t *testing.T) {
	p := newSalon(t)
	p.turnMailOn()
	b := must(p.api.Book(t.Context(), deskapi.NewBooking{Service: "cut", Start: "tue 11am", Guest: schcp.Guest{Name: "Maria", Email: "maria@gmail"}}))
	wantTold(t, b, false, false, "looks mistyped")
}

func TestARequestForARemovedStylistIsWarnedOf(t *testing.T) {
	p := newSalon(t)
	asked := p.guest("Sam").book(p.origin, schcp.HoldRequest{Service: "colour", Resource: "ben", Start: monday(13, 0)}, schcp.ConfirmRequest{})
	p.removeBen()
	const warning = "Ben has been removed, but still has this booking. Move it to give it to another."
	p.owner().get(p.origin+"/desk/waiting").says(200, "Ben (removed)", warning)
	wantWarnings(t, must(p.api.Approve(t.Context(), asked.ID, deskapi.Approval{})), "resource_removed: "+warning)
}

func TestThePageAsksBeforeAWalkInGoesToSomeoneWhoIsOff(t *testing.T) {
	p := newSalon(t)
	// Ben starts at 10:00.
	p.writeDown("Ida", "cut", "ana", monday(9, 0))
	p.writeDown("Eva", "cut", "cleo", monday(9, 0))
	owner, form := p.owner(), []string{"do", "book", "service", "cut", "start", "now", "name", "Lou"}
	owner.post(p.origin+"/desk/new", form...).says(409, "it would go to Ben", `name="off_duty"`)
	p.has(2, 0)
	owner.post(p.origin+"/desk/new", append(form, "off_duty", "yes")...).says(200, "Booked.", "outside the hours of Ben")
}

func TestTheHistoryTellsOfPayment(t *testing.T) {
	p := newSalon(t)
	b, owner := p.writeDown("Ida", "cut", "ana", monday(11, 0)), p.owner()
	page := p.origin + "/desk/bookings/" + b.ID
	owner.post(page, "do", "paid", "id", b.ID)
	owner.post(page, "do", "unpaid", "id", b.ID).says(200, ">Paid<", "Marked as unpaid").hides("Updated")
}
