package ops

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
)

// TakeSteps approves, cancels or hands over several bookings and classes, and reports on each.
func (d *Desk) TakeSteps(ctx context.Context, in deskapi.Steps) (deskapi.Results, error) {
	if len(in.Steps) == 0 {
		return deskapi.Results{}, booking.Invalid("steps", "choose from 1 to %d bookings", LongestPage)
	}
	steps, err := d.readSteps(in.Steps)
	if err != nil {
		return deskapi.Results{}, err
	}
	var taken []engine.StepResult
	if in.Preview {
		taken, err = d.Records.RehearseSteps(ctx, nil, steps)
	} else {
		taken, err = d.Records.TakeSteps(ctx, steps, in.Message)
	}
	if err != nil {
		return deskapi.Results{}, err
	}
	return report{desk: d, preview: in.Preview}.results(ctx, steps, taken)
}

var actions = []deskapi.Action{deskapi.ActionApprove, deskapi.ActionCancel, deskapi.ActionHandOver, deskapi.ActionLeave}

func (d *Desk) readSteps(in []deskapi.Step) (steps []engine.Step, err error) {
	if len(in) > LongestPage {
		return nil, booking.Invalid("steps", "choose from 1 to %d bookings", LongestPage)
	}
	for i, s := range in {
		step := engine.Step{Action: engine.Action(s.Action), Booking: s.BookingID, Revision: s.Revision, From: s.From, To: s.To}
		if s.Session != nil {
			if step.Session, err = d.sessionID(*s.Session); err != nil {
				return nil, err
			}
		}
		switch {
		case !slices.Contains(actions, s.Action):
			return nil, booking.Invalid("steps", "step %d: action must be approve, cancel, hand_over or leave", i+1)
		case (s.BookingID == "") == (s.Session == nil):
			return nil, booking.Invalid("steps", "step %d needs either a booking_id or a session", i+1)
		case s.Action == deskapi.ActionHandOver && s.To == "" && s.From == "" && (s.Revision == 0 || s.Session != nil):
			return nil, booking.Invalid("steps", "step %d needs to, from or a booking's revision; otherwise sending it twice would hand it over twice", i+1)
		case slices.ContainsFunc(steps, sameSubject(step)):
			return nil, booking.Invalid("steps", "step %d is about the same booking or class as an earlier one", i+1)
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func sameSubject(a engine.Step) func(engine.Step) bool {
	return func(b engine.Step) bool {
		return a.Booking == b.Booking && a.Session.Service == b.Session.Service && a.Session.Start.Equal(b.Session.Start)
	}
}

// Absent blocks the time of someone who is away, deals with what lies in it, and says whom to phone.
func (d *Desk) Absent(ctx context.Context, in deskapi.Absence) (results deskapi.Results, err error) {
	off, err := d.awayTime(in)
	if err != nil {
		return results, err
	}
	steps, err := d.awaySteps(ctx, in, off)
	if err != nil {
		return results, err
	}
	blocked, err := d.blockOnce(ctx, off, in)
	if err != nil {
		return results, err
	}
	var taken []engine.StepResult
	if in.Preview {
		taken, err = d.Records.RehearseSteps(ctx, &off, steps)
	} else {
		// Someone may have booked in the moment before the block.
		if steps, err = d.awaySteps(ctx, in, off); err != nil {
			return results, err
		}
		taken, err = d.Records.TakeSteps(ctx, steps, in.Message)
	}
	if err != nil {
		return results, err
	}
	results, err = report{desk: d, preview: in.Preview, away: d.resource(in.Resource).Name}.results(ctx, steps, taken)
	results.TimeOff = &blocked
	return results, err
}

func (d *Desk) awayTime(in deskapi.Absence) (engine.TimeOff, error) {
	switch {
	case in.Resource == "":
		return engine.TimeOff{}, booking.Invalid("resource", "say who is away")
	case in.Start == "":
		return engine.TimeOff{}, booking.Invalid("start", "say from when they are away")
	}
	start, end, err := d.Days(in.Start, in.End)
	return engine.TimeOff{Resources: []string{in.Resource}, Start: start, End: end, Label: cmp.Or(in.Label, "Away")}, cmp.Or(err, engine.CheckMessage(in.Message))
}

// awaySteps has the steps that were named, and then one for all else that lies in the time off.
// So a colleague who was named for one booking is not first given another at that time.
func (d *Desk) awaySteps(ctx context.Context, in deskapi.Absence, off engine.TimeOff) ([]engine.Step, error) {
	otherwise := cmp.Or(in.Otherwise, deskapi.ActionLeave)
	if otherwise == deskapi.ActionApprove || !slices.Contains(actions, otherwise) {
		return nil, booking.Invalid("otherwise", "otherwise must be leave, hand_over or cancel")
	}
	steps, err := d.readSteps(each(in.Steps, func(s deskapi.Step) deskapi.Step {
		s.From = in.Resource
		return s
	}))
	if err != nil {
		return nil, err
	}
	sessions, bookings, err := d.Records.Under(ctx, off)
	if err != nil {
		return nil, err
	}
	if count := len(sessions) + len(bookings); count > LongestPage {
		return nil, booking.Invalid("end", "%d bookings and classes lie in that time, and %d can be dealt with at once; take fewer days at a time", count, LongestPage)
	}
	add := func(step engine.Step) {
		if !slices.ContainsFunc(steps, sameSubject(step)) {
			steps = append(steps, step)
		}
	}
	for _, s := range sessions {
		add(engine.Step{Action: engine.Action(otherwise), From: in.Resource, Session: engine.SessionID{Service: s.Service.ID, Start: s.Slot.Start.Time()}})
	}
	for _, b := range bookings {
		step := engine.Step{Action: engine.Action(otherwise), From: in.Resource, Booking: b.ID, Revision: b.Revision}
		if !b.CheckedIn.IsZero() {
			step.Action = engine.ActionLeave
		}
		add(step)
	}
	return steps, nil
}

// blockOnce blocks the time, unless time off covers it already. It comes before any cancellation,
// so that the waitlist is not offered what comes free.
func (d *Desk) blockOnce(ctx context.Context, off engine.TimeOff, in deskapi.Absence) (deskapi.TimeOff, error) {
	planned, err := d.TimeOff(ctx, off.Start, off.End)
	if err != nil {
		return deskapi.TimeOff{}, err
	}
	from := slices.MaxFunc([]time.Time{off.Start, d.Now}, time.Time.Compare)
	blocked := deskapi.TimeOff{Start: off.Start, End: off.End, Resources: each(off.Resources, d.resource), Label: off.Label}
	for _, other := range planned {
		theirs := len(other.Resources) == 0 || slices.Contains(other.Resources, d.resource(in.Resource))
		if theirs && !other.Start.After(from) && !other.End.Before(off.End) {
			blocked = other
		}
	}
	if in.Preview {
		return blocked, nil
	}
	if blocked.ID == "" {
		block, err := d.Records.Block(ctx, off)
		if err != nil {
			return blocked, err
		}
		blocked = d.timeOff(block)
	}
	blocked.Withdrawn, err = d.WithdrawnBy(ctx, blocked.ID)
	return blocked, err
}
