package page_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// colour links to a time that Juniper must approve: 09:00 on Thursday.
const colour = "/book/colour?start=2027-03-04T09:00"

func thursdayAt(hour int) time.Time { return time.Date(2027, 3, 4, hour+5, 0, 0, 0, time.UTC) }

func (w *world) desk() *engine.Desk { return w.Engine.Desk(w.Host("salon")) }

// offer has the host offer an hour of Thursday for its one booking.
func (w *world) offer(hour int, message string) *model.Booking {
	w.t.Helper()
	b, err := w.desk().Propose(w.t.Context(), w.has(0, 1)[0].ID, change.Ask{Start: thursdayAt(hour)}, message)
	must(w.t, err)
	return b
}

func TestAnotherTimeIsAnOfferThatSheAccepts(t *testing.T) {
	w := start(t)
	smtp, asked := w.withMail(), w.person().book(colour, "zoe@example.com")
	if b := w.offer(13, "Ana is out <that> morning"); b.Status != schcp.StatusPendingHost || !b.Start.Equal(thursdayAt(9)) {
		t.Fatalf("before her answer the booking is %s at %v", b.Status, b.Start)
	}
	wantText(t, w.letter(smtp, "zoe@example.com", "Another time proposed: Colour at Juniper & Co., Thu 4 Mar, 13:00").Text,
		"wrote: Ana is out <that> morning", "Accept or decline it", asked.url())
	w.person().open("/book/colour?start=2027-03-04T13:00").lacks("This time is free")

	offered := asked.reload().says(200, "Another time is offered", "wrote: Ana is out <that> morning", "13:00 to 15:00", "What you asked for")
	for range 2 {
		offered.press("Accept this time").says(200, "You are booked", "has moved from Thu 4 Mar, 09:00 to Thu 4 Mar, 13:00")
	}
	wantText(t, w.letter(smtp, "hello@juniper.example", "Booked: Colour for Zoë Ng, Thu, Mar 4, 1:00 p.m.").Text, "Instead of")
	w.person().open(colour).says(200, "This time is free")
}

func TestHerNoGoesToTheHostAndLeavesHerRequest(t *testing.T) {
	w := start(t)
	smtp, asked := w.withMail(), w.person().book(colour, "zoe@example.com")
	w.offer(13, "")
	asked.reload().press("Decline this time", "message", "4111 1111 1111 1111").says(400, "card or bank data", "4111").
		press("Decline this time", "message", "Only mornings").says(200, "Request sent", "You said no to Thursday 4 March 2027 at 13:00").lacks("wrote")
	wantText(t, w.letter(smtp, "hello@juniper.example", "Offer declined").Text, "Message: Only mornings", "Their request waits for your answer")
	w.person().open("/book/colour?start=2027-03-04T13:00").says(200, "This time is free")
}

func TestSheAcceptsOnlyTheOfferThatSheSaw(t *testing.T) {
	w := start(t)
	smtp, asked := w.withMail(), w.person().book(colour, "zoe@example.com")
	w.offer(13, "")
	first := asked.reload()
	w.offer(16, "")
	second := first.press("Accept this time").says(409, "no longer open", "16:00 to 18:00")
	_, err := w.desk().Block(t.Context(), engine.TimeOff{Start: thursdayAt(16), End: thursdayAt(17)})
	must(t, err)
	wantText(t, w.letter(smtp, "zoe@example.com", "Offer withdrawn").Text, "Your request stands")
	second.press("Accept this time").says(409, "no longer open", "Request sent", "09:00 to 11:00")

	w.offer(13, "")
	w.Pass(72 * time.Hour)
	asked.reload().says(200, "This booking is off", "not accepted in time")
}

func TestAnOfferInAnswerToHerMoveLeavesTheBookingUntilSheAccepts(t *testing.T) {
	w := start(t)
	smtp, asked := w.withMail(), w.person().book(colour, "zoe@example.com")
	_, err := w.desk().Approve(t.Context(), w.has(0, 1)[0].ID, engine.Approval{})
	must(t, err)
	asked.open(asked.url()+"/move?start=2027-03-04T13:00").says(200, "your booking stays as it is").press("Agree and move")
	w.offer(15, "Later is better")
	asked.reload().says(200, "Another time is offered", "Later is better", "Your booking, if you decline")
	w.Pass(72 * time.Hour)
	wantText(t, w.letter(smtp, "hello@juniper.example", "Offer lapsed").Text, "stays as it was")
	asked.reload().says(200, "You are booked", "was not moved", "09:00 to 11:00")
}

