// Package actor binds the engine's desk to a user, for every door that acts for one.
package actor

import (
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// User returns a desk that has only what a user may see, and records its changes as theirs.
func User(desk *engine.Desk, user account.User) (*engine.Desk, error) {
	return limited(desk.As(model.Actor{Kind: model.ActorUser, ID: user.ID, Label: user.Name}), user)
}

// Token is User for one of that user's tokens or connected assistants.
func Token(desk *engine.Desk, user account.User, token account.Token) (*engine.Desk, error) {
	return limited(desk.As(model.Actor{Kind: model.ActorToken, ID: token.ID, Label: token.Label, Holder: user.Name}), user)
}

func limited(desk *engine.Desk, user account.User) (*engine.Desk, error) {
	switch {
	case user.Role.Includes(role.FrontDesk):
		return desk, nil
	case user.Column == "":
		return nil, schcp.Refuse(schcp.CodeNotPermitted, "", "you have no column yet; ask a manager to give you one")
	}
	return desk.Within(user.Column), nil
}
