package schcp_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

const menus = shop + `
address: 12 Queen Street West
policies: {retention: P30D, cancellation: {notice: 24h, terms: Late is charged half.}}
limits: {holds_per_guest: 20, max_active_unproven: 20}
resources:
  - {id: rose, name: Rose, type: staff}
  - {id: ben, name: Ben, type: staff}
  - {id: ida, name: Ida, type: staff}
  - {id: table, name: Table, capacity: 6}
services:
  - id: cut
    name: Haircut
    duration: 45m
    price: {amount: "70.00", surcharges: [{name: Tax, percent: 10}]}
    needs: [{any_of: [rose, ben], selectable: true}]
    by: {ben: {price: "45.00", duration: 1h}}
    addons: [{id: gloss, name: Gloss, duration: 15m, price: "25.00"}, {id: tea, name: Tea}]
    questions:
      - {id: patch, label: "Tested?", type: yes_no, required: true}
      - {id: allergies, label: Allergies}
  - {id: dinner, name: Dinner, duration: 2h, duration_by_party: {1-2: 90m, 5+: 3h}, needs: [{any_of: [table]}], policies: {cancellation: {terms: none}}}
  - {id: yoga, name: Yoga, duration: 1h, seats: 5, needs: [{any_of: [ida]}], timetable: [{days: thu, at: "10:00"}]}
  - id: intro
    name: Introductory call
    duration: 30m
    policies: {confirmation: host_approval}
    channel: {type: virtual, join_url: "https://meet.example/private-room"}
    needs: [{any_of: [ida]}]
  - {id: deep-dive, name: Deep dive, duration: 90m, unlisted: true, tags: [haircut], needs: [{any_of: [ida]}]}
`

func TestDiscoveryDescribesAMenu(t *testing.T) {
	h := newWorld(t, menus).guest().bare
	cut, _ := h.Service("cut")
	dinner, _ := h.Service("dinner")
	equal(t, "the prices", fmt.Sprint(cut.PriceWith("rose"), cut.PriceWith("ben"), cut.Addons[0].Price), "70.00 CAD 45.00 CAD 25.00 CAD")
	equal(t, "the lengths", fmt.Sprint(cut.LengthWith("rose", 0), cut.LengthWith("ben", 0), cut.AddedTime([]string{"tea", "gloss"})), "45m0s 1h0m0s 15m0s")
	equal(t, "the lengths by party", fmt.Sprint(dinner.LengthWith("", 0), dinner.LengthWith("", 3), dinner.LengthWith("", 6)), "1h30m0s 2h0m0s 3h0m0s")
	equal(t, "the questions", fmt.Sprint(cut.Questions), "[{patch Tested? yes_no [] true} {allergies Allergies text [] false}]")
	equal(t, "the terms", h.CancellationOf(cut), schcp.CancellationTerms{Notice: schcp.Duration(day), Terms: "Late is charged half."})
	equal(t, "the terms of a service with none", h.CancellationOf(dinner), schcp.CancellationTerms{})
}

func TestAnAddonIsListedSignedForAndKeptByAMove(t *testing.T) {
	g := newWorld(t, menus).guest()
	lengths := func(query schcp.AvailabilityRequest) time.Duration {
		query.Service, query.From, query.To = "cut", at(2, 9), at(2, 10)
		slot := must.Value(g.standing().Slots(ctx, query))(t)[0]
		return slot.End.Sub(slot.Start)
	}
	gloss := []string{"gloss"}
	equal(t, "Ben's usual length", lengths(schcp.AvailabilityRequest{Resource: "ben", Duration: schcp.Duration(45 * time.Minute)}), time.Hour)
	equal(t, "an hour with gloss", lengths(schcp.AvailabilityRequest{Duration: schcp.Duration(time.Hour), Addons: gloss}), 75*time.Minute)
	refused(t, fails(g.standing().Hold(ctx, schcp.HoldRequest{Service: "cut", Start: at(2, 9), Addons: []string{"perm"}})), schcp.ReasonMalformed)

	hold := must.Value(g.standing().Hold(ctx, schcp.HoldRequest{Service: "cut", Start: at(2, 9), Resource: "ben", Addons: []string{"tea", "gloss", "tea"}}))(t)
	for _, words := range []string{`"Haircut + Gloss + Tea"`, `"Ben"`, "77.00 CAD", "10:15"} {
		equal(t, words+" in "+hold.Text(), strings.Contains(hold.Text(), words), true)
	}
	equal(t, "the host's words in the consent text", strings.Contains(hold.Text(), "half"), false)
	b := g.move(must.Value(g.confirm(hold.Offer, schcp.ConfirmRequest{}))(t), at(3, 11))
	equal(t, "the moved booking", fmt.Sprint(b.Service.Name, b.Addons, b.End.Sub(b.Start), b.Offer.Terms.Total), "Haircut + Gloss + Tea[gloss tea] 1h15m0s 77.00 CAD")
	must.Value(schcp.VerifyEvidence(b.Evidence()))(t)

	holds := must.Value(g.standing().HoldBatch(ctx, []schcp.HoldRequest{
		{Service: "cut", Start: at(4, 9), Resource: "rose", Addons: gloss}, {Service: "cut", Start: at(4, 10), Resource: "rose"},
	}))(t)
	equal(t, "the batch", fmt.Sprint(holds[0].Terms.Total, holds[1].Terms.Total), "104.50 CAD 77.00 CAD")
}

