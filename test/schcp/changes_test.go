package schcp_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (g *guest) approved(start time.Time) *agent.Booking {
	g.t.Helper()
	b := g.book(start)
	must.Value(g.desk().Approve(ctx, b.ID, engine.Approval{}))(g.t)
	return g.read(b)
}

func TestTheHostApprovesDeclinesOrStaysSilent(t *testing.T) {
	w := newWorld(t, approving)
	g := w.guest()
	yes, no, silence, soon := g.book(at(5, 9)), g.book(at(5, 10)), g.book(at(5, 11)), g.book(at(0, 12))
	stands(t, yes, schcp.StatusPendingHost, at(5, 9), 0)
	equal(t, "the deadline", silence.ExpiresAt.UTC(), w.Clock.Now().Add(48*time.Hour))
	equal(t, "the deadline of a booking that is soon", soon.ExpiresAt.UTC(), at(0, 12))
	equal(t, "free while it waits", g.free(at(5, 11)), false)

	must.Value(w.desk().Approve(ctx, yes.ID, engine.Approval{}))(t)
	stands(t, g.read(yes), schcp.StatusConfirmed, at(5, 9), 0)
	equal(t, "who answered", g.read(yes).Answer.By, schcp.ByHost)

	must.Value(w.desk().Decline(ctx, no.ID, "We are short of staff."))(t)
	no = g.read(no)
	stands(t, no, schcp.StatusDeclined, at(5, 10), 1)
	equal(t, "the host's words", no.Refusal.Message, "We are short of staff.")
	equal(t, "who declined", no.Answer.By, schcp.ByHost)

	w.Clock.Advance(48 * time.Hour)
	equal(t, "free after the deadline", g.free(at(5, 11)), true)
	equal(t, "why it expired", g.read(silence).Refusal.Reason, schcp.ReasonHostTimeout)
	refused(t, fails(w.desk().Approve(ctx, silence.ID, engine.Approval{})), schcp.ReasonInvalidState)
}

func TestACounterIsTheHostsYes(t *testing.T) {
	w := newWorld(t, approving)
	g := w.guest()
	b := g.book(at(5, 9))
	counter := func(start time.Time) agent.Offer {
		must.Value(w.desk().Propose(ctx, b.ID, change.Ask{Start: start}, "Could you come later?"))(t)
		return *g.read(b).HostProposal()
	}

	declined := counter(at(5, 14))
	equal(t, "the counter's time is free", g.free(at(5, 14)), false)
	after := must.Value(g.standing().DeclineChange(ctx, declined, ""))(t)
	stands(t, after, schcp.StatusPendingHost, at(5, 9), 0)
	equal(t, "an answer stands", after.Answer != nil, false)
	equal(t, "the counter's time is free", g.free(at(5, 14)), true)

	accepted := counter(at(5, 15))
	equal(t, "the host's words", accepted.Message, "Could you come later?")
	refused(t, fails(g.standing().AcceptChange(ctx, accepted)), schcp.ReasonActions)
	final := must.Value(g.yesTo(accepted).AcceptChange(ctx, accepted))(t)
	stands(t, final, schcp.StatusConfirmed, at(5, 15), 1)
	equal(t, "who answered", final.Answer.By, schcp.ByHost)
	equal(t, "the first time is free", g.free(at(5, 9)), true)
}

func TestAMoveWaitsForAHostThatApproves(t *testing.T) {
	w := newWorld(t, approving)
	g := w.guest()
	b := g.approved(at(5, 9))

	waiting := g.move(b, at(5, 11))
	stands(t, waiting, schcp.StatusConfirmed, at(5, 9), 0)
	equal(t, "the contract", waiting.Contract, b.Contract)
	equal(t, "awaiting_host", waiting.Proposals[0].AwaitingHost, true)
	equal(t, "how the guest agreed", waiting.Proposals[0].Consent.Approved, schcp.ApprovedOffer)
	equal(t, "either time is free", g.free(at(5, 9)) || g.free(at(5, 11)), false)

	must.Value(w.desk().Decline(ctx, b.ID, "Not then, sorry."))(t)
	declined := g.read(b)
	stands(t, declined, schcp.StatusConfirmed, at(5, 9), 0)
	equal(t, "the declined start", declined.DeclinedChange.Start.UTC(), at(5, 11))
	equal(t, "the host's words", declined.DeclinedChange.Refusal.Message, "Not then, sorry.")
	equal(t, "the new time is free", g.free(at(5, 11)), true)

	equal(t, "declined_change after another is asked for", g.move(b, at(5, 12)).DeclinedChange, nil)
	w.Pass(48 * time.Hour)
	silence := g.read(b)
	stands(t, silence, schcp.StatusConfirmed, at(5, 9), 0)
	equal(t, "why it did not move", silence.DeclinedChange.Refusal.Reason, schcp.ReasonHostTimeout)

	g.move(b, at(5, 13))
	must.Value(w.desk().Approve(ctx, b.ID, engine.Approval{}))(t)
	stands(t, g.read(b), schcp.StatusConfirmed, at(5, 13), 1)
	equal(t, "the old time is free", g.free(at(5, 9)), true)

	w.Clock.Set(at(5, 8))
	equal(t, "a move's deadline close to the start", g.move(b, at(9, 9)).Proposals[0].ExpiresAt.UTC(), at(5, 13))
	cancelled := g.cancel(b)
	equal(t, "why the move was dropped", cancelled.DeclinedChange.Refusal.Reason, schcp.ReasonGuestCancelled)
	equal(t, "the move's time is free", g.free(at(9, 9)), true)
}

