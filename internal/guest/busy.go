package guest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// BusyTime is when the person is not free. No host is told it.
type BusyTime struct {
	spans []keyapi.Span
	// Unread says why some of their calendars could not be read. Those count as they last were.
	Unread []string
}

// BusyDuring reads the busy time that slots could run into, which must be in order.
// It leaves out the bookings that are being moved, given by their handles.
func (s *Session) BusyDuring(ctx context.Context, slots []schcp.FreeSlot, moving ...string) BusyTime {
	if len(slots) == 0 || errors.Is(s.shutOut, person.ErrNoKey) {
		return BusyTime{}
	}
	if err := s.Admitted(); err != nil {
		return BusyTime{Unread: []string{err.Error()}}
	}
	busy, err := s.Person.Busy(ctx, slots[0].Start, agent.EndOf(slots[len(slots)-1].Slot))
	if err != nil {
		busy.Problems = append(busy.Problems, err.Error())
	}
	spans := slices.DeleteFunc(busy.Spans, func(span keyapi.Span) bool { return slices.Contains(moving, span.BookingID+"@"+span.Host) })
	return BusyTime{spans, busy.Problems}
}

// Clash returns the first busy time that a slot runs into, or nil. With no agreed end, its first hour counts.
func (b BusyTime) Clash(slot schcp.Slot) *schcp.Slot {
	end := cmp.Or(slot.End, slot.Start.Add(time.Hour))
	for _, span := range b.spans {
		if span.Start.Before(end) && slot.Start.Before(span.End) {
			return &schcp.Slot{Start: span.Start, End: span.End}
		}
	}
	return nil
}

// Free leaves out the slots that clash.
func (b BusyTime) Free(slots []schcp.FreeSlot) []schcp.FreeSlot {
	return slices.DeleteFunc(slots, func(slot schcp.FreeSlot) bool { return b.Clash(slot.Slot) != nil })
}

// Conflict is how one slot meets the person's own time.
type Conflict struct {
	// Busy is the first busy time that it runs into, if any. Unread is as in BusyTime.
	Busy   *schcp.Slot `json:"busy,omitzero"`
	Unread []string    `json:"unread,omitempty"`
	// Unknown is set if an outside calendar could not be read when limits were about to be used.
	Unknown bool `json:"unknown,omitzero"`
}

// ConflictWith compares one slot with the person's time. Moving is as for BusyDuring.
func (s *Session) ConflictWith(ctx context.Context, slot schcp.Slot, moving ...string) Conflict {
	busy := s.BusyDuring(ctx, []schcp.FreeSlot{{Slot: slot}}, moving...)
	return Conflict{Busy: busy.Clash(slot), Unread: busy.Unread}
}

// refusedBy turns a host's refusal into a *HostError. Any other error stays as it is.
func (s *Session) refusedBy(ctx context.Context, url, timezone string, err error, moving ...string) error {
	refusal, refused := errors.AsType[*schcp.Refusal](err)
	if !refused || errors.Is(err, agent.ErrNoAnswer) {
		return err
	}
	own := *refusal
	others := slices.SortedFunc(slices.Values(refusal.Alternatives), func(a, b schcp.FreeSlot) int { return a.Start.Compare(b.Start) })
	own.Alternatives = s.BusyDuring(ctx, others, moving...).Free(others)
	return &HostError{url, timezone, &own}
}
