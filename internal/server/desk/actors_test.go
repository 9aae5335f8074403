package desk_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

var (
	byGuest  = model.Actor{Kind: model.ActorGuest}
	byPencil = model.Actor{Kind: model.ActorPencil}
	byOwner  = model.Actor{Kind: model.ActorUser, ID: account.Owner}
)

func (p *shop) byToken(label string) model.Actor {
	tokens := must(p.accounts.Tokens(p.t.Context()))
	i := slices.IndexFunc(tokens, func(token account.Token) bool { return token.Label == label })
	return model.Actor{Kind: model.ActorToken, ID: tokens[i].ID, Label: label}
}

// wantActors checks who made each entry of a booking's history, as the API gives it.
func (p *shop) wantActors(id string, want ...model.Actor) {
	p.t.Helper()
	history := must(p.api.Booking(p.t.Context(), id)).History
	if !slices.EqualFunc(history, want, func(entry model.HistoryEntry, by model.Actor) bool { return entry.By == by }) {
		p.t.Errorf("the history is %+v, want it made by %+v", history, want)
	}
}

func (p *shop) asks(name string, start time.Time) string {
	return p.guest(name).book(p.origin, schcp.HoldRequest{Service: "colour", Start: start}, schcp.ConfirmRequest{}).ID
}

func TestTheAPIRecordsItsTokenForEachKindOfChange(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		ctx, p := t.Context(), newShop(t, s, "salon", salon)
		token := p.byToken("Test")

		visit := p.writeDown("Mum", "cut", "", monday(10, 0)).ID
		must(p.api.Propose(ctx, visit, deskapi.Proposal{Start: "today 11:00"}))
		must(p.api.Act(ctx, visit, "paid", deskapi.Paid{}))
		must(p.api.Act(ctx, visit, "unpaid", deskapi.Seen{}))

		approved, declined, blocked := p.asks("Sam", monday(24+10, 0)), p.asks("Kim", monday(24+12, 0)), p.asks("Lee", monday(24+14, 0))
		must(p.api.Propose(ctx, approved, deskapi.Proposal{Start: "wed 11:00"}))
		must(p.api.Retract(ctx, approved, deskapi.Seen{}))
		must(p.api.Approve(ctx, approved, deskapi.Approval{}))
		must(p.api.Cancel(ctx, approved, deskapi.Words{}))
		must(p.api.Decline(ctx, declined, deskapi.Words{}))
		must(deskapi.Call[deskapi.Bookings](ctx, p.api, "POST", "/bookings/"+blocked+"/block-guest", deskapi.Note{}))
		p.wantActors(approved, byGuest, token, token, token, token)
		p.wantActors(declined, byGuest, token)
		p.wantActors(blocked, byGuest, token)

		open := p.writeDown("Ida", "shoot", "", monday(11, 0)).ID
		p.Pass(150 * time.Minute)
		must(p.api.End(ctx, open, deskapi.Seen{}))
		must(p.api.Attend(ctx, visit, deskapi.Attendance{Status: schcp.StatusNoShow}))
		p.wantActors(open, token, token)
		p.wantActors(visit, token, token, token, token, token)
	})
}

func TestThePagesRecordTheirUserAndTheToolsTheirToken(t *testing.T) {
	ctx, p := t.Context(), newSalon(t)
	owner := p.owner()
	_, call := p.assistant()
	assistant, id := p.byToken("Assistant"), p.asks("Sam", monday(24+10, 0))
	page := p.origin + "/desk/bookings/" + id
	owner.post(page, "do", "approve", "id", id).says(200, "Approved")
	check(t, p.accounts.PutUser(ctx, account.User{ID: account.Owner, Name: "Fern <b>"}))
	owner.post(page, "do", "paid", "id", id).says(200)
	call("cancel_booking", fmt.Sprintf(`{"booking_id": %q, "revision": 3}`, id), "cancelled")

	// The history keeps a name or label as it was.
	check(t, p.api.RevokeAssistantToken(ctx, assistant.ID))
	assistant.Holder = "Fern <b>"
	p.wantActors(id, byGuest, byOwner, model.Actor{Kind: model.ActorUser, ID: account.Owner, Label: "Fern <b>"}, assistant)
	owner.get(page).says(200, "By the guest", "By the owner, at the desk", "By Fern &lt;b&gt;, at the desk", "By Fern &lt;b&gt;, with the token “Assistant”")
}

