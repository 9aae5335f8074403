package keyapp_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestACountersTextSaysWhetherItIsAYes(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	noor, priya := w.host("Noor Haddad"), w.host("Priya Shah")
	noor.Befriend(priya.Person, "Priya")
	counter := func(from time.Time, words string) (id string) {
		t.Helper()
		id = priya.invitationAt(from).ID
		check(t, priya.Owner.DraftCounter(ctx, id, person.Counter{Start: from.Add(2 * time.Hour)}))
		_, consent, err := priya.Owner.ReviewInvitation(ctx, id)
		priya.Do(consent, err)
		wantText(t, consent.Text, words)
		return id
	}

	b := noor.invite(priya, tuesday)
	counter(tuesday, "If they accept, this is my yes.")
	offer := *noor.reread(b).HostProposal()
	if got := must(noor.at(b.HostID).Under(noor.approve(offerAsk(offer)).Mandate).AcceptChange(ctx, offer))(t); got.Status != schcp.StatusConfirmed {
		t.Errorf("once its counter is accepted, the booking is %s", got.Status)
	}

	friday := tuesday.Add(3 * day)
	planner, meeting := noor.draftMeeting("Coffee", friday, priya)
	noor.send(planner, meeting, noor.approve(keyapi.Ask{Meeting: meeting.Draft()}))
	id := counter(friday, "This is not yet my yes: if they take it up, the changed meeting comes back for my answer.")
	meeting = must(planner.Revise(ctx, meeting.ID, agent.Change{Start: friday.Add(2 * time.Hour)}))(t)
	noor.send(planner, meeting, noor.approve(keyapi.Ask{Meeting: meeting.Draft()}))
	invitation, consent, err := priya.Owner.ReviewInvitation(ctx, id)
	check(t, err)
	if !invitation.Waits() || consent == nil {
		t.Fatalf("the changed meeting is %s, and does not wait for her", invitation.Status)
	}
	wantText(t, consent.Text, `I say yes to new terms for "Coffee"`)
}
