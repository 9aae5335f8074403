package schcp

import (
	"slices"
	"strings"
	"time"
)

// Use is something that an agent wants to do under a mandate. A zero Service,
// Slot or Total means that the action has none, so that constraint does not apply.
type Use struct {
	Action  Action
	Host    string
	Now     time.Time
	Service string
	Slot    Slot
	Total   *Money
	// Offers are the hashes of the offers that the action is about: the one being
	// accepted, or those that the hold or booking came of. A link with an
	// offer_hash allows nothing unless it is among them.
	Offers []string
	// Release marks the giving up of a hold, which a closed mandate cannot do.
	Release bool
}

// Current refuses a chain if it, or its grant, has expired or is not yet in force.
func (m *VerifiedMandate) Current(now time.Time) error {
	if grant := m.Grant(); grant != nil && !grant.InForce(now) {
		if expires := grant.claims.Expires.Time(); !now.Before(expires) {
			return Refuse(CodeUnauthenticated, ReasonMandateExpired, "the grant of the passkey that signed the mandate expired at %s", expires.Format(time.RFC3339)).
				WithRemedy(RemedyAskPerson, "ask the person to grant their passkey again, and to sign a new mandate")
		}
		return Refuse(CodeUnauthenticated, ReasonMandateInvalid, "the iat of the mandate's grant is in the future")
	}
	if !now.Before(m.Expires()) {
		return Refuse(CodeUnauthenticated, ReasonMandateExpired, "the mandate expired at %s", m.Expires().Format(time.RFC3339)).
			WithRemedy(RemedyAskPerson, "ask the person to sign a new mandate")
	}
	for i := range m.links {
		if m.links[i].Claims.IssuedAt.Time().After(now.Add(ClockSkew)) {
			return Refuse(CodeUnauthenticated, ReasonMandateInvalid, "the mandate's iat is in the future")
		}
	}
	return nil
}

// Allows returns nil if the chain is current and every link allows the use, and
// else the *Refusal. What needs a record is left to the host: max_bookings,
// shared limits and revocations.
func (m *VerifiedMandate) Allows(use Use) error {
	if err := m.Current(use.Now); err != nil {
		return err
	}
	for i := range m.links {
		if refusal := m.links[i].Claims.refuses(&use); refusal != nil {
			return refusal.WithRemedy(RemedyAskPerson, "ask the person to sign a mandate that covers this")
		}
	}
	return nil
}

func (m *MandateClaims) refuses(use *Use) *Refusal {
	limits := &m.Constraints
	switch {
	case !slices.Contains(limits.Actions, use.Action):
		return Refuse(CodeOutsideMandate, ReasonActions, "the mandate does not allow the action %q", use.Action)
	case limits.Hosts != nil && !slices.Contains(limits.Hosts, use.Host):
		return Refuse(CodeOutsideMandate, ReasonHosts, "the mandate does not name the host %s", use.Host)
	case limits.Services != nil && use.Service != "" && !slices.Contains(limits.Services, use.Service):
		return Refuse(CodeOutsideMandate, ReasonServices, "the mandate allows only these services: %s", printable(strings.Join(limits.Services, ", ")))
	case limits.Window != nil && !use.Slot.Start.IsZero() && !limits.Window.Covers(use.Slot):
		return Refuse(CodeOutsideMandate, ReasonWindow, "the mandate allows only times from %s to %s",
			limits.Window.From.Format(time.RFC3339), limits.Window.To.Format(time.RFC3339))
	case limits.MaxPrice != nil && use.Total != nil && (use.Total.Currency != limits.MaxPrice.Currency || use.Total.Minor > limits.MaxPrice.Minor):
		return Refuse(CodeOutsideMandate, ReasonMaxPrice, "the total is %s, and the mandate allows up to %s", use.Total, limits.MaxPrice)
	case m.OfferHash != "" && !slices.Contains(use.Offers, m.OfferHash):
		return Refuse(CodeOutsideMandate, ReasonOfferHash, "the mandate covers only one offer and the booking that comes of it")
	case m.OfferHash != "" && use.Release:
		return Refuse(CodeOutsideMandate, ReasonOfferHash, "a mandate for one offer cannot release its hold")
	}
	return nil
}

// Covers reports whether a slot's start, and its end if it has one, are in the window.
func (w Window) Covers(slot Slot) bool {
	return !slot.Start.Before(w.From) && !slot.Start.After(w.To) && !slot.End.After(w.To)
}

// Window returns the time that every link's window covers, and false if no link has one.
func (m *VerifiedMandate) Window() (window Window, limited bool) {
	for i := range m.links {
		w := m.links[i].Claims.Constraints.Window
		if w == nil {
			continue
		}
		if !limited || w.From.After(window.From) {
			window.From = w.From
		}
		if !limited || w.To.Before(window.To) {
			window.To = w.To
		}
		limited = true
	}
	return window, limited
}
