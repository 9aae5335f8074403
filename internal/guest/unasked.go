package guest

import (
	"cmp"
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file decides what may be done under signed limits, without asking the person.

// chooseMandate journals an errand as one to send under signed limits, or else to put before the person.
func (s *Session) chooseMandate(ctx context.Context, e *Errand) error {
	e.Stage = StageAsking
	if s.limitsCovering(e, 1) == "" {
		return s.save(ctx, e)
	}
	unlock, err := s.lock(lockOwnTime, "")
	if err != nil {
		return err
	}
	defer unlock()
	// The person may have taken the time since it was held.
	if e.TakesTime() {
		e.Conflict = s.keptConflict(ctx, e)
	}
	e.Mandate = s.LimitsFor(e)
	if e.Mandate != "" {
		e.Stage, e.Details.Guest = StageSending, s.Profile.Details
	}
	return s.save(ctx, e)
}

// TakesTime reports whether the errand asks for a time, as a cancellation or a reconfirmation does not.
func (e *Errand) TakesTime() bool { return e.Kind != KindCancel && e.Kind != KindReconfirm }

// LimitsFor returns signed limits under which the errand is sent unasked, if there
// are any. The host has the last word, since it keeps the count.
func (s *Session) LimitsFor(e *Errand) string { return s.limitsForSome(e, 1) }

// limitsForSome is LimitsFor with room for a number of bookings.
func (s *Session) limitsForSome(e *Errand, bookings int) string {
	// Nobody is there to notice a clash, and a time that is unknown is not free.
	if e.Conflict.Busy != nil || e.Conflict.Unknown {
		return ""
	}
	return s.limitsCovering(e, bookings)
}

func (s *Session) limitsCovering(e *Errand, bookings int) string {
	// A business that takes no signature would keep no count.
	if s.InPerson || s.AlwaysAsk || e.USP != nil {
		return ""
	}
	terms := e.Offer.Terms
	use := schcp.Use{Action: schcp.ActionBook, Host: terms.Host.ID, Now: s.Now, Service: terms.Service.ID, Slot: terms.Slot, Total: terms.Total}
	if e.Kind == KindCancel {
		use.Action = schcp.ActionCancel
	}
	for _, limit := range s.Mandates.Limits {
		mandate, err := schcp.VerifyMandate(limit.Mandate)
		if err != nil || mandate.Allows(use) != nil || slices.Contains(e.Refused, schcp.Hash(limit.Mandate)) {
			continue
		}
		left := limit.LeftAt(terms.Host.ID)
		hasRoom := left == nil || *left >= bookings || e.BookingID != ""
		// A host lets a service with no stated price pass under any ceiling, though it may cost more.
		priceKnown := terms.Total != nil || mandate.Root().Claims.Constraints.MaxPrice == nil || !e.TakesTime()
		if hasRoom && priceKnown {
			return limit.Mandate
		}
	}
	return ""
}

// keptConflict compares an errand's time with the person's as it is kept here, and
// with the errands that are being sent. Their own calendar is asked when it is sent.
func (s *Session) keptConflict(ctx context.Context, e *Errand) Conflict {
	slot, conflict := e.Offer.Terms.Slot, e.Conflict
	clashes, clashErr := s.Person.Clashes(ctx, slot, func(entry person.Entry) bool { return entry.Host == e.Host && entry.ID == e.BookingID })
	sending, journalErr := s.Errands(ctx, func(other Summary) bool { return other.Stage == StageSending && other.ID != e.ID })
	outside, outsideErr := s.Person.Outside.Statuses(ctx)
	conflict.Unknown = cmp.Or(clashErr, journalErr, outsideErr) != nil || slices.ContainsFunc(outside, func(c calendars.Status) bool { return c.Failure != "" })

	var busy BusyTime
	for _, other := range sending {
		if taken := other.Offer.Terms.Slot; other.TakesTime() {
			busy.spans = append(busy.spans, keyapi.Span{Start: taken.Start, End: agent.EndOf(taken)})
		}
	}
	conflict.Busy = busy.Clash(slot)
	if len(clashes) > 0 {
		conflict.Busy = &clashes[0].Slot
	}
	return conflict
}
