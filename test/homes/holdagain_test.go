package homes

import (
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

const later = 3 * time.Hour

// isFree asks the salon, as anyone could.
func (w *world) isFree(start time.Time) bool {
	client := agent.Client{Now: w.Clock.Now}
	host := must.Get(client.Discover(w.t.Context(), w.salon))
	slots := must.Get(host.Slots(w.t.Context(), schcp.AvailabilityRequest{Service: "cut", From: start, To: start.Add(time.Hour)}))
	return len(slots) > 0 && slots[0].Start.Equal(start)
}

func (w *world) wantFree(want bool, starts ...time.Time) {
	w.t.Helper()
	for _, start := range starts {
		if got := w.isFree(start); got != want {
			w.t.Fatalf("%s is free: %t, want %t", start, got, want)
		}
	}
}

// take has someone else book a time at the salon.
func (w *world) take(start time.Time) {
	other := w.join("Zoe Park")
	other.Approve(other.Ask(w.salon, "cut", start))
	other.Round()
	wantConfirmed(w.t, other, 1)
}

func TestATimeIsHeldAgainOnOpeningAndOnYes(t *testing.T) {
	for name, starts := range map[string][]time.Time{"one": {tuesday}, "several": {tuesday, tuesday.Add(day), tuesday.Add(2 * day)}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			ana := w.join("Ana Lopez")
			link := ana.Ask(w.salon, "cut", starts...)

			// The time is given back before it can count against her as lapsed.
			w.Clock.Advance(9*time.Minute + 30*time.Second)
			ana.Round()
			w.wantFree(true, starts...)
			w.Clock.Advance(later)
			ana.Round()
			ana.Open("/").Says("It is not held just now")

			page := ana.Browser.Open(link)
			ana.Round()
			w.wantFree(false, starts...)
			w.Clock.Advance(20 * time.Minute)
			w.wantFree(true, starts...)
			wantPrompts(t, ana, 1, func() { page.Touch("Approve", ana.Passkey).Says("Approved") })
			ana.Round()
			wantConfirmed(t, ana, len(starts))
		})
	}
}

func TestOtherTermsAreNotSignedUnread(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	b := ana.Chromium()
	b.Open(ana.Ask(w.salon, "cut", tuesday))
	b.See("55.00", "Held until")

	w.Clock.Advance(20 * time.Minute)
	w.Apply("salon", strings.Replace(salonFile, "55.00", "70.00", 1))
	b.Click("Approve with passkey")
	b.See("The terms have changed", "Price: 55.00", "70.00")
	b.Look("home-terms-changed")
	if waiting := must.Get(ana.Home().Person.Waiting(t.Context())); len(waiting) != 1 || !waiting[0].Holding.Changed {
		t.Fatalf("these wait: %+v, want the one request, marked as changed", waiting)
	}

	w.Clock.Advance(20 * time.Minute)
	w.take(tuesday)
	b.Click("Approve with passkey")
	b.See("That time has gone", "Nothing has been signed")
	b.Click("Sign in to see the nearest times")
	b.Click("Sign in with passkey")
	b.Look("home-time-gone")
	b.Click(browsertest.Eval[string](b, `document.querySelector("[name=start]").textContent`))
	b.Click("Approve with passkey")
	ana.Round()
	wantConfirmed(t, ana, 1)
	if start := ana.Agenda()[0].Slot.Start; start.Equal(tuesday) || start.Sub(tuesday).Abs() > 2*time.Hour {
		t.Errorf("she is booked at %s, want near %s", start, tuesday)
	}
}

func TestABatchIsHeldAgainWholeOrNotAtAll(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	link := ana.Ask(w.salon, "cut", tuesday, tuesday.Add(day))
	w.Clock.Advance(later)
	w.take(tuesday.Add(day))

	page := ana.Browser.Open(link).Says("That time has gone").Says("3 March 2027")
	w.wantFree(true, tuesday)
	wantPrompts(t, ana, 1, func() { page.Press("Wednesday").Says("The terms have changed").Touch("Approve", ana.Passkey) })
	ana.Round()
	wantConfirmed(t, ana, 2)
}

