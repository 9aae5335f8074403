package schcp_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/passkeytest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// pair is Noor, who organizes from the calendar "noor", and Priya, whose calendar is "host".
type pair struct {
	noor, priya *guest
	planner     *agent.Planner
}

func newPair(t *testing.T) pair {
	priya, noor := friends(t)
	noor.Apply("noor", strings.Replace(calendarOf(noor.person), "Priya Shah", "Noor", 1))
	client := noor.client(noor.agentKey, noor.sign(agent.Standing(noor.agentKey.Public(), noor.Clock.Now())))
	return pair{noor, priya, &agent.Planner{Client: client, Journal: agent.FileJournal{Dir: t.TempDir()}}}
}

func (p pair) arrange() (*agent.Meeting, error) {
	return p.planner.Arrange(ctx, agent.Invitation{
		ID: "coffee", Title: "Coffee", Slot: schcp.Slot{Start: at(3, 10), End: at(3, 11)}, Organizer: sam,
		Members: []agent.Member{{URL: p.noor.URL("noor"), Service: "coffee"}, {URL: p.noor.URL("host"), Service: "coffee"}},
	})
}

// approval signs a draft's contract and mandate at one prompt.
func (p pair) approval(m *agent.Meeting, phone *passkeytest.Signer) agent.Approval {
	noor := p.noor
	contract := must.Get(schcp.PrepareMeeting(noor.person.Public(), m.Draft().Contract))
	signed := phone.Sign(contract, noor.prepared(m.Draft().Mandate(noor.agentKey.Public(), noor.Clock.Now())))
	return agent.Approval{Contract: signed[0], Mandate: signed[1]}
}

func (p pair) accept(phone *passkeytest.Signer) {
	b := must.Get(p.priya.desk().Bookings(ctx, model.Filter{Limit: 1}))[0]
	_, signed := b.Question()
	must.Get(p.priya.deskAPI().Approve(ctx, b.ID, deskapi.Approval{Acceptance: phone.Sign(p.priya.preparedAcceptance(signed))[0]}))
}

func (p pair) tell(name, revocation string) {
	must.Do(must.Get(p.planner.Client.Discover(ctx, p.noor.URL(name))).SendRevocation(ctx, revocation))
}

func TestAnOrganizersMeetingTakesOnePrompt(t *testing.T) {
	p := newPair(t)
	p.priya.Apply("host", calendarOf(p.priya.person, p.noor.person)+"devices_required: true\n")
	phone := p.noor.passkey(1)
	must.Value(p.planner.Approve(ctx, "coffee", p.approval(must.Value(p.arrange())(t), phone)))(t)
	p.accept(p.priya.passkey(1))
	// Her own calendar has taken her yes, so revoking the passkey there does not undo it.
	p.tell("host", p.priya.serialFrom(2))
	m := must.Value(p.planner.Finish(ctx, "coffee"))(t)
	equal(t, "the meeting", m.Verdict.State, agent.StateConfirmed)
	equal(t, "the organizer's prompts", phone.Prompts, 1)
	p.noor.wantVerified(must.Value(m.Evidence())(t), "proposed it and signed the contract", "said yes in person")

	// A commit may be repeated, whatever has been revoked since.
	p.tell("noor", p.priya.serialFrom(2))
	own := must.Value(p.planner.Client.Discover(ctx, p.noor.URL("noor")))(t).Under(m.Mandates[0])
	must.Value(own.Commit(ctx, m.Seats[0].Booking.ID, schcp.CommitRequest{Acceptances: m.Standing.Acceptances}))(t)

	revised := must.Value(p.planner.Revise(ctx, "coffee", agent.Change{Start: at(3, 14)}))(t)
	must.Value(p.planner.Approve(ctx, "coffee", p.approval(revised, phone)))(t)
	p.accept(p.priya.passkey(2))
	m = must.Value(p.planner.Finish(ctx, "coffee"))(t)
	equal(t, "the revised start", m.Seats[1].Booking.Start.Equal(at(3, 14)), true)
	p.noor.wantVerified(must.Value(m.Evidence())(t), "revision 2")
}

func TestACalendarRefusesANewContractByARevokedPasskey(t *testing.T) {
	p := newPair(t)
	m := must.Value(p.arrange())(t)
	p.tell("host", p.noor.serialFrom(2))
	stolen, present := p.approval(m, p.noor.passkey(1)), p.approval(m, p.noor.passkey(2))
	priyas := p.noor.bare.Under(present.Mandate)
	confirm := func(contract string) error {
		return fails(priyas.Confirm(ctx, *m.Proposed.Offers[1].Offer, schcp.ConfirmRequest{Guest: sam, Meeting: contract}))
	}
	refusedFor(t, confirm(stolen.Contract), schcp.ReasonMeetingInvalid, "revoked")
	expired := passkeytest.NewSigner(p.noor.person, 2, at(-9, 0), p.noor.Clock.Now())
	late := forced(expired, expired.Grant.JWS(), must.Get(schcp.PrepareMeeting(p.noor.person.Public(), m.Draft().Contract)))
	refusedFor(t, confirm(late), schcp.ReasonMeetingInvalid, "not in force at its iat")

	must.Value(p.planner.Approve(ctx, "coffee", present))(t)
	m = must.Value(p.planner.Revise(ctx, "coffee", agent.Change{Start: at(3, 14)}))(t)
	stolen, present = p.approval(m, p.noor.passkey(1)), p.approval(m, p.noor.passkey(2))
	refusedFor(t, fails(priyas.Under(present.Mandate).ReviseMeeting(ctx, m.Seats[1].Booking.ID, stolen.Contract)), schcp.ReasonMeetingInvalid, "revoked")
}

