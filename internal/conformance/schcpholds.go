package conformance

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/schcp"
)

// placeFor makes up a place that a service goes to, or is nil on the host's premises.
func placeFor(service schcp.Service) *schcp.Place {
	switch service.Place {
	case schcp.PlaceElsewhere:
		return &schcp.Place{Name: label}
	case schcp.PlaceGuest:
		area := cmp.Or(service.ServiceArea, &schcp.ServiceArea{})
		return &schcp.Place{Address: label, Country: cmp.Or(area.Country, "US"), PostalCode: cmp.Or(cmp.Or(area.PostalCodes...), "00000")}
	}
	return nil
}

func (s *schcpRun) ask(service schcp.Service, slot schcp.FreeSlot) schcp.HoldRequest {
	query := s.query(service, slot.Start)
	ask := schcp.HoldRequest{Service: service.ID, Start: slot.Start, Resource: query.Resource, PartySize: query.PartySize, Place: placeFor(service)}
	if query.Duration != 0 {
		ask.End = slot.End
	}
	return ask
}

// pastAsk asks for the plan's first slot in a week that has passed.
func (s *schcpRun) pastAsk() schcp.HoldRequest {
	ask := s.ask(s.service, s.slots[0])
	back := ask.Start.Sub(s.Now()).Truncate(week) + 2*week
	ask.Start = ask.Start.Add(-back)
	if !ask.End.IsZero() {
		ask.End = ask.End.Add(-back)
	}
	return ask
}

// hold asks for the plan's first slot.
func (s *schcpRun) hold() call { return s.guest.post("/holds", s.ask(s.service, s.slots[0])) }

// newHold gives a check a hold of its own, so that a fault which it finds spoils no other.
func (s *schcpRun) newHold(slot schcp.FreeSlot) schcp.Hold {
	return decoded[schcp.Hold](s.send(s.guest.post("/holds", s.ask(s.service, slot))), http.StatusCreated)
}

func (s *schcpRun) secondSlot() schcp.FreeSlot {
	skipIf(len(s.slots) < 2, noSecondTime)
	return s.slots[1]
}

func confirmation(hold schcp.Hold) schcp.ConfirmRequest {
	return schcp.ConfirmRequest{HoldID: hold.ID, OfferHash: schcp.Hash(hold.Offer), Guest: schcp.Guest{Name: label}, Notes: labelNote}
}

