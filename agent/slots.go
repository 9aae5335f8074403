package agent

import (
	"context"
	"net/http"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Bounds on paging, so that no host can keep an agent reading for ever.
const (
	maxPages = 1000
	maxSlots = 100_000
)

// Availability reads one page of free times. It is signed if the client has a mandate.
func (h *Host) Availability(ctx context.Context, query schcp.AvailabilityRequest) (schcp.AvailabilityResponse, error) {
	var page schcp.AvailabilityResponse
	if err := h.checkTakesAddons(query.Addons); err != nil {
		return page, err
	}
	r := request{method: http.MethodPost, url: h.route("availability"), signed: h.client.Mandate != ""}
	if err := h.call(ctx, r, &query, &page); err != nil {
		return schcp.AvailabilityResponse{}, err
	}
	length := h.lengthAsked(query)
	for i, slot := range page.Slots {
		err := h.expect("is out of order, or not what was asked for",
			term{"slots.start", !slot.Start.Before(query.From) && slot.Start.Before(query.To)},
			term{"slots.start", i == 0 || slot.Start.After(page.Slots[i-1].Start)},
			term{"slots.end", length == 0 || lasts(slot.Slot, length)})
		if err != nil {
			return schcp.AvailabilityResponse{}, err
		}
	}
	return page, nil
}

// lasts reports whether a slot has a length. Whole days are counted on the
// calendar, so across a clock change they are up to two hours off.
func lasts(slot schcp.Slot, length time.Duration) bool {
	const day, clockChange = 24 * time.Hour, 2 * time.Hour
	off := (slot.End.Sub(slot.Start) - length).Abs()
	return off == 0 || length%day == 0 && off <= clockChange
}

// Slots reads the free times page by page: all of them, or the first query.Limit.
func (h *Host) Slots(ctx context.Context, query schcp.AvailabilityRequest) ([]schcp.FreeSlot, error) {
	var slots []schcp.FreeSlot
	for range maxPages {
		page, err := h.Availability(ctx, query)
		if err != nil {
			return nil, err
		}
		if len(slots) > 0 && len(page.Slots) > 0 && !page.Slots[0].Start.After(slots[len(slots)-1].Start) {
			return nil, h.invalid("cursor", "leads back to times already listed")
		}
		slots = append(slots, page.Slots...)
		switch {
		case query.Limit > 0 && len(slots) >= query.Limit:
			return slots[:query.Limit], nil
		case page.Cursor == "":
			return slots, nil
		case page.Cursor == query.Cursor || len(slots) > maxSlots:
			return nil, h.invalid("cursor", "never ends")
		}
		query.Cursor = page.Cursor
	}
	return nil, h.invalid("cursor", "never ends")
}

// IsOpen tells a full range from a closed one: it is open if one of its starts could
// be held were no time taken. That is not known at a host without
// schcp.CapabilityOpenings, or if the mandate's window hides part of the range.
func (h *Host) IsOpen(ctx context.Context, query schcp.AvailabilityRequest) (open, known bool, err error) {
	if !h.Has(schcp.CapabilityOpenings) {
		return false, false, nil
	}
	query.IncludeTaken, query.Limit, query.Cursor = true, 1, ""
	slots, err := h.Slots(ctx, query)
	if err != nil {
		return false, false, err
	}
	open = len(slots) > 0
	return open, open || h.showsAll(schcp.Slot{Start: query.From, End: query.To}), nil
}

func (h *Host) showsAll(times schcp.Slot) bool {
	if h.client.Mandate == "" {
		return true
	}
	mandate, err := h.mandate()
	if err != nil {
		return false
	}
	window, limited := mandate.Window()
	return !limited || window.Covers(times)
}
