package deskapi

import (
	"net/url"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// SessionID names a session: one class at one start.
type SessionID struct {
	Service string `json:"service"`
	Start   Time   `json:"start"`
}

// Path is the session's address below Prefix, and below the desk's pages.
func (id SessionID) Path() string {
	return "/sessions/" + url.PathEscape(id.Service) + "/" + url.PathEscape(string(id.Start))
}

// SessionStatus says whether a session takes place.
type SessionStatus string

// The statuses. A moved session is listed at the start that it has left, and at its new one as scheduled.
const (
	SessionScheduled SessionStatus = "scheduled"
	SessionCancelled SessionStatus = "cancelled"
	SessionMoved     SessionStatus = "moved"
)

// Session is one class at one start.
type Session struct {
	Service schcp.Named `json:"service"`
	schcp.Slot
	Status    SessionStatus `json:"status"`
	Resources []schcp.Named `json:"resources,omitempty"`
	Seats     int           `json:"seats"`
	// SeatsTaken counts people, with those for whom a seat is held.
	SeatsTaken int `json:"seats_taken"`
	// Stopped says why it is not being sold.
	Stopped *Warning `json:"stopped,omitzero"`
}

// WarnClash is the code of a session that has to share a resource with something else.
const WarnClash WarningCode = "clash"

// ID names the session.
func (s Session) ID() SessionID { return SessionID{s.Service.ID, At(s.Start)} }

// Roster is a session with its bookings, oldest first.
type Roster struct {
	Session
	// MovedTo is where a moved session is now.
	MovedTo time.Time `json:"moved_to,omitzero"`
	// Bookings, in the answer to a change, are those that it changed, each with Told.
	Bookings []Booking `json:"bookings"`
}

// SessionWords go to everyone in a session. With Preview nothing changes, and the answer says what would.
type SessionWords struct {
	Message string `json:"message,omitzero"`
	Preview bool   `json:"preview,omitzero"`
}

// SessionChange gives a session another start, teacher or room. What it leaves out stays.
type SessionChange struct {
	SessionWords
	Start Time `json:"start,omitzero"`
	// With has the ids of the resources that take the place of those for the same needs.
	With []string `json:"with,omitempty"`
}
