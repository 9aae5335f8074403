package agent_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestNothingIsConfirmedUntilEveryoneHasSaidYes(t *testing.T) {
	w := meetingOf(t, "Priya", "Ellis", "Cafe", "Bistro")
	w.members[1].addRule()
	invitation := w.invitation()
	invitation.Attendees, invitation.Place, invitation.Slot.End = []string{"Zara"}, nil, time.Time{}
	m := w.approve(w.planner.Arrange(ctx, invitation))
	w.want(m, agent.StateWaiting, "Waiting for Ellis and Bistro to answer")
	w.members[2].accept()
	w.want(w.finish(), agent.StateWaiting, "Waiting for Bistro to answer")
	for _, member := range w.members {
		if member.booking().Status == schcp.StatusConfirmed {
			t.Fatalf("%s's calendar is confirmed already", member.Name)
		}
	}
	m = w.want(w.everyoneAccepts(), agent.StateConfirmed, "")
	w.wantConfirmed(m, w.start)
	told := must(schcp.VerifyEvidence(must(m.Evidence()))).Text(nil)
	for _, want := range []string{"by a rule they signed", "in person", `Where: "Cafe"`, "Zara"} {
		if !strings.Contains(told, want) {
			t.Errorf("the evidence does not say %q:\n%s", want, told)
		}
	}

	w.clock.Set(w.start.Add(time.Hour))
	if meetings := must(w.planner.FinishAll(ctx)); !w.want(meetings[0], agent.StateConfirmed, "").Done() {
		t.Error("the meeting is still watched after its end")
	}
}

func TestARuleDoesNotAnswerForSomeoneAskedInPerson(t *testing.T) {
	w := meetingOf(t, "Priya", "Ellis")
	w.members[1].addRule()
	w.members[2].addRule()
	w.members[2].Answers = schcp.AnswersPerson
	w.want(w.send(), agent.StateWaiting, "Waiting for Ellis to answer")
}

func TestWhatNeverBecameAMeetingLeavesNothingInTheJournal(t *testing.T) {
	w := meetingOf(t, "Priya")
	untitled := w.invitation()
	untitled.Title = ""
	_, err := w.planner.Arrange(ctx, untitled)
	wantError(t, err, "needs a title")
	_, err = w.planner.Cancel(ctx, "tea", "")
	wantError(t, err, "no such meeting")
	if left := must(os.ReadDir(w.planner.Journal.(agent.FileJournal).Dir)); len(left) > 0 {
		t.Errorf("the journal has %v", left)
	}
}

func TestAnOpenEndedMeeting(t *testing.T) {
	w := meetingOf(t, "Priya")
	w.members[0].Service, w.members[1].Service = "play", "play"
	invitation := w.invitation()
	invitation.Slot.End = time.Time{}
	w.approve(w.planner.Arrange(ctx, invitation))
	m := w.everyoneAccepts()
	if w.wantConfirmed(m, w.start); !m.Standing.Slot.OpenEnd {
		t.Error("the meeting has an end")
	}
}

func TestTheVerdictNamesTheCauseToEveryone(t *testing.T) {
	for name, test := range map[string]struct {
		happen func(w *world)
		cause  agent.Cause
		text   string
	}{
		"a no":             {func(w *world) { w.send(); w.members[1].decline("Away that week") }, agent.CauseDeclined, `Priya said no: "Away that week"`},
		"a yes taken back": {func(w *world) { w.members[1].addRule(); w.send(); w.members[1].decline("Not after all") }, agent.CauseDeclined, `Priya said no: "Not after all"`},
		"backing out":      {func(w *world) { w.send(); w.members[1].backOut("Ill") }, agent.CauseBackedOut, `Priya backed out: "Ill"`},
		"when confirmed":   {func(w *world) { w.confirmed(); w.members[1].backOut("Ill") }, agent.CauseBackedOut, `Priya backed out: "Ill"`},
		"a no comes before a cancellation": {func(w *world) {
			w.send()
			w.members[0].backOut("")
			w.members[1].decline("No")
		}, agent.CauseDeclined, `Priya said no: "No"`},
	} {
		t.Run(name, func(t *testing.T) {
			w := meetingOf(t, "Priya", "Ellis")
			test.happen(w)
			w.finish()
			m := w.want(w.finish(), agent.StateOff, test.text)
			if heard := w.members[2].booking().Refusal; m.Verdict.Failure.Cause != test.cause || heard.Message != test.text || heard.Reason != schcp.ReasonMeetingIncomplete {
				t.Errorf("the cause is %s, and Ellis heard %+v", m.Verdict.Failure.Cause, heard)
			}
			w.wantOff()
		})
	}
}

