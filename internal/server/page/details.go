package page

import (
	"net/http"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// order is what the details form books: a choice, on the terms that the form shows.
type order struct {
	who    model.Requester
	choice pagelink.Choice
	deal   model.Deal
	// path shows the form, and takes it.
	path string
	// hold keeps the time meanwhile, and may have run out. Without one the time is booked at once, if it is free.
	hold *model.Hold
}

// quoted reports whether the order has terms. One without a hold has none once its time cannot be booked.
func (o order) quoted() bool { return o.deal.Service != "" }

func (v *visit) showDetails(o order) error {
	booked, err := v.bookedWithin(o.who, o.deal.Span())
	if err != nil {
		return err
	}
	later, err := v.laterDates(o.who, o.choice, o.deal)
	if err != nil {
		return err
	}
	v.loadTyped()
	v.loadRemembered()
	v.typedAt = o.path
	return v.Render(v.T("Your details"), v.detailsPage(o, later, booked))
}

// answerDetails books an order or gives it up. Whatever stops the booking, what was typed is kept.
func (v *visit) answerDetails(o order) error {
	if web.Showing(v.R) {
		return v.showDetails(o)
	}
	if v.Form.Has("other") {
		return v.chooseOtherTime(o)
	}
	b, err := v.book(&o)
	if err == nil {
		v.clearTyped()
		v.rememberIfAsked(b)
		return v.answerBooked(o.who, b.ID)
	}
	v.saveTyped()
	if o.quoted() && web.Refused(err, schcp.CodeSlotUnavailable) && v.lostLaterDate(o) {
		err = errOtherDates()
	}
	if s := v.offered(o.choice.Service); s != nil && web.Refused(err, schcp.CodeSlotUnavailable) {
		v.Refuse(http.StatusConflict, v.T("That time has gone, and nothing was booked. Please choose another; your details are kept."))
		return v.showTimes(s, o.choice)
	}
	if !o.quoted() {
		return err
	}
	v.Fail(err)
	return v.showDetails(o)
}

// answerBooked leads from a details form to its booking. That may be from an
// earlier sending of the form, with other details.
func (v *visit) answerBooked(who model.Requester, id string) error {
	record, err := v.as(who).Booking(v.Ctx, id)
	if err != nil {
		return err
	}
	if sent, err := v.details(v.offered(record.Service)); err == nil && engine.SameDetails(record.Details, sent) {
		return v.Redirect(pagelink.Booking.Path(v.Host, id))
	}
	b, err := v.bookedOf(record)
	if err != nil {
		return err
	}
	v.Refuse(http.StatusConflict, v.T("This was already booked, so your changes were not saved. To change the details below, contact %s.", v.Host.Name))
	return v.showBooking(b)
}

func (v *visit) chooseOtherTime(o order) error {
	v.saveTyped()
	if o.hold != nil {
		if _, err := v.as(o.who).Release(v.Ctx, o.hold.ID); err != nil {
			return err
		}
	}
	return v.Redirect(v.otherTimes(o.choice))
}

// book makes the booking. If the order's hold has run out, the order gets a new one first, or else goes without.
func (v *visit) book(o *order) (*model.Booking, error) {
	details, err := v.details(v.offered(o.choice.Service))
	if err != nil {
		return nil, err
	}
	ask := v.askAsShown(o.choice, o.deal.Place)
	if o.hold != nil && !o.hold.Active() {
		if err := v.holdAgain(o, ask); err != nil {
			return nil, err
		}
	}
	if o.hold == nil {
		return v.bookAtOnce(*o, ask, details)
	}
	if err := v.checkOverlap(*o); err != nil {
		return nil, err
	}
	// The engine answers a hold that is already booked with its booking.
	return v.as(o.who).Confirm(v.Ctx, engine.Confirm{HoldID: o.hold.ID, Details: details, Repeat: v.shownRepeat(*o), Agreed: v.agreedDate})
}

// holdAgain replaces a hold that ran out while its guest typed, if the time is free and the terms are the same.
func (v *visit) holdAgain(o *order, ask booking.Ask) error {
	read := v.orderHash(o.deal)
	hold, err := v.as(o.who, "again", o.hold.ID).Hold(v.Ctx, ask)
	if web.Refused(err, schcp.CodeLimited) {
		// Whatever refuses these terms will refuse the booking too.
		*o, _ = v.unheldOrder(o.who, o.choice, ask.Place)
		return nil
	}
	if err != nil {
		return err
	}
	*o = v.orderOf(hold, o.choice)
	if v.orderHash(o.deal) != read {
		return schcp.Refuse(schcp.CodeConflict, model.ReasonChanged, "your hold ran out, and the terms have changed since. Please read them again")
	}
	return nil
}

// checkOverlap refuses a second booking at one time, unless the form told of the first.
func (v *visit) checkOverlap(o order) error {
	booked, err := v.bookedWithin(o.who, o.deal.Span())
	unseen := func(b *model.Booking) bool {
		// The first of two taps may have made it a moment ago.
		ours := o.hold != nil && slices.Contains(b.Sources, o.hold.ID)
		return !ours && !slices.Contains(v.Form["beside"], b.ID)
	}
	if slices.ContainsFunc(booked, unseen) {
		return schcp.Refuse(schcp.CodeConflict, model.ReasonChanged, "nothing more was booked, since you have a booking at this time")
	}
	return err
}

// bookedWithin lists a browser's own bookings that stand, and overlap a span.
func (v *visit) bookedWithin(who model.Requester, span timeline.Span) ([]*model.Booking, error) {
	if who.Guest == "" {
		return nil, nil
	}
	return v.as(who).BookingsWithin(v.Ctx, span)
}

func (v *visit) secondsLeft(until time.Time) int { return int(until.Sub(v.Now).Seconds()) }
