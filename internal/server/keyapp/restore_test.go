package keyapp_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/testkit/metest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// cable is a computer's network, on which the hosts whose names have some text can be made unreachable.
type cable struct {
	cut atomic.Pointer[string]
	// calls is how many have been answered whose path ends as counted does.
	counted atomic.Pointer[string]
	calls   atomic.Int32
}

func (c *cable) RoundTrip(r *http.Request) (*http.Response, error) {
	if cut := c.cut.Load(); cut != nil && strings.Contains(r.URL.Host, *cut) {
		return nil, errors.New("the cable is cut")
	}
	if counted := c.counted.Load(); counted != nil && strings.HasSuffix(r.URL.Path, *counted) {
		defer c.calls.Add(1)
	}
	r = r.Clone(r.Context())
	r.Host, r.URL.Host = r.URL.Host, "127.0.0.1:"+r.URL.Port()
	return http.DefaultTransport.RoundTrip(r)
}

func (w *world) computerOn(c *cable) *user {
	client := agent.Client{HTTP: &http.Client{Transport: c}, Wait: func(context.Context, time.Duration) error { return nil }}
	return &user{metest.New(w.t, me.Options{Client: client, Now: w.Clock.Now, Running: w.Clock.Running}), w, w.t}
}

// friends are an organizer, on the computer that she will lose, and those whom she invites.
type friends struct {
	*world
	old, priya, sam *user
	oldCable, cable cable
	meeting         string
}

var saturday = tuesday.Add(18 * day)

func newFriends(t *testing.T) *friends {
	f := &friends{world: newWorld(t)}
	f.old, f.priya, f.sam = f.computerOn(&f.oldCable), f.host("Priya Shah"), f.host("Sam Okafor")
	f.old.SetUp(schcp.Guest{Name: "Noor Haddad"})
	f.old.Join(f.Site)
	f.old.Befriend(f.priya.Person, "Priya")
	f.old.Befriend(f.sam.Person, "Sam")
	return f
}

func (p *user) round()         { p.t.Helper(); check(p.t, p.Guest.CatchUp(p.ctx())) }
func (p *user) backUp() []byte { return p.Do(p.Owner.ReviewBackup(p.ctx())).File }

func (f *friends) restore(backup []byte) *user {
	restored := f.computerOn(&f.cable)
	restored.Presence = must(restored.Owner.Restore(f.t.Context(), backup, passphrase))(f.t)
	return restored
}

func (f *friends) draft() {
	invitation := agent.Invitation{Title: "Picnic", Slot: schcp.Slot{Start: saturday, End: saturday.Add(time.Hour)}, Place: &schcp.Place{Name: "The park"}}
	for _, member := range []*user{f.old, f.priya, f.sam} {
		invitation.Members = append(invitation.Members, agent.Member{URL: member.profile().Calendar, Service: "meet"})
	}
	f.meeting = must(f.old.session().Arrange(f.t.Context(), invitation, false))(f.t).ID
}

// approveWaiting says yes to the one request in the inbox.
func (p *user) approveWaiting() {
	p.t.Helper()
	waiting := must(p.Owner.Waiting(p.ctx()))(p.t)
	if len(waiting) != 1 {
		p.t.Fatalf("%d requests wait", len(waiting))
	}
	p.Do(p.Owner.ReviewRequest(p.ctx(), waiting[0].ID))
}

func (p *user) stillToCome() []person.Invitation {
	p.t.Helper()
	check(p.t, p.Owner.Sync(p.ctx()))
	return must(p.Owner.Invitations(p.ctx()))(p.t)
}

func (f *friends) accept() {
	f.t.Helper()
	for _, friend := range []*user{f.priya, f.sam} {
		_, consent, err := friend.Owner.ReviewInvitation(f.t.Context(), friend.stillToCome()[0].ID)
		friend.Do(consent, err)
	}
}

func (f *friends) revise(at *user, start time.Time) {
	f.t.Helper()
	change := func(*agent.Meeting) (*agent.Change, error) { return &agent.Change{Start: start}, nil }
	must(at.session().Revise(f.t.Context(), f.meeting, false, change))(f.t)
	at.approveWaiting()
	at.round()
}

func (f *friends) confirm() {
	f.t.Helper()
	f.draft()
	f.old.approveWaiting()
	f.old.round()
	f.accept()
	f.old.round()
}

