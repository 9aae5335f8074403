package assistant_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/menutest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (w *world) mother() *user {
	p := w.computer()
	p.SetUp(schcp.Guest{Name: "Noor Haddad", Email: "noor@example.org"})
	return p
}

// finish approves what book asked for, and reads how it then stands.
func (p *user) finish(asked answer) answer {
	p.w.t.Helper()
	p.approve(asked)
	for _, id := range []string{"batch_id", "hold_id", "booking_id"} {
		if strings.Contains(asked.text, `"`+id+`":`) {
			return p.call("get_booking", `"booking_id": %q`, asked.get(id))
		}
	}
	p.w.t.Fatal("the answer has no id")
	return answer{}
}

// live lists a host's bookings that are on, by start.
func (w *world) live(name string) []*model.Booking {
	all := must.Get(w.Engine.Desk(w.Host(name)).Bookings(w.t.Context(), model.Filter{}))
	all = slices.DeleteFunc(all, func(b *model.Booking) bool { return !b.Status.Live() })
	slices.SortStableFunc(all, func(a, b *model.Booking) int { return a.Start.Compare(b.Start) })
	return all
}

func (w *world) wantStarts(name, want string) {
	w.t.Helper()
	var starts []string
	for _, b := range w.live(name) {
		starts = append(starts, b.Start.In(w.Host(name).Zone).Format("2 Jan 15:04"))
	}
	if got := strings.Join(starts, ", "); got != want {
		w.t.Fatalf("%s has %q, want %q", name, got, want)
	}
}

func overBothProtocols(t *testing.T, run func(w *world, noor *user, protocol string)) {
	t.Parallel()
	for name, protocol := range map[string]string{"SchCP": "", "USP": menutest.OnlyUSP} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			run(w, w.mother(), protocol)
		})
	}
}

func TestPricesAndLengthsGoByStylistAndAddon(t *testing.T) {
	w := newWorld(t)
	noor, hair := w.mother(), w.Apply("hair", menutest.Salon)
	noor.call("discover_host", `"host": %q`, hair).says("from 45.00 CAD", "Ben: 45.00 CAD, 1 hour", "Rose: 95.00 CAD, 45 minutes", "25.00 CAD, 15 minutes", "patch test", menutest.LateWords)
	noor.call("find_slots", `"host": %q, "service": "cut", "with": "Rose", "day": "friday"`, hair).says(`"price":"95.00 CAD"`).lacks(`"until"`)
	noor.call("find_slots", `"host": %q, "service": "cut", "addons": "gloss", "day": "friday"`, hair).says("from 45.00 CAD + 25.00 CAD", `"until":"10:15"`)
	noor.refused("book", `"host": %q, "service": "cut", "addons": ["perm"], "when": "friday 9am"`, hair).says("no add-on", "Shine gloss")

	// In the morning only Ben works, who takes longer, so what follows starts at his end.
	const both = `"host": %q, "service": "cut", "addons": ["Shine Gloss"], "duration": "45m", "when": "friday 9am", "also": [{"service": "colour", "replies": {"patch": true}}]`
	asked := noor.call("book", both, hair).says("Haircut + Shine gloss", "09:00 to 10:15", "70.00 CAD", "10:15 to 11:15")
	noor.call("book", both, hair).says(asked.request())
	// Both are held again as they were.
	w.Clock.Advance(time.Hour)
	noor.catchUp()
	must.Get(noor.Guest.Begin(t.Context()).HoldAgain(t.Context(), asked.request(), guest.Reader{Known: true}))
	noor.finish(asked).is("confirmed", "Haircut + Shine gloss")
	noor.call("book", `"host": %q, "service": "cut", "when": "friday 9am"`, hair).says("already", "It differs in: add-ons.")
	noor.call("book", `"host": %q, "service": "cut", "addons": ["gloss"], "when": "saturday morning", "also": [{"service": "cut"}]`, hair).says("09:00 to 10:15", "10:15 to 11:15")

	for when, with := range map[string]string{"16 March 2pm": "Ben", "23 March 2pm": "Rose"} {
		w.mother().call("hold_slot", `"host": %q, "service": "cut", "with": %q, "start": %q`, hair, with, when)
	}
	noor.call("book", `"host": %q, "service": "cut", "when": "16 March 2pm", "repeat": "weekly 2 times"`, hair).says("Ben", "Rose", "NOT all with the same")

	moving := noor.call("change_booking", `"booking_id": "haircut on friday", "when": "sunday morning"`).says("09:00 to 10:15")
	w.Clock.Advance(time.Hour)
	noor.catchUp()
	must.Get(noor.Guest.Begin(t.Context()).HoldAgain(t.Context(), moving.request(), guest.Reader{Known: true}))
	noor.finish(moving).is("confirmed", "Sunday 7 March 2027, 09:00 to 10:15", "70.00 CAD")
}

