package guest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file is a meeting link from the side of someone who has answered it.

// AwaitMeeting implements person.OwnAgent. Answering a link again replaces its errand.
func (g *Guest) AwaitMeeting(ctx context.Context, awaited person.AwaitedMeeting) error {
	s := g.Begin(ctx)
	e := s.newErrand(KindAwaited, StageAwaiting, awaited.Link)
	e.ID = fmt.Sprintf("%s_%.5x", KindAwaited, sha256.Sum256([]byte(awaited.Link)))
	return s.withErrand(ctx, e, func(e *Errand) error {
		e.Stage, e.Awaited, e.Until = StageAwaiting, &awaited, agent.EndOf(awaited.Meeting.Slot)
		return s.save(ctx, e)
	})
}

var awaitedEvents = map[deskapi.LinkOutcome]person.Event{
	deskapi.LinkLeftOut: person.EventLinkLeftOut, deskapi.LinkCalledOff: person.EventLinkCalledOff, deskapi.LinkLapsed: person.EventLinkLapsed,
}

// await reads the link that the person has answered, which is how they learn that no invitation will come.
func (s *Session) await(ctx context.Context, e *Errand) error {
	awaited := e.Awaited
	was, now := awaited.Meeting, awaited.Meeting
	status, err := s.Person.LinkStatus(ctx, awaited.Link)
	switch {
	case agent.IsNotFound(err):
		now.Outcome = deskapi.LinkLeftOut
	case err == nil && status.Meeting != nil:
		now.Slot, now.Outcome, now.Message = status.Meeting.Slot, status.Meeting.Outcome, typing.Clip(status.Meeting.Message, schcp.MaxText)
	default:
		e.noteUnread(err)
	}
	passed := !s.Person.Sure().Before(now.Slot.Start) && !s.Person.Sure().Before(awaited.Start)
	if passed && (now.Outcome == "" || err != nil) {
		now.Outcome = deskapi.LinkLapsed
	}

	news := person.News{Meeting: e.ID, Who: awaited.From, Title: now.Title, Slot: now.Slot, Other: was.Slot, Words: now.Message}
	next := StageDropped
	switch {
	case now.Outcome == deskapi.LinkInvited:
		next = StageDone
	case status.Declined:
	case now.Outcome != "":
		news.Event = cmp.Or(awaitedEvents[now.Outcome], person.EventLinkCalledOff)
	case now.Slot.Equal(was.Slot):
		return nil
	default:
		next, news.Event = StageAwaiting, person.EventLinkMoved
	}
	if news.Event != "" {
		// Told twice, it is still one piece of news.
		if err := s.Person.Tell(ctx, s.Person.Read(), news, now.Slot.Start.UTC().String()); err != nil {
			return err
		}
	}
	e.Stage, awaited.Meeting, e.Until = next, now, agent.EndOf(now.Slot)
	return s.save(ctx, e)
}
