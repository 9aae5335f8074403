package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Action is what a Step does.
type Action string

// The actions.
const (
	ActionApprove  Action = "approve"
	ActionCancel   Action = "cancel"
	ActionHandOver Action = "hand_over"
	ActionLeave    Action = "leave"
)

// Step is one of several things that the desk does at once. Taking it again changes nothing more.
type Step struct {
	Action Action
	// It is about a booking, at a revision unless that is zero, or else about a whole session.
	Booking  string
	Revision int
	Session  SessionID
	// From and To are the resources of a handover. Without From it is whoever To can stand in for,
	// and without To the first colleague who is at work and free.
	From, To string
}

// StepResult is what a step did, or would do.
type StepResult struct {
	// Refusal is set if it could not be taken, and Already if there was nothing left to do.
	Refusal *schcp.Refusal
	Already bool
	// Bookings are the step's booking, or the seats of its Session, as the step leaves them.
	Bookings []*model.Booking
	Session  *availability.Session
	// From and To are set by a handover, and Chosen if the guest had asked for From.
	From, To *host.Resource
	Chosen   bool
	// Free are the colleagues who could take it. Only a rehearsal of time off looks for them.
	Free []Colleague
}

// CheckMessage refuses words for guests that TakeSteps would refuse.
func CheckMessage(message string) error { return checkText("message", message) }

// TakeSteps takes each step in a transaction of its own, so that a refusal stops no other.
func (d *Desk) TakeSteps(ctx context.Context, steps []Step, message string) ([]StepResult, error) {
	if err := CheckMessage(message); err != nil {
		return nil, err
	}
	results := make([]StepResult, len(steps))
	for i, step := range steps {
		result := &results[i]
		err := d.update(ctx, func(w *work) error {
			*result = StepResult{}
			return w.takeStep(d, step, message, result)
		})
		if err := result.note(err); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// RehearseSteps says what TakeSteps would do, after some time off if that is not nil, and changes nothing.
func (d *Desk) RehearseSteps(ctx context.Context, off *TimeOff, steps []Step) ([]StepResult, error) {
	return rehearse(ctx, d, func(w *work) ([]StepResult, error) {
		w.rehearsing = true
		if off != nil {
			w.draft(rehearsedBlock, model.Claim{Uses: off.uses()})
		}
		results := make([]StepResult, len(steps))
		for i, step := range steps {
			result := &results[i]
			if off != nil {
				if err := result.note(w.findFree(step, result)); err != nil {
					return nil, err
				}
			}
			if err := result.note(w.takeStep(d, step, "", result)); err != nil {
				return nil, err
			}
			if result.Refusal == nil && !result.Already && step.Action != ActionLeave {
				for _, b := range result.Bookings {
					w.draft(b.ID, model.Claim{Uses: b.Claim().Uses})
				}
			}
		}
		return results, nil
	})
}

// note keeps a refusal, and returns any other error.
func (r *StepResult) note(err error) error {
	refusal, refused := errors.AsType[*schcp.Refusal](err)
	if err != nil && !refused {
		return err
	}
	r.Refusal = refusal
	return nil
}

func (w *work) takeStep(d *Desk, step Step, message string, result *StepResult) error {
	if step.Booking == "" {
		return w.takeSessionStep(step, message, result)
	}
	b, err := load[*model.Booking](w, step.Booking)
	if err != nil || !w.column.shows(b) {
		return orRefusal(err, notFound())
	}
	result.Bookings = []*model.Booking{b}
	result.Chosen = change.GuestChose(b, step.From)
	// What is done already has raised the revision, so this comes before that is compared.
	if result.Already = step.isDone(b); result.Already || step.Action == ActionLeave {
		return nil
	}
	return w.changeBooking(b, d.AtRevision(step.Revision).require, func(w *work, b *model.Booking) error {
		switch step.Action {
		case ActionApprove:
			return w.approve(b, nil, message)
		case ActionCancel:
			return booking.Cancel(b, schcp.SideHost, schcp.CancelRequest{Message: message}, w.now)
		}
		return w.handOver(b, step, message, result)
	})
}

func (s Step) isDone(b *model.Booking) bool {
	switch question, _ := b.Question(); s.Action {
	case ActionApprove:
		return question == "" && b.Status.Live()
	case ActionCancel:
		return !b.Closed.IsZero()
	case ActionHandOver:
		offer := b.HostsOffer()
		return b.Status.Live() && (s.isMetBy(b.Resources()) || offer != nil && s.isMetBy(offer.Resources()))
	}
	return false
}

// isMetBy reports whether some resources are as a handover would leave them.
func (s Step) isMetBy(resources []string) bool {
	if s.From == "" && s.To == "" {
		return false
	}
	return !slices.Contains(resources, s.From) && (s.To == "" || slices.Contains(resources, s.To))
}

const rehearsedBlock = "off_rehearsed"

func (off TimeOff) uses() (uses []model.Use) {
	for _, id := range off.Resources {
		uses = append(uses, model.Use{Owner: rehearsedBlock, Resource: id, Span: off.span()})
	}
	return uses
}

// Under lists, by start, the sessions and the other bookings that some resources' time off would
// lie on and that are not over. It changes nothing.
func (d *Desk) Under(ctx context.Context, off TimeOff) (sessions []availability.Session, bookings []*model.Booking, err error) {
	board, err := d.Board(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := off.check(board.Def, board.Now); err != nil {
		return nil, nil, err
	}
	now, span := timeline.Of(board.Now), off.span()
	spared := func(slot timeline.Span, uses []model.Use) bool {
		return slot.End <= now || !slices.ContainsFunc(uses, func(use model.Use) bool {
			return slices.Contains(off.Resources, use.Resource) && use.Span.Overlaps(span)
		})
	}
	starts := timeline.Span{Start: timeline.Of(model.Latest(off.Start, board.Now).AddDate(0, 0, -1)), End: span.End}
	sessions = slices.DeleteFunc(d.column.sessions(board.Calendar.Sessions(board.Def, starts, now)), func(s availability.Session) bool {
		return s.Gone != 0 || spared(s.Slot, s.Uses)
	})
	bookings, err = getAll[*model.Booking](ctx, d.engine, d.host, board.Calendar.With(nil, off.uses()).UnderBlocks(span))
	bookings = slices.DeleteFunc(inColumn(d.column, bookings), func(b *model.Booking) bool {
		isSeat := slices.ContainsFunc(sessions, func(s availability.Session) bool { return s.Service.ID == b.Service && s.Slot == b.Span() })
		return isSeat || !b.Status.Live() || spared(b.Span(), b.Uses)
	})
	slices.SortFunc(bookings, byStart)
	return sessions, bookings, err
}
