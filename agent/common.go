package agent

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// A Search asks when members can all meet, for starts with From <= start < To.
type Search struct {
	Members  []Member
	From, To time.Time
	// Duration may be zero if a member's service fixes it, or has no agreed end.
	Duration time.Duration
}

// NoCommonTime says whose calendars are in the way.
type NoCommonTime struct {
	// Busy are the members who have no free time at all in the range.
	Busy []string
	// Near are the times that suit the most members, by who would be missing, best first.
	Near []NearMiss
}

// A NearMiss is the times at which everyone is free but some.
type NearMiss struct {
	Without []string
	Slots   []schcp.Slot
}

func (e *NoCommonTime) Error() string {
	const lead = "there is no time at which everyone is free: "
	if len(e.Busy) > 0 {
		return lead + "nothing is free for " + listed(e.Busy) + " in that range"
	}
	text := lead + "the others could meet without " + listed(e.Near[0].Without)
	for _, miss := range e.Near[1:min(len(e.Near), 3)] {
		text += ", or without " + listed(miss.Without)
	}
	return text
}

// CommonTimes returns the times that every member's calendar offers, in order.
// If there are none, the error is a *[NoCommonTime].
func (p *Planner) CommonTimes(ctx context.Context, search Search) ([]schcp.Slot, error) {
	calendars, err := p.Client.calendars(ctx, search.Members)
	if err != nil {
		return nil, err
	}
	length, err := commonLength(calendars, search.Duration, false)
	if err != nil {
		return nil, err
	}
	free := make([][]schcp.FreeSlot, len(calendars))
	err = errors.Join(atOnce(len(calendars), func(i int) (err error) {
		c := calendars[i]
		query := schcp.AvailabilityRequest{Service: c.Service, From: search.From, To: search.To, Resource: c.Resource, PartySize: c.PartySize}
		if c.service.Duration.Min != c.service.Duration.Max {
			query.Duration = schcp.Duration(length)
		}
		if free[i], err = c.host.Slots(ctx, query); err != nil {
			return &MemberError{c.Name, err}
		}
		return nil
	})...)
	if err != nil {
		return nil, err
	}
	return intersect(calendars, free, search.From.Location())
}

// memberSet has a bit for each member.
type memberSet uint32

func intersect(calendars []calendar, free [][]schcp.FreeSlot, zone *time.Location) ([]schcp.Slot, error) {
	suits := map[schcp.Slot]memberSet{}
	none := new(NoCommonTime)
	for i, slots := range free {
		for _, slot := range slots {
			suits[slot.In(time.UTC)] |= 1 << i
		}
		if len(slots) == 0 {
			none.Busy = append(none.Busy, calendars[i].Name)
		}
	}
	slotsOf := map[memberSet][]schcp.Slot{}
	for _, slot := range slices.SortedFunc(maps.Keys(suits), func(a, b schcp.Slot) int { return a.Start.Compare(b.Start) }) {
		slotsOf[suits[slot]] = append(slotsOf[suits[slot]], slot.In(zone))
	}
	if common := slotsOf[1<<len(calendars)-1]; len(common) > 0 {
		return common, nil
	}
	for _, set := range slices.Sorted(maps.Keys(slotsOf)) {
		miss := NearMiss{Slots: slotsOf[set]}
		for i, c := range calendars {
			if set&(1<<i) == 0 {
				miss.Without = append(miss.Without, c.Name)
			}
		}
		switch {
		case len(none.Near) == 0 || len(miss.Without) < len(none.Near[0].Without):
			none.Near = []NearMiss{miss}
		case len(miss.Without) == len(none.Near[0].Without):
			none.Near = append(none.Near, miss)
		}
	}
	slices.SortStableFunc(none.Near, func(a, b NearMiss) int { return len(b.Slots) - len(a.Slots) })
	return nil, none
}
