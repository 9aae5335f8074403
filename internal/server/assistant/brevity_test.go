package assistant_test

import (
	"testing"
)

// Each errand is what a model does for one spoken wish. After an approval it looks once more, as a careful one would.
func TestTypicalErrandsTakeFewShortCalls(t *testing.T) {
	w := newWorld(t)
	noor, sam, barber := w.host("Noor Haddad"), w.person("Sam Lee"), w.Apply("barber", barberFile)
	priya := w.host("Priya Shah", noor)
	sam.book(barber, "beard", "thu 11:00")
	var calls, characters int
	call := func(tool, members string, values ...any) answer {
		t.Helper()
		a := noor.try(tool, members, values...)
		calls, characters = calls+1, characters+len([]rune(a.text))
		return a
	}
	finish := func(asked answer, id string) answer {
		t.Helper()
		noor.approve(asked)
		return call("get_booking", `"booking_id": %q`, asked.get(id))
	}
	errands := []func(){
		func() {
			finish(call("book", `"host": %q, "service": "haircut", "with": "Zoe", "when": "friday 3pm"`, w.salon), "hold_id").is("confirmed")
		},
		func() {
			call("book", `"host": %q, "service": "beard trim", "when": "thursday 11am"`, barber).is("taken")
			finish(call("book", `"host": "marcus", "service": "beard trim", "when": "thursday 11:30am"`), "hold_id").is("confirmed")
		},
		func() {
			finish(call("book", `"host": "marcus", "service": "kids cut", "when": "wednesday after school", "attendees": ["Leo"]`), "hold_id").is("confirmed", "not_agreed")
		},
		func() {
			call("find_slots", `"host": "the salon", "service": "colour", "day": "next week"`).counts(" Mar: ", 7)
		},
		func() {
			finish(call("change_booking", `"booking_id": "my haircut", "when": "same time next week"`), "booking_id").is("confirmed", "Friday 12 March")
		},
		func() {
			finish(call("cancel_booking", `"booking_id": "beard trim on thursday"`), "booking_id").is("cancelled")
		},
		func() {
			meeting := call("arrange_meeting", `"people": ["Priya"], "title": "Coffee", "place": "The park", "start": "saturday morning"`)
			noor.approve(meeting)
			call("meeting_status", `"meeting_id": "coffee"`).is("waiting_for_others")
		},
		func() {
			priya.approve(priya.call("arrange_meeting", `"people": ["Noor"], "title": "Lunch", "place": "The market", "start": "sunday 1pm"`))
			call("answer_invitation", `"invitation": "Priya's lunch", "answer": "counter", "when": "an hour later"`).is("waiting_for_user")
		},
		func() { call("list_bookings", `"day": "this week"`).says("invitation_id", "meeting_id") },
		func() { call("cancel_meeting", `"meeting_id": "coffee with Priya"`).is("off") },
		func() {
			finish(call("book", `"host": "the salon", "service": "haircut", "when": "the 16th at 10", "also": [{"service": "colour"}]`), "batch_id").is("confirmed")
		},
		func() {
			finish(call("book", `"host": "marcus", "service": "beard", "when": "every other thursday at 5pm for two months"`), "batch_id").is("confirmed")
		},
	}
	for i, errand := range errands {
		callsBefore, charactersBefore := calls, characters
		errand()
		t.Logf("errand %d: %d calls, %d characters", i+1, calls-callsBefore, characters-charactersBefore)
	}
	t.Logf("%d errands: %d calls, %d characters", len(errands), calls, characters)
	if characters > 2500*len(errands) {
		t.Errorf("the mean errand has %d characters of results, want at most 2,500", characters/len(errands))
	}
}
