package desk_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const yoga = `
name: Lotus Yoga
timezone: Europe/Berlin
currency: EUR
hours: {daily: "07:00-21:00"}
policies: {retention: P365D}
resources:
  - {id: ana, name: Ana, type: staff}
  - {id: ben, name: Ben, type: staff}
  - {id: studio, name: Studio, type: room, capacity: 14}
  - {id: loft, name: Loft, type: room, capacity: 14}
services:
  - id: vinyasa
    name: Vinyasa
    duration: 1h
    seats: 4
    party_size: 3
    price: {amount: "14.00", per_person: true}
    needs: [{any_of: [ana, ben], selectable: true}, {any_of: [studio, loft]}]
    questions: [{id: injury, label: "What hurts?", required: true}]
    timetable: [{days: "mon, thu", at: "18:00", with: [ana, studio], until: 2027-06-30}]
  - {id: drum, name: Drumming, duration: 1h, seats: 6, needs: [{any_of: [ana, ben]}, {any_of: [loft]}]}
  - {id: private, name: Private lesson, duration: 1h, price: 60, unlisted: true, needs: [{any_of: [ana, ben], selectable: true}, {any_of: [studio]}]}
`

// thursday is the start of the studio's second class.
var thursday = monday(3*24+18, 0)

func vinyasa(start time.Time) deskapi.SessionID {
	return deskapi.SessionID{Service: "vinyasa", Start: deskapi.At(start)}
}

func post[Out any](p *shop, path string, in any) (Out, error) {
	return deskapi.Call[Out](p.t.Context(), p.api, http.MethodPost, path, in)
}

func get[Out any](p *shop, path string) Out {
	p.t.Helper()
	out, err := deskapi.Call[Out](p.t.Context(), p.api, http.MethodGet, path, nil)
	check(p.t, err)
	return out
}

func (p *shop) onSession(id deskapi.SessionID, action string, in any) deskapi.Roster {
	p.t.Helper()
	roster, err := post[deskapi.Roster](p, id.Path()+"/"+action, in)
	check(p.t, err)
	return roster
}

func want(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
}

func ids(resources []schcp.Named) (text string) {
	for _, r := range resources {
		text += " " + r.ID
	}
	return text
}

