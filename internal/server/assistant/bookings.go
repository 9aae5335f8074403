package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/guest"
)

// errandNamed returns nil if the id is no errand's. A meeting has tools of its own.
func (s *session) errandNamed(ctx context.Context, id string) (*guest.Errand, error) {
	e, err := s.Errand(ctx, id)
	if e != nil && e.Kind == guest.KindMeeting {
		return nil, &guest.MeetingError{ID: id}
	}
	return e, err
}

// onBooking does something to the booking that the model names, and reports on it as that leaves it.
func (s *session) onBooking(ctx context.Context, typed string, do func(context.Context, guest.Ref) (guest.Result, error)) (*report, error) {
	ref, err := s.Locate(ctx, typed)
	switch {
	case errors.Is(err, guest.ErrNoBooking):
		return nil, refuse(fmt.Sprintf("No booking or hold was found with the id %q.", clip(typed)), "Call list_bookings, and copy the whole id from there.")
	case errors.Is(err, guest.ErrNotBookedYet):
		return nil, refuse(typed+" has not become a booking.", "Call get_booking to see where it stands. For another time, free it with cancel_booking and call hold_slot again.")
	case err != nil:
		return nil, err
	}
	result, err := do(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s.reportResult(ctx, result)
}

type bookingArguments struct {
	BookingID string `json:"booking_id" jsonschema:"A booking_id, hold_id, waitlist_id or request_id from an earlier result."`
}

func (s *session) getBooking(ctx context.Context, in bookingArguments) (*report, error) {
	e, err := s.errandNamed(ctx, in.BookingID)
	if err != nil {
		return nil, err
	}
	if e == nil {
		return s.onBooking(ctx, in.BookingID, func(ctx context.Context, ref guest.Ref) (guest.Result, error) {
			b, err := s.Check(ctx, ref)
			return guest.Result{Booking: b}, cmp.Or(s.MayHold(), err)
		})
	}
	if err := s.Advance(ctx, e); err != nil {
		return nil, err
	}
	return s.reportErrand(ctx, e)
}

type changeArguments struct {
	BookingID string `json:"booking_id" jsonschema:"From list_bookings or get_booking."`
	Start     string `json:"start,omitzero" jsonschema:"The new start on the host's clock, like 2027-03-05 14:00. A time alone keeps the day."`
	Duration  string `json:"duration,omitzero" jsonschema:"A new length, like 2h. Leave out to keep it."`
	PlaceArguments
	Answer string `json:"answer,omitzero" jsonschema:"Instead of new terms: accept or decline the host_proposal. decline also takes back a move that is not final."`
}

func (s *session) changeBooking(ctx context.Context, in changeArguments) (*report, error) {
	change := guest.Change{When: in.Start, Duration: withUnit(in.Duration), Place: in.place()}
	switch answer, asks := strings.ToLower(in.Answer), change != (guest.Change{}); {
	case answer == "accept" && !asks:
		return s.onBooking(ctx, in.BookingID, s.AcceptProposal)
	case answer == "decline" && !asks:
		return s.onBooking(ctx, in.BookingID, s.DeclineChange)
	case answer != "" || !asks:
		return nil, errors.New(`give either a new start, duration or place; or answer "accept" or "decline"`)
	}
	out, err := s.onBooking(ctx, in.BookingID, func(ctx context.Context, ref guest.Ref) (guest.Result, error) { return s.Move(ctx, ref, change) })
	if _, refused := errors.AsType[*guest.HostError](err); refused {
		return nil, s.explain(err).after("Not moved: the booking stays as it was.")
	}
	return out, err
}

type cancelArguments struct {
	bookingArguments
	Message string `json:"message,omitzero" jsonschema:"The user's own words to the host, if they gave any."`
}

func (s *session) cancelBooking(ctx context.Context, in cancelArguments) (*report, error) {
	e, err := s.errandNamed(ctx, in.BookingID)
	if err := cmp.Or(guest.CheckWords(in.Message), s.MayHold(), err); err != nil {
		return nil, err
	}
	if e != nil {
		switch err := s.Drop(ctx, e); {
		case err != nil:
			return nil, err
		case e.Kind == guest.KindLimits && e.Stage == guest.StageDone:
			return nil, &problem{What: "These limits are signed, and only the user can withdraw them.", Link: s.keyApp(), Next: "Give the user approval_link: they can do it there."}
		case e.Open():
			return nil, refuse("Not cancelled: the user approved this, and the host has not answered yet.", "Call cancel_booking again in a minute.")
		case e.BookingID == "":
			return s.reportErrand(ctx, e)
		}
	}
	return s.onBooking(ctx, in.BookingID, func(ctx context.Context, ref guest.Ref) (guest.Result, error) { return s.Cancel(ctx, ref, in.Message) })
}
