package ops

import (
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/account/oauth"
	"github.com/pencil-scheduling/pencil/internal/account/role"
)

// oversees reports whether the desk's user may see and end what acts for a user.
func (d *Desk) oversees(userID string) bool { return userID == d.User.ID || d.May(role.Owner) }

// Tokens lists the user's own tokens, and for an owner everyone's.
func (d *Desk) Tokens(ctx context.Context) ([]account.Token, error) {
	all, err := d.Accounts.Tokens(ctx)
	return slices.DeleteFunc(all, func(t account.Token) bool { return !d.oversees(t.User) }), err
}

// RevokeToken ends one of Tokens, if it has this id.
func (d *Desk) RevokeToken(ctx context.Context, id string) error {
	tokens, err := d.Tokens(ctx)
	if err != nil || !slices.ContainsFunc(tokens, func(t account.Token) bool { return t.ID == id }) {
		return err
	}
	return d.Accounts.RevokeToken(ctx, id)
}

// Connections lists the assistants that the user has connected, and for an owner everyone's.
func (d *Desk) Connections(ctx context.Context) ([]oauth.Connection, error) {
	all, err := d.Assistants().List(ctx)
	return slices.DeleteFunc(all, func(c oauth.Connection) bool { return !d.oversees(c.User) }), err
}

// Disconnect ends one of Connections, if it has this id.
func (d *Desk) Disconnect(ctx context.Context, id string) error {
	connected, err := d.Connections(ctx)
	if err != nil || !slices.ContainsFunc(connected, func(c oauth.Connection) bool { return c.ID == id }) {
		return err
	}
	return d.Assistants().Disconnect(ctx, id)
}
