package desk_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func newOperator(t *testing.T) *sitetest.Site {
	return sitetest.NewWith(t, sitetest.Config{Operator: "daybook"})
}

func invite(t *testing.T, s *sitetest.Site) string {
	return must(operator.Invite(t.Context(), s.Engine, s.Operator))
}

// newCalendar is a person's own calendar, with one friend among its contacts.
func newCalendar(t *testing.T) (p *shop, owner *schcp.PrivateKey, friend *guest) {
	s, owner := newOperator(t), schcp.NewKey()
	joined, err := deskapi.Client{}.Join(t.Context(), invite(t, s), deskapi.JoinRequest{Name: "Priya Shah", Owner: schcp.Principal(owner.Public()), Timezone: "Europe/Berlin"})
	check(t, err)
	p = &shop{Site: s, t: t, origin: joined.Host.URL, api: deskapi.Client{URL: joined.Host.URL, Token: joined.Token}}
	friend = p.guest("Noor")
	check(t, p.api.AddContact(t.Context(), deskapi.Contact{Principal: friend.principal(), Name: "Noor"}))
	return p, owner, friend
}

func coffee(hour int) schcp.HoldRequest {
	return schcp.HoldRequest{Service: "meet", Start: monday(hour, 0), Place: &schcp.Place{Name: "The café"}}
}

func TestOnAPersonsCalendarATokenIsNoYes(t *testing.T) {
	ctx := t.Context()
	p, owner, friend := newCalendar(t)
	if p.origin != p.URL("priya-shah.daybook") {
		t.Errorf("the calendar is at %s", p.origin)
	}
	accept := func(signed string) deskapi.Approval {
		return deskapi.Approval{Acceptance: must(schcp.SignAcceptance(owner, schcp.Hash(signed), p.Clock.Now()))}
	}
	asked := friend.book(p.origin, coffee(11), schcp.ConfirmRequest{})
	refused(t, second(p.api.Approve(ctx, asked.ID, deskapi.Approval{})), "NOT_PERMITTED person_required")

	draft := must(p.api.Propose(ctx, asked.ID, deskapi.Proposal{Start: "today 15:00"})).Draft
	if must(friend.at(p.origin).Booking(ctx, asked.ID)).HostProposal() != nil {
		t.Fatal("the guest sees a draft that nobody signed")
	}
	must(friend.at(p.origin).VerifyOffer(ctx, draft.Offer))
	must(p.api.Approve(ctx, asked.ID, accept(draft.Offer)))
	counter := must(friend.at(p.origin).Booking(ctx, asked.ID)).HostProposal()
	if got := must(friend.signing(p.origin, *counter).AcceptChange(ctx, *counter)); got.Status != schcp.StatusConfirmed || got.Answer.By != schcp.ByPerson {
		t.Errorf("after the counter: %+v", got.Booking)
	}

	own := p.writeDown("Mum", "call", "", monday(19, 0))
	if got := must(p.api.Approve(ctx, own.ID, accept(own.Question.Signed))); own.Status != schcp.StatusPendingHost || got.Status != schcp.StatusConfirmed {
		t.Errorf("a desk booking went from %s to %s", own.Status, got.Status)
	}

	rule := must(p.api.AddRule(ctx, must(schcp.SignRule(owner, schcp.RuleClaims{
		ID: "rule-1", IssuedAt: schcp.SecondsAt(p.Clock.Now()), Expires: schcp.SecondsAt(p.Clock.Now().Add(time.Hour)),
		Cnf: schcp.Cnf{JKT: must(p.api.Host(ctx)).AnsweringKey}, Label: "Coffee",
	}))))
	if got := friend.book(p.origin, coffee(12), schcp.ConfirmRequest{}); got.Answer.Rule != "Coffee" {
		t.Errorf("the rule did not answer: %+v", got.Booking)
	}
	check(t, p.api.RemoveRule(ctx, rule.Hash))
	check(t, p.api.RemoveContact(ctx, friend.principal()))
	refused(t, second(friend.at(p.origin).Hold(ctx, coffee(17))), "NOT_PERMITTED not_a_contact")
	if len(must(p.api.Rules(ctx)))+len(must(p.api.Contacts(ctx))) > 0 {
		t.Error("a rule or a contact is left")
	}
}

func TestAnInvitationMakesOneHost(t *testing.T) {
	ctx, s := t.Context(), newOperator(t)
	join := func(link string, edit func(*deskapi.JoinRequest)) (deskapi.Joined, error) {
		request := deskapi.JoinRequest{Name: "Ellis", Owner: schcp.Principal(schcp.NewKey().Public()), Timezone: "UTC"}
		edit(&request)
		return deskapi.Client{}.Join(ctx, link, request)
	}
	plain, retrying := func(*deskapi.JoinRequest) {}, func(r *deskapi.JoinRequest) { r.RetryKey = "mine" }

	link := invite(t, s)
	refused(t, second(join(link, func(r *deskapi.JoinRequest) { r.Timezone = "Mars" })), "INVALID_REQUEST")
	refused(t, second(join(link, func(r *deskapi.JoinRequest) { r.Subdomain = "a.b" })), "INVALID_REQUEST")
	refused(t, second(join(link, func(r *deskapi.JoinRequest) { r.Subdomain = "WWW" })), "CONFLICT taken")
	first := must(join(link, retrying))
	refused(t, second(join(link, plain)), "NOT_FOUND")
	if again := must(join(link, retrying)); again.Host.Owner != first.Host.Owner {
		t.Errorf("a retry gave %+v", again.Host)
	}

	link = invite(t, s)
	refused(t, second(join(link, func(r *deskapi.JoinRequest) { r.Subdomain, r.RetryKey = "ellis", "theirs" })), "CONFLICT taken")
	if namesake := must(join(link, func(r *deskapi.JoinRequest) { r.RetryKey = "theirs" })); namesake.Host.ID == first.Host.ID {
		t.Errorf("a namesake was given %s", first.Host.ID)
	}

	link = invite(t, s)
	s.Pass(operator.InvitationLife)
	refused(t, second(join(link, plain)), "NOT_FOUND")
}
