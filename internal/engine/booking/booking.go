package booking

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// New starts a booking that nobody has answered yet. The caller adds whatever
// else it waits for, and then calls Open.
func New(who model.Requester, deal model.Deal, details model.Details, policies host.Policies, now time.Time) *model.Booking {
	b := &model.Booking{
		ID: model.NewID("bkg", now), Requester: who, Details: details,
		Status: schcp.StatusPendingHost, Created: now,
	}
	SetDeal(b, deal, policies, now)
	AwaitHost(b, policies, now)
	return b
}

// SetDeal puts a booking on a deal, and sets the deadlines that follow from its start.
func SetDeal(b *model.Booking, deal model.Deal, policies host.Policies, now time.Time) {
	b.Deal = deal
	awaitReconfirmation(b, now)
	AwaitReminder(b, policies, now)
}

// AwaitReminder sets the next of a booking's reminders, if any is left. It does so
// whatever the guest gave, since mail is only one of the ways to remind them.
func AwaitReminder(b *model.Booking, policies host.Policies, now time.Time) {
	b.RemindAt = time.Time{}
	for _, ahead := range policies.Reminders {
		if at := b.Start.Add(-ahead); at.After(now) {
			b.RemindAt = at
			return
		}
	}
}

// AwaitHost gives the host its time to answer, which never runs past the start.
func AwaitHost(b *model.Booking, policies host.Policies, now time.Time) {
	b.Answer, b.AnswerBy = nil, model.Earliest(now.Add(policies.ApprovalTimeout), b.Start)
}

// Accept records the host's yes. Open or UpdateStatus then works out the status.
func Accept(b *model.Booking, answer *schcp.HostAnswer) {
	b.Answer, b.AnswerBy = answer, time.Time{}
}

// Yes makes a host's yes.
func Yes(by schcp.AnsweredBy, now time.Time) *schcp.HostAnswer {
	return &schcp.HostAnswer{By: by, Decision: schcp.DecisionAccepted, At: now}
}

// Answerer is who answers for a host in person.
func Answerer(def *host.Definition) schcp.AnsweredBy {
	if def.Kind == host.Person {
		return schcp.ByPerson
	}
	return schcp.ByHost
}

// CheckInTime refuses a booking that would wait for an answer that it is too late to give.
func CheckInTime(b *model.Booking, now time.Time) error {
	if model.Passed(b.ExpiresAt(), now) {
		return schcp.Refuse(schcp.CodeSlotUnavailable, schcp.ReasonTooSoon, "the start has come, so there is no time left for an answer").
			WithRemedy(schcp.RemedySearchAgain, "choose a later time")
	}
	return nil
}

// Open gives a new booking its first status.
func Open(b *model.Booking, now time.Time) error {
	if err := CheckInTime(b, now); err != nil {
		return err
	}
	b.Status = status(b)
	if b.Status == schcp.StatusConfirmed {
		b.Note(schcp.EventConfirmed, now)
	} else {
		b.Note(schcp.EventRequested, now)
	}
	return nil
}

// UpdateStatus gives a live booking the status that follows from what it still waits for.
func UpdateStatus(b *model.Booking, now time.Time) {
	was := b.Status
	b.Status = status(b)
	switch {
	case b.Status == was:
	case b.Status == schcp.StatusConfirmed:
		b.Note(schcp.EventConfirmed, now)
	case was == schcp.StatusPendingHost:
		b.Note(schcp.EventAccepted, now)
	}
}

func status(b *model.Booking) schcp.Status {
	switch {
	case !b.AnswerBy.IsZero():
		return schcp.StatusPendingHost
	case !b.ExpiresAt().IsZero():
		return schcp.StatusTentative
	}
	return schcp.StatusConfirmed
}

// CheckLive refuses a booking that has been called off or is over.
func CheckLive(b *model.Booking) error {
	if !b.Status.Live() {
		return WrongState("the booking is %s", b.Status)
	}
	return nil
}

// Remind sends the events that a booking's own clock calls for.
func Remind(b *model.Booking, policies host.Policies, now time.Time) {
	requestReconfirmation(b, now)
	if model.Passed(b.RemindAt, now) {
		AwaitReminder(b, policies, now)
		if b.Status == schcp.StatusConfirmed && !b.LeftBehind && now.Before(b.Start) {
			b.Announce(model.EventReminder)
		}
	}
}
