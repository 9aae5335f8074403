package engine

import (
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// elsewhereSerial numbers the spans that the calendar has.
const elsewhereSerial document.Single[int] = "elsewhere_serial"

// Elsewhere is what came of telling a calendar when its person is busy elsewhere.
type Elsewhere struct {
	// Serial is that of the spans which the calendar now has.
	Serial int
	// Live are its own bookings that are to come.
	Live []*model.Booking
}

// SetElsewhere replaces the spans in which a calendar's person is busy elsewhere, unless
// it has some with a higher serial. A serial of 0 always replaces them.
func (d *Desk) SetElsewhere(ctx context.Context, serial int, spans []timeline.Span) (Elsewhere, error) {
	return act(ctx, d, func(w *work) (Elsewhere, error) {
		if w.host.Kind != host.Person {
			return Elsewhere{}, booking.WrongState("only a person's calendar takes busy time; a business takes time off")
		}
		known, err := elsewhereSerial.Get(ctx, w.tx)
		if err != nil {
			return Elsewhere{}, err
		}
		live, err := list[*model.Booking](ctx, w.tx, model.Filter{Kind: model.KindBooking, Statuses: liveStatuses, From: w.now})
		if err != nil || serial != 0 && serial < known {
			return Elsewhere{known, live}, err
		}
		if err := w.keepElsewhere(timeline.Merge(spans)); err != nil || serial == known {
			return Elsewhere{serial, live}, err
		}
		return Elsewhere{serial, live}, elsewhereSerial.Put(ctx, w.tx, serial)
	})
}

// keepElsewhere keeps those of some merged spans that are not over.
func (w *work) keepElsewhere(spans []timeline.Span) error {
	record, err := w.record(model.ElsewhereID)
	if err != nil {
		return err
	}
	block, found := record.(*model.Block)
	if !found {
		block = &model.Block{ID: model.ElsewhereID, Cause: model.CauseElsewhere}
	}
	var uses []model.Use
	for _, span := range spans {
		if !model.Passed(span.End.Time(), w.sure) {
			uses = append(uses, model.Use{Owner: block.ID, Span: span})
		}
	}
	if !slices.Equal(uses, block.Uses) {
		block.Uses = uses
		w.save(block).erase = len(uses) == 0
	}
	return nil
}

// expireBlock erases a block at its deadline or, of time elsewhere, the part that is over.
func (w *work) expireBlock(block *model.Block) error {
	if block.Cause != model.CauseElsewhere {
		w.save(block).erase = true
		return nil
	}
	spans := make([]timeline.Span, len(block.Uses))
	for i, use := range block.Uses {
		spans[i] = use.Span
	}
	return w.keepElsewhere(spans)
}

// ownTime is what does not stand in the way of a calendar's own person.
var ownTime = []string{model.ElsewhereID}

// passesOver lists the blocks that do not stand in a guest's way.
func (g *Guest) passesOver() []string {
	if g.host.Kind == host.Person && g.caller.Door == model.DoorSchCP && g.caller.Guest == g.host.Owner {
		return slices.Clone(ownTime)
	}
	return nil
}

// passesOverFor is passesOver for a change. The person's time elsewhere does not keep
// a guest from a time that the booking has already, or that the person has offered.
func (g *Guest) passesOverFor(b *model.Booking, ask change.Ask) []string {
	asksFor := func(slot schcp.Slot) bool {
		return ask.Start.Equal(slot.Start) && (ask.End.IsZero() || ask.End.Equal(slot.End))
	}
	if ask.Start.IsZero() {
		ask.Start = b.Start
	}
	if offer := b.HostsOffer(); asksFor(b.Slot()) || offer != nil && asksFor(offer.Slot()) {
		return slices.Clone(ownTime)
	}
	return g.passesOver()
}
