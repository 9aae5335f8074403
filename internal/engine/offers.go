package engine

import (
	"context"
	"math"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// EntryPrecondition is a Precondition on a waitlist entry.
type EntryPrecondition func(*model.Entry) error

// entryToChange loads one of the guest's entries, if it meets the precondition, which may be nil.
func (g *Guest) entryToChange(w *work, id string, require EntryPrecondition) (*model.Entry, error) {
	entry, err := own[*model.Entry](w, g, id)
	if err != nil {
		return nil, err
	}
	if err := g.allowsEntry(schcp.ActionHold, entry); err != nil || require == nil {
		return entry, err
	}
	w.state.mutable.queue.Place([]*model.Entry{entry})
	return entry, require(entry)
}

func checkOffered(entry *model.Entry) error {
	switch {
	case entry.Status == schcp.WaitlistOffered:
		return nil
	case entry.Status == schcp.WaitlistExpired && entry.Hold != nil:
		return schcp.Refuse(schcp.CodeConflict, schcp.ReasonHoldExpired, "the offer has lapsed")
	}
	return booking.WrongState("the entry is %s, and has no offer", entry.Status)
}

// AcceptOffer books the time offered to an entry, with the details that the entry
// was made with, at a door where nothing is signed.
func (g *Guest) AcceptOffer(ctx context.Context, id string, require EntryPrecondition) (*model.Booking, error) {
	return write(ctx, g, func(w *work) (*model.Booking, error) {
		entry, err := g.entryToChange(w, id, require)
		if err != nil {
			return nil, err
		}
		if err := checkOffered(entry); err != nil {
			return nil, err
		}
		hold, err := load[*model.Hold](w, entry.Hold.ID)
		if err != nil {
			return nil, err
		}
		if hold.Offer != "" {
			return nil, offerMismatch()
		}
		return g.bookHold(w, hold, Confirm{Details: entry.Details, repliesChecked: true}, schcp.Consent{})
	})
}

// DeclineOffer says no to the time offered to an entry. The time passes on, and
// the entry ends, unless it was made on the page and has other times to wait for.
func (g *Guest) DeclineOffer(ctx context.Context, id string, require EntryPrecondition) (*model.Entry, error) {
	return write(ctx, g, func(w *work) (*model.Entry, error) {
		entry, err := g.entryToChange(w, id, require)
		if err != nil {
			return nil, err
		}
		if err := checkOffered(entry); err != nil {
			return nil, err
		}
		if err := w.passOn(entry); err != nil {
			return nil, err
		}
		entry.Declined = !entry.Open()
		return entry, nil
	})
}

// withdrawLostOffers ends the offers that could no longer be accepted, the
// waitlist's and the host's own, and lists them. It follows time off, an outside
// event and a new definition.
func (w *work) withdrawLostOffers() (withdrawn []model.Withdrawal, err error) {
	if err := w.flush(); err != nil {
		return nil, err
	}
	entries, err := list[*model.Entry](w.ctx, w.tx, offeredEntries)
	if err != nil {
		return nil, err
	}
	bookings, err := w.mayHaveLostOffers()
	if err != nil {
		return nil, err
	}
	for _, listed := range entries {
		if w.canGive(listed.Door, listed.Hold.Deal) {
			continue
		}
		entry, err := load[*model.Entry](w, listed.ID)
		if err != nil {
			return nil, err
		}
		hold, err := load[*model.Hold](w, entry.Hold.ID)
		if err != nil {
			return nil, err
		}
		waitlist.Withdraw(entry, hold, w.now)
		w.save(hold)
		w.save(entry)
		withdrawn = append(withdrawn, model.Withdrawal{From: entry.ID, Offered: hold.Slot(), At: w.now})
	}
	for _, listed := range bookings {
		offer := listed.HostsOffer()
		if offer == nil || w.canGive(listed.Door, offer.Deal) {
			continue
		}
		b, err := load[*model.Booking](w, listed.ID)
		if err != nil {
			return nil, err
		}
		w.retractOffer(b)
		booking.CancelIfLeftBehind(b, w.now)
		w.save(b)
		withdrawn = append(withdrawn, model.Withdrawal{From: b.ID, Offered: offer.Slot(), At: w.now})
	}
	return withdrawn, nil
}

// mayHaveLostOffers lists the bookings whose offers need checking: usually those that wait
// for the host. If a block lies on any proposal it lists all live ones, since no index finds proposals.
func (w *work) mayHaveLostOffers() ([]*model.Booking, error) {
	filter := model.Filter{Kind: model.KindBooking, Waiting: true}
	blocked := w.board().Calendar.UnderBlocks(timeline.Span{Start: timeline.Of(w.now), End: math.MaxInt64})
	if slices.ContainsFunc(blocked, change.IsID) {
		filter = model.Filter{Kind: model.KindBooking, Statuses: liveStatuses, From: w.now}
	}
	return list[*model.Booking](w.ctx, w.tx, filter)
}

// canGive reports whether the host still has a held deal's service and time.
func (w *work) canGive(door model.Door, deal model.Deal) bool {
	service := w.host.Service(deal.Service)
	return service != nil && booking.OpenTo(door, w.host.Definition, service) && w.board().StillFree(deal) == nil
}
