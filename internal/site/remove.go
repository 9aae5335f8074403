package site

import (
	"context"
	"errors"
	"fmt"
)

// ErrLeftInCalendar means that a host was not removed, because its guests' details
// would have stayed in an outside calendar.
var ErrLeftInCalendar = errors.New("bookings could not be taken out of a calendar")

// RemoveHost takes a host out of its registry and its bookings out of the
// calendars that it writes to, and then deletes it. If a calendar keeps some, the
// host stays, suspended, since nobody could take them out later; abandon overrides
// that. It returns what it had to leave behind.
func (s *Site) RemoveHost(ctx context.Context, id string, abandon bool) (left []error, err error) {
	// Suspended, it takes no booking that would be missed, and does not list itself again.
	if err := s.Engine.Suspend(ctx, id, true); err != nil {
		return nil, err
	}
	if err := s.Lister.Withdraw(ctx, id); err != nil {
		left = append(left, fmt.Errorf("its listing stays until the registry next reads it, within a day: %w", err))
	}
	if err := s.Calendars.Leave(ctx, id); err != nil {
		if err = fmt.Errorf("%w: %w", ErrLeftInCalendar, err); !abandon {
			return nil, err
		}
		left = append(left, err)
	}
	return left, s.Engine.Remove(ctx, id)
}
