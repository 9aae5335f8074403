package agent

import (
	"context"
	"errors"
	"slices"

	"github.com/pencil-scheduling/pencil/schcp"
)

// This file has the steps that take things back. A call that was lost may yet
// arrive, so each first takes away the offer that such a call would need, and
// only then looks at what is left to undo.

// withdraw gives up the latest revision, and with it the meeting if there is no
// earlier one to fall back on.
func (m *Meeting) withdraw(why *Failure) {
	switch {
	case m.Standing == nil || m.Proposed == nil:
		m.callOff(why)
	case m.Stage != StageWithdrawing:
		m.Stage, m.Verdict.Failure = StageWithdrawing, why
	}
}

func (m *Meeting) callOff(why *Failure) { m.Stage, m.Verdict.Failure = StageUndoing, why }

// definite reports whether a call is known to have failed.
func definite(err error) bool { return err != nil && !errors.Is(err, ErrNoAnswer) }

// lacksSay reports whether a call was refused for its mandate, or not sent because the host cannot check that.
func lacksSay(err error) bool {
	refusal, refused := errors.AsType[*schcp.Refusal](err)
	return errors.Is(err, ErrNoDevices) || refused && (refusal.Code == schcp.CodeUnauthenticated || refusal.Code == schcp.CodeOutsideMandate)
}

// unlessDefinite drops a refusal, where that means there was nothing to undo.
func unlessDefinite(err error) error {
	if definite(err) {
		return nil
	}
	return err
}

// findOffer learns whether a calendar gave an offer whose answer was lost. After
// long enough, any that it gave has lapsed.
func (r *run) findOffer(ctx context.Context, v visit) error {
	if v.offer.Offer == nil && r.sure().Sub(r.m.Proposed.Began) > 2*resumeWithin {
		v.offer.None = true
	}
	return unlessDefinite(r.askForOffer(ctx, v))
}

func (r *run) withdraw(ctx context.Context) {
	m := r.m
	revision := m.Proposed
	out := r.each(ctx, everySeat, func(ctx context.Context, v visit) error {
		if err := r.findOffer(ctx, v); err != nil {
			return err
		}
		// A member's counter stays open, unless a contract names it.
		if offer := v.offer.Offer; offer != nil && (offer.Terms.Change.By == schcp.SideGuest || revision.Hash() != "") {
			if _, err := v.holding.DeclineChange(ctx, *offer, ""); unlessDefinite(err) != nil {
				return err
			}
		}
		*v.offer = SeatOffer{None: true}
		if revision.Hash() == "" || !m.Final {
			return nil
		}
		why := schcp.WithdrawRequest{Revision: revision.Draft.Contract.Revision, Message: m.Verdict.Failure.message()}
		_, err := v.meeting.WithdrawRevision(ctx, v.Booking.ID, why)
		return unlessDefinite(err)
	})
	if out.unanswered != nil {
		return
	}
	r.read(ctx)
	if !m.allRead() {
		return
	}
	switch moved := len(m.seats(func(s *Seat) bool { return s.Booking.ContractHash == revision.Hash() })); {
	case moved == 0 && m.Final:
		m.Proposed, m.Stage = nil, StageWatching
	case moved == 0:
		m.Proposed, m.Stage = nil, StageAnswers
	case moved == len(m.Seats) && m.Final:
		m.markConfirmed(revision)
	case m.Final:
		m.Proposed, m.Stage, m.SplitBy = nil, StageWatching, m.Verdict.Failure
	default:
		// Before a meeting is final, a calendar cannot go back to an earlier revision.
		m.callOff(m.Verdict.Failure)
	}
}

// message is what the calendars are told: the organizer's own words as they
// are, and otherwise the cause, which quotes the member's.
func (f *Failure) message() string {
	if f.Cause == CauseOrganizer && len(f.Members) == 0 {
		return f.Words
	}
	if text := []rune(f.Text); len(text) > schcp.MaxText {
		return string(text[:schcp.MaxText-1]) + "…"
	}
	return f.Text
}

func (r *run) undo(ctx context.Context) {
	m, now := r.m, r.sure()
	// With no mandate left, or none ever and every hold lapsed, nothing more can be done.
	if !m.Until.IsZero() && !now.Before(m.Until) || m.Until.IsZero() && now.Sub(m.Proposed.Began) > 2*resumeWithin {
		m.Stage = StageDone
		return
	}
	why := schcp.CancelRequest{Reason: schcp.ReasonMeetingIncomplete, Message: m.Verdict.Failure.message()}
	if m.Verdict.Failure.Cause == CauseOrganizer {
		why.Reason = ""
	}
	var pending []*Seat
	for i := range m.Seats {
		switch seat := &m.Seats[i]; {
		case seat.Booking == nil && (m.Behind || m.Proposed != nil && !m.Proposed.Offers[i].None), seat.Booking != nil && !seat.Gone && seat.Booking.Status.Live():
			pending = append(pending, seat)
		default:
			seat.Problem = ""
		}
	}
	out := r.each(ctx, func(s *Seat) bool { return slices.Contains(pending, s) }, func(ctx context.Context, v visit) error {
		if v.Booking == nil && m.Behind {
			if err := r.findBooking(ctx, v); err != nil {
				return err
			}
		}
		if v.Booking == nil && v.offer != nil {
			if err := r.release(ctx, v); err != nil {
				return err
			}
		}
		if v.Booking == nil {
			return nil
		}
		err := v.keep(v.meeting.Cancel(ctx, v.Booking.ID, why))
		if lacksSay(err) {
			// The organizer can give another mandate, or another planner may have cancelled it.
			if v.keep(v.holding.Booking(ctx, v.Booking.ID)) == nil && !v.Booking.Status.Live() {
				return nil
			}
			return noAnswer{err}
		}
		v.Gone = IsNotFound(err)
		if definite(err) && !v.Gone {
			v.Problem = "it did not take the cancellation: " + err.Error()
		}
		return err
	})
	if out.unanswered == nil {
		m.Stage = StageDone
	}
}

// release frees a seat's hold, or finds the booking that it became.
func (r *run) release(ctx context.Context, v visit) error {
	if err := r.findOffer(ctx, v); err != nil || v.offer.None {
		return err
	}
	err := v.holding.Release(ctx, v.offer.Offer.ID())
	if definite(err) && r.m.Proposed.Contract != "" {
		var bookings []*Booking
		bookings, err = v.meeting.Bookings(ctx)
		if i := slices.IndexFunc(bookings, func(b *Booking) bool { return b.Meeting != nil && b.Meeting.MeetingID == r.m.ID }); i >= 0 {
			v.Booking = bookings[i]
		}
	}
	if err := unlessDefinite(err); err != nil {
		return err
	}
	*v.offer = SeatOffer{None: true}
	return nil
}
