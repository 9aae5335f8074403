package ops

import (
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/account/actor"
	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/host"
)

// Route is one page, action, API route or tool, with the lowest role that may use it.
type Route struct {
	// Method is empty for a tool, and Action is set only for a page's.
	Method, Path, Action string
	Role                 role.Role
}

// ActAsUser gives the desk the role of a session's user, and has its changes recorded as theirs.
// The user is read for each request, so that a change of role takes effect at once.
func (d *Desk) ActAsUser(ctx context.Context, session account.Session) error {
	user, err := d.Accounts.User(ctx, session.User)
	if err != nil {
		return err
	}
	records, err := actor.User(d.Records, user)
	if err != nil {
		return err
	}
	d.User, d.Records, d.fresh = user, records, session.Fresh(d.Now)
	return nil
}

// ActAsToken is ActAsUser for a token.
func (d *Desk) ActAsToken(ctx context.Context, token account.Token) error {
	user, err := d.Accounts.User(ctx, token.User)
	if err != nil {
		return err
	}
	records, err := actor.Token(d.Records, user, token)
	if err != nil {
		return err
	}
	d.User, d.Records = user, records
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
