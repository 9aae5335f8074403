package assistant

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/me/choice"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

type arrangeArguments struct {
	People   []string `json:"people" jsonschema:"Everyone but the user, by name. Someone without a calendar, such as a child, is named but not asked."`
	Title    string   `json:"title,omitzero" jsonschema:"What it is, like Coffee. Everyone sees this."`
	Start    string   `json:"start,omitzero" jsonschema:"On the user's clock, like 2027-03-05 14:00. Leave out to list the times that suit everyone."`
	Duration string   `json:"duration,omitzero" jsonschema:"Like 45m or 2h. Default: 1h."`
	Place    string   `json:"place,omitzero" jsonschema:"Where, as the user says it. Not needed for a call, or with business."`
	RangeArguments
	Daily           Daily    `json:"daily,omitzero" jsonschema:"When listing times: only these hours of each day."`
	InPerson        []string `json:"in_person,omitzero" jsonschema:"People who must say yes themselves, not by a rule that they set up. It is not about where they meet."`
	Service         string   `json:"service,omitzero" jsonschema:"Set to call for a phone or video call. Otherwise leave out."`
	Business        string   `json:"business,omitzero" jsonschema:"The web address of a business that takes_meetings, to book a table or room as part of it."`
	BusinessService string   `json:"business_service,omitzero" jsonschema:"What to book at that business."`
	EvenIfBusy      bool     `json:"even_if_busy,omitzero" jsonschema:"Allow a time when the user is busy. Only if they said so."`
}

type meetingTimes struct {
	clock
	Status   string   `json:"status"`
	Checked  []string `json:"calendars_checked"`
	NotAsked []string `json:"no_calendar_to_check,omitempty"`
	*freeTimes
}

func (s *session) arrangeMeeting(ctx context.Context, in arrangeArguments) (result, error) {
	if err := s.mandated(ctx); err != nil {
		return nil, err
	}
	p, err := s.gather(ctx, in)
	if err != nil {
		return nil, err
	}
	if in.Start == "" {
		return s.commonTimes(ctx, p, in)
	}
	if in.Day != "" {
		if _, err := when.ParseHours(in.Start, ""); err == nil {
			in.Start = in.Day + " " + in.Start
		}
	}
	start, err := when.Start(in.Start, s.now, s.zone)
	switch {
	case err != nil:
		return nil, refuse("Nothing was done: "+err.Error()+".", "Give start a day and a time. To list times on a day, give day and no start.")
	case start.Before(s.now):
		return nil, passed(start)
	}
	invitation := agent.Invitation{
		ID: "meeting_" + strings.ToLower(rand.Text()[:10]), Title: cmp.Or(in.Title, "Meeting"), Slot: schcp.Slot{Start: start, End: choice.End(start, p.length)},
		Place: choice.Place(schcp.Place{Name: in.Place}), Members: p.members, Organizer: s.person.Guest, Attendees: p.attendees,
	}
	if _, err := detailsOf(invitation.Title, p.attendees); err != nil {
		return nil, err
	}
	if p.alone() {
		return s.keepOwnTime(ctx, p, invitation, in)
	}
	s.meetingTurn.Lock()
	defer s.meetingTurn.Unlock()
	if earlier, err := s.sameMeeting(ctx, invitation); err != nil || earlier != nil {
		return earlier, err
	}
	doubt, err := s.checkFree(ctx, invitation.Slot, in.EvenIfBusy)
	if err != nil {
		return nil, err
	}
	m, err := s.planner().Arrange(ctx, invitation)
	if err != nil {
		return nil, meetingRefused("Nothing is held and nobody was asked.", err)
	}
	out, err := s.reportMeeting(ctx, m.ID)
	if err == nil {
		out.Warning = sentences(out.Warning, doubt)
	}
	return out, err
}

// checkFree refuses a time at which the person is busy, before any calendar hears of it.
func (s *session) checkFree(ctx context.Context, slot schcp.Slot, evenIfBusy bool, moving ...*agent.Booking) (doubt string, err error) {
	clash, doubt := s.clashWords(ctx, slot, moving...)
	if clash != "" && !evenIfBusy {
		return "", refuse("Nothing was done. "+clash, "Tell the user. arrange_meeting without start lists times that suit everyone. If they want this time anyway, set even_if_busy.")
	}
	return doubt, nil
}

// sameMeeting reports on a meeting of the same calendars at the same time, if there is one.
func (s *session) sameMeeting(ctx context.Context, invitation agent.Invitation) (*meetingReport, error) {
	meetings, err := s.allMeetings()
	for _, m := range meetings {
		terms := revisionOf(m)
		if m.Verdict.State == agent.StateOff || !terms.Slot.Start.Equal(invitation.Slot.Start) || len(m.Seats) != len(invitation.Members) ||
			slices.ContainsFunc(invitation.Members, func(member agent.Member) bool {
				return !slices.ContainsFunc(m.Seats, func(seat agent.Seat) bool { return seat.URL == member.URL })
			}) {
			continue
		}
		out, err := s.reportMeeting(ctx, m.ID)
		if err != nil {
			return nil, err
		}
		if out.Status != statusOff {
			out.Summary = "This meeting exists already, as shown here, so nothing new was arranged or changed. " + out.Summary
			return out, nil
		}
	}
	return nil, err
}

