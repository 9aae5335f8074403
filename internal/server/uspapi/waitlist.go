package uspapi

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

func noEntry() *usp.Error { return usp.Errorf(usp.EntryNotFound, "There is no such waitlist entry.") }

func (d *door) joinWaitlist(ctx context.Context, c *call, r *usp.JoinRequest) (*usp.EntryResponse, error) {
	def := c.Target.Definition
	s := serviceFor(c, r.ServiceID)
	if s == nil {
		return nil, unknownService()
	}
	ask := waitlist.Ask{Service: s.ID}
	var err error
	if ask.Windows, err = preferredWindows(def, s, r.PreferredSlots, c.Now); err != nil {
		return nil, err
	}
	if r.SlotID != "" {
		slot, err := parseSlot(def, s.ID, r.SlotID)
		if err != nil {
			return nil, err
		}
		ask.Windows = append(ask.Windows, schcp.Window{From: slot.Start, To: cmp.Or(slot.End, slot.Start)})
		ask.Resource, ask.Location = slot.Resource, slot.Location
		if request, err := slot.Request(); err == nil && s.Length.Variable() {
			ask.Duration = request.Length(def)
		}
	}
	if ask.Place, err = placeOf(s, r.DeliveryAddress); err != nil {
		return nil, err
	}
	details, err := newDetails(c, &r.Buyer, "", model.BuyerDetails{Preferred: r.PreferredSlots, Address: r.DeliveryAddress})
	if err != nil {
		return nil, err
	}
	entry, err := write(ctx, d, c, nil, func(g *engine.Guest) (*model.Entry, error) { return g.Join(ctx, ask, details) })
	if err != nil {
		return nil, translate(err, noEntry())
	}
	return &usp.EntryResponse{Entry: renderEntry(c.Target, entry), Credential: credential(c, entry.ID, entry.Expires().Add(7*day))}, nil
}

// partsOfDay say when a slot must start.
var partsOfDay = map[string]timeline.Range{
	"morning":   {From: 0, To: 12 * time.Hour},
	"afternoon": {From: 12 * time.Hour, To: 17 * time.Hour},
	"evening":   {From: 17 * time.Hour, To: day},
}

// preferredWindows turns preferences into the windows that a slot must lie in.
// Each day of a part of the day is a window, so without an end date it runs four weeks.
func preferredWindows(def *host.Definition, s *host.Service, preferred []usp.PreferredSlot, now time.Time) ([]schcp.Window, error) {
	zone := timeline.In(def.Zone)
	today, horizon := zone.Date(timeline.Of(now)), zone.Date(timeline.Of(now.Add(s.Horizon)))
	var windows []schcp.Window
	add := func(from, before timeline.Instant) {
		if to := before - 1; timeline.Of(now) < to {
			if !s.Length.Open {
				to = to.Add(shortestAlone(s))
			}
			windows = append(windows, schcp.Window{From: from.Time(), To: to.Time()})
		}
	}
	for _, p := range preferred {
		name := strings.ToLower(p.TimeOfDay)
		part, partial := partsOfDay[name]
		first, okFirst := dateOr(p.StartDate, today)
		last, okLast := dateOr(p.EndDate, max(first, horizon))
		if partial && p.EndDate == "" {
			last = max(first, today) + 27
		}
		switch {
		case !partial && name != "" && name != "any":
			return nil, usp.Errorf(usp.ValidationError, "preferred_slots: time_of_day must be morning, afternoon, evening or any.")
		case !okFirst || !okLast || last < first:
			return nil, usp.Errorf(usp.ValidationError, "preferred_slots: start_date and end_date must be dates such as 2027-03-15, in that order.")
		case !partial && first <= horizon:
			add(zone.At(max(first, today), 0), zone.At(min(last, horizon)+1, 0))
		}
		for date := max(first, today); partial && date <= min(last, horizon) && len(windows) <= waitlist.MaxWindows; date++ {
			add(zone.At(date, part.From), zone.At(date, part.To))
		}
	}
	switch {
	case len(windows) > waitlist.MaxWindows:
		return nil, usp.Errorf(usp.ValidationError, "preferred_slots may name a time of day on at most %d days.", waitlist.MaxWindows)
	case len(windows) == 0 && len(preferred) > 0:
		return nil, usp.Refuse(usp.BookingWindowViolated, "Every preferred slot is in the past, or further ahead than this service can be booked.")
	}
	return windows, nil
}

func dateOr(text string, otherwise timeline.Date) (timeline.Date, bool) {
	if text == "" {
		return otherwise, true
	}
	return timeline.ParseDate(text)
}

