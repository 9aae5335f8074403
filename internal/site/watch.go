package site

import (
	"context"
	"errors"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/engine"
)

// checkDatabase reads the whole database at the start and then daily, so that damage
// is found while there are good backups, and not when a guest's request meets it.
func (s *Site) checkDatabase(ctx context.Context) {
	for ctx.Err() == nil {
		// reportDamage logs the damage, whoever finds it.
		if err := s.Store.Check(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, engine.ErrDamaged) {
			s.Log.ErrorContext(ctx, "cannot check the database", "error", err)
		}
		clock.Sleep(ctx, 24*time.Hour)
	}
}

// reportDamage logs damage within a second of its being found, and again each minute.
func (s *Site) reportDamage(ctx context.Context) {
	for ctx.Err() == nil {
		pause := time.Second
		if err := s.Store.Damage(); errors.Is(err, engine.ErrDamaged) {
			s.Log.ErrorContext(ctx, "the database is damaged, and this server is not ready", "error", err)
			pause = time.Minute
		}
		clock.Sleep(ctx, pause)
	}
}
