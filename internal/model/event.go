package model

import (
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// EventType says what happened. Most types are SchCP's.
type EventType = schcp.EventType

// The events that only the host's own mail, catalog and desk hear of.
const (
	EventReminder EventType = "booking.reminder"
	// EventOfferWithdrawn is for a time that the host or the waitlist offered, and no longer does.
	EventOfferWithdrawn EventType = "offer.withdrawn"
	// EventWaitlistJoined is for an entry made on the page, whose guest needs its link.
	EventWaitlistJoined EventType = "waitlist.joined"
	// EventLinkReplaced is for a booking that has been given a new private link.
	EventLinkReplaced EventType = "booking.link_replaced"
	// EventSessionChanged is for a session that is cancelled, restored, moved or given other resources. Each seat has its own event too.
	EventSessionChanged EventType = "session.changed"
	EventHostChanged    EventType = "host.changed"
	EventLimitReached   EventType = "host.limit_reached"
)

// Event is something that happened, with the record as that change left it. It
// has a Booking, an Entry, or neither if it is about the host.
type Event struct {
	ID      string    `json:"id"`
	Type    EventType `json:"type"`
	At      time.Time `json:"at"`
	Booking *Booking  `json:"booking,omitzero"`
	Entry   *Entry    `json:"entry,omitzero"`
}

// Subject is the id of the record that the event is about. A message that
// carries any of the event must have it as its own, to be erased with the record.
func (e Event) Subject() string {
	switch {
	case e.Booking != nil:
		return e.Booking.ID
	case e.Entry != nil:
		return e.Entry.ID
	}
	return ""
}

// pendingEvents collects a record's events until the engine saves it.
type pendingEvents struct{ events []EventType }

// Announce has an event sent when the record is saved.
func (n *pendingEvents) Announce(event EventType) { n.events = append(n.events, event) }

// TakeEvents implements Record.
func (n *pendingEvents) TakeEvents() []EventType {
	events := n.events
	n.events = nil
	return events
}
