package guest

import (
	"cmp"

	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Extras is what goes to the host with a booking, beside the person's details.
type Extras struct {
	Notes        string
	Participants []schcp.ParticipantRequest
}

// ExtrasOf refuses now what the host would refuse only after the person has signed.
// Attendees are the names of those who come along and answer nothing. The booking
// is not final until each of the required contacts has said yes.
func ExtrasOf(notes string, attendees []string, required ...person.Contact) (Extras, error) {
	extras := Extras{Notes: typing.Text(notes)}
	for _, name := range attendees {
		extras.Participants = append(extras.Participants, schcp.ParticipantRequest{Name: typing.Line(name), Role: schcp.RoleAttendee})
	}
	for _, contact := range required {
		extras.Participants = append(extras.Participants, schcp.ParticipantRequest{Name: contact.Name, Role: schcp.RoleInvitee, Principal: contact.Principal, Required: true})
	}
	trial := schcp.ConfirmRequest{HoldID: "-", OfferHash: schcp.Hash(""), Guest: schcp.Guest{Name: "-"}, Notes: extras.Notes, Participants: extras.Participants}
	return extras, cmp.Or(CheckWords(extras.Notes), checkFits(&trial))
}
