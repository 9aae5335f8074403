package terminal

import (
	"context"
	"errors"
	"fmt"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Move is a change to a booking: other terms, or an answer to the host's.
type Move struct {
	Booking        string
	When, Duration string
	Place          schcp.Place
	// Accept takes what the host has proposed. Decline refuses that, or withdraws
	// a move of the person's own that still waits.
	Accept, Decline bool
	// AndLater also moves the later dates of its repeat.
	AndLater bool
}

var errNoProposal = errors.New("no proposal waits for your answer on this booking")

// Move changes a booking, once the person has signed the new terms.
func (t *Terminal) Move(ctx context.Context, move Move) error {
	change := guest.Change{When: move.When, Duration: move.Duration, Place: move.Place}
	asks := change != guest.Change{}
	if asks == (move.Accept || move.Decline) || move.Accept && move.Decline {
		return errors.New("give a new time, --duration or --place; or answer the host's proposal with --accept or --decline")
	}
	if move.AndLater && !asks {
		return errors.New("an answer is about one booking, so leave --and-later out")
	}
	s, ref, err := t.locate(ctx, move.Booking)
	switch {
	case err != nil:
		return err
	case move.Accept:
		return t.accept(ctx, s, ref)
	case move.Decline:
		return t.decline(ctx, s, ref)
	case move.AndLater:
		results, err := s.MoveOnward(ctx, ref, change)
		return t.finishChanges(ctx, results, err, "That is what you have asked for already.")
	}
	result, err := s.Move(ctx, ref, change)
	if errors.Is(err, guest.ErrMoveWaits) {
		return fmt.Errorf("%w\nWithdraw it first with: pencil move %s --decline", err, word(ref.ID))
	}
	return t.finishChange(ctx, result, err, "That is what you have asked for already.")
}

func (t *Terminal) accept(ctx context.Context, s *guest.Session, ref guest.Ref) error {
	result, err := s.AcceptProposal(ctx, ref)
	if err == nil && result.Errand == nil {
		return errNoProposal
	}
	return t.finishChange(ctx, result, err, "")
}

func (t *Terminal) decline(ctx context.Context, s *guest.Session, ref guest.Ref) error {
	before, err := s.Read(ctx, ref)
	if err == nil && !before.Stale && before.Status.Live() && len(before.Proposals) == 0 {
		return errNoProposal
	}
	result, err := s.DeclineChange(ctx, ref, "")
	if err != nil {
		return t.explain(ctx, err)
	}
	return t.report(result.Booking)
}

// Cancel calls a booking off, once the person has signed that.
func (t *Terminal) Cancel(ctx context.Context, id, message string) error {
	if err := guest.CheckWords(message); err != nil {
		return err
	}
	s, ref, err := t.locate(ctx, id)
	if err != nil {
		return err
	}
	result, err := s.Cancel(ctx, ref, message)
	if err := t.finishChange(ctx, result, err, "There is nothing to cancel."); err != nil || result.Booking == nil || result.Booking.Meeting == nil {
		return err
	}
	meeting, err := s.Errand(ctx, result.Booking.Meeting.MeetingID)
	if meeting != nil && meeting.Meeting.Verdict.State == agent.StateOff {
		t.say("%s", guest.CallOffWords(meeting.Meeting))
	}
	return err
}

// CancelOnward is Cancel for a booking and the later dates of its repeat.
func (t *Terminal) CancelOnward(ctx context.Context, id, message string) error {
	if err := guest.CheckWords(message); err != nil {
		return err
	}
	s, ref, err := t.locate(ctx, id)
	if err != nil {
		return err
	}
	results, err := s.CancelOnward(ctx, ref, message)
	return t.finishChanges(ctx, results, err, "There is nothing to cancel.")
}

// finishChanges is finishChange for several bookings.
func (t *Terminal) finishChanges(ctx context.Context, results []guest.Result, err error, nothingToDo string) error {
	errands := guest.ErrandsOf(results)
	switch {
	case err != nil && errands != nil:
		return t.giveUpAll(ctx, errands, err)
	case err != nil:
		if date, ok := errors.AsType[*guest.DateError](err); ok {
			return &guest.DateError{Start: date.Start, Err: t.explain(ctx, date.Err)}
		}
		return t.explain(ctx, err)
	case errands == nil:
		return t.reportAll(nil, nothingToDo)
	}
	return t.finishAll(ctx, errands)
}

// Reconfirm tells a host that asks for it that the person is still coming.
func (t *Terminal) Reconfirm(ctx context.Context, id string) error {
	s, ref, err := t.locate(ctx, id)
	if err != nil {
		return err
	}
	result, err := s.Reconfirm(ctx, ref)
	if b := result.Booking; err == nil && result.Errand == nil && b.MustReconfirm(s.Now) {
		return fmt.Errorf("it is too early: reconfirm from %s", schcp.TimeWords(b.Reconfirm.OpensAt, b.Terms.Host.Timezone))
	}
	return t.finishChange(ctx, result, err, "There is nothing to reconfirm.")
}

// finishChange takes the agent's answer to a request about a booking. If that
// began no errand, it says nothingToDo and shows the booking.
func (t *Terminal) finishChange(ctx context.Context, result guest.Result, err error, nothingToDo string) error {
	switch {
	case err != nil && result.Errand != nil:
		return t.giveUp(ctx, result.Errand, err)
	case err != nil:
		return t.explain(ctx, err)
	case result.Errand == nil:
		t.say("%s", nothingToDo)
		return t.report(result.Booking)
	}
	if differs := result.Booking.Differs; differs != "" {
		t.say("%s", differs)
	}
	return t.finish(ctx, result.Errand)
}
