package assistant

import (
	"context"
	"fmt"
	"slices"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

// keptBookings is what the key app had when the session first asked, by each
// receipt's hash. The terminal adds to it too, so it is not remembered for longer.
func (s *session) keptBookings(ctx context.Context) map[string]keyapi.KeptBooking {
	s.readKept.Do(func() {
		kept, _ := s.app.Kept(ctx) // Without it, every receipt is handed over.
		s.kept = make(map[string]keyapi.KeptBooking, len(kept))
		for _, b := range kept {
			s.kept[b.ReceiptHash] = b
		}
	})
	return s.kept
}

// record hands a receipt to the key app, for the person's history, feed and busy
// time. Should that fail, the host is read again in the background. It returns
// how the booking differs from a later receipt that the person has, if it does.
func (s *session) record(ctx context.Context, b *agent.Booking) (differs string) {
	if b.Receipt == "" {
		return ""
	}
	if kept, known := s.keptBookings(ctx)[schcp.Hash(b.Receipt)]; known {
		return kept.Differs
	}
	recorded, err := s.app.RecordBooking(ctx, keyapi.ProofOf(b))
	if err != nil {
		s.visited.Set(b.HostID, false)
		return ""
	}
	return recorded.Differs
}

// lostAt names the bookings to come that are kept from a host, and not among those that it has.
func (s *session) lostAt(url string, kept map[string]keyapi.KeptBooking, has []*agent.Booking) (lost []string) {
	for _, b := range kept {
		if b.Host == url && b.Status.Live() && s.now.Before(b.Start) && !slices.ContainsFunc(has, func(at *agent.Booking) bool { return at.ID == b.ID }) {
			lost = append(lost, fmt.Sprintf("%s no longer has the user's booking for %s. Tell the user to ask them.", url, instantWords(b.Start.In(s.zone))))
		}
	}
	slices.Sort(lost)
	return lost
}
