package engine

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// needsRewind reports whether a host was last written under a clock that was
// ahead. It is false while this process's own clock may be the one that is wrong.
func (e *Engine) needsRewind(head model.Head, now time.Time) bool {
	return clock.Ahead(head.LastWrite, now) && !e.clock.Status().Behind()
}

// rewind brings back to the present what was dated in the future. Otherwise a
// hold would keep its time, a limit stay used up and a record outstay its
// retention, all for as long as the clock was ahead.
func (w *work) rewind() error {
	if !clock.Ahead(w.head.LastWrite, w.now) {
		return nil
	}
	if err := w.restoreClaims(); err != nil || !w.engine.needsRewind(w.head, w.now) {
		return err
	}
	w.head.LastWrite = w.now
	present := w.now.Add(clock.Tolerance)
	if err := each(w, model.Filter{Kind: model.KindHold, IDAbove: model.FirstID("hld", present)}, w.rewindHold); err != nil {
		return err
	}
	err := each(w, model.Filter{Kind: model.KindBooking, IDAbove: model.FirstID("bkg", present)}, func(b *model.Booking) error {
		w.clampToNow(b, &b.Created, &b.Updated, &b.Closed)
		return nil
	})
	if err != nil {
		return err
	}
	err = each(w, model.Filter{Kind: model.KindClient, IDAbove: model.FirstID("cli", present)}, w.rewindClient)
	if err != nil {
		return err
	}
	// Time that came free while the clock was ahead looked past, so the waitlist was not offered it.
	w.offerAllTime()
	return each(w, model.Filter{Kind: model.KindEntry}, func(entry *model.Entry) error {
		w.clampToNow(entry, &entry.Created, &entry.Ended)
		return nil
	})
}

// rewindHold gives a hold its whole length again. An offer to the waitlist keeps
// the deadline that its guest was told.
func (w *work) rewindHold(hold *model.Hold) error {
	if hold.Active() && hold.EntryID == "" && clock.Ahead(hold.Created, w.now) {
		hold.Expires = w.now.Add(hold.Expires.Sub(hold.Created))
	}
	w.clampToNow(hold, &hold.Created, &hold.Ended)
	return nil
}

func (w *work) rewindClient(c *model.Client) error {
	if clock.Ahead(c.Created, w.now) && !c.KeepUntil.IsZero() {
		c.KeepUntil = w.now.Add(c.KeepUntil.Sub(c.Created))
	}
	w.clampToNow(c, &c.Created)
	return nil
}

// clampToNow sets to now those of a record's times that lie in the future.
func (w *work) clampToNow(record model.Record, times ...*time.Time) {
	for _, t := range times {
		if clock.Ahead(*t, w.now) {
			*t = w.now
			w.save(record)
		}
	}
}

// restoreClaims is for format 1, which stored no claim with a booking that seemed to be over.
func (w *work) restoreClaims() error {
	filter := model.Filter{Kind: model.KindBooking, Statuses: append(LiveStatuses(), keptStatuses...), From: w.now, Unclaimed: true}
	return each(w, filter, func(b *model.Booking) error {
		w.save(b).claim = model.Claim{}
		return nil
	})
}
