package schcp_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (g *guest) bookWithOthers(start time.Time, required ...*guest) *agent.Booking {
	g.t.Helper()
	people := []schcp.ParticipantRequest{{Name: "Little Jo"}}
	for _, other := range required {
		people = append(people, schcp.ParticipantRequest{Name: "A friend", Role: schcp.RoleInvitee, Principal: other.principal(), Required: true})
	}
	return g.bookWith(schcp.HoldRequest{Start: start}, schcp.ConfirmRequest{Participants: people, Notes: "private"})
}

func (g *guest) answer(b *agent.Booking, accept bool) (*agent.Booking, error) {
	return g.yesTo(b.Offer).AnswerAsParticipant(ctx, b.ID, schcp.ParticipantAnswer{Accept: accept})
}

func TestRequiredParticipants(t *testing.T) {
	w := newWorld(t, shop+"policies: {retention: P30D, confirm_within: 6h}\n"+cut)
	g, kim, alex := w.guest(), w.guest(), w.guest()
	equal(t, "the status with only a named attendee", g.bookWithOthers(at(3, 9)).Status, schcp.StatusConfirmed)

	b := g.bookWithOthers(at(3, 10), kim, alex)
	stands(t, b, schcp.StatusTentative, at(3, 10), 0)
	equal(t, "the deadline", b.ExpiresAt.UTC(), w.Clock.Now().Add(6*time.Hour))
	seen := kim.read(b)
	if seen.Guest != nil || seen.Notes != "" || seen.Receipt != "" || len(seen.Participants) != 1 || seen.Participants[0].Principal != kim.principal() {
		t.Errorf("a participant sees more than the terms and their own entry: %+v", seen)
	}
	refused(t, fails(w.guest().answer(b, true)), schcp.CodeNotFound)
	refused(t, fails(kim.within(schcp.Constraints{}).AnswerAsParticipant(ctx, b.ID, schcp.ParticipantAnswer{Accept: true})), schcp.ReasonClosedMandateRequired)
	refused(t, fails(kim.within(schcp.Constraints{}).Cancel(ctx, b.ID, schcp.CancelRequest{})), schcp.CodeNotFound)
	equal(t, "the status after one yes", must.Value(kim.answer(b, true))(t).Status, schcp.StatusTentative)
	equal(t, "the status after both", must.Value(alex.answer(b, true))(t).Status, schcp.StatusConfirmed)
	history := must.Value(w.Engine.Desk(w.Host("host")).Booking(ctx, b.ID))(t).History
	equal(t, "who answered", history[1].By.Kind, model.ActorParticipant)

	moved := g.move(b, at(3, 12))
	stands(t, moved, schcp.StatusTentative, at(3, 12), 1)
	refused(t, fails(kim.answer(b, true)), schcp.ReasonOfferHash)
	must.Value(kim.answer(moved, false))(t)
	equal(t, "why it ended", g.read(b).Refusal.Reason, schcp.ReasonParticipantDeclined)
	equal(t, "free", g.free(at(3, 12)), true)

	soon := g.bookWithOthers(at(0, 9), kim)
	equal(t, "the deadline close to the start", soon.ExpiresAt.UTC(), at(0, 9))
	w.Pass(time.Hour)
	equal(t, "why it expired", g.read(soon).Refusal.Reason, schcp.ReasonParticipantsTimeout)
}

func TestReconfirmation(t *testing.T) {
	w := newWorld(t, shop+"policies: {retention: P30D, reconfirm: {opens: 72h, deadline: 24h}}\n"+cut)
	g := w.guest()
	kept, missed, late := g.book(at(5, 10)), g.book(at(5, 11)), g.book(at(2, 10))
	equal(t, "the offer's deadline", kept.Offer.Terms.Reconfirm.Deadline, schcp.Duration(day))
	equal(t, "a booking made inside the window asks for it", late.Offer.Terms.Reconfirm != nil, false)
	refused(t, fails(g.yesTo(kept.Offer).Reconfirm(ctx, kept.ID)), schcp.ReasonInvalidState)

	w.Clock.Set(at(3, 10))
	refused(t, fails(g.standing().Reconfirm(ctx, kept.ID)), schcp.ReasonActions)
	must.Value(g.yesTo(kept.Offer).Reconfirm(ctx, kept.ID))(t)
	w.Clock.Set(at(4, 11))
	equal(t, "the missed time is free", g.free(at(5, 11)), true)
	equal(t, "why it was released", g.read(missed).Refusal.Reason, schcp.ReasonNotReconfirmed)
	stands(t, g.read(kept), schcp.StatusConfirmed, at(5, 10), 0)
}
