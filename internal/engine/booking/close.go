package booking

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// finish takes a booking out of play, with whatever changes were open on it.
func finish(b *model.Booking, status schcp.Status, event model.EventType, now time.Time) {
	b.Status = status
	b.Proposal, b.Draft = nil, nil
	if b.Meeting != nil {
		b.Meeting.Pending = nil
	}
	b.Sequence++
	b.Note(event, now)
}

// callOff ends a booking that will not happen, keeping why a move that was
// waiting will not happen either.
func callOff(b *model.Booking, status schcp.Status, event model.EventType, why *schcp.Refusal, now time.Time) {
	if p := b.Proposal; p != nil && p.AwaitingHost {
		b.DeclinedChange = &schcp.DeclinedChange{ProposalID: p.ID, Start: p.Start, Place: p.Place, Refusal: *why}
	}
	b.Closed, b.Refusal = now, why
	finish(b, status, event, now)
}

// Cancel calls a booking off. It costs nothing, and one that is already off stays as it is.
func Cancel(b *model.Booking, by schcp.Side, request schcp.CancelRequest, now time.Time) error {
	if !b.Closed.IsZero() {
		return nil
	}
	if err := Live(b); err != nil {
		return err
	}
	event, why := schcp.EventCancelled, Because(schcp.ReasonGuestCancelled, request.Message, "the guest cancelled the booking")
	switch {
	case by == schcp.SideHost:
		event, why = schcp.EventCancelledByHost, Because(schcp.ReasonHostCancelled, request.Message, "the host cancelled the booking")
	case b.Meeting != nil && request.Reason == schcp.ReasonMeetingIncomplete:
		why = Because(request.Reason, request.Message, "the organizer called the meeting off, since not every member is in it")
	}
	b.CancelledBy = by
	callOff(b, schcp.StatusCancelled, event, why, now)
	return nil
}

// Decline is the host's no to a booking that is not final. It may take back a yes.
func Decline(b *model.Booking, def *host.Definition, message string, now time.Time) error {
	if err := Live(b); err != nil {
		return err
	}
	if b.Status == schcp.StatusConfirmed {
		return WrongState("the booking is confirmed, and nothing on it waits for an answer").
			WithRemedy(schcp.RemedyFixRequest, "cancel it instead")
	}
	b.Answer = &schcp.HostAnswer{By: Answerer(def), Decision: schcp.DecisionDeclined, Message: message, At: now}
	callOff(b, schcp.StatusDeclined, schcp.EventDeclined, Because(schcp.ReasonHostDeclined, message, def.Name+" said no"), now)
	return nil
}

// Lapse ends a booking whose wait has run out, naming the first deadline that it missed.
func Lapse(b *model.Booking, now time.Time) {
	missed := model.Earliest(b.ExpiresAt(), b.ReleaseAt())
	if !b.Status.Live() || !model.Passed(missed, now) {
		return
	}
	var why *schcp.Refusal
	switch {
	case missed.Equal(b.AnswerBy) && b.Answer != nil:
		why = Because(schcp.ReasonHostTimeout, b.Answer.Message, "the host offered other terms, and they were not accepted in time")
	case missed.Equal(b.AnswerBy):
		why = Because(schcp.ReasonHostTimeout, "", "the host did not answer in time")
	case missed.Equal(b.CommitBy()):
		why = Because(schcp.ReasonMeetingIncomplete, "", "not every member of the meeting said yes in time")
	case missed.Equal(b.ParticipantsBy):
		why = Because(schcp.ReasonParticipantsTimeout, "", "a required participant did not answer in time")
	case missed.Equal(b.PayBy()):
		why = Because(model.ReasonPaymentExpired, "", "the booking was not paid for in time")
	default:
		why = Because(schcp.ReasonNotReconfirmed, "", "the booking was not reconfirmed in time")
	}
	callOff(b, schcp.StatusExpired, schcp.EventExpired, why, now)
	b.Closed = missed
}

// End gives an open booking its real end, and frees the rest of the time set aside.
func End(b *model.Booking, now time.Time) error {
	switch {
	case !b.OpenEnd:
		return WrongState("the booking has an end already")
	case b.Status != schcp.StatusConfirmed:
		return WrongState("the booking is %s", b.Status)
	case now.Before(b.Start):
		return WrongState("the booking has not begun, and cannot be ended in advance")
	}
	b.OpenEnd, b.End = false, now
	if now.Equal(b.Start) {
		b.End = now.Add(time.Second)
	}
	// One that overran takes no more than it was given: the time after may be someone else's.
	for i, use := range b.Uses {
		spare := max(0, use.Slot.End-timeline.Of(b.End))
		b.Uses[i].Slot.End -= spare
		b.Uses[i].Span.End -= spare
	}
	finish(b, schcp.StatusCompleted, schcp.EventEnded, now)
	return nil
}

// Attend records whether the guest came. The host may correct itself, but a
// no-show's time stays free, since it may have been given to someone else.
func Attend(b *model.Booking, came bool, now time.Time) error {
	status, event := schcp.StatusCompleted, schcp.EventCompleted
	if !came {
		status, event = schcp.StatusNoShow, schcp.EventNoShow
	}
	switch {
	case b.Status == status:
		return nil
	case !b.Closed.IsZero() || !b.ExpiresAt().IsZero():
		return WrongState("the booking is %s, so there is no attendance to mark", b.Status)
	case now.Before(b.Start):
		return WrongState("the booking has not begun")
	case came && b.OpenEnd && b.Status == schcp.StatusConfirmed && now.Before(b.End):
		return End(b, now)
	case !came:
		b.Released = true
	}
	finish(b, status, event, now)
	return nil
}
