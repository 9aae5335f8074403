package engine

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/client"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ReasonUnconfirmed refuses to export a client while some of their bookings may be someone else's.
const ReasonUnconfirmed schcp.Reason = "unconfirmed"

// ExportClient is Client for a copy that leaves the desk. It also gives their places on the waitlist.
func (d *Desk) ExportClient(ctx context.Context, id string) (file client.File, entries []*model.Entry, err error) {
	if file, err = d.Client(ctx, id); err != nil {
		return file, nil, err
	}
	if doubtful := len(file.Doubtful()); doubtful > 0 {
		return client.File{}, nil, schcp.Refuse(schcp.CodeConflict, ReasonUnconfirmed,
			"%s matched only by what a guest typed; confirm each as this client's, or split it off, before you export",
			plural.Count(doubtful, "booking is", "bookings are"))
	}
	rules := client.For(d.host.Definition)
	err = Walk(ctx, d, model.Filter{Kind: model.KindEntry}, func(entry *model.Entry) bool {
		if rules.Waits(file.Client, entry) {
			// Nobody has checked this match, so details that are not the client's may be a stranger's.
			if !rules.Knows(file.Client, entry.Contact) {
				entry.Contact = schcp.Guest{}
			}
			entries = append(entries, entry)
		}
		return true
	})
	return file, entries, err
}

// EraseClient erases a client now, with their bookings and their places on the waitlist. It returns how many
// bookings went. It cancels nothing, since a guest must hear of that, and erasing deletes what is unsent.
func (d *Desk) EraseClient(ctx context.Context, id string) (int, error) {
	return act(ctx, d, func(w *work) (int, error) {
		file, err := w.loadFile(id)
		if err != nil {
			return 0, err
		}
		if upcoming := len(file.Upcoming(w.now)); upcoming > 0 {
			return 0, booking.WrongState("they have %s to come, which must be cancelled first", plural.Count(upcoming, "booking", "bookings"))
		}
		for _, b := range file.Bookings {
			until, err := w.postponedErasure(b.ID, b.Updated)
			if err != nil {
				return 0, err
			}
			if !until.IsZero() {
				return 0, booking.WrongState("a message about one of their bookings is still on its way; try again in a minute")
			}
		}
		// From here on a refusal would leave some of it done.
		w.wrote = true
		if err := w.eraseEntriesOf(file.Client); err != nil {
			return 0, err
		}
		for _, b := range file.Bookings {
			if err := w.eraseWithSources(b); err != nil {
				return 0, err
			}
		}
		w.save(file.Client).erase = true
		return len(file.Bookings), nil
	})
}

func (w *work) eraseEntriesOf(c *model.Client) error {
	m := w.clients()
	return each(w, model.Filter{Kind: model.KindEntry}, func(entry *model.Entry) error {
		if !m.Waits(c, entry) {
			return nil
		}
		if entry.Open() {
			if err := w.leave(entry); err != nil {
				return err
			}
		}
		if entry.Hold != nil {
			hold, err := w.record(entry.Hold.ID)
			if err == nil && hold != nil {
				err = w.erase(hold)
			}
			if err != nil {
				return err
			}
		}
		return w.erase(entry)
	})
}
