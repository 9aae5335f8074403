package change_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/ruletest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const shop = `
policies: {retention: P30D}
resources: [{id: ana, name: Ana, type: staff}, {id: ben, name: Ben, type: staff}]
services:
  - {id: cut, duration: 1h, step: 1h, price: "50.00", needs: [{any_of: [ana, ben], selectable: true}]}
  - {id: lesson, duration: {min: 1h, max: 3h, step: 1h}, price: {amount: "40.00", per: hour}}
  - {id: repair, duration: open, set_aside: 2h}
  - {id: consult, duration: 1h, policies: {confirmation: host_approval}}
`

var (
	now, at = ruletest.Now, ruletest.At
	friday  = at(4, 10)
)

func TestPlan(t *testing.T) {
	edited := strings.NewReplacer("P30D", "P7D", `duration: 1h, step: 1h, price: "50.00"`, `duration: 2h, step: 1h, price: "90.00"`).Replace(shop)
	for name, c := range map[string]struct {
		// The booking is on Friday at 10:00, and by default a cut that went to Ana.
		// Ana is busy from 14:00 to 15:00.
		service, chose, file string
		now                  time.Time
		ask                  change.Ask

		refused  schcp.Reason
		end      time.Time
		cents    int64
		resource string
	}{
		"a later start": {ask: change.Ask{Start: at(4, 12)}, end: at(4, 13), cents: 5000, resource: "ana"},
		"an edited service changes neither length nor price": {file: edited, ask: change.Ask{Start: at(4, 12)}, end: at(4, 13), cents: 5000, resource: "ana"},
		"a longer lesson is priced anew":                     {service: "lesson", ask: change.Ask{End: at(4, 12)}, end: at(4, 12), cents: 8000, resource: "ana"},
		"a lesson that has begun can be extended":            {service: "lesson", now: at(4, 10.5), ask: change.Ask{End: at(4, 12)}, end: at(4, 12), cents: 8000, resource: "ana"},
		"only another stylist":                               {ask: change.Ask{Resource: "ben"}, end: at(4, 11), cents: 5000, resource: "ben"},
		"Ben steps in if nobody was chosen":                  {ask: change.Ask{Start: at(4, 14)}, end: at(4, 15), cents: 5000, resource: "ben"},
		"a chosen stylist is kept":                           {chose: "ana", ask: change.Ask{Start: at(4, 14)}, refused: schcp.ReasonTaken},
		"unless anyone will do":                              {chose: "ana", ask: change.Ask{Start: at(4, 14), Keep: change.KeepNone}, end: at(4, 15), cents: 5000, resource: "ben"},
		"the staff are kept on request":                      {ask: change.Ask{Start: at(4, 14), Keep: change.KeepStaff}, refused: schcp.ReasonTaken},
		"nothing changes":                                    {ask: change.Ask{Start: friday}, refused: schcp.ReasonMalformed},
		"an end for an open booking":                         {service: "repair", ask: change.Ask{End: at(4, 13)}, refused: schcp.ReasonMalformed},
		"another start once it has begun":                    {now: friday, ask: change.Ask{Start: at(4, 12)}, refused: schcp.ReasonInvalidState},
		"once it is over":                                    {service: "lesson", now: at(4, 11), ask: change.Ask{End: at(4, 12)}, refused: schcp.ReasonInvalidState},
		"after closing":                                      {ask: change.Ask{Start: at(4, 18)}, refused: schcp.ReasonClosed},
		"after closing, by the host":                         {ask: change.Ask{Start: at(4, 18), OutsideHours: true}, end: at(4, 19), cents: 5000, resource: "ana"},
	} {
		t.Run(name, func(t *testing.T) {
			board := ruletest.Board(t, shop)
			b := ruletest.Confirmed(t, board, model.DoorSchCP, booking.Ask{Service: cmp.Or(c.service, "cut"), Start: friday, Resource: c.chose})
			other := ruletest.Confirmed(t, board, model.DoorSchCP, booking.Ask{Service: "cut", Start: at(4, 14), Resource: "ana"})
			board = ruletest.With(ruletest.Board(t, cmp.Or(c.file, shop)), b, other)
			board.Now = cmp.Or(c.now, now)
			deal, err := change.Plan(board, b, c.ask)
			ruletest.Refused(t, err, c.refused)
			if err == nil {
				ruletest.Equal(t, "the end", deal.End, c.end)
				ruletest.Equal(t, "the price", deal.Pricing.Total.Minor, c.cents)
				ruletest.Equal(t, "the resource", deal.Resources()[0], c.resource)
				ruletest.Equal(t, "the retention", deal.Retention, b.Retention)
			}
		})
	}
}

