package pages

import (
	"net/url"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
	"github.com/pencil-scheduling/pencil/internal/web"
)

func reportPath(id string) string { return "/reports/" + url.PathEscape(id) }

// reportNotice leads back to a report that is still kept.
func (v *visit) reportNotice(r ops.KeptReport) notice {
	about := "Several bookings were changed"
	if r.Away != "" {
		about = "The absence of " + r.Away + " was entered"
	}
	n := notice{web.Plain, about + " on " + v.WithStop(v.Moment(r.At)), "See what was done", at(reportPath(r.ID))}
	if r.Calls > 0 {
		n.link = "See the " + plural.Count(r.Calls, "guest", "guests") + " to phone"
	}
	return n
}

// reportNotices lead to all the reports that are kept.
func (v *visit) reportNotices() (all []notice, err error) {
	reports, err := v.KeptReports(v.Ctx)
	for _, r := range reports {
		all = append(all, v.reportNotice(r))
	}
	return all, err
}

// callNotices lead to the reports about some days that list guests to phone.
func (v *visit) callNotices(days timeline.Span) (all []notice, err error) {
	reports, err := v.KeptReports(v.Ctx)
	for _, r := range reports {
		if r.Calls > 0 && slices.ContainsFunc(r.Times, days.Overlaps) {
			all = append(all, v.reportNotice(r))
		}
	}
	return all, err
}
