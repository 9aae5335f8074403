package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

type arrangeArguments struct {
	People    []string `json:"people" jsonschema:"Everyone but the user, by name."`
	ByLink    bool     `json:"invite_by_link,omitzero" jsonschema:"Always set this, unless the user wants no answer from people who have no Pencil. The user then gets a link to send to each of those."`
	Attendees []string `json:"attendees,omitzero" jsonschema:"Those who only come along, such as a child. They are named but not asked."`
	Title     string   `json:"title,omitzero" jsonschema:"What it is, like Coffee. Everyone sees this."`
	Start     string   `json:"start,omitzero" jsonschema:"The user's words: saturday 11am. For a loose wish (next week after work) it takes the first time that suits everyone. Leave out to list such times."`
	Duration  string   `json:"duration,omitzero" jsonschema:"Like 45m or 2h. Default: 1h."`
	Place     string   `json:"place,omitzero" jsonschema:"Where, as the user says it. Not needed for a call, or with business."`
	RangeArguments
	Daily           Daily    `json:"daily,omitzero" jsonschema:"When listing times: only these hours of each day."`
	InPerson        []string `json:"in_person,omitzero" jsonschema:"People who must say yes themselves, not by a rule that they set up. It is not about where they meet."`
	Service         string   `json:"service,omitzero" jsonschema:"Set to call for a phone or video call. Otherwise leave out."`
	Business        string   `json:"business,omitzero" jsonschema:"A business that takes_meetings, to book a table or room as part of it."`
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
	if err := s.MayHold(); err != nil {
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
	start, alsoFree, err := s.meetingStart(ctx, p, in)
	if err != nil {
		return nil, err
	}
	invitation := agent.Invitation{
		Title: cmp.Or(in.Title, "Meeting"), Slot: schcp.Slot{Start: start, End: guest.End(start, p.length)},
		Place: guest.PlaceOf(schcp.Place{Name: in.Place}), Members: p.members, Attendees: p.attendees,
	}
	extras, err := guest.ExtrasOf(invitation.Title, p.attendees)
	if err != nil {
		return nil, err
	}
	if len(p.members) == 0 {
		return s.onlyForward(invitation, in)
	}
	// Those who have used their links are contacts by now, so a repeat may need none.
	earlier, err := s.GatheringOf(ctx, p.others(), start.Equal)
	switch {
	case err != nil:
		return nil, err
	case earlier != nil:
		return s.reportGathering(ctx, earlier)
	case len(p.byLink) > 0:
		return s.inviteByLink(ctx, p, invitation, in.EvenIfBusy)
	}
	if p.alone() {
		return s.keepOwnTime(ctx, p, invitation, extras)
	}
	arranged, err := s.Arrange(ctx, invitation, in.EvenIfBusy)
	if err != nil {
		failed := s.meetingRefused("Nothing is held and nobody was asked.", err)
		return nil, s.withNearest(ctx, failed, err, p, start)
	}
	out := s.reportMeeting(arranged.Meeting)
	out.Warning = sentences(out.Warning, unreadWords(arranged.Unread))
	out.AlsoFree = alsoFree
	if arranged.Already {
		out.Summary = "This meeting exists already, as shown here, so nothing new was arranged or changed. " + out.Summary
	}
	return out, nil
}

// meetingStart reads the user's words. If they leave a choice, it takes the best time that suits everyone.
func (s *session) meetingStart(ctx context.Context, p party, in arrangeArguments) (start time.Time, alsoFree []string, err error) {
	typed, _ := s.clockFor(in.Start, s.zone)
	period, err := when.ParsePeriod(typed, s.Now, s.zone)
	if exact, exactErr := when.Start(typed, s.Now, s.zone); exactErr == nil {
		period, err = when.Period{From: exact, To: exact}, nil
	}
	switch {
	case err != nil:
		return start, nil, err
	case period.IsInstant() && period.From.Before(s.Now):
		return start, nil, &guest.PassedError{Time: period.From}
	case period.IsInstant():
		return period.From, nil, nil
	}
	// A repeat finds the meeting that the first call began, whose time is no longer free.
	earlier, err := s.GatheringOf(ctx, p.others(), period.Contains)
	if err != nil {
		return start, nil, err
	}
	if earlier != nil {
		return earlier.Gathering.Invitation.Slot.Start, nil, nil
	}
	meetings, err := s.Meetings(ctx)
	for _, m := range meetings {
		terms := guest.Terms(m.Meeting)
		sameSeats := slices.EqualFunc(m.Seats, p.members, func(seat agent.Seat, member agent.Member) bool { return seat.URL == member.URL })
		if sameSeats && m.Verdict.State != agent.StateOff && terms.Title == cmp.Or(in.Title, "Meeting") && period.Contains(terms.Slot.Start) {
			return terms.Slot.Start, nil, nil
		}
	}
	if err == nil {
		period, err = toCome(period, s.Now)
	}
	if err != nil {
		return start, nil, err
	}
	if p.alone() && len(p.byLink) == 0 {
		return start, nil, refuse("Nothing was done: none of these people has a calendar, so Pencil cannot tell when they are free.", "Ask the user for a day and a time, and call again.")
	}
	times, err := s.timesIn(ctx, p, period, in.EvenIfBusy)
	if err != nil {
		return start, nil, err
	}
	if len(times.all) == 0 {
		return start, nil, refuse(sentences("Nothing is held: no time suits everyone in", times.Searched+".", times.Warning), "Tell the user, and try other days, or a shorter duration.")
	}
	start = period.Best(startsOf(times.all)).In(s.zone)
	return start, otherStarts(times.all, start), nil
}

// withNearest adds times that suit everyone to a refusal, if its cause is that the time did not.
func (s *session) withNearest(ctx context.Context, refusal, cause error, p party, start time.Time) error {
	failure, _ := errors.AsType[*agent.Failure](cause)
	_, busy := errors.AsType[*guest.BusyError](cause)
	_, notFree := errors.AsType[*guest.NotFreeError](cause)
	if !busy && !notFree && (failure == nil || failure.Refusal == nil || failure.Refusal.Code != schcp.CodeSlotUnavailable) {
		return refusal
	}
	near, _ := toCome(when.Period{From: start.Add(-12 * time.Hour), To: start.AddDate(0, 0, 7)}, s.Now)
	times, err := s.timesIn(ctx, p, near, false)
	if err != nil || len(times.all) == 0 {
		return refusal
	}
	slices.SortStableFunc(times.all, func(a, b schcp.FreeSlot) int { return cmp.Compare(a.Start.Sub(start).Abs(), b.Start.Sub(start).Abs()) })
	failed := s.explain(refusal)
	for _, slot := range times.all[:min(len(times.all), fewSlots)] {
		failed.Nearest = append(failed.Nearest, s.timeOf(slot.Slot, s.zone.String()))
	}
	failed.Next = "Tell the user why, and offer nearest_free, which suit everyone. Then call again with that start."
	if busy {
		failed.Next += " If they want this time anyway, set even_if_busy."
	}
	return failed
}

// meetingRefused words the planner's error.
func (s *session) meetingRefused(outcome string, err error) error {
	failure, failed := errors.AsType[*agent.Failure](err)
	switch {
	case failed && failure.Refusal != nil && failure.Refusal.Code == schcp.CodeSlotUnavailable:
		return refuse(sentences(outcome, meetingFailureWords(failure, "it")), "Call arrange_meeting without start, to list the times that suit everyone, and let the user choose.")
	case failed && failure.Refusal != nil:
		return refuse(sentences(outcome, meetingFailureWords(failure, "it")), s.explain(failure.Refusal).Next)
	case failed:
		return refuse(sentences(outcome, meetingFailureWords(failure, "it")), "Tell the user.")
	}
	return err
}

func (s *session) commonTimes(ctx context.Context, p party, in arrangeArguments) (*meetingTimes, error) {
	if len(p.members) == 0 {
		return nil, refuse("Neither the user nor these people have a Pencil calendar, so there is nothing to search.", "Ask the user when, and call again with start: that gives a message to forward.")
	}
	period, err := s.period(in.RangeArguments, in.Daily, s.zone)
	if err != nil {
		return nil, err
	}
	return s.timesIn(ctx, p, period, in.EvenIfBusy)
}

func (s *session) timesIn(ctx context.Context, p party, period when.Period, evenIfBusy bool) (_ *meetingTimes, err error) {
	period, cut := bounded(period)
	var slots []schcp.FreeSlot
	if len(p.contacts()) == 0 {
		p.members = p.members[:1]
		slots, err = s.Slots(ctx, p.hosts[0], schcp.AvailabilityRequest{Service: p.members[0].Service, From: period.From, To: period.To, Duration: schcp.Duration(p.length)})
	} else {
		slots, err = s.CommonTimes(ctx, agent.Search{Members: p.members, From: period.From, To: period.To, Duration: p.length})
	}
	none, noCommonTime := errors.AsType[*agent.NoCommonTime](err)
	if err != nil && !noCommonTime {
		return nil, err
	}
	out := &meetingTimes{Status: "nothing_arranged_yet", NotAsked: slices.Concat(p.byLink, p.attendees), freeTimes: s.sift(ctx, slots, period, evenIfBusy)}
	for i, member := range p.members {
		out.Checked = append(out.Checked, cmp.Or(member.Name, p.hosts[i].Host.Name))
	}
	out.More = sentences(out.More, cut)
	out.Next = "Nobody has been asked. When the user has chosen, call again with start, title and place."
	if len(out.Slots) == 0 {
		out.Next = "No time suits everyone in that range. Tell the user, and try other days, or a shorter duration."
	}
	if noCommonTime {
		out.Warning = capital(none.Error()) + "."
	}
	return out, nil
}

// onlyForward is a meeting at which nobody has a calendar: an invitation for the user to send.
func (s *session) onlyForward(invitation agent.Invitation, in arrangeArguments) (*report, error) {
	length, err := guest.Duration(withUnit(in.Duration))
	slot := schcp.Slot{Start: invitation.Slot.Start, End: invitation.Slot.Start.Add(cmp.Or(length, time.Hour))}
	out := &report{Next: "Tell the user, and give them what is in not_agreed."}
	out.Place = in.Place
	out.Status, out.What, out.When = "nothing_booked", invitation.Title, slot.Words(s.zone.String())
	out.Summary = "Neither the user nor these people have a Pencil calendar, so nothing is booked anywhere."
	out.Forward = s.forwardTo(invitation.Attendees, occasion{id: fmt.Sprint(out.What, out.When), title: out.What, where: in.Place, slot: slot})
	return out, err
}

// keepOwnTime is a meeting with people who have no calendar: a booking on the user's own.
func (s *session) keepOwnTime(ctx context.Context, p party, invitation agent.Invitation, extras guest.Extras) (*report, error) {
	ask := schcp.HoldRequest{Service: p.members[0].Service, Start: invitation.Slot.Start, End: invitation.Slot.End, Place: invitation.Place}
	held, err := s.Hold(ctx, guest.Order{Host: p.hosts[0], Ask: ask})
	if err != nil {
		return nil, err
	}
	e := held.Errand
	if e == nil {
		return s.reportAlready(ctx, held.Already)
	}
	if err := s.Confirm(ctx, e, extras); err != nil {
		return nil, err
	}
	out, err := s.reportErrand(ctx, e)
	if err != nil {
		return nil, err
	}
	out.Summary = fmt.Sprintf("No contact with a calendar is called %s, so nobody is asked: this only keeps the time on the user's own calendar. %s", strings.Join(p.attendees, " or "), out.Summary)
	out.Next += " To ask them by link instead, cancel this and call again with invite_by_link."
	return out, nil
}

func capital(text string) string {
	if text != "" && 'a' <= text[0] && text[0] <= 'z' {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}
