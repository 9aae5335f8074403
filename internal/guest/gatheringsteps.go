package guest

import (
	"bytes"
	"context"
	"errors"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/person"
)

// This file has the steps of the errands that follow meeting links. They are called with
// the errand's lock. A calendar that does not answer fails none of them: each ends by its time.

// FollowsLinks reports whether an errand waits on a meeting link, as its maker or as one who has answered it.
func (e Summary) FollowsLinks() bool {
	return e.Stage == StageGathering || e.Stage == StageClosing || e.Stage == StageAwaiting
}

func (s *Session) followLinks(ctx context.Context) error {
	errands, err := s.Errands(ctx, Summary.FollowsLinks)
	if err != nil || s.Admitted() != nil {
		return err
	}
	return errors.Join(Each(errands, func(_ int, e *Errand) error { return s.Advance(ctx, e) })...)
}

// gather reads the answers to the links, and follows the meeting that comes of them.
func (s *Session) gather(ctx context.Context, e *Errand) error {
	g := e.Gathering
	before, err := json.Marshal(g)
	if err != nil {
		return err
	}
	// The person may have moved, with their journal, to a home or to another calendar.
	if home, _ := person.HomeIn(g.Key); s.Person.AtHome() && home != s.Person.Home.ID {
		g.Key = s.Person.NewID()
	}
	g.Invitation.Members[0].URL = s.Profile.Calendar
	if err := s.followMeeting(ctx, g); err != nil {
		return err
	}
	if g.Outcome == "" {
		e.noteUnread(s.readReplies(ctx, e))
	}
	if g.Held && g.Outcome == "" && !g.Ready() {
		if err := s.dropDraft(ctx, e); err != nil {
			return err
		}
	}
	if g.Outcome == "" && !g.Held && !s.Person.Sure().Before(g.lastStart()) {
		g.Outcome = deskapi.LinkLapsed
	}
	if g.Outcome != "" {
		e.Stage = StageClosing
		return nil
	}
	after, err := json.Marshal(g)
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	return s.save(ctx, e)
}

// noteUnread keeps why a link could not be read or changed, and leaves the errand open.
func (e *Errand) noteUnread(err error) {
	if err != nil {
		e.Failure = &Failure{NoAnswer: true, Detail: person.ErrorWords(err)}
	}
}

func (s *Session) readReplies(ctx context.Context, e *Errand) error {
	g := e.Gathering
	replies, unread := s.Person.SyncMeetingLinks(ctx, e.ID, g.linkTerms)
	// That may have added contacts.
	profile, err := s.Person.Profile(ctx)
	if err != nil {
		return err
	}
	for n := range g.Invitees {
		i := &g.Invitees[n]
		// An answer outlasts its link.
		if reply := replies[i.Name]; unread == nil && i.Standing != LeftOut && (!reply.Expires.IsZero() || i.Reply.Principal == "") {
			i.Reply = reply
		}
		// Links that were never read may well work.
		if unread == nil || !i.Reply.Expires.IsZero() {
			i.Standing = g.standingOf(*i, profile, s.Now)
		}
	}
	return unread
}

// followMeeting ends a gathering with its meeting. If only the holds have lapsed, the person is asked again.
func (s *Session) followMeeting(ctx context.Context, g *Gathering) error {
	meeting, err := s.Errand(ctx, g.MeetingID)
	if err != nil || meeting == nil {
		g.Held = g.Held && err != nil
		return err
	}
	m := meeting.Meeting
	off := m.Verdict.State == agent.StateOff
	switch {
	case off && m.Verdict.Failure.Cause == agent.CauseOrganizer:
		g.Outcome, g.Message = deskapi.LinkCalledOff, m.Verdict.Failure.Words
	case off && m.Signed > 0:
		g.Outcome = deskapi.LinkCalledOff
	case m.Standing != nil:
		g.Outcome = deskapi.LinkInvited
	}
	g.Held = !off || g.Outcome != ""
	return nil
}

// dropDraft gives the time back, because someone has changed their answer. A meeting that the person has approved goes on.
func (s *Session) dropDraft(ctx context.Context, e *Errand) error {
	g, id := e.Gathering, e.Gathering.MeetingID
	requests, err := s.Person.Requests(ctx, s.isAbout(&agent.Meeting{ID: id}))
	if err != nil {
		return err
	}
	for _, request := range requests {
		if request, err = s.Person.WithdrawRequest(ctx, request.ID); err != nil || request.Status != keyapi.Withdrawn {
			return err
		}
	}
	// This is kept first, or the end of that meeting would be taken for the person's own no.
	g.MeetingID, g.Held = "", false
	if err := s.save(ctx, e); err != nil {
		return err
	}
	_, err = s.CallOff(ctx, id, "")
	e.noteUnread(err)
	return nil
}

var endOfGathering = map[deskapi.LinkOutcome]Stage{deskapi.LinkInvited: StageDone, deskapi.LinkCalledOff: StageDropped, deskapi.LinkLapsed: StageLapsed}

// closeLinks has each link say what came of the meeting.
func (s *Session) closeLinks(ctx context.Context, e *Errand) error {
	_, err := s.Person.SyncMeetingLinks(ctx, e.ID, e.Gathering.linkTerms)
	e.noteUnread(err)
	if err == nil || s.Person.Sure().Sub(e.Until) > giveUpAfter {
		e.Stage = endOfGathering[e.Gathering.Outcome]
	}
	return nil
}

func (s *Session) tellOfGathering(ctx context.Context, in document.Scope, e *Errand) error {
	news := person.News{Meeting: e.ID, Title: e.Gathering.Invitation.Title, Slot: e.Gathering.Invitation.Slot}
	switch {
	case e.Gathering.Outcome == deskapi.LinkLapsed:
		news.Event = person.EventLinkLapsed
	case e.Stage == StageLapsed:
		news.Event = person.EventRequestLapsed
	default:
		return nil
	}
	return s.Person.Tell(ctx, in, news, "")
}
