package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// A Reconfirmation is a business's wish to hear that the meeting still stands. If
// its deadline passes, the business lets go, and the meeting is off for everyone.
type Reconfirmation struct {
	Member string `json:"member"`
	HostID string `json:"host_id"`
	// OpensAt is zero if it can be given at once.
	OpensAt  time.Time `json:"opens_at,omitzero"`
	Deadline time.Time `json:"deadline"`
}

// Reconfirm tells a business in [Verdict.Reconfirm] that the meeting still stands.
// Only the organizer knows that, so the meeting's own mandate will not do: give one
// that they signed for it, such as [ForOffer] on the offer of [Meeting.BookingAt].
// Doing so again is harmless. If the business does not take it, the meeting comes
// with the error.
func (p *Planner) Reconfirm(ctx context.Context, id, hostID, mandate string) (*Meeting, error) {
	var failed error
	m, err := p.change(ctx, id, func(r *run) error {
		if b := r.m.BookingAt(hostID); b == nil || b.Reconfirm == nil {
			return fmt.Errorf("the meeting has no booking at %s that must be reconfirmed", hostID)
		}
		out := r.each(ctx, func(s *Seat) bool { return s.HostID == hostID }, func(ctx context.Context, v visit) error {
			failed = v.keep(v.holding.Under(mandate).Reconfirm(ctx, v.Booking.ID))
			return failed
		})
		if failed == nil && out.unanswered != nil {
			failed = errors.Join(out.unanswered, ErrNoAnswer)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return m, failed
}

// BookingAt returns the meeting's booking at a host as it was last seen, or nil.
func (m *Meeting) BookingAt(hostID string) *Booking {
	if i := slices.IndexFunc(m.Seats, func(s Seat) bool { return s.HostID == hostID }); i >= 0 {
		return m.Seats[i].Booking
	}
	return nil
}

// toReconfirm lists the reconfirmations that have not been given yet.
func (m *Meeting) toReconfirm() (all []Reconfirmation) {
	for _, seat := range m.seats(func(s *Seat) bool { return s.Booking != nil && s.Booking.Status.Live() }) {
		if asked := seat.Booking.Reconfirm; asked != nil && asked.ReconfirmedAt.IsZero() {
			all = append(all, Reconfirmation{seat.Name, seat.HostID, asked.OpensAt, asked.Deadline})
		}
	}
	return all
}
