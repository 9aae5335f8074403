package mail

import (
	"context"
	"fmt"

	"github.com/pencil-scheduling/pencil/internal/model"
)

// WhyUnsent says, in a clause, why no mail about a booking's latest change was
// queued for its guest. It returns "" if mail was.
func (s *Service) WhyUnsent(ctx context.Context, hostID string, b *model.Booking) (string, error) {
	in, now := s.engine.Documents().Scope(hostID), s.engine.Now()
	last, _, err := lastTold.Get(ctx, in, b.ID, now)
	switch {
	case err != nil:
		return "", fmt.Errorf("read what was mailed about %s: %w", b.ID, err)
	case last.Guest && last.Revision >= b.Revision:
		return "", nil
	case !s.On():
		return "mail is off", nil
	case b.Contact.Email == "":
		return "they gave no e-mail address", nil
	}
	all, err := readWithheld(ctx, in, now)
	if err != nil {
		return "", fmt.Errorf("read the withheld mail: %w", err)
	}
	for _, w := range all {
		if w.Booking == b.ID && !w.At.Before(b.Updated) {
			return w.Why, nil
		}
	}
	return "no e-mail is sent for this", nil
}
