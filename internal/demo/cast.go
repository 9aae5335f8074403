package demo

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/schcp"
)

const day = 24 * time.Hour

// actor is a person in a story, with their agent.
type actor struct {
	*story
	*user
}

func (s *story) actor(first string) actor {
	return actor{s, s.people[slices.IndexFunc(s.people, func(p *user) bool { return p.first() == first })]}
}

// session is the person's own agent. They renew its standing mandate if that has run out.
func (a actor) session() *guest.Session {
	if a.Guest.Begin(a.ctx).MayHold() != nil {
		a.approve(must(a.Owner.AskToRenew(a.ctx, a.Owner.AgentKey.Public())).ID)
	}
	return a.Guest.Begin(a.ctx)
}

func (a actor) approve(requestID string) *keyapi.Grant {
	a.sign(must(a.Owner.ReviewRequest(a.ctx, requestID)))
	grant := must(a.Owner.Request(a.ctx, requestID)).Grant
	a.mandates = append(a.mandates, grant.Mandate)
	return grant
}

func (a actor) sign(consent *person.Consent) {
	a.say("%s reads this in the key app, and signs:", a.first())
	a.quote(consent.Text)
	a.agree(a.ctx, consent)
}

// finish has the person say yes to an errand of their agent's, unless their limits
// have, and returns the booking that comes of it.
func (a actor) finish(e *guest.Errand) *guest.Booking {
	if e.Stage == guest.StageAsking {
		a.approve(e.Request.ID)
	}
	check(a.session().Advance(a.ctx, e))
	if e.Stage != guest.StageDone {
		check(errors.New(e.OutcomeWords()))
	}
	return must(a.session().Read(a.ctx, e.Ref()))
}

// order has the agent book at a host of either protocol, at the ask's time or the first free one from another.
func (a actor) order(address string, ask schcp.HoldRequest, from time.Time) *guest.Booking {
	s := a.session()
	host := must(s.Look(a.ctx, address))
	if ask.Start.IsZero() {
		ask.Start = earliest(must(s.Slots(a.ctx, host, a.query(ask, from))))
	}
	e := must(s.Hold(a.ctx, guest.Order{Host: host, Ask: ask})).Errand
	check(s.Confirm(a.ctx, e, guest.Extras{}))
	return a.finish(e)
}

func (a actor) book(h *agent.Host, ask schcp.HoldRequest) *agent.Booking {
	return a.order(h.URL, ask, time.Time{}).Signed
}

func (a actor) move(h *agent.Host, b *agent.Booking, start time.Time) *agent.Booking {
	change := guest.Change{When: start.In(h.Zone).Format("2006-01-02 15:04")}
	return a.finish(must(a.session().Move(a.ctx, ref(h, b), change)).Errand).Signed
}

func (a actor) cancel(h *agent.Host, b *agent.Booking) *agent.Booking {
	return a.finish(must(a.session().Cancel(a.ctx, ref(h, b), "")).Errand).Signed
}

func (a actor) read(h *agent.Host, b *agent.Booking) *agent.Booking {
	return must(a.session().Read(a.ctx, ref(h, b))).Signed
}

func ref(h *agent.Host, b *agent.Booking) guest.Ref { return guest.Ref{URL: h.URL, ID: b.ID} }

// Some stories show what the person's own agent never does: a refused call, a webhook,
// a delegation. They call hosts through the SDK, with that agent's key.

// client is the SDK under the standing mandate to read and hold.
func (a actor) client() agent.Client {
	return agent.Client{Key: a.Owner.AgentKey, Mandate: a.session().Mandates.Standing, Now: a.clock.now}
}

func (a actor) at(name string) *agent.Host {
	check(a.Owner.UseHost(a.ctx, a.url(name)))
	return must(a.client().Discover(a.ctx, a.url(name)))
}

// signs has the agent ask the key app, and the person read the text and say yes.
func (a actor) signs(ask keyapi.Ask) *keyapi.Grant {
	return a.approve(must(a.Owner.Ask(a.ctx, person.Asker{Key: a.Owner.AgentKey.Public()}, ask)).ID)
}

// signsLimits returns a mandate to book without being asked, for two weeks.
func (a actor) signsLimits(limits schcp.Constraints) string {
	now := a.clock.now().Truncate(time.Hour)
	limits.Actions, limits.Window = []schcp.Action{schcp.ActionBook, schcp.ActionCancel}, &schcp.Window{From: now, To: now.Add(14 * day)}
	return a.signs(keyapi.Ask{Limits: &keyapi.Limits{Constraints: limits}}).Mandate
}

// keep gives the key app a booking's latest receipt.
func (a actor) keep(b *agent.Booking, err error) *agent.Booking {
	check(err)
	must(a.Owner.KeepProof(a.ctx, *keyapi.ProofOf(b)))
	return b
}

func (a actor) confirm(h *agent.Host, offer agent.Offer, details schcp.ConfirmRequest) *agent.Booking {
	details.Guest = a.details()
	grant := a.signs(keyapi.Ask{Offer: &keyapi.Offer{JWS: offer.JWS, Participants: details.Participants}})
	return a.keep(h.Under(grant.Mandate).Confirm(a.ctx, offer, details))
}

func (a actor) hold(h *agent.Host, ask schcp.HoldRequest) *agent.Hold {
	if ask.Start.IsZero() {
		ask.Start = a.free(h, ask, time.Time{})
	}
	return must(h.Hold(a.ctx, ask))
}

// free finds the first free start from a time, or from tomorrow.
func (s *story) free(h *agent.Host, ask schcp.HoldRequest, from time.Time) time.Time {
	return earliest(must(h.Slots(s.ctx, s.query(ask, from))))
}

func (s *story) query(ask schcp.HoldRequest, from time.Time) schcp.AvailabilityRequest {
	from = cmp.Or(from, s.tomorrow())
	return schcp.AvailabilityRequest{Service: ask.Service, Resource: ask.Resource, PartySize: ask.PartySize, From: from, To: from.Add(30 * day), Limit: 1}
}

func earliest(slots []schcp.FreeSlot) time.Time {
	if len(slots) == 0 {
		check(errors.New("the host has no free time"))
	}
	return slots[0].Start
}

// tomorrow is ten in the morning, in the sample world.
func (s *story) tomorrow() time.Time {
	now := s.clock.now().In(must(time.LoadLocation(zone)))
	return time.Date(now.Year(), now.Month(), now.Day()+1, 10, 0, 0, 0, now.Location())
}

// next is ten in the morning on the next such day, at least two days away.
func (s *story) next(weekday time.Weekday) time.Time {
	soonest := s.tomorrow().AddDate(0, 0, 1)
	return soonest.AddDate(0, 0, int(weekday-soonest.Weekday()+7)%7)
}

func when(t time.Time) string {
	return t.In(must(time.LoadLocation(zone))).Format("Monday 2 January at 15:04")
}

// desk is a business's front desk, calling the desk API.
func (s *story) desk(name string) deskapi.Client {
	token, _, err := ops.Accounts(s.site.Engine, s.id(name)).NewToken(s.ctx, account.Owner, "The demo's stories", false)
	check(err)
	return deskapi.Client{URL: s.url(name), Token: token}
}

func (s *story) evidence(b *agent.Booking) *schcp.Evidence { return new(b.Evidence(s.mandates...)) }
