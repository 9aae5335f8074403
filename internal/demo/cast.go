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
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/schcp"
)

const day = 24 * time.Hour

// actor is a person in a story, with their agent.
type actor struct {
	*story
	*person
}

func (s *story) actor(first string) actor {
	return actor{s, s.people[slices.IndexFunc(s.people, func(p *person) bool { return p.first() == first })]}
}

// client is the person's agent, under its standing mandate to read and hold.
func (a actor) client() agent.Client {
	profile := must(a.Agent.Profile(a.ctx))
	if profile.Renewal != nil {
		profile.Standing = a.approve(profile.Renewal.ID).Mandate
	}
	return agent.Client{Key: a.Agent.Key, Mandate: profile.Standing, Now: a.clock.now}
}

func (a actor) at(name string) *agent.Host {
	check(a.Agent.Record(a.ctx, keyapi.Record{Host: a.url(name)}))
	return must(a.client().Discover(a.ctx, a.url(name)))
}

// signs has the agent ask the key app, and the person read the text and say yes.
func (a actor) signs(ask keyapi.Ask) *keyapi.Grant {
	return a.approve(must(a.Agent.Ask(a.ctx, ask)).ID)
}

func (a actor) approve(requestID string) *keyapi.Grant {
	deed := must(a.KeyApp.ReviewRequest(a.ctx, requestID))
	a.say("%s reads this in the key app, and signs:", a.first())
	a.quote(deed.Text)
	must(a.KeyApp.Approve(a.ctx, deed, a.here))
	grant := must(a.Agent.Request(a.ctx, requestID)).Grant
	a.mandates = append(a.mandates, grant.Mandate)
	return grant
}

// signsFor returns the host as called with the person's signature on one offer.
func (a actor) signsFor(h *agent.Host, offer agent.Offer, participants ...schcp.ParticipantRequest) *agent.Host {
	return h.Under(a.signs(keyapi.Ask{Offer: &keyapi.Offer{JWS: offer.JWS, Participants: participants}}).Mandate)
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
	check(a.Agent.Record(a.ctx, keyapi.Record{Booking: keyapi.ProofOf(b)}))
	return b
}

func (a actor) confirm(h *agent.Host, offer agent.Offer, details schcp.ConfirmRequest) *agent.Booking {
	details.Guest = a.details()
	return a.keep(a.signsFor(h, offer, details.Participants...).Confirm(a.ctx, offer, details))
}

// book holds a time, at the first that is free unless the ask names one, and has the person sign for it.
func (a actor) book(h *agent.Host, ask schcp.HoldRequest) *agent.Booking {
	return a.confirm(h, a.hold(h, ask).Offer, schcp.ConfirmRequest{})
}

func (a actor) hold(h *agent.Host, ask schcp.HoldRequest) *agent.Hold {
	if ask.Start.IsZero() {
		ask.Start = a.free(h, ask, time.Time{})
	}
	return must(h.Hold(a.ctx, ask))
}

func (a actor) move(h *agent.Host, b *agent.Booking, start time.Time) *agent.Booking {
	offer := must(h.OfferChange(a.ctx, b.ID, schcp.ChangeOfferRequest{Start: start}))
	return a.keep(a.signsFor(h, offer).AcceptChange(a.ctx, offer))
}

func (a actor) cancel(h *agent.Host, b *agent.Booking) *agent.Booking {
	mandate := a.signs(keyapi.Ask{Cancel: keyapi.ProofOf(b)}).Mandate
	return a.keep(h.Under(mandate).Cancel(a.ctx, b.ID, schcp.CancelRequest{}))
}

func (a actor) read(h *agent.Host, b *agent.Booking) *agent.Booking {
	return a.keep(h.Booking(a.ctx, b.ID))
}

// free finds the first free start from a time, or from tomorrow.
func (s *story) free(h *agent.Host, ask schcp.HoldRequest, from time.Time) time.Time {
	from = cmp.Or(from, s.tomorrow())
	query := schcp.AvailabilityRequest{Service: ask.Service, Resource: ask.Resource, PartySize: ask.PartySize, From: from, To: from.Add(60 * day), Limit: 1}
	slots := must(h.Slots(s.ctx, query))
	if len(slots) == 0 {
		check(errors.New(h.Host.Name + " has no free time"))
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