// proposal offers Friday at noon, for ten minutes.
func proposal(t *testing.T, board booking.Board, b *model.Booking, by schcp.Side) *model.Proposal {
	t.Helper()
	deal, err := change.Plan(board, b, change.Ask{Start: at(4, 12)})
	must.OK(t, err)
	p := change.New(by, deal, now, change.OfferDeadline(b, deal, board.Def.Policies, now))
	if by == schcp.SideHost {
		p.Answer = booking.Yes(schcp.ByHost, now)
	}
	return p
}

func TestWhatEachStageShows(t *testing.T) {
	board := ruletest.Board(t, shop)
	policies := board.Def.Policies
	type stage func(*testing.T, *model.Booking)
	request := func(t *testing.T, b *model.Booking) {
		must.OK(t, change.Request(b, proposal(t, board, b, schcp.SideGuest), now))
	}
	propose := func(t *testing.T, b *model.Booking) { change.Propose(b, proposal(t, board, b, schcp.SideHost), now) }
	await := func(t *testing.T, b *model.Booking) { must.OK(t, change.AwaitHost(b, b.Proposal, policies, now)) }
	decline := func(_ *testing.T, b *model.Booking) { change.Decline(b, "", now) }
	withdraw := func(_ *testing.T, b *model.Booking) { change.Withdraw(b, "", now) }
	wait := func(d time.Duration) stage {
		return func(_ *testing.T, b *model.Booking) { change.Lapse(b, now.Add(d)) }
	}
	for name, c := range map[string]struct {
		stages   []stage
		open     bool
		declined schcp.Reason
		event    model.EventType
		// lapses count against the guest's reputation.
		lapses int
	}{
		"offered":                          {stages: []stage{request}, open: true, event: schcp.EventUpdated},
		"the guest withdraws":              {stages: []stage{request, await, withdraw}, event: schcp.EventUpdated},
		"the guest lets it lapse":          {stages: []stage{request, wait(10 * time.Minute)}, event: schcp.EventUpdated, lapses: 1},
		"it waits longer for the host":     {stages: []stage{request, await, wait(47 * time.Hour)}, open: true, event: schcp.EventChangeRequested},
		"the host says no":                 {stages: []stage{request, await, decline}, declined: schcp.ReasonHostDeclined, event: schcp.EventChangeDeclined},
		"the host does not answer":         {stages: []stage{request, await, wait(48 * time.Hour)}, declined: schcp.ReasonHostTimeout, event: schcp.EventChangeDeclined},
		"a new request clears the last no": {stages: []stage{request, await, decline, request}, open: true, event: schcp.EventUpdated},
		"the host proposes":                {stages: []stage{propose}, open: true, event: schcp.EventChangeProposed},
		"the guest declines the host's":    {stages: []stage{propose, withdraw}, declined: schcp.ReasonGuestCancelled, event: schcp.EventChangeDeclined},
		"the guest ignores the host's":     {stages: []stage{propose, wait(time.Hour)}, declined: schcp.ReasonHoldExpired, event: schcp.EventChangeDeclined},
	} {
		t.Run(name, func(t *testing.T) {
			b := ruletest.Confirmed(t, board, model.DoorSchCP, booking.Ask{Service: "cut", Start: friday})
			for _, stage := range c.stages {
				stage(t, b)
			}
			var declined schcp.Reason
			if b.DeclinedChange != nil {
				declined = b.DeclinedChange.Refusal.Reason
			}
			ruletest.Equal(t, "the start", b.Start, friday)
			ruletest.Equal(t, "the sequence", b.Sequence, 0)
			ruletest.Equal(t, "whether it holds both times", len(b.Claim().Uses) == 2, c.open)
			ruletest.Equal(t, "the declined change", declined, c.declined)
			ruletest.Equal(t, "the event", b.LastEvent(), c.event)
			ruletest.Equal(t, "the lapses", len(b.LapsedOffers), c.lapses)
		})
	}
}

