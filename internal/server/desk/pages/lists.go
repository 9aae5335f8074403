package pages

import (
	"cmp"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/internal/web"
)

func listTabs(path string) []web.Link {
	return current(path, []web.Link{
		{Label: "Bookings", URL: at("/bookings")}, {Label: "Waitlist", URL: at("/waitlist")}, {Label: "Blocked guests", URL: at("/blocked")},
		{Label: "Network addresses", URL: at("/sources")},
	})
}

func (v *visit) search() deskapi.Query {
	return deskapi.Query{Search: typing.Line(v.query.Get("q")), From: deskapi.Time(v.query.Get("from")), To: deskapi.Time(v.query.Get("to")), Cursor: v.query.Get("after")}
}

// searchAfter is the address of the search's next page.
func (v *visit) searchAfter(after string) string {
	return at("/bookings", "q", v.query.Get("q"), "from", v.query.Get("from"), "to", v.query.Get("to"), "after", after)
}

func showBookings(v *visit) error {
	found, err := v.Bookings(v.ctx, v.search())
	if err != nil {
		return err
	}
	return v.render("/bookings", "Bookings", bookingsPage(v, found))
}

func showWaitlist(v *visit) error {
	page, err := v.Waitlist(v.ctx, v.query.Get("after"), 0)
	if err != nil {
		return err
	}
	return v.render("/bookings", "Waitlist", waitlistPage(v, page))
}

func removeEntry(v *visit) error {
	return v.done(v.Records.RemoveEntry(v.ctx, v.form.Get("id")), v.here()+"?"+v.r.URL.RawQuery, "removed")
}

func showBlocked(v *visit) error {
	blocked, err := v.BlockedGuests(v.ctx)
	if err != nil {
		return err
	}
	return v.render("/bookings", "Blocked guests", blockedPage(v, blocked))
}

func unblockGuest(v *visit) error {
	return v.done(v.Records.UnblockGuest(v.ctx, v.form.Get("id")), v.here(), "removed")
}

func showTimeOff(v *visit) error {
	off, err := v.TimeOff(v.ctx, v.Now, time.Time{})
	if err != nil {
		return err
	}
	clashes, err := v.Records.Clashes(v.ctx, v.Now, time.Time{})
	if err != nil {
		return err
	}
	var withdrawn []deskapi.WithdrawnOffer
	if v.form == nil && v.query.Has(aboutField) {
		if withdrawn, err = v.WithdrawnBy(v.ctx, v.query.Get(aboutField)); err != nil {
			return err
		}
	}
	return v.render("/time-off", "Time off", timeOffPage(v, off, clashes, withdrawn))
}

func addTimeOff(v *visit) error {
	first := v.form.Get("first")
	typed := func(day, clock string) deskapi.Time {
		return deskapi.Time(strings.TrimSpace(day + " " + v.form.Get(clock)))
	}
	off, err := v.Block(v.ctx, deskapi.NewTimeOff{
		Start: typed(first, "from"), End: typed(cmp.Or(v.form.Get("last"), first), "until"), Resources: v.form["resource"], Label: v.line("label"),
	})
	return v.done(err, v.here()+"?"+aboutField+"="+off.ID, "saved")
}

func removeTimeOff(v *visit) error {
	return v.done(v.Records.Unblock(v.ctx, v.form.Get("id")), v.here(), "removed")
}
