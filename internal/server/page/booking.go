package page

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/pagelink"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// booked is a booking as its private link shows it.
type booked struct {
	*model.Booking
	path string
	// service is nil once this door no longer offers it.
	service *host.Service
	// A booking that the desk wrote down has no guest to act as, and a signed one
	// changes only by signature.
	canCancel, canMove bool
}

func (v *visit) booking() (booked, error) {
	record, err := linked[*model.Booking](v, pagelink.Booking)
	if err != nil {
		return booked{}, err
	}
	b := booked{Booking: record, path: v.back, service: v.offered(record.Service)}
	b.canCancel = (b.Door == model.DoorPage || b.Door == model.DoorUSP) && b.Status.Live() && v.now.Before(b.Start)
	// USP cannot tell its platform of a move that waits.
	b.canMove = b.canCancel && b.service != nil && b.Proposal == nil && (b.Door == model.DoorPage || b.service.Confirmation == host.Instant)
	if zone := host.LoadZone(b.Zone); zone != nil && !v.zoneKnown {
		v.zone = zone
	}
	return b, nil
}

// headline is the page's title, its tone, and a sentence on where things stand.
func (v *visit) headline(b booked) (title string, tone web.Tone, text string) {
	switch {
	case !b.Closed.IsZero():
		text = sentence(b.WhyOff(v.h.Name))
		if b.Payment != nil && !b.Payment.Paid.IsZero() {
			text += " For a refund of what you paid, contact " + v.h.Name + "."
		}
		return "This booking is off", web.Bad, text
	case !b.PayBy().IsZero():
		return "Payment needed", web.Warn, "The time is kept until " + v.at(b.PayBy()) + "."
	case b.Status == schcp.StatusPendingHost:
		return "Request sent", web.Warn, "It is not final yet. " + v.h.Name + " has until " + v.at(b.AnswerBy) + " to answer."
	case b.Status == schcp.StatusTentative:
		return "Not final yet", web.Warn, "The time is kept until " + v.at(b.ExpiresAt()) + "."
	case !b.Status.Live() || model.Passed(b.End, v.now):
		return "This booking is over", web.Plain, ""
	}
	return "You are booked", web.Good, ""
}

// hostsWords are those that came with the host's latest answer.
func (b booked) hostsWords() string {
	switch {
	case b.Refusal != nil && b.CancelledBy != schcp.SideGuest:
		return b.Refusal.Message
	case b.Refusal != nil:
		return ""
	case b.DeclinedChange != nil:
		return b.DeclinedChange.Refusal.Message
	case b.Answer != nil:
		return b.Answer.Message
	}
	return ""
}

func (v *visit) showBooking() error {
	b, err := v.booking()
	if err != nil {
		return err
	}
	title, _, _ := v.headline(b)
	return v.show(http.StatusOK, title, v.bookingPage(b))
}

// returnToBooking is where a checkout sends people, so that it never learns the private link.
func (v *visit) returnToBooking() error {
	b, err := v.as(v.visitor()).Booking(v.ctx, v.r.PathValue("id"))
	if refusalIn(err) != nil {
		const title = "Open your private link"
		return v.show(http.StatusOK, title, v.problemPage(title, "To see how your booking stands, open the link that you were given when you booked."))
	} else if err != nil {
		return err
	}
	return v.goTo(pagelink.Booking.Path(v.h, b.ID))
}

func (v *visit) sendCalendar() error {
	b, err := v.booking()
	if err != nil {
		return err
	}
	calendar := ical.Calendar{Events: []ical.Event{calendars.GuestEventOf(v.h.Definition, b.Booking, v.h.URL+b.path)}}
	v.w.Header().Set("Content-Type", calendar.ContentType())
	v.w.Header().Set("Content-Disposition", `attachment; filename="booking.ics"`)
	_, _ = v.w.Write(calendar.Bytes()) // The client has gone.
	return nil
}

// asksToReconfirm reports whether the time has come for the guest to say that they are still coming.
func (v *visit) asksToReconfirm(b booked) bool {
	return b.canCancel && !b.ReconfirmBy().IsZero() && !v.now.Before(b.Reconfirmation.OpensAt)
}

func (v *visit) reconfirm() error {
	b, err := v.booking()
	if err != nil {
		return err
	}
	if v.asksToReconfirm(b) {
		if _, err := v.as(b.Requester).Reconfirm(v.ctx, b.ID); err != nil {
			return err
		}
	}
	return v.goTo(b.path)
}

