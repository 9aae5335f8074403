package binding

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/usp"
)

// pairing ties a key to the profile that it first came with. Both are stored hashed.
type pairing struct {
	Profile string    `json:"profile"`
	Renew   time.Time `json:"renew"`
}

const (
	pairings = document.Collection[pairing]("usp-pairing")
	// A key that stays away for pairingLife is forgotten, since keys are free to make.
	pairingLife  = 90 * 24 * time.Hour
	pairingRenew = 30 * 24 * time.Hour
)

// pair refuses a caller who presents another profile than before. Many callers
// may share one profile.
func (g *gate) pair(ctx context.Context, in *incoming, caller Caller) error {
	refusal := func() error {
		return usp.Errorf(usp.ProfileNotTrusted, "This caller is known here under another profile.")
	}
	if caller.profile != "" && caller.profile != in.profileURL {
		return refusal()
	}
	// The business vouches for its clients, and a bearer credential stands for no platform.
	if caller.Mechanism == usp.APIKey || caller.Mechanism == usp.MutualTLS || caller.Mechanism == usp.ScopedCredential {
		return nil
	}
	cacheKey, profile := [2]string{in.site.ID, caller.ID}, hashHex([]byte(in.profileURL))
	known, ok := g.pairings().GetIfPresent(cacheKey)
	if !ok || !in.now.Before(known.Renew) {
		key := hashHex([]byte(caller.ID))
		err := g.store.Atomically(ctx, in.site.ID, func(scope document.Scope) (err error) {
			known, ok, err = pairings.Get(ctx, scope, key, in.now)
			if err != nil || ok && (known.Profile != profile || in.now.Before(known.Renew)) {
				return err
			}
			known = pairing{Profile: profile, Renew: in.now.Add(pairingRenew)}
			return pairings.Put(ctx, scope, key, known, in.now.Add(pairingLife))
		})
		if err != nil {
			return err
		}
		g.pairings().Set(cacheKey, known)
	}
	if known.Profile != profile {
		return refusal()
	}
	return nil
}
