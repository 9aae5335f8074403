package pages

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// at is web.Address for a path below Home.
func at(path string, pairs ...string) string { return web.Address(Home+path, pairs...) }

func bookingPath(id string) string { return "/bookings/" + url.PathEscape(id) }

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

// markedNames is names, and marks those that the host has removed.
func (v *visit) markedNames(resources []schcp.Named) string {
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
	parts := []string{v.Slot(t.Slot), v.markedNames(t.Resources)}
	if t.Place != nil {
		parts = append(parts, t.Place.String())
	}
	return web.Dotted(parts...)
}

func guestName(g schcp.Guest) string { return cmp.Or(g.Name, "A guest") }

func subject(b deskapi.Booking) string {
	name := b.Service.Name
	if b.Meeting != nil {
		name = cmp.Or(b.Meeting.Title, name)
	}
	if b.PartySize > 1 {
		name += " for " + strconv.Itoa(b.PartySize)
	}
	return name
}

// awaitsGuest reports whether the host has answered with other terms, so that it is the guest's turn.
func awaitsGuest(b deskapi.Booking) bool {
	return b.Proposal != nil && b.Proposal.By == schcp.SideHost && b.Draft == nil
}

func statusBadge(b deskapi.Booking) (web.Tone, string) {
	switch {
	case b.Draft != nil:
		return web.Warn, "Needs your signature"
	case awaitsGuest(b):
		return web.Warn, "Guest's turn"
	case b.Question != nil && b.Question.About != model.AskBooking:
		return web.Warn, "Asks to change"
	}
	return web.StatusWords(b.Status, schcp.SideHost)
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

var eventWords = map[model.EventType]string{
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

func historyWords(s model.HistoryEntry) string {
	return cmp.Or(updateWords[s.Update], eventWords[s.Event], capital(strings.ReplaceAll(strings.TrimPrefix(string(s.Event), "booking."), "_", " ")))
}

// actorWords is empty for a change that was stored without its actor.
func actorWords(by model.Actor) string {
	switch by.Kind {
	case model.ActorUser:
		return "By " + cmp.Or(by.Label, "the owner") + ", at the desk"
	case model.ActorToken:
		return "With the token “" + by.Label + "”"
	case model.ActorCommandLine:
		return "On the server's command line"
	case model.ActorGuest:
		return "By the guest"
	case model.ActorParticipant:
		return "By a participant"
	case model.ActorRule:
		return "The guest asked, and the rule “" + by.Label + "” said yes"
	case model.ActorPencil:
		return "By Pencil"
	}
	return ""
}

func resourceOption(r *host.Resource) (value, label string) { return r.ID, r.Name }
