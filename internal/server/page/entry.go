package page

import (
	"cmp"
	"net/http"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (v *visit) showEntry() error { return v.showWaiting(http.StatusOK, "") }

func (v *visit) showWaiting(status int, problem string) error {
	entry, err := linked[*model.Entry](v, pagelink.Entry)
	if err != nil {
		return err
	}
	if entry.BookingID != "" {
		return v.goTo(pagelink.Booking.Path(v.h, entry.BookingID))
	}
	// Its guest also learns its place in the queue.
	if entry, err = v.as(entry.Requester).Entry(v.ctx, entry.ID); err != nil {
		return err
	}
	if zone := host.LoadZone(entry.Zone); zone != nil && !v.zoneKnown {
		v.zone = zone
	}
	return v.show(status, entryTitle(entry), v.entryPage(entry, problem))
}

func entryTitle(entry *model.Entry) string {
	switch {
	case entry.Status == schcp.WaitlistOffered:
		return "A time came free"
	case entry.Open():
		return "You are on the waitlist"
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
	if entry.Hold == nil || entry.Hold.Active() {
		return ""
	}
	when := v.dayAndClock(entry.Hold.Start)
	text := "The offer of " + when + " ran out."
	if entry.Withdrawn {
		text = v.h.Name + " can no longer give " + when + "."
	} else if entry.Hold.Status == schcp.HoldReleased {
		text = "You passed on " + when + "."
	}
	if entry.Open() {
		text += " You keep your place."
	}
	return text
}

func (v *visit) wishWords(entry *model.Entry) string {
	const layout = "Monday 2 January"
	wish, bounds := entry.Wish, entry.Wish.Bounds()
	what, lastStart := wish.Service, bounds.End-1
	if s := v.h.Service(wish.Service); s != nil {
		what, lastStart = s.Name, bounds.End.Add(-max(time.Second, cmp.Or(time.Duration(wish.Duration), s.Length.Default)))
	}
	if resource := v.h.Resource(wish.Resource); resource != nil {
		what += " with " + resource.Name
	}
	if wish.PartySize > 1 {
		what += " for " + count(wish.PartySize, "person", "people")
	}
	first, last := bounds.Start.In(v.zone).Format(layout), lastStart.In(v.zone).Format(layout)
	switch {
	case lastStart <= bounds.Start:
		return what + ", on " + first + " at " + v.clock(bounds.Start.Time())
	case first == last:
		return what + ", on " + first
	}
	return what + ", between " + first + " and " + last
}

func (v *visit) acceptOffer() error {
	return v.answerOffer("accept", func(g *engine.Guest, id string, shown engine.EntryPrecondition) error {
		_, err := g.AcceptOffer(v.ctx, id, shown)
		return err
	})
}

func (v *visit) passOffer() error {
	return v.answerOffer("pass", func(g *engine.Guest, id string, shown engine.EntryPrecondition) error {
		_, err := g.DeclineOffer(v.ctx, id, shown)
		return err
	})
}

// answerOffer answers the offer that the form showed. The entry may have had another since.
func (v *visit) answerOffer(name string, answer func(g *engine.Guest, id string, shown engine.EntryPrecondition) error) error {
	entry, err := linked[*model.Entry](v, pagelink.Entry)
	if err != nil {
		return err
	}
	offer := v.form.Get("offer")
	err = answer(v.as(entry.Requester, name, entry.ID, offer), entry.ID, func(e *model.Entry) error {
		if e.Status != schcp.WaitlistOffered || e.Hold.ID != offer {
			return schcp.Refuse(schcp.CodeConflict, schcp.ReasonHoldExpired, "that offer had already ended, so nothing was booked")
		}
		return nil
	})
	if refusal := refusalIn(err); refusal != nil {
		return v.showWaiting(refusal.Code.Status(), sentence(refusal.Detail))
	} else if err != nil {
		return err
	}
	return v.goTo(v.back)
}

func (v *visit) leave() error {
	entry, err := linked[*model.Entry](v, pagelink.Entry)
	if err != nil {
		return err
	}
	if _, err := v.as(entry.Requester).Leave(v.ctx, entry.ID); err != nil {
		return err
	}
	return v.goTo(v.back)
}
