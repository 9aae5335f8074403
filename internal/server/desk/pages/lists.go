package pages

import (
	"cmp"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/internal/web"
)

func (v *visit) listTabs(path string) []web.Link {
	return v.links(path, []place{
		{path: "/bookings", label: "Bookings"}, {path: "/waitlist", label: "Waitlist"}, {path: "/blocked", label: "Blocked guests"},
		{path: "/sources", label: "Network addresses"},
	})
}

func (v *visit) search() deskapi.Query {
	return deskapi.Query{Search: typing.Line(v.Query.Get("q")), From: deskapi.Time(v.Query.Get("from")), To: deskapi.Time(v.Query.Get("to")), Cursor: v.Query.Get("after")}
}

// searchAfter is the address of the search's next page.
func (v *visit) searchAfter(after string) string {
	return at("/bookings", "q", v.Query.Get("q"), "from", v.Query.Get("from"), "to", v.Query.Get("to"), "after", after)
}

func readBookings(v *visit) (deskapi.Bookings, error) { return v.Bookings(v.Ctx, v.search()) }

func readWaitlist(v *visit) (deskapi.List[deskapi.Entry], error) {
	return v.Waitlist(v.Ctx, v.Query.Get("after"), 0)
}

func removeEntry(v *visit) error {
	return v.doneAt(v.Records.RemoveEntry(v.Ctx, v.Form.Get("id")), v.here()+"?"+v.R.URL.RawQuery, "Removed.")
}

func readBlocked(v *visit) ([]deskapi.BlockedGuest, error) { return v.BlockedGuests(v.Ctx) }

func showTimeOff(v *visit) error {
	off, err := v.TimeOff(v.Ctx, v.Now, time.Time{})
	if err != nil {
		return err
	}
	clashes, err := v.Records.Clashes(v.Ctx, v.Now, time.Time{})
	if err != nil {
		return err
	}
	stopped, err := v.StoppedSessions(v.Ctx)
	if err != nil {
		return err
	}
	var withdrawn []deskapi.WithdrawnOffer
	if v.Flash.About != "" {
		if withdrawn, err = v.WithdrawnBy(v.Ctx, v.Flash.About); err != nil {
			return err
		}
	}
	reports, err := v.reportNotices()
	if err != nil {
		return err
	}
	return v.render("/time-off", "Time off", timeOffPage(v, off, clashes, stopped, withdrawn, reports))
}

// mayUnblock is false for time off that staff share with others.
func (v *visit) mayUnblock(off deskapi.TimeOff) bool {
	return v.Column() == "" || len(off.Resources) == 1
}

func addTimeOff(v *visit) error {
	first := v.Form.Get("first")
	typed := func(day, clock string) deskapi.Time {
		return deskapi.Time(strings.TrimSpace(day + " " + v.Form.Get(clock)))
	}
	off, err := v.Block(v.Ctx, deskapi.NewTimeOff{
		Start: typed(first, "from"), End: typed(cmp.Or(v.Form.Get("last"), first), "until"), Resources: v.Form["resource"], Label: v.Line("label"),
	})
	return v.doneWith(err, v.here(), web.Flash{Tone: web.Good, Text: "Saved.", About: off.ID})
}