const visits = shop + `
policies: {retention: P30D}
services:
  - {id: walk, name: Walk, duration: {min: 1h, max: 3h, step: 1h}, step: 30m, place: elsewhere, price: {amount: "20.00", per: hour}}
  - {id: repair, name: Repair, duration: 1h, place: guest, service_area: {country: CA, postal_codes: [M5]}}
  - {id: cut, name: Cut, duration: 1h}
`

func TestChangingStartPlaceAndEnd(t *testing.T) {
	w := newWorld(t, visits)
	g := w.guest()
	b := g.bookWith(schcp.HoldRequest{Start: at(1, 10), Place: &schcp.Place{Name: "High Park"}}, schcp.ConfirmRequest{})
	// A booking does not stand in its own way, and keeps its own retention.
	w.Apply("host", strings.Replace(visits, "P30D", "P90D", 1))
	b = g.move(b, at(1, 10.5))
	stands(t, b, schcp.StatusConfirmed, at(1, 10.5), 1)
	equal(t, "retention", b.Offer.Terms.Retention, "P30D")

	b = g.change(b, schcp.ChangeOfferRequest{Place: &schcp.Place{Name: "The Beaches"}})
	equal(t, "the event's location", b.Event.Locations["1"].Name, "The Beaches")

	w.Clock.Set(at(1, 11))
	refused(t, fails(g.standing().OfferChange(ctx, b.ID, schcp.ChangeOfferRequest{Start: at(1, 14)})), schcp.ReasonInvalidState)
	b = g.change(b, schcp.ChangeOfferRequest{End: at(1, 12.5)})
	stands(t, b, schcp.StatusConfirmed, at(1, 10.5), 3)
	equal(t, "the price of two hours", b.Offer.Terms.Total.Amount(), "40.00")
}

func TestPlaces(t *testing.T) {
	g := newWorld(t, visits).guest()
	hold := func(service string, place *schcp.Place) (*agent.Hold, error) {
		return g.standing().Hold(ctx, schcp.HoldRequest{Service: service, Start: at(1, 10), Place: place})
	}
	refused(t, fails(hold("walk", nil)), schcp.ReasonPlaceRequired)
	refused(t, fails(hold("repair", &schcp.Place{Address: "1 King Street"})), schcp.ReasonPlaceRequired)
	refused(t, fails(hold("repair", &schcp.Place{PostalCode: "K1A 0B1", Country: "CA"})), schcp.ReasonOutsideServiceArea)
	refused(t, fails(hold("cut", &schcp.Place{Name: "High Park"})), schcp.CodeInvalidRequest)
	home := must.Value(hold("repair", &schcp.Place{Address: "1 King Street", PostalCode: "m5v 2t6", Country: "CA"}))(t)
	if !strings.Contains(home.Text(), "1 King Street") {
		t.Errorf("the consent text does not say where: %s", home.Text())
	}
}

func TestAHostsProposalChangesNothingUntilItIsAccepted(t *testing.T) {
	w := newWorld(t, instant)
	g := w.guest()
	b := g.book(at(5, 9))
	must.Value(w.desk().Propose(ctx, b.ID, change.Ask{Start: at(5, 11)}, ""))(t)
	w.Pass(48 * time.Hour)
	stands(t, g.read(b), schcp.StatusConfirmed, at(5, 9), 0)
	equal(t, "the proposed time is free", g.free(at(5, 11)), true)

	must.Value(w.desk().Propose(ctx, b.ID, change.Ask{Start: at(5, 18), OutsideHours: true}, ""))(t)
	offer := *g.read(b).HostProposal()
	stands(t, must.Value(g.yesTo(offer).AcceptChange(ctx, offer))(t), schcp.StatusConfirmed, at(5, 18), 1)
}

func TestOpenEndedBookings(t *testing.T) {
	w := newWorld(t, shop+`
policies: {retention: P30D}
services:
  - {id: diagnosis, name: Diagnosis, duration: open, step: 1h}
  - {id: consult, name: Consult, duration: open, set_aside: 2h, step: 1h}
`)
	g := w.guest()
	// The mandate's window bounds only the start.
	b := must.Value(bookUnder(g.within(schcp.Constraints{Window: &schcp.Window{From: at(1, 10), To: at(1, 10)}}), at(1, 10)))(t)
	equal(t, "open_end, with no end", b.OpenEnd && b.End.IsZero(), true)
	equal(t, "the last hour is free", g.free(at(1, 16)), false)
	refused(t, fails(g.standing().OfferChange(ctx, b.ID, schcp.ChangeOfferRequest{End: at(1, 12)})), schcp.CodeInvalidRequest)
	refused(t, fails(w.desk().End(ctx, b.ID)), schcp.ReasonInvalidState)

	w.Clock.Set(at(1, 12.5))
	must.Value(w.desk().End(ctx, b.ID))(t)
	ended := g.read(b)
	stands(t, ended, schcp.StatusCompleted, at(1, 10), 1)
	equal(t, "the real end", ended.End.UTC(), at(1, 12.5))
	equal(t, "the afternoon is free", g.free(at(1, 13)), true)

	g.bookWith(schcp.HoldRequest{Service: "consult", Start: at(2, 9)}, schcp.ConfirmRequest{})
	equal(t, "free inside the time set aside", g.free(at(2, 10)), false)
	equal(t, "free after it", g.free(at(2, 11)), true)
}