// want checks that every calendar has the meeting confirmed at a time or, given none, not at all.
func (f *friends) want(starts ...time.Time) {
	f.t.Helper()
	for _, member := range []*user{f.old, f.priya, f.sam} {
		has := func(i person.Invitation, start time.Time) bool {
			return i.Status == schcp.StatusConfirmed && i.Start.Equal(start) && i.Meeting.Pending == nil
		}
		if got := member.stillToCome(); !slices.EqualFunc(got, starts, has) {
			f.t.Fatalf("%s has %+v, not a meeting at %v", member.profile().Guest.Name, got, starts)
		}
	}
}

// callOffInKeyApp returns what the page then says.
func (p *user) callOffInKeyApp() string {
	p.t.Helper()
	return p.signIn().submit("/", "/invitations/"+p.stillToCome()[0].ID+"/cancel", "message", "It will rain.")
}

// Every pair of steps is tried as the backup and as the loss of the computer.
func TestAMeetingGoesOnFromAnyBackup(t *testing.T) {
	sunday, monday := saturday.Add(day), saturday.Add(2*day)
	steps := []struct {
		name string
		do   func(*friends)
		// unanswered says that the friends have yet to accept, and start is where the meeting then ends up.
		unanswered bool
		start      time.Time
	}{
		{name: "nothing", do: func(*friends) {}},
		{name: "held", do: (*friends).draft},
		{"sent", func(f *friends) { f.old.approveWaiting(); f.old.round() }, true, saturday},
		{"final", func(f *friends) { f.accept(); f.old.round() }, false, saturday},
		{"revised", func(f *friends) { f.revise(f.old, sunday) }, true, sunday},
		{"moved", func(f *friends) { f.accept(); f.old.round(); f.Pass(8 * day) }, false, sunday},
	}
	for lost := 2; lost < len(steps); lost++ {
		for saved := range lost + 1 {
			t.Run(steps[saved].name+" to "+steps[lost].name, func(t *testing.T) {
				f := newFriends(t)
				var backup []byte
				for i, step := range steps[:lost+1] {
					step.do(f)
					if i == saved {
						backup = f.old.backUp()
					}
				}
				noor := f.restore(backup)
				noor.Do(noor.Owner.ReviewUnpairing(t.Context(), f.old.Agent.Key.Public().Thumbprint()))
				noor.round()
				if steps[lost].unanswered {
					f.accept()
				}
				noor.round()
				f.want(steps[lost].start)

				f.revise(noor, monday)
				f.accept()
				noor.round()
				f.old.round()
				f.want(monday)
				must(noor.session().CallOff(t.Context(), f.meeting, ""))(t)
				f.want()
			})
		}
	}
}

func TestTheOldComputerUndoesNothing(t *testing.T) {
	f := newFriends(t)
	f.draft()
	f.old.approveWaiting()
	f.old.round()
	noor := f.restore(f.old.backUp())
	f.accept()
	noor.round()
	f.revise(noor, saturday.Add(day))
	f.accept()
	noor.round()

	// It wakes long after its own deadline, at first without a network.
	f.Pass(8 * day)
	f.oldCable.cut.Store(new(""))
	f.old.round()
	f.oldCable.cut.Store(nil)
	f.old.round()
	f.want(saturday.Add(day))

	f.revise(noor, saturday.Add(2*day))
	f.accept()
	f.old.round()
	noor.round()
	f.want(saturday.Add(2 * day))
}

func TestAMeetingThatWasCalledOffAfterTheBackupStaysOff(t *testing.T) {
	f := newFriends(t)
	f.confirm()
	backup := f.old.backUp()
	wantText(t, f.old.callOffInKeyApp(), "everyone has been told")
	f.want()
	noor := f.restore(backup)
	if m := must(noor.session().Meeting(t.Context(), f.meeting))(t); m.Verdict.State != agent.StateOff || !m.Done() {
		t.Errorf("the meeting is %+v", m.Verdict)
	}
	f.want()
}

func TestAMeetingThatIsNotInTheJournalIsCalledOffForEveryone(t *testing.T) {
	restoreOffline := func(t *testing.T) (*friends, *user) {
		f := newFriends(t)
		backup := f.old.backUp()
		f.confirm()
		f.cable.cut.Store(new(""))
		noor := f.restore(backup)
		f.cable.cut.Store(nil)
		return f, noor
	}
	t.Run("in the key app, while a calendar is silent", func(t *testing.T) {
		f, noor := restoreOffline(t)
		f.cable.cut.Store(new("sam-"))
		wantText(t, noor.callOffInKeyApp(), "Sam Okafor", "could not be told yet")
		if len(f.priya.stillToCome()) != 0 || len(f.sam.stillToCome()) != 1 {
			t.Fatal("the page did not say what happened")
		}
		f.cable.cut.Store(nil)
		noor.Restart()
		noor.round()
		f.want()
	})
	t.Run("by cancelling one part", func(t *testing.T) {
		f, noor := restoreOffline(t)
		ref := must(noor.session().Locate(t.Context(), noor.stillToCome()[0].ID))(t)
		errand := must(noor.session().Cancel(t.Context(), ref, ""))(t).Errand
		noor.approveWaiting()
		check(t, noor.session().Advance(t.Context(), errand))
		f.want()
	})
}