func TestALapseIsBlamedOnWhoeverWasSilent(t *testing.T) {
	for text, answering := range map[string]int{"Ellis did not answer in time": 1, "the organizer's Pencil was not running": 2} {
		for _, early := range []time.Duration{30 * time.Second, -time.Hour} {
			t.Run(text, func(t *testing.T) {
				w := meetingOf(t, "Priya", "Ellis")
				m := w.send()
				for _, member := range w.members[1 : 1+answering] {
					member.accept()
				}
				w.clock.Set(m.Standing.AnswerBy.Add(-early))
				w.want(w.finish(), agent.StateOff, text)
				w.wantOff()
			})
		}
	}
}

func TestOneFailedHoldReleasesTheRest(t *testing.T) {
	w := meetingOf(t, "Priya", "Ellis")
	w.members[2].block(w.start, time.Hour)
	m, err := w.planner.Arrange(ctx, w.invitation())
	if wantError(t, err, "Ellis's calendar refused"); schcp.ReasonOf(err) != schcp.ReasonTaken || !m.Done() {
		t.Errorf("the reason is %q, at stage %s", schcp.ReasonOf(err), m.Stage)
	}
	w.wantOff()
}

func TestApproval(t *testing.T) {
	w := meetingOf(t, "Priya")
	m := must(w.planner.Arrange(ctx, w.invitation()))
	if again := must(w.planner.Arrange(ctx, w.invitation())); !slices.Equal(again.Draft().Offers, m.Draft().Offers) {
		t.Error("arranging again took other holds")
	}
	other := *m.Draft()
	other.Contract.Title = "Something else"
	_, err := w.planner.Approve(ctx, m.ID, must(other.Sign(w.person, w.Key.Public(), w.clock.Now())))
	wantError(t, err, "not the one that waits")
	_, err = w.planner.Approve(ctx, m.ID, must(m.Draft().Sign(w.person, schcp.NewKey().Public(), w.clock.Now())))
	wantError(t, err, "not for the Ed25519 key")

	approval := w.sign(m)
	w.clock.Advance(11 * time.Minute)
	_, err = w.planner.Approve(ctx, m.ID, approval)
	wantError(t, err, "lapsed before the organizer approved")
	w.wantOff()
}

func TestWhatCannotMeetIsRefusedBeforeAnythingIsHeld(t *testing.T) {
	w := meetingOf(t, "Priya", "Cafe")
	salon := w.sites[0].Apply("salon", salonFile)
	for want, spoil := range map[string]func(*agent.Invitation){
		"Salon (salon.localhost":       func(i *agent.Invitation) { i.Members[2] = agent.Member{URL: salon, Service: "cut"} },
		`has no service "tea"`:         func(i *agent.Invitation) { i.Members[1].Service = "tea" },
		"at least one other person":    func(i *agent.Invitation) { i.Members = slices.Delete(i.Members, 1, 2) },
		"in the meeting twice":         func(i *agent.Invitation) { i.Members[2] = i.Members[1] },
		"Cafe's calendar takes 1 hour": func(i *agent.Invitation) { i.Slot.End = i.Slot.Start.Add(2 * time.Hour) },
		"needs a title":                func(i *agent.Invitation) { i.Title = "two\nlines" },
		"guest.name":                   func(i *agent.Invitation) { i.Organizer.Name = "" },
		"say where":                    func(i *agent.Invitation) { i.Members, i.Place = i.Members[:2], nil },
	} {
		invitation := w.invitation()
		spoil(&invitation)
		_, err := w.planner.Arrange(ctx, invitation)
		wantError(t, err, want)
	}
	if ids := must(w.planner.Journal.List()); len(ids) > 0 {
		t.Errorf("the journal has %v", ids)
	}
	w.wantOff()
}

func TestCommonTimes(t *testing.T) {
	w := meetingOf(t, "Priya", "Ellis")
	search := agent.Search{Members: w.invitation().Members, From: w.start, To: w.start.Add(2 * time.Hour), Duration: 45 * time.Minute}
	w.members[1].block(w.start, time.Hour)
	slots := must(w.planner.CommonTimes(ctx, search))
	if first := (schcp.Slot{Start: w.start.Add(time.Hour), End: w.start.Add(105 * time.Minute)}); len(slots) != 4 || !slots[0].Equal(first) {
		t.Fatalf("the common times are %v", slots)
	}

	w.members[2].block(w.start.Add(time.Hour), 2*time.Hour)
	_, err := w.planner.CommonTimes(ctx, search)
	wantError(t, err, "could meet without Ellis, or without Priya")
	if none, _ := errors.AsType[*agent.NoCommonTime](err); len(none.Near[0].Slots) != 4 || len(none.Near[1].Slots) != 2 {
		t.Errorf("the near misses are %v", none.Near)
	}

	w.members[2].block(w.start, time.Hour)
	_, err = w.planner.CommonTimes(ctx, search)
	wantError(t, err, "nothing is free for Ellis")
}

