package assistant

import (
	"context"
	"fmt"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/text/when"
)

type holdArguments struct {
	ServiceArguments
	Start string `json:"start" jsonschema:"A slot's start from find_slots, or a time on the host's clock, like 2027-03-05 14:00."`
	PlaceArguments
	AskedArguments
	Copies int `json:"copies,omitzero" jsonschema:"Rarely needed. Set 2 if the user wants a second booking of the same service at the very same time."`
}

func (s *session) holdSlot(ctx context.Context, in holdArguments) (*report, error) {
	host, chosen, err := s.choose(ctx, in.ServiceArguments)
	if err != nil {
		return nil, err
	}
	start, err := when.Start(in.Start, s.Now, host.Zone)
	if err != nil {
		return nil, err
	}
	held, err := s.Hold(ctx, guest.Order{Host: host, Ask: chosen.Hold(start, in.place()), Copies: in.Copies})
	if err != nil {
		return nil, err
	}
	e := held.Errand
	if e == nil {
		return s.reportAlready(ctx, held.Already)
	}
	if e.Stage != guest.StageHeld {
		return s.reportErrand(ctx, e)
	}
	if err := s.Annotate(ctx, e, s.differences(in.AskedArguments, e.Offer.Terms, host, chosen.Service)); err != nil {
		return nil, err
	}
	out, err := s.reportErrand(ctx, e)
	if err == nil && in.AskedTime == "" {
		out.NotCompared = "You gave no asked_time, so check yourself that this is the day and time that the user wanted."
	}
	return out, err
}

func (s *session) reportAlready(ctx context.Context, bookings []*guest.Booking) (*report, error) {
	out, err := s.reportBooking(ctx, bookings[0])
	if err != nil {
		return nil, err
	}
	out.Summary = fmt.Sprintf("The user has this booking already, so nothing new was held. (Only if they want another at the very same time, set copies to %d.) %s",
		len(bookings)+1, out.Summary)
	return out, nil
}

type confirmArguments struct {
	HoldID    string   `json:"hold_id" jsonschema:"From hold_slot."`
	Notes     string   `json:"notes,omitzero" jsonschema:"What the user wants the host to know. Never card or bank details."`
	Attendees []string `json:"attendees,omitzero" jsonschema:"Names of others who come along, such as a child."`
}

func (s *session) confirmBooking(ctx context.Context, in confirmArguments) (*report, error) {
	e, err := s.errandNamed(ctx, in.HoldID)
	if err != nil {
		return nil, err
	}
	if e == nil {
		return s.onBooking(ctx, in.HoldID, s.Reconfirm)
	}
	extras, err := guest.ExtrasOf(in.Notes, in.Attendees)
	if err != nil {
		return nil, err
	}
	wasHeld := e.Stage == guest.StageHeld
	if err := s.Confirm(ctx, e, extras); err != nil {
		return nil, err
	}
	out, err := s.reportErrand(ctx, e)
	left := in.Notes != "" && extras.Notes != e.Details.Notes || in.Attendees != nil && !slices.Equal(extras.Participants, e.Details.Participants)
	if err == nil && !wasHeld && left {
		out.Summary += " The new notes and attendees were NOT added: they can be given only in the first call."
	}
	return out, err
}