func (v *visit) showCancel() error {
	b, err := v.booking()
	if err != nil {
		return err
	}
	if !b.canCancel {
		return v.goTo(b.path)
	}
	return v.show(http.StatusOK, "Cancel", v.cancelPage(b, ""))
}

func (v *visit) cancel() error {
	b, err := v.booking()
	if err != nil {
		return err
	}
	if b.canCancel {
		_, err = v.as(b.Requester).Cancel(v.ctx, b.ID, schcp.CancelRequest{Message: v.text("message")})
	}
	if refusal := refusalIn(err); refusal != nil && refusal.Code == schcp.CodeInvalidRequest {
		return v.show(http.StatusBadRequest, "Cancel", v.cancelPage(b, sentence(refusal.Detail)))
	} else if err != nil {
		return err
	}
	return v.goTo(b.path)
}

// showMove shows the month or, once a start is chosen, the terms of the change.
func (v *visit) showMove() error {
	b, err := v.booking()
	if err != nil {
		return err
	}
	asked, err := pagelink.ParseChoice(v.h, b.Service, v.form)
	switch {
	case err != nil:
		return err
	case !b.canMove || asked.Start.Equal(b.Start):
		return v.goTo(b.path)
	case asked.Start.IsZero():
		return v.showMoveTimes(b, b.Start, http.StatusOK, "")
	}
	query := queryFor(v.choiceOf(b.Terms))
	query.Ignore = b.Owners()
	slot, free, err := v.freeAt(query, asked.Start)
	if err != nil {
		return err
	}
	if !free {
		return v.showMoveTimes(b, asked.Start, http.StatusConflict, timeGone)
	}
	terms := b.Terms
	terms.Start, terms.End, terms.Confirmation = asked.Start, slot.End.Time(), booking.Confirmation(b.Door, b.service)
	if !terms.Chosen {
		terms.ResourceName = "" // Someone else may have the new time.
	}
	return v.show(http.StatusOK, "Move", v.moveTermsPage(b, terms))
}

func (v *visit) showMoveTimes(b booked, near time.Time, status int, problem string) error {
	query := queryFor(v.choiceOf(b.Terms))
	query.Ignore = b.Owners()
	p, err := v.pick(b.service, query, near, b.path+"/move", nil)
	if err != nil {
		return err
	}
	p.times = slices.DeleteFunc(p.times, func(slot availability.Slot) bool { return slot.Start == b.Span().Start })
	return v.show(status, "Move", v.movePage(b, p, problem))
}

func (v *visit) move() error {
	b, err := v.booking()
	if err != nil {
		return err
	}
	asked, err := pagelink.ParseChoice(v.h, b.Service, v.form)
	if err != nil {
		return err
	}
	if !b.canMove || asked.Start.IsZero() || asked.Start.Equal(b.Start) {
		return v.goTo(b.path)
	}
	// A form from before another change must not undo that change.
	seen := v.form.Get("revision")
	caller := v.caller(b.Requester, "move", b.ID, seen, stamp(asked.Start))
	caller.Require = func(b *model.Booking, _ time.Time) error {
		if strconv.Itoa(b.Revision) != seen {
			return schcp.Refuse(schcp.CodeConflict, model.ReasonChanged, "the booking has changed since you opened that page, so it was not moved")
		}
		return nil
	}
	_, err = v.Engine.Guest(v.h, caller).Move(v.ctx, b.ID, change.Ask{Start: asked.Start}, "")
	if refusal := refusalIn(err); refusal != nil && refusal.Code == schcp.CodeSlotUnavailable {
		return v.showMoveTimes(b, asked.Start, http.StatusConflict, timeGone)
	} else if err != nil {
		return err
	}
	return v.goTo(b.path)
}

func (v *visit) withdrawMove() error {
	b, err := v.booking()
	if err != nil {
		return err
	}
	if id := v.form.Get("proposal"); b.canCancel && b.Proposal != nil && b.Proposal.ID == id {
		if _, err := v.as(b.Requester, "stay", id).AnswerProposal(v.ctx, b.ID, id, schcp.ProposalResponse{}); err != nil {
			return err
		}
	}
	return v.goTo(b.path)
}