func TestACommitCannotBringAYesByARevokedPasskey(t *testing.T) {
	p := newPair(t)
	m := must.Value(p.planner.Approve(ctx, "coffee", p.approval(must.Value(p.arrange())(t), p.noor.passkey(1))))(t)
	p.tell("noor", p.priya.serialFrom(2))
	own := must.Value(p.planner.Client.Discover(ctx, p.noor.URL("noor")))(t).Under(m.Mandates[0])
	stolen := p.priya.passkey(1).Sign(p.priya.preparedAcceptance(m.Standing.Contract))
	err := fails(own.Commit(ctx, m.Seats[0].Booking.ID, schcp.CommitRequest{Acceptances: stolen}))
	equal(t, "the member at fault", refused(t, err, schcp.ReasonAcceptanceInvalid).Details.Member, p.priya.principal())
}

func TestAPlannerHoldsNothingUnlessEveryCalendarHasDevices(t *testing.T) {
	p := newPair(t)
	wantTold := func(err error, words string) {
		t.Helper()
		if !errors.Is(err, agent.ErrNoDevices) || !strings.Contains(err.Error(), words) {
			t.Fatalf("got %v, want ErrNoDevices with %q", err, words)
		}
		p.noor.wantNoHolds("noor", "host")
	}
	p.planner.Client.Passkey, p.planner.Client.HTTP = true, p.noor.without(schcp.CapabilityDevices, "host")
	wantTold(fails(p.arrange()), "the organizer")

	p.planner.Client.Passkey, p.planner.Client.HTTP = false, p.noor.without(schcp.CapabilityDevices, "noor")
	plain := calendarOf(p.priya.person, p.noor.person)
	p.priya.Apply("host", plain+"devices_required: true\n")
	wantTold(fails(p.arrange()), "Priya Shah")

	// A meeting in which nobody has a passkey needs none of this, until somebody has.
	p.priya.Apply("host", plain)
	m := must.Value(p.arrange())(t)
	must.Value(p.planner.Approve(ctx, "coffee", must.Get(m.Draft().Sign(p.noor.person, p.noor.agentKey.Public(), p.noor.Clock.Now()))))(t)
	p.priya.Apply("host", plain+"devices_required: true\n")
	wantTold(fails(p.planner.Revise(ctx, "coffee", agent.Change{Start: at(3, 10).Add(2 * time.Hour)})), "Priya Shah")
	equal(t, "changes on offer", len(must.Get(p.priya.desk().Bookings(ctx, model.Filter{Limit: 1}))[0].Changes()), 0)
}

func TestAPlannerKeepsNoApprovalThatACalendarCannotCheck(t *testing.T) {
	p := newPair(t)
	p.planner.Client.HTTP = p.noor.without(schcp.CapabilityDevices, "host")
	m := must.Value(p.arrange())(t)
	byPhone := p.approval(m, p.noor.passkey(1))
	byRoot := must.Get(m.Draft().Sign(p.noor.person, p.noor.agentKey.Public(), p.noor.Clock.Now()))
	wantRefused := func(err error, mandates int) {
		t.Helper()
		if !errors.Is(err, agent.ErrNoDevices) || !strings.Contains(err.Error(), "Priya Shah") {
			t.Fatalf("got %v, want ErrNoDevices for Priya Shah", err)
		}
		equal(t, "mandates kept", len(must.Get(p.planner.Journal.Load("coffee")).Mandates), mandates)
	}
	mixed := agent.Approval{Contract: byRoot.Contract, Mandate: byPhone.Mandate}
	for _, approval := range []agent.Approval{byPhone, mixed, {Contract: byPhone.Contract, Mandate: byRoot.Mandate}} {
		wantRefused(fails(p.planner.Approve(ctx, "coffee", approval)), 0)
	}
	must.Value(p.planner.Approve(ctx, "coffee", byRoot))(t)
	wantRefused(fails(p.planner.TakeOver(mixed)), 1)
	equal(t, "called off everywhere", must.Value(p.planner.Cancel(ctx, "coffee", ""))(t).Done(), true)
}

func TestCallingOffWaitsForACalendarThatHasLostDevices(t *testing.T) {
	p := newPair(t)
	m := must.Value(p.arrange())(t)
	byRoot := must.Get(schcp.SignMandate(p.noor.person, m.Draft().Mandate(p.noor.agentKey.Public(), p.noor.Clock.Now())))
	approval := p.approval(m, p.noor.passkey(1))
	must.Value(p.planner.Approve(ctx, "coffee", approval))(t)
	p.planner.Client.HTTP = p.noor.without(schcp.CapabilityDevices, "host")
	equal(t, "done with a booking still live", must.Value(p.planner.Cancel(ctx, "coffee", ""))(t).Done(), false)

	must.Value(p.planner.TakeOver(agent.Approval{Contract: approval.Contract, Mandate: byRoot}))(t)
	m = must.Value(p.planner.Finish(ctx, "coffee"))(t)
	equal(t, "done", m.Done(), true)
	equal(t, "her booking", m.Seats[1].Booking.Status, schcp.StatusCancelled)
}
