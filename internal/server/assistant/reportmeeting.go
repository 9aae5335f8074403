package assistant

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	statusOff             = "off"
	meetingConfirmedWords = "Everyone with a calendar said yes to it as shown in when and place. It can still go off if someone backs out."
)

type meetingReport struct {
	clock
	brief
	ChangeTo  string       `json:"change_not_final,omitzero"`
	AlsoFree  []string     `json:"also_free,omitempty"`
	Offer     *offerView   `json:"offer,omitzero"`
	Members   []memberView `json:"members,omitempty"`
	Proposals []string     `json:"proposals,omitempty"`
	Forward   *forward     `json:"not_agreed,omitzero"`
	Awake     string       `json:"computer_must_be_on,omitzero"`
	Next      string       `json:"next"`
}

type memberView struct {
	Name   string `json:"name"`
	Answer string `json:"answer"`
}

func (s *session) reportMeeting(m guest.Meeting) *meetingReport {
	out := s.describeMeeting(m)
	if terms := guest.Terms(m.Meeting); m.Verdict.State != agent.StateOff && !m.Done() {
		out.Forward = s.forwardTo(m.Invitation.Attendees, occasion{id: m.ID, title: terms.Title, where: out.Place, slot: terms.Slot, sequence: m.Signed, final: m.Final})
		if out.Forward != nil {
			out.Next += " Give the user not_agreed, to send."
		}
	} else if attendees := m.Invitation.Attendees; m.Verdict.State == agent.StateOff && len(attendees) > 0 {
		out.Next += " Pencil cannot tell " + strings.Join(attendees, " or ") + ": the user must."
	}
	// The consent text says the rest, and nobody has been asked.
	if out.Offer != nil && m.Standing == nil {
		out.What, out.When, out.Place, out.Members = "", "", "", nil
	}
	return out
}

func (s *session) describeMeeting(m guest.Meeting) *meetingReport {
	zone, terms := s.zone.String(), guest.Terms(m.Meeting)
	out := &meetingReport{Next: "Tell the user."}
	out.MeetingID, out.When = m.ID, terms.Slot.Words(zone)
	if terms.Place != nil {
		out.Place = terms.Place.String()
	}
	var others []string
	for _, seat := range m.Seats[1:] {
		name := s.seatName(seat)
		others = append(others, name)
		if m.Verdict.State != agent.StateOff {
			out.Members = append(out.Members, memberView{name, answerOf(m.Meeting, seat, name)})
		}
	}
	out.What = terms.Title + " (with " + strings.Join(others, ", ") + ")"
	notFinal, changing := "NOT final", m.Standing != nil && m.Proposed != nil && m.Verdict.State != agent.StateOff
	if changing {
		notFinal, out.ChangeTo = "The change is NOT final", m.Proposed.Title+": "+termsWords(m.Proposed.Slot, m.Proposed.Place, zone)
	}
	failed := "the change"
	if m.Verdict.State == agent.StateOff {
		failed = "it"
	}
	why := meetingFailureWords(m.Verdict.Failure, failed)
	if m.Request != nil && m.Request.Status == keyapi.Declined && why != "" && m.Verdict.Failure.Cause == agent.CauseOrganizer {
		why = "The user said no in their key app."
		if m.Request.Message != "" {
			why += fmt.Sprintf(" They wrote %q.", clip(m.Request.Message))
		}
	}
	switch m.Verdict.State {
	case agent.StateNeedsApproval:
		out.Status, out.Summary = statusForUser, notFinal+". Nobody is asked until the user approves."
		out.Next = giveLink
		if m.Request != nil && m.Request.Status == keyapi.Waiting {
			out.Link, out.Offer = s.requestView(m.Request)
			break
		}
		out.Status, out.Next = statusInProgress, "Call meeting_status in a minute, for the link at which the user approves."
		if m.AskErr != nil {
			out.Warning = s.explain(m.AskErr).What
		}
	case agent.StateWaiting, agent.StateCountered:
		out.Status, out.Summary = statusForMembers, notFinal+". The user approved it."
		if len(m.Verdict.Counters) > 0 {
			out.Status = statusForUser
		} else if waiting := m.Verdict.WaitingFor; len(waiting) > 0 {
			out.Summary += " Still to answer: " + strings.Join(waiting, ", ") + "."
		}
		out.Next = "Tell the user. Pencil makes it final by itself once all have said yes. Do not keep checking."
	case agent.StateWorking:
		out.Status, out.Summary = statusInProgress, notFinal+". Pencil is still bringing the calendars up to date, and keeps trying by itself."
		out.Next = "Call meeting_status in a few minutes."
	case agent.StateConfirmed:
		out.Status, out.Summary = string(schcp.StatusConfirmed), meetingConfirmedWords
		if m.Done() {
			out.Status, out.Summary = "over", "It was confirmed, and its time has passed."
		}
	case agent.StateSplit:
		out.Status, out.Summary = "split", "The calendars DISAGREE: the change reached some of them and not the others."
		out.Next = "Tell the user, and ask which time they want. revise_meeting brings everyone to it."
	case agent.StateOff:
		out.Status, out.Summary, why = statusOff, sentences("The meeting is OFF.", why), ""
		if !m.Done() {
			out.Summary += " Not every calendar has been told yet; Pencil keeps trying."
			out.Next = "Tell the user, and that some may still think it is on: they may want to tell them."
		} else if m.Signed > 0 {
			out.Summary += " Every member's calendar has that, with any message."
		}
	}
	if why != "" {
		// The members' yeses are to the terms that stand, and would be read as yeses to the change.
		out.Summary += " The last change did NOT happen. " + why
		if m.Verdict.State == agent.StateConfirmed {
			out.Members = nil
		}
	}
	if changing && m.Final {
		out.Status, out.Summary = "change_"+out.Status, out.Summary+" Until all agree, the meeting stays confirmed on its OLD terms, shown in when and place."
	} else if changing {
		out.Summary += " The meeting was never final, so the new terms replace those in when and place once the user approves."
	}
	for _, counter := range m.Verdict.Counters {
		out.Proposals = append(out.Proposals, sentences(counter.Member+" proposes "+termsWords(counter.Slot, counter.Place, zone)+" instead.", theirs(counter.Member, counter.Words)))
		out.Next = "Ask the user about proposals. To take one up, call revise_meeting with accept_proposal_from."
	}
	if len(m.Verdict.Counters) > 0 {
		out.Summary += " Someone proposes other terms, and waits for the user's answer."
		if out.Status == string(schcp.StatusConfirmed) {
			out.Status = "change_" + statusForUser
		}
	}
	waits := slices.Contains([]agent.State{agent.StateNeedsApproval, agent.StateWaiting, agent.StateCountered}, m.Verdict.State)
	if waits && !s.Person.AtHome() {
		out.Awake = "Pencil must be running on this computer for a minute after the last yes, and before " + s.deadlineWords(guest.AwakeBy(m.Meeting)) + ". Otherwise this lapses."
		out.Next += " Mention computer_must_be_on."
	}
	if unreachable := m.Verdict.Unreachable; len(unreachable) > 0 {
		out.Warning = sentences(out.Warning, "This may be out of date: no answer came from the calendar of "+strings.Join(unreachable, ", ")+".")
	}
	return out
}