func (d *door) listWaitlist(ctx context.Context, c *call, r *usp.ListWaitlistRequest) (*usp.ListWaitlistResponse, error) {
	entries, err := d.reader(c).Entries(ctx)
	if err != nil {
		return nil, translate(err, nil)
	}
	entries = slices.DeleteFunc(entries, func(e *model.Entry) bool {
		return cmp.Or(r.ServiceID, e.Wish.Service) != e.Wish.Service || cmp.Or(r.Status, entryStatus(e)) != entryStatus(e)
	})
	out := &usp.ListWaitlistResponse{Pagination: usp.WaitlistPagination{Total: len(entries)}}
	if cursor := r.Pagination.Cursor; cursor != "" {
		next := slices.IndexFunc(entries, func(e *model.Entry) bool { return e.ID == cursor })
		if next < 0 {
			return nil, staleCursor()
		}
		entries = entries[next:]
	}
	if size := r.Pagination.Size(usualServices, mostServices); len(entries) > size {
		entries, out.Pagination.NextCursor = entries[:size], entries[size].ID
	}
	for _, entry := range entries {
		out.Entries = append(out.Entries, *renderEntry(c.Target, entry))
	}
	return out, nil
}

func (d *door) ownEntry(ctx context.Context, c *call, id string) (*model.Entry, error) {
	entry, err := d.reader(c).Entry(ctx, id)
	if err != nil {
		return nil, translate(err, noEntry())
	}
	return entry, checkCredentialLive(c, !entry.Open())
}

func (d *door) getEntry(ctx context.Context, c *call, r *usp.EntryRequest) (*usp.EntryResponse, error) {
	entry, err := d.ownEntry(ctx, c, r.EntryID)
	if err != nil {
		return nil, err
	}
	return &usp.EntryResponse{Entry: renderEntry(c.Target, entry)}, nil
}

// changeEntry changes an entry at the revision that the caller names, and answers
// with the entry as it then stands, beside any refusal.
func changeEntry[R any](ctx context.Context, d *door, c *call, id string, apply func(*engine.Guest, engine.EntryPrecondition) (R, error)) (*usp.EntryResponse, R, error) {
	var none R
	if c.Caller.Mechanism == usp.ScopedCredential {
		if _, err := d.ownEntry(ctx, c, id); err != nil {
			return nil, none, err
		}
	}
	record, err := write(ctx, d, c, nil, func(g *engine.Guest) (R, error) {
		return apply(g, func(entry *model.Entry) error {
			if err := checkRevision(c, entryRevision(entry)); err != nil || entry.Status != schcp.WaitlistBooked {
				return err
			}
			return schcp.Refuse(schcp.CodeConflict, reasonAccepted, "the offer was accepted, and became booking %s", entry.BookingID)
		})
	})
	out := &usp.EntryResponse{}
	if refusal := refusalIn(translate(err, nil)); refusal != nil {
		if refusal.Code == usp.HoldExpired {
			refusal.Code = usp.OfferExpired
		}
		out.Messages = []usp.Message{*refusal}
	} else if err != nil {
		return nil, none, translate(err, noEntry())
	}
	// An ended entry may be erased at once, so it is read again only if the write did not return it.
	entry, _ := any(record).(*model.Entry)
	if entry == nil {
		entry, _ = d.reader(c).Entry(ctx, id)
	}
	if entry != nil {
		out.Entry = renderEntry(c.Target, entry)
	}
	return out, record, nil
}

func (d *door) leaveWaitlist(ctx context.Context, c *call, r *usp.EntryRequest) (*usp.EntryResponse, error) {
	out, _, err := changeEntry(ctx, d, c, r.EntryID, func(g *engine.Guest, require engine.EntryPrecondition) (*model.Entry, error) {
		return g.LeaveIf(ctx, r.EntryID, require)
	})
	// The contract allows only a removed entry in this answer, and one that had ended stays as it ended.
	if err == nil && out.Entry != nil && out.Entry.Status != "removed" {
		if out.Refusal() == nil {
			out.Messages = []usp.Message{*usp.Refuse(usp.InvalidTransition, "The entry is "+out.Entry.Status+", and no longer waits.")}
		}
		out.Entry = nil
	}
	return out, err
}

func (d *door) declineOffer(ctx context.Context, c *call, r *usp.EntryRequest) (*usp.EntryResponse, error) {
	out, _, err := changeEntry(ctx, d, c, r.EntryID, func(g *engine.Guest, require engine.EntryPrecondition) (*model.Entry, error) {
		return g.DeclineOffer(ctx, r.EntryID, require)
	})
	return out, err
}

func (d *door) acceptOffer(ctx context.Context, c *call, r *usp.AcceptRequest) (*usp.EntryResponse, error) {
	out, b, err := changeEntry(ctx, d, c, r.EntryID, func(g *engine.Guest, require engine.EntryPrecondition) (*model.Booking, error) {
		return g.AcceptOffer(ctx, r.EntryID, require)
	})
	if b != nil {
		out.Booking, out.Credential = renderBooking(c.Target, b), bookingCredential(c, b)
	}
	return out, err
}
