package agent

import (
	"cmp"
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// This file has the steps that take a revision forward. Each may be cut short at
// any call, and taken again from its start.

// resumeWithin is how long after a crash offers are still asked for.
const resumeWithin = time.Hour

func notApproved() *Failure {
	return &Failure{Cause: CauseNotApproved, Text: "the held time lapsed before the organizer approved it"}
}

// lapsed reports whether it is too late to approve the draft.
func (r *run) lapsed() bool { return !r.Client.now().Before(r.m.Proposed.Draft.ApproveBy) }

func (r *run) takeOffers(ctx context.Context) {
	m, now := r.m, r.Client.now()
	if now.Sub(m.Proposed.Began) > resumeWithin || m.Proposed.tooLate(now) {
		m.withdraw(notApproved())
		return
	}
	out := r.each(ctx, everySeat, func(ctx context.Context, v visit) error { return r.askForOffer(ctx, v) })
	why := cmp.Or(out.refused, out.unanswered)
	if why == nil {
		m.Proposed.Draft, why = m.draft(now)
	}
	if why != nil {
		m.withdraw(why)
		return
	}
	m.Stage = StageApproval
}

// askForOffer gets the same offer however often it is called, which is also how
// an offer whose answer was lost is found in order to release it.
func (r *run) askForOffer(ctx context.Context, v visit) (err error) {
	if v.offer.Offer != nil || v.offer.None {
		return nil
	}
	revision := r.m.Proposed
	host, slot := v.holding.Once(revision.offerKey()), revision.Slot
	var place *schcp.Place
	if v.TakesPlace {
		place = revision.Place
	}
	var offer Offer
	switch counter := v.counter(); {
	case v.Booking == nil:
		var hold *Hold
		ask := schcp.HoldRequest{Service: v.Service, Start: slot.Start, End: slot.End, Resource: v.Resource, PartySize: v.PartySize, Place: place}
		if hold, err = host.Hold(ctx, ask); err == nil {
			offer = hold.Offer
		}
	case counter != nil && counter.Terms.Slot.Equal(slot) && schcp.SamePlace(counter.Terms.Place, place):
		offer = *counter
	default:
		offer, err = host.OfferChange(ctx, v.Booking.ID, schcp.ChangeOfferRequest{Start: slot.Start, End: slot.End, Place: place})
	}
	v.offer.None = definite(err)
	if err == nil {
		v.offer.Offer = &offer
	}
	return err
}

// send puts the signed contract to every calendar that does not have it yet.
func (r *run) send(ctx context.Context) {
	m := r.m
	revision := m.Proposed
	if revision.tooLate(r.Client.now()) {
		m.withdraw(m.outOfTime())
		return
	}
	if m.Final {
		// A calendar that has dropped it must not be taken for one that never had it.
		if why := m.whoDropped(true); why != nil {
			m.withdraw(why)
			return
		}
	}
	if !r.mayAct() {
		return
	}
	without := func(s *Seat) bool {
		asked, _, _ := s.answer(revision)
		return !asked
	}
	out := r.each(ctx, without, func(ctx context.Context, v visit) error {
		if v.Booking != nil {
			return v.keep(v.meeting.ReviseMeeting(ctx, v.Booking.ID, revision.Contract))
		}
		details := m.Invitation.details()
		details.Meeting = revision.Contract
		return v.keep(v.meeting.Once(revision.Key+"-confirm").Confirm(ctx, *v.offer.Offer, details))
	})
	switch {
	case out.refused != nil:
		r.fail(ctx, out.refused)
	case out.unanswered != nil:
	case m.Final:
		m.Stage = StageAnswers
	default:
		m.Standing, m.Proposed, m.Stage = revision, nil, StageAnswers
	}
}

// mayAct keeps a planner without a say from taking a calendar's refusal for the end of the meeting.
func (r *run) mayAct() bool { return r.m.MayAct(r.Client.Key.Public(), r.m.Latest().Slot) }

// gather begins the commit once every calendar shows its member's yes.
func (r *run) gather() {
	m := r.m
	revision := m.Latest()
	if why := r.stuck(); why != nil {
		m.withdraw(why)
		return
	}
	var acceptances []string
	for i := range m.Seats {
		_, yes, acceptance := m.Seats[i].answer(revision)
		if !yes || !m.allRead() {
			return
		}
		if acceptance != "" && !m.Seats[i].Own {
			acceptances = append(acceptances, acceptance)
		}
	}
	revision.Acceptances, m.Stage = acceptances, StageCommitting
}

// stuck says why the latest revision can no longer be committed everywhere, or returns nil.
func (r *run) stuck() *Failure {
	m := r.m
	revision := m.Latest()
	if m.Final {
		if why := m.whoDropped(false); why != nil {
			return why
		}
	}
	// A commit that may have reached a calendar is seen through.
	begun := len(m.seats(func(s *Seat) bool { return s.committed(revision) || m.Stage == StageCommitting && s.Problem != "" })) > 0
	if revision.tooLate(r.Client.now()) && !begun {
		return m.outOfTime()
	}
	return nil
}

// commit confirms businesses first, since one that fails then costs no person a
// confirmed meeting, and the organizer's own calendar last, so that it shows
// confirmed only what everyone has.
func (r *run) commit(ctx context.Context) {
	m := r.m
	revision := m.Latest()
	if why := r.stuck(); why != nil {
		m.withdraw(why)
		return
	}
	if !r.mayAct() {
		return
	}
	request := schcp.CommitRequest{ContractHash: revision.Hash(), Acceptances: revision.Acceptances}
	for _, group := range []func(*Seat) bool{
		func(s *Seat) bool { return s.Business },
		func(s *Seat) bool { return !s.Business && !s.Own },
		func(s *Seat) bool { return s.Own },
	} {
		out := r.each(ctx, func(s *Seat) bool { return group(s) && !s.committed(revision) }, func(ctx context.Context, v visit) error {
			if err := v.keep(v.meeting.Commit(ctx, v.Booking.ID, request)); err != nil || v.committed(revision) {
				return err
			}
			return v.meeting.invalid("booking.status", "is not confirmed on the contract that was committed")
		})
		if out.refused != nil {
			r.fail(ctx, out.refused)
			return
		}
		if out.unanswered != nil {
			return
		}
	}
	m.markConfirmed(revision)
}

// markConfirmed notes that every calendar has confirmed a revision.
func (m *Meeting) markConfirmed(revision *Revision) {
	// Otherwise the failure is that of a later revision, and is still news.
	if revision == m.Proposed {
		m.Verdict.Failure, m.SplitBy = nil, nil
	}
	if revision.Contract == "" {
		revision = cmp.Or(m.Seats[0].Booking.standsOn(), revision)
	}
	m.Standing, m.Proposed, m.Final, m.Stage = revision, nil, true, StageWatching
}

// fail gives a revision up after a refusal. The calendars are read first, since
// the refusal may only follow from something that a member did.
func (r *run) fail(ctx context.Context, refusal *Failure) {
	m := r.m
	r.read(ctx)
	if why := m.whoLeft(); why != nil {
		m.callOff(why)
		return
	}
	// Another planner may have got there first.
	if m.Behind && m.Stage == StageSending && len(m.seats(hasBooking)) == len(m.Seats) {
		return
	}
	if m.Final {
		refusal = cmp.Or(m.whoDropped(true), refusal)
	}
	m.withdraw(refusal)
}
