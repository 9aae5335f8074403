package page_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

// club has a table for a party, a court for a length, and one class a week.
const club = `
name: The Club
timezone: America/Toronto
currency: CAD
hours: {mon-fri: ["09:00-12:00"]}
policies: {retention: P30D}
resources:
  - {id: ana, name: Ana, type: staff}
  - {id: ben, name: Ben, type: staff, hours: {tue-fri: ["09:00-12:00"]}}
  - {id: hall, name: Hall, type: room, hours: {tue: ["09:00-10:00"]}}
services:
  - id: lesson
    name: Lesson
    duration: {min: 30m, max: 90m, step: 30m}
    step: 30m
    party_size: {min: 1, max: 6}
    price: {amount: 10, per: person}
    needs: [{any_of: [ana, ben], selectable: true}]
  - {id: spin, name: Spin, duration: 1h, step: 1h, seats: 4, needs: [{any_of: [hall]}]}
`

const spin = "/book/spin?start=2027-03-02T09:00"

func startClub(t *testing.T) *world {
	t.Parallel()
	return newWorld(t, club, sitetest.Config{})
}

// holds checks what a page's form would send. Want has names and values in turn.
func (s *shown) holds(button string, want ...string) *shown {
	s.t.Helper()
	_, values := s.form(button)
	for i := 0; i < len(want); i += 2 {
		if got := values.Get(want[i]); got != want[i+1] {
			s.t.Fatalf("%s has %q in %s, want %q", s.url(), got, want[i], want[i+1])
		}
	}
	return s
}

func TestAClassWithoutRoomSaysSoAndStaysOnItsDay(t *testing.T) {
	w := startClub(t)
	w.person().book(spin+"&party=2", "two@example.com")
	for link, status := range map[string]int{"/book/spin?party=3": 200, "/book/spin?party=3&day=2027-03-02": 200, spin + "&party=3": 409} {
		w.person().open(link).says(status, "Tuesday 2 March", "09:00 Only 2 left", "Tue 9 Mar")
	}
	w.person().open("/book/spin").press("09:00", "party", "3").says(409, "Tuesday 2 March", "Only 2 left").holds("Tue 9 Mar", "party", "3")
	w.has(0, 1)

	w.person().book(spin+"&party=2", "more@example.com")
	full := w.person().open("/book/spin?party=2").says(200, "Tuesday 2 March", "09:00 Full")
	full.press("Tue 9 Mar").says(200, "Tuesday 9 March", "4 left").holds("09:00", "party", "2")
	if joining := full.press("Join the waitlist for 09:00").url(); !strings.Contains(joining, "/wait/spin?party=2&start=2027-03-02T14:00:00Z") {
		t.Errorf("the waitlist is at %s", joining)
	}
}

func TestNoOtherDayStandsInForOneWithoutAFreeTime(t *testing.T) {
	w := startClub(t)
	monday := w.person().open("/book/lesson").says(200, "Monday 1 March")
	monday.press("Show times", "with", "ben").says(200, "Monday 1 March", "No free time on 1 March", "Tue 2 Mar")
	w.person().open("/book/spin?day=2027-03-31").says(200, "Wednesday 31 March", "Tue 23 Mar", "Tue 30 Mar", "Tue 6 Apr")
	w.person().open("/book/spin?day=2027-02-02").says(200, "That day has passed", "Monday 1 March")
	monday.press("Later month").says(200, "Thursday 1 April")
	if joining := monday.press("Friday 5 March").press("Join the waitlist", "party", "4").url(); !strings.Contains(joining, "day=2027-03-05&minutes=30&party=4") {
		t.Errorf("the waitlist is at %s", joining)
	}
	monday.press("09:00", "party", "7").says(400, "1 to 6").holds("09:00", "party", "7")
	w.has(0, 0)
}

