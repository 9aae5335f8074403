package homes

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestABookingTakesOnePromptOnAnyNode(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database store.Options) {
		w := worldOn(t, database)
		ana := w.join("Ana Lopez")
		link := ana.Ask(w.salon, "cut", tuesday)

		// A link opens in a browser that is not signed in, and here at another node.
		ana.Browser = formtest.NewPhone("", w.Node().Client.Transport).Browser
		wantPrompts(t, ana, 1, func() { ana.Approve(link).Says("Approved") })
		ana.Round()
		wantConfirmed(t, ana, 1)
		ana.Open("/calendars").Says("Haircut")

		entry := ana.Agenda()[0]
		evidence := must.Get(ana.Home().Person.EvidenceOf(t.Context(), entry.Host, entry.ID))
		must.Get(schcp.VerifyEvidence(evidence))
		mandate := must.Get(schcp.VerifyLink(evidence.Mandates[0]))
		if !schcp.DeviceSigned(evidence.Mandates[0]) || mandate.Claims.Issuer != ana.Principal() {
			t.Errorf("the booking stands on a mandate of %s, want a passkey's for %s", mandate.Claims.Issuer, ana.Principal())
		}
	})
}

func TestTenBookingsAndARenewalTakeOnePrompt(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	standingEnds := func() time.Time {
		owner := ana.Home().Person
		return must.Get(owner.Pairing(t.Context(), owner.AgentKey.Public())).Standing.Expires
	}
	w.Clock.Advance(20 * day)
	var starts []time.Time
	for i := range 10 {
		starts = append(starts, tuesday.Add(time.Duration(21+i)*day))
	}
	link := ana.Ask(w.salon, "cut", starts...)
	ana.Browser.Open(link).Says("go on looking and holding for 30 days")
	wantPrompts(t, ana, 1, func() { ana.Approve(link) })
	ana.Round()
	wantConfirmed(t, ana, 10)
	if left := standingEnds().Sub(w.Clock.Now()); left != agent.StandingFor {
		t.Errorf("the standing mandate has %s left, want %s", left, agent.StandingFor)
	}

	// The salon takes the one that the passkey signed, after the first has run out.
	w.Clock.Advance(15 * day)
	ana.Approve(ana.Ask(w.salon, "cut", tuesday.Add(40*day)))
	ana.Round()
	if entries := must.Get(ana.Home().Person.Entries(t.Context())); len(entries) != 11 {
		t.Errorf("she has %d bookings, want 11", len(entries))
	}
}

func seat(t *testing.T, p *hometest.Person) agent.Member {
	return agent.Member{URL: must.Get(p.Home().Person.Profile(t.Context())).Calendar, Service: "call", Principal: p.Principal()}
}

func TestAMeetingTakesOnePromptOfEach(t *testing.T) {
	w := newWorld(t)
	ana, ben := w.join("Ana Lopez"), w.join("Ben Okafor")
	ana.Befriend(ben)
	s := ana.Home().Guest.Begin(t.Context())
	arranged, err := s.Arrange(t.Context(), agent.Invitation{
		Title: "Catch up", Slot: schcp.Slot{Start: tuesday, End: tuesday.Add(time.Hour)}, Members: []agent.Member{seat(t, ana), seat(t, ben)},
	}, false)
	must.OK(t, err)
	wantPrompts(t, ana, 1, func() { ana.Approve(s.Person.RequestLink(arranged.Request.ID)) })
	ana.Round()
	ben.Round()
	invitation := must.Get(ben.Home().Guest.Inbox(t.Context())).Invitations[0]
	wantPrompts(t, ben, 1, func() { ben.Open("/invitations/"+invitation.ID).Touch("Accept", ben.Passkey) })
	ana.Round()
	ben.Round()
	wantConfirmed(t, ben, 1)
	wantConfirmed(t, ana, 1)
}

func TestAPasskeyWithdrawsWhatItSigned(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	ctx := t.Context()
	rule := ana.Do(ana.Home().Person.ReviewRule(ctx, person.Rule{Label: "Any call", For: 30 * day})).Signature
	wantText(t, ana.Do(ana.Home().Person.ReviewWithdrawal(ctx, rule.ID)).Message, "has been told")
	if rules := must.Get(must.Get(ana.Home().Person.Desk(ctx)).Rules(ctx)); len(rules) != 0 {
		t.Errorf("her calendar still answers by %v", rules)
	}

	ana.Approve(ana.Ask(w.salon, "cut", tuesday))
	owner := ana.Home().Person
	client := agent.Client{Key: owner.AgentKey, Mandate: must.Get(owner.Mandates(ctx, owner.AgentKey.Public())).Standing, Now: w.Clock.Now}
	wantPrompts(t, ana, 1, func() {
		wantText(t, ana.Do(owner.ReviewUnpairing(ctx, owner.AgentKey.Public().Thumbprint())).Message, "has been told")
	})
	_, err := must.Get(client.Discover(ctx, w.salon)).Hold(ctx, schcp.HoldRequest{Service: "cut", Start: tuesday.Add(day)})
	if schcp.ReasonOf(err) != schcp.ReasonMandateRevoked {
		t.Errorf("a hold under the withdrawn mandate gives %v, want it refused as revoked", err)
	}
}
