package person

import (
	"cmp"
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A Clash is a time at which the person is busy already.
type Clash struct {
	// Title is empty for an outside calendar, of which only times are kept.
	Title string
	Slot  schcp.Slot
	// Unanswered marks an invitation that they have not said yes to.
	Unanswered bool
}

// Clashes lists what a slot runs into, as far as is known without asking their own
// calendar. Own, which may be nil, leaves out the booking or meeting that the slot is for.
func (p *Person) Clashes(ctx context.Context, slot schcp.Slot, own func(Entry) bool) ([]Clash, error) {
	from, to := slot.Start, busyUntil(slot)
	agenda, err := p.Agenda(ctx)
	if err != nil {
		return nil, err
	}
	var clashes []Clash
	for _, e := range agenda {
		if own != nil && own(e) {
			continue
		}
		if taken := e.takes(from, to); len(taken) > 0 {
			clashes = append(clashes, Clash{e.Title, taken[0], e.OnCalendar && e.Status == schcp.StatusPendingHost})
		}
	}
	outside, err := p.Outside.Busy(ctx, timeline.Span{Start: timeline.Of(from), End: timeline.Of(to)})
	for _, span := range outside {
		clashes = append(clashes, Clash{Slot: schcp.Slot{Start: span.Start.Time(), End: span.End.Time()}})
	}
	return clashes, err
}

// isBooking and isMeeting are for Clashes.
func isBooking(host, id string) func(Entry) bool {
	return func(e Entry) bool { return e.Host == host && e.ID == id }
}

func isMeeting(id string) func(Entry) bool { return func(e Entry) bool { return e.Meeting == id } }

// SlotInQuestion is the time that an invitation asks about, or else its own.
func (i Invitation) SlotInQuestion() schcp.Slot {
	if change := cmp.Or(i.Draft, askedChange(i.Booking)); change != nil {
		return change.Slot
	}
	return i.Slot
}

// ClashesOf is Clashes for an invitation's time in question.
func (p *Person) ClashesOf(ctx context.Context, i Invitation) ([]Clash, error) {
	return p.Clashes(ctx, i.SlotInQuestion(), func(e Entry) bool { return e.OnCalendar && e.ID == i.ID })
}

// ClashWarnings words clashes for the person.
func (p Profile) ClashWarnings(clashes []Clash) (warnings []string) {
	const most = 3
	for _, clash := range clashes[:min(len(clashes), most)] {
		busy := "This clashes with your own time: you are busy on " + p.SlotWords(clash.Slot)
		switch {
		case clash.Unanswered:
			warnings = append(warnings, "This clashes with an invitation that is not agreed yet: "+schcp.Quoted(clash.Title)+", on "+p.SlotWords(clash.Slot)+".")
		case clash.Title == "":
			warnings = append(warnings, busy+".")
		default:
			warnings = append(warnings, busy+", with "+schcp.Quoted(clash.Title)+".")
		}
	}
	return warnings
}

// warnOfClashes gives a consent its time, and puts what that runs into before its other warnings.
func (r reviewer) warnOfClashes(ctx context.Context, consent *Consent, slot schcp.Slot, own func(Entry) bool) error {
	clashes, err := r.Clashes(ctx, slot, own)
	bare := make([]Clash, len(clashes))
	for i, clash := range clashes {
		bare[i] = Clash{Slot: clash.Slot}
	}
	// An agent can open its request's page, and another than the person's own may know only when they are busy.
	if !r.pairing.Own {
		clashes = bare
	}
	consent.Slot, consent.Warnings = slot, append(r.profile.ClashWarnings(clashes), consent.Warnings...)
	consent.BareClashes = r.profile.ClashWarnings(bare)
	return err
}

// WarningsForAnyone are a request's warnings without the titles of the person's other bookings.
func (c *Consent) WarningsForAnyone() []string {
	return slices.Concat(c.BareClashes, c.Warnings[len(c.BareClashes):])
}
