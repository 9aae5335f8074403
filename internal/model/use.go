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
	// Expires is the instant from which the use blocks nothing; 0 is never.
	Expires timeline.Instant `json:"expires,omitzero"`
}

// Booked reports whether a guest has the time, rather than time off or an outside event.
func (u *Use) Booked() bool { return u.Service != "" }

// Occupancy is the part of a Use that stands in others' way, whoever owns it.
type Occupancy struct {
	resource string
	span     timeline.Span
	seats    int
}

// Occupancy returns the resource, time and seats that the use takes.
func (u *Use) Occupancy() Occupancy { return Occupancy{u.Resource, u.Span, u.Seats} }
