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
	s.noteCancellation(ctx, e)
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

// noteCancellation reads an errand's cancellation terms afresh, and whether the person must see them first:
// unless they have agreed to those very words at that host, and always before a late cancellation, which may cost them.
func (s *Session) noteCancellation(ctx context.Context, e *Errand) {
	if e.USP != nil {
		return // The person is always asked there.
	}
	terms, err := s.cancellationOf(ctx, e)
	if err != nil {
		e.Unagreed = true
		return
	}
	e.Cancellation, e.Unagreed = terms, terms != schcp.CancellationTerms{}
	late := e.Kind == KindCancel && person.Cancellation{CancellationTerms: terms, Start: e.Offer.Terms.Slot.Start}.Late(s.Person.Now())
	if e.Unagreed && !late && len(s.Mandates.Limits) > 0 {
		agreed, err := s.Person.HasAgreedTo(ctx, e.Host, terms)
		e.Unagreed = err != nil || !agreed
	}
}

func (s *Session) cancellationOf(ctx context.Context, e *Errand) (terms schcp.CancellationTerms, err error) {
	host, err := s.revisit(ctx, e.Host)
	if err != nil {
		return terms, err
	}
	return s.Person.CancellationOf(ctx, host, e.Offer.Terms.Service.ID, e.BookingID)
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
	if s.InPerson || s.AlwaysAsk || e.USP != nil || e.Unagreed {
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
	clashes, clashErr := s.Person.Clashes(ctx, slot, func(entry person.Entry) bool {
		return entry.Host == e.Host && entry.ID == e.BookingID || entry.Alongside(e.Host, e.Intake.For)
	})
	sending, journalErr := s.Errands(ctx, func(other Summary) bool { return other.Stage == StageSending && other.ID != e.ID })
	outside, outsideErr := s.Person.Outside.Statuses(ctx)
	conflict.Unknown = cmp.Or(clashErr, journalErr, outsideErr) != nil || slices.ContainsFunc(outside, func(c calendars.Status) bool { return c.Failure != "" })

	var busy BusyTime
	for _, other := range sending {
		alongside := other.Host == e.Host && !person.SameName(other.Intake.For, e.Intake.For)
		if taken := other.Offer.Terms.Slot; other.TakesTime() && !alongside {
			busy.spans = append(busy.spans, keyapi.Span{Start: taken.Start, End: agent.EndOf(taken)})
		}
	}
	conflict.Busy = busy.Clash(slot)
	if len(clashes) > 0 {
		conflict.Busy = &clashes[0].Slot
	}
	return conflict
}