func TestLengthsGoByPartyAndStylist(t *testing.T) {
	overBothProtocols(t, func(w *world, noor *user, protocol string) {
		lou, hair := w.Apply("lou", menutest.Restaurant+protocol), w.Apply("hair", menutest.Salon+protocol)
		noor.call("book", `"host": %q, "party_size": 2, "when": "friday 6pm"`, lou).says("18:00 to 19:30")
		noor.call("book", `"host": %q, "party_size": 4, "when": "saturday 6pm"`, lou).says("18:00 to 20:00")
		noor.call("find_slots", `"host": %q, "service": "cut", "day": "friday"`, hair).says("from 45.00 CAD", `"until":"10:00"`)
		noor.finish(noor.call("book", `"host": %q, "service": "cut", "when": "friday 9am"`, hair)).is("confirmed", "09:00 to 10:00", "45.00 CAD")
		noor.finish(noor.call("change_booking", `"booking_id": "my haircut", "when": "thursday afternoon"`)).is("confirmed", "12:00 to 13:00", "45.00 CAD")
	})
}

func TestQuestionsArePutToThePersonAndRepliesSent(t *testing.T) {
	overBothProtocols(t, func(w *world, noor *user, protocol string) {
		hair := w.Apply("hair", menutest.Salon+protocol)
		const colour = `"host": %q, "service": "colour", "when": "friday 2pm"`
		noor.refused("book", colour, hair).is("needs_replies", "patch test", `"options":["Copper","Ash"]`, "never guess")
		noor.refused("book", colour+`, "replies": {"patch": "maybe"}`, hair).says("yes")
		noor.refused("book", colour+`, "replies": {"patch": "yes", "age": "7"}`, hair).says("asks no question")
		noor.inbox(0)
		noor.call("book", colour+`, "replies": {"patch": "Yes"}`, hair).is("waiting_for_user", "Which shade?", "optional")
		asked := noor.call("book", colour+`, "replies": {"patch": "Yes", "Which shade?": "copper"}`, hair).lacks("optional")
		noor.inbox(1)
		noor.finish(asked).is("confirmed")
		if got := w.live("hair")[0].Replies; len(got) != 2 || got[0].Text != "yes" || got[1].Text != "Copper" {
			w.t.Fatalf("the salon has the replies %v", got)
		}

		held := noor.call("hold_slot", `"host": %q, "service": "colour", "start": "saturday 2pm"`, hair).says("patch test")
		noor.refused("confirm_booking", `"hold_id": %q`, held.get("hold_id")).is("needs_replies")
		noor.finish(noor.call("confirm_booking", `"hold_id": %q, "replies": {"patch": false}, "for": "Mia"`, held.get("hold_id"))).is("confirmed")
		if b := w.live("hair")[1]; b.Replies[0].Text != "no" || b.BookedFor().Name != "Mia" {
			w.t.Fatalf("the salon has %v for %q", b.Replies, b.BookedFor().Name)
		}
	})
}

func TestAParentAndTwoChildrenAreInOneClass(t *testing.T) {
	overBothProtocols(t, func(w *world, noor *user, protocol string) {
		yoga := w.Apply("yoga", menutest.Studio+protocol)
		const children = `"host": %q, "service": "flow", "when": "tuesday evening", "for": "Leo", "attendees": ["Leo"], "also": [{"for": "Mia"}]`
		asked := noor.call("book", strings.Replace(children, `"attendees": ["Leo"], `, "", 1), yoga).says(`"for":"Leo, Mia"`)
		if parts := must.Get(noor.Owner.ReviewRequest(w.t.Context(), asked.request())).Parts; strings.Contains(fmt.Sprint(parts[1].Warnings), "same time") {
			w.t.Fatalf("the second child has the warnings %q", parts[1].Warnings)
		}
		noor.finish(asked).is("confirmed", `"for":"Leo"`, `"for":"Mia"`).lacks("not_agreed", "NOT")
		noor.call("book", children, yoga).says("already").lacks("approval_link")
		noor.finish(noor.call("book", `"host": %q, "service": "flow", "when": "tuesday evening"`, yoga).lacks("busy")).is("confirmed")
		w.wantStarts("yoga", "2 Mar 18:00, 2 Mar 18:00, 2 Mar 18:00")
		noor.call("book", `"host": %q, "service": "flow", "when": "tuesday 6pm", "for": "leo"`, yoga).says("already")
		// Elsewhere a child's class is busy time, since someone takes them there.
		noor.call("book", `"host": %q, "service": "cut", "when": "tuesday 6pm"`, w.salon).says("already busy")

		noor.approve(noor.call("cancel_booking", `"booking_id": "Mia's flow"`))
		noor.call("list_bookings", "").says(`"for":"Leo"`).lacks("Mia")
		noor.finish(noor.call("book", `"host": %q, "service": "yin", "when": "wednesday 6pm", "for": "Leo", "attendees": ["Leo"]`, yoga)).lacks("not_agreed")
	})
}

