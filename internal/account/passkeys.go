package account

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

const mostPasskeys = 20

// ErrPasskeyRefused covers every answer that is not a good one to its challenge.
var ErrPasskeyRefused = unauthenticated("the passkey was not accepted; try again")

// Passkey is the public half of one of a user's passkeys.
type Passkey struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	// Hostname is the name that it was made for, and the only one at which it works.
	// Format 1 did not store it for a desk, whose name never changes.
	Hostname   string              `json:"hostname,omitzero"`
	Credential webauthn.Credential `json:"credential"`
}

// passkeyIndex finds the passkey with a credential's id, or returns -1.
func (u User) passkeyIndex(credentialID []byte) int {
	return slices.IndexFunc(u.Passkeys, func(p Passkey) bool { return bytes.Equal(p.Credential.ID, credentialID) })
}

// encodeOptions follows encoding/json's rules, for which the library's tags are written.
func encodeOptions(options any) (jsontext.Value, error) {
	return json.Marshal(options, jsonv1.DefaultOptionsV1())
}

// NewPasskeyOptions is what a browser needs to make a passkey for a user.
func (a Accounts) NewPasskeyOptions(ctx context.Context, site Site, userID string) (jsontext.Value, error) {
	user, err := a.User(ctx, userID)
	if err != nil {
		return nil, err
	}
	return a.NewPasskeyOptionsFor(site, user)
}

// NewPasskeyOptionsFor is NewPasskeyOptions for a user who need not be stored yet.
func (a Accounts) NewPasskeyOptionsFor(site Site, user User) (jsontext.Value, error) {
	party, err := site.relyingParty()
	if err != nil {
		return nil, err
	}
	existing := webauthn.Credentials(webUser{user, site}.WebAuthnCredentials()).CredentialDescriptors()
	options, _, err := party.BeginRegistration(webUser{user, site}, webauthn.WithExclusions(existing), site.algorithms())
	if err != nil {
		return nil, fmt.Errorf("ask for a new passkey: %w", err)
	}
	options.Response.Challenge = a.newChallenge(site, registering(user.ID))
	return encodeOptions(options)
}

// CheckNewPasskey checks a browser's answer to NewPasskeyOptions, and uses up its
// challenge. The passkey counts for nothing until it is given to AddPasskey.
func (a Accounts) CheckNewPasskey(ctx context.Context, site Site, userID, answer string) (Passkey, error) {
	user, err := a.User(ctx, userID)
	if err != nil {
		return Passkey{}, err
	}
	return a.CheckNewPasskeyFor(ctx, site, user, answer)
}

// CheckNewPasskeyFor is CheckNewPasskey for an answer to NewPasskeyOptionsFor.
func (a Accounts) CheckNewPasskeyFor(ctx context.Context, site Site, user User, answer string) (Passkey, error) {
	party, err := site.relyingParty()
	if err != nil {
		return Passkey{}, err
	}
	made, err := protocol.ParseCredentialCreationResponseBytes([]byte(answer))
	if err != nil {
		return Passkey{}, ErrPasskeyRefused
	}
	// What was asked is not stored, so it is built again around the answer's own challenge.
	_, asked, err := party.BeginRegistration(webUser{user, site}, site.algorithms())
	if err != nil {
		return Passkey{}, fmt.Errorf("check a new passkey: %w", err)
	}
	asked.Challenge = made.Response.CollectedClientData.Challenge
	credential, err := party.CreateCredential(webUser{user, site}, *asked, made)
	if err != nil {
		return Passkey{}, ErrPasskeyRefused
	}
	err = a.users.atomically(ctx, func(scope document.Scope) error {
		return a.useChallenge(ctx, scope, site, registering(user.ID), asked.Challenge)
	})
	if err != nil {
		return Passkey{}, err
	}
	credential.Attestation = webauthn.CredentialAttestation{} // Nothing reads it again.
	return Passkey{ID: schcp.Hash(string(credential.ID)), Created: a.now(), Hostname: site.url().Hostname(), Credential: *credential}, nil
}

// AddPasskey keeps a passkey from CheckNewPasskey. The caller has made sure that
// the user is present, by RequireFresh or by a proof of its own.
func (a Accounts) AddPasskey(ctx context.Context, userID string, passkey Passkey) error {
	return a.editUser(ctx, userID, func(_ document.Scope, user *User) error {
		if user.passkeyIndex(passkey.Credential.ID) >= 0 {
			return typing.Invalid("credential", "that passkey has been added already")
		}
		if len(user.Passkeys) >= mostPasskeys {
			return typing.Invalid("credential", "there are %d passkeys already; remove one first", mostPasskeys)
		}
		user.Passkeys = append(user.Passkeys, passkey)
		return nil
	})
}

