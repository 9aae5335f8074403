package store

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/engine"
)

var _ engine.Outgoing = (*tx)(nil)

// Unsent implements engine.Outgoing.
func (t *tx) Unsent(ctx context.Context, subject string) (bool, error) {
	// The sum keeps the planner on the subject's few rows.
	return queryRow(ctx, t.change, `SELECT id FROM outbox WHERE host = $1 AND subject = $2 AND due + 0 <> 0 LIMIT 1`,
		args{t.host, subject}, new(int64))
}
