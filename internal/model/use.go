package model

import "github.com/pencil-scheduling/pencil/internal/base/timeline"

// Use is time taken on one resource.
type Use struct {
	// Owner is the id of the hold, booking or block.
	Owner string `json:"owner,omitzero"`
	// Resource is empty to take every resource.
	Resource string `json:"resource,omitzero"`
	// Span includes the buffers.
	Span timeline.Span `json:"span"`
	// Service is empty for a block or an outside event, which shares with nothing.
	Service string `json:"service,omitzero"`
	// Slot is the booking's own time, without buffers.
	Slot timeline.Span `json:"slot,omitzero"`
	// Seats counts seats of a class or units of equipment; 0 takes the resource whole.
	Seats int `json:"seats,omitzero"`
	// People is the party, on the first use of a booking alone, so that each is counted once.
	People int  `json:"people,omitzero"`
	Role   Role `json:"role,omitzero"`
	Mark   Mark `json:"mark,omitzero"`
	// Expires is the instant from which the use blocks nothing; 0 is never.
	Expires timeline.Instant `json:"expires,omitzero"`
}

// Role tells the use by which a booking has a resource for a need from those that follow from it.
type Role int8

// The roles. Their numbers are stored.
const (
	RoleMain Role = iota
	// RoleJoined is on a resource that the main one joins.
	RoleJoined
	// RoleLater is any part after a need's first.
	RoleLater
)

// Mark is set on a use that says something of a session, and is no guest's.
type Mark int8

// The marks. Their numbers are stored.
const (
	// MarkReserved keeps a resource for a session, even while nobody has booked it.
	MarkReserved Mark = iota + 1
	// MarkCancelled and MarkMoved take no time. They say that no session starts with their Slot.
	MarkCancelled
	MarkMoved
)

// Booked reports whether a guest has the time.
func (u *Use) Booked() bool { return u.Service != "" && u.Mark == 0 }

// Blocks reports whether the use is time off or an outside event.
func (u *Use) Blocks() bool { return u.Service == "" }

// Reach is the use's span together with the whole booking of which it may be only a part.
func (u *Use) Reach() timeline.Span {
	if u.Slot.Empty() {
		return u.Span
	}
	return timeline.Span{Start: min(u.Span.Start, u.Slot.Start), End: max(u.Span.End, u.Slot.End)}
}

// MainResources lists the ids of the resources that uses have for their needs.
func MainResources(uses []Use) []string {
	ids := make([]string, 0, len(uses))
	for _, use := range uses {
		if use.Role == RoleMain {
			ids = append(ids, use.Resource)
		}
	}
	return ids
}

// Occupancy is the part of a Use that stands in others' way, whoever owns it.
type Occupancy struct {
	resource string
	span     timeline.Span
	seats    int
}

// Occupancy returns the resource, time and seats that the use takes.
func (u *Use) Occupancy() Occupancy { return Occupancy{u.Resource, u.Span, u.Seats} }
