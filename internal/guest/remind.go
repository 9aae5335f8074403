package guest

import (
	"context"
	"slices"
	"time"
)

// remindFrom is when the last two days begin in which the person can say that they are still coming. It is zero if they need not.
func (b *Booking) remindFrom(now time.Time) time.Time {
	if !b.MustReconfirm(now) {
		return time.Time{}
	}
	return slices.MaxFunc([]time.Time{b.Reconfirm.OpensAt, b.Reconfirm.Deadline.Add(-48 * time.Hour)}, time.Time.Compare)
}

// remindToReconfirm asks the person whether they are still coming. Only they know, so no limits answer for them.
func (s *Session) remindToReconfirm(ctx context.Context, b *Booking) error {
	if !s.isDue(b.remindFrom(s.Now)) {
		return nil
	}
	unlock, err := s.lock(lockHost, b.URL)
	if err != nil {
		return err
	}
	defer unlock()
	errands, err := s.Errands(ctx, func(e Summary) bool { return e.Changes(b.URL, b.ID) })
	asked := func(e *Errand) bool {
		return e.Open() || e.Kind == KindReconfirm && e.Stage != StageLapsed && e.Offer.JWS == b.Signed.Offer.JWS
	}
	if err != nil || slices.ContainsFunc(errands, asked) {
		return err
	}
	return s.start(ctx, s.errandAbout(KindReconfirm, StageAsking, b))
}
