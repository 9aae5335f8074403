package ops

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Slots lists the first free starts.
func (d *Desk) Slots(ctx context.Context, q deskapi.SlotQuery) ([]schcp.Slot, error) {
	times := typed{desk: d}
	from, to := times.span("from", q.From, "to", q.To)
	if times.err != nil {
		return nil, times.err
	}
	query, openEnd, err := d.slotQuery(ctx, q)
	if err != nil {
		return nil, err
	}
	from = cmp.Or(from, d.Now)
	query.From, query.To = timeline.Of(from), timeline.Of(cmp.Or(to, from.AddDate(0, 0, 7)))
	free, err := d.Records.Slots(ctx, query)
	if err != nil {
		return nil, err
	}
	var slots []schcp.Slot
	for slot := range free {
		terms := model.Terms{Start: slot.Start.Time(), End: slot.End.Time(), OpenEnd: openEnd}
		slots = append(slots, d.slot(terms.Slot()))
		if len(slots) == LongestPage {
			break
		}
	}
	return slots, nil
}

// slotQuery is the query without its range, and says whether its slots are open-ended.
func (d *Desk) slotQuery(ctx context.Context, q deskapi.SlotQuery) (query availability.Query, openEnd bool, err error) {
	if q.Moving == "" {
		query = availability.Query{Service: q.Service, PartySize: q.PartySize}
		query.Resource, query.Assign = d.with(q.Service, q.Resource)
		if q.Addons != nil {
			query.Addons = *q.Addons
		}
		service := d.Host.Service(q.Service)
		return query, service != nil && service.Length.Open, nil
	}
	b, err := d.Records.Booking(ctx, q.Moving)
	if err != nil {
		return query, false, err
	}
	ask := d.withWhom(b, q.Resource, q.AnyResource)
	ask.Addons = q.Addons
	return change.Query(d.Host.Definition, b, ask), b.OpenEnd, nil
}

// Block takes time off, and lists the bookings and sessions under it and the offers that it ended.
func (d *Desk) Block(ctx context.Context, in deskapi.NewTimeOff) (deskapi.TimeOff, error) {
	if in.Start == "" {
		return deskapi.TimeOff{}, booking.Invalid("start", "time off needs its start")
	}
	times := typed{desk: d}
	start, end := times.span("start", in.Start, "end", in.End)
	if in.End == "" {
		end = times.moment("start", in.Start, d.Now).End()
	}
	if times.err != nil {
		return deskapi.TimeOff{}, times.err
	}
	if in.End == "" && end.Equal(start) {
		return deskapi.TimeOff{}, booking.Invalid("end", "time off that starts at a time of day needs its end")
	}
	block, err := d.Records.Block(ctx, engine.TimeOff{Resources: in.Resources, Start: start, End: end, Label: in.Label})
	if err != nil {
		return deskapi.TimeOff{}, err
	}
	off := d.timeOff(block)
	if off.Withdrawn, err = d.WithdrawnBy(ctx, block.ID); err != nil {
		return deskapi.TimeOff{}, err
	}
	spared := func(resources []string) bool {
		return len(in.Resources) > 0 && !slices.ContainsFunc(resources, func(id string) bool { return slices.Contains(in.Resources, id) })
	}
	stopped, err := d.Records.StoppedSessions(ctx, start, end)
	if err != nil {
		return deskapi.TimeOff{}, err
	}
	off.Sessions = each(slices.DeleteFunc(stopped, func(s availability.Session) bool { return spared(taken(s.Uses, block)) }), d.Session)
	clashes, err := d.Records.Clashes(ctx, start, end)
	off.Clashes = each(slices.DeleteFunc(clashes, func(b *model.Booking) bool { return spared(taken(b.Uses, block)) }), d.View)
	return off, err
}

// taken lists the resources that some uses have during time off, with the halves of a joined one.
func taken(uses []model.Use, off *model.Block) (ids []string) {
	for _, use := range uses {
		if use.Span.Overlaps(off.Uses[0].Span) {
			ids = append(ids, use.Resource)
		}
	}
	return ids
}

func (d *Desk) timeOff(block *model.Block) deskapi.TimeOff {
	span := block.Uses[0].Span
	off := deskapi.TimeOff{ID: block.ID, Start: span.Start.In(d.Host.Zone), End: span.End.In(d.Host.Zone), Label: block.Label}
	for _, use := range block.Uses {
		if use.Resource != "" {
			off.Resources = append(off.Resources, d.resource(use.Resource))
		}
	}
	return off
}

// TimeOff lists the time off that overlaps [from, to). A zero to has no bound.
func (d *Desk) TimeOff(ctx context.Context, from, to time.Time) ([]deskapi.TimeOff, error) {
	blocks, err := d.Records.Blocks(ctx, from, to)
	return each(slices.DeleteFunc(blocks, func(b *model.Block) bool { return b.Cause != model.CauseTimeOff }), d.timeOff), err
}

// Waitlist lists a page of the entries that wait or have an offer, in turn. A zero limit is the usual one.
func (d *Desk) Waitlist(ctx context.Context, cursor string, limit int) (page deskapi.List[deskapi.Entry], err error) {
	if limit, err = pageSize(limit); err != nil {
		return page, err
	}
	entries, next, err := d.Records.Waitlist(ctx, cursor, limit)
	page.Cursor, page.Items = next, each(entries, d.entry)
	return page, err
}

func (d *Desk) entry(e *model.Entry) deskapi.Entry {
	entry := deskapi.Entry{
		ID: e.ID, Status: e.Status, Position: e.Position, Guest: e.Contact,
		Service: schcp.Named{ID: e.Wish.Service, Name: e.Wish.Service},
		Windows: each(e.Wish.Windows, func(w timeline.Span) schcp.Slot { return d.slot(schcp.Slot{Start: w.Start.Time(), End: w.End.Time()}) }),
	}
	if service := d.Host.Service(e.Wish.Service); service != nil {
		entry.Service.Name = service.Name
	}
	if e.Status == schcp.WaitlistOffered {
		entry.Offered = new(d.slot(e.Hold.Slot()))
	}
	return entry
}

// Days reads a range that starts at a typed day or time. Without last, it ends
// with that day; without either, it has no bounds.
func (d *Desk) Days(first, last deskapi.Time) (from, to time.Time, err error) {
	times := typed{desk: d}
	from, to = times.span("day", first, "last_day", last)
	if first != "" && last == "" {
		zone := timeline.In(d.Host.Zone)
		to = zone.Day(zone.Date(timeline.Of(from))).End.Time()
	}
	return from, to, times.err
}
