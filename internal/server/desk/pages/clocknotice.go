package pages

import (
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// clockNotices tell of a jump of the server's clock. Only the owner can see whether it is right.
func (v *visit) clockNotices() (all []notice) {
	dated := func(t time.Time) string { return v.MomentIn(t, locale.FullDate) }
	check := "The server's clock says " + v.WithStop(dated(v.Now)) + " If that is wrong, have it set right."
	status := v.site.Engine.Clock().Status()
	if gap := status.Gap; gap != nil {
		cause := "Pencil was not running after " + dated(gap.From) + ", or the clock has jumped."
		if gap.Restore {
			cause = "Pencil has been restored from a backup."
		}
		waits := fmt.Sprintf("Until %s nothing is erased, no booking or waitlist place runs out, and reminders wait. New bookings work as usual.",
			v.Clock(v.Now.Add(status.Left)))
		all = append(all, notice{tone: web.Warn, text: cause + " " + waits + " " + check})
	}
	if back := status.SetBack; back != nil {
		all = append(all, notice{tone: web.Warn, text: "The clock was set back from " + v.WithStop(dated(back.From)) + " " + check})
	}
	return all
}
