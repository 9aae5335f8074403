package waitlist_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/ruletest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const shop = `
policies: {retention: P30D}
limits: {waitlist_size: 4}
services:
  - {id: cut, duration: 1h, step: 1h, horizon: 30d}
  - {id: dye, duration: 2h, step: 1h}
  - {id: repair, duration: open, set_aside: 1h, step: 1h}
  - {id: visit, duration: 1h, place: guest}
  - {id: trim, duration: 1h, policies: {waitlist: false}}
`

var now, at = ruletest.Now, ruletest.At

// friday is some hours of the coming Friday.
func friday(from, to float64) timeline.Span {
	return timeline.Span{Start: timeline.Of(at(4, from)), End: timeline.Of(at(4, to))}
}

func ask(service string, window timeline.Span) waitlist.Ask {
	return waitlist.Ask{Service: service, Windows: []schcp.Window{{From: window.Start.Time(), To: window.End.Time()}}}
}

// queued puts an entry for each ask in a new queue.
func queued(t *testing.T, board booking.Board, door model.Door, asks ...waitlist.Ask) (*waitlist.Queue, []*model.Entry) {
	t.Helper()
	queue := new(waitlist.Queue)
	var entries []*model.Entry
	for _, ask := range asks {
		entry, err := waitlist.Join(board, queue, nil, model.Requester{Door: door}, ask, model.Details{})
		must.OK(t, err)
		queue.Replace(nil, entry.Claim().Wish)
		entries = append(entries, entry)
	}
	return queue, entries
}

func TestJoin(t *testing.T) {
	board := ruletest.Board(t, shop)
	for name, c := range map[string]struct {
		ask     waitlist.Ask
		door    model.Door
		refused schcp.Reason
	}{
		"a window of just its length":      {ask: ask("cut", friday(10, 11))},
		"any time":                         {ask: waitlist.Ask{Service: "cut"}},
		"a shorter window":                 {ask: ask("dye", friday(10, 11)), refused: schcp.ReasonWindowTooShort},
		"one instant, for an open booking": {ask: ask("repair", friday(10, 10))},
		"a window that ends first":         {ask: ask("repair", friday(11, 10)), refused: schcp.ReasonMalformed},
		"a window that has passed":         {ask: ask("cut", friday(-120, -110)), refused: schcp.ReasonTooSoon},
		"beyond the horizon":               {ask: ask("cut", friday(1000, 1010)), refused: schcp.ReasonTooFar},
		"no waitlist":                      {ask: ask("trim", friday(10, 11)), refused: schcp.ReasonMalformed},
		"a party that is never served":     {ask: waitlist.Ask{Service: "cut", PartySize: 9}, refused: schcp.ReasonMalformed},
		"an agent must name the place":     {ask: waitlist.Ask{Service: "visit"}, refused: schcp.ReasonPlaceRequired},
		"the page may ask for it later":    {ask: waitlist.Ask{Service: "visit"}, door: model.DoorPage},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := waitlist.Join(board, new(waitlist.Queue), nil, model.Requester{Door: cmp.Or(c.door, model.DoorSchCP)}, c.ask, model.Details{})
			ruletest.Refused(t, err, c.refused)
		})
	}
	cut := ask("cut", friday(9, 17))
	full, _ := queued(t, board, model.DoorSchCP, cut, cut, cut, cut)
	_, err := waitlist.Join(board, full, nil, model.Requester{}, cut, model.Details{})
	ruletest.Refused(t, err, model.ReasonWaitlistFull)
}

func TestAFreedTimeGoesToTheOldestEntryThatItFits(t *testing.T) {
	// All of Friday is taken, except the hour from 10:00 that has just come free.
	board := ruletest.With(ruletest.Board(t, shop), &model.Block{Uses: []model.Use{{Owner: "a", Span: friday(0, 10)}, {Owner: "a", Span: friday(11, 24)}}})
	allDay := ask("cut", friday(9, 17))
	for name, c := range map[string]struct {
		asks []waitlist.Ask
		// Turns count from 1. A want of 0 is nobody.
		afterTurn, want int
	}{
		"the oldest":                            {asks: []waitlist.Ask{allDay, allDay}, want: 1},
		"the next, once it has passed on":       {asks: []waitlist.Ask{allDay, allDay}, afterTurn: 1, want: 2},
		"a window that begins too late":         {asks: []waitlist.Ask{ask("cut", friday(10.5, 17)), allDay}, want: 2},
		"a window that ends too soon":           {asks: []waitlist.Ask{ask("cut", friday(9, 10.5)), allDay}, want: 2},
		"a window of exactly that time":         {asks: []waitlist.Ask{ask("cut", friday(10, 11)), allDay}, want: 1},
		"an open booking need only start in it": {asks: []waitlist.Ask{ask("repair", friday(9, 10)), allDay}, want: 1},
		"a service that is too long":            {asks: []waitlist.Ask{ask("dye", friday(9, 17))}},
		"a time that was free anyway":           {asks: []waitlist.Ask{ask("cut", friday(-24, 0))}},
	} {
		t.Run(name, func(t *testing.T) {
			queue, _ := queued(t, board, model.DoorSchCP, c.asks...)
			wish, slot := queue.Next(board, []timeline.Span{friday(10, 11)}, c.afterTurn)
			turn := 0
			if wish != nil {
				turn = wish.Turn
				ruletest.Equal(t, "the slot", slot, friday(10, 11))
			}
			ruletest.Equal(t, "the turn", turn, c.want)
		})
	}
}

