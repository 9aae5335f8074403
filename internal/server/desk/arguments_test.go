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

func TestARangeEndsOnTheDayThatWasNamed(t *testing.T) {
	p, ctx := newSalon(t), t.Context()
	for _, c := range []struct {
		start, end deskapi.Time
		want       string
	}{
		{"tomorrow", "tomorrow", "Tue 2 00:00 to Wed 3 00:00"},
		{"tomorrow 2pm", "tomorrow 4pm", "Tue 2 14:00 to Tue 2 16:00"},
		{"now", "tomorrow", "Mon 1 09:00 to Wed 3 00:00"},
		{"next fri", "next fri", "Fri 5 00:00 to Sat 6 00:00"},
		{"fri", "next fri", "Fri 5 00:00 to Sat 13 00:00"},
		{"fri", "mon", "Fri 5 00:00 to Tue 9 00:00"},
		{"fri 2pm", "4pm", "Fri 5 14:00 to Fri 5 16:00"},
		{"2027-03-05T14:00:00.000", "2027-03-05T15:00:00.250Z", "Fri 5 14:00 to Fri 5 16:00"},
		{"fri 2pm", "fri 1pm", "end must not be before start"},
		{"fri", "tomorrow", "end must not be before start"},
		{"tomorrow", "today", "end must not be before start"},
		{"fri 2pm", "", "needs its end"},
	} {
		off, err := p.api.Block(ctx, deskapi.NewTimeOff{Start: c.start, End: c.end})
		got := off.Start.Format("Mon 2 15:04") + " to " + off.End.Format("Mon 2 15:04")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q to %q gives %s, want %s", c.start, c.end, got, c.want)
		}
	}
}

func TestEveryToolReadsTomorrowAsOneDay(t *testing.T) {
	p := newSalon(t)
	p.writeDown("Tuesday's guest", "cut", "", monday(24+10, 0))
	p.writeDown("Wednesday's guest", "cut", "", monday(48+10, 0))
	_, call := p.assistant()
	for tool, arguments := range map[string]string{
		"find_free_times": `{"service":"class","from":"tomorrow","to":"tomorrow"}`,
		"agenda":          `{"day":"tomorrow","last_day":"tomorrow"}`,
	} {
		if said := call(tool, arguments, "Tuesday"); strings.Contains(said, "Wednesday's guest") || strings.Contains(said, "2027-03-03T") {
			t.Errorf("%s runs into Wednesday: %s", tool, said)
		}
	}
	call("agenda", `{"day":"yesterday"}`, `"covers":"Sunday`)
	call("agenda", `{"day":"fri","last_day":"tomorrow"}`, "ERROR", "last_day must not be before day")
	call("block_time", `{"request_id":"a","start":"tomorrow","end":"tomorrow"}`, "Tuesday's guest")
	call("find_free_times", `{"service":"class","from":"wed","to":"wed"}`, "2027-03-03T09:00")
}

func TestAWalkInStartsNow(t *testing.T) {
	p, ctx := newSalon(t), t.Context()
	early := p.writeDown("Early", "cut", "cleo", monday(14, 0))
	p.Clock.Advance(7*time.Minute + 23456*time.Millisecond)
	_, call := p.assistant()
	call("book_for_guest", `{"request_id":"a","service":"shoot","start":"now","guest":{"name":"Noor"}}`, `"status":"confirmed"`, "09:07")
	call("counter", `{"booking_id":"`+early.ID+`","start":"now"}`, `"status":"confirmed"`, "09:07")

	// The next guest can have the room in the very second in which the last one left.
	p.Clock.Advance(time.Hour)
	shoot := must(p.api.Bookings(ctx, deskapi.Query{Search: "Noor"})).Bookings[0]
	call("end_booking", `{"booking_id":"`+shoot.ID+`"}`, `"status":"completed"`)
	call("book_for_guest", `{"request_id":"b","service":"class","start":"now","guest":{"name":"Kim"}}`, "ERROR", "nearest free starts")
	must(p.api.Book(ctx, deskapi.NewBooking{Service: "shoot", Start: "now", Guest: schcp.Guest{Name: "Kim"}}))
}

