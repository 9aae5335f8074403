package site

import (
	"context"
	"fmt"

	"github.com/pencil-scheduling/pencil/internal/engine"
)

// DisownKeys is the engine's, and also closes the host's feeds, whose addresses are
// stored beside its keys. It returns how many those were.
func (s *Site) DisownKeys(ctx context.Context, h *engine.Host) (done engine.Disowned, feeds int, err error) {
	if feeds, err = s.Calendars.RevokeFeeds(ctx, h); err != nil {
		return done, 0, fmt.Errorf("close the feeds: %w", err)
	}
	done, err = s.Engine.DisownKeys(ctx, h.ID())
	return done, feeds, err
}
