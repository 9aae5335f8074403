package schcp

import (
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // Consent text must not depend on the zones that a machine has.

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

// This file has the rules between the members of one object, which Decode
// applies as it finishes reading it. An embedded Slot brings its rule along.

func (s *Slot) check() error {
	switch {
	case s.OpenEnd && !s.End.IsZero():
		return fault("end", "cannot be given with open_end")
	case !s.OpenEnd && !s.End.After(s.Start):
		return fault("end", "must be after the start, unless open_end is true")
	}
	return nil
}

func (w *Window) check() error {
	if w.To.Before(w.From) {
		return fault("to", "must not be before from")
	}
	return nil
}

func (p *Place) check() error {
	if *p == (Place{}) {
		return errors.New("must have a name or an address")
	}
	return nil
}

func checkRange(from, to time.Time) error {
	if !to.After(from) {
		return fault("to", "must be after from")
	}
	return nil
}

func (r *AvailabilityRequest) check() error { return checkRange(r.From, r.To) }

func (r *WaitlistRequest) check() error { return checkRange(r.From, r.To) }

func (r *HoldRequest) check() error {
	if !r.End.IsZero() && !r.End.After(r.Start) {
		return fault("end", "must be after the start")
	}
	return nil
}

func (p *ParticipantRequest) check() error {
	if p.Required && p.Principal == "" {
		return fault("principal", "is needed for a required participant, who answers with their own key")
	}
	return nil
}

func (r *ProposalResponse) check() error {
	if r.Accept && r.OfferHash == "" {
		return fault("offer_hash", "is required to accept")
	}
	return nil
}

func (h *OfferHost) check() error {
	if (h.Kind == KindPerson) != (h.Owner != "") {
		return fault("owner", "is given for a person's calendar, and only there")
	}
	return checkZone("timezone", h.Timezone)
}

func (o *OfferClaims) check() error {
	if (o.Price == nil) != (o.Total == nil) || (o.Price == nil) != (o.Lines == nil) {
		return fault("total", "comes with price and lines, or none of them is given")
	}
	if o.Total != nil {
		if sum, err := sumLines(o.Price.Currency, o.Lines); err != nil || sum != *o.Total {
			return fault("lines", "must be in the price's currency and sum to the total")
		}
	}
	return nil
}

func (r *ReceiptClaims) check() error {
	switch {
	case r.Booking.ContractHash != r.ContractHash:
		return fault("contract_hash", "differs from the booking's own")
	case r.Booking.HostID != r.Host.ID:
		return fault("host", "is not the booking's host")
	}
	return nil
}

// An open booking that was ended keeps no open_end, and may have ended in the second it began.
func (b *Booking) check() error {
	if b.Status == StatusCompleted && !b.OpenEnd && b.End.Equal(b.Start) {
		return nil
	}
	return b.Slot.check()
}

func checkLifetime(issued, expires Seconds) error {
	if expires <= issued {
		return fault("exp", "must be after iat")
	}
	return nil
}

func (m *MandateClaims) check() error {
	switch {
	case m.Subject != m.Issuer:
		return fault("sub", "must be the same principal as iss")
	case m.Constraints.SharedLimit && (m.Status == "" || m.Constraints.MaxBookings == 0):
		return fault("constraints", "has shared_limit, which needs max_bookings and the mandate's status")
	}
	return nil
}

func (r *RuleClaims) check() error {
	if r.Weekdays != nil && r.TZ == "" {
		return fault("tz", "is required with weekdays")
	}
	if err := checkZone("tz", r.TZ); err != nil {
		return err
	}
	return checkLifetime(r.IssuedAt, r.Expires)
}

func (a *AcceptanceClaims) check() error {
	if (a.By == ByRule) != (a.Rule != "") {
		return fault("rule", "is given when by is rule, and only then")
	}
	return nil
}

func (m *MeetingClaims) check() error {
	if err := errors.Join(m.Slot.check(), checkLifetime(m.IssuedAt, m.Expires), checkZone("timezone", m.Timezone)); err != nil {
		first, _ := errors.AsType[*memberError](err)
		return first
	}
	switch {
	case m.Expires.Time().After(m.Start):
		return fault("exp", "must be no later than the start")
	case (m.Revision == 1) != (m.Previous == ""):
		return fault("previous", "is given in every revision but the first")
	}
	return m.checkMembers()
}

func (m *MeetingClaims) checkMembers() error {
	seen, people := map[string]bool{}, 0
	for _, member := range m.Members {
		switch {
		case seen[member.Principal] || seen[member.Host]:
			return fault("members", fmt.Sprintf("has %s, or their calendar, twice", member.Name))
		case member.Business && member.Principal != HostPrincipal(member.Host):
			return fault("members", fmt.Sprintf("must name the business %s as %s", member.Name, HostPrincipal(member.Host)))
		case !member.Business && !IsPerson(member.Principal):
			return fault("members", fmt.Sprintf("must name %s by their key, or mark them as a business", member.Name))
		case !member.Business:
			people++
		}
		seen[member.Principal], seen[member.Host] = true, true
	}
	if !seen[m.Issuer] || people < MinMembers {
		return fault("members", "must have the organizer and at least one other person")
	}
	return nil
}

func checkZone(member, name string) error {
	if name != "" && timeline.LoadZone(name) == nil {
		return fault(member, "must be an IANA time zone")
	}
	return nil
}
