package model

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Placing is when and with whom a booking is.
type Placing struct {
	schcp.Slot
	Resources []schcp.Named `json:"resources,omitempty"`
}

// Standing is what people have in their calendars of a booking.
type Standing struct {
	Placing
	Status   schcp.Status
	Sequence int
}

// Standing returns that, as it is now.
func (b *Booking) Standing() Standing {
	standing := Standing{Placing: Placing{Slot: b.Slot()}, Status: b.Status, Sequence: b.Sequence}
	for _, id := range b.Resources() {
		standing.Resources = append(standing.Resources, schcp.Named{ID: id, Name: b.NameOf(id)})
	}
	return standing
}

// ResourceIDs lists the ids of the resources.
func (p Placing) ResourceIDs() (ids []string) {
	for _, resource := range p.Resources {
		ids = append(ids, resource.ID)
	}
	return ids
}

// NoteWas has the history keep where a booking was, if the changes that are not saved yet have moved it.
func (b *Booking) NoteWas(was Placing) {
	stayed := was.Equal(b.Slot()) && slices.Equal(was.ResourceIDs(), b.Resources())
	if b.Changed() && b.Status.Live() && !stayed {
		b.History[len(b.History)-b.unsaved].Was = &was
	}
}

// CheckIn is the desk's word that a guest has arrived or, with Undo, that they have not after all.
type CheckIn struct {
	At   time.Time `json:"at"`
	Undo bool      `json:"undo,omitzero"`
	By   Actor     `json:"by,omitzero"`
}

// NoteCheckIn keeps the latest check-ins.
func (b *Booking) NoteCheckIn(mark CheckIn) {
	const keep = 20
	b.CheckIns = append(b.CheckIns, mark)
	b.CheckIns = b.CheckIns[max(0, len(b.CheckIns)-keep):]
}