// seatName goes by the person's contacts as they are now.
func (s *session) seatName(seat agent.Seat) string {
	if seat.Business {
		return schcp.Quoted(seat.Name)
	}
	return s.Profile.Names().Name(seat.Principal, seat.Name)
}

func answerOf(m *agent.Meeting, seat agent.Seat, name string) string {
	b := seat.Booking
	switch {
	case b == nil || b.Meeting == nil || m.Proposed != nil && m.Proposed.Contract == "":
		return "not asked yet"
	case m.Verdict.State == agent.StateSplit:
		return "has it " + termsWords(b.Slot, b.Place, b.Offer.Terms.Host.Timezone)
	case slices.Contains(m.Verdict.WaitingFor, seat.Name) && b.HostProposal() != nil:
		return "proposes other terms"
	case slices.Contains(m.Verdict.WaitingFor, seat.Name) || b.Status == schcp.StatusPendingHost:
		return "has not answered"
	}
	answer := b.Answer
	if pending := b.Meeting.PendingRevision; pending != nil {
		answer = pending.Answer
	} else if m.Proposed != nil && b.ContractHash != m.Proposed.Hash() {
		return "not asked yet"
	}
	if answer == nil || answer.By == schcp.ByHost {
		return "said yes"
	}
	if answer.By == schcp.ByPerson {
		return sentences("said yes themselves.", theirs(name, answer.Message))
	}
	return "said yes by " + answerWords(name, answer)
}

var causeWords = map[agent.Cause]string{
	agent.CauseDeclined:       "%s said no to %s.",
	agent.CauseBackedOut:      "%s backed out of %s.",
	agent.CauseNoAnswer:       "%s did not say yes to %s in time.",
	agent.CauseUnreachable:    "The calendar of %s could not be reached about %s.",
	agent.CauseRefused:        "The calendar of %s refused %s, or no longer has it.",
	agent.CauseNotReconfirmed: "%s let %s go, as it was not reconfirmed in time.",
}

// meetingFailureWords keeps what a member or their calendar wrote apart from what Pencil says.
// Of says what did not happen: "it", or "the change".
func meetingFailureWords(f *agent.Failure, of string) string {
	switch {
	case f == nil:
		return ""
	case f.Cause == agent.CauseOrganizer:
		return "The user called " + of + " off."
	case f.Cause == agent.CauseNotApproved:
		return "The held time lapsed before the user approved " + of + "."
	case len(f.Members) == 0:
		return "Pencil was not running in time to make " + of + " final."
	}
	what := fmt.Sprintf(causeWords[f.Cause], strings.Join(f.Members, " and "), of)
	switch {
	case f.Cause != agent.CauseRefused:
		return sentences(what, theirs(f.Members[0], f.Words))
	case f.Refusal != nil:
		return sentences(what, theirs("The calendar", sentences(f.Refusal.Detail, f.Words)))
	}
	return what
}
