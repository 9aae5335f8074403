package pages

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// notice is something that the owner should know before anything else.
type notice struct {
	tone            web.Tone
	text, link, url string
}

func (v *visit) notices() (all []notice, err error) {
	add := func(when bool, tone web.Tone, text, link, url string) {
		if path, atDesk := strings.CutPrefix(url, Home); when && (!atDesk || v.mayOpen(path)) {
			all = append(all, notice{tone, text, link, url})
		}
	}
	add(v.Query.Has("new"), web.Good, "You can take bookings now. Give guests and their assistants this address:", v.Host.URL, v.Host.URL)
	add(v.Query.Has("new"), web.Plain, "Coming from another system?", "Import your appointments and clients", at(importPath))
	add(v.Query.Has("new"), web.Plain, "Do others work with you?", "Invite your team", at(teamPath))
	add(v.Host.Suspended, web.Bad, "Whoever runs this server has suspended new bookings. Those that you have still stand.", "", "")

	all = append(all, v.clockNotices()...)

	add(v.User.Password == nil && len(v.User.Passkeys) == 0, web.Plain, "You have no way yet to sign in again.", "Choose a password or a passkey", at("/settings/account"))

	reached, limitErr := v.Records.LimitReached(v.Ctx)
	add(!reached.IsZero(), web.Warn, "Since "+v.Moment(reached)+", some bookings wait for your yes because new guests, or the guests at one network address, booked so much.", "See who waits", at("/waiting"))

	failures, failuresErr := v.site.Outbox.Failures(v.Ctx, v.Host.ID(), 1)
	add(len(failures) > 0, web.Warn, "Some messages could not be delivered.", "See which", at("/settings/deliveries"))

	withheld, withheldErr := v.site.Mail.Withheld(v.Ctx, v.Host.ID())
	add(len(withheld) > 0, web.Warn, "Some mail was not sent.", "See which, and why", at("/settings/deliveries"))

	statuses, statusErr := v.site.Calendars.Statuses(v.Ctx, v.Host)
	statuses = slices.DeleteFunc(statuses, func(s calendars.Status) bool { return !v.MayEdit(s.Resource) })
	add(slices.ContainsFunc(statuses, calendars.Status.NeedsAttention), web.Warn, "An outside calendar needs your attention.", "See why", at("/settings/calendars"))

	clashes, clashErr := v.Records.Clashes(v.Ctx, v.Now, time.Time{})
	add(len(clashes) > 0, web.Bad, "Time off or an outside event lies on "+plural.Count(len(clashes), "booking", "bookings")+".", "See the clashes", at("/time-off"))

	stopped, stoppedErr := v.StoppedSessions(v.Ctx)
	add(len(stopped) > 0, web.Bad, plural.Count(len(stopped), "class", "classes")+" cannot be sold.", "See which, and why", at("/time-off"))
	return all, errors.Join(stoppedErr, limitErr, failuresErr, withheldErr, statusErr, clashErr)
}