func TestAMoveThatWaitsKeepsOthersOutAndEndsWithItsBooking(t *testing.T) {
	board := ruletest.Board(t, shop)
	b := ruletest.Confirmed(t, board, model.DoorSchCP, booking.Ask{Service: "cut", Start: friday})
	must.OK(t, change.AwaitHost(b, proposal(t, board, b, schcp.SideGuest), board.Def.Policies, now))
	ruletest.Refused(t, change.Request(b, proposal(t, board, b, schcp.SideGuest), now), schcp.ReasonInvalidState)
	must.OK(t, booking.Cancel(b, schcp.SideHost, schcp.CancelRequest{Message: "Closed"}, now))
	ruletest.Equal(t, "why the move ended", b.DeclinedChange.Refusal, *b.Refusal)
}

func TestAMoveWaitsNoLongerThanEitherStart(t *testing.T) {
	board := ruletest.Board(t, shop)
	for name, c := range map[string]struct {
		from, to, want time.Time
		refused        schcp.Reason
	}{
		"approval_timeout":  {friday, at(5, 10), at(2, 8), ""},
		"the present start": {at(1, 10), friday, at(1, 10), ""},
		"the new start":     {friday, at(0, 12), at(0, 12), ""},
		"no time left":      {now, friday, now, schcp.ReasonTooSoon},
	} {
		var b model.Booking
		b.Start = c.from
		got, err := change.Deadline(&b, model.Deal{Terms: model.Terms{Start: c.to}}, board.Def.Policies, now)
		ruletest.Refused(t, err, c.refused)
		ruletest.Equal(t, name, got, c.want)
	}
}

func TestDecliningACounterLeavesTheBookingWaiting(t *testing.T) {
	board := ruletest.Board(t, shop)
	b := ruletest.Pending(t, board, model.DoorSchCP, booking.Ask{Service: "cut", Start: friday})
	change.Propose(b, proposal(t, board, b, schcp.SideHost), now)
	ruletest.Equal(t, "the answer", b.Answer.Decision, schcp.DecisionCountered)
	change.Withdraw(b, "", now)
	ruletest.Equal(t, "the answer afterwards", b.Answer, nil)
	ruletest.Equal(t, "the status", b.Status, schcp.StatusPendingHost)
}

func TestAMoveFreesTheOldTimeAndAsksTheParticipantsAgain(t *testing.T) {
	board := ruletest.Board(t, shop)
	b := ruletest.Confirmed(t, board, model.DoorSchCP, booking.Ask{Service: "cut", Start: friday})
	b.Participants = []schcp.Participant{{ParticipantRequest: schcp.ParticipantRequest{Principal: "kim", Required: true}, Status: schcp.ParticipantAccepted}}
	p := proposal(t, board, b, schcp.SideGuest)
	must.OK(t, change.Request(b, p, now))
	change.Apply(b, p, board.Def.Policies, now)
	booking.UpdateStatus(b, now)
	if uses := b.Claim().Uses; len(uses) != 1 || uses[0].Span != p.Span() {
		t.Errorf("it takes %v", uses)
	}
	ruletest.Equal(t, "the sequence", b.Sequence, 1)
	ruletest.Equal(t, "the former start", b.MovedFrom, friday)
	ruletest.Equal(t, "the reminder", b.RemindAt, at(3, 12))
	ruletest.Equal(t, "the status", b.Status, schcp.StatusTentative)
}

func TestWhoCanMove(t *testing.T) {
	board := ruletest.Board(t, shop)
	for name, c := range map[string]struct {
		door    model.Door
		service string
		when    time.Time
		want    bool
	}{
		"USP":                     {model.DoorUSP, "cut", now, true},
		"USP under approval":      {model.DoorUSP, "consult", now, false},
		"the page under approval": {model.DoorPage, "consult", now, true},
		"after the start":         {model.DoorPage, "cut", friday, false},
	} {
		b := ruletest.Confirmed(t, board, c.door, booking.Ask{Service: c.service, Start: friday})
		ruletest.Equal(t, name, change.CanMove(board.Def, b, c.when), c.want)
	}
}

func TestCancellingIsNotLateOnceTheHostHasMovedItAtShortNotice(t *testing.T) {
	board := ruletest.Board(t, shop)
	for by, late := range map[schcp.Side]bool{schcp.SideHost: false, schcp.SideGuest: true} {
		b := ruletest.Confirmed(t, board, model.DoorPage, booking.Ask{Service: "cut", Start: friday})
		b.Cancellation.Notice = schcp.Duration(30 * 24 * time.Hour)
		change.Apply(b, proposal(t, board, b, by), board.Def.Policies, now)
		must.OK(t, booking.Cancel(b, schcp.SideGuest, schcp.CancelRequest{}, now))
		ruletest.Equal(t, "whether it is late after a move by the "+string(by), b.CancelledLate(), late)
	}
}
