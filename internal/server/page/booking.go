package page

import (
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// booked is a booking as its private link shows it.
type booked struct {
	*model.Booking
	path string
	// service is nil once this door no longer offers it.
	service *host.Service
	// canChange is false for a booking whose door has no changes by link.
	canChange, canMove bool
	// open is set while the booking can be changed and its end is still to come.
	open bool
	// linkMailed is set while the booking waits for its guest to open a link in their e-mail.
	linkMailed bool
	// series has all the dates of its repeat, with this one.
	series []*model.Booking
}

// onBooking serves a booking's private link.
func onBooking(serve func(*visit, booked) error) func(*visit) error {
	return onLink(pagelink.Booking, func(v *visit, record *model.Booking) error {
		b, err := v.bookedOf(record)
		if err != nil {
			return err
		}
		return serve(v, b)
	})
}

func (v *visit) bookedOf(record *model.Booking) (b booked, err error) {
	b = booked{Booking: record.ForGuest(), path: pagelink.Booking.Path(v.Host, record.ID), service: v.offered(record.Service)}
	b.canChange = b.Door.ChangesByLink() && b.Status.Live()
	b.open = b.canChange && !model.Passed(b.End, v.Now)
	// While the guest's own move waits, the page offers to withdraw it instead.
	b.canMove = b.canChange && b.Proposal == b.HostsOffer() && v.stillServes(record) && change.CanMove(v.Host.Definition, record, v.Now)
	v.readAs(b.Details)
	if len(b.Series) > 0 {
		if b.series, err = v.Engine.Desk(v.Host).Series(v.Ctx, record); err != nil {
			return b, err
		}
		// The desk may have given one date to someone else since.
		b.series = slices.DeleteFunc(b.series, func(date *model.Booking) bool { return date.Door == model.DoorDesk && date.Contact != b.Contact })
	}
	b.linkMailed, err = v.linkWasMailed(record)
	return b, err
}

// stillServes reports whether a booking's door would give its guest another time of its service.
func (v *visit) stillServes(b *model.Booking) bool {
	s := booking.OfferedService(b.Door, v.Host.Definition, b.Service)
	return s != nil && booking.CheckEligible(v.Host.Definition, s, b.Requester) == nil
}

// headline is the page's title, its tone, and some sentences on where things stand.
func (v *visit) headline(b booked) (title string, tone web.Tone, text string) {
	switch name := v.Host.Name; {
	case !b.Closed.IsZero():
		text = b.WhyOff(v.Locale, name)
		if b.CancelledLate() {
			text += " " + v.T("That was a late cancellation.")
		}
		if b.Payment != nil && !b.Payment.Paid.IsZero() {
			text += " " + v.T("For a refund of what you paid, contact %s.", name)
		}
		return v.T("This booking is off"), web.Bad, text
	case b.offer() != nil && b.Status == schcp.StatusPendingHost:
		return v.T("Another time is offered"), web.Warn, v.T("Nothing is booked yet. %s keeps this time for you until %s.", name, v.Deadline(b.offer().Expires))
	case b.offer() != nil:
		return v.T("Another time is offered"), web.Warn, v.T("%s keeps it for you until %s. Nothing changes unless you accept.", name, v.Deadline(b.offer().Expires))
	case b.linkMailed:
		return v.T("Check your e-mail"), web.Warn,
			v.T("It is not final yet. Open the link that we sent to %s. If none comes, %s has until %s to say yes instead.", b.Contact.Email, name, v.Deadline(b.AnswerBy))
	case !b.PayBy().IsZero():
		return v.T("Payment needed"), web.Warn, v.T("The time is kept until %s.", v.Deadline(b.PayBy()))
	case b.Status == schcp.StatusPendingHost:
		return v.T("Request sent"), web.Warn, v.T("It is not final yet. %s has until %s to answer.", name, v.Deadline(b.AnswerBy))
	case b.Status == schcp.StatusTentative:
		return v.T("Not final yet"), web.Warn, v.T("The time is kept until %s.", v.Deadline(b.ExpiresAt()))
	case !b.Status.Live() || model.Passed(b.End, v.Now):
		return v.T("This booking is over"), web.Plain, ""
	}
	return v.T("You are booked"), web.Good, ""
}

// offer is the host's open offer of other terms, if this link can answer it.
func (b booked) offer() *model.Proposal {
	if !b.canChange {
		return nil
	}
	return b.HostsOffer()
}

// lastChange says what came of the latest move or offer.
func (v *visit) lastChange(b booked) (tone web.Tone, text string) {
	switch refused := b.DeclinedChange; {
	case !b.Status.Live() || b.Proposal != nil || model.Passed(b.End, v.Now):
		return web.Plain, ""
	case refused != nil && refused.Refusal.Reason == schcp.ReasonGuestCancelled:
		return web.Plain, v.T("You said no to %s, so nothing has changed.", v.Deadline(refused.Start))
	case refused != nil:
		return web.Warn, v.T("Your booking was not moved to %s.", v.Deadline(refused.Start))
	case !b.WithdrawnOffer.IsZero():
		return web.Warn, v.T("%s no longer offers %s.", v.Host.Name, v.Moment(b.WithdrawnOffer))
	}
	with := v.swapWords(b.Terms, b.WasWith)
	if teachers := v.Host.StaffAmong(b.MovedTo); with == "" && b.ResourceName == "" && teachers != "" && b.With(v.Host.Definition) != "" {
		with = v.T("It is now with %s.", teachers)
	}
	switch request := b.Status == schcp.StatusPendingHost; {
	case !b.MovedFrom.IsZero() && request:
		tone, text = web.Good, v.T("Your request has moved from %s to %s.", v.Moment(b.MovedFrom), v.Moment(b.Start))
	case !b.MovedFrom.IsZero():
		tone, text = web.Good, v.T("Your booking has moved from %s to %s.", v.Moment(b.MovedFrom), v.Moment(b.Start))
	case with == "" && b.LastEvent() != schcp.EventChanged:
	case request:
		text = v.T("Your request has changed, and starts at the same time.")
	default:
		text = v.T("Your booking has changed, and starts at the same time.")
	}
	return tone, strings.TrimSpace(text + " " + with)
}

// swapWords says who takes the place of a resource in some terms. It is empty if nobody does.
func (v *visit) swapWords(terms model.Terms, resourceName string) string {
	if !terms.Replaces(resourceName) {
		return ""
	}
	return v.T("It is with %s instead of %s.", v.words.ResourceNamed(terms.ResourceName), v.words.ResourceNamed(resourceName))
}

// hostMessage is the one that came with the host's latest answer.
func (b booked) hostMessage() string {
	switch {
	case b.Refusal != nil && b.CancelledBy != schcp.SideGuest:
		return b.Refusal.Message
	case b.Refusal != nil:
		return ""
	case b.HostsOffer() != nil:
		return b.Proposal.Answer.Message
	case b.DeclinedChange != nil && b.DeclinedChange.Refusal.Reason != schcp.ReasonGuestCancelled:
		return b.DeclinedChange.Refusal.Message
	case b.HostsWords != "":
		return b.HostsWords
	case b.Answer != nil:
		return b.Answer.Message
	}
	return ""
}

func (v *visit) showBooking(b booked) error {
	title, _, _ := v.headline(b)
	v.here = b.path
	return v.Render(title, v.bookingPage(b))
}

// returnToBooking is where a checkout sends people, so that it never learns the private link.
func (v *visit) returnToBooking() error {
	b, err := v.as(v.visitor()).Booking(v.Ctx, v.R.PathValue("id"))
	if web.RefusalIn(err) != nil {
		return v.RenderProblem(web.Problem{
			Title: v.T("Open your private link"), Text: v.T("To see how your booking stands, open the link that you were given when you booked."),
		})
	} else if err != nil {
		return err
	}
	return v.Redirect(pagelink.Booking.Path(v.Host, b.ID))
}

func (v *visit) sendCalendar(b booked) error {
	dates := []*model.Booking{b.Booking}
	if all := v.datesForCalendar(b); v.Query.Has("all") && len(all) > 0 {
		dates = all
	}
	var calendar ical.Calendar
	for _, date := range dates {
		calendar.Events = append(calendar.Events, calendars.GuestEventOf(v.Host.Definition, date, v.Host.URL+pagelink.Booking.Path(v.Host, date.ID)))
	}
	return v.Download("booking.ics", calendar.ContentType(), calendar.Bytes())
}

// datesForCalendar lists those of a repeat's dates that are confirmed, and still to come.
func (v *visit) datesForCalendar(b booked) []*model.Booking {
	return slices.DeleteFunc(slices.Clone(b.series), func(date *model.Booking) bool {
		return date.Status != schcp.StatusConfirmed || model.Passed(date.End, v.Now)
	})
}

// asksToReconfirm reports whether the time has come for the guest to say that they are still coming.
func (v *visit) asksToReconfirm(b booked) bool {
	return b.canChange && !b.ReconfirmBy().IsZero() && !v.Now.Before(b.Reconfirmation.OpensAt)
}

func (v *visit) reconfirm(b booked) error {
	if v.asksToReconfirm(b) {
		if _, err := v.as(b.Requester).Reconfirm(v.Ctx, b.ID); err != nil {
			return err
		}
	}
	return v.Redirect(b.path)
}

func (v *visit) showCancel(b booked) error {
	if !b.canChange {
		return v.Redirect(b.path)
	}
	return v.Render(v.T("Cancel this booking?"), v.cancelPage(b))
}

// lateIfCancelled says which dates of a booking and its later ones it is late to cancel now. It is empty if there are none.
func (v *visit) lateIfCancelled(b booked) string {
	isLate := func(date *model.Booking) bool { return date.LateToCancel(v.Now) }
	switch later := slices.DeleteFunc(b.laterOf(), func(date *model.Booking) bool { return !isLate(date) }); {
	case len(later) > 0:
		return v.T("It is late to cancel the dates up to %s. You can still cancel.", v.Moment(later[len(later)-1].Start))
	case isLate(b.Booking):
		return v.T("It starts in less than %s, so this is a late cancellation. You can still cancel.", v.Duration(time.Duration(b.Cancellation.Notice)))
	}
	return ""
}

func (v *visit) cancel(b booked) error {
	if !b.canChange {
		return v.Redirect(b.path)
	}
	var err error
	if v.Form.Get(onwardField) != "" {
		_, err = v.as(b.Requester).CancelOnward(v.Ctx, b.ID, v.Text("message"))
	} else {
		_, err = v.as(b.Requester).Cancel(v.Ctx, b.ID, schcp.CancelRequest{Message: v.Text("message")})
	}
	if web.Refused(err, schcp.CodeInvalidRequest) {
		v.Fail(err)
		return v.showCancel(b)
	} else if err != nil {
		return err
	}
	return v.Redirect(b.path)
}
