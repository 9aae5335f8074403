package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/me/choice"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// revisionOf returns the terms that stand, or else those that are or were proposed.
func revisionOf(m *agent.Meeting) *agent.Revision {
	first := m.Invitation
	if first.Slot.End.IsZero() {
		first.Slot.OpenEnd = true
	}
	return cmp.Or(m.Standing, m.Proposed, &agent.Revision{Title: first.Title, Slot: first.Slot, Place: first.Place})
}

// allMeetings reads the journal, in order of start.
func (a *Assistant) allMeetings() (meetings []*agent.Meeting, err error) {
	ids, err := a.meetings.List()
	for _, id := range ids {
		m, loadErr := a.meetings.Load(id)
		if err = errors.Join(err, loadErr); loadErr == nil {
			meetings = append(meetings, m)
		}
	}
	slices.SortFunc(meetings, func(a, b *agent.Meeting) int { return revisionOf(a).Slot.Start.Compare(revisionOf(b).Slot.Start) })
	return meetings, err
}

func (a *Assistant) organizes(meetingID string) bool {
	_, err := a.meetings.Load(meetingID)
	return err == nil
}

func (a *Assistant) runMeetings(ctx context.Context, thorough bool) error {
	meetings, err := a.allMeetings()
	if thorough {
		a.pruneInvitations()
		for _, m := range meetings {
			if m.Done() && a.sure().Sub(agent.EndOf(revisionOf(m).Slot)) > keepEnded {
				files, _ := filepath.Glob(filepath.Join(a.meetings.Dir, m.ID) + ".*") // An id has no pattern in it.
				for _, file := range files {
					err = errors.Join(err, os.Remove(file))
				}
			}
		}
	}
	meetings = slices.DeleteFunc(meetings, func(m *agent.Meeting) bool { return m.Done() || m.Stage == agent.StageWatching && !thorough })
	if len(meetings) == 0 {
		return err
	}
	s := a.begin(ctx)
	if s.unknown != nil {
		return err // An agent that the person has withdrawn does nothing more.
	}
	return errors.Join(append(each(meetings, func(_ int, m *agent.Meeting) error {
		_, err := s.tend(ctx, m.ID)
		return err
	}), err)...)
}

// askAbout puts a meeting's draft before the person. The key makes it the same
// request every time, so the planner's journal is all that needs keeping.
func (s *session) askAbout(ctx context.Context, m *agent.Meeting) (*keyapi.Request, error) {
	request, err := s.app.Ask(ctx, keyapi.Ask{Key: m.ID + "/" + m.Proposed.Key, Meeting: m.Draft()})
	if err != nil {
		return nil, keyAppFailed(err)
	}
	return request, nil
}

// tend takes a meeting as far as it can go now.
func (s *session) tend(ctx context.Context, id string) (*agent.Meeting, error) {
	m, err := s.meetings.Load(id)
	if err != nil {
		return nil, err
	}
	planner := s.planner()
	// A request that cannot be made now is tried again, until the holds lapse.
	var request keyapi.Request
	if m.Draft() != nil {
		if asked, err := s.askAbout(ctx, m); err == nil {
			request = *asked
		}
	}
	switch {
	case request.Status == keyapi.Approved:
		m, err = planner.Approve(ctx, id, agent.Approval{Contract: request.Grant.Contract, Mandate: request.Grant.Mandate})
		if m != nil {
			outcome := keyapi.Outcome{Done: err == nil && m.Verdict.Failure == nil, Message: m.Verdict.Text}
			if m.Stage == agent.StageAnswers {
				outcome.Message += " Have this computer on after the last yes, and before " + s.awakeBy(m) + ", so that the meeting becomes final."
			}
			outcome.Message, err = clip(outcome.Message), nil
			_ = s.app.Report(ctx, request.ID, outcome) // The page says only that they approved, then.
		}
	case request.Status == keyapi.Declined && m.Standing == nil:
		m, err = planner.Cancel(ctx, id, "")
	case request.Status == keyapi.Declined:
		// Someone else may have withdrawn it first, which leaves nothing to do.
		if m, err = planner.Withdraw(ctx, id, ""); err != nil {
			m, err = planner.Finish(ctx, id)
		}
	default:
		m, err = planner.Finish(ctx, id)
	}
	if err != nil {
		return nil, err
	}
	for _, seat := range m.Seats {
		if seat.Booking != nil {
			s.record(ctx, seat.Booking)
		}
	}
	return m, nil
}

// requestsAbout lists what the person was asked about a meeting, oldest first,
// and takes out of their inbox whatever no longer needs an answer.
func (s *session) requestsAbout(ctx context.Context, m *agent.Meeting) []keyapi.Request {
	updates, err := s.app.Updates(ctx, "")
	if err != nil {
		return nil // A request that is left lapses with its holds.
	}
	requests := slices.DeleteFunc(updates.Requests, func(r keyapi.Request) bool { return !strings.HasPrefix(r.Key, m.ID+"/") })
	for _, r := range requests {
		if r.Status == keyapi.Waiting && (m.Draft() == nil || r.Key != m.ID+"/"+m.Proposed.Key) {
			_, _ = s.app.Withdraw(ctx, r.ID)
		}
	}
	return requests
}

// meetingNamed takes an id, or the title of one meeting that is still on.
func (s *session) meetingNamed(ctx context.Context, typed string) (*agent.Meeting, error) {
	if s.unknown != nil {
		return nil, s.mandated(ctx)
	}
	m, err := s.meetings.Load(typed)
	if !errors.Is(err, agent.ErrNoMeeting) {
		return m, err
	}
	meetings, err := s.allMeetings()
	meetings = slices.DeleteFunc(meetings, func(m *agent.Meeting) bool { return m.Done() || !strings.EqualFold(revisionOf(m).Title, typed) })
	if len(meetings) == 1 {
		return meetings[0], nil
	}
	return nil, cmp.Or(err, error(refuse(fmt.Sprintf("This computer organizes no meeting with the id %q.", clip(typed)),
		"Call list_bookings for the ids. A meeting that is listed there among bookings was arranged elsewhere: it cannot be revised from here, but cancel_booking ends each calendar's part.")))
}

