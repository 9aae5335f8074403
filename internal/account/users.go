package account

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Owner is the id of the user whose desk or key app it is. That user exists
// until another owner removes them, at first with no way to sign in but a link.
const Owner = "owner"

// User is someone who can sign in.
type User struct {
	ID string `json:"id"`
	// Name may be empty for the owner.
	Name string `json:"name,omitzero"`
	// Role is that at a desk. The user of a key app has no use for it.
	Role role.Role `json:"role,omitzero"`
	// Column is the id of the resource that is theirs. Staff see no other.
	Column string `json:"column,omitzero"`
	// Email is where a link is sent when the password is forgotten. It is apart
	// from the host's own address, which any token can change.
	Email    string    `json:"email,omitzero"`
	Password *Password `json:"password,omitzero"`
	Passkeys []Passkey `json:"passkeys,omitempty"`
	// Handle is the WebAuthn user handle. Passkeys stop working if it changes.
	Handle []byte `json:"handle,omitzero"`
	// Admin is set for whoever set the server up.
	Admin bool `json:"admin,omitzero"`
	// Removed marks the place of the first owner, who exists without being stored.
	Removed bool `json:"removed,omitzero"`
}

const users document.Collection[User] = "desk_owner"

// SecretKinds are the kinds of document that [Accounts.WithGuessesIn] leaves in the first store.
var SecretKinds = []string{string(users), string(sessions), string(links), string(tokens), string(usedChallenges)}

// ownerIfEmpty gives the user of a stored record. Format 1 had only the owner, and named no user.
func ownerIfEmpty(userID string) string { return cmp.Or(userID, Owner) }

// User reads a user.
func (a Accounts) User(ctx context.Context, id string) (User, error) {
	return a.readUser(ctx, a.users.scope(), id)
}

func (a Accounts) readUser(ctx context.Context, scope document.Scope, id string) (User, error) {
	user, found, err := users.Get(ctx, scope, id, a.now())
	if err != nil {
		return User{}, fmt.Errorf("read a user: %w", err)
	}
	if !found && id != Owner || user.Removed {
		return User{}, errNoUser
	}
	return a.completed(user, id), nil
}

var errNoUser = schcp.Refuse(schcp.CodeNotFound, "", "there is no such user")

// completed fills in what format 1 did not store.
func (a Accounts) completed(user User, id string) User {
	user.ID = id
	if id == Owner {
		user.Role = cmp.Or(user.Role, role.Owner)
	}
	if len(user.Handle) == 0 {
		// This is the handle that format 1 gave a desk's owner, without storing it.
		user.Handle = []byte(schcp.Hash(a.users.id))
	}
	return user
}

// PutUser stores a user, in place of any with that id. One without a handle gets a random one.
func (a Accounts) PutUser(ctx context.Context, user User) error {
	return PutUserIn(ctx, a.users.scope(), user)
}

// PutUserIn is PutUser inside a transaction.
func PutUserIn(ctx context.Context, in document.Scope, user User) error {
	if len(user.Handle) == 0 {
		user.Handle = []byte(rand.Text())
	}
	return users.Put(ctx, in, user.ID, user, time.Time{})
}

// editUser changes a user in one transaction, in which edit may write other documents too.
func (a Accounts) editUser(ctx context.Context, id string, edit func(document.Scope, *User) error) error {
	return a.users.atomically(ctx, func(scope document.Scope) error {
		user, err := a.readUser(ctx, scope, id)
		if err != nil {
			return err
		}
		if err := edit(scope, &user); err != nil {
			return err
		}
		return users.Put(ctx, scope, id, user, time.Time{})
	})
}

// SetEmail says where a forgotten password's link goes. Empty is nowhere. The session must be fresh.
func (a Accounts) SetEmail(ctx context.Context, by Session, email string) error {
	email, err := typing.Email(email)
	if err != nil {
		return err
	}
	if err := a.RequireFresh(by); err != nil {
		return err
	}
	return a.editUser(ctx, by.User, func(scope document.Scope, user *User) error {
		team, err := a.readTeam(ctx, scope)
		if err != nil {
			return err
		}
		user.Email = email
		return roster{team: team}.requireFree("email", email, user.ID)
	})
}