func TestLimitsWaitForTheCancellationTermsToBeAgreed(t *testing.T) {
	w := newWorld(t)
	noor, hair := w.mother(), w.Apply("hair", menutest.Salon)
	noor.approve(noor.call("request_limits", `"hosts": %q, "day": "this week", "max_bookings": 9, "max_price": "80 CAD", "may_cancel": true`, hair))
	book := func(more string) answer { return noor.call("book", `"host": %q, "service": "cut", `+more, hair) }

	noor.finish(book(`"when": "today 9am"`).is("waiting_for_user", "their words", menutest.LateWords, "would be late already", "agreed to these"))
	book(`"when": "friday 9am", "addons": ["gloss"]`).is("confirmed", "70.00 CAD")
	book(`"when": "friday 2pm", "with": "Rose"`).is("waiting_for_user", "95.00 CAD")
	noor.call("change_booking", `"booking_id": "gloss on friday", "when": "saturday 9am"`).is("confirmed", "Saturday")

	w.Apply("hair", strings.Replace(menutest.Salon, "half", "in full", 1))
	book(`"when": "sunday 9am"`).is("waiting_for_user", "charged in full")
	// A booking keeps the terms under which it was made.
	noor.call("cancel_booking", `"booking_id": "haircut on saturday"`).is("cancelled")
	noor.finish(noor.call("cancel_booking", `"booking_id": "haircut today"`).is("cancel_waiting_for_user", "charged half", "This cancellation is late")).is("cancelled")
}

func TestCancellationTermsAreShownOverUSP(t *testing.T) {
	w := newWorld(t)
	noor, hair := w.mother(), w.Apply("hair", menutest.Salon+menutest.OnlyUSP)
	noor.finish(noor.call("book", `"host": %q, "service": "cut", "when": "today 9am"`, hair).says(menutest.LateWords)).lacks("host_message")
	w.Apply("hair", strings.Replace(menutest.Salon, "half", "in full", 1)+menutest.OnlyUSP)
	noor.finish(noor.call("cancel_booking", `"booking_id": "my haircut"`).says("charged half", "This cancellation is late")).is("cancelled")
}

func TestAnUnlistedServiceAndAJoinAddress(t *testing.T) {
	overBothProtocols(t, func(w *world, noor *user, protocol string) {
		dana := w.Apply("dana", menutest.Consultant+protocol)
		noor.call("discover_host", `"host": %q`, dana).lacks("Deep dive")
		noor.refused("book", `"host": %q, "when": "friday 9am"`, dana+"/book/deep-dive").is("needs_replies")
		noor.finish(noor.call("book", `"host": %q, "service": "deep-dive", "when": "friday 9am", "replies": {"topic": "Tax"}`, dana)).is("confirmed", "Deep dive")
		noor.finish(noor.call("change_booking", `"booking_id": "deep dive", "when": "saturday morning"`)).is("confirmed", "Saturday")

		call := noor.finish(noor.call("book", `"host": %q, "service": "intro", "when": "thursday 9am"`, dana)).is("waiting_for_host").lacks(menutest.JoinURL)
		must.Get(w.desk("dana").Approve(w.t.Context(), call.id(), deskapi.Approval{}))
		noor.reread(call).is("confirmed", `"join_url":"`+menutest.JoinURL).lacks("host_message")
	})
}