type meetingArguments struct {
	MeetingID string `json:"meeting_id" jsonschema:"From arrange_meeting or list_bookings."`
}

func (s *session) meetingStatus(ctx context.Context, in meetingArguments) (*meetingReport, error) {
	m, err := s.meetingNamed(ctx, in.MeetingID)
	if err != nil {
		return nil, err
	}
	return s.reportMeeting(ctx, m.ID)
}

type reviseArguments struct {
	meetingArguments
	Start      string `json:"start,omitzero" jsonschema:"The new start on the user's clock, like 2027-03-05 14:00. A time alone keeps the day."`
	Duration   string `json:"duration,omitzero" jsonschema:"A new length, like 2h. Leave out to keep it."`
	Place      string `json:"place,omitzero" jsonschema:"A new place."`
	Title      string `json:"title,omitzero" jsonschema:"A new title."`
	Accept     string `json:"accept_proposal_from,omitzero" jsonschema:"Instead of new terms: the name of the member whose proposal to take up."`
	Withdraw   bool   `json:"withdraw_change,omitzero" jsonschema:"Instead of new terms: take back a change that is not final."`
	EvenIfBusy bool   `json:"even_if_busy,omitzero" jsonschema:"Allow a time when the user is busy. Only if they said so."`
}

func (s *session) reviseMeeting(ctx context.Context, in reviseArguments) (*meetingReport, error) {
	s.meetingTurn.Lock()
	defer s.meetingTurn.Unlock()
	m, err := s.meetingNamed(ctx, in.MeetingID)
	if err == nil {
		m, err = s.tend(ctx, m.ID)
	}
	switch {
	case err != nil:
		return nil, err
	case m.Done() || m.Verdict.State == agent.StateOff:
		return nil, refuse("Nothing was done: the meeting is off or over.", "Call arrange_meeting for a new one.")
	case m.Standing == nil:
		return nil, refuse("Nothing was done: the user has not approved this meeting yet, so nobody has been asked.", "Call cancel_meeting, and then arrange_meeting with the new terms.")
	case in.Withdraw && m.Proposed != nil:
		_, err = s.planner().Withdraw(ctx, m.ID, "")
	case !in.Withdraw:
		err = s.revise(ctx, m, in)
	}
	if err != nil {
		return nil, err
	}
	return s.reportMeeting(ctx, m.ID)
}

func (s *session) revise(ctx context.Context, m *agent.Meeting, in reviseArguments) error {
	was := m.Standing
	change := agent.Change{Start: was.Slot.Start.In(s.zone), Title: in.Title, Place: choice.Place(schcp.Place{Name: in.Place})}
	length, err := choice.Duration(withUnit(in.Duration))
	if err == nil && in.Start != "" {
		change.Start, err = when.Instead(in.Start, s.now, change.Start)
	}
	if err := cmp.Or(err, s.mandated(ctx)); err != nil {
		return err
	}
	if change.End = choice.End(change.Start, length); length == 0 && !was.Slot.OpenEnd {
		change.End = change.Start.Add(was.Slot.End.Sub(was.Slot.Start))
	}
	switch i := slices.IndexFunc(m.Verdict.Counters, func(c agent.Counter) bool { return hasWords(c.Member, in.Accept) }); {
	case in.Accept == "" && in.Start+in.Duration+in.Place+in.Title == "":
		return errors.New("give a new start, duration, place or title, or accept_proposal_from")
	case in.Accept == "":
	case i >= 0:
		change = m.Verdict.Counters[i].Change()
	case m.Proposed != nil:
		return nil // It has been taken up.
	default:
		return refuse(fmt.Sprintf("Nothing was done: no proposal from %q is open.", clip(in.Accept)), "Call meeting_status to see how the meeting stands.")
	}
	has := func(r *agent.Revision) bool {
		return r.Slot.Start.Equal(change.Start) && r.Slot.End.Equal(change.End) && r.Title == cmp.Or(change.Title, was.Title) && schcp.SamePlace(r.Place, cmp.Or(change.Place, was.Place))
	}
	if has(m.Latest()) && m.Verdict.State != agent.StateSplit {
		return nil
	}
	var own []*agent.Booking
	for _, seat := range m.Seats {
		own = append(own, seat.Booking)
	}
	slot := schcp.Slot{Start: change.Start, End: change.End, OpenEnd: was.Slot.OpenEnd}
	if _, err := s.checkFree(ctx, slot, in.EvenIfBusy || slot.Equal(was.Slot), own...); err != nil {
		return err
	}
	if _, err := s.planner().Revise(ctx, m.ID, change); err != nil {
		return meetingRefused("Not changed: the meeting stays as it was.", err)
	}
	return nil
}

type cancelMeetingArguments struct {
	meetingArguments
	Message string `json:"message,omitzero" jsonschema:"The user's own words to the others, if they gave any."`
}

func (s *session) cancelMeeting(ctx context.Context, in cancelMeetingArguments) (*meetingReport, error) {
	m, err := s.meetingNamed(ctx, in.MeetingID)
	if err := cmp.Or(err, checkWords(in.Message)); err != nil {
		return nil, err
	}
	if _, err := s.planner().Cancel(ctx, m.ID, in.Message); err != nil {
		return nil, err
	}
	return s.reportMeeting(ctx, m.ID)
}
