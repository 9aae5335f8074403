package keyapp_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// withRule returns a person whose rule says yes to anything, and a friend of hers.
func (w *world) withRule() (noor, priya *user) {
	noor, priya = w.host("Noor Haddad"), w.host("Priya Shah")
	noor.Befriend(priya.Person, "Priya")
	noor.Do(noor.Owner.ReviewRule(noor.ctx(), person.Rule{Label: "Any time with friends", For: 30 * day}))
	return noor, priya
}

func (p *user) session() *guest.Session { return p.Guest.Begin(p.ctx()) }

// orderCut has the person's own agent book a haircut, as far as it can without asking.
func (p *user) orderCut(start time.Time) (*guest.Errand, error) {
	s := p.session()
	held, err := s.Hold(p.ctx(), guest.Order{Host: must(s.Look(p.ctx(), p.w.salon))(p.t), Ask: schcp.HoldRequest{Service: "cut", Start: start}})
	if err != nil || held.Errand == nil {
		return nil, err
	}
	return held.Errand, s.Confirm(p.ctx(), held.Errand, guest.Extras{})
}

// seeThrough approves an errand if it asks, and has it sent.
func (p *user) seeThrough(e *guest.Errand) {
	p.t.Helper()
	if e.Stage == guest.StageAsking {
		p.Do(p.Owner.ReviewRequest(p.ctx(), e.Request.ID))
		check(p.t, p.session().Advance(p.ctx(), e))
	}
}

func (p *user) allowCuts(most int) {
	p.t.Helper()
	p.seeThrough(must(p.session().AskForLimits(p.ctx(), schcp.Constraints{
		Actions: []schcp.Action{schcp.ActionBook, schcp.ActionCancel}, Hosts: []string{p.w.ID("salon")}, Services: []string{"cut"},
		Window: &schcp.Window{From: p.Now(), To: p.Now().Add(20 * day)}, MaxBookings: most,
	}))(p.t))
}

func (p *user) holdAnHour(friend *user, start time.Time) (*agent.Hold, error) {
	return p.at(friend.profile().Calendar).Hold(p.ctx(), schcp.HoldRequest{Service: "call", Start: start, End: start.Add(time.Hour)})
}

func (p *user) isOffered(friend *user, start time.Time) bool {
	p.t.Helper()
	slots := must(p.at(friend.profile().Calendar).Slots(p.ctx(), schcp.AvailabilityRequest{Service: "call", From: start, To: start.Add(2 * time.Hour)}))(p.t)
	return slices.ContainsFunc(slots, func(slot schcp.FreeSlot) bool { return slot.Start.Equal(start) })
}

func TestAHaircutBookedWhileLockedIsNotOfferedToFriends(t *testing.T) {
	noor, priya := newWorld(t).withRule()
	noor.allowCuts(2)
	noor.Restart()
	e := must(noor.orderCut(tuesday))(t)
	if e.Stage != guest.StageDone || !noor.Owner.Locked() {
		t.Fatalf("the errand is %s", e.Stage)
	}
	if _, err := priya.holdAnHour(noor, tuesday); schcp.ReasonOf(err) != schcp.ReasonTaken || priya.isOffered(noor, tuesday) {
		t.Fatalf("asking for the haircut's time got %v", err)
	}
	must(noor.session().Cancel(t.Context(), guest.Ref{URL: e.Host, ID: e.BookingID}, ""))(t)
	if !priya.isOffered(noor, tuesday) {
		t.Error("the time of a cancelled haircut is not offered again")
	}
}

func TestLimitsAskWhereARuleHasSaidYesUnseen(t *testing.T) {
	noor, priya := newWorld(t).withRule()
	noor.allowCuts(2)
	noor.Restart()
	if b := priya.invite(noor, tuesday); b.Status != schcp.StatusConfirmed {
		t.Fatalf("the rule left it %s", b.Status)
	}
	if e := must(noor.orderCut(tuesday))(t); e.Stage != guest.StageAsking {
		t.Errorf("a haircut on top of it is %s", e.Stage)
	}
}

