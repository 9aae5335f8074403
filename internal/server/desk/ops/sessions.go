package ops

import (
	"cmp"
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

var stops = map[availability.Stop]deskapi.Warning{
	availability.StopTimeOff: {Code: deskapi.WarnTimeOff, Text: "Time off or an outside event lies on this class, so no seat is sold."},
	availability.StopHours:   {Code: deskapi.WarnOutsideHours, Text: "That date's hours leave no time for this class, so no seat is sold."},
	availability.StopClash:   {Code: deskapi.WarnClash, Text: "Its teacher or room has another booking or class then, so no seat is sold."},
}

// Session renders a session.
func (d *Desk) Session(s availability.Session) deskapi.Session {
	view := deskapi.Session{
		Service: schcp.Named{ID: s.Service.ID, Name: s.Service.Name}, Slot: d.slot(schcp.Slot{Start: s.Slot.Start.Time(), End: s.Slot.End.Time()}),
		Status: deskapi.SessionScheduled, Resources: each(s.Resources(), d.resource), Seats: s.Service.Seats, SeatsTaken: s.SeatsTaken,
	}
	switch {
	case s.Gone == model.MarkCancelled:
		view.Status = deskapi.SessionCancelled
	case s.Gone == model.MarkMoved:
		view.Status = deskapi.SessionMoved
	case s.Stopped != "":
		view.Stopped = new(stops[s.Stopped])
	}
	return view
}

// sessionOf is nil for a booking that is no seat in a class. One that its session has left behind belongs where that is now.
func (d *Desk) sessionOf(b *model.Booking) *deskapi.SessionID {
	if service := d.Host.Service(b.Service); service == nil || service.Seats == 0 {
		return nil
	}
	start := b.Start
	if b.LeftBehind && b.Proposal != nil {
		start = b.Proposal.Start
	}
	return &deskapi.SessionID{Service: b.Service, Start: deskapi.At(d.Host.InZone(start))}
}

// Sessions lists the sessions that start in a range: from now, and for a week, unless told.
func (d *Desk) Sessions(ctx context.Context, first, last deskapi.Time) ([]deskapi.Session, error) {
	times := typed{desk: d}
	from, to := times.span("from", first, "to", last)
	if times.err != nil {
		return nil, times.err
	}
	from = cmp.Or(from, d.Now)
	sessions, err := d.Records.Sessions(ctx, from, cmp.Or(to, from.AddDate(0, 0, 7)))
	return each(sessions, d.Session), err
}

// StoppedSessions lists the sessions to come that cannot be sold.
func (d *Desk) StoppedSessions(ctx context.Context) ([]deskapi.Session, error) {
	stopped, err := d.Records.StoppedSessions(ctx, d.Now, time.Time{})
	return each(stopped, d.Session), err
}

func (d *Desk) sessionID(id deskapi.SessionID) (engine.SessionID, error) {
	if id.Start == "" {
		return engine.SessionID{}, booking.Invalid("start", "a session is named by its service and its start")
	}
	times := typed{desk: d}
	start, _ := times.slot(id.Start, "", d.Now)
	return engine.SessionID{Service: id.Service, Start: start}, times.err
}

// Roster reads a session, with all its bookings.
func (d *Desk) Roster(ctx context.Context, named deskapi.SessionID) (roster deskapi.Roster, err error) {
	id, err := d.sessionID(named)
	if err != nil {
		return roster, err
	}
	return d.roster(ctx, id)
}

func (d *Desk) roster(ctx context.Context, id engine.SessionID) (roster deskapi.Roster, err error) {
	session, bookings, err := d.Records.Roster(ctx, id)
	if err != nil {
		return roster, err
	}
	roster = deskapi.Roster{Session: d.Session(*session), Bookings: each(bookings, d.View)}
	if session.Gone == model.MarkMoved {
		to, err := d.Records.MovedTo(ctx, session)
		roster.MovedTo = d.Host.InZone(to)
		return roster, err
	}
	return roster, nil
}

// CancelSession calls a session off for everyone.
func (d *Desk) CancelSession(ctx context.Context, named deskapi.SessionID, in deskapi.SessionWords) (roster deskapi.Roster, err error) {
	id, err := d.sessionID(named)
	if err != nil {
		return roster, err
	}
	if !in.Preview {
		cancelled, err := d.Records.CancelSession(ctx, id, in.Message)
		return d.sessionChanged(ctx, id, cancelled, err)
	}
	seats, err := d.Records.PlanSessionCancel(ctx, id)
	if err != nil {
		return roster, err
	}
	roster, err = d.roster(ctx, id)
	roster.Bookings = each(seats, d.foreseen)
	return roster, err
}

// ChangeSession moves a session, or gives it a substitute or another room.
func (d *Desk) ChangeSession(ctx context.Context, named deskapi.SessionID, in deskapi.SessionChange) (roster deskapi.Roster, err error) {
	id, err := d.sessionID(named)
	if err != nil {
		return roster, err
	}
	times := typed{desk: d}
	change := engine.SessionChange{With: in.With, Message: in.Message}
	if change.To, _ = times.slot(in.Start, "", id.Start); times.err != nil {
		return roster, times.err
	}
	if !in.Preview {
		moved, err := d.Records.ChangeSession(ctx, id, change)
		return d.sessionChanged(ctx, engine.SessionID{Service: id.Service, Start: cmp.Or(change.To, id.Start)}, moved, err)
	}
	session, seats, err := d.Records.PlanSessionChange(ctx, id, change)
	if err != nil {
		return roster, err
	}
	return deskapi.Roster{Session: d.Session(session), Bookings: each(seats, d.foreseen)}, nil
}

// RestoreSession puts a cancelled session on sale again. Its bookings stay cancelled.
func (d *Desk) RestoreSession(ctx context.Context, named deskapi.SessionID, _ struct{}) (deskapi.Roster, error) {
	id, err := d.sessionID(named)
	if err != nil {
		return deskapi.Roster{}, err
	}
	return d.sessionChanged(ctx, id, nil, d.Records.RestoreSession(ctx, id))
}

func (d *Desk) sessionChanged(ctx context.Context, id engine.SessionID, seats []*model.Booking, err error) (deskapi.Roster, error) {
	changed, err := d.allChanged(ctx, seats, err)
	if err != nil {
		return deskapi.Roster{}, err
	}
	roster, err := d.roster(ctx, id)
	roster.Bookings = changed.Bookings
	return roster, err
}