func TestAnApprovedBookingInABackupIsMadeOnceOrReported(t *testing.T) {
	for name, c := range map[string]struct {
		then     func(f *friends)
		asked    bool
		stage    guest.Stage
		bookings int
	}{
		"the old computer sent it": {func(f *friends) { f.old.round(); f.Pass(2 * time.Hour) }, false, guest.StageDone, 1},
		"the time is still held":   {func(*friends) {}, true, guest.StageDone, 1},
		"the time has run out":     {func(f *friends) { f.Pass(2 * time.Hour) }, false, guest.StageLapsed, 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFriends(t)
			s := f.old.session()
			order := guest.Order{Host: must(s.Look(t.Context(), f.salon))(t), Ask: schcp.HoldRequest{Service: "cut", Start: tuesday}}
			errand := must(s.Hold(t.Context(), order))(t).Errand
			check(t, s.Confirm(t.Context(), errand, guest.Extras{}))
			f.old.approveWaiting()
			backup := f.old.backUp()
			c.then(f)
			noor := f.restore(backup)
			noor.round()
			if c.asked {
				noor.approveWaiting()
				noor.round()
				f.old.round()
			}
			errand = must(noor.Guest.Errand(t.Context(), errand.ID))(t)
			if made := must(noor.at(f.salon).Bookings(t.Context()))(t); errand.Stage != c.stage || !errand.Approved() || len(made) != c.bookings {
				t.Errorf("the errand is %s (%+v), with %d bookings", errand.Stage, errand.Failure, len(made))
			}
			if _, inbox := noor.signIn().get("/"); strings.Contains(inbox, "It is not booked") != (c.bookings == 0) {
				t.Errorf("the inbox has %+v", must(noor.Owner.UnseenNews(t.Context()))(t))
			}
		})
	}
}

func TestABackupIsOutOfDateOnlyWhileAMeetingThatItLacksIsUnderWay(t *testing.T) {
	f := newFriends(t)
	f.confirm()
	must(f.old.session().CallOff(t.Context(), f.meeting, ""))(t)
	check(t, f.old.Owner.NoteBackupFetched(t.Context(), f.old.backUp()))
	wantCurrent := func(want bool) {
		t.Helper()
		f.old.round()
		if _, current, err := f.old.Owner.BackupState(t.Context()); err != nil || current != want {
			t.Fatalf("the backup is current: %v, %v", current, err)
		}
	}
	f.draft()
	wantCurrent(true)
	f.old.approveWaiting()
	wantCurrent(false)
	f.accept()
	wantCurrent(true)
}

func TestAnInviteesBackingOutReachesTheRestWithoutTheSlowRound(t *testing.T) {
	f := newFriends(t)
	f.confirm()
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	// The first round reads everything, so it must be over before Priya backs out.
	f.oldCable.counted.Store(new("/bookings/" + f.priya.stillToCome()[0].ID))
	running.Go(func() { f.old.Guest.Run(ctx) })
	for f.oldCable.calls.Load() == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	f.priya.Do(f.priya.Owner.ReviewBackingOut(ctx, f.priya.stillToCome()[0].ID, "I am ill."))
	f.Clock.Advance(time.Minute)
	for len(f.sam.stillToCome()) > 0 {
		f.old.backUp() // Any approval begins a round.
		time.Sleep(50 * time.Millisecond)
	}
}

func TestAHalfSentBatchInABackupIsFinished(t *testing.T) {
	f := newFriends(t)
	s := f.old.session()
	var errands []*guest.Errand
	for _, start := range []time.Time{tuesday, tuesday.Add(day)} {
		order := guest.Order{Host: must(s.Look(t.Context(), f.salon))(t), Ask: schcp.HoldRequest{Service: "cut", Start: start}}
		errands = append(errands, must(s.Hold(t.Context(), order))(t).Errand)
	}
	check(t, s.ConfirmAll(t.Context(), errands, guest.Extras{}))
	f.old.approveWaiting()
	check(t, s.Advance(t.Context(), errands[0]))
	noor := f.restore(f.old.backUp())
	noor.round()
	noor.approveWaiting()
	noor.round()
	if made := must(noor.at(f.salon).Bookings(t.Context()))(t); len(made) != 2 {
		t.Errorf("there are %d bookings", len(made))
	}
}