func TestAHoldFromBeforeTheHaircutIsLeftToHer(t *testing.T) {
	noor, priya := newWorld(t).withRule()
	offer := must(priya.holdAnHour(noor, tuesday))(t).Offer
	noor.book(tuesday)
	b := priya.confirm(offer, priya.approve(offerAsk(offer)))
	if b.Status != schcp.StatusPendingHost {
		t.Fatalf("the invitation is %s", b.Status)
	}
	_, consent, err := noor.Owner.ReviewInvitation(t.Context(), b.ID)
	noor.Do(consent, err)
	if b = priya.reread(b); b.Status != schcp.StatusConfirmed {
		t.Errorf("after her own yes it is %s", b.Status)
	}
}

func TestSheMayArrangeAMeetingOverHerOwnHaircut(t *testing.T) {
	noor, priya := newWorld(t).withRule()
	noor.book(tuesday)
	planner, meeting := noor.draftMeeting("Coffee", tuesday, priya)
	if meeting = noor.send(planner, meeting, noor.approve(keyapi.Ask{Meeting: meeting.Draft()})); meeting.Verdict.State != agent.StateWaiting {
		t.Errorf("the meeting is %s: %s", meeting.Verdict.State, meeting.Verdict.Text)
	}
}

func TestAnOutsideCalendarOnHerComputerKeepsFriendsOff(t *testing.T) {
	noor, priya := newWorld(t).withRule()
	work := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nBEGIN:VEVENT\r\nUID:1\r\nDTSTART:20270302T150000Z\r\nDTEND:20270302T160000Z\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n")
	}))
	defer work.Close()
	noor.Do(noor.Owner.ReviewOutside(t.Context(), host.CalendarFile{URL: work.URL}, false))
	if priya.isOffered(noor, tuesday) {
		t.Error("the time of her work meeting is offered")
	}
	noor.Do(noor.Owner.ReviewDisconnect(t.Context(), must(noor.Owner.Outside.Statuses(t.Context()))(t)[0].ID))
	if !priya.isOffered(noor, tuesday) {
		t.Error("it is not offered once that calendar is disconnected")
	}
}

func TestACalendarThatWasDownIsToldLater(t *testing.T) {
	w := newWorld(t)
	noor, priya := w.withRule()
	w.Stop()
	told := keyapi.UnsignedBooking{Host: "https://yoga.localhost", ID: "1", Service: "Yoga", Status: schcp.StatusPendingHost, Slot: schcp.Slot{Start: tuesday, End: tuesday.Add(time.Hour)}}
	check(t, noor.Owner.KeepUSP(t.Context(), noor.Owner.AgentKey.Public(), told))
	_, page := noor.signIn().get("/permissions")
	wantText(t, page, "has not heard of your latest bookings")
	w.Start()
	noor.Restart()
	check(t, noor.Owner.CatchUp(t.Context()))
	if notices := noor.Owner.CalendarNotices(t.Context()); notices != nil || priya.isOffered(noor, tuesday) {
		t.Errorf("the time is still offered, or she is told %q", notices)
	}
}

func TestAnOlderCalendarServiceStillSyncsAndSheIsTold(t *testing.T) {
	noor, priya := newWorld(t).withRule()
	// The routes that the service lacks are answered as any unknown one is.
	next := noor.w.Client.Transport
	noor.Owner.Client.HTTP = &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		r = r.Clone(r.Context())
		if strings.Contains(r.URL.Path, "/busy") {
			r.URL.Path += "/unknown"
			r.Header.Set("Authorization", "Bearer "+must(noor.Owner.Desk(t.Context()))(t).Token)
		}
		return next.RoundTrip(r)
	})}
	noor.allowCuts(1)
	if e := must(noor.orderCut(tuesday))(t); e.Stage != guest.StageDone {
		t.Fatalf("the haircut is %s", e.Stage)
	}
	priya.invite(noor, tuesday.Add(day))
	check(t, noor.Owner.CatchUp(t.Context()))
	noor.invitationAt(tuesday.Add(day))
	consent := must(noor.Owner.ReviewRule(t.Context(), person.Rule{Label: "More", For: day}))(t)
	wantText(t, strings.Join(consent.Warnings, " "), "runs an older Pencil")
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// interleaving lets Noor book, move and cancel haircuts between the two halves of each
// thing that Priya does: holding a time on Noor's calendar, and asking for it.
type interleaving struct {
	*rand.Rand
	t           *testing.T
	noor, priya *user
	cuts        []guest.Ref
	calls       []*agent.Booking
	meeting     *agent.Meeting
	planner     *agent.Planner
	// ruleSaidYes and leftToHer count Priya's askings, by kind.
	ruleSaidYes, leftToHer map[string]int
}

