package guest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// What the agent refuses by itself. Each door adds its own way on.
var (
	ErrNoMandate         = errors.New("the permission to look and hold has run out or was withdrawn")
	ErrNoEmail           = errors.New("this business takes no booking without an e-mail address")
	ErrNoBooking         = errors.New("you have no such booking")
	ErrNotBookedYet      = errors.New("that has not become a booking")
	ErrMoveWaits         = errors.New("an earlier move still waits for their answer")
	ErrApprovedMeanwhile = errors.New("an earlier request about this booking has just been approved")
	ErrPaymentData       = errors.New("that text seems to hold card or bank details, which Pencil never sends")
	ErrNoWaitlist        = errors.New("this business keeps no waitlist")
	ErrNoMeeting         = agent.ErrNoMeeting
)

// PassedError is for a time that is in the past.
type PassedError struct{ Time time.Time }

func (e *PassedError) Error() string {
	return schcp.TimeWords(e.Time.Truncate(time.Minute), e.Time.Location().String()) + " has passed"
}

// EndedError is for changing a booking that is no longer live.
type EndedError struct{ Status schcp.Status }

func (e *EndedError) Error() string {
	return fmt.Sprintf("the booking is %s, so it cannot be changed", e.Status)
}

// MeetingError is for doing to one calendar's booking what must be done to its whole meeting.
type MeetingError struct{ ID string }

func (e *MeetingError) Error() string {
	return "this booking is part of a meeting, which changes for everyone at once"
}

// USPOnlyError is for asking more than a plain booking of a business that speaks only USP.
type USPOnlyError struct{ Name string }

func (e *USPOnlyError) Error() string {
	return e.Name + " takes plain bookings only: no waitlist, signed limits or meetings through Pencil"
}

// GoneError is for a booking that is kept here, and that its host no longer has.
type GoneError struct{ HostName, ID string }

func (e *GoneError) Error() string {
	return fmt.Sprintf("%s no longer has booking %s: it was cancelled or is over, and its record has been erased", e.HostName, e.ID)
}

// HostError is a host's refusal of a time. Its alternatives are those at which the person is free.
type HostError struct {
	URL, Timezone string
	Refusal       *schcp.Refusal
}

func (e *HostError) Error() string { return e.Refusal.Error() }
func (e *HostError) Unwrap() error { return e.Refusal }

// AskError means that the person could not be asked, so the cause is no host's word on the errand.
type AskError struct{ Cause error }

func (e *AskError) Error() string { return "the key app could not take this: " + e.Cause.Error() }
func (e *AskError) Unwrap() error { return e.Cause }

// checkFits refuses a request that no host would take. The error is plain, so that no door words it as a host's.
func checkFits(request any) error {
	if _, err := schcp.Encode(request); err != nil {
		return errors.New(err.Error())
	}
	return nil
}

// CheckWords is for any text that goes to a host.
func CheckWords(text string) error {
	switch {
	case schcp.HasPaymentData(text):
		return ErrPaymentData
	case text != "" && !schcp.IsText(text):
		return fmt.Errorf("a note or message is plain text of at most %d characters", schcp.MaxText)
	}
	return nil
}

// A Failure is why a step got nowhere, as the journal keeps it: facts, for a door to word.
type Failure struct {
	// NoAnswer means that nobody knows whether the step took effect, and GaveUp that it is no longer tried.
	NoAnswer bool `json:"no_answer,omitzero"`
	GaveUp   bool `json:"gave_up,omitzero"`
	// Asking marks a failure to put the errand before the person, and NoMandate one for want of a standing mandate.
	Asking    bool `json:"asking,omitzero"`
	NoMandate bool `json:"no_mandate,omitzero"`
	// Refusal is the host's no, and Invalid an answer of its that cannot be believed.
	Refusal *schcp.Refusal      `json:"refusal,omitzero"`
	Invalid *agent.InvalidError `json:"invalid,omitzero"`
	// Detail is the text of any other error, such as the network's.
	Detail string `json:"detail,omitzero"`
}

func failureOf(err error) *Failure {
	f := &Failure{NoMandate: errors.Is(err, ErrNoMandate)}
	if asking, ok := errors.AsType[*AskError](err); ok {
		f.Asking, err = true, asking.Cause
	}
	for _, passing := range []error{agent.ErrNoAnswer, ErrNoMandate, person.ErrStorage, person.ErrTampered, context.Canceled, context.DeadlineExceeded} {
		f.NoAnswer = f.NoAnswer || errors.Is(err, passing)
	}
	if !f.NoAnswer {
		f.Refusal, _ = errors.AsType[*schcp.Refusal](err)
		f.Invalid, _ = errors.AsType[*agent.InvalidError](err)
	}
	if f.Refusal == nil && f.Invalid == nil && !f.NoMandate {
		f.Detail = err.Error()
	}
	return f
}

// Err returns the failure as the error that it was.
func (f *Failure) Err() error {
	var err error
	switch {
	case f.NoMandate:
		err = ErrNoMandate
	case f.Refusal != nil:
		err = f.Refusal
	case f.Invalid != nil:
		err = f.Invalid
	case f.NoAnswer:
		err = noAnswer(f.Detail)
	default:
		err = errors.New(f.Detail)
	}
	if f.Asking {
		return &AskError{err}
	}
	return err
}

// noAnswer is agent.ErrNoAnswer in other words.
type noAnswer string

func (e noAnswer) Error() string { return string(e) }
func (noAnswer) Unwrap() error   { return agent.ErrNoAnswer }
