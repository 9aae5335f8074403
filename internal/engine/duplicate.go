package engine

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ReasonDuplicate refuses a Walkin that asks for RefuseDuplicate.
const ReasonDuplicate schcp.Reason = "duplicate"

// refuseDuplicate refuses a booking whose name has the same service at the same start already.
func (w *work) refuseDuplicate(walkin Walkin) error {
	filter := model.Filter{Kind: model.KindBooking, Statuses: liveStatuses, From: walkin.Start, To: walkin.Start.Add(time.Second)}
	others, err := list[*model.Booking](w.ctx, w.tx, filter)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(others, func(b *model.Booking) bool {
		return b.Service == walkin.Service && b.Start.Equal(walkin.Start) && fold.Text(b.Contact.Name) == fold.Text(walkin.Contact.Name) &&
			fold.Text(b.For) == fold.Text(walkin.For)
	}) {
		return schcp.Refuse(schcp.CodeConflict, ReasonDuplicate, "that name is booked for this service at that time already, so nothing more was booked")
	}
	return nil
}