func TestARepeatIsBookedMovedAndCancelledFromOneDateOn(t *testing.T) {
	overBothProtocols(t, func(w *world, noor *user, protocol string) {
		hair := w.Apply("hair", menutest.Salon+protocol)
		sam := w.mother()
		sam.finish(sam.call("book", `"host": %q, "service": "cut", "with": "Ben", "when": "17 March 10am"`, hair))
		noor.refused("book", `"host": %q, "service": "cut", "with": "Ben", "when": "every wednesday at 10am for six weeks"`, hair).says("NONE", "17 March", "free_as_asked")
		noor.inbox(0)

		asked := noor.call("book", `"host": %q, "service": "cut", "with": "Ben", "when": "every tuesday at 10am for six weeks"`, hair).counts(menutest.LateWords, 1)
		noor.finish(asked).is("confirmed")
		// The journal forgets the batch long before its last date.
		w.Clock.Advance(6 * day)
		noor.refused("change_booking", `"booking_id": "haircut on 9 March", "when": "10 March 10am", "and_later": true`).says("NONE is moved", "16 March")
		noor.inbox(0)

		// The clocks change on 14 March.
		const move = `"booking_id": "haircut on 9 March", "start": "11 March 2pm", "and_later": true`
		moving := noor.call("change_booking", move).is("change_waiting_for_user")
		noor.call("change_booking", move).says(moving.request())
		w.Clock.Advance(time.Hour)
		noor.catchUp()
		must.Get(noor.Guest.Begin(w.t.Context()).HoldAgain(w.t.Context(), moving.request(), guest.Reader{Known: true}))
		noor.approve(moving)
		w.wantStarts("hair", "2 Mar 10:00, 11 Mar 14:00, 17 Mar 10:00, 18 Mar 14:00, 25 Mar 14:00, 1 Apr 14:00, 8 Apr 14:00")

		// Asking for fewer dates replaces the request for more.
		noor.call("cancel_booking", `"booking_id": "haircut on 18 March", "and_later": true`).counts("I cancel", 4)
		cancelling := noor.call("cancel_booking", `"booking_id": "haircut on 25 March", "and_later": true`).counts("I cancel", 3)
		noor.inbox(1)
		noor.finish(cancelling).is("cancelled")
		w.wantStarts("hair", "2 Mar 10:00, 11 Mar 14:00, 17 Mar 10:00, 18 Mar 14:00")
	})
}

func TestAChangedClassReachesThePerson(t *testing.T) {
	w := newWorld(t)
	ctx, noor, yoga := t.Context(), w.mother(), w.Apply("yoga", menutest.Studio)
	noor.finish(noor.call("book", `"host": %q, "service": "flow", "for": "Leo", "when": "every tuesday at 6pm for 4 weeks"`, yoga))
	yin := noor.finish(noor.call("book", `"host": %q, "service": "yin", "when": "wednesday 6pm"`, yoga))
	desk, seats := w.Engine.Desk(w.Host("yoga")), w.live("yoga")
	session := func(i int) engine.SessionID {
		return engine.SessionID{Service: seats[i].Service, Start: seats[i].Start}
	}
	must.Get(desk.ChangeSession(ctx, session(0), engine.SessionChange{With: []string{"ben"}, Message: "Ben stands in"}))
	must.Get(desk.ChangeSession(ctx, session(1), engine.SessionChange{With: []string{"ben"}}))
	must.Get(desk.CancelSession(ctx, session(2), "The heating is broken"))
	for _, i := range []int{3, 4} {
		must.Get(desk.ChangeSession(ctx, session(i), engine.SessionChange{To: seats[i].Start.Add(time.Hour), Message: "An hour later"}))
	}

	noor.call("list_bookings", "").says("Flow for Leo", "such as the teacher", "Ben stands in", "The heating is broken").counts("the old time is gone", 2)
	noor.reread(yin).is("change_waiting_for_user", "no longer takes place as you booked it", "your booking is cancelled", "Ben").lacks("still booked")
	noor.call("change_booking", `"booking_id": "flow on 16 March", "answer": "decline"`).is("cancelled")
	noor.finish(noor.call("change_booking", `"booking_id": "flow on 23 March", "answer": "accept"`)).is("confirmed", "19:00 to 20:00", `"for":"Leo"`)
}

func TestAChangedClassIsNewsOverUSP(t *testing.T) {
	w := newWorld(t)
	noor, yoga := w.mother(), w.Apply("yoga", menutest.Studio+menutest.OnlyUSP)
	noor.finish(noor.call("book", `"host": %q, "service": "flow", "for": "Leo", "when": "every tuesday at 6pm for 3 weeks"`, yoga))
	desk, seats := w.Engine.Desk(w.Host("yoga")), w.live("yoga")
	session := func(i int) engine.SessionID { return engine.SessionID{Service: "flow", Start: seats[i].Start} }
	must.Get(desk.ChangeSession(t.Context(), session(0), engine.SessionChange{To: seats[0].Start.Add(time.Hour)}))
	must.Get(desk.CancelSession(t.Context(), session(1), "The heating is broken"))
	must.Get(desk.ChangeSession(t.Context(), session(2), engine.SessionChange{With: []string{"ben"}, Message: "Ben stands in"}))
	noor.call("list_bookings", "").says("Flow for Leo", "has changed it", "19:00 to 20:00", "The heating is broken", "such as the teacher", "Ben stands in")

	yin := noor.finish(noor.call("book", `"host": %q, "service": "yin", "when": "wednesday 6pm"`, yoga)).says("Ana")
	must.Get(desk.ChangeSession(t.Context(), engine.SessionID{Service: "yin", Start: w.live("yoga")[1].Start}, engine.SessionChange{With: []string{"ben"}}))
	noor.reread(yin).says("Ben").lacks("Ana")
}

