package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// HoldGathered holds the time once everyone has answered, and asks the person to approve the
// meeting. It is called when they come to do that, since a hold lasts only minutes.
func (s *Session) HoldGathered(ctx context.Context, e *Errand) (Meeting, error) {
	if err := s.MayHold(); err != nil {
		return Meeting{}, err
	}
	unlock, err := s.lock(lockPlanning, "")
	if err != nil {
		return Meeting{}, err
	}
	defer unlock()
	var refused error
	err = s.decide(ctx, e, func(g *Gathering) error {
		if !g.Ready() {
			return ErrNotAllAnswered
		}
		// The id is kept first, so that a crash leaves no meeting that the gathering does not know.
		g.MeetingID, g.Obstacle = newID(KindMeeting), ""
		if err := s.save(ctx, e); err != nil {
			return err
		}
		if refused = s.holdFor(ctx, g); refused != nil {
			g.MeetingID, g.Obstacle = "", obstacleWords(refused)
		}
		return nil
	})
	if errors.Is(err, ErrTimeHeld) {
		err = nil
	}
	if err := cmp.Or(err, refused); err != nil {
		return Meeting{}, err
	}
	return s.Meeting(ctx, e.Gathering.MeetingID)
}

func (s *Session) holdFor(ctx context.Context, g *Gathering) (err error) {
	invitation := g.Invitation
	if !invitation.Slot.Start.After(s.Now) {
		return &PassedError{invitation.Slot.Start}
	}
	if busy := s.ConflictWith(ctx, invitation.Slot).Busy; busy != nil && !g.EvenIfBusy {
		return &BusyError{*busy}
	}
	if invitation.Members, err = s.membersFor(ctx, g); err != nil {
		return err
	}
	invitation.ID, invitation.WebhookURL = g.MeetingID, s.webhookFor(ctx, urlsOf(invitation.Members)...)
	_, err = s.planner(ctx).Arrange(ctx, invitation)
	return err
}

func obstacleWords(err error) string {
	if failure, failed := errors.AsType[*agent.Failure](err); failed && failure.Refusal != nil && failure.Refusal.Code == schcp.CodeSlotUnavailable {
		err = &NotFreeError{strings.Join(failure.Members, " and ")}
	}
	return typing.Clip(person.ErrorWords(err), schcp.MaxText)
}

// membersFor adds the invitees who have joined to the members that a gathering began with.
func (s *Session) membersFor(ctx context.Context, g *Gathering) ([]agent.Member, error) {
	profile, err := s.Person.Profile(ctx)
	if err != nil {
		return nil, err
	}
	members := slices.Clone(g.Invitation.Members)
	for _, i := range g.Invitees {
		contact := contactOf(profile, i.Reply.Principal)
		if !i.Joined() || slices.ContainsFunc(members, func(m agent.Member) bool { return m.Principal == contact.Principal }) {
			continue
		}
		host, err := s.Look(ctx, contact.Calendar)
		if err == nil {
			err = s.Use(ctx, host)
		}
		if err != nil {
			return nil, fmt.Errorf("the calendar of %s: %w", contact.Name, err)
		}
		members = append(members, agent.Member{URL: host.URL, Service: serviceLike(host, g.Invitation), Name: contact.Name, Principal: contact.Principal})
	}
	guests := len(g.Invitation.Attendees)
	for _, member := range members {
		if member.Principal != "" {
			guests++
		}
	}
	for n := range members {
		members[n].PartySize = min(members[n].PartySize, guests)
	}
	return members, nil
}

// serviceLike is the service that the meeting is on the person's own calendar or, if
// this calendar lacks that, one that also takes a place, or also takes none.
func serviceLike(host *Host, invitation agent.Invitation) string {
	own := invitation.Members[0].Service
	fits := func(service schcp.Service) bool { return TakesPlace(service) == (invitation.Place != nil) }
	if service, offered := host.Service(own); offered && fits(service) {
		return own
	}
	if n := slices.IndexFunc(host.Services, fits); n >= 0 {
		return host.Services[n].ID
	}
	return own
}

// NearestTimes gives, for each of a few days, the time that is nearest to a gathering's hour and that suits the person and every calendar.
func (s *Session) NearestTimes(ctx context.Context, g *Gathering) ([]schcp.FreeSlot, error) {
	const few = 4
	members, err := s.membersFor(ctx, g)
	if err != nil {
		return nil, err
	}
	slot := g.Invitation.Slot
	search := agent.Search{Members: members, From: slices.MaxFunc([]time.Time{s.Now, slot.Start.Add(-12 * time.Hour)}, time.Time.Compare), To: slot.Start.AddDate(0, 0, 7)}
	if !slot.End.IsZero() {
		search.Duration = slot.End.Sub(slot.Start)
	}
	times, err := s.CommonTimes(ctx, search)
	times = s.BusyDuring(ctx, times).Free(times)

	zone := s.Profile.Zone()
	day := func(free schcp.FreeSlot) string { return free.Start.In(zone).Format(time.DateOnly) }
	offHour := func(free schcp.FreeSlot) time.Duration {
		apart := free.Start.Sub(slot.Start)
		return (apart - apart.Round(24*time.Hour)).Abs()
	}
	slices.SortStableFunc(times, func(a, b schcp.FreeSlot) int {
		return cmp.Or(cmp.Compare(day(a), day(b)), cmp.Compare(offHour(a), offHour(b)))
	})
	times = slices.CompactFunc(times, func(a, b schcp.FreeSlot) bool { return day(a) == day(b) })
	return times[:min(len(times), few)], err
}
