package keystore

import (
	"context"
	"log/slog"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
)

// WatchClock measures the store's clock against the folder's record of it. A
// process must call it before it forgets or gives up anything by age, and then
// run the watch. Running is as for [clock.New].
func (s *Store) WatchClock(running func() time.Duration, log *slog.Logger) (*clock.Watch, error) {
	s.watch = clock.New(s.Now, running, s.keepClock, log)
	// A folder that has no such record yet was last in use no earlier than its last signature.
	history, err := s.History()
	if err != nil {
		return nil, err
	}
	var lastSeen time.Time
	if len(history) > 0 {
		lastSeen = history[0].At
	}
	return s.watch, s.watch.Begin(context.Background(), lastSeen)
}

func (s *Store) keepClock(_ context.Context, change func(*clock.Record)) error {
	return safefile.Update(s.path("clock.json"), func(record *clock.Record) error {
		change(record)
		return nil
	})
}

// Sure is the latest time that has surely come. After a jump of a watched clock,
// or the computer's sleep, it stays behind Now for a while.
func (s *Store) Sure() time.Time {
	if s.watch == nil {
		return s.Now()
	}
	return s.watch.Sure(s.Now())
}
