package page

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (v *visit) showEntry(entry *model.Entry) error {
	if entry.BookingID != "" {
		return v.Redirect(pagelink.Booking.Path(v.Host, entry.BookingID))
	}
	// Its guest also learns its place in the queue.
	entry, err := v.as(entry.Requester).Entry(v.Ctx, entry.ID)
	if err != nil {
		return err
	}
	v.readAs(entry.Details)
	return v.Render(v.entryTitle(entry), v.entryPage(entry))
}

func (v *visit) entryTitle(entry *model.Entry) string {
	switch {
	case entry.Status == schcp.WaitlistOffered:
		return v.T("A time came free")
	case entry.Open():
		return v.T("You are on the waitlist")
	case entry.SessionGone:
		return v.T("This waitlist is closed")
	case entry.Replaced:
		return v.T("This entry was replaced by a newer one")
	case entry.Status == schcp.WaitlistLeft:
		return v.T("You have left the waitlist")
	case entry.Hold != nil:
		return v.T("You are no longer on the waitlist")
	}
	return v.T("No time came free")
}

// lastOffer says what became of the time that was offered last.
func (v *visit) lastOffer(entry *model.Entry) string {
	if entry.SessionGone {
		return v.T("%s has cancelled or moved the class that you were waiting for. Nothing was booked.", v.Host.Name)
	}
	if entry.Hold == nil || entry.Hold.Active() {
		return ""
	}
	when := v.Moment(entry.Hold.Start)
	text := v.T("The offer of %s ran out.", when)
	if entry.Withdrawn {
		text = v.T("%s can no longer give %s.", v.Host.Name, when)
	} else if entry.Hold.Status == schcp.HoldReleased {
		text = v.T("You passed on %s.", when)
	}
	if entry.Open() {
		text += " " + v.T("You keep your place.")
	}
	return text
}

// wishWords says what an entry waits for, and when.
func (v *visit) wishWords(entry *model.Entry) (what, when string) {
	wish, bounds := entry.Wish, entry.Wish.Bounds()
	terms, lastStart := model.Terms{Service: wish.Service, ServiceName: wish.Service, Addons: wish.Addons}, bounds.End-1
	if s := v.Host.Service(wish.Service); s != nil {
		_, length := v.lengthsOf(s, pagelink.Choice{Resource: wish.Resource, Party: wish.PartySize, Length: time.Duration(wish.Duration), Addons: wish.Addons})
		terms.ServiceName, lastStart = nameWith(s, wish.Addons), bounds.End.Add(-max(time.Second, length))
	}
	if resource := v.Host.Resource(wish.Resource); resource != nil {
		terms.ResourceName = resource.Name
	}
	what = v.titleOf(terms)
	if wish.PartySize > 1 {
		what = web.Dotted(what, v.people(wish.PartySize))
	}
	first, last := v.longDate(bounds.Start.Time()), v.longDate(lastStart.Time())
	switch {
	case lastStart <= bounds.Start:
		return what, v.T("%s at %s", first, v.Clock(bounds.Start.Time()))
	case first == last:
		return what, first
	}
	return what, v.T("Between %s and %s", first, last)
}

// answerOffer answers the offer that the form showed. The entry may have had another since.
func answerOffer[R any](name string, answer func(*engine.Guest, context.Context, string, engine.EntryPrecondition) (R, error)) func(*visit) error {
	return onLink(pagelink.Entry, func(v *visit, entry *model.Entry) error {
		offer := v.Form.Get("offer")
		_, err := answer(v.as(entry.Requester, name, entry.ID, offer), v.Ctx, entry.ID, func(e *model.Entry) error {
			if e.Status != schcp.WaitlistOffered || e.Hold.ID != offer {
				return schcp.Refuse(schcp.CodeConflict, schcp.ReasonHoldExpired, "that offer had already ended, so nothing was booked")
			}
			return nil
		})
		if web.RefusalIn(err) != nil {
			v.Fail(err)
			return onLink(pagelink.Entry, (*visit).showEntry)(v)
		} else if err != nil {
			return err
		}
		return v.Redirect(v.Back)
	})
}

func (v *visit) leave(entry *model.Entry) error {
	if _, err := v.as(entry.Requester).Leave(v.Ctx, entry.ID); err != nil {
		return err
	}
	return v.Redirect(v.Back)
}
