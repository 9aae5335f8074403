package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"time"
	"unicode/utf8"

	"github.com/go-webauthn/webauthn/webauthn"
	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Owner is how a host's owner signs in.
type Owner struct {
	// Email is where a link is sent when the password is forgotten. It is apart
	// from the host's own address, which any token can change.
	Email    string    `json:"email,omitzero"`
	Password *Password `json:"password,omitzero"`
	Passkeys []Passkey `json:"passkeys,omitempty"`
	// Admin is set for whoever set the server up.
	Admin bool `json:"admin,omitzero"`
}

// Passkey is one of the owner's passkeys.
type Passkey struct {
	// ID is the hash of the credential's id.
	ID         string              `json:"id"`
	Created    time.Time           `json:"created"`
	Credential webauthn.Credential `json:"credential"`
}

// Password is a salted Argon2id hash.
type Password struct {
	Salt []byte `json:"salt"`
	Hash []byte `json:"hash"`
}

const (
	owners document.Collection[Owner] = "desk_owner"

	theOwner = "owner"

	// ShortestPassword counts characters.
	ShortestPassword = 10
)

// hashing bounds the memory that sign-ins take together.
var hashing = make(chan struct{}, 2)

func hashPassword(ctx context.Context, typed string, salt []byte) ([]byte, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// Keyboards differ in how they spell an accent.
	return argon2.IDKey([]byte(norm.NFKC.String(typed)), salt, 2, 19<<10, 1, 32), nil
}

// NewPassword checks and hashes a password.
func NewPassword(ctx context.Context, typed string) (_ *Password, err error) {
	if utf8.RuneCountInString(typed) < ShortestPassword {
		return nil, booking.Invalid("password", "a password needs at least %d characters", ShortestPassword)
	}
	password := &Password{Salt: []byte(rand.Text())}
	password.Hash, err = hashPassword(ctx, typed, password.Salt)
	return password, err
}

// Owner reads how the owner signs in. It is zero until they have chosen.
func (k Keeper) Owner(ctx context.Context) (Owner, error) {
	owner, _, err := owners.Get(ctx, k.scope(), theOwner, k.engine.Now())
	return owner, err
}

// Welcome records a new host's owner.
func (k Keeper) Welcome(ctx context.Context, owner Owner) error {
	return owners.Put(ctx, k.scope(), theOwner, owner, time.Time{})
}

func (k Keeper) editOwner(ctx context.Context, edit func(document.Scope, *Owner) error) error {
	return k.atomically(ctx, func(scope document.Scope) error {
		owner, _, err := owners.Get(ctx, scope, theOwner, k.engine.Now())
		if err != nil {
			return err
		}
		if err := edit(scope, &owner); err != nil {
			return err
		}
		return owners.Put(ctx, scope, theOwner, owner, time.Time{})
	})
}

var errStale = schcp.Refuse(schcp.CodeNotPermitted, "", "to change how you sign in, first prove who you are by signing in again")

// changeSignIn is editOwner for a session, which must be fresh.
func (k Keeper) changeSignIn(ctx context.Context, by Session, edit func(document.Scope, *Owner) error) error {
	if !by.Fresh(k.engine.Now()) {
		return errStale
	}
	return k.editOwner(ctx, edit)
}

// SetPassword replaces the password, and signs every other browser out.
func (k Keeper) SetPassword(ctx context.Context, by Session, typed string) error {
	password, err := NewPassword(ctx, typed)
	if err != nil {
		return err
	}
	return k.changeSignIn(ctx, by, func(scope document.Scope, owner *Owner) error {
		owner.Password = password
		return k.endOthers(ctx, scope, by)
	})
}

// SetEmail says where a forgotten password's link goes. Empty is nowhere.
func (k Keeper) SetEmail(ctx context.Context, by Session, email string) error {
	email, err := typing.Email(email)
	if err != nil {
		return err
	}
	return k.changeSignIn(ctx, by, func(_ document.Scope, owner *Owner) error {
		owner.Email = email
		return nil
	})
}

// SignInByPassword returns a new session's secret.
func (k Keeper) SignInByPassword(ctx context.Context, typed string, from Visitor) (secret string, err error) {
	// Counting first bounds the guesses that are made at once, too.
	if err := k.rationPassword(ctx, from); err != nil {
		return "", err
	}
	owner, err := k.Owner(ctx)
	if err != nil {
		return "", err
	}
	wrong := refuseSignIn("that is not the password")
	if owner.Password == nil {
		return "", wrong
	}
	hash, err := hashPassword(ctx, typed, owner.Password.Salt)
	if err != nil {
		return "", err
	}
	err = k.editOwner(ctx, func(scope document.Scope, now *Owner) (err error) {
		// The password may have been replaced while this one was hashed.
		if subtle.ConstantTimeCompare(hash, now.Password.Hash) != 1 {
			return wrong
		}
		if secret, err = k.start(ctx, scope, false); err != nil {
			return err
		}
		return forgetTries(ctx, scope, from)
	})
	return secret, err
}
