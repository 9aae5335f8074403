package guest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/schcp"
)

// What the agent refuses to do to a meeting.
var (
	ErrMeetingEnded       = errors.New("the meeting is off or over")
	ErrMeetingNotApproved = errors.New("the meeting has not been approved yet, so nobody has been asked")
)

// BusyError is for a meeting at a time when the person is not free. No calendar has heard of it.
type BusyError struct{ Busy schcp.Slot }

func (e *BusyError) Error() string { return "you are already busy then" }

// CommonTimes lists the times that every member's calendar offers.
func (s *Session) CommonTimes(ctx context.Context, search agent.Search) ([]schcp.FreeSlot, error) {
	common, err := s.planner(ctx).CommonTimes(ctx, search)
	slots := make([]schcp.FreeSlot, len(common))
	for i, slot := range common {
		slots[i].Slot = slot
	}
	return slots, err
}

// Arranged is the answer to an invitation.
type Arranged struct {
	Meeting
	// Already says that the same calendars had a meeting at that time, so nothing new was arranged.
	Already bool
	// Unread is as in BusyTime.
	Unread []string
}

// Arrange holds the time on every member's calendar, and asks the person to approve the meeting.
func (s *Session) Arrange(ctx context.Context, invitation agent.Invitation, evenIfBusy bool) (Arranged, error) {
	unlock, err := s.lock(lockPlanning, "")
	if err != nil {
		return Arranged{}, err
	}
	defer unlock()
	if earlier, err := s.sameMeeting(ctx, invitation); err != nil || earlier.Meeting != nil {
		return Arranged{Meeting: earlier, Already: true}, err
	}
	conflict := s.ConflictWith(ctx, invitation.Slot)
	if conflict.Busy != nil && !evenIfBusy {
		return Arranged{}, &BusyError{*conflict.Busy}
	}
	invitation.ID, invitation.Organizer = newID(KindMeeting), s.Profile.Details
	invitation.WebhookURL = s.webhookFor(ctx, urlsOf(invitation.Members)...)
	if _, err := s.planner(ctx).Arrange(ctx, invitation); err != nil {
		return Arranged{}, err
	}
	m, err := s.Meeting(ctx, invitation.ID)
	return Arranged{Meeting: m, Unread: conflict.Unread}, err
}

// sameMeeting finds a meeting of the same calendars at the same time that is still on.
func (s *Session) sameMeeting(ctx context.Context, invitation agent.Invitation) (Meeting, error) {
	errands, err := s.Errands(ctx, func(e Summary) bool { return isMeeting(e) && e.Open() })
	if err != nil {
		return Meeting{}, err
	}
	for _, e := range errands {
		seats := e.Meeting.Seats
		hasNoSeat := func(member agent.Member) bool {
			return !slices.ContainsFunc(seats, func(seat agent.Seat) bool { return seat.URL == member.URL })
		}
		if !Terms(e.Meeting).Slot.Start.Equal(invitation.Slot.Start) || len(seats) != len(invitation.Members) || slices.ContainsFunc(invitation.Members, hasNoSeat) {
			continue
		}
		if m, err := s.Meeting(ctx, e.ID); err != nil || m.Verdict.State != agent.StateOff {
			return m, err
		}
	}
	return Meeting{}, nil
}

// changeMeeting lets change act on a meeting that the members have been asked to, and that is still on.
func (s *Session) changeMeeting(ctx context.Context, id string, change func(*agent.Meeting) error) (Meeting, error) {
	unlock, err := s.lock(lockPlanning, "")
	if err != nil {
		return Meeting{}, err
	}
	defer unlock()
	m, err := s.Meeting(ctx, id)
	switch {
	case err != nil:
		return Meeting{}, err
	case m.Done() || m.Verdict.State == agent.StateOff:
		return Meeting{}, ErrMeetingEnded
	case m.Standing == nil:
		return Meeting{}, ErrMeetingNotApproved
	}
	if err := change(m.Meeting); err != nil {
		return Meeting{}, err
	}
	return s.Meeting(ctx, id)
}

// Revise holds other terms on every calendar, and asks the person to approve them.
// Choose picks them, given the meeting as it stands; nil leaves it so.
func (s *Session) Revise(ctx context.Context, id string, evenIfBusy bool, choose func(*agent.Meeting) (*agent.Change, error)) (Meeting, error) {
	if err := s.MayHold(); err != nil {
		return Meeting{}, err
	}
	return s.changeMeeting(ctx, id, func(m *agent.Meeting) error {
		change, err := choose(m)
		if err != nil || change == nil {
			return err
		}
		was, latest := m.Standing, m.Latest()
		asked := latest.Slot.Start.Equal(change.Start) && latest.Slot.End.Equal(change.End) &&
			latest.Title == cmp.Or(change.Title, was.Title) && schcp.SamePlace(latest.Place, cmp.Or(change.Place, was.Place))
		if asked && m.Verdict.State != agent.StateSplit {
			return nil
		}
		var moving []string
		for _, seat := range m.Seats {
			if seat.Booking != nil {
				moving = append(moving, seat.Booking.ID+"@"+seat.HostID)
			}
		}
		slot := schcp.Slot{Start: change.Start, End: change.End, OpenEnd: was.Slot.OpenEnd}
		if busy := s.ConflictWith(ctx, slot, moving...).Busy; busy != nil && !evenIfBusy && !slot.Equal(was.Slot) {
			return &BusyError{*busy}
		}
		_, err = s.planner(ctx).Revise(ctx, id, *change)
		return err
	})
}

// WithdrawRevision takes back a change that is not final, if there is one.
func (s *Session) WithdrawRevision(ctx context.Context, id string) (Meeting, error) {
	return s.changeMeeting(ctx, id, func(m *agent.Meeting) error {
		if m.Proposed == nil {
			return nil
		}
		_, err := s.planner(ctx).Withdraw(ctx, id, "")
		return err
	})
}
