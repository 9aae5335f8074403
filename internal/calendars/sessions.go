package calendars

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
)

// sessionDays is how far ahead a feed has a timetable's sessions.
const sessionDays = 60

// sessionEvents lists the timetabled sessions that take a resource, or all if its id is empty, whether
// or not anyone has booked them. The list holds until the time returned, or for good if that is zero.
func (s *Service) sessionEvents(ctx context.Context, h *engine.Host, resourceID string, now time.Time) (events []ical.Event, until time.Time, err error) {
	if !slices.ContainsFunc(h.Services, func(service *host.Service) bool { return len(service.Timetable) > 0 }) {
		return nil, until, nil
	}
	today := now.Truncate(day)
	sessions, err := s.engine.Desk(h).Sessions(ctx, today.Add(-day), today.Add(sessionDays*day))
	if err != nil {
		return nil, until, fmt.Errorf("list the sessions: %w", err)
	}
	for _, session := range sessions {
		if len(session.Service.Timetable) > 0 && session.Gone == 0 && (resourceID == "" || slices.Contains(session.Resources(), resourceID)) {
			events = append(events, sessionEvent(h.Definition, session, today))
		}
	}
	return events, today.Add(day), nil
}

func sessionEvent(def *host.Definition, session availability.Session, written time.Time) ical.Event {
	event := ical.Event{
		UID:     ical.UID(def.URL, fmt.Sprintf("session-%s-%d", session.Service.ID, session.Slot.Start.Time().Unix())),
		Changed: written, Start: session.Slot.Start.Time(), End: session.Slot.End.Time(), Status: ical.Confirmed,
		Summary: join(" with ", session.Service.Name, def.StaffAmong(session.Resources())),
	}
	if session.Stopped != "" {
		event.Status, event.Description = ical.Tentative, "This class cannot be booked at present. The desk says why."
	}
	return event
}
