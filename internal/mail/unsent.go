package mail

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
)

// WhyUnsent says, in a clause, why no mail about a booking's latest change is on
// its way to its guest. It returns "" if mail is.
func (s *Service) WhyUnsent(ctx context.Context, hostID string, b *model.Booking) (string, error) {
	last, _, err := lastTold.Get(ctx, s.engine.Documents().Scope(hostID), b.ID, s.engine.Now())
	if err != nil {
		return "", fmt.Errorf("read what was mailed about %s: %w", b.ID, err)
	}
	if last.Guest && last.Revision >= b.Revision {
		return whyUnreachable(b.Contact.Email), nil
	}
	why, err := s.whyNotQueued(ctx, hostID, b.ID, b.Contact.Email, b.Updated)
	return cmp.Or(why, "no e-mail is sent for this"), err
}

// WhyUnsentToEntry is WhyUnsent for the offer that was made or withdrawn at some time.
func (s *Service) WhyUnsentToEntry(ctx context.Context, hostID string, entry *model.Entry, at time.Time) (string, error) {
	why, err := s.whyNotQueued(ctx, hostID, entry.ID, entry.Contact.Email, at)
	return cmp.Or(why, whyUnreachable(entry.Contact.Email)), err
}

// WhyNoneWouldGo says, in a clause, why mail to a guest's address could not be counted on. It returns "" if it could.
func (s *Service) WhyNoneWouldGo(address string) string {
	return cmp.Or(s.whyImpossible(address), whyUnreachable(address))
}

func (s *Service) whyImpossible(address string) string {
	switch {
	case !s.On():
		return "mail is off"
	case address == "":
		return "they gave no e-mail address"
	}
	return ""
}

// whyNotQueued gives what has kept mail about a record back since some time, or "".
func (s *Service) whyNotQueued(ctx context.Context, hostID, recordID, address string, since time.Time) (string, error) {
	if why := s.whyImpossible(address); why != "" {
		return why, nil
	}
	all, err := s.Withheld(ctx, hostID)
	if err != nil {
		return "", fmt.Errorf("read the withheld mail: %w", err)
	}
	for _, w := range all {
		if cmp.Or(w.Booking, w.Entry) == recordID && !w.At.Before(since) {
			return w.Why(), nil
		}
	}
	return "", nil
}

// whyUnreachable is about an address that a page would have refused. A program may
// give one, and mail to it is tried, but nobody should count on that.
func whyUnreachable(address string) string {
	if _, err := typing.Email(address); err != nil {
		return "their e-mail address looks mistyped"
	}
	return ""
}