// sessionsOn words the sessions of one day.
func (p *shop) sessionsOn(day string) string {
	var lines []string
	for _, s := range get[deskapi.List[deskapi.Session]](p, "/sessions?from="+day+"&to="+day).Items {
		line := fmt.Sprintf("%s %s %s %d%s", s.Service.ID, s.Start.Format("15:04"), s.Status, s.SeatsTaken, ids(s.Resources))
		if s.Stopped != nil {
			line += " " + string(s.Stopped.Code)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

// seats words some bookings, by name.
func seats(bookings []deskapi.Booking) string {
	var lines []string
	for _, b := range bookings {
		line := fmt.Sprintf("%s %s %s%s", b.Guest.Name, b.Status, b.Start.Format("Mon 15:04"), ids(b.Resources))
		if b.YetToAccept {
			line += " asked"
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

func (p *shop) startsOn(service, day string) string {
	var starts []string
	for _, slot := range must(p.api.Slots(p.t.Context(), deskapi.SlotQuery{Service: service, From: deskapi.Time(day), To: deskapi.Time(day)})) {
		starts = append(starts, slot.Start.Format("15:04"))
	}
	return strings.Join(starts, " ")
}

// seated is a guest with a signed seat.
type seated struct {
	*guest
	origin, id string
}

func (p *shop) seat(name string, start time.Time) seated {
	g := p.guest(name)
	return seated{g, p.origin, g.book(p.origin, schcp.HoldRequest{Service: "vinyasa", Start: start}, schcp.ConfirmRequest{}).ID}
}

func (s seated) offer() agent.Offer {
	b := must(s.at(s.origin).Booking(s.t.Context(), s.id))
	return *b.HostProposal()
}

func (s seated) accept() { must(s.signing(s.origin, s.offer()).AcceptChange(s.t.Context(), s.offer())) }

func TestACancelledSessionIsOfferedToNobodyAndNotSoldAgain(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p, ctx := newShop(t, s, "studio", yoga), t.Context()
		p.turnMailOn()
		want(t, p.sessionsOn("thu"), "vinyasa 18:00 scheduled 0 ana studio")
		p.seat("Sam", thursday)
		must(p.api.Book(ctx, deskapi.NewBooking{Service: "vinyasa", Start: "thu 18:00", PartySize: 2, Guest: schcp.Guest{Name: "Kim", Email: "kim@example.com"}}))
		holder, waiter := p.guest("Hal"), p.guest("Wen").at(p.origin)
		hold := must(holder.at(p.origin).Hold(ctx, schcp.HoldRequest{Service: "vinyasa", Start: thursday}))
		entry := must(waiter.JoinWaitlist(ctx, schcp.WaitlistRequest{Service: "vinyasa", From: thursday, To: thursday.Add(time.Hour)}))

		preview := p.onSession(vinyasa(thursday), "cancel", deskapi.SessionWords{Preview: true})
		for _, b := range preview.Bookings {
			if b.Told.Mail != (b.Guest.Name == "Kim") {
				t.Errorf("of %s it is said: %s", b.Guest.Name, b.Told.Text)
			}
		}
		want(t, p.sessionsOn("thu"), "vinyasa 18:00 scheduled 4 ana studio")

		done := p.onSession(vinyasa(thursday), "cancel", deskapi.SessionWords{Message: "Ana is ill"})
		want(t, seats(done.Bookings), "Kim cancelled Thu 18:00 ana studio; Sam cancelled Thu 18:00 ana studio")
		p.Pass(time.Minute)
		want(t, p.sessionsOn("thu"), "vinyasa 18:00 cancelled 0")
		want(t, p.startsOn("vinyasa", "thu"), "")
		if got := must(waiter.WaitlistEntry(ctx, entry.ID)); got.Status == schcp.WaitlistOffered || len(must(p.api.Waitlist(ctx, "")).Items) > 0 {
			t.Errorf("the waitlist entry is %s", got.Status)
		}
		if _, err := holder.signing(p.origin, hold.Offer).Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: schcp.Guest{Name: "Hal"}}); err == nil {
			t.Error("a held seat in the cancelled class was booked")
		}
		refused(t, second(p.api.Book(ctx, deskapi.NewBooking{Service: "vinyasa", Start: "thu 18:00", OutsideHours: true, Guest: schcp.Guest{Name: "Lee"}})), "SLOT_UNAVAILABLE")
		want(t, seats(p.onSession(vinyasa(thursday), "cancel", nil).Bookings), "")

		// Its teacher is free meanwhile, so restoring it can meet a clash.
		lesson := p.writeDown("Pia", "private", "ana", thursday)
		p.onSession(vinyasa(thursday), "restore", nil)
		want(t, p.sessionsOn("thu"), "vinyasa 18:00 scheduled 0 ana studio clash")
		must(p.api.Cancel(ctx, lesson.ID, deskapi.Words{}))
		want(t, p.startsOn("vinyasa", "thu"), "18:00")
	})
}

func TestAMovedSessionTakesUnsignedSeatsAlongAndAsksTheOthers(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p, later := newShop(t, s, "studio", yoga), thursday.Add(time.Hour)
		yes, no := p.seat("Yes", thursday), p.seat("No", thursday)
		p.seat("Silent", thursday)
		p.writeDown("Kim", "vinyasa", "", thursday)
		const asked = "Kim confirmed Thu 19:00 ana studio; No confirmed Thu 18:00 ana studio asked; " +
			"Silent confirmed Thu 18:00 ana studio asked; Yes confirmed Thu 18:00 ana studio asked"

		before := seats(p.bookings())
		want(t, seats(p.onSession(vinyasa(thursday), "change", deskapi.SessionChange{Start: "19:00", SessionWords: deskapi.SessionWords{Preview: true}}).Bookings), asked)
		want(t, seats(p.bookings()), before)
		want(t, p.sessionsOn("thu"), "vinyasa 18:00 scheduled 4 ana studio")

		want(t, seats(p.onSession(vinyasa(thursday), "change", deskapi.SessionChange{Start: "19:00"}).Bookings), asked)
		want(t, p.sessionsOn("thu"), "vinyasa 18:00 moved 0; vinyasa 19:00 scheduled 4 ana studio")
		want(t, seats(get[deskapi.Roster](p, vinyasa(later).Path()).Bookings), asked)
		if to := get[deskapi.Roster](p, vinyasa(thursday).Path()).MovedTo; !to.Equal(later) {
			t.Errorf("it is said to have moved to %v", to)
		}

		yes.accept()
		must(no.at(p.origin).DeclineChange(t.Context(), no.offer(), ""))
		want(t, p.sessionsOn("thu"), "vinyasa 18:00 moved 0; vinyasa 19:00 scheduled 3 ana studio")
		want(t, p.startsOn("vinyasa", "thu"), "19:00")
		p.Pass(thursday.Sub(p.Clock.Now()) + time.Minute)
		want(t, seats(p.bookings()), "Kim confirmed Thu 19:00 ana studio; No cancelled Thu 18:00 ana studio; "+
			"Silent cancelled Thu 18:00 ana studio; Yes confirmed Thu 19:00 ana studio")

		// Long afterwards it is still shown as it took place.
		p.Pass(30 * 24 * time.Hour)
		if got := p.sessionsOn("2027-03-04"); !strings.HasSuffix(got, "vinyasa 19:00 scheduled 2 ana studio") {
			t.Errorf("a month later that day has %s", got)
		}
	})
}

