package page_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	midweekWish  = "/wait/cut?with=ana&from=2027-03-02&to=2027-03-03"
	tuesdaysWish = "/wait/cut?with=ana&day=2027-03-02"
)

var tuesdayAtTen = time.Date(2027, 3, 2, 15, 0, 0, 0, time.UTC)

func (w *world) join(link, email string) *shown {
	w.t.Helper()
	address, err := url.Parse(link)
	must(w.t, err)
	return w.person().open(link).press("Join the waitlist", "name", "Zoë Ng", "email", email, "with", address.Query().Get("with"))
}

func (s *shown) reload() *shown {
	s.t.Helper()
	return s.open(s.url())
}

func (s *shown) cancel() {
	s.t.Helper()
	s.follow("Cancel").press("Yes, cancel").says(200, "You cancelled it")
}

// hemmedIn books a link's 10:00 between two others, so that its end frees that one start.
func (w *world) hemmedIn(day string) *shown {
	w.t.Helper()
	w.person().book("/book/cut?with=ana&start="+day+"T09:00", "before@example.com")
	w.person().book("/book/cut?with=ana&start="+day+"T11:00", "after@example.com")
	return w.person().book("/book/cut?with=ana&start="+day+"T10:00", "first@example.com")
}

func TestPassingOrMissingAnOfferKeepsHerPlace(t *testing.T) {
	for name, c := range map[string]struct {
		end  func(*world, *shown) *shown
		says string
	}{
		"passing": {func(_ *world, offer *shown) *shown { return offer.press("No, pass it on") }, "You passed on Tue 2 Mar, 10:00."},
		"missing": {func(w *world, offer *shown) *shown {
			w.Pass(30 * time.Minute)
			return offer.reload()
		}, "The offer of Tue 2 Mar, 10:00 ran out."},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			first, second := w.hemmedIn("2027-03-02"), w.hemmedIn("2027-03-03")
			zoe := w.join(midweekWish, "zoe@example.com")
			first.cancel()
			offer := zoe.reload().says(200, "A time came free", "Tuesday 2 March, 10:00")
			// Max joins while she has left the queue to answer, and must not get ahead of her.
			max := w.join(midweekWish, "max@example.com")
			c.end(w, offer).says(200, c.says, "You keep your place", "number 1 in line")

			max.reload().says(200, "Tuesday 2 March, 10:00").press("No, pass it on").says(200, "number 2 in line")
			zoe.reload().says(200, "You are on the waitlist")
			w.person().open(tuesday).says(200, "This time is free")

			second.cancel()
			offer.press("Agree and book").says(409, "That offer had already ended", "Wednesday 3 March, 10:00").
				press("Agree and book").says(200, "You are booked", "Wednesday 3 March, 10:00")
		})
	}
}

func TestOffersThatNobodyAnswersComeToAnEnd(t *testing.T) {
	w := start(t)
	w.Apply("salon", strings.Replace(salon, "step: 30m", "step: 15m\n    buffer_after: 15m", 1))
	taken := w.person().book("/book/cut?with=ana&start=2027-03-02T16:00", "first@example.com")
	w.join(tuesdaysWish, "zoe@example.com")
	w.join(tuesdaysWish, "max@example.com")
	taken.cancel()
	for range 3 {
		w.Pass(30 * time.Minute)
	}
	w.has(0, 1)
}

func TestLeavingDuringAnOfferEndsTheEntryAndFreesTheTime(t *testing.T) {
	w := start(t)
	taken, zoe := w.hemmedIn("2027-03-02"), w.join(midweekWish, "zoe@example.com")
	taken.cancel()
	zoe.reload().says(200, "A time came free").press("Leave the waitlist").says(200, "You have left the waitlist").lacks("keep your place")
	w.person().open(tuesday).says(200, "This time is free")
}

func TestThoseInLineAreThoseWhoWaitForTheSameTimes(t *testing.T) {
	w := start(t)
	w.join(tuesdaysWish, "a@example.com").says(200, "Haircut with AnaTuesday 2 March", "number 1 in line")
	w.join("/wait/cut?with=ana&day=2027-03-03", "b@example.com").says(200, "number 1 in line")
	w.join("/wait/cut?with=ben&day=2027-03-02", "c@example.com").says(200, "number 1 in line")
	w.join("/wait/cut?day=2027-03-02", "d@example.com").says(200, "number 3 in line")
}

