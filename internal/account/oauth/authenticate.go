package oauth

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
)

// usedEvery spares most calls a write.
const usedEvery = time.Minute

// Authenticate finds the connection that has this access token for the server's tools, and notes its use.
func (s Server) Authenticate(ctx context.Context, among Connections, token string) (connection Connection, found bool, err error) {
	now := among.Now()
	r, found, err := records.Get(ctx, among.Store.Scope(among.Scope), key(token), now)
	if err != nil || !found || r.Resource != s.Resource() {
		return Connection{}, false, err
	}
	if !r.Access[0].is(token, now, accessLife) && !r.Access[1].is(token, now, accessLife) {
		return Connection{}, false, nil
	}
	if now.Sub(r.Used).Abs() >= usedEvery {
		// The tools that only read should work while the disk is full.
		if err := among.noteUse(ctx, r.ID, now); err != nil {
			s.Log.ErrorContext(ctx, "cannot note an assistant's use", "error", err)
		}
	}
	return r.Connection, true, nil
}

func (c Connections) noteUse(ctx context.Context, id string, now time.Time) error {
	return c.Store.Atomically(ctx, c.Scope, func(scope document.Scope) error {
		r, found, err := records.Get(ctx, scope, key(id), now)
		if err != nil || !found {
			return err
		}
		r.Used = now
		return records.Put(ctx, scope, key(id), r, now.Add(idleLife))
	})
}
