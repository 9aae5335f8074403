package engine

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Busy is all the busy time of one of a resource's outside calendars.
type Busy struct {
	Resource string
	// Calendar is a host.Calendar's ID.
	Calendar string
	Spans    []timeline.Span
}

// SetBusy replaces the busy time of outside calendars. A calendar that is not
// given keeps what it had; one that the definition no longer has is passed over.
func (e *Engine) SetBusy(ctx context.Context, id string, busy ...Busy) error {
	return e.update(ctx, id, func(w *work) error {
		if w.host.Definition == nil {
			return ErrNoHost
		}
		if err := w.replaceBusy(busy); err != nil || len(w.unsaved) == 0 {
			return err
		}
		_, err := w.withdrawLostOffers()
		return err
	})
}

func (w *work) replaceBusy(busy []Busy) error {
	known, err := list[*model.Block](w.ctx, w.tx, model.Filter{Kind: model.KindBlock, Statuses: []string{string(model.CauseOutside)}})
	if err != nil {
		return err
	}
	for _, block := range known {
		w.records[block.ID] = &tracked{record: block, claim: block.Claim()}
		if !connected(w.host.Definition, block.Resource, block.Calendar) {
			w.save(block).erase = true
		}
	}
	for _, source := range busy {
		if !connected(w.host.Definition, source.Resource, source.Calendar) {
			continue
		}
		block := &model.Block{ID: model.NewID("cal", w.now), Cause: model.CauseOutside, Resource: source.Resource, Calendar: source.Calendar}
		if i := slices.IndexFunc(known, func(b *model.Block) bool { return b.Resource == source.Resource && b.Calendar == source.Calendar }); i >= 0 {
			block = known[i]
		}
		spans := w.withUnreadBusy(source.Spans, block.Uses)
		uses := make([]model.Use, len(spans))
		for i, span := range spans {
			uses[i] = model.Use{Owner: block.ID, Resource: source.Resource, Span: span}
		}
		if !slices.Equal(uses, block.Uses) {
			block.Uses = uses
			w.save(block)
		}
	}
	return nil
}

// withUnreadBusy adds to a reading the known busy time that a wrong clock may have
// left out of it: what seems to be over, or lies beyond where the reading ends.
func (w *work) withUnreadBusy(read []timeline.Span, known []model.Use) []timeline.Span {
	ahead, behind := w.sure.Before(w.now), w.engine.clock.Status().Behind()
	if !ahead && !behind {
		return read
	}
	var readUntil timeline.Instant
	for _, span := range read {
		readUntil = max(readUntil, span.End)
	}
	spans := slices.Clone(read)
	for _, use := range known {
		if ahead && use.Span.End <= timeline.Of(w.now) || behind && use.Span.Start >= readUntil {
			spans = append(spans, use.Span)
		}
	}
	return timeline.Merge(spans)
}

func connected(def *host.Definition, resourceID, calendarID string) bool {
	resource := def.Resource(resourceID)
	return resource != nil && slices.ContainsFunc(resource.Calendars, func(c host.Calendar) bool { return c.ID == calendarID })
}

// TimeOff is time that the host keeps for itself.
type TimeOff struct {
	// Resources may be empty, for all of the desk's.
	Resources  []string
	Start, End time.Time
	Label      string
}

func (off TimeOff) span() timeline.Span {
	return timeline.Span{Start: timeline.Of(off.Start), End: timeline.Of(off.End)}
}

func (off TimeOff) check(def *host.Definition, now time.Time) error {
	const longest = 2 * 366 * 24 * time.Hour
	switch span := off.span(); {
	case span.Empty():
		return booking.Invalid("end", "time off must end after it starts")
	case !off.End.After(now):
		return booking.Invalid("end", "that time has passed")
	case span.Duration() > longest:
		return booking.Invalid("end", "time off may last two years at most")
	}
	for _, id := range off.Resources {
		if def.Resource(id) == nil {
			return noSuchResource(def, id)
		}
	}
	return checkLine("label", off.Label)
}

