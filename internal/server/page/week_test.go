package page_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

// TestGuestsOfFiveBusinessesBookOnAPhone goes back and makes mistakes on the way.
func TestGuestsOfFiveBusinessesBookOnAPhone(t *testing.T) {
	hosts := testenv.Shared(t, "hosts")
	t.Parallel()
	w := &world{Site: sitetest.New(t), t: t}
	smtp, b := w.withMail(), browsertest.New(t)
	b.UseTouch()
	visit := func(name, zone string) {
		w.origin = w.ApplyFile(name, filepath.Join(hosts, name+".yaml"))
		b.SetZone(zone)
		b.Open(w.origin)
		b.Look(name + "-front")
		b.Audit()
	}
	sign := func(button string) {
		b.Type("Name", "Zoë Ng")
		b.Type("E-mail", "zoe@example.com")
		b.Press(button)
	}

	visit("hair", "America/Toronto")
	b.Press("Haircut")
	b.Press("Thursday 4 March")
	b.Press("Gloss")
	b.Look("hair-times")
	b.Press("Ben")
	b.See("1 h 15 min · CA$70")
	b.Press("11:00")
	b.Back()
	b.See("1 h 15 min · CA$70")
	b.Press("12:00")
	b.Press("This is for someone else")
	b.Type("Their name", "Mia Ng")
	b.Look("hair-details")
	sign("Agree and book")
	b.See("You are booked", "Haircut + Gloss with Ben", "12:00 to 13:15", "CA$70", "Mia Ng")
	b.Look("hair-booked")
	b.Press("Move")
	b.Press("Rose")
	b.Press("Gloss")
	b.Look("hair-move")
	b.Press("12:00")
	b.See("CA$95 instead of CA$70")
	b.Look("hair-move-terms")
	b.Press("Agree and move")
	b.See("Haircut with Rose", "12:00 to 12:45")
	b.Press("Cancel")
	b.Look("hair-cancel")

	visit("restaurant", "Europe/Berlin")
	b.Press("7 people")
	b.See("2 h 30 min for 7 people")
	b.Settle()
	b.Look("restaurant-times")
	b.Press("19:00")
	b.Type("Allergien (optional)", "Nüsse")
	sign("Agree and book")
	b.See("19:00 to 21:30", "Nüsse")

	visit("yoga", "Europe/London")
	b.Press("Vinyasa") // The service, since each class of the timetable is named with its time.
	b.Choose("Repeat", "4 dates")
	b.Type("People", "2")
	b.Await("£28 for 2 people")
	b.Settle()
	b.Look("yoga-times")
	b.Press("with Ana")
	b.Look("yoga-dates")
	b.Press("Continue")
	b.See("All 4 come to £112")
	b.Look("yoga-details")
	sign("Agree and book 4 dates")
	b.Look("yoga-booked")
	b.Press("Cancel")
	b.Look("yoga-cancel")

	visit("consultant", "America/Vancouver")
	b.Press("Introductory call")
	b.Press("10:00")
	sign("Agree and send request")
	b.See("Request sent")
	calls, err := w.Engine.Desk(w.Host("consultant")).Bookings(t.Context(), model.Filter{})
	must(t, err)
	_, err = w.Engine.Desk(w.Host("consultant")).Approve(t.Context(), calls[0].ID, engine.Approval{})
	must(t, err)
	b.Reload()
	b.See("https://meet.example/dana-and-kim")
	b.Look("consultant-booked")

	visit("physio", "America/Toronto")
	b.Press("First assessment")
	b.Press("09:00")
	b.Type("Où avez-vous mal?", " ")
	b.Choose("Qui paie? (optional)", "Une assurance")
	sign("Agree and book")
	b.See("This needs a reply: Où avez-vous mal?")
	b.Look("physio-mistake")
	b.Type("Où avez-vous mal?", "Au genou")
	b.Press("Agree and book")
	b.See("You are booked", "Une assurance", "Au genou")
	b.Look("physio-booked")
	w.Pass(24 * time.Hour)
	b.Open(w.origin + "/book/follow-up?day=2027-03-08")
	b.Choose("Repeat", "6 dates")
	b.Look("physio-times")
	b.Press("14:00")
	b.Type("E-mail", "zoe@example")
	b.Press("Send me the link")
	b.Look("physio-ask")
	b.Type("E-mail", "zoe@example.com")
	b.Press("Send me the link")
	b.Look("physio-sent")
	b.Open(proofLink.FindString(w.letter(smtp, "zoe@example.com", "Your link").Text))
	b.Press("Continue")
	b.Look("physio-dates")
	b.Press("Continue")
	b.Type("Name", "Zoë Ng")
	b.Look("physio-details")
	b.Press("Agree and book 6 dates")
	b.See("You are booked", "All 6 dates")
}
