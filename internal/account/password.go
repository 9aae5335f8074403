package account

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
)

// ShortestPassword counts characters.
const ShortestPassword = 10

// Password is a salted Argon2id hash.
type Password struct {
	Salt []byte `json:"salt"`
	Hash []byte `json:"hash"`
}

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
		return nil, typing.Invalid("password", "a password needs at least %d characters", ShortestPassword)
	}
	password := &Password{Salt: []byte(rand.Text())}
	password.Hash, err = hashPassword(ctx, typed, password.Salt)
	return password, err
}

// SetPassword replaces the password, and ends the user's other sessions. The session must be fresh.
func (a Accounts) SetPassword(ctx context.Context, by Session, typed string) error {
	if err := a.RequireFresh(by); err != nil {
		return err
	}
	password, err := NewPassword(ctx, typed)
	if err != nil {
		return err
	}
	return a.editUser(ctx, by.User, func(scope document.Scope, user *User) error {
		user.Password = password
		return endOtherSessions(ctx, scope, by)
	})
}

// SignInByPassword returns a new session's secret. A user who does not exist has no right password.
func (a Accounts) SignInByPassword(ctx context.Context, userID, typed string, from Visitor) (secret string, err error) {
	from.User = userID
	right, err := a.guessPassword(ctx, from, func() (right bool, err error) {
		secret, err = a.startIfPassword(ctx, userID, typed)
		return secret != "", err
	})
	if err != nil {
		return "", err
	}
	if !right {
		return "", unauthenticated("that is not the password")
	}
	return secret, nil
}

// startIfPassword starts a session if the password is right, and otherwise returns no secret.
func (a Accounts) startIfPassword(ctx context.Context, userID, typed string) (secret string, err error) {
	user, err := a.User(ctx, userID)
	if errors.Is(err, errNoUser) {
		return "", nil
	}
	if err != nil || user.Password == nil {
		return "", err
	}
	hash, err := hashPassword(ctx, typed, user.Password.Salt)
	if err != nil {
		return "", err
	}
	err = a.users.atomically(ctx, func(scope document.Scope) error {
		// The password may have been replaced while this one was hashed.
		user, err := a.readUser(ctx, scope, userID)
		if err != nil || user.Password == nil || subtle.ConstantTimeCompare(hash, user.Password.Hash) != 1 {
			return err
		}
		secret, err = a.startSession(ctx, scope, Session{User: userID})
		return err
	})
	return secret, err
}
