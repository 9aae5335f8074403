package guest

import (
	"context"
	"strconv"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file tells the person what came of errands that they did not watch.

// failureEvents has the event for each kind of errand that came to nothing after a yes.
var failureEvents = map[Kind]person.Event{
	KindBook: person.EventNotBooked, KindWaitlist: person.EventNotBooked, KindChange: person.EventNotChanged,
	KindCancel: person.EventNotCancelled, KindReconfirm: person.EventNotReconfirmed, KindParticipate: person.EventNotBooked,
}

// unaskedEvents has that for each kind that went through under limits.
var unaskedEvents = map[Kind]person.Event{
	KindBook: person.EventBookedUnasked, KindWaitlist: person.EventBookedUnasked,
	KindChange: person.EventChangedUnasked, KindCancel: person.EventCancelledUnasked,
}

// endEvent is empty if the errand has not ended, or if the person knows how it did.
func (e *Errand) endEvent() person.Event {
	saidYes := e.Approved() || e.Mandate != "" || e.Restored
	switch {
	case e.Stage == StageDone && e.Request == nil && !e.Unreported:
		return unaskedEvents[e.Kind]
	case e.Stage != StageLapsed && e.Stage != StageFailed:
		return ""
	case e.Restored && e.USP != nil:
		return person.EventSentBeforeRestore
	case saidYes && e.Failure != nil && e.Failure.GaveUp:
		return person.EventOutcomeUnknown
	// That the host took its proposal back, or that it lapsed, is news by itself.
	case e.Stage == StageLapsed && e.acceptsProposal():
		return ""
	case saidYes:
		return failureEvents[e.Kind]
	case e.Kind == KindWaitlist && e.HasOffer():
		return person.EventOfferLapsed
	case e.Kind == KindWaitlist:
		return person.EventWaitlistEnded
	// A reconfirmation is asked for again, and the terminal says what became of its own.
	case !e.AnswerBy.IsZero() && e.HasOffer() && e.Kind != KindReconfirm && !e.Unreported:
		return person.EventRequestLapsed
	}
	return ""
}

// tellOfEnd is part of saving an errand, so that no crash comes between the end and the news of it.
func (s *Session) tellOfEnd(ctx context.Context, in document.Scope, e *Errand) error {
	if e.Meeting != nil {
		return s.tellOfMeeting(ctx, in, e.Meeting)
	}
	if e.Gathering != nil {
		return s.tellOfGathering(ctx, in, e)
	}
	event := e.endEvent()
	if event == "" {
		return nil
	}
	news := person.News{Event: event, Host: e.Host, BookingID: e.BookingID, Title: e.Title(), Slot: e.Slot()}
	if e.HasOffer() {
		news.Who = s.Profile.HostName(e.Offer.Terms.Host)
	}
	if e.Failure != nil && e.Failure.Refusal != nil {
		news.Words = strings.TrimSpace(e.Failure.Refusal.Detail + "\n" + e.Failure.Refusal.Message)
	}
	if event == person.EventRequestLapsed {
		return s.Person.Tell(ctx, in, news, e.Request.ID)
	}
	return s.Person.Tell(ctx, in, news, e.ID)
}

func (e *Errand) acceptsProposal() bool {
	return e.Kind == KindChange && e.Offer.Terms.Change.By == schcp.SideHost
}

// tellOfMeeting tells of a failure that no calendar's receipt shows.
func (s *Session) tellOfMeeting(ctx context.Context, in document.Scope, m *agent.Meeting) error {
	failure, terms := m.Verdict.Failure, Terms(m)
	if failure != nil && failure.Cause == agent.CauseNotApproved {
		return s.Person.Tell(ctx, in, person.News{Event: person.EventRequestLapsed, Meeting: m.ID, Title: terms.Title, Slot: terms.Slot}, strconv.Itoa(m.Signed))
	}
	if failure == nil || m.Signed == 0 || failure.Cause != agent.CauseRefused && failure.Cause != agent.CauseUnreachable {
		return nil
	}
	news := person.News{
		Event: person.EventMeetingRefused, Meeting: m.ID, Title: terms.Title, Slot: terms.Slot, Who: schcp.Quoted(strings.Join(failure.Members, ", ")),
	}
	if failure.Refusal != nil {
		news.Words = failure.Refusal.Detail
	}
	return s.Person.Tell(ctx, in, news, failure.Text)
}

// Title says what an errand at one host is about, as an agenda would.
func (e *Errand) Title() string {
	if !e.HasOffer() && e.Wish != nil {
		return e.Wish.What
	}
	return person.Title(e.Offer.Terms.Service.Name, e.Intake.For, e.Offer.Terms.Host.Name)
}

// Slot is the errand's time or, on a waitlist, the range that it waits for.
func (e *Errand) Slot() schcp.Slot {
	if !e.HasOffer() && e.Wish != nil {
		return schcp.Slot{Start: e.Wish.Asked.From, End: e.Wish.Asked.To}
	}
	return e.Offer.Terms.Slot
}
