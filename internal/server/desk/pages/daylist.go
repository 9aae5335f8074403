package pages

import (
	"cmp"
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// mostListed bounds each part of the list, which every calendar page carries for a phone.
const mostListed = 150

// listing is the calendar as a list. On today's, what is over is folded away, so that who is next comes first.
type listing struct {
	earlier  []entry
	parts    []listPart
	cutShort bool
}

type listPart struct {
	title   string
	entries []entry
}

func (c *calendar) list(v *visit) (l listing) {
	entries := slices.DeleteFunc(c.listed, func(e entry) bool { return c.only != "" && !e.takes(c.only) })
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.Start, b.Start) })
	now, today := timeline.Of(v.Now), !c.week && c.date == v.Today()
	shown := 0
	for _, e := range entries {
		var title string
		switch {
		case today && e.End <= now:
			l.earlier = append(l.earlier, e)
			continue
		case today && e.Start <= now:
			title = "Now"
		case today:
			title = "Next"
		case c.week:
			title = v.Date(max(c.first, v.DateOf(e.Start.Time())), locale.WeekdayDay)
		}
		if shown == mostListed {
			l.cutShort = true
			break
		}
		if len(l.parts) == 0 || l.parts[len(l.parts)-1].title != title {
			l.parts = append(l.parts, listPart{title: title})
		}
		part := &l.parts[len(l.parts)-1]
		part.entries = append(part.entries, e)
		shown++
	}
	if extra := len(l.earlier) - mostListed; extra > 0 {
		l.earlier, l.cutShort = l.earlier[extra:], true
	}
	return l
}

// unpaid counts the bookings among some entries whose guests came, as far as is known, and have not paid.
func unpaid(entries []entry) (count int) {
	for _, e := range entries {
		if e.booking != nil && e.booking.Status != schcp.StatusNoShow && owes(*e.booking) {
			count++
		}
	}
	return count
}

// markedParameter names the booking that was just marked, so that it stays in view.
const markedParameter = "marked"

func (v *visit) justMarked(e entry) bool {
	return e.booking != nil && e.booking.ID == v.Query.Get(markedParameter)
}

// listAbout says what a line of the list is, and with whom.
func (v *visit) listAbout(e entry) string {
	switch {
	case e.booking != nil:
		return web.Dotted(e.booking.Service.Name, v.markedNames(e.booking.Resources), v.price(e.booking.Total))
	case e.look == lookOff && len(e.resources) > 0 && v.Host.Resource(e.resources[0]) != nil:
		return web.Dotted(e.about, v.Host.Resource(e.resources[0]).Name)
	}
	return e.about
}

// mark is a button of the list. A mark and its undoing have the same place, so the focus stays on it.
type mark struct{ place, action, label string }

// marks lists what can be said of a booking now.
func (v *visit) marks(b deskapi.Booking) (marks []mark) {
	confirmed := b.Status == schcp.StatusConfirmed
	switch {
	case !b.CheckedIn.IsZero():
		marks = append(marks, mark{"in", "not-in", "Undo check-in"})
	case confirmed && v.mayCheckIn(b):
		marks = append(marks, mark{"in", "check-in", "Check in"})
	}
	switch {
	case mayUndoNoShow(b):
		marks = append(marks, mark{"show", "not-no-show", "Undo no-show"})
	case b.Status == schcp.StatusNoShow:
		marks = append(marks, mark{"show", "check-in", "They came after all"})
	case confirmed && b.CheckedIn.IsZero() && !v.Now.Before(b.Start):
		marks = append(marks, mark{"show", "no-show", "No-show"})
	}
	switch {
	case isPaid(b) && b.Payment.ByHand():
		marks = append(marks, mark{"paid", "unpaid", "Undo paid"})
	case owes(b) && b.Status != schcp.StatusNoShow:
		marks = append(marks, mark{"paid", "paid", "Mark paid"})
	}
	return marks
}

// marking is an action of the list. It leads back to the booking's line, which shows what was done.
func marking[In any](do func(*ops.Desk, context.Context, string, In) (deskapi.Booking, error), read func(*visit) In) func(*visit) error {
	return func(v *visit) error {
		b, err := do(v.Desk, v.Ctx, v.Form.Get("id"), read(v))
		path := web.Address("", "date", v.Query.Get("date"), "view", v.Query.Get("view"), "resource", v.Query.Get("resource"), markedParameter, b.ID)
		if b.Told != nil {
			return v.changed(err, path, "Marked as paid, which confirms the booking.", b)
		}
		return v.doneAt(err, path+"#"+b.ID, "")
	}
}

var dayActions = actions{
	"check-in": marking((*ops.Desk).CheckIn, func(*visit) deskapi.CheckIn { return deskapi.CheckIn{} }),
	"not-in":   marking((*ops.Desk).CheckIn, func(*visit) deskapi.CheckIn { return deskapi.CheckIn{Undo: true} }),
	"no-show": marking((*ops.Desk).Attend, func(v *visit) deskapi.Attendance {
		return deskapi.Attendance{Seen: v.seen(), Status: schcp.StatusNoShow}
	}),
	"not-no-show": marking((*ops.Desk).Attend, undoNoShow),
	"paid":        marking((*ops.Desk).MarkPaid, func(v *visit) deskapi.Paid { return deskapi.Paid{Seen: v.seen()} }),
	"unpaid":      marking((*ops.Desk).MarkUnpaid, (*visit).seen),
}
