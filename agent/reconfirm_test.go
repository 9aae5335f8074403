package agent_test

import (
	"os"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/schcp"
)

// reconfirming is a confirmed meeting at a café that wants to hear of it again on the day before.
func reconfirming(t *testing.T) (*world, agent.Reconfirmation) {
	w := meetingOf(t, "Priya", "Cafe")
	cafe := w.members[2]
	cafe.site.Apply(cafe.label, "name: Cafe\ntimezone: UTC\nmeetings: true\n"+allDay+
		"policies: {retention: P30D, reconfirm: {opens: 48h, deadline: 24h}}\nservices: [{id: meet, name: Table, duration: 1h}]\n")
	asked := w.want(w.confirmed(), agent.StateConfirmed, "Cafe needs the organizer to reconfirm by Wednesday 10 March 2027").Verdict.Reconfirm
	if len(asked) != 1 || !asked[0].OpensAt.Equal(w.start.Add(-48*time.Hour)) || !asked[0].Deadline.Equal(w.start.Add(-24*time.Hour)) {
		t.Fatalf("to reconfirm: %+v", asked)
	}
	return w, asked[0]
}

func TestTheOrganizerReconfirmsAtABusiness(t *testing.T) {
	w, asked := reconfirming(t)
	reconfirm := func() (*agent.Meeting, error) {
		return w.planner.Reconfirm(ctx, "coffee", asked.HostID, w.yes(w.finish().BookingAt(asked.HostID).Offer))
	}
	_, err := reconfirm()
	wantError(t, err, "reconfirming opens at")

	w.clock.Set(asked.OpensAt)
	m := w.finish()
	if m, err = w.planner.Reconfirm(ctx, "coffee", asked.HostID, m.Mandates[0]); schcp.ReasonOf(err) != schcp.ReasonActions || len(m.Verdict.Reconfirm) != 1 {
		t.Fatalf("the meeting's own mandate gave %v", err)
	}
	_, err = w.planner.Reconfirm(ctx, "coffee", m.Seats[1].HostID, w.yes(m.Seats[1].Booking.Offer))
	wantError(t, err, "no booking at")
	for range 2 {
		if m = must(reconfirm()); len(m.Verdict.Reconfirm) > 0 {
			t.Fatalf("still to reconfirm: %+v", m.Verdict.Reconfirm)
		}
	}
	w.clock.Set(asked.Deadline)
	w.wantConfirmed(w.want(w.finish(), agent.StateConfirmed, ""), w.start)
}

func TestAMissedReconfirmationIsNamedAsTheCause(t *testing.T) {
	w, asked := reconfirming(t)
	w.clock.Set(asked.Deadline)
	if m := w.want(w.finish(), agent.StateOff, "Cafe let the booking go, as it was not reconfirmed in time"); m.Verdict.Failure.Cause != agent.CauseNotReconfirmed {
		t.Errorf("the cause is %s", m.Verdict.Failure.Cause)
	}
	w.wantOff()
}

func TestTheJournalForgetsAMeetingAMonthAfterItsEnd(t *testing.T) {
	w := meetingOf(t, "Priya")
	w.confirmed()
	w.clock.Set(w.start.Add(time.Hour + agent.KeepEnded - time.Second))
	for range 2 {
		must(w.planner.FinishAll(ctx))
	}
	must(must(w.planner.Journal.Load("coffee")).Evidence())

	w.clock.Advance(time.Second)
	must(w.planner.FinishAll(ctx))
	if left := must(os.ReadDir(w.planner.Journal.(agent.FileJournal).Dir)); len(left) > 0 {
		t.Errorf("the journal still has %v", left)
	}
}
