package agent

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// These functions draft mandates. A person signs one with [schcp.SignMandate].

// StandingFor is how long a standing mandate lasts.
const StandingFor = 30 * 24 * time.Hour

// Within drafts an open mandate: the agent may act within limits, unasked.
func Within(agent schcp.PublicKey, limits schcp.Constraints, now, until time.Time) schcp.MandateClaims {
	return schcp.MandateClaims{
		IssuedAt: schcp.SecondsAt(now), Expires: schcp.SecondsAt(until), Cnf: schcp.Cnf{JKT: agent.Thumbprint()},
		Consent: &schcp.MandateConsent{Mode: schcp.HumanNotPresent}, Constraints: limits,
	}
}

// Standing drafts the mandate that an agent works under from day to day: it may
// read and hold at any host, and commit the person to nothing.
func Standing(agent schcp.PublicKey, now time.Time) schcp.MandateClaims {
	return Within(agent, schcp.Constraints{Actions: []schcp.Action{schcp.ActionRead, schcp.ActionHold}}, now, now.Add(StandingFor))
}

// ForOffer drafts a closed mandate: the person's yes to exactly this offer or
// change offer. It also lets a participant answer, and a guest reconfirm.
func ForOffer(agent schcp.PublicKey, offer Offer, now time.Time) schcp.MandateClaims {
	return closed(agent, offer, schcp.ActionBook, now)
}

// ForCancelling drafts a mandate to cancel the booking that stands on an offer, and no other.
func ForCancelling(agent schcp.PublicKey, offer Offer, now time.Time) schcp.MandateClaims {
	return closed(agent, offer, schcp.ActionCancel, now)
}

func closed(agent schcp.PublicKey, offer Offer, action schcp.Action, now time.Time) schcp.MandateClaims {
	const goodFor = time.Hour
	limits := schcp.Constraints{Actions: []schcp.Action{schcp.ActionRead, action}, Hosts: []string{offer.Terms.Host.ID}}
	claims := Within(agent, limits, now, now.Add(goodFor))
	claims.OfferHash, claims.Consent.Mode = offer.Hash(), schcp.HumanPresent
	return claims
}

// Delegate passes the client's mandate on to another agent, within further
// limits, and returns the chain for that agent's Client. It never outlasts the
// client's own mandate.
func (c Client) Delegate(to schcp.PublicKey, limits schcp.Constraints, until time.Time) (string, error) {
	chain, err := schcp.VerifyMandate(c.Mandate)
	if err != nil {
		return "", err
	}
	claims := Within(to, limits, c.now(), until)
	claims.Consent = nil
	return schcp.Delegate(chain, c.Key, claims)
}

// Revoke withdraws one mandate link or one rule at this host. Only the person
// can, so the request is signed with their own key.
func (h *Host) Revoke(ctx context.Context, person *schcp.PrivateKey, what schcp.RevocationRequest) error {
	asPerson := h.Under("")
	asPerson.client.Key = person
	return asPerson.revoke(ctx, what)
}
