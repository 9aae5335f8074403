package schcpapi

import (
	"cmp"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/schcp"
)

func renderHold(h *engine.Host, hold *model.Hold) schcp.Hold {
	return schcp.Hold{
		ID: hold.ID, Status: hold.Status, ExpiresAt: h.InZone(hold.Expires), Service: hold.Service,
		Slot: hold.Slot().In(h.Zone), Offer: hold.Offer, BookingID: hold.BookingID,
	}
}

func renderEntry(h *engine.Host, e *model.Entry) schcp.WaitlistEntry {
	window := e.Wish.Bounds()
	entry := schcp.WaitlistEntry{
		ID: e.ID, Status: e.Status, Service: e.Wish.Service, From: window.Start.In(h.Zone), To: window.End.In(h.Zone),
		Resource: e.Wish.Resource, PartySize: e.Wish.PartySize, BookingID: e.BookingID,
	}
	if e.Status == schcp.WaitlistOffered {
		entry.Hold = new(renderHold(h, e.Hold))
	}
	return entry
}

// renderResponse shows an extension's members only to an agent that has it, since any other would refuse the booking.
func renderResponse(c *call, b *model.Booking) schcp.BookingResponse {
	response := schcp.BookingResponse{Booking: renderJoinable(c.host, b), Contract: b.Contract(), Receipt: b.Receipt}
	if c.understands(schcp.CapabilityAddons) {
		response.Booking.Addons = b.Addons
	}
	if c.understands(schcp.CapabilityQuestions) {
		showReplies(&response.Booking, b)
	}
	if b.Meeting != nil {
		response.Offer = b.Offer
	}
	return response
}

func showReplies(wire *schcp.Booking, b *model.Booking) {
	wire.Replies = map[string]string{}
	for _, reply := range b.Replies {
		wire.Replies[reply.Question] = reply.Text
	}
	if name := b.AsSigned().For; name != "" {
		wire.For = &schcp.BookedFor{Name: name}
	}
}

// renderJoinable is the booking with its join address. A receipt lacks that, since it is shown to others as proof.
func renderJoinable(h *engine.Host, b *model.Booking) schcp.Booking {
	wire := renderBooking(h, b)
	if address := b.JoinURL(h.Definition); address != "" {
		wire.Event.Locations[schcp.JoinLocation] = schcp.JSCalendarLocation{Type: "Location", Name: address}
	}
	return wire
}

func renderBooking(h *engine.Host, b *model.Booking) schcp.Booking {
	given := b.AsSigned()
	wire := schcp.Booking{
		ID: b.ID, Status: b.Status, Sequence: b.Sequence, HostID: h.ID(),
		Service: schcp.Named{ID: b.Service, Name: b.ServiceName}, Slot: b.Slot().In(h.Zone),
		Resource: b.Resource, ResourceName: b.ResourceName, PartySize: b.PartySize, Place: b.Place,
		ContractHash: schcp.Hash(b.Contract()), Notes: given.Notes, Participants: b.Participants,
		ExpiresAt: h.InZone(b.ExpiresAt()), Answers: b.Answers, Answer: b.Answer, Reconfirm: b.Reconfirmation,
		DeclinedChange: b.DeclinedChange.SchCP(h.Name), CancelledBy: b.CancelledBy, Refusal: b.Refusal.SchCP(h.Name), Event: renderEvent(h, b),
	}
	// A change to a class that needs no new offer has no proposal to carry the host's words.
	if b.HostsWords != "" && b.Status == schcp.StatusConfirmed {
		answer := *cmp.Or(b.Answer, &schcp.HostAnswer{By: schcp.ByHost})
		answer.Message = b.HostsWords
		wire.Answer = &answer
	}
	if given.Contact.Name != "" {
		wire.Guest = &given.Contact
	}
	if b.Proposal != nil {
		wire.Proposals = []schcp.Proposal{renderProposal(h, b.Proposal)}
		if b.LeftBehind {
			wire.Proposals[0].Message = withWarning(wire.Proposals[0].Message)
		}
	}
	if b.Meeting != nil {
		wire.Meeting = renderMeeting(h, b, wire.ContractHash)
	}
	return wire
}

