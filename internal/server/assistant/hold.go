package assistant

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/text/when"
)

type holdArguments struct {
	ServiceArguments
	Start string `json:"start" jsonschema:"A start from a result, or a time on the BUSINESS's clock."`
	PlaceArguments
	AskedArguments
	Copies int `json:"copies,omitzero" jsonschema:"2 for a second booking of the same service at the same time."`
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
	if !when.HasOffset(in.Start) && s.clocksDiffer(start, host.Zone) {
		s.note("start was read on the business's clock. For the user that is %s.", instantWords(start.In(s.zone)))
	}
	intake, err := s.ReadIntake(guest.Intake{For: in.For}, nil)
	if err != nil {
		return nil, err
	}
	held, err := s.Hold(ctx, guest.Order{Host: host, Ask: chosen.Hold(start, in.place()), Intake: intake, Copies: in.Copies})
	if err != nil {
		return nil, err
	}
	e := held.Errand
	if e == nil {
		s.noteUnlike(held)
		return s.reportAlready(ctx, held.Already)
	}
	if e.Stage != guest.StageHeld {
		return s.reportErrand(ctx, e)
	}
	if err := s.Annotate(ctx, e, s.differences(ctx, in.AskedArguments, e.Offer.Terms, host, chosen.Service)); err != nil {
		return nil, err
	}
	out, err := s.reportErrand(ctx, e)
	if err == nil && in.AskedTime == "" {
		out.NotCompared = "You gave no asked_time, so check yourself that this is the day and time that the user wanted."
	}
	return out, err
}

// noteUnlike keeps a booking that the user has already from passing for the one that they asked for.
func (s *session) noteUnlike(held guest.Held) {
	if len(held.Unlike) > 0 {
		s.note("That booking is NOT as asked for, and was not changed. It differs in: %s. Tell the user. "+
			"change_booking can give it another length or place; for the rest, cancel it and book again, or ask the business.", strings.Join(held.Unlike, "; "))
	}
}

func (s *session) reportAlready(ctx context.Context, bookings []*guest.Booking) (*report, error) {
	out, err := s.reportBooking(ctx, bookings[0])
	if err != nil {
		return nil, err
	}
	out.Summary = fmt.Sprintf("The user has this booking already, so nothing new was held. (For someone else, give for. For another of their own, set copies to %d.) %s",
		len(bookings)+1, out.Summary)
	return out, nil
}

type confirmArguments struct {
	HoldID string `json:"hold_id" jsonschema:"A hold_id. To reconfirm: a booking_id, or words like my haircut."`
	For    string `json:"for,omitzero" jsonschema:"The name of whom it is for, if not the user."`
	ExtraArguments
}

func (s *session) confirmBooking(ctx context.Context, in confirmArguments) (*report, error) {
	id, err := s.idOf(ctx, in.HoldID)
	if err != nil {
		return nil, err
	}
	e, err := s.errandNamed(ctx, id)
	if err != nil {
		return nil, err
	}
	if e == nil {
		return s.onBooking(ctx, id, s.Reconfirm)
	}
	extras, err := s.extrasOf(in.ExtraArguments)
	if err != nil {
		return nil, err
	}
	if extras.Intake, err = s.ReadIntake(guest.Intake{For: in.For, Replies: in.Replies}, e.Questions); err != nil {
		return nil, err
	}
	if len(in.Required) > 0 && e.USP != nil {
		return nil, in.checkAt(new(guest.Host))
	}
	wasHeld := e.Stage == guest.StageHeld
	if err := s.Confirm(ctx, e, extras); err != nil {
		return nil, err
	}
	out, err := s.reportErrand(ctx, e)
	left := in.Notes != "" && extras.Notes != e.Details.Notes || extras.Participants != nil && !slices.Equal(extras.Participants, e.Details.Participants)
	left = left || extras.Intake.For != "" && extras.Intake.For != e.Intake.For || extras.Intake.Replies != nil && !maps.Equal(extras.Intake.Replies, e.Intake.Replies)
	if err == nil && !wasHeld && left {
		out.Summary += " The new notes, names and replies were NOT added: they can be given only in the first call."
	}
	return out, err
}