func TestAWaitlistKeepsWhomItIsForAndTheReplies(t *testing.T) {
	w := newWorld(t)
	noor, sam, hair := w.mother(), w.mother(), w.Apply("hair", strings.Replace(menutest.Salon, "policies: {", "policies: {waitlist: true, ", 1))
	taken := sam.finish(sam.call("book", `"host": %q, "service": "colour", "when": "friday 9am", "replies": {"patch": "no"}`, hair))
	const wish = `"host": %q, "service": "colour", "from": "friday 9am", "to": "friday 10am", "for": "Mia"`
	noor.refused("join_waitlist", wish, hair).is("needs_replies")
	waiting := noor.call("join_waitlist", wish+`, "replies": {"patch": "yes"}`, hair).is("on_waitlist", "Mia")
	sam.approve(sam.call("cancel_booking", `"booking_id": %q`, taken.get("booking_id")))
	noor.approve(noor.call("get_booking", `"booking_id": %q`, waiting.get("waitlist_id")).is("waiting_for_user", menutest.LateWords))
	if b := w.live("hair")[0]; b.For != "Mia" || b.Replies[0].Text != "yes" {
		t.Errorf("the salon has %v for %q", b.Replies, b.For)
	}
}

func TestABookingOnOtherTermsDoesNotPassForTheOneAskedFor(t *testing.T) {
	overBothProtocols(t, func(w *world, noor *user, protocol string) {
		lou, hair := w.Apply("lou", menutest.Restaurant+protocol), w.Apply("hair", menutest.Salon+protocol)
		const dinner = `"host": %q, "party_size": %d, "when": "saturday 6pm"`
		noor.finish(noor.call("book", dinner, lou, 4))
		noor.call("book", dinner, lou, 4).says("already").lacks("differs")
		noor.call("book", dinner, lou, 6).says("NOT as asked for", "the number of people")
		const cut = `"host": %q, "service": "cut", "with": %q, "start": "friday 2pm"`
		noor.finish(noor.call("confirm_booking", `"hold_id": %q`, noor.call("hold_slot", cut, hair, "Ben").get("hold_id")))
		noor.call("hold_slot", cut, hair, "Ben").says("already").lacks("differs")
		noor.call("hold_slot", cut, hair, "Rose").says("NOT as asked for", "who or what it is with")
	})
}

func TestAServiceMayBeNamedWithItsAddons(t *testing.T) {
	w := newWorld(t)
	noor, hair := w.mother(), w.Apply("hair", menutest.Salon)
	const cut = `"host": %q, "service": %q, "start": "friday 9am"`
	for _, typed := range []string{"Haircut + Shine gloss", "haircut with a gloss", "cut and gloss"} {
		noor.call("hold_slot", cut, hair, typed).says("Haircut + Shine gloss", "70.00 CAD")
	}
	for _, typed := range []string{"haircut with a perm", "haircut and colour"} {
		noor.refused("hold_slot", cut, hair, typed).says("has no service")
	}
}

func TestAHeldSeatEndsWithItsClass(t *testing.T) {
	w := newWorld(t)
	noor, yoga := w.mother(), w.Apply("yoga", menutest.Studio)
	const seat = `"host": %q, "service": "flow", "start": "%d March 6pm"`
	holdAndCancel := func(date int) answer {
		held := noor.call("hold_slot", seat, yoga, date)
		w.Clock.Advance(time.Minute)
		noor.call("get_booking", `"booking_id": %q`, held.get("hold_id")).is("held_not_booked")
		start := time.Date(2027, time.March, date, 18, 0, 0, 0, w.Host("yoga").Zone)
		must.Get(w.Engine.Desk(w.Host("yoga")).CancelSession(t.Context(), engine.SessionID{Service: "flow", Start: start}, ""))
		return held
	}
	noor.call("get_booking", `"booking_id": %q`, holdAndCancel(9).get("hold_id")).is("lapsed", "ended the hold early")
	noor.call("confirm_booking", `"hold_id": %q`, holdAndCancel(16).get("hold_id")).is("lapsed")
	noor.inbox(0)
	holdAndCancel(23)
	noor.refused("hold_slot", seat, yoga, 23).says("has been cancelled")
}
