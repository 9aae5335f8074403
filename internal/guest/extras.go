package guest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Extras is what goes to the host with a booking, beside the person's details.
type Extras struct {
	Notes        string
	Participants []schcp.ParticipantRequest
	// Intake adds to the order's. It has been through ReadIntake.
	Intake Intake
}

// take gives a held errand its extras, unless a required reply is still missing.
func (e *Errand) take(extras Extras) error {
	intake := Intake{For: cmp.Or(extras.Intake.For, e.Intake.For), Replies: map[string]string{}}
	maps.Copy(intake.Replies, e.Intake.Replies)
	maps.Copy(intake.Replies, extras.Intake.Replies)
	if err := CheckAnswered(e.Offer.Terms.Service.Name, e.Questions, intake.Replies); err != nil {
		return err
	}
	// Whom it is for is no participant, and is never asked to agree.
	others := slices.DeleteFunc(slices.Clone(extras.Participants), func(p schcp.ParticipantRequest) bool { return !p.Required && person.SameName(p.Name, intake.For) })
	e.Intake, e.Details.Notes, e.Details.Participants = intake, extras.Notes, others
	return nil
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
