package page_test

import (
	"testing"

	"github.com/pencil-scheduling/pencil/internal/engine"
)

func TestEveryoneIsToldOnceOfWhatBecomesOfASession(t *testing.T) {
	w, smtp := startMenus(t)
	w.person().open("/book/yoga").says(200, "Thursday 4 March", "18:00 with Ana 3 left").lacks("17:00")
	var seat *shown
	for _, name := range []string{"g1", "g2", "g3"} {
		seat = w.person().open("/book/yoga").send("18:00").says(200, "Vinyasa with Ana").agree(name + "@example.com")
	}
	entry := w.person().open("/book/yoga").says(200, "with Ana · Full").send("Join the waitlist for 18:00").send("Join the waitlist", "name", "Wen", "email", "wen@example.com")
	wantCount(t, w.feed("ana"), "SUMMARY:Vinyasa with Ana", 9)
	w.discard(smtp)

	class := engine.SessionID{Service: "yoga", Start: w.inMarch(4, 18)}
	_, err := w.desk().ChangeSession(t.Context(), class, engine.SessionChange{With: []string{"ben"}, Message: "Ana is ill"})
	must(t, err)
	sent := w.mailed(smtp, "ana: No longer yours", "ben: Class changed", "desk: Class changed", "g1: Class changed", "g2: Class changed", "g3: Class changed")
	wantText(t, sent["g1"].Text, "It is now with Ben instead of Ana.", "Rose & Co. wrote: Ana is ill")
	wantCount(t, sent["ben"].Attached, "STATUS:CONFIRMED", 3)
	wantCount(t, sent["ana"].Attached, "STATUS:CANCELLED", 3)
	seat.reload().says(200, "Vinyasa with Ben", "at the same time. It is now with Ben", "Ana is ill")
	wantCount(t, w.feed("ana"), "SUMMARY:Vinyasa with Ana", 8)
	wantCount(t, w.feed("ben"), "SUMMARY:Vinyasa with Ben", 1)

	_, err = w.desk().ChangeSession(t.Context(), class, engine.SessionChange{To: w.inMarch(4, 19)})
	must(t, err)
	sent = w.mailed(smtp, "ben: Class moved", "desk: Class moved", "g1: Class moved", "g2: Class moved", "g3: Class moved", "wen: Waitlist closed")
	wantText(t, sent["g1"].Calendar, "DTSTART:20270305T000000Z")
	wantText(t, sent["desk"].Text, "/desk/sessions/yoga/2027-03-05T00:00:00Z")
	wantText(t, sent["wen"].Text, "has moved Vinyasa from")
	entry.reload().says(200, "This waitlist is closed", "cancelled or moved")

	// Someone who has just been offered a seat hears once too.
	w.person().open("/wait/yoga?start=2027-03-04T19:00").send("Join the waitlist", "name", "Xi", "email", "xi@example.com")
	seat.reload().cancel()
	w.letter(smtp, "xi@example.com", "A time came free")
	class.Start = w.inMarch(4, 19)
	_, err = w.desk().CancelSession(t.Context(), class, "No heating")
	must(t, err)
	sent = w.mailed(smtp, "ben: Class cancelled", "desk: Class cancelled", "g1: Class cancelled", "g2: Class cancelled", "xi: Waitlist closed")
	wantText(t, sent["g2"].Text+sent["g2"].Method, "No heating", "Your booking is off", "CANCEL")
	wantText(t, sent["xi"].Text, "has cancelled Vinyasa", "No heating")
	wantCount(t, w.feed("ben"), "BEGIN:VEVENT", 0)

	must(t, w.desk().RestoreSession(t.Context(), class))
	w.mailed(smtp, "ben: Class is back on", "desk: Class is back on")
}
