package change

import (
	"cmp"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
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

// ReasonWholeSession refuses a change to one seat that only its whole session can have.
const ReasonWholeSession schcp.Reason = "whole_session"

// keepsClassWhole refuses the host's giving one seat another teacher or room. A
// seat that is all there is of its session may have them.
func keepsClassWhole(board booking.Board, b *model.Booking, ask Ask) error {
	service, named := board.Def.Service(b.Service), board.Def.Resource(cmp.Or(ask.Resource, ask.Assign))
	if !ask.ByHost || board.Def.Kind == host.Person || service == nil || service.Seats == 0 || !ask.Start.Equal(b.Start) || !shareNeed(service, named, named) {
		return nil
	}
	session := board.Calendar.Session(board.Def, b.Service, timeline.Of(b.Start), timeline.Of(board.Now))
	if session == nil || session.Gone != 0 || slices.Contains(session.Resources(), named.ID) {
		return nil
	}
	if len(service.Timetable) == 0 && session.Change == "" && session.SeatsTaken <= b.PartySize {
		return nil
	}
	return schcp.Refuse(schcp.CodeConflict, ReasonWholeSession, "everyone in a class has the same teacher and room, so one seat cannot be given %s", named.Name).
		WithRemedy(schcp.RemedyFixRequest, "change the booking's whole session instead")
}