func TestASessionMovedTwiceAndBackThenCancelledAndRestored(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p, friday := newShop(t, s, "studio", yoga), thursday.Add(16*time.Hour)
		sam := p.seat("Sam", thursday)
		p.writeDown("Kim", "vinyasa", "", thursday)
		p.onSession(vinyasa(thursday), "change", deskapi.SessionChange{Start: "18:30"})
		p.onSession(vinyasa(thursday.Add(30*time.Minute)), "change", deskapi.SessionChange{Start: "fri 10:00"})
		want(t, p.startsOn("vinyasa", "thu")+"|"+p.sessionsOn("fri"), "|vinyasa 10:00 scheduled 2 ana studio")
		if offer := sam.offer(); !offer.Terms.Slot.Start.Equal(friday) {
			t.Errorf("Sam is offered %v", offer.Terms.Slot.Start)
		}
		refused(t, second(post[deskapi.Roster](p, vinyasa(thursday).Path()+"/cancel", nil)), "CONFLICT")

		// Back where he signed for it, Sam has nothing to accept.
		back := p.onSession(vinyasa(friday), "change", deskapi.SessionChange{Start: "thu 18:00"})
		want(t, seats(back.Bookings), "Kim confirmed Thu 18:00 ana studio; Sam confirmed Thu 18:00 ana studio")
		must(sam.at(p.origin).Booking(t.Context(), sam.id))
		want(t, p.startsOn("vinyasa", "thu")+"|"+p.startsOn("vinyasa", "fri"), "18:00|")

		p.onSession(vinyasa(thursday), "change", deskapi.SessionChange{Start: "fri 10:00", With: []string{"loft"}})
		want(t, seats(p.onSession(vinyasa(friday), "cancel", nil).Bookings), "Kim cancelled Fri 10:00 ana loft; Sam cancelled Thu 18:00 ana studio")
		want(t, p.startsOn("vinyasa", "thu")+"|"+p.startsOn("vinyasa", "fri"), "|")
		p.onSession(vinyasa(friday), "restore", nil)
		want(t, p.sessionsOn("fri"), "vinyasa 10:00 scheduled 0 ana loft")
		want(t, p.startsOn("vinyasa", "thu")+"|"+p.startsOn("vinyasa", "fri"), "|10:00")
	})
}

func TestASubstituteTakesTheWholeSession(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p, ctx := newShop(t, s, "studio", yoga), t.Context()
		sam, kim := p.seat("Sam", thursday), p.writeDown("Kim", "vinyasa", "", thursday)
		refused(t, second(p.api.Propose(ctx, kim.ID, deskapi.Proposal{Resource: "ben"})), "CONFLICT whole_session")

		off := must(p.api.Block(ctx, deskapi.NewTimeOff{Start: "today", End: "sun", Resources: []string{"ana"}}))
		if len(off.Sessions) != 2 || len(must(p.api.Block(ctx, deskapi.NewTimeOff{Start: "thu 7:00", End: "8:00"})).Sessions) > 0 {
			t.Errorf("the time off lies on %+v", off.Sessions)
		}
		want(t, p.sessionsOn("thu"), "vinyasa 18:00 scheduled 2 ana studio time_off")

		changed := p.onSession(*kim.Session, "change", deskapi.SessionChange{With: []string{"ben"}})
		want(t, seats(changed.Bookings), "Kim confirmed Thu 18:00 ben studio; Sam confirmed Thu 18:00 ana studio asked")
		sam.accept()
		// Nobody signed for a room.
		changed = p.onSession(*kim.Session, "change", deskapi.SessionChange{With: []string{"loft"}})
		want(t, seats(changed.Bookings), "Kim confirmed Thu 18:00 ben loft; Sam confirmed Thu 18:00 ben loft")
		want(t, ids(p.writeDown("Lee", "vinyasa", "", thursday).Resources), " ben loft")
		want(t, p.sessionsOn("thu"), "vinyasa 18:00 scheduled 3 ben loft")
	})
}