func renderProposal(h *engine.Host, p *model.Proposal) schcp.Proposal {
	wire := schcp.Proposal{
		ID: p.ID, By: p.By, Slot: p.Slot().In(h.Zone), Place: p.Place, Offer: p.Offer,
		ExpiresAt: h.InZone(p.Expires), AwaitingHost: p.AwaitingHost,
	}
	if p.Answer != nil {
		wire.Message = p.Answer.Message
	}
	if p.AwaitingHost {
		wire.Consent = &p.Consent
	}
	return wire
}

// withWarning says what a no costs a guest whose class has changed. It goes in the
// proposal's message, which every agent shows, and first, in case that is cut short.
func withWarning(hostsWords string) string {
	message := []rune(strings.TrimSpace(schcp.ClassChanged + " " + hostsWords))
	if len(message) > schcp.MaxText {
		message = append(message[:schcp.MaxText-1], '…')
	}
	return string(message)
}

func renderMeeting(h *engine.Host, b *model.Booking, contractHash string) *schcp.MeetingState {
	state := &schcp.MeetingState{MeetingID: b.Meeting.ID, Revision: b.Meeting.Revision, ContractHash: contractHash, Acceptance: acceptanceIn(b.Answer)}
	if r := b.Meeting.Pending; r != nil {
		state.PendingRevision = &schcp.PendingRevision{
			Revision: r.Number, ContractHash: schcp.Hash(r.Contract), Slot: r.Change.Slot().In(h.Zone), Place: r.Change.Place,
			ExpiresAt: h.InZone(r.Change.Expires), Accepted: r.Answer != nil, Answer: r.Answer, Acceptance: acceptanceIn(r.Answer),
		}
	}
	return state
}

func acceptanceIn(answer *schcp.HostAnswer) string {
	if answer == nil || answer.Decision != schcp.DecisionAccepted {
		return ""
	}
	return answer.Acceptance
}

func renderEvent(h *engine.Host, b *model.Booking) *schcp.JSCalendarEvent {
	event := &schcp.JSCalendarEvent{
		Type: "Event", UID: b.ID + "@" + h.ID(), Updated: b.Updated.UTC(), Sequence: b.Sequence,
		Title: b.ServiceName + " at " + h.Name, Status: "confirmed",
		Start: b.Start.In(h.Zone).Format("2006-01-02T15:04:05"), TimeZone: h.Timezone,
	}
	// JSCalendar reads a repeated local time as the first, so the second is told in UTC.
	zone := timeline.In(h.Zone)
	start := b.Start.In(h.Zone)
	wall := time.Duration(start.Hour()*3600+start.Minute()*60+start.Second()) * time.Second
	if zone.At(timeline.DateOf(start), wall) != timeline.Of(start) {
		event.Start, event.TimeZone = b.Start.UTC().Format("2006-01-02T15:04:05"), "Etc/UTC"
	}
	switch {
	case b.Meeting != nil:
		event.Title = b.Meeting.Title
	case h.Kind == host.Person:
		event.Title = b.ServiceName + " with " + h.Name
	}
	switch {
	case !b.Closed.IsZero():
		event.Status = "cancelled"
	case b.Status == schcp.StatusPendingHost || b.Status == schcp.StatusTentative:
		event.Status = "tentative"
	}
	if !b.OpenEnd {
		event.Duration = schcp.Duration(b.End.Sub(b.Start))
	}
	event.Locations = map[string]schcp.JSCalendarLocation{}
	if where := b.Where(h.Definition, locale.Locale{}); where != "" {
		event.Locations["1"] = schcp.JSCalendarLocation{Type: "Location", Name: where}
	}
	return event
}

func renderBatch(h *engine.Host, holds []*model.Hold) (batch schcp.HoldBatch) {
	for _, hold := range holds {
		batch.Holds = append(batch.Holds, renderHold(h, hold))
	}
	return batch
}