func TestAGuestsChangesAreTheirsAndTheyLearnOfNoOtherActor(t *testing.T) {
	ctx, p := t.Context(), newSalon(t)
	token, sam := p.byToken("Test"), p.guest("Sam")
	id := sam.book(p.origin, schcp.HoldRequest{Service: "colour", Start: monday(24+10, 0)}, schcp.ConfirmRequest{}).ID
	must(p.api.Propose(ctx, id, deskapi.Proposal{Start: "wed 11:00"}))
	counter := must(sam.at(p.origin).Booking(ctx, id)).HostProposal()
	must(sam.signing(p.origin, *counter).AcceptChange(ctx, *counter))
	seen := must(sam.at(p.origin).Booking(ctx, id))
	p.wantActors(id, byGuest, token, byGuest, byGuest)

	onPage, link := p.askOnPage()
	must(p.api.Approve(ctx, onPage, deskapi.Approval{}))
	shown := p.visitor().get(link).says(200).body
	p.visitor().post(link + "/cancel").says(200)
	p.wantActors(onPage, byGuest, token, byGuest)

	for _, text := range []string{shown, string(must(json.Marshal(seen.Booking)))} {
		if strings.Contains(text, token.ID) || strings.Contains(text, token.Label) {
			t.Errorf("a guest is shown the token: %s", text)
		}
	}
}

func TestADeadlineIsPencilsEvenInsideAnothersCall(t *testing.T) {
	p := newSalon(t)
	ignored := p.asks("Sam", monday(72+10, 0))
	p.Clock.Advance(71 * time.Hour)
	made := p.writeDown("Mum", "cut", "", monday(96+10, 0)).ID
	p.wantActors(ignored, byGuest, byPencil)
	p.wantActors(made, p.byToken("Test"))
}

func TestAnOfferThatIsWithdrawnIsRecordedForWhoeverTookItsTime(t *testing.T) {
	ctx, p := t.Context(), newSalon(t)
	token, first, second := p.byToken("Test"), p.asks("Sam", monday(24+10, 0)), p.asks("Kim", monday(24+12, 0))
	must(p.api.Propose(ctx, first, deskapi.Proposal{Start: "wed 11:00"}))
	must(p.api.Block(ctx, deskapi.NewTimeOff{Start: "wed"}))
	p.wantActors(first, byGuest, token, token)

	must(p.api.Propose(ctx, second, deskapi.Proposal{Start: "thu 11:00"}))
	p.edit("id: colour", "id: tint")
	p.wantActors(second, byGuest, token, model.Actor{Kind: model.ActorCommandLine})
}

func TestARulesYesIsRecordedAsTheRules(t *testing.T) {
	ctx := t.Context()
	p, owner, friend := newCalendar(t)
	rule := must(p.api.AddRule(ctx, must(schcp.SignRule(owner, schcp.RuleClaims{
		ID: "rule-1", IssuedAt: schcp.SecondsAt(p.Clock.Now()), Expires: schcp.SecondsAt(p.Clock.Now().Add(time.Hour)),
		Cnf: schcp.Cnf{JKT: must(p.api.Host(ctx)).AnsweringKey}, Label: "Coffee",
	}))))
	p.wantActors(friend.book(p.origin, coffee(12), schcp.ConfirmRequest{}).ID, model.Actor{Kind: model.ActorRule, ID: rule.Hash, Label: "Coffee"})
}

func TestAChangeOfDetailsAtAnUnnamedDeskIsPencils(t *testing.T) {
	p := newSalon(t)
	id := p.writeDown("Mum", "cut", "", monday(10, 0)).ID
	must(p.Engine.Desk(p.Host("salon")).Update(t.Context(), id, func(a *engine.Amendment) error {
		a.Notes = "Bring the photo."
		return nil
	}))
	p.wantActors(id, p.byToken("Test"), byPencil)
}
