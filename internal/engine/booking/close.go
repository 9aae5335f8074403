package booking

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// finish gives a booking its final status, and drops the changes that were open on it.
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
func callOff(b *model.Booking, status schcp.Status, event model.EventType, why model.Refusal, now time.Time) {
	if p := b.Proposal; p != nil && p.AwaitingHost {
		b.DeclinedChange = p.Declined(why)
	}
	b.Closed, b.Refusal = now, &why
	finish(b, status, event, now)
}

// Cancel calls a booking off. It costs nothing, and one that is already off stays as it is.
func Cancel(b *model.Booking, by schcp.Side, request schcp.CancelRequest, now time.Time) error {
	if !b.Closed.IsZero() {
		return nil
	}
	if err := CheckLive(b); err != nil {
		return err
	}
	event, why := schcp.EventCancelled, model.WhyGuestCancelled
	switch {
	case by == schcp.SideHost:
		event, why = schcp.EventCancelledByHost, model.WhyHostCancelled
	case b.Meeting != nil && request.Reason == schcp.ReasonMeetingIncomplete:
		why = model.WhyOrganizerCancelled
	}
	b.CancelledBy = by
	callOff(b, schcp.StatusCancelled, event, model.NewRefusal(why, request.Message), now)
	return nil
}

// Decline is the host's no to a booking that is not final. It may take back a yes.
func Decline(b *model.Booking, def *host.Definition, message string, now time.Time) error {
	if err := CheckLive(b); err != nil {
		return err
	}
	if b.Status == schcp.StatusConfirmed {
		return WrongState("the booking is confirmed, and nothing on it waits for an answer").
			WithRemedy(schcp.RemedyFixRequest, "cancel it instead")
	}
	b.Answer = &schcp.HostAnswer{By: Answerer(def), Decision: schcp.DecisionDeclined, Message: message, At: now}
	callOff(b, schcp.StatusDeclined, schcp.EventDeclined, model.NewRefusal(model.WhyHostDeclined, message), now)
	return nil
}

// Lapse ends a booking whose wait has run out, naming the first deadline that it missed.
func Lapse(b *model.Booking, now time.Time) {
	missed := model.Earliest(b.ExpiresAt(), b.ReleaseAt())
	if !b.Status.Live() || !model.Passed(missed, now) {
		return
	}
	var why model.Refusal
	switch {
	case missed.Equal(b.AnswerBy) && b.Answer != nil:
		why = model.NewRefusal(model.WhyCounterTimeout, b.Answer.Message)
	case missed.Equal(b.AnswerBy):
		why = model.NewRefusal(model.WhyHostTimeout, "")
	case missed.Equal(b.CommitBy()):
		why = model.NewRefusal(model.WhyMembersTimeout, "")
	case missed.Equal(b.ParticipantsBy):
		why = model.NewRefusal(model.WhyParticipantsTimeout, "")
	case missed.Equal(b.PayBy()):
		why = model.NewRefusal(model.WhyPaymentTimeout, "")
	default:
		why = model.NewRefusal(model.WhyNotReconfirmed, "")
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
		b.Released, b.CheckedIn = true, time.Time{}
	}
	finish(b, status, event, now)
	return nil
}

// CheckIn records that the guest has arrived, which they may do before the start, or takes that back.
func CheckIn(b *model.Booking, arrived bool, by model.Actor, now time.Time) error {
	if !arrived {
		if !b.CheckedIn.IsZero() {
			b.NoteCheckIn(model.CheckIn{At: now, Undo: true, By: by})
		}
		b.CheckedIn = time.Time{}
		return nil
	}
	if err := MayCheckIn(b, now); err != nil {
		return err
	}
	if b.Status == schcp.StatusNoShow {
		if err := Attend(b, true, now); err != nil {
			return err
		}
	}
	if b.CheckedIn.IsZero() {
		b.CheckedIn = now
		b.NoteCheckIn(model.CheckIn{At: now, By: by})
	}
	return nil
}

// MayCheckIn says why a booking's guest cannot be checked in now, or returns nil.
func MayCheckIn(b *model.Booking, now time.Time) error {
	const earliest = 12 * time.Hour
	switch {
	case b.LeftBehind || b.Status != schcp.StatusConfirmed && b.Status != schcp.StatusCompleted && b.Status != schcp.StatusNoShow:
		return WrongState("only a confirmed booking can be checked in")
	case now.Before(b.Start.Add(-earliest)):
		return WrongState("checking in opens %s before the start", timeline.FormatDuration(earliest))
	}
	return nil
}

// CancelIfLeftBehind ends a booking whose session has changed without it, once no other time is on offer.
func CancelIfLeftBehind(b *model.Booking, now time.Time) {
	if b.LeftBehind && b.Proposal == nil && b.Status.Live() {
		b.CancelledBy = schcp.SideHost
		callOff(b, schcp.StatusCancelled, schcp.EventCancelledByHost, model.NewRefusal(model.WhySessionChanged, ""), now)
	}
}
