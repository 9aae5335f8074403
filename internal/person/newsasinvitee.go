package person

import (
	"cmp"
	"strconv"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// compareInvitations finds what others did to a booking on the person's own calendar.
// Was is zero for one that is new. What waits for an answer is in the inbox anyway.
func compareInvitations(was, now deskapi.Booking) (found happenings) {
	revision := strconv.Itoa(now.Revision)
	if !now.Status.Live() {
		if was.Status != now.Status {
			found.addInvitationsEnd(now)
		}
		return found
	}
	moved := was.ID != "" && (!was.Slot.Equal(now.Slot) || !schcp.SamePlace(was.Place, now.Place) || contractOf(was) != contractOf(now))
	tookCounter := moved && now.Meeting == nil && was.Proposal != nil && was.Proposal.By == schcp.SideHost && was.Proposal.Offer == now.Offer
	byRule := now.Answer != nil && now.Answer.By == schcp.ByRule
	switch {
	case byRule && (was.ID == "" || was.Status == schcp.StatusPendingHost):
		found.add(happening{event: EventRuleAccepted, words: now.Notes, occasion: revision})
	case tookCounter:
		found.add(happening{event: EventChangeAccepted, other: now.Slot, occasion: revision})
	case moved && was.Proposal != nil && was.Proposal.By == schcp.SideHost && was.Proposal.Slot.Equal(now.Slot):
		found.add(happening{event: EventCounterTaken, occasion: revision})
	case moved && byRule && pendingOf(was) == nil:
		found.add(happening{event: EventRuleAcceptedChange, other: now.Slot, occasion: revision})
	case moved && !lastDoneByOwner(now):
		found.add(happening{event: EventMoved, other: was.Slot, occasion: revision})
	}
	if now.Status == schcp.StatusConfirmed && was.ID != "" && was.Status != now.Status && (now.Meeting != nil || was.Status == schcp.StatusTentative) {
		found.add(happening{event: EventFinal, occasion: revision})
	}
	if pending := pendingOf(now); pending != nil && pending.Answer != nil && pending.Answer.By == schcp.ByRule {
		found.add(happening{event: EventRuleAcceptedChange, other: pending.Change.Slot, occasion: pending.Contract})
	}
	if was.ID != "" {
		found.addParticipants(was.Participants, now.Participants)
	}
	if was.ID != "" && was.Notes != now.Notes {
		found.add(happening{event: EventNoted, words: now.Notes, occasion: revision})
	}
	if !moved {
		found.addDroppedChange(was, now)
	}
	return found
}

func contractOf(b deskapi.Booking) string { return cmp.Or(b.Meeting, &deskapi.Meeting{}).Contract }

func pendingOf(b deskapi.Booking) *deskapi.Revision {
	return cmp.Or(b.Meeting, &deskapi.Meeting{}).Pending
}

// lastActor is zero on a calendar that does not record it.
func lastActor(b deskapi.Booking) model.ActorKind {
	if len(b.History) == 0 {
		return ""
	}
	return b.History[len(b.History)-1].By.Kind
}

func lastDoneByOwner(b deskapi.Booking) bool {
	return lastActor(b) == model.ActorToken || lastActor(b) == model.ActorUser
}

func (h *happenings) addInvitationsEnd(b deskapi.Booking) {
	why := cmp.Or(b.Refusal, &schcp.Refusal{})
	end := happening{words: why.Message}
	switch {
	case b.Refusal == nil || why.Reason == schcp.ReasonHostCancelled || why.Reason == schcp.ReasonHostDeclined:
		return
	case b.Status == schcp.StatusCancelled && why.Reason == schcp.ReasonMeetingIncomplete:
		end.event, end.relayed = EventIncomplete, true
	case b.Status == schcp.StatusCancelled:
		end.event = EventCancelled
	case b.Status == schcp.StatusDeclined:
		end.event, end.who = EventDeclined, whoDeclined(b.Participants)
	case why.Reason == schcp.ReasonHostTimeout:
		// Any words are those of the person's own counter.
		end.event, end.words = EventInvitationLapsed, ""
	default:
		end.event = EventNotFinal
	}
	h.add(end)
}

// addDroppedChange takes a change that either side asked for, on a booking that is as it was.
func (h *happenings) addDroppedChange(was, now deskapi.Booking) {
	revision := strconv.Itoa(now.Revision)
	// The calendar keeps the last no, so the same one is known by its terms unless a counter was open.
	counterWasOpen := was.Proposal != nil && was.Proposal.By == schcp.SideHost
	if no := now.DeclinedOffer; no != nil && (counterWasOpen || was.DeclinedOffer == nil || !was.DeclinedOffer.Start.Equal(no.Start)) {
		event := EventChangeDeclined
		if no.Lapsed {
			event = EventChangeUnanswered
		}
		h.add(happening{event: event, other: schcp.Slot{Start: no.Start}, words: no.Message, occasion: revision})
		return
	}
	asked := askedChange(was)
	if asked == nil || askedChange(now) != nil || lastDoneByOwner(now) {
		return
	}
	dropped := happening{event: EventChangeWithdrawn, other: asked.Slot, words: now.WithdrawnWith, relayed: true, occasion: revision}
	switch {
	// An organizer gives words only when it is another member who stopped the change.
	case dropped.words != "":
		dropped.event = EventChangeDropped
	case lastActor(now) != model.ActorPencil:
	case was.Question != nil:
		dropped.event = EventChangeLapsed
	default:
		dropped.event = EventChangeDropped
	}
	h.add(dropped)
}

// askedChange is the move or revision that the other side has put to the person, or nil.
func askedChange(b deskapi.Booking) *deskapi.Change {
	if pending := pendingOf(b); pending != nil {
		return &pending.Change
	}
	if b.Question != nil && b.Question.About == model.AskMove {
		return b.Proposal
	}
	return nil
}