// meetingRefused words the planner's error.
func meetingRefused(outcome string, err error) error {
	failure, failed := errors.AsType[*agent.Failure](err)
	switch {
	case failed && failure.Refusal != nil && failure.Refusal.Code == schcp.CodeSlotUnavailable:
		return refuse(sentences(outcome, failureWords(failure)), "Call arrange_meeting without start, to list the times that suit everyone, and let the user choose.")
	case failed && failure.Refusal != nil:
		return refuse(sentences(outcome, failureWords(failure)), explain(failure.Refusal).Next)
	case failed:
		return refuse(sentences(outcome, failureWords(failure)), "Tell the user.")
	}
	return err
}

func (s *session) commonTimes(ctx context.Context, p party, in arrangeArguments) (*meetingTimes, error) {
	if len(p.members) == 0 {
		return nil, refuse("Neither the user nor these people have a Pencil calendar, so there is nothing to search.", "Ask the user when, and call again with start: that gives a message to forward.")
	}
	period, err := in.period(in.Daily, s.now, s.zone)
	if err != nil {
		return nil, err
	}
	period, cut := bounded(period)
	var slots []schcp.FreeSlot
	var common []schcp.Slot
	if p.alone() {
		slots, err = p.hosts[0].Slots(ctx, schcp.AvailabilityRequest{Service: p.members[0].Service, From: period.From, To: period.To, Duration: schcp.Duration(p.length)})
	} else {
		common, err = s.planner().CommonTimes(ctx, agent.Search{Members: p.members, From: period.From, To: period.To, Duration: p.length})
	}
	none, noCommonTime := errors.AsType[*agent.NoCommonTime](err)
	if err != nil && !noCommonTime {
		failed := explain(err)
		if calendar, _, named := strings.Cut(err.Error(), "'s calendar: "); named {
			failed.What = clip(calendar) + "'s calendar: " + failed.What
		}
		return nil, failed
	}
	for _, slot := range common {
		slots = append(slots, schcp.FreeSlot{Slot: slot})
	}
	out := &meetingTimes{Status: "nothing_arranged_yet", NotAsked: p.attendees, freeTimes: s.sift(ctx, slots, period, in.EvenIfBusy)}
	for i, member := range p.members {
		out.Checked = append(out.Checked, cmp.Or(member.Name, p.hosts[i].Host.Name))
	}
	out.More = sentences(out.More, cut)
	out.Next = "Nobody has been asked. Let the user choose, unless they already have. Then call arrange_meeting again with the same people, the slot's start, a title and a place."
	if len(out.Slots) == 0 {
		out.Next = "No time suits everyone in that range. Tell the user, and try other days, or a shorter duration."
	}
	if noCommonTime {
		out.Warning = capital(none.Error()) + "."
	}
	return out, nil
}

// keepOwnTime is a meeting with people who have no calendar: a booking on the
// person's own, if they have one, and an invitation for them to send.
func (s *session) keepOwnTime(ctx context.Context, p party, invitation agent.Invitation, in arrangeArguments) (*report, error) {
	slot := invitation.Slot
	if len(p.members) == 0 {
		length, err := choice.Duration(withUnit(in.Duration))
		slot.End = slot.Start.Add(cmp.Or(length, time.Hour))
		out := &report{Place: in.Place, Next: "Tell the user, and give them what is in not_agreed."}
		out.Status, out.What, out.When = "nothing_booked", invitation.Title, slot.Words(s.zone.String())
		out.Summary = "Neither the user nor these people have a Pencil calendar, so nothing is booked anywhere."
		out.Forward = s.forwardTo(p.attendees, occasion{id: fmt.Sprint(out.What, out.When), title: out.What, where: in.Place, slot: slot})
		return out, err
	}
	host := p.hosts[0]
	details, err := detailsOf(invitation.Title, p.attendees)
	if err != nil {
		return nil, err
	}
	defer s.hostTurns.take(host.URL)()
	e, out, err := s.hold(ctx, host, schcp.HoldRequest{Service: p.members[0].Service, Start: slot.Start, End: slot.End, Place: invitation.Place}, 1)
	if err != nil || out != nil {
		return out, err
	}
	clash, doubt := s.clashWords(ctx, e.Offer.Terms.Slot)
	e.Differences = unlessEmpty(nil, clash, doubt)
	if out, err = s.confirm(ctx, e, details); err != nil {
		return nil, err
	}
	out.Summary = fmt.Sprintf("No contact with a calendar is called %s, so nobody is asked: this only keeps the time on the user's own calendar. %s", strings.Join(p.attendees, " or "), out.Summary)
	if out.Forward == nil && e.open() {
		out.Next += " Its result then has a message and an invitation file for the user to forward."
	}
	return out, nil
}

func capital(text string) string {
	if text != "" && 'a' <= text[0] && text[0] <= 'z' {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}