func TestACounterIsAnsweredAgainByEveryone(t *testing.T) {
	w := meetingOf(t, "Priya", "Ellis", "Cafe")
	w.send()
	w.members[1].accept()
	w.members[2].counter(change.Ask{Place: &schcp.Place{Name: "The library"}}, "It will rain")
	m := w.want(w.finish(), agent.StateCountered, `Ellis put other terms forward: "It will rain"`)

	m = w.approve(w.planner.Revise(ctx, m.ID, m.Verdict.Counters[0].Change()))
	w.want(m, agent.StateWaiting, "Waiting for Priya and Ellis")
	m = w.everyoneAccepts()
	if w.wantConfirmed(m, w.start); m.Signed != 2 || w.members[1].booking().Place.Name != "The library" {
		t.Errorf("revision %d is at %v", m.Signed, w.members[1].booking().Place)
	}
}

func TestAConfirmedMeetingKeepsItsTimeUntilAllAgree(t *testing.T) {
	w := meetingOf(t, "Priya", "Ellis", "Cafe")
	w.confirmed()
	later := agent.Change{Start: w.start.Add(30 * time.Minute)}
	revise := func() *agent.Meeting { return w.approve(w.planner.Revise(ctx, "coffee", later)) }

	w.want(revise(), agent.StateWaiting, "stays as it was")
	w.members[1].accept()
	w.members[2].decline("Too late for me")
	w.wantConfirmed(w.want(w.finish(), agent.StateConfirmed, `Ellis said no to the change: "Too late for me"`), w.start)
	if heard := w.members[1].booking().DeclinedChange.Refusal; heard.Reason != schcp.ReasonOrganizerWithdrew || !strings.Contains(heard.Message, "Too late for me") {
		t.Errorf("Priya heard %+v", heard)
	}

	revise()
	w.wantConfirmed(w.want(must(w.planner.Withdraw(ctx, "coffee", "Never mind")), agent.StateConfirmed, "Never mind"), w.start)

	must(w.planner.Revise(ctx, "coffee", later))
	w.clock.Advance(11 * time.Minute)
	w.wantConfirmed(w.want(w.finish(), agent.StateConfirmed, "lapsed before the organizer approved"), w.start)

	m := revise()
	w.members[1].accept()
	w.clock.Set(m.Proposed.AnswerBy)
	w.wantConfirmed(w.want(w.finish(), agent.StateConfirmed, "Ellis did not answer in time"), w.start)

	revise()
	m = w.everyoneAccepts()
	if w.wantConfirmed(m, later.Start); m.Signed != 5 || m.Verdict.Failure != nil {
		t.Errorf("revision %d stands, after %v", m.Signed, m.Verdict.Failure)
	}

	w.members[2].block(w.start.Add(5*time.Hour), time.Hour)
	m, err := w.planner.Revise(ctx, "coffee", agent.Change{Start: w.start.Add(5 * time.Hour)})
	wantError(t, err, "Ellis's calendar refused")
	w.wantConfirmed(m, later.Start)

	w.want(must(w.planner.Cancel(ctx, "coffee", "Sorry, all")), agent.StateOff, `the organizer called it off: "Sorry, all"`)
	w.wantOff()
}

func TestASplitIsReportedAndCanBeRepaired(t *testing.T) {
	w := meetingOf(t, "Priya", "Ellis")
	w.confirmed()
	later := w.start.Add(3 * time.Hour)
	w.approve(w.planner.Revise(ctx, "coffee", agent.Change{Start: later}))
	w.members[1].accept()
	w.members[2].accept()
	w.members[2].block(later, time.Hour)
	m := w.want(w.finish(), agent.StateSplit, "moved for Priya but not for the others")
	if why := m.Verdict.Failure; why.Refusal.Reason != schcp.ReasonTaken || why.Members[0] != "Ellis" {
		t.Errorf("the split is put down to %+v", why)
	}
	w.wantNothingHeld()
	_, err := m.Evidence()
	wantError(t, err, "no one contract")

	w.approve(w.planner.Revise(ctx, "coffee", agent.Change{Start: w.start}))
	w.wantConfirmed(w.want(w.everyoneAccepts(), agent.StateConfirmed, ""), w.start)
}
