package assistant

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// onMeeting does something to the meeting that the model names, and reports on it as that leaves it.
// One that still gathers the answers to its links is given to early instead, unless that is nil.
func (s *session) onMeeting(ctx context.Context, typed string, do func(context.Context, string) (guest.Meeting, error), early func(*guest.Errand) error) (*meetingReport, error) {
	named, err := s.find(ctx, typed, itemMeeting)
	switch {
	case err != nil:
		return nil, err
	case named.kind == itemInvitation:
		return nil, refuse("Nothing was done: someone else organizes this.", "Call answer_invitation or get_booking with "+named.id+".")
	case named.kind == itemBooking:
		return nil, refuse("Nothing was done: this is a booking, not a meeting that is organized from here.", "Call get_booking, change_booking or cancel_booking with "+named.id+".")
	}
	e, err := s.Errand(ctx, named.id)
	if err != nil {
		return nil, err
	}
	if e != nil && e.Gathering != nil {
		held, err := s.Follow(ctx, e)
		if err != nil {
			return nil, err
		}
		if held.Meeting == nil {
			return s.onGathering(ctx, e, early)
		}
		named.id = held.ID
	}
	m, err := do(ctx, named.id)
	if err != nil {
		return nil, s.meetingRefused("Not changed: the meeting stays as it was.", err)
	}
	return s.reportMeeting(m), nil
}

type meetingArguments struct {
	MeetingID string `json:"meeting_id" jsonschema:"The user's words, like coffee with Priya. Or a meeting_id."`
}

func (s *session) meetingStatus(ctx context.Context, in meetingArguments) (*meetingReport, error) {
	return s.onMeeting(ctx, in.MeetingID, s.Meeting, nil)
}

type reviseArguments struct {
	meetingArguments
	Start      string   `json:"start,omitzero" jsonschema:"The user's words: saturday 2pm, an hour later. A time alone keeps the day, and a day alone the time."`
	Duration   string   `json:"duration,omitzero" jsonschema:"A new length, like 2h. Leave out to keep it."`
	Place      string   `json:"place,omitzero" jsonschema:"A new place."`
	Title      string   `json:"title,omitzero" jsonschema:"A new title."`
	Accept     string   `json:"accept_proposal_from,omitzero" jsonschema:"Instead of new terms: the name of the member whose proposal to take up."`
	Without    []string `json:"go_on_without,omitzero" jsonschema:"People asked by link who said no or do not answer."`
	Withdraw   bool     `json:"withdraw_change,omitzero" jsonschema:"Instead of new terms: take back a change that is not final."`
	EvenIfBusy bool     `json:"even_if_busy,omitzero" jsonschema:"Allow a time when the user is busy. Only if they said so."`
}

func (s *session) reviseMeeting(ctx context.Context, in reviseArguments) (*meetingReport, error) {
	if in.Withdraw {
		return s.onMeeting(ctx, in.MeetingID, s.WithdrawRevision, nil)
	}
	return s.onMeeting(ctx, in.MeetingID, func(ctx context.Context, id string) (guest.Meeting, error) {
		return s.Revise(ctx, id, in.EvenIfBusy, func(m *agent.Meeting) (*agent.Change, error) {
			if len(in.Without) > 0 {
				return nil, errors.New("everyone has been invited, and the members of a meeting do not change; call it off and arrange another")
			}
			if in.Accept != "" {
				return proposalFrom(m, in.Accept)
			}
			return s.typedChange(m.Standing.Slot, in)
		})
	}, func(e *guest.Errand) error { return s.reviseGathering(ctx, e, in) })
}

func proposalFrom(m *agent.Meeting, member string) (*agent.Change, error) {
	switch i := slices.IndexFunc(m.Verdict.Counters, func(c agent.Counter) bool { return hasWords(c.Member, member) || hasWords(member, c.Member) }); {
	case i >= 0:
		return new(m.Verdict.Counters[i].Change()), nil
	case m.Proposed != nil:
		return nil, nil // It has been taken up.
	}
	return nil, refuse(fmt.Sprintf("Nothing was done: no proposal from %q is open.", clip(member)), "Call meeting_status to see how the meeting stands.")
}

func (s *session) typedChange(was schcp.Slot, in reviseArguments) (*agent.Change, error) {
	if in.Start+in.Duration+in.Place+in.Title == "" {
		return nil, errors.New("give a new start, duration, place or title, or accept_proposal_from")
	}
	change := &agent.Change{Start: was.Start.In(s.zone), Title: in.Title, Place: guest.PlaceOf(schcp.Place{Name: in.Place})}
	length, err := guest.Duration(withUnit(in.Duration))
	if err == nil && in.Start != "" {
		change.Start, err = s.startInstead(in.Start, change.Start)
	}
	change.End = guest.End(change.Start, length)
	if length == 0 && !was.OpenEnd {
		change.End = change.Start.Add(was.End.Sub(was.Start))
	}
	return change, err
}

// startInstead reads a meeting's new start. A day alone keeps the time.
func (s *session) startInstead(typed string, was time.Time) (time.Time, error) {
	typed, _ = s.clockFor(typed, s.zone)
	period, err := when.PeriodInstead(typed, s.Now, was.In(s.zone))
	if err == nil && !period.IsInstant() && period.Hours == (when.Hours{}) {
		period, err = when.PeriodInstead(typed+" same time", s.Now, was.In(s.zone))
	}
	if err == nil && !period.IsInstant() {
		err = fmt.Errorf("%q is not one time: give a day and a time of day", clip(typed))
	}
	return period.From, err
}

type cancelMeetingArguments struct {
	meetingArguments
	Message string `json:"message,omitzero" jsonschema:"The user's own words to the others, if they gave any."`
}

func (s *session) cancelMeeting(ctx context.Context, in cancelMeetingArguments) (*meetingReport, error) {
	callOff := func(ctx context.Context, id string) (guest.Meeting, error) { return s.CallOff(ctx, id, in.Message) }
	return s.onMeeting(ctx, in.MeetingID, callOff, func(e *guest.Errand) error { return s.CallOffGathering(ctx, e, in.Message) })
}