func TestWhatWasTypedFillsTheNextFormUntilSheHasBooked(t *testing.T) {
	w := startClub(t)
	// These are the longest notes, in letters that take most room.
	random, letters := rand.New(rand.NewPCG(1, 1)), make([]rune, 2000)
	for i := range letters {
		letters[i] = 0x4e00 + random.Int32N(20000)
	}
	typed := []string{"name", "Zoë Ng", "email", "zoe@example.com", "notes", string(letters)}
	const day = "/book/lesson?with=ana&day=2027-03-02"

	p := w.person()
	times := p.open(day).press("09:00").press("Choose another time", typed...)
	details := times.press("09:30").holds("Agree", typed...)
	if strings.Contains(times.url()+details.url(), "example") {
		t.Errorf("her address is in %s or %s", times.url(), details.url())
	}

	w.Pass(11 * time.Minute)
	w.person().book("/book/lesson?with=ana&start=2027-03-02T09:30", "quick@example.com")
	typed[1] = "Zoë N."
	details = details.press("Agree", typed...).says(409, "That time has gone", "Tuesday 2 March").press("10:00").holds("Agree", typed...)

	details.press("Agree").says(200, "You are booked", "Zoë N.")
	p.open(day).press("11:00").holds("Agree", "name", "", "notes", "")
}

func TestARefusedBookingKeepsItsForm(t *testing.T) {
	w := startClub(t)
	p := w.person()
	p.client.Jar = nil
	details := p.open(spin).press("Continue")
	must(t, w.Engine.Suspend(t.Context(), w.ID("salon"), true))
	typed := []string{"name", "Zoë", "email", "zoe@example.com", "notes", "By the window"}
	details = details.press("Agree", typed...).says(503, "not taking bookings").holds("Agree", typed...)
	must(t, w.Engine.Suspend(t.Context(), w.ID("salon"), false))
	details.press("Agree").says(200, "You are booked", "By the window")
}

func TestAHoldStaysUntilAnotherHasBeenTaken(t *testing.T) {
	t.Parallel()
	w := newWorld(t, club+"limits: {holds_per_guest: 1}", sitetest.Config{})
	zoe := w.person()
	otherTab := zoe.open("/book/lesson?with=ana&minutes=60&day=2027-03-02")
	first := otherTab.press("09:00")
	w.person().book("/book/lesson?with=ana&start=2027-03-02T11:00", "quick@example.com")
	otherTab.press("11:00").says(409, "not free")
	zoe.open(first.url()).says(200, "Held for you")

	// The next needs half of her first hold's time, and its place under the limit.
	second := otherTab.press("09:30").says(200, "09:30 to 10:30")
	w.has(1, 1)
	zoe.open(first.url()).says(410, "no longer held")

	// This refusal comes after the old hold has been let go within the transaction.
	w.Apply("salon", club+"limits: {holds_per_guest: 2}")
	zoe.open(spin).press("Continue").says(200, "Held for you")
	w.Apply("salon", club+"limits: {holds_per_guest: 1}")
	otherTab.press("10:00").says(429, "as many times as is allowed (1)")
	w.has(2, 1)
	second.press("Agree", "name", "Zoë", "email", "zoe@example.com").says(200, "You are booked", "09:30 to 10:30")
}

func TestASecondBookingAtOneTimeIsMadeOnlyKnowingly(t *testing.T) {
	w := startClub(t)
	zoe, typed := w.person(), []string{"name", "Zoë", "email", "zoe@example.com"}
	unwarned := zoe.open(spin).press("Continue")
	zoe.book("/book/lesson?start=2027-03-02T09:30", "zoe@example.com")
	const warning = "You already have a booking: Lesson, Tue 2 Mar, 09:30"
	warned := unwarned.press("Agree", typed...).says(409, warning)
	w.has(1, 1)
	warned.press("Agree and book as well").says(200, "You are booked")
	zoe.open("/book/lesson?day=2027-03-02").says(200, warning).press("10:00").says(200).lacks("already")
	w.person().open("/book/lesson?day=2027-03-02").lacks("already")
}

func TestZonesHaveTheirPresentNames(t *testing.T) {
	w := startClub(t)
	w.person().open("/book/lesson?tz=Asia/Calcutta").says(200, "Kolkata time", "Time zoneToronto").lacks("Calcutta", "local").
		holds("19:30", "tz", "Asia/Kolkata").press("19:30").says(200, "Kolkata time")
	w.person().open("/book/lesson?tz=Etc/GMT%2B5").says(200, "UTC-5 time")
	w.Apply("salon", strings.Replace(club, "America/Toronto", "Europe/Kiev", 1))
	w.person().open("/").says(200, "Kyiv time").lacks("Kiev")
	if times := w.person().open("/book/lesson?tz=Europe/Kyiv").lacks("Kiev"); strings.Count(times.text, "Kyiv") != 2 {
		t.Errorf("Kyiv is not named once in the list and once over the times:\n%s", times.text)
	}
}
