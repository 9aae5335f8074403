package account

import (
	"context"
	"encoding/base64"

	"github.com/pencil-scheduling/pencil/internal/base/document"
)

var recovering = purpose{action: "recover"}

// RecoveryChallenge returns a challenge for a person's own key to answer. Asking for one stores nothing.
func (a Accounts) RecoveryChallenge(site Site) string {
	return base64.RawURLEncoding.EncodeToString(a.newChallenge(site, recovering))
}

// UseRecoveryChallenge fails with ErrPasskeyRefused unless the challenge is this site's, fresh and unused.
func (a Accounts) UseRecoveryChallenge(ctx context.Context, site Site, challenge string) error {
	return a.users.atomically(ctx, func(scope document.Scope) error { return a.useChallenge(ctx, scope, site, recovering, challenge) })
}
