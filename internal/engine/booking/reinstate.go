package booking

import (
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// NoShowIsFinal reports whether a door's protocol lets a no-show become only completed, and never confirmed again.
func NoShowIsFinal(door model.Door) bool { return door == model.DoorSchCP || door == model.DoorUSP }

// UndoNoShow confirms a booking again that was marked as a no-show by mistake, and gives it its time back.
func UndoNoShow(board Board, b *model.Booking) error {
	switch {
	case b.Status == schcp.StatusConfirmed:
		return nil
	case b.Status != schcp.StatusNoShow:
		return WrongState("the booking is %s, so there is no no-show to undo", b.Status)
	case NoShowIsFinal(b.Door):
		return WrongState("the guest's assistant takes a no-show as the booking's end, so it can only be corrected to say that they came")
	}
	request := Again(board.Def, b.Deal, b.Start)
	request.Keep, request.SameStart, request.OutsideHours, request.PastCaps = b.Resources(), true, true, true
	request.Agreed.PartySize = b.PartySize
	if _, err := board.Calendar.Fit(board.Def, request, timeline.Of(board.Now)); err != nil {
		return WrongState("the booking's time is no longer free, so it cannot have it back; if the guest came, check them in")
	}
	b.Status, b.Released = schcp.StatusConfirmed, false
	b.Sequence++
	b.NoteUpdate(model.UpdateNoShowUndone, board.Now)
	return nil
}
