package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// offeredEntries selects the entries that have left the queue to answer an offer.
var offeredEntries = model.Filter{Kind: model.KindEntry, Waiting: true}

// Join puts the guest on the waitlist. A time that comes free is offered as a
// hold, which the guest confirms or releases like any other.
func (g *Guest) Join(ctx context.Context, ask waitlist.Ask, details model.Details) (*model.Entry, error) {
	if err := checkDetails(details, false); err != nil {
		return nil, err
	}
	return write(ctx, g, func(w *work) (*model.Entry, error) { return g.join(w, ask, details) })
}

func (g *Guest) join(w *work, ask waitlist.Ask, details model.Details) (*model.Entry, error) {
	if err := g.allowsService(schcp.ActionHold, ask.Service); err != nil {
		return nil, err
	}
	check, err := g.standingFor(w, ask.Service)
	if err != nil {
		return nil, err
	}
	offered, err := list[*model.Entry](w.ctx, w.tx, offeredEntries)
	if err != nil {
		return nil, err
	}
	if details.Replies, err = booking.CheckReplies(g.caller.Door, w.host.Service(ask.Service), details.Replies); err != nil {
		return nil, err
	}
	entry, err := waitlist.Join(w.board(), &w.state.mutable.queue, offered, check.Who, ask, details)
	if err != nil {
		return nil, err
	}
	if err := g.allowsEntry(schcp.ActionHold, entry); err != nil {
		return nil, err
	}
	if err := cmp.Or(booking.CheckMailbox(check.Who, details.Contact), check.Entry(details.Contact)); err != nil {
		return nil, err
	}
	w.save(entry)
	return entry, nil
}

// JoinInstead is Join for the page, where someone who asks for the same service and
// times again is correcting their entry. If it is refused, that entry stays.
func (g *Guest) JoinInstead(ctx context.Context, ask waitlist.Ask, details model.Details) (*model.Entry, error) {
	if err := checkDetails(details, false); err != nil {
		return nil, err
	}
	return write(ctx, g, func(w *work) (*model.Entry, error) {
		var old *model.Entry
		err := each(w, model.Filter{Kind: model.KindEntry, Guest: g.caller.Guest}, func(entry *model.Entry) error {
			if waitlist.SameTimes(entry, ask) {
				old = entry
			}
			return nil
		})
		var entry *model.Entry
		switch {
		case err != nil:
			return nil, err
		case old == nil:
			entry, err = g.join(w, ask, details)
		case waitlist.SameWish(old, ask) && SameDetails(old.Details, details):
			return old, nil
		default:
			entry, err = g.replaceEntry(w, old, ask, details)
		}
		if err != nil {
			return nil, err
		}
		if entry.Status == schcp.WaitlistWaiting {
			entry.Announce(model.EventWaitlistJoined)
		}
		return entry, nil
	})
}

// replaceEntry makes a new entry, since the old one's link may have gone to a mistyped address.
func (g *Guest) replaceEntry(w *work, old *model.Entry, ask waitlist.Ask, details model.Details) (*model.Entry, error) {
	offered, keepsTurn := old.Status == schcp.WaitlistOffered, true
	var offer *model.Hold
	var err error
	switch {
	case offered && waitlist.SameWish(old, ask):
		offer, err = load[*model.Hold](w, old.Hold.ID)
	case offered:
		// The entry goes to the back of the queue. Otherwise its guest could keep the time by asking again and again.
		keepsTurn, err = false, w.passOn(old)
	}
	if err != nil {
		return nil, err
	}
	waitlist.Leave(old, w.now)
	old.Replaced, old.Hold = true, nil
	w.save(old)
	// Flushing stops the old entry from counting against the limits.
	if err := w.flush(); err != nil {
		return nil, err
	}
	entry, err := g.join(w, ask, details)
	if err != nil {
		return nil, err
	}
	entry.Replaces = true
	if keepsTurn {
		entry.Wish.Turn = old.Wish.Turn
	}
	if offer != nil {
		waitlist.Offer(entry, offer)
		w.save(offer)
	}
	return entry, nil
}

// Entry reads one of the guest's waitlist entries.
func (g *Guest) Entry(ctx context.Context, id string) (*model.Entry, error) {
	entry, err := readOwn[*model.Entry](ctx, g, id)
	if err != nil {
		return nil, err
	}
	if err := g.allowsEntry(schcp.ActionRead, entry); err != nil {
		return nil, err
	}
	return entry, g.engine.placeInQueue(ctx, g.host, entry)
}

// Entries lists the guest's waitlist entries, oldest first.
func (g *Guest) Entries(ctx context.Context) ([]*model.Entry, error) {
	if err := g.authenticateReader(ctx); err != nil {
		return nil, err
	}
	if err := g.allowsListing(); err != nil {
		return nil, err
	}
	entries, err := find[*model.Entry](ctx, g.engine, g.host, model.Filter{Kind: model.KindEntry, Guest: g.caller.Guest})
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e *model.Entry) bool { return g.allowsEntry(schcp.ActionRead, e) != nil })
	slices.SortFunc(entries, waitlist.ByAge)
	return entries, g.engine.placeInQueue(ctx, g.host, entries...)
}

// placeInQueue brings the entries' positions up to date.
func (e *Engine) placeInQueue(ctx context.Context, h *Host, entries ...*model.Entry) error {
	if !slices.ContainsFunc(entries, func(e *model.Entry) bool { return e.Status == schcp.WaitlistWaiting }) {
		return nil
	}
	return e.readQueue(ctx, h, func(queue *waitlist.Queue) { queue.Place(entries) })
}