func TestWhatBecomesOfAnEntryWhenItsOfferEnds(t *testing.T) {
	board := ruletest.Board(t, shop)
	type ending func(*model.Entry, *model.Hold)
	as := func(status schcp.HoldStatus) ending {
		return func(entry *model.Entry, hold *model.Hold) {
			hold.Status = status
			waitlist.FollowHold(entry, hold, now)
		}
	}
	withdrawn := func(entry *model.Entry, hold *model.Hold) { waitlist.Withdraw(entry, hold, now) }
	for name, c := range map[string]struct {
		door   model.Door
		window timeline.Span
		end    ending
		want   schcp.WaitlistStatus
		// left are the windows of an entry that goes on waiting. The offer is from 10:00 to 11:00.
		left []timeline.Span
	}{
		"taken":                      {model.DoorPage, friday(9, 17), as(schcp.HoldBooked), schcp.WaitlistBooked, nil},
		"an agent passes":            {model.DoorSchCP, friday(9, 17), as(schcp.HoldReleased), schcp.WaitlistLeft, nil},
		"an agent misses it":         {model.DoorUSP, friday(9, 17), as(schcp.HoldExpired), schcp.WaitlistExpired, nil},
		"an agent's is withdrawn":    {model.DoorSchCP, friday(9, 17), withdrawn, schcp.WaitlistExpired, nil},
		"the page passes":            {model.DoorPage, friday(9, 17), as(schcp.HoldReleased), schcp.WaitlistWaiting, []timeline.Span{friday(9, 10), friday(11, 17)}},
		"the page misses it":         {model.DoorPage, friday(9.5, 17), as(schcp.HoldExpired), schcp.WaitlistWaiting, []timeline.Span{friday(11, 17)}},
		"the page has no other time": {model.DoorPage, friday(10, 11.5), as(schcp.HoldReleased), schcp.WaitlistLeft, nil},
		"the page's is withdrawn":    {model.DoorPage, friday(10, 11), withdrawn, schcp.WaitlistWaiting, []timeline.Span{friday(10, 11)}},
	} {
		t.Run(name, func(t *testing.T) {
			_, entries := queued(t, board, c.door, ask("cut", c.window))
			entry := entries[0]
			hold := booking.NewHold(entry.Requester, ruletest.Deal(t, board, c.door, booking.Ask{Service: "cut", Start: at(4, 10)}), now, at(0, 9))
			waitlist.Offer(entry, hold)
			ruletest.Equal(t, "its place in the queue during the offer", entry.Claim().Wish, nil)
			c.end(entry, hold)
			ruletest.Equal(t, "the status", entry.Status, c.want)
			ruletest.Equal(t, "whether it is open", entry.Open(), c.left != nil)
			if c.left != nil && (!slices.Equal(entry.Wish.Windows, c.left) || entry.Wish.Turn != 1) {
				t.Errorf("it waits for %+v, want turn 1 for %v", entry.Wish, c.left)
			}
		})
	}
}

func TestUnansweredOffersDoNotSpreadOverTheDay(t *testing.T) {
	passedOn := []timeline.Span{friday(10, 11)}
	for name, c := range map[string]struct {
		earlierOffer *model.Hold
		slot         timeline.Span
		freed        []timeline.Span
		skipped      bool
	}{
		"a first offer":                    {nil, friday(10.5, 11.5), passedOn, false},
		"the very time that was passed on": {new(model.Hold), friday(10, 11), passedOn, false},
		"a time beside it":                 {new(model.Hold), friday(10.5, 11.5), passedOn, true},
		"a time that was cancelled":        {new(model.Hold), friday(14, 15), []timeline.Span{friday(10, 11), friday(14, 15)}, false},
	} {
		ruletest.Equal(t, name, waitlist.OnlyAdjacent(&model.Entry{Hold: c.earlierOffer}, c.slot, c.freed, passedOn), c.skipped)
	}
}

func TestPositions(t *testing.T) {
	board := ruletest.Board(t, shop)
	morning, afternoon := ask("cut", friday(9, 12)), ask("cut", friday(13, 17))
	// An agent is told its place for the service, and the page its place for the same times.
	for door, want := range map[model.Door][4]int{model.DoorSchCP: {1, 1, 2, 3}, model.DoorPage: {1, 1, 1, 2}} {
		queue, entries := queued(t, board, door, morning, ask("dye", friday(9, 17)), afternoon, morning)
		queue.Place(entries)
		var got [4]int
		for i, entry := range entries {
			got[i] = entry.Position
		}
		ruletest.Equal(t, "the positions at "+string(door), got, want)

		queue.Replace(&entries[0].Wish, nil)
		queue.Place(entries[3:])
		ruletest.Equal(t, "the last position once the first has left", entries[3].Position, want[3]-1)
	}
}

func TestAnEntryWithAnOfferKeepsItsTurn(t *testing.T) {
	board := ruletest.Board(t, shop)
	cut := ask("cut", friday(9, 17))
	queue, entries := queued(t, board, model.DoorPage, cut, cut)
	offered := entries[1:]
	queue.Replace(&offered[0].Wish, nil)
	third, err := waitlist.Join(board, queue, offered, model.Requester{}, cut, model.Details{})
	must.OK(t, err)
	queue.Replace(nil, &third.Wish)
	var turns []int
	for _, wish := range queue.After(&entries[0].Wish, offered, 5) {
		turns = append(turns, wish.Turn)
	}
	if !slices.Equal(turns, []int{2, 3}) {
		t.Errorf("after the first come the turns %v", turns)
	}
}
