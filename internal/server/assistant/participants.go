package assistant

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ExtraArguments go to the host with a booking.
type ExtraArguments struct {
	Notes     string   `json:"notes,omitzero" jsonschema:"What the user wants the business to know. Never card or bank details."`
	Attendees []string `json:"attendees,omitzero" jsonschema:"Names of adults who come along, for a message to forward. Whom it is booked for goes in for."`
	Required  []string `json:"required_participants,omitzero" jsonschema:"Contacts who must say yes before the booking is final."`
	ReplyArguments
}

func (s *session) extrasOf(in ExtraArguments) (guest.Extras, error) {
	required, err := s.requiredContacts(in.Required)
	if err != nil {
		return guest.Extras{}, err
	}
	return guest.ExtrasOf(in.Notes, in.Attendees, required...)
}

func (in ExtraArguments) checkAt(host *guest.Host) error {
	if len(in.Required) > 0 && !host.Has(schcp.CapabilityParticipants) {
		return refuse("Nothing was done: this business cannot wait for other people's yes.", "Name them in attendees instead, and tell the user to ask them.")
	}
	return nil
}

func participantNames(people []schcp.ParticipantRequest) string {
	var names []string
	for _, participant := range people {
		names = append(names, participant.Name)
	}
	return strings.Join(names, " or ")
}

var participantWords = map[schcp.ParticipantStatus]string{
	schcp.ParticipantPending: "has not answered", schcp.ParticipantAccepted: "said yes", schcp.ParticipantDeclined: "said no",
}

// addParticipants says who else is on a booking, and what the user must pass on: no host tells them anything.
func (s *session) addParticipants(out *report, b *guest.Booking) {
	var all []schcp.ParticipantRequest
	var attendees, pending []string
	for _, participant := range b.Participants {
		all = append(all, participant.ParticipantRequest)
		if !participant.Required {
			attendees = append(attendees, participant.Name)
			continue
		}
		out.MustAgree = append(out.MustAgree, memberView{participant.Name, participantWords[participant.Status]})
		if participant.Status == schcp.ParticipantPending {
			pending = append(pending, participant.Name)
		}
	}
	switch {
	case len(all) == 0 || b.Meeting != nil || b.Over(s.Now):
		return
	case !b.Status.Live() || out.Offer != nil:
		out.Next += " Pencil cannot tell " + participantNames(all) + " of this: the user must."
		return
	}
	title := b.Service.Name + " at " + b.Terms.Host.Name
	if b.Terms.Host.Owner == s.Profile.Principal {
		title = cmp.Or(b.Notes, b.Service.Name)
	}
	var where string
	if b.Terms.Place != nil {
		where = b.Terms.Place.String()
	} else if b.Terms.Location != nil {
		where = b.Terms.Location.String()
	}
	out.Forward = s.forwardTo(attendees, occasion{id: b.Handle(), title: title, where: where, slot: b.Slot, sequence: b.Sequence, final: b.Status == schcp.StatusConfirmed})
	if out.Forward != nil {
		out.Next += " Give the user not_agreed, to send."
	}
	if len(pending) > 0 {
		out.ToAsk = &forward{
			People: pending, Note: "Pencil has NOT told these people. Without their yes the booking lapses.",
			Message: fmt.Sprintf("%s: %s. It needs your yes. Ask your assistant to accept or decline the Pencil invitation %s. From %s",
				schcp.Quoted(title), b.Slot.Words(b.Terms.Host.Timezone), guest.ParticipantCode(b.URL, b.ID), s.Profile.Details.Name),
		}
		out.Next = sentences("Give the user the message in not_told, to send now.", out.Next)
	}
}
