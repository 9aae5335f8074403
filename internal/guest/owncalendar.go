package guest

import (
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// takesElsewhere returns the time that an errand is about to take away from the person's own calendar, or nil.
func (e *Errand) takesElsewhere(calendar string) *schcp.Slot {
	switch {
	case e.Stage == StagePlanning:
		atHome := slices.ContainsFunc(e.Meeting.Seats, func(seat agent.Seat) bool { return seat.URL == calendar })
		if !atHome && e.Meeting.Proposed != nil {
			return &e.Meeting.Proposed.Slot
		}
	case e.Stage == StageSending && e.Host != calendar && e.Kind == KindParticipate && e.Answer.Accept:
		return &e.Offer.Terms.Slot
	case e.Stage == StageSending && e.Host != calendar && (e.Kind == KindBook || e.Kind == KindChange || e.Kind == KindWaitlist):
		return &e.Offer.Terms.Slot
	}
	return nil
}

// clearWithCalendar reports whether an errand may be sent without asking. Under limits that
// takes the word of the person's calendar, where a rule may have said yes to something
// that this computer has not read. Once it has been sent, it is only sent again.
func (s *Session) clearWithCalendar(ctx context.Context, e *Errand) bool {
	slot := e.takesElsewhere(s.Profile.Calendar)
	if slot == nil || e.Request != nil || e.Cleared {
		return true
	}
	taken, err := s.Person.TakenOnCalendar(ctx)
	end := person.Entry{Slot: *slot}.End()
	e.Cleared = err == nil && !slices.ContainsFunc(taken, func(span deskapi.Taken) bool { return span.Start.Before(end) && slot.Start.Before(span.End) })
	return e.Cleared
}