func TestTheWaitlistOffersATimeWithItsAddons(t *testing.T) {
	w := newWorld(t, menus)
	first, second := w.guest(), w.guest()
	b := first.bookWith(schcp.HoldRequest{Start: at(2, 9), Resource: "rose"}, schcp.ConfirmRequest{})
	ask := schcp.WaitlistRequest{Service: "cut", Resource: "rose", From: at(2, 9), To: at(2, 9.75), Addons: []string{"gloss"}}
	refused(t, fails(second.standing().JoinWaitlist(ctx, ask)), schcp.ReasonWindowTooShort)
	ask.To = at(2, 10)
	entry := must.Value(second.standing().JoinWaitlist(ctx, ask))(t)
	first.cancel(b)
	offered := must.Value(second.standing().WaitlistEntry(ctx, entry.ID))(t).Offered
	equal(t, "the offer", fmt.Sprint(offered.Terms.Service.Name, " ", offered.Terms.Total), "Haircut + Gloss 104.50 CAD")
}

func TestRepliesAreForTheGuestsOwnAgent(t *testing.T) {
	w := newWorld(t, menus)
	g, friend, hook := w.guest(), w.guest(), newReceiver(w)
	hold := g.hold(at(2, 9))
	details := schcp.ConfirmRequest{
		Replies: map[string]string{"patch": "perhaps", "allergies": "Henna"}, For: &schcp.BookedFor{Name: "Zayn"}, WebhookURL: hook.URL,
		Participants: []schcp.ParticipantRequest{{Name: "Kim", Principal: friend.principal(), Required: true}},
	}
	equal(t, "the field at fault", refused(t, fails(g.confirm(hold.Offer, details)), schcp.ReasonMalformed).Details.Field, "replies.patch")
	details.Replies["patch"] = "Yes"
	b := g.read(must.Value(g.confirm(hold.Offer, details))(t))
	equal(t, "the booking", fmt.Sprint(b.Replies, *b.For), "map[allergies:Henna patch:yes] {Zayn}")

	older := g.standing()
	older.Capabilities = []string{schcp.CapabilityHolds}
	w.Drain()
	_, event := hook.take()
	for name, other := range map[string]schcp.Booking{
		"an agent without the extension": must.Value(older.Bookings(ctx))(t)[0].Booking, "a participant": friend.read(b).Booking,
		"the receipt": must.Value(schcp.UnverifiedReceipt(b.Receipt))(t).Booking, "the webhook": *event.Booking,
	} {
		equal(t, "what "+name+" has", fmt.Sprint(other.Replies, other.For), "map[] <nil>")
	}
	if _, err := older.Confirm(ctx, hold.Offer, details); err == nil || !strings.Contains(err.Error(), "takes no replies") {
		t.Errorf("replies for a host without the capability: got %v", err)
	}
}

func TestAGuestIsToldThatDecliningAMovedClassCancelsTheirSeat(t *testing.T) {
	w := newWorld(t, menus)
	yes, no := w.guest(), w.guest()
	seat := schcp.HoldRequest{Service: "yoga", Start: at(3, 10)}
	kept, lost := yes.bookWith(seat, schcp.ConfirmRequest{}), no.bookWith(seat, schcp.ConfirmRequest{})
	longest := "The hall is flooded. " + strings.Repeat("é", schcp.MaxText-21)
	must.Value(w.desk().ChangeSession(ctx, engine.SessionID{Service: "yoga", Start: seat.Start}, engine.SessionChange{To: at(3, 14), Message: longest}))(t)

	offer := *no.read(lost).HostProposal()
	equal(t, "the warning in "+offer.Message, strings.Contains(offer.Message, "your booking is cancelled. The hall is flooded."), true)
	lost = must.Value(no.standing().DeclineChange(ctx, offer, ""))(t)
	equal(t, "the declined seat", fmt.Sprint(lost.Status, " ", lost.Refusal.Reason), "cancelled host_cancelled")

	offer = *yes.read(kept).HostProposal()
	kept = must.Value(yes.yesTo(offer).AcceptChange(ctx, offer))(t)
	stands(t, kept, schcp.StatusConfirmed, at(3, 14), 1)
	must.Value(schcp.VerifyEvidence(kept.Evidence()))(t)
}
