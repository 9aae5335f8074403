package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	usedChallenges document.Collection[bool] = "desk_challenge"

	challengeLife = 5 * time.Minute
	mostPasskeys  = 20
)

// TakesPasskeys reports whether a browser makes passkeys for a host. It does not for a bare address.
func TakesPasskeys(h *engine.Host) bool {
	_, err := netip.ParseAddr(hostname(h))
	return err != nil
}

func hostname(h *engine.Host) string { return (&url.URL{Host: h.ID()}).Hostname() }

func relyingParty(h *engine.Host) (*webauthn.WebAuthn, error) {
	if !TakesPasskeys(h) {
		return nil, booking.Invalid("credential", "passkeys need a host whose address is a name")
	}
	return webauthn.New(&webauthn.Config{
		RPID: hostname(h), RPDisplayName: h.Name, RPOrigins: []string{h.URL},
		AuthenticatorSelection: protocol.AuthenticatorSelection{
			ResidentKey: protocol.ResidentKeyRequirementRequired, RequireResidentKey: new(true), UserVerification: protocol.VerificationRequired,
		},
	})
}

// account is an owner as WebAuthn sees them.
type account struct {
	host  *engine.Host
	owner Owner
}

func (a account) WebAuthnID() []byte          { return []byte(schcp.Hash(a.host.ID())) }
func (a account) WebAuthnName() string        { return a.host.ID() }
func (a account) WebAuthnDisplayName() string { return a.host.Name }

func (a account) WebAuthnCredentials() (credentials []webauthn.Credential) {
	for _, passkey := range a.owner.Passkeys {
		credentials = append(credentials, passkey.Credential)
	}
	return credentials
}

// A challenge is its deadline, a nonce and their MAC, so that asking for one,
// which any stranger may, stores nothing.
const challengeHead = 8 + 16

func seal(h *engine.Host, head []byte) []byte {
	return slices.Concat(head, h.Keys.Derive("desk passkey challenge", string(head)))
}

func (k Keeper) newChallenge(h *engine.Host) []byte {
	head := make([]byte, challengeHead)
	binary.BigEndian.PutUint64(head, uint64(k.engine.Now().Add(challengeLife).Unix()))
	rand.Read(head[8:])
	return seal(h, head)
}

var errPasskey = refuseSignIn("the passkey was not accepted; try again")

func (k Keeper) useChallenge(ctx context.Context, scope document.Scope, h *engine.Host, encoded string) error {
	challenge, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || len(challenge) < challengeHead || !hmac.Equal(challenge, seal(h, challenge[:challengeHead])) {
		return errPasskey
	}
	now, deadline, key := k.engine.Now(), time.Unix(int64(binary.BigEndian.Uint64(challenge)), 0), schcp.Hash(string(challenge))
	_, used, err := usedChallenges.Get(ctx, scope, key, now)
	if err != nil {
		return err
	}
	if used || !now.Before(deadline) {
		return errPasskey
	}
	return usedChallenges.Put(ctx, scope, key, true, deadline)
}

// PasskeyToMake is what a browser needs to make a passkey.
func (k Keeper) PasskeyToMake(ctx context.Context, h *engine.Host, by Session) (*protocol.CredentialCreation, error) {
	if !by.Fresh(k.engine.Now()) {
		return nil, errStale
	}
	party, err := relyingParty(h)
	if err != nil {
		return nil, err
	}
	owner, err := k.Owner(ctx)
	if err != nil {
		return nil, err
	}
	user := account{h, owner}
	creation, _, err := party.BeginRegistration(user, webauthn.WithExclusions(webauthn.Credentials(user.WebAuthnCredentials()).CredentialDescriptors()))
	if err == nil {
		creation.Response.Challenge = k.newChallenge(h)
	}
	return creation, err
}

// AddPasskey keeps the passkey that a browser made.
func (k Keeper) AddPasskey(ctx context.Context, h *engine.Host, by Session, answer string) error {
	party, err := relyingParty(h)
	if err != nil {
		return err
	}
	made, err := protocol.ParseCredentialCreationResponseBytes([]byte(answer))
	if err != nil {
		return errPasskey
	}
	return k.changeSignIn(ctx, by, func(scope document.Scope, owner *Owner) error {
		if len(owner.Passkeys) >= mostPasskeys {
			return booking.Invalid("credential", "a desk may have %d passkeys; remove one first", mostPasskeys)
		}
		user := account{h, *owner}
		_, asked, err := party.BeginRegistration(user)
		if err != nil {
			return err
		}
		asked.Challenge = made.Response.CollectedClientData.Challenge
		credential, err := party.CreateCredential(user, *asked, made)
		if err != nil {
			return errPasskey
		}
		owner.Passkeys = append(owner.Passkeys, Passkey{schcp.Hash(string(credential.ID)), k.engine.Now(), *credential})
		return k.useChallenge(ctx, scope, h, asked.Challenge)
	})
}

// RemovePasskey forgets a passkey.
func (k Keeper) RemovePasskey(ctx context.Context, by Session, id string) error {
	return k.changeSignIn(ctx, by, func(_ document.Scope, owner *Owner) error {
		owner.Passkeys = slices.DeleteFunc(owner.Passkeys, func(p Passkey) bool { return p.ID == id })
		return nil
	})
}

// PasskeyToUse is what a browser needs to sign in. It names no passkey, since anyone may ask.
func (k Keeper) PasskeyToUse(h *engine.Host) (*protocol.CredentialAssertion, error) {
	party, err := relyingParty(h)
	if err != nil {
		return nil, err
	}
	assertion, _, err := party.BeginDiscoverableLogin(webauthn.WithChallenge(k.newChallenge(h)))
	return assertion, err
}

// SignInByPasskey returns a new session's secret.
func (k Keeper) SignInByPasskey(ctx context.Context, h *engine.Host, answer string) (secret string, err error) {
	party, err := relyingParty(h)
	if err != nil {
		return "", err
	}
	signed, err := protocol.ParseCredentialRequestResponseBytes([]byte(answer))
	if err != nil {
		return "", errPasskey
	}
	err = k.editOwner(ctx, func(scope document.Scope, owner *Owner) error {
		user := account{h, *owner}
		_, asked, err := party.BeginLogin(user)
		if err != nil {
			return errPasskey
		}
		asked.Challenge = signed.Response.CollectedClientData.Challenge
		credential, err := party.ValidateLogin(user, *asked, signed)
		if err != nil {
			return errPasskey
		}
		for i, passkey := range owner.Passkeys {
			if passkey.ID == schcp.Hash(string(credential.ID)) {
				owner.Passkeys[i].Credential = *credential
			}
		}
		if secret, err = k.start(ctx, scope, false); err != nil {
			return err
		}
		return k.useChallenge(ctx, scope, h, asked.Challenge)
	})
	return secret, err
}