// readQueue calls read with the host's waitlist. Writes change the cached one in place.
// If a write has done so since the snapshot, it may not have committed yet, so read
// then runs in a transaction of its own, which waits for that write.
func (e *Engine) readQueue(ctx context.Context, h *Host, read func(*waitlist.Queue)) error {
	// The host is found again because h's cache entry may have been evicted, and with it the lock.
	h, state, err := e.current(ctx, h)
	if err != nil {
		return err
	}
	if h.cache.readQueue(state, read) {
		return nil
	}
	return e.update(ctx, h.ID(), func(w *work) error {
		read(&w.state.mutable.queue)
		return nil
	})
}

// readQueue calls read with a snapshot's waitlist, and reports whether the snapshot still had it.
func (c *cached) readQueue(s *snapshot, read func(*waitlist.Queue)) bool {
	c.writing.Lock()
	defer c.writing.Unlock()
	if s.mutable.stamp != s.stamp {
		return false
	}
	read(&s.mutable.queue)
	return true
}

// Waitlist lists a page of the entries that wait or have an offer, in turn. The
// cursor is empty on the last page.
func (d *Desk) Waitlist(ctx context.Context, cursor string, limit int) (page []*model.Entry, next string, err error) {
	var last model.Wish
	if cursor != "" {
		if _, err := fmt.Sscanf(cursor, turnCursor, &last.Turn, &last.EntryID); err != nil {
			return nil, "", badCursor()
		}
	}
	offered, err := find[*model.Entry](ctx, d.engine, d.host, offeredEntries)
	if err != nil {
		return nil, "", err
	}
	var wishes []*model.Wish
	if err := d.engine.readQueue(ctx, d.host, func(queue *waitlist.Queue) { wishes = queue.After(&last, offered, limit+1) }); err != nil {
		return nil, "", err
	}
	if len(wishes) > limit {
		wishes, next = wishes[:limit], fmt.Sprintf(turnCursor, wishes[limit-1].Turn, wishes[limit-1].EntryID)
	}
	ids := make([]string, len(wishes))
	for i, wish := range wishes {
		ids[i] = wish.EntryID
	}
	if page, err = getAll[*model.Entry](ctx, d.engine, d.host, ids); err != nil {
		return nil, "", err
	}
	// One may have ended since the queue was read.
	page = slices.DeleteFunc(page, func(e *model.Entry) bool { return !e.Open() })
	return page, next, d.engine.placeInQueue(ctx, d.host, page...)
}

const turnCursor = "%d.%s"

// Leave takes the guest off the waitlist, and passes on any time offered to them.
func (g *Guest) Leave(ctx context.Context, id string) (*model.Entry, error) {
	return g.LeaveIf(ctx, id, nil)
}

// LeaveIf is Leave under a precondition.
func (g *Guest) LeaveIf(ctx context.Context, id string, require EntryPrecondition) (*model.Entry, error) {
	return write(ctx, g, func(w *work) (*model.Entry, error) {
		entry, err := g.entryToChange(w, id, require)
		if err != nil {
			return nil, err
		}
		return entry, w.leave(entry)
	})
}

func (w *work) leave(entry *model.Entry) error {
	if entry.Status == schcp.WaitlistOffered {
		if err := w.passOn(entry); err != nil {
			return err
		}
	}
	waitlist.Leave(entry, w.now)
	w.save(entry)
	return nil
}

// passOn releases the time that is offered to an entry.
func (w *work) passOn(entry *model.Entry) error {
	hold, err := load[*model.Hold](w, entry.Hold.ID)
	if err != nil {
		return err
	}
	if err := booking.Release(hold, w.now); err != nil {
		return err
	}
	return w.saveHold(hold)
}

// flushAndOffer writes what is saved, and offers the time that it freed to the
// waitlist. Doing so in the same transaction keeps a newcomer from getting it first.
func (w *work) flushAndOffer() error {
	if err := w.flush(); err != nil {
		return err
	}
	freed, passedOn := w.freed, w.passedOn
	w.freed, w.passedOn = nil, nil
	for turn := 0; len(freed) > 0 && !w.host.Suspended; {
		wish, slot := w.state.mutable.queue.Next(w.board(), freed, turn)
		if wish == nil {
			break
		}
		turn = wish.Turn
		entry, err := load[*model.Entry](w, wish.EntryID)
		if err != nil {
			return err
		}
		if waitlist.OnlyAdjacent(entry, slot, freed, passedOn) {
			continue
		}
		if err := w.offer(entry, slot); err != nil {
			return err
		}
		if err := w.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (w *work) offer(entry *model.Entry, slot timeline.Span) error {
	wish := entry.Wish
	w.save(entry)
	request := availability.Request{Service: wish.Service, Start: slot.Start, Resource: wish.Resource, Location: wish.Location, PartySize: wish.PartySize, Addons: wish.Addons}
	var deal model.Deal
	service, err := w.bookableService(wish.Service, entry.Requester)
	if err == nil && entry.Door == model.DoorPage {
		err = booking.CheckEligible(w.host.Definition, service, entry.Requester)
	}
	if err == nil {
		if !service.Length.Open {
			request.End = slot.End
		}
		deal, err = w.board().Deal(entry.Door, request, entry.Place)
	}
	// The entry ends if the host no longer serves this guest or goes to their place.
	if _, refused := errors.AsType[*schcp.Refusal](err); refused {
		waitlist.Expire(entry, w.now)
		return nil
	}
	if err != nil {
		return err
	}
	check, err := w.standingOf(entry.Requester)
	if err != nil {
		return err
	}
	// A guest who is at a ceiling keeps their place, and the time passes on.
	deal, atCeiling := w.admit(check, deal)
	if atCeiling != nil {
		return nil
	}
	hold := booking.NewHold(check.Who, deal, w.now, model.Earliest(w.now.Add(service.WaitlistHold), deal.Start))
	waitlist.Offer(entry, hold)
	return w.openHold(hold)
}
