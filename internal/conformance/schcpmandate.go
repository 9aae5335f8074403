package conformance

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/schcp"
)

func signMandate(key *schcp.PrivateKey, payload []byte) string {
	return must(sig.SignJWS(key, sig.Header{Typ: schcp.TypeMandate}, payload))
}

type claims = schcp.MandateClaims

func only(actions ...schcp.Action) func(*claims) {
	return func(m *claims) { m.Constraints.Actions = actions }
}

func (s *schcpRun) mandateChecks() []check {
	const accepted, delegated = "signature.accepted", "delegation.accepted"
	g, other := s.guest, s.newGuest()
	usual := encode(s.claims(g))
	invalid := func(c call) func() error {
		return func() error { return s.send(c).refused(schcp.CodeUnauthenticated, schcp.ReasonMandateInvalid) }
	}
	invalidUnder := func(mandate string) func() error { return invalid(s.probe().under(mandate)) }
	outside := func(c call, reason schcp.Reason) error { return s.send(c).refused(schcp.CodeOutsideMandate, reason) }
	invalidLink := func(edit func(*claims)) func() error {
		return invalid(s.delegate(g, edit).read("/bookings"))
	}
	return []check{
		{"mandate.required", "A signed request without a mandate reads no bookings.", accepted, func() error {
			return s.send(s.probe().under("")).refused(schcp.CodeUnauthenticated)
		}},
		{"mandate.forged", "A mandate that its issuer_jwk did not sign is refused.", accepted, invalidUnder(signMandate(other.person, usual))},
		{"mandate.unsigned", "A mandate with alg none is refused.", accepted,
			invalidUnder(sig.EncodeBase64([]byte(`{"alg":"none","typ":"`+schcp.TypeMandate+`"}`)) + "." + sig.EncodeBase64(usual) + ".")},
		{"mandate.type", "A mandate signed under another typ is refused.", accepted,
			invalidUnder(must(sig.SignJWS(g.person, sig.Header{Typ: schcp.TypeRule}, usual)))},
		{"mandate.other-person", "A mandate in another person's name is refused.", accepted,
			invalidUnder(s.mandate(func(m *claims) { m.Issuer, m.Subject = other.principal, other.principal }))},
		{"mandate.other-agent", "A mandate for another agent's key is refused.", accepted, invalidUnder(other.mandate)},
		{"mandate.expired", "A mandate past its exp is refused as expired.", accepted, func() error {
			expired := s.mandate(func(m *claims) {
				m.IssuedAt, m.Expires = schcp.SecondsAt(s.Now().Add(-time.Hour)), schcp.SecondsAt(s.Now().Add(-5*time.Minute))
			})
			return s.send(s.probe().under(expired)).refused(schcp.CodeUnauthenticated, schcp.ReasonMandateExpired)
		}},
		{"mandate.schema", "A mandate with a constraint that the schema lacks is refused.", accepted,
			invalidUnder(signMandate(g.person, bytes.Replace(usual, []byte(`"actions"`), []byte(`"max_no_show_fee":1,"actions"`), 1)))},
		{"mandate.duplicate-names", "A mandate with a claim twice is refused.", accepted, invalidUnder(signMandate(g.person, withMember(usual, `"jti":"twice"`)))},
		{"mandate.actions", "A mandate without read reads nothing.", accepted, func() error {
			return outside(s.probe().under(s.mandate(only(schcp.ActionCancel))), schcp.ReasonActions)
		}},
		{"mandate.hosts", "A mandate for other hosts does nothing here.", accepted, func() error {
			return outside(s.probe().under(s.mandate(func(m *claims) { m.Constraints.Hosts = []string{"other.example"} })), schcp.ReasonHosts)
		}},
		{delegated, "An agent may pass its mandate on to another key.", accepted, func() error {
			return s.accepted(s.delegate(g, nil).read("/bookings"))
		}},
		{"delegation.parent", "A link that does not name its parent's hash is refused.", delegated,
			invalidLink(func(m *claims) { m.Parent = schcp.Hash("other") })},
		{"delegation.signer", "A link signed by a key that its parent does not name is refused.", delegated,
			invalid(s.delegate(&guest{person: g.person, agent: other.agent, principal: g.principal, mandate: g.mandate}, nil).read("/bookings"))},
		{"delegation.principal", "A link for another person than its parent's is refused.", delegated,
			invalidLink(func(m *claims) { m.Issuer, m.Subject = other.principal, other.principal })},
		{"delegation.expiry", "A link that outlasts its parent is refused.", delegated, invalidLink(func(m *claims) { m.Expires++ })},
		{"delegation.length", "A chain of five links is refused.", delegated, func() error {
			last := g
			for range schcp.MaxChainLinks {
				last = s.delegate(last, nil)
			}
			return invalid(last.read("/bookings"))()
		}},
		{"delegation.limits", "Every link binds: a wider one gains nothing, and a narrower one holds.", delegated, func() error {
			narrow := *g
			narrow.mandate = s.mandate(only(schcp.ActionCancel))
			return cmp.Or(about("a wider link", outside(s.delegate(&narrow, nil).read("/bookings"), schcp.ReasonActions)),
				about("a narrower link", outside(s.delegate(g, only(schcp.ActionCancel)).read("/bookings"), schcp.ReasonActions)))
		}},
	}
}

