package deskapi

import (
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Approvals say yes to several bookings, with one message for all their guests.
type Approvals struct {
	Bookings []BookingSeen `json:"bookings"`
	Message  string        `json:"message,omitzero"`
}

// BookingSeen names a booking, as it was read.
type BookingSeen struct {
	ID string `json:"id"`
	Seen
}

// Approved says what became of each of several approvals. One refusal stops no other.
type Approved struct {
	Bookings []Booking     `json:"bookings"`
	Refused  []NotApproved `json:"refused,omitempty"`
}

// NotApproved is a booking that was left as it was, and why.
type NotApproved struct {
	ID      string         `json:"id"`
	Refusal *schcp.Refusal `json:"refusal"`
}

// Source is a network address from which guests book. The address itself is not kept.
type Source struct {
	ID string `json:"id"`
	// Trusted lifts its allowances, and BlockedUntil takes them away.
	Trusted      bool      `json:"trusted,omitzero"`
	BlockedUntil time.Time `json:"blocked_until,omitzero"`
	Note         string    `json:"note,omitzero"`
	Since        time.Time `json:"since,omitzero"`
}

// SourceBookings are a source's bookings that have not begun.
type SourceBookings struct {
	Source   Source    `json:"source"`
	Bookings []Booking `json:"bookings"`
}

// SourceCancellation cancels all that a source has made.
type SourceCancellation struct {
	// Message goes to the guests.
	Message string `json:"message,omitzero"`
	// Block also refuses the source for 30 days, with the host's own Note.
	Block bool   `json:"block,omitzero"`
	Note  string `json:"note,omitzero"`
}