func (x *interleaving) anyTime() time.Time {
	return tuesday.Add(time.Duration(x.IntN(14)) * 30 * time.Minute)
}

// herStep is as likely to aim at the time that Priya holds as at any other.
func (x *interleaving) herStep(held time.Time) {
	noor, start := x.noor, held
	if x.IntN(2) == 0 {
		start = x.anyTime()
	}
	if x.IntN(6) == 0 {
		noor.Restart()
	}
	choice := x.IntN(4)
	if len(x.cuts) == 0 || choice == 0 && len(x.cuts) < 2 {
		if e, _ := noor.orderCut(start); e != nil { // The salon may have no room.
			noor.seeThrough(e)
			x.cuts = append(x.cuts, guest.Ref{URL: e.Host, ID: e.BookingID})
		}
		return
	}
	var result guest.Result
	if choice == 1 {
		result = must(noor.session().Cancel(noor.ctx(), x.cuts[0], ""))(x.t)
		x.cuts = x.cuts[1:]
	} else {
		result, _ = noor.session().Move(noor.ctx(), x.cuts[0], guest.Change{When: start.Format(time.RFC3339)}) // The salon may have no room.
	}
	if result.Errand != nil {
		noor.seeThrough(result.Errand)
	}
}

// judge compares what Noor's calendar answered with her haircuts, as the salon has them.
func (x *interleaving) judge(kind string, start time.Time, byRule bool) {
	x.t.Helper()
	busy := slices.ContainsFunc(must(x.noor.at(x.noor.w.salon).Bookings(x.t.Context()))(x.t), func(cut *agent.Booking) bool {
		return cut.Status.Live() && cut.Start.Before(start.Add(time.Hour)) && start.Before(cut.End)
	})
	if busy == byRule {
		x.t.Fatalf("a %s at %s: she is busy: %t; the rule said yes: %t", kind, start, busy, byRule)
	}
	if byRule {
		x.ruleSaidYes[kind]++
	} else {
		x.leftToHer[kind]++
	}
}

func (x *interleaving) call(start time.Time) {
	hold, err := x.priya.holdAnHour(x.noor, start)
	if err != nil {
		return
	}
	x.herStep(start)
	b := x.priya.confirm(hold.Offer, x.priya.approve(offerAsk(hold.Offer)))
	x.judge("call", start, b.Status == schcp.StatusConfirmed)
	x.calls = append(x.calls, b)
	if len(x.calls) > 1 {
		old := x.calls[0]
		grant := x.priya.approve(keyapi.Ask{Cancel: keyapi.ProofOf(x.priya.reread(old))})
		must(x.priya.at(old.HostID).Under(grant.Mandate).Cancel(x.t.Context(), old.ID, schcp.CancelRequest{}))(x.t)
		x.calls = x.calls[1:]
	}
}

func (x *interleaving) move(start time.Time) {
	if len(x.calls) == 0 {
		return
	}
	calendar := x.priya.at(x.calls[0].HostID)
	offer, err := calendar.OfferChange(x.t.Context(), x.calls[0].ID, schcp.ChangeOfferRequest{Start: start})
	if err != nil {
		return
	}
	x.herStep(start)
	b := must(calendar.Under(x.priya.approve(offerAsk(offer)).Mandate).AcceptChange(x.t.Context(), offer))(x.t)
	x.judge("move", start, b.Status == schcp.StatusConfirmed && b.Start.Equal(start))
}

