package account

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A passkey's challenge is a digest (for an approval only), a deadline, a nonce and
// their MAC. Asking for one, which any stranger may, therefore stores nothing. It
// is stored once it has been answered, until its deadline, to refuse a second use.
const (
	usedChallenges document.Collection[bool] = "desk_challenge"

	challengeLife = 5 * time.Minute
	deadlineSize  = 8
	nonceSize     = 16
)

// purpose is what a challenge is for. An answer counts for no other purpose.
type purpose struct {
	action string
	// user is empty for signing in, since it is not yet known who will answer.
	user   string
	digest []byte
}

var signingIn = purpose{action: "sign in"}

func registering(userID string) purpose { return purpose{action: "register", user: userID} }

func approving(userID string, digest [sha256.Size]byte) purpose {
	return purpose{action: "approve", user: userID, digest: digest[:]}
}

// buildChallenge puts the purpose's digest before a deadline and nonce, and the MAC after them.
func (a Accounts) buildChallenge(site Site, p purpose, deadlineAndNonce []byte) []byte {
	signed := slices.Concat(p.digest, deadlineAndNonce)
	mac := hmac.New(sha256.New, site.Secret)
	mac.Write(fmt.Appendf(nil, "passkey challenge %q %q %q %x", cmp.Or(site.Realm, a.users.id), p.action, p.user, signed))
	return mac.Sum(signed)
}

func (a Accounts) newChallenge(site Site, p purpose) []byte {
	deadlineAndNonce := make([]byte, deadlineSize+nonceSize)
	binary.BigEndian.PutUint64(deadlineAndNonce, uint64(a.now().Add(challengeLife).Unix()))
	rand.Read(deadlineAndNonce[deadlineSize:])
	return a.buildChallenge(site, p, deadlineAndNonce)
}

// useChallenge refuses a challenge that was not made here for this purpose, has
// run out or has been used. Otherwise it marks it as used.
func (a Accounts) useChallenge(ctx context.Context, scope document.Scope, site Site, p purpose, encoded string) error {
	challenge, err := base64.RawURLEncoding.DecodeString(encoded)
	rest := bytes.TrimPrefix(challenge, p.digest)
	if err != nil || len(rest) < deadlineSize+nonceSize {
		return ErrPasskeyRefused
	}
	if !hmac.Equal(challenge, a.buildChallenge(site, p, rest[:deadlineSize+nonceSize])) {
		return ErrPasskeyRefused
	}
	now, deadline := a.now(), time.Unix(int64(binary.BigEndian.Uint64(rest)), 0)
	if !now.Before(deadline) || clock.Ahead(deadline, now.Add(challengeLife)) {
		return ErrPasskeyRefused
	}
	key := schcp.Hash(string(challenge))
	_, used, err := usedChallenges.Get(ctx, scope, key, now)
	if err != nil {
		return fmt.Errorf("look up a passkey's challenge: %w", err)
	}
	if used {
		return ErrPasskeyRefused
	}
	return usedChallenges.Put(ctx, scope, key, true, deadline)
}