func (s *schcpRun) holdChecks() []check {
	const held = "hold.create"
	g := s.guest
	refusesConfirm := func(edit func(*schcp.ConfirmRequest), code schcp.Code, reason schcp.Reason) func() error {
		return func() error {
			hold := s.newHold(s.slots[0])
			request := confirmation(hold)
			edit(&request)
			return s.send(g.post("/bookings", request).under(s.consenting(hold.Offer, nil))).refused(code, reason)
		}
	}
	return []check{
		{held, "A listed time can be held, and the hold comes with an offer.", "availability.slots", s.firstHold},
		{"offer.signature", "The offer is signed by the published key that its kid names.", held, func() error {
			return s.signedByHost(s.sample.Offer, schcp.TypeOffer)
		}},
		{"offer.terms", "The offer fits the closed schema, and states what was asked and what was published.", held, func() error {
			return s.offerTerms(s.plan, s.sample)
		}},
		{"offer.services", "The host's other services can be held too, on offers as sound.", "offer.terms", s.otherOffers},
		{"offer.hash", "A confirm that names another offer's hash books nothing.", held,
			refusesConfirm(func(r *schcp.ConfirmRequest) { r.OfferHash = schcp.Hash("another offer") }, schcp.CodeConflict, schcp.ReasonOfferMismatch)},
		{"body.payment-data", "A confirm with a card number in it is refused.", held,
			refusesConfirm(func(r *schcp.ConfirmRequest) { r.Notes += " Test card: 4242 4242 4242 4242" }, schcp.CodeInvalidRequest, schcp.ReasonPaymentData)},
		{"hold.past", "A time that has passed cannot be held.", held, func() error {
			return s.send(g.post("/holds", s.pastAsk())).refused(schcp.CodeSlotUnavailable)
		}},
		{"hold.place", "A service away from the host's is not held without a place.", "availability.slots", func() error {
			return s.refusesHold("happens away from the host's", func(service schcp.Service) bool { return placeFor(service) != nil && !s.forReturning(service) },
				func(ask *schcp.HoldRequest) { ask.Place = nil }, schcp.CodeInvalidRequest, schcp.ReasonPlaceRequired)
		}},
		{"hold.returning", "A service for returning guests is not held for a newcomer.", "availability.slots", func() error {
			return s.refusesHold("is only for returning guests", s.forReturning, func(*schcp.HoldRequest) {}, schcp.CodeNotPermitted, schcp.ReasonNotEligible)
		}},
		{"hold.private", "Another person cannot read, release or confirm a hold.", held, func() error {
			hold := s.newHold(s.slots[0])
			other, path := s.newGuest(), route("holds", hold.ID)
			confirm := other.post("/bookings", confirmation(hold))
			closed := s.claims(other)
			closedOn(hold.Offer)(&closed)
			return s.notFound(other.read(path), confirm.under(signMandate(other.person, encode(closed))), other.delete(path))
		}},
		{"hold.release", "A released hold frees its time, and books nothing.", held, func() error {
			hold := s.newHold(s.slots[0])
			if r := s.send(g.delete(route("holds", hold.ID))); !r.succeeded() {
				return r.unexpected("200")
			}
			confirm := g.post("/bookings", confirmation(hold)).under(s.consenting(hold.Offer, nil))
			return cmp.Or(s.contest(s.slots[0]).free(), s.send(confirm).refused(schcp.CodeConflict, schcp.ReasonHoldExpired))
		}},
		{"hold.exclusive", "A time that is fully held is not listed, and is given to nobody else.", held, func() (err error) {
			s.room, err = s.contest(s.slots[0]).measure()
			return err
		}},
		{"hold.race", "Of guests who ask at once, no more get a time than it has room for.", "hold.exclusive", func() error {
			return s.contest(s.slots[0]).race(s.room)
		}},
		{"idempotency.required", "A write without an Idempotency-Key is refused.", held, func() error {
			c := s.hold()
			c.key = ""
			return s.send(c).refused(schcp.CodeInvalidRequest)
		}},
		{"idempotency.replay", "A write signed again under the same key gets the first answer.", held, func() error {
			var second schcp.Hold
			c := s.hold()
			first := decoded[schcp.Hold](s.send(c), http.StatusCreated)
			err := about("the retry", s.send(c).into(http.StatusCreated, &second))
			return cmp.Or(err, want(first.ID == second.ID && first.Offer == second.Offer, "the retry got another hold or offer"))
		}},
		{"idempotency.conflict", "The same key with another request is refused.", held, func() error {
			first, second := s.hold(), g.post("/holds", s.ask(s.service, s.secondSlot()))
			second.key = first.key
			return cmp.Or(s.send(first).into(http.StatusCreated, new(schcp.Hold)), s.send(second).refused(schcp.CodeConflict, schcp.ReasonIdempotencyConflict))
		}},
		{"idempotency.scope", "One person's key does not bring another the stored answer.", held, func() error {
			c := s.hold()
			hold := decoded[schcp.Hold](s.send(c), http.StatusCreated)
			r := s.send(c.signedBy(s.newGuest()))
			if r.succeeded() {
				return want(r.text("id") != hold.ID, "another person was given the hold")
			}
			return r.refused(schcp.CodeSlotUnavailable)
		}},
	}
}

func (s *schcpRun) firstHold() error {
	skipIf(s.forReturning(s.service), "the free times are all for returning guests")
	r := s.send(s.hold())
	err := s.held(r, s.service, &s.sample)
	if r.code() == schcp.CodeSlotUnavailable {
		return s.contest(s.slots[0]).refusedAtFirst(err)
	}
	require(err)
	hold := s.sample
	return cmp.Or(want(hold.Status == schcp.HoldActive, "its status is %s", hold.Status),
		want(hold.ExpiresAt.After(s.Now().Add(-schcp.ClockSkew)), "it expired at %s", stamp(hold.ExpiresAt)),
		want(hold.Service == s.service.ID && hold.Equal(s.slots[0].Slot), "it is for %s at %s, which was not asked for", hold.Service, stamp(hold.Start)))
}

