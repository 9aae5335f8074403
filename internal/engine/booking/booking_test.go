package booking_test

import (
	"slices"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/ruletest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const shop = `
policies: {retention: P30D}
checkout: {url: "https://pay.example/", verify_url: "https://pay.example/verify"}
resources: [{id: ana, name: Ana, type: staff, hours: {daily: 09:00-15:00}}]
services:
  - {id: cut, duration: 1h, step: 1h, price: "50.00"}
  - {id: repair, duration: open, set_aside: 3h, buffer_after: 30m}
  - {id: checkup, duration: 1h, policies: {reconfirm: {opens: 48h, deadline: 24h}}}
  - {id: prepaid, duration: 1h, price: "50.00", payment: prepaid}
  - {id: deposit, duration: 1h, price: "50.00", deposit: 20%}
  - {id: consult, duration: 1h, policies: {confirmation: host_approval}}
  - {id: visit, duration: 1h, place: guest, service_area: {country: CA, postal_codes: [M5V]}}
  - {id: walk, duration: 1h, place: elsewhere}
  - {id: private, duration: 1h, policies: {access: contacts}}
  - {id: signed, duration: 1h, policies: {closed_mandate: always}}
  - {id: followup, duration: 1h, policies: {eligibility: returning}}
  - {id: dinner, duration: 1h, party_size: 6, price: {amount: "10.00", per: person}}
`

var (
	now, at = ruletest.Now, ruletest.At
	friday  = at(4, 10)
	kim     = schcp.ParticipantRequest{Name: "Kim", Principal: "kim", Required: true}
	lee     = schcp.ParticipantRequest{Name: "Lee", Principal: "lee", Required: true}
)

// inStatus returns a booking for Friday. A tentative one waits for Kim and Lee.
func inStatus(t *testing.T, board booking.Board, status schcp.Status) *model.Booking {
	t.Helper()
	b := ruletest.Pending(t, board, model.DoorSchCP, booking.Ask{Service: "cut", Start: friday})
	if status != schcp.StatusPendingHost {
		booking.Accept(b, booking.Yes(schcp.ByHost, now))
	}
	if status == schcp.StatusTentative {
		must.OK(t, booking.Invite(b, []schcp.ParticipantRequest{kim, lee}, board.Def.Policies, now))
	}
	must.OK(t, booking.Open(b, now))
	switch status {
	case schcp.StatusCancelled:
		must.OK(t, booking.Cancel(b, schcp.SideGuest, schcp.CancelRequest{}, now))
	case schcp.StatusCompleted, schcp.StatusNoShow:
		must.OK(t, booking.Attend(b, status == schcp.StatusCompleted, friday))
	}
	ruletest.Equal(t, "the first status", b.Status, status)
	return b
}

func TestStatusChanges(t *testing.T) {
	board := ruletest.Board(t, shop)
	type action func(*model.Booking) error
	approve := func(b *model.Booking) error {
		booking.Accept(b, booking.Yes(schcp.ByHost, now))
		booking.UpdateStatus(b, now)
		return nil
	}
	decline := func(b *model.Booking) error { return booking.Decline(b, board.Def, "", now) }
	cancel := func(by schcp.Side, when time.Time) action {
		return func(b *model.Booking) error { return booking.Cancel(b, by, schcp.CancelRequest{}, when) }
	}
	wait := func(d time.Duration) action {
		return func(b *model.Booking) error {
			booking.Lapse(b, now.Add(d))
			return nil
		}
	}
	attend := func(came bool, when time.Time) action {
		return func(b *model.Booking) error { return booking.Attend(b, came, when) }
	}
	answer := func(accept bool, principals ...string) action {
		return func(b *model.Booking) error {
			for _, principal := range principals {
				if err := booking.AnswerAsParticipant(b, principal, schcp.ParticipantAnswer{Accept: accept}, now); err != nil {
					return err
				}
			}
			return nil
		}
	}
	const pending, tentative, confirmed = schcp.StatusPendingHost, schcp.StatusTentative, schcp.StatusConfirmed
	const wrongState = schcp.ReasonInvalidState
	for name, c := range map[string]struct {
		from, to schcp.Status
		do       action
		// ended is the reason that the booking keeps, and refused is the call's.
		ended, refused schcp.Reason
		sequenceRises  bool
	}{
		"the host says yes":                 {from: pending, do: approve, to: confirmed},
		"the host says no":                  {from: pending, do: decline, to: schcp.StatusDeclined, ended: schcp.ReasonHostDeclined, sequenceRises: true},
		"the host takes back a yes":         {from: tentative, do: decline, to: schcp.StatusDeclined, ended: schcp.ReasonHostDeclined, sequenceRises: true},
		"a no after confirming":             {from: confirmed, do: decline, to: confirmed, refused: wrongState},
		"just before the host's deadline":   {from: pending, do: wait(48*time.Hour - time.Second), to: pending},
		"at the host's deadline":            {from: pending, do: wait(48 * time.Hour), to: schcp.StatusExpired, ended: schcp.ReasonHostTimeout, sequenceRises: true},
		"at the participants' deadline":     {from: tentative, do: wait(24 * time.Hour), to: schcp.StatusExpired, ended: schcp.ReasonParticipantsTimeout, sequenceRises: true},
		"attendance is never inferred":      {from: confirmed, do: wait(240 * time.Hour), to: confirmed},
		"one participant accepts twice":     {from: tentative, do: answer(true, "kim", "kim"), to: tentative},
		"the last participant accepts":      {from: tentative, do: answer(true, "kim", "lee"), to: confirmed},
		"a participant says no":             {from: tentative, do: answer(false, "lee"), to: schcp.StatusDeclined, ended: schcp.ReasonParticipantDeclined, sequenceRises: true},
		"the guest cancels a request":       {from: pending, do: cancel(schcp.SideGuest, now), to: schcp.StatusCancelled, ended: schcp.ReasonGuestCancelled, sequenceRises: true},
		"the guest cancels after the start": {from: confirmed, do: cancel(schcp.SideGuest, at(4, 10.5)), to: schcp.StatusCancelled, ended: schcp.ReasonGuestCancelled, sequenceRises: true},
		"the host cancels":                  {from: confirmed, do: cancel(schcp.SideHost, now), to: schcp.StatusCancelled, ended: schcp.ReasonHostCancelled, sequenceRises: true},
		"cancelling again changes nothing":  {from: schcp.StatusCancelled, do: cancel(schcp.SideHost, now), to: schcp.StatusCancelled, ended: schcp.ReasonGuestCancelled},
		"cancelling what was completed":     {from: schcp.StatusCompleted, do: cancel(schcp.SideGuest, friday), to: schcp.StatusCompleted, refused: wrongState},
		"attendance before the start":       {from: confirmed, do: attend(true, friday.Add(-time.Second)), to: confirmed, refused: wrongState},
		"attendance of a request":           {from: pending, do: attend(true, friday), to: pending, refused: wrongState},
		"a no-show":                         {from: confirmed, do: attend(false, friday), to: schcp.StatusNoShow, sequenceRises: true},
		"the host corrects a no-show":       {from: schcp.StatusNoShow, do: attend(true, friday), to: schcp.StatusCompleted, sequenceRises: true},
		"the same attendance again":         {from: schcp.StatusCompleted, do: attend(true, friday), to: schcp.StatusCompleted},
	} {
		t.Run(name, func(t *testing.T) {
			b := inStatus(t, board, c.from)
			sequence := b.Sequence
			if c.sequenceRises {
				sequence++
			}
			ruletest.Refused(t, c.do(b), c.refused)
			ruletest.Equal(t, "the status", b.Status, c.to)
			ruletest.Equal(t, "the sequence", b.Sequence, sequence)
			var ended schcp.Reason
			if b.Refusal != nil {
				ended = b.Refusal.Reason
			}
			ruletest.Equal(t, "why it ended", ended, c.ended)
			// A no-show's time stays free after a correction, since someone else may have it.
			takesTime := c.to.Live() || c.to == schcp.StatusCompleted && c.from != schcp.StatusNoShow
			ruletest.Equal(t, "whether it takes time", len(b.Claim().Uses) > 0, takesTime)
		})
	}
}

func TestTheHostsDeadlineIsNoLaterThanTheStart(t *testing.T) {
	b := ruletest.Pending(t, ruletest.Board(t, shop), model.DoorSchCP, booking.Ask{Service: "cut", Start: at(0, 10)})
	ruletest.Equal(t, "the deadline", b.AnswerBy, at(0, 10))
	ruletest.Refused(t, booking.Open(b, at(0, 10)), schcp.ReasonTooSoon)
	booking.Lapse(b, at(3, 0))
	ruletest.Equal(t, "when it closed", b.Closed, at(0, 10))
}

func TestEndingAnOpenBooking(t *testing.T) {
	board := ruletest.Board(t, shop)
	for name, c := range map[string]struct {
		service             string
		when, end, freeFrom time.Time
		refused             schcp.Reason
	}{
		"early, it keeps only its buffer": {service: "repair", when: at(4, 11), end: at(4, 11), freeFrom: at(4, 11.5)},
		"late, it takes no more time":     {service: "repair", when: at(4, 15), end: at(4, 15), freeFrom: at(4, 13.5)},
		"before the start":                {service: "repair", when: at(4, 9), refused: schcp.ReasonInvalidState},
		"one that has an end":             {service: "cut", when: at(4, 10.5), refused: schcp.ReasonInvalidState},
	} {
		t.Run(name, func(t *testing.T) {
			b := ruletest.Confirmed(t, board, model.DoorSchCP, booking.Ask{Service: c.service, Start: friday})
			ruletest.Refused(t, booking.End(b, c.when), c.refused)
			if c.refused == "" {
				ruletest.Equal(t, "the status", b.Status, schcp.StatusCompleted)
				ruletest.Equal(t, "the slot", b.Slot(), schcp.Slot{Start: friday, End: c.end})
				ruletest.Equal(t, "the end of its taken time", b.Claim().Uses[0].Span.End.Time().UTC(), c.freeFrom)
			}
		})
	}
}

func TestReconfirming(t *testing.T) {
	opens, deadline := at(2, 10), at(3, 10)
	for name, c := range map[string]struct {
		door            model.Door
		mailOn, mailed  bool
		booked, answers time.Time
		refused         schcp.Reason
		want            schcp.Status
	}{
		"when it opens":             {door: model.DoorSchCP, booked: now, answers: opens, want: schcp.StatusConfirmed},
		"too early":                 {door: model.DoorSchCP, booked: now, answers: opens.Add(-time.Second), refused: schcp.ReasonInvalidState, want: schcp.StatusExpired},
		"never":                     {door: model.DoorSchCP, booked: now, want: schcp.StatusExpired},
		"booked inside the window":  {door: model.DoorSchCP, booked: opens, want: schcp.StatusConfirmed},
		"USP cannot ask":            {door: model.DoorUSP, mailOn: true, booked: now, want: schcp.StatusConfirmed},
		"the page, after its mail":  {door: model.DoorPage, mailOn: true, mailed: true, booked: now, want: schcp.StatusExpired},
		"the page, if no mail left": {door: model.DoorPage, mailOn: true, booked: now, want: schcp.StatusConfirmed},
	} {
		t.Run(name, func(t *testing.T) {
			board := ruletest.Board(t, shop)
			board.Now, board.MailOn = c.booked, c.mailOn
			b := ruletest.Confirmed(t, board, c.door, booking.Ask{Service: "checkup", Start: friday})
			b.ReconfirmMailed = c.mailed
			if !c.answers.IsZero() {
				ruletest.Refused(t, booking.Reconfirm(b, time.UTC, c.answers), c.refused)
			}
			booking.Lapse(b, deadline)
			ruletest.Equal(t, "the status at the deadline", b.Status, c.want)
		})
	}
}

func TestEachReminderIsSentOnce(t *testing.T) {
	b := ruletest.Confirmed(t, ruletest.Board(t, shop), model.DoorSchCP, booking.Ask{Service: "checkup", Start: friday})
	b.TakeEvents()
	for _, c := range []struct {
		when time.Time
		want []model.EventType
	}{
		{at(2, 9), nil},
		{at(2, 10), []model.EventType{schcp.EventReconfirmRequested}},
		{at(2, 11), nil},
		{at(3, 10), []model.EventType{model.EventReminder}},
		{at(3, 11), nil},
	} {
		booking.Remind(b, host.Policies{}, c.when)
		if got := b.TakeEvents(); !slices.Equal(got, c.want) {
			t.Errorf("at %v it sent %v, want %v", c.when, got, c.want)
		}
	}
}

func TestWhoMayBeAParticipant(t *testing.T) {
	board := ruletest.Board(t, shop)
	for name, c := range map[string]struct {
		people  []schcp.ParticipantRequest
		refused schcp.Reason
	}{
		"two children without keys": {[]schcp.ParticipantRequest{{Name: "A"}, {Name: "B"}}, ""},
		"required without a key":    {[]schcp.ParticipantRequest{{Name: "A", Required: true}}, schcp.ReasonMalformed},
		"the guest":                 {[]schcp.ParticipantRequest{{Name: "Sam", Principal: "sam"}}, schcp.ReasonMalformed},
		"named twice":               {[]schcp.ParticipantRequest{kim, kim}, schcp.ReasonMalformed},
	} {
		t.Run(name, func(t *testing.T) {
			ruletest.Refused(t, booking.Invite(inStatus(t, board, schcp.StatusPendingHost), c.people, board.Def.Policies, now), c.refused)
		})
	}
}

func TestAParticipantSeesNothingOfTheOthers(t *testing.T) {
	b := inStatus(t, ruletest.Board(t, shop), schcp.StatusTentative)
	b.Notes, b.Receipt = "private", "signed"
	must.OK(t, booking.Cancel(b, schcp.SideGuest, schcp.CancelRequest{Message: "I am ill"}, now))
	view := booking.ForParticipant(b, "lee")
	ruletest.Equal(t, "what is private", view.Guest+view.Contact.Name+view.Notes+view.Receipt+view.Refusal.Message, "")
	ruletest.Equal(t, "the reason", view.Refusal.Reason, schcp.ReasonGuestCancelled)
	ruletest.Equal(t, "the guest's own message", b.Refusal.Message, "I am ill")
	if len(view.Participants) != 1 || view.Participants[0].Name != "Lee" {
		t.Errorf("Lee sees %v", view.Participants)
	}
}

func TestHolds(t *testing.T) {
	deal := ruletest.Deal(t, ruletest.Board(t, shop), model.DoorSchCP, booking.Ask{Service: "cut", Start: friday})
	expires := now.Add(10 * time.Minute)
	for name, c := range map[string]struct {
		do           func(*model.Hold)
		use, release schcp.Reason
		want         schcp.HoldStatus
	}{
		"in its last second": {func(h *model.Hold) { booking.LapseHold(h, expires.Add(-time.Second)) }, "", "", schcp.HoldReleased},
		"at its end":         {func(h *model.Hold) { booking.LapseHold(h, expires) }, schcp.ReasonHoldExpired, "", schcp.HoldExpired},
		"booked":             {func(h *model.Hold) { booking.MarkBooked(h, "bkg_1", now) }, schcp.ReasonHoldExpired, schcp.ReasonInvalidState, schcp.HoldBooked},
	} {
		t.Run(name, func(t *testing.T) {
			hold := booking.NewHold(model.Requester{}, deal, now, expires)
			c.do(hold)
			ruletest.Refused(t, booking.CheckUsable(hold, time.UTC), c.use)
			ruletest.Refused(t, booking.Release(hold, now), c.release)
			ruletest.Equal(t, "the status after a release", hold.Status, c.want)
		})
	}
	ruletest.Equal(t, "the end of a long hold", booking.NewHold(model.Requester{}, deal, now, at(9, 0)).Expires, deal.End)
}

func TestOnlyThePagesMailStandsInForAnApproval(t *testing.T) {
	board := ruletest.Board(t, shop)
	for name, c := range map[string]struct {
		door    model.Door
		service string
		want    schcp.Status
	}{
		"the page":                          {model.DoorPage, "cut", schcp.StatusConfirmed},
		"a service that always needs a yes": {model.DoorPage, "consult", schcp.StatusPendingHost},
		"USP":                               {model.DoorUSP, "cut", schcp.StatusPendingHost},
	} {
		b := ruletest.Pending(t, board, c.door, booking.Ask{Service: c.service, Start: friday})
		b.Deal = booking.WithAdmission(b.Deal, model.PastAllowance)
		ruletest.Equal(t, name+": the terms", b.Confirmation, schcp.ConfirmationHostApproval)
		booking.ConfirmByMail(board.Def, b, now)
		ruletest.Equal(t, name, b.Status, c.want)
	}
}
