package contactlink

import (
	"cmp"
	"net/url"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/text/localtime"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// visit is one request from the browser of whoever was sent a link.
type visit struct {
	*web.Visit
	desk   *ops.Desk
	secret string
	// homes is where this server's operator keeps homes, if it has one.
	homes *url.URL
}

func newVisit(w *web.Visit, site *ops.Site) *visit {
	v := &visit{Visit: w, desk: site.Desk(w.Ctx), secret: w.R.PathValue("secret")}
	zone := host.LoadZone(localtime.ZoneName(w.Query.Get("tz")))
	v.Name, v.Reader = "Pencil", localtime.Reader{Locale: v.Locale, Zone: cmp.Or(zone, v.desk.Host.Zone), Now: v.desk.Now}
	if site.Operator != nil {
		v.homes = operator.HomesURL(site.Operator)
	}
	return v
}

// address is that of the page or, with a suffix, of its form.
func (v *visit) address(suffix string) string {
	return web.Address(deskapi.ContactPath+url.PathEscape(v.secret)+suffix, "tz", v.Query.Get("tz"))
}

func (v *visit) show() error {
	status, err := v.desk.LinkStatus(v.Ctx, v.secret)
	if err != nil {
		return err
	}
	if status.Meeting == nil {
		return v.Render(v.from()+" wants to add you as a contact", contactPage(v, status))
	}
	return v.Render(v.from()+" asks you: "+status.Meeting.Title, meetingPage(v, status))
}

func (v *visit) decline() error {
	if err := v.desk.DeclineLink(v.Ctx, v.secret, v.Text("message")); err != nil {
		v.Fail(err)
		return v.show()
	}
	return v.Redirect(v.address(""))
}

func (v *visit) from() string { return v.desk.Host.Name }

// standing says where a meeting link stands. It is empty while the link waits for its first answer.
func (v *visit) standing(status deskapi.LinkStatus) (web.Tone, string) {
	meeting, from := status.Meeting, v.from()
	switch {
	case meeting.Outcome == deskapi.LinkInvited:
		return web.Good, from + " has sent the invitation. It is in your Pencil, which shows how it stands now."
	case meeting.Outcome == deskapi.LinkCalledOff:
		return web.Warn, "This is off."
	case status.Declined:
		return web.Plain, "You said no. Pencil passes that on to " + from + "."
	case meeting.Outcome == deskapi.LinkLeftOut:
		return web.Warn, from + " has gone on without you. Ask them if you would still like to come."
	case meeting.Outcome == deskapi.LinkLapsed || !v.Now.Before(meeting.Slot.Start):
		return web.Warn, "This time has passed, and nothing was agreed."
	case !status.Open:
		return web.Warn, "This link has run out. Ask " + from + " to send it again."
	case status.AnsweredBy == "":
		return web.Plain, ""
	case !status.Start.IsZero() && !status.Start.Equal(meeting.Slot.Start):
		return web.Plain, "You said that " + v.Moment(status.Start) + " suits you. Your Pencil will tell you what " + from + " decides."
	}
	return web.Good, "You have answered. When " + from + " sends the invitation, it comes to your Pencil."
}