// Block takes time off. It ends the offers of that time, which WithdrawnBy lists,
// but cancels nothing: Clashes lists the bookings under it.
func (d *Desk) Block(ctx context.Context, off TimeOff) (*model.Block, error) {
	return actOnce(ctx, d, func(w *work) (*model.Block, error) {
		if err := off.check(w.host.Definition, w.now); err != nil {
			return nil, err
		}
		span := off.span()
		block := &model.Block{ID: model.NewID("off", w.now), Cause: model.CauseTimeOff, Label: off.Label}
		for _, id := range slices.Compact(slices.Sorted(slices.Values(off.Resources))) {
			block.Uses = append(block.Uses, model.Use{Owner: block.ID, Resource: id, Span: span})
		}
		if len(off.Resources) == 0 {
			block.Uses = []model.Use{{Owner: block.ID, Resource: string(w.column), Span: span}}
		}
		if err := w.column.requireBlock(block); err != nil {
			return nil, err
		}
		w.save(block)
		withdrawn, err := w.withdrawLostOffers()
		if len(withdrawn) > 0 {
			block.Withdrawn = withdrawn
			w.save(block)
		}
		return block, err
	})
}

func noSuchResource(def *host.Definition, id string) error {
	var known []string
	for _, r := range def.Resources {
		known = append(known, r.ID+" ("+r.Name+")")
	}
	return booking.Invalid("resources", "%s has no resource with the id %q; its ids are %s", def.Name, id, strings.Join(known, ", "))
}

// Withdrawn is an offer that time off ended, with its booking or waitlist entry as that is now.
type Withdrawn struct {
	model.Withdrawal
	Record model.Record
}

// WithdrawnBy lists the offers that some time off ended, but for those whose record is erased.
func (d *Desk) WithdrawnBy(ctx context.Context, timeOffID string) (all []Withdrawn, err error) {
	err = d.engine.view(ctx, d.host, func(r Reader) error {
		found, _, err := readRecord(ctx, r, timeOffID)
		block, ok := found.(*model.Block)
		if !ok {
			return err
		}
		for _, withdrawal := range block.Withdrawn {
			record, _, err := readRecord(ctx, r, withdrawal.From)
			if err != nil {
				return err
			}
			if record != nil && d.column.shows(record) {
				all = append(all, Withdrawn{withdrawal, record})
			}
		}
		return nil
	})
	return all, err
}

// Unblock takes time off away.
func (d *Desk) Unblock(ctx context.Context, id string) error {
	return d.update(ctx, func(w *work) error {
		block, err := load[*model.Block](w, id)
		if err != nil || block.Cause != model.CauseTimeOff || !w.column.shows(block) {
			return orRefusal(err, schcp.Refuse(schcp.CodeNotFound, "", "there is no such time off"))
		}
		if err := w.column.requireBlock(block); err != nil {
			return err
		}
		w.save(block).erase = true
		return nil
	})
}

// Blocks lists the time off and busy time that overlap [from, to). An outside
// calendar is one block, with all its spans, and so is a person's time elsewhere.
func (d *Desk) Blocks(ctx context.Context, from, to time.Time) ([]*model.Block, error) {
	return findAt[*model.Block](ctx, d, model.Filter{
		Kind: model.KindBlock, Statuses: []string{string(model.CauseTimeOff), string(model.CauseOutside), string(model.CauseElsewhere)}, From: from, To: to,
	})
}

// Clashes lists the live bookings in [from, to) on which time off or an outside
// event lies, by start. A zero to has no bound.
func (d *Desk) Clashes(ctx context.Context, from, to time.Time) ([]*model.Booking, error) {
	_, state, err := d.engine.current(ctx, d.host)
	if err != nil {
		return nil, err
	}
	within := timeline.Span{Start: timeline.Of(from), End: math.MaxInt64}
	if !to.IsZero() {
		within.End = timeline.Of(to)
	}
	bookings, err := getAll[*model.Booking](ctx, d.engine, d.host, state.calendar.UnderBlocks(within))
	// The calendar also has what is over, and counts buffers.
	bookings = slices.DeleteFunc(inColumn(d.column, bookings), func(b *model.Booking) bool { return !b.Status.Live() || !b.Span().Overlaps(within) })
	slices.SortFunc(bookings, func(a, b *model.Booking) int { return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.ID, b.ID)) })
	return bookings, err
}