func TestABuyerWhoAskedOverUSPAnswersAtTheLinkToo(t *testing.T) {
	w := start(t)
	b, err := w.Engine.Guest(w.Host("salon"), engine.Caller{Door: model.DoorUSP, Guest: "usp:platform"}).Confirm(t.Context(), engine.Confirm{
		Ask: &booking.Ask{Service: "colour", Start: thursdayAt(9)}, Details: model.Details{Contact: schcp.Guest{Name: "Zoë"}},
	})
	must(t, err)
	w.offer(13, "")
	w.person().open(pagelink.Booking.Path(w.Host("salon"), b.ID)).press("Accept this time").says(200, "You are booked", "13:00 to 15:00")
}

func TestARequestMovesAtOnceAsItsTermsSay(t *testing.T) {
	w := start(t)
	asked := w.person().book(colour, "zoe@example.com")
	asked.open(asked.url()+"/move?start=2027-03-04T13:00").says(200, "Your request moves at once", "not final until Juniper & Co. says yes").lacks("stays as it is").
		press("Agree and move").says(200, "Request sent", "Your request has moved from Thu 4 Mar, 09:00 to Thu 4 Mar, 13:00")
}

func TestAMovesTermsAreThoseThatTheBookingKeeps(t *testing.T) {
	w := start(t)
	booked := w.person().book(tuesday, "zoe@example.com")
	w.Apply("salon", strings.NewReplacer("amount: 50", "amount: 70", "duration: 45m", "duration: 1h").Replace(salon))
	booked.open(booked.url()+"/move?start=2027-03-02T14:00").says(200, "14:00 to 14:45", "CA$56.50").
		press("Agree and move").says(200, "Your booking has moved from Tue 2 Mar, 10:00 to Tue 2 Mar, 14:00", "14:00 to 14:45", "CA$56.50")
}

func TestACallHasNoStreetAddress(t *testing.T) {
	t.Parallel()
	w := newWorld(t, salon+`  - {id: video, name: Advice, duration: 30m, channel: {type: virtual, provider: Jitsi, instructions: "Join at https://meet.example/juniper"}, needs: [{any_of: [ben]}]}
  - {id: ring, name: Quote, duration: 30m, channel: {type: phone}, policies: {confirmation: host_approval}, needs: [{any_of: [ben]}]}
`, sitetest.Config{})
	smtp := w.withMail()
	booked := w.person().open("/book/video?start=2027-03-02T10:00").press("Continue").lacks("Lakeshore").
		press("Agree and book", "name", "Zoë", "email", "zoe@example.com").says(200, "Online (Jitsi)", "meet.example").lacks("Lakeshore")
	letter := w.letter(smtp, "zoe@example.com", "Confirmed")
	unfolded := strings.NewReplacer("\r\n ", "", "\n ", "").Replace
	for _, file := range []string{unfolded(booked.follow("Add to calendar").body), unfolded(letter.Calendar)} {
		wantText(t, file, "LOCATION:Online (Jitsi)", "Join at https://meet.example/juniper", "URL:"+booked.url(), "booking: "+booked.url())
	}
	w.person().book("/book/ring?start=2027-03-02T11:00", "max@example.com").says(200, "By phone").lacks("Lakeshore")
	for _, b := range w.has(0, 2) {
		if b.Premises != nil {
			t.Errorf("the terms of %s, which every door states, have the address", b.ServiceName)
		}
	}
	if strings.Contains(letter.Text+letter.Calendar, "Lakeshore") {
		t.Errorf("the letter has the address:\n%s", letter.Text)
	}
	for service, want := range map[string]bool{"video": false, "ring": false, "cut": true} {
		if listed := w.person().open("/usp/services/" + service).says(200); strings.Contains(listed.body, "Lakeshore") != want {
			t.Errorf("USP lists %s as %s", service, listed.body)
		}
	}
}

func TestAGuestMustBeReachableAndMayPaste(t *testing.T) {
	w := start(t)
	for button, form := range map[string]*shown{
		"Agree and book": w.person().open(tuesday).press("Continue"), "Join the waitlist": w.person().open(tuesdaysWish),
	} {
		form = form.press(button, "name", "\u200fשרה כהן\u200f", "email", "pat@gmail,com").says(400, "not an e-mail address").
			press(button, "email", "maria@gmail").says(400, "lacks its ending").
			press(button, "email", "", "phone", "call me maybe").says(400, "not a phone number").
			press(button, "phone", "\u202a416-555-0155\u202c").says(200, "You are")
		if button == "Agree and book" {
			wantText(t, form.body, `dir="auto">שרה כהן<`, ">416-555-0155<")
		}
	}
	w.has(0, 1)
}
