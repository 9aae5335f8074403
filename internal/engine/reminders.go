package engine

import (
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// remindGuestsWithoutEmail gives reminders to the bookings that format 1 stored with none
// because they had no e-mail address. It does so once a webhook could reach their guests.
func (w *work) remindGuestsWithoutEmail(previous *host.Definition) error {
	if previous == nil || previous.HasWebhookFor(host.BookingReminder) || !w.host.HasWebhookFor(host.BookingReminder) {
		return nil
	}
	upcoming, err := list[*model.Booking](w.ctx, w.tx, model.Filter{Kind: model.KindBooking, Statuses: liveStatuses, From: w.now})
	if err != nil {
		return err
	}
	for _, listed := range upcoming {
		if listed.Contact.Email != "" || !listed.RemindAt.IsZero() {
			continue
		}
		b, err := load[*model.Booking](w, listed.ID)
		if err != nil {
			return err
		}
		booking.AwaitReminder(b, w.policies(b.Service), w.now)
		if !b.RemindAt.IsZero() {
			w.save(b)
		}
	}
	return nil
}
