package change

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Along returns the deal of a seat in a session that has changed, with all of the booking's own terms that stay.
func Along(b *model.Booking, seat model.Deal) model.Deal {
	seat.ServiceName, seat.Addons, seat.Pricing = b.ServiceName, b.Addons, b.Pricing
	seat.Retention, seat.Cancellation, seat.Confirmation, seat.Admission = b.Retention, b.Cancellation, b.Confirmation, b.Admission
	seat.Chosen = b.Chosen && seat.Resource == b.Resource
	if b.Reconfirm == nil || seat.Start.Equal(b.Start) {
		seat.Reconfirm = b.Reconfirm
	}
	return seat
}

// KeepsOffer reports whether a booking's signed offer is as true of a seat in its changed session.
func KeepsOffer(b *model.Booking, seat model.Terms) bool {
	return seat.Slot().Equal(b.Slot()) && seat.Resource == b.Resource && seat.Location == b.Location
}

// Carry puts a booking on its changed session without asking. Whatever it waited for, it still does.
func Carry(b *model.Booking, p *model.Proposal, policies host.Policies, now time.Time) {
	if p.Slot().Equal(b.Slot()) {
		// Nothing that follows from the time is asked again: not of participants, and no reconfirming.
		p.Offer = b.Offer
		noteChange(b, p)
		b.Deal, b.Proposal, b.Draft, b.LeftBehind = p.Deal, nil, nil, false
		b.Sequence++
	} else {
		Apply(b, p, policies, now)
	}
	if b.Status == schcp.StatusPendingHost {
		b.Answer, b.AnswerBy = nil, model.Earliest(b.AnswerBy, b.Start)
	}
	b.HostsWords = p.Answer.Message
	b.Note(schcp.EventChanged, now)
}
