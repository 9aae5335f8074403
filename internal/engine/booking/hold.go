package booking

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// NewHold keeps a deal for a guest until expires, and never past the deal's end:
// a time that is over cannot be booked.
func NewHold(who model.Requester, deal model.Deal, now, expires time.Time) *model.Hold {
	return &model.Hold{
		ID: model.NewID("hld", now), Requester: who, Deal: deal,
		Status: schcp.HoldActive, Created: now, Expires: model.Earliest(expires, deal.End),
	}
}

// Release gives up a hold. One that has already lapsed or been released stays as it is.
func Release(h *model.Hold, now time.Time) error {
	switch {
	case h.Status == schcp.HoldBooked:
		return WrongState("the hold became booking %s", h.BookingID).WithRemedy(schcp.RemedyFixRequest, "cancel the booking instead")
	case h.Active():
		h.Status, h.Ended = schcp.HoldReleased, now
	}
	return nil
}

// LapseHold ends a hold whose time is up.
func LapseHold(h *model.Hold, now time.Time) {
	if h.Active() && model.Passed(h.Expires, now) {
		h.Status, h.Ended = schcp.HoldExpired, h.Expires
	}
}

// CheckUsable refuses a hold that can no longer become a booking.
func CheckUsable(h *model.Hold, zone *time.Location) error {
	if h.Active() {
		return nil
	}
	const clock = "Monday 2 January at 15:04"
	return schcp.Refuse(schcp.CodeConflict, schcp.ReasonHoldExpired, "the hold on %s ended on %s (%s)",
		h.Start.In(zone).Format(clock), h.Ended.In(zone).Format(clock), h.Status).
		WithRemedy(schcp.RemedySearchAgain, "search again and take a new hold")
}

// MarkBooked marks a hold as used by a booking, which has the time from now on.
func MarkBooked(h *model.Hold, bookingID string, now time.Time) {
	h.Status, h.Ended, h.BookingID = schcp.HoldBooked, now, bookingID
	h.Uses, h.Units = nil, nil
}
