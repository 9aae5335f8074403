package booking

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Invite names who comes with the guest.
func Invite(b *model.Booking, people []schcp.ParticipantRequest, policies host.Policies, now time.Time) error {
	for i, person := range people {
		switch {
		case person.Required && person.Principal == "":
			return Invalid("participants", "required participant %d has no principal, so cannot answer", i+1)
		case person.Principal == "":
		case person.Principal == b.Guest:
			return Invalid("participants", "participant %d is the guest", i+1)
		case participant(b, person.Principal) != nil:
			return Invalid("participants", "participant %d is named twice", i+1)
		}
		b.Participants = append(b.Participants, schcp.Participant{ParticipantRequest: person})
	}
	AskParticipants(b, policies, now)
	return nil
}

// AskParticipants has every required participant answer the booking's present
// offer. A yes to an earlier one no longer counts.
func AskParticipants(b *model.Booking, policies host.Policies, now time.Time) {
	for i, person := range b.Participants {
		if person.Required {
			b.Participants[i].Status = schcp.ParticipantPending
			b.ParticipantsBy = model.Earliest(now.Add(policies.ConfirmWithin), b.Start)
		}
	}
}

// HasRequired reports whether anyone beside the guest must agree to the booking.
func HasRequired(b *model.Booking) bool {
	return slices.ContainsFunc(b.Participants, func(p schcp.Participant) bool { return p.Required })
}

// IsRequired reports whether a principal is one of the required participants.
func IsRequired(b *model.Booking, principal string) bool {
	person := participant(b, principal)
	return person != nil && person.Required
}

func participant(b *model.Booking, principal string) *schcp.Participant {
	for i := range b.Participants {
		if principal != "" && b.Participants[i].Principal == principal {
			return &b.Participants[i]
		}
	}
	return nil
}

// AnswerAsParticipant records a required participant's answer. A no ends the booking.
func AnswerAsParticipant(b *model.Booking, principal string, answer schcp.ParticipantAnswer, now time.Time) error {
	if err := CheckLive(b); err != nil {
		return err
	}
	person := participant(b, principal)
	switch {
	case answer.Accept && person.Status == schcp.ParticipantAccepted:
		return nil
	case b.Status == schcp.StatusConfirmed:
		return WrongState("the booking is confirmed, and only its guest can cancel it")
	case !answer.Accept:
		person.Status = schcp.ParticipantDeclined
		why := model.NewRefusal(model.WhyParticipantDeclined, answer.Message)
		callOff(b, schcp.StatusDeclined, schcp.EventDeclined, why, now)
		return nil
	}
	person.Status = schcp.ParticipantAccepted
	if !slices.ContainsFunc(b.Participants, func(p schcp.Participant) bool { return p.Status == schcp.ParticipantPending }) {
		b.ParticipantsBy = time.Time{}
	}
	b.Note(schcp.EventParticipantAnswered, now)
	UpdateStatus(b, now)
	return nil
}

// ForParticipant is a booking as a participant may see it: its terms and their own entry.
func ForParticipant(b *model.Booking, principal string) *model.Booking {
	view := &model.Booking{
		ID: b.ID, Deal: b.Deal, FormerOffers: b.FormerOffers, Status: b.Status, Sequence: b.Sequence, Revision: b.Revision,
		Created: b.Created, Updated: b.Updated, AnswerBy: b.AnswerBy, ParticipantsBy: b.ParticipantsBy,
		Participants: []schcp.Participant{*participant(b, principal)},
		Closed:       b.Closed, CancelledBy: b.CancelledBy,
	}
	if b.Refusal != nil {
		view.Refusal = new(*b.Refusal)
		view.Refusal.Message = ""
	}
	return view
}