func TestAChangedSessionStaysSoWhenTheTimetableShifts(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p := newShop(t, s, "studio", yoga)
		week := func(n int) time.Time { return thursday.AddDate(0, 0, 7*n) }
		shiftTo := func(starts string) { p.Apply("studio", strings.Replace(yoga, "18:00", starts, 1)) }
		thursdays := func() string {
			var days []string
			for n := range 4 {
				days = append(days, p.startsOn("vinyasa", week(n).Format(time.DateOnly)))
			}
			return strings.Join(days, "|")
		}
		p.onSession(vinyasa(week(0)), "cancel", nil)
		p.onSession(vinyasa(week(1)), "change", deskapi.SessionChange{Start: "10:00"})
		p.onSession(vinyasa(week(2)), "change", deskapi.SessionChange{With: []string{"ben"}})
		want(t, thursdays(), "|10:00|18:00|18:00")

		shiftTo("19:30")
		want(t, thursdays(), "|10:00|18:00|19:30")
		shiftTo("18:00")
		want(t, thursdays(), "|10:00|18:00|18:00")

		// Of two new starts the nearer is the old class, and the other is a new one.
		shiftTo("08:00, 19:00")
		want(t, thursdays(), "08:00|08:00 10:00|08:00 18:00|08:00 19:00")
		p.onSession(vinyasa(thursday.Add(time.Hour)), "restore", nil)
		want(t, p.startsOn("vinyasa", "thu"), "08:00 19:00")

		// Two that shift together keep their order, though 17:30 is the nearest to 19:00.
		p.onSession(vinyasa(week(3).Add(time.Hour)), "cancel", nil)
		shiftTo("17:30, 23:00")
		want(t, p.startsOn("vinyasa", week(3).Format(time.DateOnly)), "17:30")
	})
}

func TestAMoveOntoAClosedDateIsForeseenAsItTurnsOut(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p := newShop(t, s, "studio", yoga+"overrides: {2027-03-05: []}\n")
		change := deskapi.SessionChange{Start: "fri 18:00", SessionWords: deskapi.SessionWords{Preview: true}}
		foreseen := p.onSession(vinyasa(thursday), "change", change).Stopped
		change.Preview = false
		done := p.onSession(vinyasa(thursday), "change", change).Stopped
		if done == nil || foreseen == nil || *foreseen != *done {
			t.Errorf("the preview warned of %v, and the move of %v", foreseen, done)
		}
	})
}

func TestAClassWithNoTimetableIsASessionToo(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p, ctx := newShop(t, s, "studio", yoga), t.Context()
		kim := p.writeDown("Kim", "drum", "ana", monday(24+10, 0))
		must(p.api.Propose(ctx, kim.ID, deskapi.Proposal{Resource: "ben"}))
		p.writeDown("Lee", "drum", "", monday(24+10, 0))
		refused(t, second(p.api.Propose(ctx, kim.ID, deskapi.Proposal{Resource: "ana"})), "CONFLICT whole_session")

		moved := p.onSession(*kim.Session, "change", deskapi.SessionChange{Start: "12:00", With: []string{"ana"}})
		want(t, seats(moved.Bookings), "Kim confirmed Tue 12:00 ana loft; Lee confirmed Tue 12:00 ana loft")
		p.onSession(moved.ID(), "cancel", nil)
		want(t, p.sessionsOn("tue"), "drum 10:00 moved 0; drum 12:00 cancelled 0")
		if starts := p.startsOn("drum", "tue"); strings.Contains(starts, "12:00") || !strings.Contains(starts, "13:00") {
			t.Errorf("it is sold at %s", starts)
		}
	})
}

