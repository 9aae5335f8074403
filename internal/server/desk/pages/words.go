package pages

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

const clock = "15:04"

func number(n int) string { return strconv.Itoa(n) }

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return number(n) + " " + many
}

// dotted joins the parts that are set.
func dotted(parts ...string) string {
	var set []string
	for _, part := range parts {
		if part != "" {
			set = append(set, part)
		}
	}
	return strings.Join(set, " · ")
}

// at is an address below Home, with those of the name-value pairs that have a value.
func at(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return strings.TrimSuffix(Home+path+"?"+query.Encode(), "?")
}

func bookingPath(id string) string { return "/bookings/" + url.PathEscape(id) }

// day leaves this year unsaid.
func (v *visit) day(t time.Time) string {
	if t = t.In(v.Host.Zone); t.Year() != v.Now.Year() {
		return t.Format("Mon 2 Jan 2006")
	}
	return t.Format("Mon 2 Jan")
}

func (v *visit) clock(t time.Time) string  { return t.In(v.Host.Zone).Format(clock) }
func (v *visit) moment(t time.Time) string { return v.day(t) + ", " + v.clock(t) }

func (v *visit) dateOf(t time.Time) timeline.Date { return timeline.DateOf(t.In(v.Host.Zone)) }

func (v *visit) bounds(date timeline.Date) timeline.Span {
	zone := timeline.In(v.Host.Zone)
	return zone.Day(date)
}

func (v *visit) slot(s schcp.Slot) string {
	if s.OpenEnd {
		return v.moment(s.Start) + ", open-ended"
	}
	first, last := v.dateOf(s.Start), v.dateOf(s.End.Add(-time.Second))
	wholeDays := v.bounds(first).Start == timeline.Of(s.Start) && v.bounds(last).End == timeline.Of(s.End)
	switch {
	case wholeDays && first == last:
		return v.day(s.Start) + ", all day"
	case wholeDays:
		return v.day(s.Start) + " to " + v.day(s.End.Add(-time.Second))
	case first == last:
		return v.moment(s.Start) + "–" + v.clock(s.End)
	}
	return v.moment(s.Start) + " to " + v.moment(s.End)
}

func (v *visit) span(s timeline.Span) string {
	return v.slot(schcp.Slot{Start: s.Start.Time(), End: s.End.Time()})
}

// names leaves out the resource that only stands for the host.
func names(resources []schcp.Named) string {
	var all []string
	for _, r := range resources {
		if r.ID != host.SelfResource {
			all = append(all, r.Name)
		}
	}
	return strings.Join(all, ", ")
}

// with is names, and marks those that the host has removed.
func (v *visit) with(resources []schcp.Named) string {
	marked := slices.Clone(resources)
	for i, r := range marked {
		if v.Removed(r.ID) {
			marked[i].Name += removedMark
		}
	}
	return names(marked)
}

const removedMark = " (removed)"

func (v *visit) terms(t deskapi.Terms) string {
	parts := []string{v.slot(t.Slot), v.with(t.Resources)}
	if t.Place != nil {
		parts = append(parts, t.Place.String())
	}
	return dotted(parts...)
}

func guestName(g schcp.Guest) string { return cmp.Or(g.Name, "A guest") }

func what(b deskapi.Booking) string {
	name := b.Service.Name
	if b.Meeting != nil {
		name = cmp.Or(b.Meeting.Title, name)
	}
	if b.PartySize > 1 {
		name += " for " + number(b.PartySize)
	}
	return name
}

// countered reports whether the host has answered with other terms, so that it is the guest's turn.
func countered(b deskapi.Booking) bool {
	return b.Proposal != nil && b.Proposal.By == schcp.SideHost && b.Draft == nil
}

func standing(b deskapi.Booking) (web.Tone, string) {
	switch {
	case b.Draft != nil:
		return web.Warn, "Needs your signature"
	case countered(b):
		return web.Warn, "Guest's turn"
	case b.Question != nil && b.Question.About != model.AskBooking:
		return web.Warn, "Asks to change"
	}
	switch b.Status {
	case schcp.StatusPendingHost:
		return web.Warn, "Waits for you"
	case schcp.StatusTentative:
		return web.Warn, "Tentative"
	case schcp.StatusConfirmed:
		return web.Good, "Confirmed"
	case schcp.StatusNoShow:
		return web.Bad, "No-show"
	}
	return web.Plain, capital(string(b.Status))
}

func capital(text string) string { return strings.TrimSuffix(web.Sentence(text), ".") }

var doorWords = map[model.Door]string{
	model.DoorSchCP: "An assistant, over SchCP",
	model.DoorUSP:   "An agent, over USP",
	model.DoorPage:  "Your booking page",
	model.DoorDesk:  "This desk",
}

func consentWords(b deskapi.Booking) string {
	switch {
	case b.Consent.Approved == schcp.ApprovedOffer:
		return "They signed this exact offer."
	case b.Consent.Approved == schcp.ApprovedContract:
		return "They signed the meeting's contract."
	case b.Consent.Approved == schcp.ApprovedLimits:
		return "They signed limits, and their assistant booked within them."
	case b.Door == model.DoorUSP:
		return "On the agent's word; nothing is signed."
	case b.Door == model.DoorPage:
		return "They booked by hand; nothing is signed."
	}
	return "You wrote it down for them."
}

func answerWords(a *schcp.HostAnswer) string {
	by := map[schcp.AnsweredBy]string{schcp.ByHost: "by the business", schcp.ByPerson: "in person", schcp.ByRule: "by the rule “" + a.Rule + "”"}
	return capital(cmp.Or(string(a.Decision), "answered")) + " " + by[a.By]
}

var stepWords = map[model.EventType]string{
	schcp.EventCancelled:       "Cancelled by the guest",
	schcp.EventCancelledByHost: "Cancelled by you",
	schcp.EventChangeProposed:  "You offered other terms",
	schcp.EventChangeRequested: "The guest asked for a change",
	schcp.EventNoShow:          "Marked as a no-show",
}

var updateWords = map[model.Update]string{
	model.UpdatePaid:           "Paid",
	model.UpdateUnpaid:         "Marked as unpaid",
	model.UpdateDetails:        "Details changed",
	model.UpdateOfferWithdrawn: "Your offer was withdrawn",
	model.UpdateMoveHeld:       "The guest looked at another time",
	model.UpdateMoveDropped:    "The guest left it as it was",
}

func step(s model.HistoryEntry) string {
	return cmp.Or(updateWords[s.Update], stepWords[s.Event], capital(strings.ReplaceAll(strings.TrimPrefix(string(s.Event), "booking."), "_", " ")))
}
