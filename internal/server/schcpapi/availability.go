package schcpapi

import (
	"cmp"
	"iter"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/slotcache"
	"github.com/pencil-scheduling/pencil/schcp"
)

// mostSlots bounds a page. It holds 62 days of starts every 10 minutes.
const mostSlots = 10_000

var pages = sync.Pool{New: func() any { return new([]byte) }}

func (d *Door) serveAvailability(w http.ResponseWriter, r *http.Request) error {
	c := d.anonymous(r)
	if schcp.IsSigned(r.Header) {
		if err := d.authenticate(&c, d.engine.Now()); err != nil {
			return err
		}
	}
	var in schcp.AvailabilityRequest
	if err := schcp.Decode(c.body, &in); err != nil {
		return err
	}
	query := availability.Query{
		Service: in.Service, From: timeline.Ceil(in.From), To: timeline.Ceil(in.To),
		Resource: in.Resource, PartySize: in.PartySize, Duration: time.Duration(in.Duration), Addons: in.Addons, IncludeTaken: in.IncludeTaken,
	}
	// A cursor is the start of the first slot that the page before left out.
	if in.Cursor != "" {
		next, err := strconv.ParseInt(in.Cursor, 10, 64)
		if err != nil || timeline.Instant(next) < query.From || timeline.Instant(next) >= query.To {
			return booking.Invalid("cursor", "the cursor is not one that this host gave for this range")
		}
		query.From = timeline.Instant(next)
	}
	listing, err := d.engine.Guest(c.host, c.caller).List(r.Context(), query)
	if err != nil {
		return err
	}
	if err := server.TakeTurn(r.Context()); err != nil {
		return err
	}
	buffer := pages.Get().(*[]byte)
	defer pages.Put(buffer)
	openEnded := c.host.Service(in.Service).Length.Open
	page, next := d.slots.AppendPage(append((*buffer)[:0], `{"slots":[`...), listing, slotcache.Position{}, min(cmp.Or(in.Limit, mostSlots), mostSlots),
		func(draft *slotcache.Draft, starts timeline.Span) {
			writeSlots(draft, listing.Slots(0, starts), c.host.Zone, openEnded)
		})
	if next != nil {
		*buffer = append(strconv.AppendInt(append(page, `],"cursor":"`...), int64(next.Start), 10), `"}`...)
	} else {
		*buffer = append(page, "]}"...)
	}
	server.Send(w, http.StatusOK, server.JSONType, *buffer)
	return nil
}

// writeSlots writes each FreeSlot by hand, since reflection would cost many
// times what finding it does.
func writeSlots(draft *slotcache.Draft, slots iter.Seq[availability.Slot], zone *time.Location, openEnded bool) {
	for slot := range slots {
		if !draft.Begin(slotcache.Position{Start: slot.Start}) {
			return
		}
		text := slot.Start.In(zone).AppendFormat(append(draft.Text, `{"start":"`...), time.RFC3339)
		if openEnded {
			text = append(text, `","open_end":true`...)
		} else {
			text = append(slot.End.In(zone).AppendFormat(append(text, `","end":"`...), time.RFC3339), '"')
		}
		if slot.SeatsLeft > 0 {
			text = strconv.AppendInt(append(text, `,"seats_left":`...), int64(slot.SeatsLeft), 10)
		}
		draft.Text = append(text, '}')
	}
}