// RemovePasskey forgets a passkey. The caller has made sure that the user is present.
func (a Accounts) RemovePasskey(ctx context.Context, userID, id string) error {
	return a.editUser(ctx, userID, func(_ document.Scope, user *User) error {
		user.Passkeys = slices.DeleteFunc(user.Passkeys, func(p Passkey) bool { return p.ID == id })
		return nil
	})
}

// SignInOptions is what a browser needs to sign in. It names no passkey, since anyone may ask.
func (a Accounts) SignInOptions(site Site) (jsontext.Value, error) {
	return a.optionsForAnyone(site, signingIn)
}

// OwnersApprovalOptions is ApprovalOptions for the owner of whichever accounts in the site's realm the browser has a passkey for.
func (a Accounts) OwnersApprovalOptions(site Site, digest [sha256.Size]byte) (jsontext.Value, error) {
	return a.optionsForAnyone(site, approving(Owner, digest))
}

func (a Accounts) optionsForAnyone(site Site, p purpose) (jsontext.Value, error) {
	party, err := site.relyingParty()
	if err != nil {
		return nil, err
	}
	options, _, err := party.BeginDiscoverableLogin(webauthn.WithChallenge(a.newChallenge(site, p)))
	if err != nil {
		return nil, fmt.Errorf("ask for a passkey: %w", err)
	}
	return encodeOptions(options)
}

// SignInByPasskey checks a browser's answer to SignInOptions, and returns the
// secret of a new session for whichever user has that passkey.
func (a Accounts) SignInByPasskey(ctx context.Context, site Site, answer string) (secret string, err error) {
	signed, err := protocol.ParseCredentialRequestResponseBytes([]byte(answer))
	if err != nil {
		return "", ErrPasskeyRefused
	}
	all, err := users.All(ctx, a.users.scope(), a.now())
	if err != nil {
		return "", fmt.Errorf("list the users: %w", err)
	}
	i := slices.IndexFunc(all, func(user User) bool { return user.passkeyIndex(signed.RawID) >= 0 })
	if i < 0 {
		return "", ErrPasskeyRefused
	}
	err = a.editUser(ctx, ownerIfEmpty(all[i].ID), func(scope document.Scope, user *User) error {
		if err := a.checkAssertion(ctx, scope, site, signingIn, user, signed); err != nil {
			return err
		}
		secret, err = a.startSession(ctx, scope, Session{User: user.ID})
		return err
	})
	return secret, err
}

// ApprovalOptions is what a browser needs to have one of a user's passkeys approve
// the thing with this digest. The challenge begins with the digest.
func (a Accounts) ApprovalOptions(ctx context.Context, site Site, userID string, digest [sha256.Size]byte) (jsontext.Value, error) {
	return a.OptionsToSign(ctx, site, userID, a.newChallenge(site, approving(userID, digest)))
}

// OptionsToSign is what a browser needs to have one of a user's passkeys answer a challenge. The caller checks the answer.
func (a Accounts) OptionsToSign(ctx context.Context, site Site, userID string, challenge []byte) (jsontext.Value, error) {
	party, err := site.relyingParty()
	if err != nil {
		return nil, err
	}
	user, err := a.User(ctx, userID)
	if err != nil {
		return nil, err
	}
	if !site.HasPasskey(user) {
		return nil, typing.Invalid("credential", "no passkey has been added for this address")
	}
	options, _, err := party.BeginLogin(webUser{user, site}, webauthn.WithChallenge(challenge))
	if err != nil {
		return nil, fmt.Errorf("ask for a passkey: %w", err)
	}
	return encodeOptions(options)
}

// CheckApproval checks a browser's answer to ApprovalOptions for the same digest,
// and uses up its challenge. It starts no session.
func (a Accounts) CheckApproval(ctx context.Context, site Site, userID string, digest [sha256.Size]byte, answer string) error {
	signed, err := protocol.ParseCredentialRequestResponseBytes([]byte(answer))
	if err != nil {
		return ErrPasskeyRefused
	}
	return a.editUser(ctx, userID, func(scope document.Scope, user *User) error {
		return a.checkAssertion(ctx, scope, site, approving(userID, digest), user, signed)
	})
}

// checkAssertion checks a signature against the user's passkeys as they are now,
// uses up its challenge, and notes the passkey's new counter and flags.
func (a Accounts) checkAssertion(ctx context.Context, scope document.Scope, site Site, p purpose, user *User, signed *protocol.ParsedCredentialAssertionData) error {
	party, err := site.relyingParty()
	if err != nil {
		return err
	}
	asked := webauthn.SessionData{
		Challenge: signed.Response.CollectedClientData.Challenge, UserID: user.Handle, UserVerification: protocol.VerificationRequired,
	}
	credential, err := party.ValidateLogin(webUser{*user, site}, asked, signed)
	if err != nil {
		return ErrPasskeyRefused
	}
	user.Passkeys[user.passkeyIndex(credential.ID)].Credential = *credential
	return a.useChallenge(ctx, scope, site, p, asked.Challenge)
}
