package ops

import (
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ActAsUser gives the desk the role of a session's user, and has its changes recorded as theirs.
func (d *Desk) ActAsUser(ctx context.Context, session account.Session) error {
	if err := d.actFor(ctx, session.User); err != nil {
		return err
	}
	d.Records = d.Records.As(model.Actor{Kind: model.ActorUser, ID: d.User.ID, Label: d.User.Name})
	return nil
}

// ActAsToken gives the desk the role of a token's user, and has its changes recorded as the token's.
func (d *Desk) ActAsToken(ctx context.Context, token account.Token) error {
	if err := d.actFor(ctx, token.User); err != nil {
		return err
	}
	d.Records = d.Records.As(model.Actor{Kind: model.ActorToken, ID: token.ID, Label: token.Label})
	return nil
}

// actFor reads the user for each request, so that a change of role takes effect at once.
func (d *Desk) actFor(ctx context.Context, userID string) error {
	user, err := d.Accounts.User(ctx, userID)
	if err != nil {
		return err
	}
	if user.Role == role.Staff {
		if user.Column == "" {
			return schcp.Refuse(schcp.CodeNotPermitted, "", "you have no column yet; ask a manager to give you one")
		}
		d.Records = d.Records.Within(user.Column)
	}
	d.User = user
	return nil
}

// May reports whether the desk's user has at least this role.
func (d *Desk) May(least role.Role) bool { return d.User.Role.Includes(least) }

// Require refuses unless the desk's user has at least this role.
func (d *Desk) Require(least role.Role) error { return d.User.Role.Require(least) }

// Column is the id of the one resource to which the desk's user is limited, or empty.
func (d *Desk) Column() string { return d.Records.Column() }

// HasColumn reports whether the desk's user may see and change a resource's column.
func (d *Desk) HasColumn(resource string) bool { return d.Column() == "" || d.Column() == resource }

// Columns lists the resources whose columns the desk's user has.
func (d *Desk) Columns() []*host.Resource {
	return slices.DeleteFunc(slices.Clone(d.Host.Resources), func(r *host.Resource) bool { return !d.HasColumn(r.ID) })
}