func (x *interleaving) revise(start time.Time) {
	meeting, err := x.planner.Revise(x.t.Context(), x.meeting.ID, agent.Change{Start: start, End: start.Add(time.Hour)})
	if err != nil || meeting.Draft() == nil {
		return
	}
	x.herStep(start)
	meeting = x.priya.send(x.planner, meeting, x.priya.approve(keyapi.Ask{Meeting: meeting.Draft()}))
	x.judge("revision", start, meeting.Verdict.State == agent.StateConfirmed)
}

func TestNoRuleSaysYesOverHerOwnTime(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			x := &interleaving{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, ruleSaidYes: map[string]int{}, leftToHer: map[string]int{}}
			x.noor, x.priya = newWorld(t).withRule()
			x.noor.allowCuts(50)
			x.planner, x.meeting = x.priya.draftMeeting("Coffee", tuesday.Add(day), x.noor)
			x.priya.send(x.planner, x.meeting, x.priya.approve(keyapi.Ask{Meeting: x.meeting.Draft()}))
			steps := []func(time.Time){x.call, x.move, x.revise}
			for range 24 {
				steps[x.IntN(len(steps))](x.anyTime())
			}
			t.Logf("the rule said yes to %v, and left %v to her", x.ruleSaidYes, x.leftToHer)
			if len(x.ruleSaidYes) == 0 || len(x.leftToHer) == 0 {
				t.Error("the run did not see both answers")
			}
		})
	}
}

func TestAMoveThatWaitsForTheBusinessKeepsBothTimes(t *testing.T) {
	w := newWorld(t)
	noor, priya := w.withRule()
	b := noor.book(tuesday)
	w.Apply("salon", strings.Replace(salonFile, "duration: 45m,", "duration: 45m, policies: {confirmation: host_approval},", 1))
	moving := guest.Ref{URL: w.salon, ID: b.ID}
	noor.seeThrough(must(noor.session().Move(t.Context(), moving, guest.Change{When: "14:00"}))(t).Errand)
	if later := tuesday.Add(4 * time.Hour); !noor.reread(b).Start.Equal(tuesday) || priya.isOffered(noor, tuesday) || priya.isOffered(noor, later) {
		t.Error("one of the two times is offered, or the move did not wait")
	}
}

func TestATimeApprovedForAnotherAgentIsBusyBeforeItIsBooked(t *testing.T) {
	noor, priya := newWorld(t).withRule()
	noor.Agent.Key = schcp.NewKey()
	noor.approve(keyapi.Ask{Pair: &keyapi.Pair{Name: "Another"}})
	noor.approve(offerAsk(noor.hold(noor.w.salon, "cut", tuesday)))
	if priya.isOffered(noor, tuesday) {
		t.Error("the approved time is offered")
	}
}

func TestARestoredKeyAppGoesOnTellingHerCalendar(t *testing.T) {
	w := newWorld(t)
	noor, priya := w.withRule()
	for days := range 3 {
		noor.book(tuesday.Add(time.Duration(days) * day))
	}
	restored := w.computer()
	restored.Presence = must(restored.Owner.Restore(t.Context(), noor.Do(noor.Owner.ReviewBackup(t.Context())).File, passphrase))(t)
	restored.book(tuesday.Add(4 * day))
	if priya.isOffered(noor, tuesday) || priya.isOffered(noor, tuesday.Add(4*day)) {
		t.Error("a haircut's time is offered")
	}
}

func TestHerYesAsAParticipantKeepsFriendsOff(t *testing.T) {
	w := newWorld(t)
	noor, priya := w.withRule()
	offer := priya.hold(w.salon, "cut", tuesday)
	details := schcp.ConfirmRequest{Guest: priya.profile().Guest, Participants: []schcp.ParticipantRequest{{Principal: noor.profile().Principal, Name: "Noor", Required: true}}}
	b := must(priya.at(w.salon).Under(priya.approve(offerAsk(offer)).Mandate).Confirm(t.Context(), offer, details))(t)
	noor.seeThrough(must(noor.session().Participate(t.Context(), guest.Ref{URL: w.salon, ID: b.ID}, schcp.ParticipantAnswer{Accept: true}))(t))
	if priya.isOffered(noor, tuesday) {
		t.Error("the time that she said yes to is offered")
	}
}
