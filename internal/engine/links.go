package engine

import (
	"maps"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/model"
)

// replaceLinks gives bookings new private links, so that the old ones open nothing. That goes for their
// holds and waitlist entries too, whose links lead to the booking. Each booking must have a change noted.
func (w *work) replaceLinks(bookings []*model.Booking) error {
	keys := *w.host.Keys
	keys.Relinked = map[string]int{}
	// Corrections are rare, so this is also the time to forget the records that have been erased.
	for _, id := range slices.Sorted(maps.Keys(w.host.Keys.Relinked)) {
		_, body, err := w.tx.Record(w.ctx, id)
		if err != nil {
			return err
		}
		if body != nil {
			keys.Relinked[id] = w.host.Keys.Relinked[id]
		}
	}
	for _, b := range bookings {
		for _, id := range slices.Concat(b.Sources, []string{b.ID}) {
			keys.Relinked[id] = b.Revision + 1
		}
	}
	return w.setSetup(w.host.Definition, &keys, w.host.Suspended)
}