// held reads a new hold. A host may know better than to go to a made-up address.
func (s *schcpRun) held(r reply, service schcp.Service, hold *schcp.Hold) error {
	if service.Place == schcp.PlaceGuest && r.code() == schcp.CodeInvalidRequest {
		return skipf("the host does not take a made-up address: %v", r)
	}
	return r.into(http.StatusCreated, hold)
}

func (s *schcpRun) refusesHold(kind string, is func(schcp.Service) bool, edit func(*schcp.HoldRequest), code schcp.Code, reason schcp.Reason) error {
	i := slices.IndexFunc(s.plans, func(p plan) bool { return is(p.service) })
	skipIf(i < 0, "no service with a free time %s", kind)
	ask := s.ask(s.plans[i].service, s.plans[i].slots[0])
	edit(&ask)
	return s.send(s.guest.post("/holds", ask)).refused(code, reason)
}

func (s *schcpRun) notFound(calls ...call) error {
	for _, c := range calls {
		if err := s.send(c).refused(schcp.CodeNotFound); err != nil {
			return err
		}
	}
	return nil
}

// signedByHost checks only the signature, so that a fault in the claims has another check's name.
func (s *schcpRun) signedByHost(compact, typ string) error {
	jws, err := sig.ParseJWS(compact)
	if err != nil {
		return err
	}
	for _, jwk := range s.discovery.Keys {
		if key, err := jwk.PublicKey(); err == nil && cmp.Or(jwk.Kid, key.Thumbprint()) == jws.Header.Kid {
			return cmp.Or(want(jws.Header.Typ == typ, "its typ is %q", jws.Header.Typ), want(jws.Header.Alg == sig.EdDSA, "its alg is %q", jws.Header.Alg), jws.Verify(key))
		}
	}
	return want(false, "its kid %q names no published key", jws.Header.Kid)
}

func (s *schcpRun) offerTerms(p plan, hold schcp.Hold) error {
	offer, err := schcp.UnverifiedOffer(hold.Offer)
	if err != nil {
		return err
	}
	service, policies, ask := p.service, s.discovery.Policies, s.ask(p.service, p.slots[0])
	return differs("the offer", []term{
		{"host.id", offer.Host.ID == s.hostID},
		{"principal", offer.Principal == s.guest.principal},
		{"hold_id", offer.HoldID == hold.ID},
		{"exp", offer.Expires.Time().Sub(hold.ExpiresAt).Abs() <= time.Second},
		{"service", offer.Service.ID == service.ID},
		{"slot", offer.Slot.Equal(p.slots[0].Slot)},
		{"party_size", max(offer.PartySize, 1) == max(ask.PartySize, 1)},
		{"place", schcp.SamePlace(offer.Place, ask.Place)},
		{"resource_name", (offer.Resource == "") == (offer.ResourceName == "")},
		{"price", (offer.Total == nil) == (service.Price == nil)},
		{"confirmation", offer.Confirmation == cmp.Or(service.Confirmation, policies.Confirmation)},
		{"retention", offer.Retention.Days() == cmp.Or(service.Retention, policies.Retention).Days()},
		{"change", offer.Change == nil},
	})
}

func (s *schcpRun) otherOffers() error {
	var outcome error = skip("the host has no other service that a stranger can hold")
	for _, p := range s.plans {
		if p.service.ID == s.service.ID || s.forReturning(p.service) {
			continue
		}
		var hold schcp.Hold
		err := s.held(s.send(s.guest.post("/holds", s.ask(p.service, p.slots[0]))), p.service, &hold)
		s.tidy(passing)
		if skipped(err) {
			continue
		}
		outcome = cmp.Or(err, s.signedByHost(hold.Offer, schcp.TypeOffer), s.offerTerms(p, hold))
		if outcome != nil {
			return about(p.service.ID, outcome)
		}
	}
	return outcome
}

// term is a member of something that a host said, and whether it is as it should be.
type term struct {
	name  string
	right bool
}

func differs(what string, terms []term) error {
	for _, t := range terms {
		if !t.right {
			return want(false, "%s has the wrong %s", what, t.name)
		}
	}
	return nil
}
