package agent

import (
	"errors"
	"fmt"

	"github.com/pencil-scheduling/pencil/schcp"
)

// ErrNoAnswer marks a call that may or may not have taken effect: the host could
// not be reached, failed, or asked for a pause. Test for it before looking for a
// refusal, since the last attempt's may be in the same chain.
var ErrNoAnswer = errors.New("no answer")

// noAnswer keeps the words of its cause.
type noAnswer struct{ error }

func (e noAnswer) Unwrap() []error { return []error{ErrNoAnswer, e.error} }

// An InvalidError is an answer that breaks the protocol, or is not what was asked for.
type InvalidError struct {
	// Host is the URL of the host that answered.
	Host string
	// Field is the member at fault, such as "slot.start"; empty if the whole is.
	Field   string
	Problem string
}

func (e *InvalidError) Error() string {
	return fmt.Sprintf("the answer from %s cannot be trusted: %s", e.Host, e.Problem)
}

func (h *Host) invalid(field, format string, args ...any) error {
	return &InvalidError{Host: h.URL, Field: field, Problem: field + " " + fmt.Sprintf(format, args...)}
}

// disbelieve rewords a failed check, so that it cannot pass for the host's own refusal.
func (h *Host) disbelieve(err error) error {
	invalid := &InvalidError{Host: h.URL, Problem: err.Error()}
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok {
		invalid.Problem = refusal.Detail
		if refusal.Details != nil {
			invalid.Field = refusal.Details.Field
		}
	}
	return invalid
}

// A term is one member of an answer, and whether it is as it should be.
type term struct {
	field string
	holds bool
}

// expect fails on the first term that does not hold.
func (h *Host) expect(problem string, terms ...term) error {
	for _, t := range terms {
		if !t.holds {
			return h.invalid(t.field, "%s", problem)
		}
	}
	return nil
}

// IsNotFound reports whether the host knows nothing by that id, for this person.
func IsNotFound(err error) bool {
	refusal, ok := errors.AsType[*schcp.Refusal](err)
	return ok && refusal.Code == schcp.CodeNotFound
}

func isInvalid(err error) bool {
	_, ok := errors.AsType[*InvalidError](err)
	return ok
}

// A MemberError is a failed call to the calendar of one member of a meeting.
type MemberError struct {
	Name string
	Err  error
}

func (e *MemberError) Error() string { return e.Name + "'s calendar: " + e.Err.Error() }
func (e *MemberError) Unwrap() error { return e.Err }
