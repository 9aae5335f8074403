package assistant

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file is about meetings with people who are asked by link. No result has such a link,
// since whoever has it can become a contact.

func (s *session) inviteByLink(ctx context.Context, p party, invitation agent.Invitation, evenIfBusy bool) (*meetingReport, error) {
	e, err := s.Gather(ctx, invitation, p.byLink, evenIfBusy)
	if err != nil {
		return nil, s.withNearest(ctx, err, err, p, invitation.Slot.Start)
	}
	return s.reportGathering(ctx, e)
}

func (s *session) onGathering(ctx context.Context, e *guest.Errand, do func(*guest.Errand) error) (*meetingReport, error) {
	if do != nil {
		if err := do(e); err != nil {
			return nil, err
		}
	}
	return s.describeGathering(e), nil
}

func (s *session) reviseGathering(ctx context.Context, e *guest.Errand, in reviseArguments) error {
	if in.Place+in.Title != "" {
		return refuse("Nothing was done: until everyone is invited, only the time can change.", "Change the place or the title once the user has approved the meeting.")
	}
	for _, typed := range in.Without {
		invitee, err := inviteeNamed(e.Gathering, typed)
		if err == nil {
			err = s.LeaveOut(ctx, e, invitee.Name)
		}
		if err != nil {
			return err
		}
	}
	slot := e.Gathering.Invitation.Slot
	switch {
	case in.Accept != "":
		invitee, err := inviteeNamed(e.Gathering, in.Accept)
		if err != nil {
			return err
		}
		if invitee.Reply.No || invitee.Reply.Start.IsZero() {
			return refuse("Nothing was done: "+invitee.Name+" has named no time.", "Call meeting_status to see how the meeting stands.")
		}
		slot = person.StartingAt(slot, invitee.Reply.Start)
	case in.Start+in.Duration == "" && len(in.Without) > 0:
		return nil
	default:
		change, err := s.typedChange(slot, in)
		if err != nil {
			return err
		}
		slot = schcp.Slot{Start: change.Start, End: change.End}
	}
	return s.ChooseTime(ctx, e, slot, in.EvenIfBusy)
}

func inviteeNamed(g *guest.Gathering, typed string) (guest.Invitee, error) {
	found := slices.DeleteFunc(slices.Clone(g.Invitees), func(i guest.Invitee) bool { return !hasName([]string{i.Name}, typed) })
	if len(found) == 0 {
		found = slices.DeleteFunc(slices.Clone(g.Invitees), func(i guest.Invitee) bool { return !hasWords(i.Name, typed) })
	}
	if len(found) != 1 {
		return guest.Invitee{}, refuse(fmt.Sprintf("Nothing was done: %q is not one of those who were asked by link.", clip(typed)), "Call meeting_status for their names.")
	}
	return found[0], nil
}

func (s *session) reportGathering(ctx context.Context, e *guest.Errand) (*meetingReport, error) {
	held, err := s.Follow(ctx, e)
	switch {
	case err != nil:
		return nil, err
	case held.Meeting != nil:
		return s.reportMeeting(held), nil
	}
	return s.describeGathering(e), nil
}

func (s *session) describeGathering(e *guest.Errand) *meetingReport {
	g := e.Gathering
	out := &meetingReport{Next: "Tell the user."}
	out.MeetingID, out.Status = e.ID, statusOff
	if e.Stage == guest.StageAsking && e.Request != nil {
		out.Status, out.Summary = statusForUser, "Nothing is held and nobody is asked yet. Once the user approves, that page gives them a link to send to each person who has no Pencil."
		out.Link, out.Offer = s.requestView(e.Request)
		out.Next = "Show consent_text, give approval_link, and stop. approval_link is for the user only, not the link to send."
		return out
	}
	out.What, out.Place = g.Invitation.Title+" (with "+strings.Join(g.Others(), ", ")+")", g.Place()
	out.When = s.Profile.SlotWords(g.Invitation.Slot)
	switch {
	case e.Stage == guest.StageGathering:
		s.describeAnswers(out, g)
	case e.Stage == guest.StageAsking:
		out.Status, out.Next = statusInProgress, "Call meeting_status in a minute, for the link at which the user approves."
	case g.Outcome == deskapi.LinkCalledOff:
		out.Summary = "The meeting is OFF. Those who joined are told. The others see it only if they open their link again."
	case g.Outcome == deskapi.LinkLapsed:
		out.Summary = "The meeting is OFF: its time passed before it was agreed."
	default:
		out.Summary = "The meeting is OFF. No link was made, so nobody was asked."
		if e.Request != nil && e.Request.Status == keyapi.Declined {
			out.Summary = sentences(out.Summary, "The user said no in their key app.", theirs("The user", e.Request.Message))
		}
	}
	if e.Failure != nil {
		out.Warning = "The links could not be made, read or brought up to date: " + clip(person.ErrorWords(e.Failure.Err())) + "."
	}
	return out
}

func (s *session) describeAnswers(out *meetingReport, g *guest.Gathering) {
	out.Status, out.Summary = statusForMembers, "NOT final, and no time is held."
	for _, i := range g.Invitees {
		out.Summary = sentences(out.Summary, i.Words(s.Profile))
		if i.Standing == guest.SaidNo {
			out.Summary = sentences(out.Summary, theirs(i.Name, i.Reply.Message))
		}
	}
	if contacts := g.Contacts(); len(contacts) > 0 {
		out.Summary += " Not asked until the user approves: " + strings.Join(contacts, ", ") + "."
	}
	out.Link = s.keyApp() + g.Path()
	switch {
	case g.Obstacle != "":
		out.Status, out.Summary = statusForUser, out.Summary+" The time could not be held: "+g.Obstacle+"."
		out.Next = "Tell the user. They choose another time at approval_link, or you do with revise_meeting."
	case g.Ready():
		out.Status, out.Next = statusForUser, "Give approval_link, and stop. Opening it holds the time, and the user approves the meeting there."
	case g.Waits():
		out.Status = statusForUser
		out.Next = "Ask the user. revise_meeting takes go_on_without, accept_proposal_from, or start (the same one keeps it). At approval_link they can send a link again."
	default:
		out.Next = "Tell the user. They send each link themselves, from approval_link. Their inbox asks them once all have answered. Do not keep checking."
	}
}

// addGatherings lists the meetings that have no contract yet.
func (s *session) addGatherings(ctx context.Context, out *listResult, wanted scope) error {
	errands, err := s.Gatherings(ctx)
	for _, e := range errands {
		if g := e.Gathering; g != nil && wanted.has(g.Invitation.Slot) {
			out.Meetings = append(out.Meetings, s.describeGathering(e).brief)
		}
		if a := e.Awaited; a != nil && wanted.has(a.Meeting.Slot) {
			out.Invitations = append(out.Invitations, brief{
				Status: statusForMembers, Summary: "NOT final, and no time is held. The user answered a link, and " + a.From + " has yet to send the invitation.",
				What: schcp.Quoted(a.Meeting.Title), When: s.Profile.SlotWords(a.Meeting.Slot),
			})
		}
	}
	return err
}
