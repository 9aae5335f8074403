package page

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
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
	v.useZoneOf(entry.Details)
	return v.Render(entryTitle(entry), v.entryPage(entry))
}

func entryTitle(entry *model.Entry) string {
	switch {
	case entry.Status == schcp.WaitlistOffered:
		return "A time came free"
	case entry.Open():
		return "You are on the waitlist"
	case entry.SessionGone:
		return "This waitlist is closed"
	case entry.Replaced:
		return "This entry was replaced by a newer one"
	case entry.Status == schcp.WaitlistLeft:
		return "You have left the waitlist"
	case entry.Hold != nil:
		return "You are no longer on the waitlist"
	}
	return "No time came free"
}

// lastOffer says what became of the time that was offered last.
func (v *visit) lastOffer(entry *model.Entry) string {
	if entry.SessionGone {
		return v.Host.Name + " has cancelled or moved the class that you were waiting for. Nothing was booked."
	}
	if entry.Hold == nil || entry.Hold.Active() {
		return ""
	}
	when := v.Moment(entry.Hold.Start)
	text := "The offer of " + when + " ran out."
	if entry.Withdrawn {
		text = v.Host.Name + " can no longer give " + when + "."
	} else if entry.Hold.Status == schcp.HoldReleased {
		text = "You passed on " + when + "."
	}
	if entry.Open() {
		text += " You keep your place."
	}
	return text
}

func (v *visit) wishWords(entry *model.Entry) string {
	wish, bounds := entry.Wish, entry.Wish.Bounds()
	what, lastStart := wish.Service, bounds.End-1
	if s := v.Host.Service(wish.Service); s != nil {
		_, length := v.lengthsOf(s, pagelink.Choice{Resource: wish.Resource, Party: wish.PartySize, Length: time.Duration(wish.Duration), Addons: wish.Addons})
		what, lastStart = nameWith(s, wish.Addons), bounds.End.Add(-max(time.Second, length))
	}
	if resource := v.Host.Resource(wish.Resource); resource != nil {
		what += " with " + resource.Name
	}
	if wish.PartySize > 1 {
		what += " for " + plural.Count(wish.PartySize, "person", "people")
	}
	first, last := v.Date(v.DateOf(bounds.Start.Time()), locale.LongDate), v.Date(v.DateOf(lastStart.Time()), locale.LongDate)
	switch {
	case lastStart <= bounds.Start:
		return what + ", on " + first + " at " + v.Clock(bounds.Start.Time())
	case first == last:
		return what + ", on " + first
	}
	return what + ", between " + first + " and " + last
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
			v.Problem = web.ProblemOf(err)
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
