package calendars

import (
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Status describes a connected calendar for its owner. It holds no secret.
type Status struct {
	// ID is the host.Calendar's. Resource and ResourceName are empty in a Personal.
	ID, Resource, ResourceName string
	// Server is the host name in its address.
	Server        string
	CalDAV, Write bool
	Health
	// Overdue says that it should have been asked again by now, so its busy time may be out of date.
	Overdue bool
	// WriteFailure is why earlier bookings could not be added to the calendar, or
	// old ones removed. Failed changes to bookings are among the outbox's failures.
	WriteFailure string
}

// NeedsAttention reports whether the owner should be told to look.
func (s Status) NeedsAttention() bool {
	return s.Failure != "" || s.Overdue || s.WriteFailure != "" || s.ProblemCount > 0
}

func (st state) status(c host.Calendar) Status {
	return Status{ID: c.ID, Server: serverOf(c), CalDAV: c.CalDAV, Write: c.Write, Health: st.Health, WriteFailure: st.WriteFailure}
}

func (c connection) status(st state) Status {
	status := st.status(c.Calendar)
	status.Resource, status.ResourceName = c.resource.ID, c.resource.Name
	return status
}

// overdue reports whether a whole round has been missed. Due cannot tell once
// there has been a reading, since a node moves it on before it reads.
func (st state) overdue(now time.Time) bool {
	if st.Checked.IsZero() {
		return now.Sub(st.Due) > RefreshEvery
	}
	return now.Sub(st.Checked) > 2*RefreshEvery
}

// Statuses lists a host's calendars, in the order of its definition.
func (s *Service) Statuses(ctx context.Context, h *engine.Host) ([]Status, error) {
	var statuses []Status
	for _, c := range connections(h.Definition) {
		st, _, err := states.Get(ctx, s.documents(h.ID()), c.key(), s.engine.Now())
		if err != nil {
			return nil, err
		}
		status := c.status(st)
		status.Overdue = st.overdue(s.engine.Now())
		statuses = append(statuses, status)
	}
	return statuses, nil
}

// Conflict is outside busy time on top of a booking.
type Conflict struct {
	Booking *model.Booking
	// Resource and Calendar are the ids of a Status.
	Resource, Calendar string
	Busy               timeline.Span
}

// Conflicts lists, soonest first, the bookings to come on which an outside event
// lies, once for each calendar. Neither is changed: that is for the owner.
func (s *Service) Conflicts(ctx context.Context, h *engine.Host) ([]Conflict, error) {
	if len(connections(h.Definition)) == 0 {
		return nil, nil
	}
	desk, now := s.engine.Desk(h), s.engine.Now()
	clashes, err := desk.Clashes(ctx, now, time.Time{})
	if err != nil || len(clashes) == 0 {
		return nil, err
	}
	blocks, err := desk.Blocks(ctx, now, time.Time{})
	blocks = slices.DeleteFunc(blocks, func(b *model.Block) bool { return b.Cause != model.CauseOutside })
	var conflicts []Conflict
	for _, b := range clashes {
		for _, block := range blocks {
			if busy, ok := firstOverlap(b, block); ok {
				conflicts = append(conflicts, Conflict{b, block.Resource, block.Calendar, busy})
			}
		}
	}
	return conflicts, err
}

func firstOverlap(b *model.Booking, block *model.Block) (timeline.Span, bool) {
	for _, taken := range b.Uses {
		if taken.Resource != block.Resource {
			continue
		}
		for _, busy := range block.Uses {
			if busy.Span.Overlaps(taken.Span) {
				return busy.Span, true
			}
		}
	}
	return timeline.Span{}, false
}