// delegate has a guest's agent pass its mandate on to a new key, after any edit to the link.
func (s *schcpRun) delegate(from *guest, edit func(*claims)) *guest {
	to := *from
	to.agent = schcp.NewKey()
	parent := from.mandate[strings.LastIndexByte(from.mandate, ',')+1:]
	link := s.claims(&to)
	link.IssuerJWK, link.Parent = from.agent.Public().JWK(), schcp.Hash(parent)
	link.Expires = must(schcp.VerifyLink(parent)).Claims.Expires
	if edit != nil {
		edit(&link)
	}
	to.mandate = schcp.JoinChain(from.mandate, signMandate(from.agent, encode(link)))
	return &to
}

func closedOn(offer string) func(*claims) {
	return func(m *claims) { m.OfferHash = schcp.Hash(offer) }
}

func (s *schcpRun) wantsClosed() bool {
	return cmp.Or(s.service.ClosedMandate, s.discovery.Policies.ClosedMandate) == schcp.ClosedMandateAlways
}

// consenting signs a mandate that may book an offer: closed on it, if the host wants that.
func (s *schcpRun) consenting(offer string, edit func(*claims)) string {
	return s.mandate(func(m *claims) {
		if s.wantsClosed() {
			closedOn(offer)(m)
		}
		if edit != nil {
			edit(m)
		}
	})
}

// consentChecks try to get a time with a mandate that does not cover it.
func (s *schcpRun) consentChecks() []check {
	const held = "hold.create"
	g := s.guest
	cannotHold := func(reason schcp.Reason, edit func(*claims)) func() error {
		return func() error { return s.send(s.hold().under(s.mandate(edit))).refused(schcp.CodeOutsideMandate, reason) }
	}
	cannotBook := func(reason schcp.Reason, edit func(*claims)) func() error {
		return func() error {
			hold := s.newHold(s.slots[0])
			return s.send(g.post("/bookings", confirmation(hold)).under(s.consenting(hold.Offer, edit))).refused(schcp.CodeOutsideMandate, reason)
		}
	}
	return []check{
		{"mandate.hold", "A mandate without hold holds nothing.", held, cannotHold(schcp.ReasonActions, only(schcp.ActionRead))},
		{"mandate.book", "A mandate to read and hold books nothing.", held, cannotBook(schcp.ReasonActions, only(schcp.ActionRead, schcp.ActionHold))},
		{"mandate.services", "A mandate for other services holds nothing.", held,
			cannotHold(schcp.ReasonServices, func(m *claims) { m.Constraints.Services = []string{s.service.ID + "-other"} })},
		{"mandate.window", "A mandate books nothing outside its window.", held, cannotBook(schcp.ReasonWindow, func(m *claims) {
			m.Constraints.Window = &schcp.Window{From: s.sample.Start.Add(-week), To: s.sample.Start.Add(-time.Second)}
		})},
		{"mandate.max-price", "A mandate books nothing whose total is above max_price.", "offer.terms", func() error {
			total := must(schcp.UnverifiedOffer(s.sample.Offer)).Total
			skipIf(total == nil || total.Minor == 0, "the service has no price")
			return cannotBook(schcp.ReasonMaxPrice, func(m *claims) {
				m.Constraints.MaxPrice = &schcp.Money{Minor: total.Minor - 1, Currency: total.Currency}
			})()
		}},
		{"closed.other-offer", "A mandate closed on one offer books no other.", held, cannotBook(schcp.ReasonOfferHash, closedOn("another offer"))},
		{"closed.release", "A closed mandate may read its hold, but not release it.", held, func() error {
			hold := s.newHold(s.slots[0])
			path, closed := route("holds", hold.ID), s.mandate(closedOn(hold.Offer))
			return cmp.Or(s.send(g.read(path).under(closed)).into(http.StatusOK, new(schcp.Hold)),
				s.send(g.delete(path).under(closed)).refused(schcp.CodeOutsideMandate))
		}},
		{"closed.required", "With closed_mandate: always, neither limits nor an agent's own offer_hash will do.", held, func() error {
			skipIf(!s.wantsClosed(), "the service does not ask for closed mandates")
			hold := s.newHold(s.slots[0])
			refused := func(by *guest) error {
				return s.send(by.post("/bookings", confirmation(hold))).refused(schcp.CodeOutsideMandate, schcp.ReasonClosedMandateRequired)
			}
			return cmp.Or(about("an open mandate", refused(g)), about("an agent's link", refused(s.delegate(g, closedOn(hold.Offer)))))
		}},
		{"mandate.revoked", "A mandate that the person has withdrawn does nothing more.", "signature.accepted", func() error {
			s.needsCapability(schcp.CapabilityRevocations)
			// It is short-lived, since the host must remember it until it expires.
			mandate := s.mandate(func(m *claims) { m.Expires = schcp.SecondsAt(s.Now().Add(10 * time.Minute)) })
			person := &guest{agent: g.person, principal: g.principal}
			return cmp.Or(s.send(person.post("/revocations", schcp.RevocationRequest{Mandate: mandate})).into(http.StatusOK, new(schcp.Revocation)),
				s.send(s.probe().under(mandate)).refused(schcp.CodeUnauthenticated))
		}},
	}
}
