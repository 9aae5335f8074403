package model

import (
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

// A block of CauseSession has one use that names no resource for each start that its session
// has left, and the uses that the session has now if those are not its timetable's. The uses are
// copied before they change, since the claim that is compared with the new one shares them.

// MoveSession records that the block's session has left a slot, and what it reserves now.
func (b *Block) MoveSession(service string, left timeline.Span, reserved []Use) {
	b.Uses = slices.DeleteFunc(slices.Clone(b.Uses), func(u Use) bool { return u.Slot.Start == left.Start })
	b.Uses = append(b.Uses, Use{Owner: b.ID, Span: left, Service: service, Slot: left, Mark: MarkMoved})
	for _, use := range reserved {
		use.Owner = b.ID
		b.Uses = append(b.Uses, use)
	}
}

// CancelSession records that the session in a slot is off. What it reserved is kept, in case it is restored.
func (b *Block) CancelSession(service string, slot timeline.Span) {
	b.remark(slot.Start, MarkReserved, MarkCancelled)
	b.Uses = append(b.Uses, Use{Owner: b.ID, Span: slot, Service: service, Slot: slot, Mark: MarkCancelled})
}

// RestoreSession undoes CancelSession.
func (b *Block) RestoreSession(start timeline.Instant) {
	b.Uses = slices.DeleteFunc(slices.Clone(b.Uses), func(u Use) bool { return u.Slot.Start == start && u.Mark == MarkCancelled && u.Resource == "" })
	b.remark(start, MarkCancelled, MarkReserved)
}

func (b *Block) remark(start timeline.Instant, from, to Mark) {
	b.Uses = slices.Clone(b.Uses)
	for i, use := range b.Uses {
		if use.Slot.Start == start && use.Mark == from {
			b.Uses[i].Mark = to
		}
	}
}
