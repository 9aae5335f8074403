package guest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file has what the person can decide about a gathering. None of it commits them, so none takes their signature.

func (e *Errand) checkGathers() error {
	switch {
	case e.Stage == StageAsking:
		return ErrLinksNotMade
	case e.Stage != StageGathering:
		return ErrMeetingEnded
	case e.Gathering.Held:
		return ErrTimeHeld
	}
	return nil
}

// Follow takes a gathering, and the meeting that holds its time, as far as they can go now.
func (s *Session) Follow(ctx context.Context, e *Errand) (held Meeting, err error) {
	if e.Open() && e.Gathering.Held {
		if held, err = s.Meeting(ctx, e.Gathering.MeetingID); err != nil && !errors.Is(err, ErrNoMeeting) {
			return Meeting{}, err
		}
	}
	if err := s.Advance(ctx, e); err != nil || !e.Gathering.Held {
		return Meeting{}, err
	}
	if held.Meeting == nil {
		return s.Meeting(ctx, e.Gathering.MeetingID)
	}
	return held, nil
}

// decide changes a gathering as it stands after the latest answers, and has its links show that.
func (s *Session) decide(ctx context.Context, e *Errand, change func(*Gathering) error) error {
	if _, err := s.Follow(ctx, e); err != nil {
		return err
	}
	return s.withErrand(ctx, e, func(e *Errand) error {
		if err := e.checkGathers(); err != nil {
			return err
		}
		if err := change(e.Gathering); err != nil {
			return err
		}
		return s.start(ctx, e)
	})
}

// LeaveOut goes on without an invitee.
func (s *Session) LeaveOut(ctx context.Context, e *Errand, name string) error {
	return s.decide(ctx, e, func(g *Gathering) error {
		n := slices.IndexFunc(g.Invitees, func(i Invitee) bool { return i.Name == name })
		switch {
		case n < 0:
			return fmt.Errorf("%s was not asked by link", schcp.Quoted(name))
		case g.Invitees[n].Standing != LeftOut && len(g.Others()) == 1:
			return ErrNobodyLeft
		}
		g.Invitees[n].Standing, g.Obstacle = LeftOut, ""
		return nil
	})
}

// ChooseTime settles on a time, which may be the one that it has. Those who have named
// another are asked by the invitation, and those who have not answered see it at their link.
func (s *Session) ChooseTime(ctx context.Context, e *Errand, slot schcp.Slot, evenIfBusy bool) error {
	if !slot.Start.After(s.Now) {
		return &PassedError{slot.Start}
	}
	return s.decide(ctx, e, func(g *Gathering) error {
		next := *g
		next.Invitation.Slot, next.Obstacle = slot, ""
		next.EvenIfBusy = evenIfBusy || g.EvenIfBusy && slot.Equal(g.Invitation.Slot)
		if err := s.completeTerms(ctx, &next); err != nil {
			return err
		}
		if !slot.Start.Equal(g.Invitation.Slot.Start) {
			next.Remind = remindAt(slot.Start, s.Now)
		}
		*g, e.Until = next, agent.EndOf(slot)
		for n := range g.Invitees {
			g.Invitees[n].Passed = g.Invitees[n].Reply.Start
		}
		return nil
	})
}

// CallOffGathering ends a gathering, with the meeting that has come of it, and has its links say so.
func (s *Session) CallOffGathering(ctx context.Context, e *Errand, message string) error {
	if err := CheckWords(message); err != nil {
		return err
	}
	if e.Stage == StageAsking {
		if err := s.Drop(ctx, e); err != nil || !e.Open() {
			return err
		}
	}
	err := s.decide(ctx, e, func(g *Gathering) error {
		g.Outcome, g.Message, e.Stage = deskapi.LinkCalledOff, message, StageClosing
		return nil
	})
	switch {
	case e.Gathering.Outcome == deskapi.LinkCalledOff && errors.Is(err, ErrMeetingEnded):
		return nil
	case !errors.Is(err, ErrTimeHeld):
		return err
	}
	if _, err := s.CallOff(ctx, e.Gathering.MeetingID, message); err != nil {
		return err
	}
	return s.Advance(ctx, e)
}