func TestTheSamePersonIsAskedForAgain(t *testing.T) {
	w := newWorld(t)
	two := strings.NewReplacer("[marcus]", "[marcus, lena]", "services:", "  - {id: lena, name: Lena, type: staff}\nservices:").Replace(salonFile)
	w.Apply("salon", two)
	ana, ben := w.join("Ana Lopez"), w.join("Ben Okafor")
	ben.Ask(w.salon, "cut", tuesday)
	link := ana.Ask(w.salon, "cut", tuesday)
	first := ana.Browser.Open(link).Says("Lena")

	w.Clock.Advance(20 * time.Minute)
	first.Touch("Approve", ana.Passkey).Says("Approved").Says("Lena")
}

func TestALinkCannotKeepATimeHeld(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	link, scanner := ana.Ask(w.salon, "cut", tuesday), w.stranger()
	held := 0
	for range 8 {
		w.Clock.Advance(11 * time.Minute)
		scanner.get(link)
		if !w.isFree(tuesday) {
			held++
		}
	}
	if held != 5 {
		t.Errorf("the time was held again %d times, want 5", held)
	}
	_, page := scanner.get(link)
	wantText(t, page, "Sign in and hold it again")

	ana.Browser.Open(link+"/again").Touch("Approve", ana.Passkey)
	ana.Round()
	wantConfirmed(t, ana, 1)
}

func TestARequestEndsAtTheStart(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	w.Clock.Advance(tuesday.Sub(w.Clock.Now()) - later)
	link := ana.Ask(w.salon, "cut", tuesday)
	w.Clock.Advance(later)
	ana.Browser.Open(link).Says("This lapsed before it was answered")
}

func TestAMoveIsHeldAgain(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	ana.Approve(ana.Ask(w.salon, "cut", tuesday))
	ana.Round()
	entry, next := ana.Agenda()[0], tuesday.Add(day)
	s := ana.Home().Guest.Begin(t.Context())
	moved := must.Get(s.Move(t.Context(), guest.Ref{URL: entry.Host, ID: entry.ID}, guest.Change{When: next.Format(time.RFC3339)}))

	w.Clock.Advance(later)
	ana.Round()
	w.wantFree(true, next)
	page := ana.Browser.Open(s.Person.RequestLink(moved.Errand.Request.ID))
	w.wantFree(false, next)
	w.Clock.Advance(9 * time.Minute)
	wantPrompts(t, ana, 1, func() { page.Touch("Approve", ana.Passkey) })
	ana.Round()
	if start := ana.Agenda()[0].Slot.Start; !start.Equal(next) {
		t.Errorf("the booking is at %s, want %s", start, next)
	}
	if news := must.Get(ana.Home().Person.UnseenNews(t.Context())); len(news) > 0 {
		t.Errorf("she is told %+v, of what she did herself", news)
	}
}

func TestAMeetingIsHeldAgain(t *testing.T) {
	w := newWorld(t)
	ana, ben := w.join("Ana Lopez"), w.join("Ben Okafor")
	ana.Befriend(ben)
	arrange := func(organizer *hometest.Person, start time.Time, members ...agent.Member) (link string) {
		s := organizer.Home().Guest.Begin(t.Context())
		invitation := agent.Invitation{Title: "Catch up", Slot: schcp.Slot{Start: start, End: start.Add(time.Hour)}, Members: members}
		return s.Person.RequestLink(must.Get(s.Arrange(t.Context(), invitation, false)).Request.ID)
	}
	link := arrange(ana, tuesday, seat(t, ana), seat(t, ben))
	rival := arrange(ben, tuesday.Add(day), seat(t, ana), seat(t, ben))
	w.Clock.Advance(later)
	ana.Round()
	page := ana.Browser.Open(link)
	w.Clock.Advance(9 * time.Minute)
	wantPrompts(t, ana, 1, func() { page.Touch("Approve", ana.Passkey) })
	ana.Round()
	ben.Round()
	if invitations := must.Get(ben.Home().Guest.Inbox(t.Context())).Invitations; len(invitations) != 1 {
		t.Fatalf("he has %d invitations, want 1", len(invitations))
	}

	ana.Approve(arrange(ana, tuesday.Add(day), seat(t, ana), seat(t, ben)))
	ana.Round()
	ben.Browser.Open(rival).Says("could not be held again").Says("The meeting is off")
}
