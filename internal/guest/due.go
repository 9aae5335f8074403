package guest

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/person"
)

// This file is the one rule for when a host or a meeting is next read. A zero time is never.

const (
	// What waits for someone is looked at every quickRound; what stands, every slowRound.
	quickRound = 15 * time.Second
	slowRound  = 5 * time.Minute
	// rareRound is for what stands at hosts that send events, in case one was lost.
	rareRound = 6 * time.Hour
)

// retryAfter is the pause for what has waited since a time. It grows with the wait.
func (s *Session) retryAfter(since time.Time, least, most time.Duration) time.Duration {
	return min(max(s.Now.Sub(since)/10, least), most)
}

// dueAfter is when to read again, given the events that have come. A reading that is dated in the future does not count.
func (s *Session) dueAfter(last watch, events int, pause time.Duration) time.Time {
	switch {
	case last.Read.IsZero() || last.Events != events || last.Read.Sub(s.Now) > quickRound:
		return s.Now
	case pause == 0:
		return time.Time{}
	}
	return last.Read.Add(pause)
}

func (s *Session) isDue(due time.Time) bool { return !due.IsZero() && !due.After(s.Now) }

// hostDue has each host read once, which is how a restored person finds their bookings,
// and from then on those at which they are expected.
func (s *Session) hostDue(w watching, host Ref, entries []person.Entry) time.Time {
	last, events := w.last[watchID(host)], w.events[watchID(host)]
	// A host tells a booking's own agent of a change, and not those who have joined it.
	joined := slices.ContainsFunc(entries, func(e person.Entry) bool { return e.Joined && e.Host == host.URL && s.expects(e) })
	expected := slices.Contains(s.expectedAt(entries), host)
	switch {
	case expected && (events == 0 || joined || last.Failure != nil || s.isDue(last.Remind)):
		return s.dueAfter(last, events, slowRound)
	case expected:
		return model.Earliest(s.dueAfter(last, events, rareRound), last.Remind)
	case last.Failure != nil && last.Failure.NoAnswer:
		return s.dueAfter(last, events, max(last.Read.Sub(last.Failing)/10, slowRound))
	}
	return s.dueAfter(last, events, 0)
}

// eventsOf counts the events of a meeting's calendars. It reports too whether
// each of them sends events, and answered when it was last asked.
func (w watching) eventsOf(m *agent.Meeting) (events int, allSend bool) {
	allSend = true
	for _, seat := range m.Seats {
		events += w.events[seat.URL]
		allSend = allSend && w.events[seat.URL] > 0 && seat.Problem == ""
	}
	return events, allSend && m.Invitation.WebhookURL != ""
}

// finalDue is for a meeting that is final. Calendars do not talk to each other,
// so only reading them tells the rest when a member has backed out.
func (s *Session) finalDue(w watching, e *Errand) time.Time {
	const soon = 48 * time.Hour
	events, allSend := w.eventsOf(e.Meeting)
	switch {
	case allSend:
		return s.dueAfter(w.last[e.ID], events, rareRound)
	case e.Until.Sub(s.Now) > soon:
		return s.dueAfter(w.last[e.ID], events, time.Minute)
	}
	return s.dueAfter(w.last[e.ID], events, quickRound)
}

// planningDue is for a meeting that waits for someone, and has just been read.
func (s *Session) planningDue(w watching, e *Errand) time.Time {
	if _, allSend := w.eventsOf(e.Meeting); allSend && e.Meeting.Stage == agent.StageAnswers {
		return s.Now.Add(slowRound)
	}
	// A draft may wait for a day, and its request wakes it.
	if e.Meeting.Draft() != nil && !s.Now.Before(e.Meeting.Draft().ApproveBy) {
		return s.Now.Add(slowRound)
	}
	return s.Now.Add(quickRound)
}

// errandDue is for any other errand, which has just been advanced. A request wakes its errand as it is answered or lapses.
func (s *Session) errandDue(e *Errand) time.Time {
	switch {
	case e.Stage == StageHeld && e.Failure == nil:
		return e.Offer.Expires()
	case e.Unheld() && e.Failure == nil:
		return time.Time{}
	case e.Stage == StageAsking && e.Failure == nil && e.Request != nil:
		return e.Request.Holding.Until
	}
	return s.Now.Add(s.retryAfter(e.Began, quickRound, slowRound))
}