func TestATimeAloneMovesABookingWithinItsDay(t *testing.T) {
	p := newSalon(t)
	friday := p.writeDown("Noor", "cut", "ana", monday(4*24+10, 0))
	_, call := p.assistant()
	call("counter", `{"booking_id":"`+friday.ID+`","start":"3pm"}`, `"when":"Friday`, "15:00")
}

func TestWrongArgumentsAreNamedInJSONsWords(t *testing.T) {
	p := newSalon(t)
	_, call := p.assistant()
	program := p.visitor()
	program.header.Set("Authorization", "Bearer "+p.api.Token)
	for body, want := range map[string]string{
		`{"party_size":"two"}`:    `"party_size" must be a whole number`,
		`{"party_size":1.5}`:      `"party_size" must be a whole number`,
		`{"guest":"Noor"}`:        `"guest" must be an object`,
		`{"guest":{"phone":416}}`: `"guest.phone" must be a string`,
		`{"start":1400}`:          `"start" must be a string`,
		`{"outside_hours":"yes"}`: `"outside_hours" must be true or false`,
		`{"guest":{"tel":"416"}}`: `"guest.tel" is not known; the members there are: name, email, phone`,
		`{"when":"fri"}`:          `service, start, end, resource,`,
	} {
		call("book_for_guest", body, "ERROR", want)
		program.send("POST", p.origin+deskapi.Prefix+"/bookings", body).says(400, strings.ReplaceAll(want, `"`, `\"`)).hides("Go ", "json:")
	}
	for body, want := range map[string]string{
		`[]`: "the request must be an object", `{"start":`: "ends too soon", `{start: 1}`: "not valid at byte 1", `{"end":"a","end":"b"}`: "is given twice",
	} {
		program.send("POST", p.origin+deskapi.Prefix+"/bookings", body).says(400, want)
	}
}

func TestAToolSaysWhenNobodyHasToldTheGuest(t *testing.T) {
	p, ctx, smtp := newSalon(t), t.Context(), mailtest.New(t, mailtest.Config{})
	check(t, p.Mail.Save(ctx, mail.Settings{Server: smtp.Address, From: "desk@example.com"}))
	_, call := p.assistant()
	for i, c := range []struct {
		guest schcp.Guest
		want  []string
	}{
		{schcp.Guest{Name: "Noor", Phone: "+49 30 9876543"}, []string{`"guest_told":false`, "Nobody has told the guest", "+49 30 9876543"}},
		{schcp.Guest{Name: "Kim", Email: "kim@example.com"}, []string{`"guest_told":true`, "An e-mail is on its way", "Done"}},
	} {
		id := must(p.api.Book(ctx, deskapi.NewBooking{Service: "cut", Start: deskapi.At(monday(10+i, 0)), Guest: c.guest})).ID
		moved := call("counter", `{"booking_id":"`+id+`","start":"tue 8pm","outside_hours":true}`, append(c.want, "outside the hours")...)
		cancelled := call("cancel_booking", `{"booking_id":"`+id+`"}`, c.want...)
		if c.guest.Email == "" && strings.Contains(moved+cancelled, "Done") {
			t.Errorf("nobody was told, but the answers are %s and %s", moved, cancelled)
		}
	}
	call("book_for_guest", `{"request_id":"a","service":"cut","start":"wed 9am","guest":{"name":"Pat","email":"pat@gmail,com"}}`, "ERROR", "e-mail")
	call("book_for_guest", `{"request_id":"b","service":"cut","start":"wed 9am","guest":{"name":"דנה\u200f","phone":"\u202a030 9876543\u202c"}}`, `"phone":"030 9876543"`, `"guest_told":false`)
}
