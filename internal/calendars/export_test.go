package calendars

import "context"

// FeedsStillKept does Run's tidying, and counts what is left.
func (s *Service) FeedsStillKept(ctx context.Context) (count int) {
	s.dropStaleFeeds(ctx)
	for range s.written().All() {
		count++
	}
	return count
}