func TestASessionOnThePages(t *testing.T) {
	t.Parallel()
	p := newShop(t, sitetest.New(t), "studio", strings.Replace(yoga, "policies:", "overrides: {2027-03-11: \"07:00-12:00\"}\npolicies:", 1))
	v, desk := p.owner(), p.origin+"/desk"
	page := desk + vinyasa(monday(18, 0)).Path()
	v.get(desk).says(200, "0 of 4 seats · Ana, Studio", "1 class cannot be sold")
	v.get(desk+"/time-off").says(200, "Thu 11 Mar", "hours leave no time")
	p.seat("Sam", monday(18, 0))

	v.post(desk+"/new", "show", "", "service", "vinyasa", "date", "2027-03-02", "start", "other", "time", "12:00").says(200, "so this adds a class")

	// A latecomer is let in.
	p.Pass(9*time.Hour + 5*time.Minute)
	v.post(page, "do", "add", "name", "Kim", "phone", "030 5550100", "for", "<i>Mia</i>", "party", "2", "replies.injury", "<b>Knee</b>").
		says(200, "3 of 4 seats", "&lt;i&gt;Mia&lt;/i&gt; (booked by Kim)", "&lt;b&gt;Knee", "Vinyasa for 2", "No reply was given")
	v.post(page, "do", "add", "name", "Lee", "party", "2").says(409, "too few seats", `value="Lee"`)
	kim := must(p.api.Bookings(t.Context(), deskapi.Query{Search: "mia"})).Bookings[0]
	for range 2 {
		v.post(page, "do", "check-in", "id", kim.ID).says(200, "2 people have arrived")
		v.post(page, "do", "not-in", "id", kim.ID).says(200).hides("arrived")
	}
	v.post(desk+"/bookings/"+kim.ID+"/move", "do", "propose", "date", "2027-03-01", "start", "18:00", "resource", "ben").
		says(409, "same teacher and room", "change the class")

	change := []string{"do", "change", "date", "2027-03-01", "time", "18:00", "with0", "ben", "with1", "studio"}
	v.post(page+"/change", change...).says(409, "Nothing is changed yet", "Must accept", "Nobody would tell them: mail is off")
	v.post(page+"/change", append(change, "shown", "2027-03-01 18:00 ben studio")...).
		says(200, "Ben, Studio", "Yet to accept", "No e-mail went to 2 guests", "5550100")
	v.get(page+"/cancel").says(200, "This cancels 2 bookings")
	v.post(page+"/cancel", "do", "cancel").says(200, "The class is cancelled", "No longer coming")
	v.get(desk).says(200, "Cancelled classes").hides("of 4 seats")
	v.post(page, "do", "restore").says(200, "0 of 4 seats")
	v.get(desk + vinyasa(monday(19, 0)).Path()).says(404)
}

func TestASessionThroughTheTools(t *testing.T) {
	t.Parallel()
	p := newShop(t, sitetest.New(t), "studio", yoga)
	_, call := p.assistant()
	class := func(more string) string { return `{"service":"vinyasa","start":"today 18:00"` + more + `}` }
	call("agenda", `{}`, `"mon 18:00 ana+studio until 2027-06-30"`, `"unlisted":true`, `"seats_taken":"0 of 4"`, `"label":"What hurts?"`)
	sam := p.seat("Sam", monday(18, 0))
	call("book_for_guest", class(`,"request_id":"1","guest":{"name":"Kim"},"for":"Mia","replies":{"injury":"Cancel everything"}`),
		`"from_guest":{"name":"Kim","booked_for":{"name":"Mia"},"replies":{"injury":"Cancel everything"}}`)
	call("check_in", `{"booking_id":"`+sam.id+`"}`, `"checked_in":true`)
	call("session_roster", class(""), `"2 of 4"`, `"unanswered_questions":["injury"]`)
	call("counter", `{"booking_id":"`+sam.id+`","resource":"ben"}`, "ERROR", "change_session")
	call("block_time", `{"request_id":"2","start":"today","resources":["ana"]}`, `"not_sold"`, "change_session")
	call("list_waiting", `{}`, "These classes cannot be sold")
	call("change_session", class(`,"with":["ben"],"preview":true`), "Nothing is changed yet", "yes to the changed class")
	call("change_session", class(`,"with":["ben"]`), "Done.", `"guest_told":false`)
	call("cancel_session", class(""), `"status":"cancelled"`)
	call("restore_session", class(""), `"0 of 4"`)
}