func TestWaitingForOneClass(t *testing.T) {
	w := start(t)
	const class = "yoga?start=2027-03-02T13:00&party="
	w.person().open("/wait/"+class+"3").says(200, "free now")
	morning, afternoon := w.person().book("/book/yoga?start=2027-03-02T09:00&party=8", "a@example.com"), w.person().book("/book/"+class+"6", "b@example.com")
	form := w.person().open("/wait/"+class+"3").says(200, "Tuesday 2 March, 13:00 to 14:00").lacks("free now")
	zoe := form.press("Join the waitlist", "name", "Zoë", "email", "zoe@example.com").says(200, "Yoga · 3 peopleTuesday 2 March at 13:00")
	if again := form.reload().press("Join the waitlist", "name", "Zoë", "email", "zoe@example.com"); again.url() != zoe.url() {
		t.Error("sending the form anew takes a second place")
	}
	morning.cancel()
	zoe.reload().says(200, "You are on the waitlist")
	afternoon.cancel()
	zoe.reload().says(200, "13:00 to 14:00", "3 people").press("No, pass it on").says(200, "You have left the waitlist", "You passed on")
}

func TestAnOfferEndsWhenItsTimeCanNoLongerBeGiven(t *testing.T) {
	const withCalendar = "email: ana@juniper.example, calendars: [{url: 'http://127.0.0.1:1/ana.ics'}]"
	apply := func(w *world, file string, busy ...engine.Busy) {
		def, err := host.Parse([]byte("url: " + w.origin + "\n" + file))
		must(w.t, err)
		_, err = w.Engine.Apply(w.t.Context(), def, busy...)
		must(w.t, err)
	}
	for name, takeAway := range map[string]func(*world){
		"time off": func(w *world) {
			_, err := w.Engine.Desk(w.Host("salon")).Block(w.t.Context(), engine.TimeOff{Resources: []string{"ana"}, Start: tuesdayAtTen, End: tuesdayAtTen.Add(time.Hour)})
			must(w.t, err)
		},
		"an outside event": func(w *world) {
			apply(w, strings.Replace(salon, "email: ana@juniper.example", withCalendar, 1))
			span := timeline.Span{Start: timeline.Of(tuesdayAtTen), End: timeline.Of(tuesdayAtTen.Add(time.Hour))}
			busy := engine.Busy{Resource: "ana", Calendar: w.Host("salon").Resource("ana").Calendars[0].ID, Spans: []timeline.Span{span}}
			must(w.t, w.Engine.SetBusy(w.t.Context(), w.ID("salon"), busy))
		},
		"the service is removed": func(w *world) { apply(w, strings.Replace(salon, "id: cut", "id: trim", 1)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			smtp, taken := w.withMail(), w.hemmedIn("2027-03-02")
			zoe := w.join("/wait/cut?with=ana&start=2027-03-02T10:00", "zoe@example.com")
			taken.cancel()
			offer := zoe.reload().says(200, "A time came free")
			takeAway(w)
			w.has(0, 3)
			zoe.reload().says(200, "can no longer give Tue 2 Mar, 10:00. You keep your place.", "number 1 in line").lacks("Agree and book")
			wantText(t, w.letter(smtp, "zoe@example.com", "No longer free").Text, "You keep your place", zoe.url())
			offer.press("Agree and book").says(409, "nothing was booked")
		})
	}
}

func TestAnAgentsEntryEndsWithItsOffer(t *testing.T) {
	w := start(t)
	taken := w.hemmedIn("2027-03-02")
	agent := func(name string) *engine.Guest {
		return w.Engine.Guest(w.Host("salon"), engine.Caller{Door: model.DoorUSP, Guest: "usp:" + name})
	}
	ask := waitlist.Ask{Service: "cut", Resource: "ana", Windows: []schcp.Window{{From: tuesdayAtTen, To: tuesdayAtTen.AddDate(0, 0, 3)}}}
	ids := map[string]string{}
	for _, name := range []string{"declines", "misses", "loses"} {
		entry, err := agent(name).Join(t.Context(), ask, model.Details{})
		must(t, err)
		ids[name] = entry.ID
	}
	taken.cancel()
	_, err := agent("declines").DeclineOffer(t.Context(), ids["declines"], nil)
	must(t, err)
	w.Pass(30 * time.Minute)
	_, err = w.Engine.Desk(w.Host("salon")).Block(t.Context(), engine.TimeOff{Start: tuesdayAtTen, End: tuesdayAtTen.Add(time.Hour)})
	must(t, err)
	for name, want := range map[string]schcp.WaitlistStatus{"declines": schcp.WaitlistLeft, "misses": schcp.WaitlistExpired, "loses": schcp.WaitlistExpired} {
		if entry, err := agent(name).Entry(t.Context(), ids[name]); err != nil || entry.Status != want || entry.Hold == nil {
			t.Errorf("the entry that %s its offer is %+v: %v", name, entry, err)
		}
	}
}
