package account

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// mostMembers bounds a desk's users and open invitations together.
const mostMembers = 500

// Position is what the team's managers decide about one of its members.
type Position struct {
	Name   string    `json:"name"`
	Role   role.Role `json:"role"`
	Column string    `json:"column,omitzero"`
}

// Position is the user's place in the team.
func (u User) Position() Position { return Position{u.Name, u.Role, u.Column} }

// Label names a user. Only the first owner may have no name.
func (u User) Label() string { return cmp.Or(u.Name, u.Role.Label()) }

// HasColumn reports whether the user may see a resource's bookings, or with no resource, everyone's.
func (u User) HasColumn(resource string) bool {
	return u.Role.Includes(role.FrontDesk) || resource != "" && resource == u.Column
}

// signsInAs reports whether a text is the user's name or e-mail address.
func (u User) signsInAs(text string) bool {
	return text != "" && (strings.EqualFold(u.Name, text) || strings.EqualFold(u.Email, text))
}

// Asker is whoever asks for a change to the team.
type Asker struct {
	User string
	// Fresh is set for a browser that signed in a moment ago, and never for a token.
	Fresh bool
}

// Team lists a desk's users, by role from the highest, and then by name.
func (a Accounts) Team(ctx context.Context) ([]User, error) { return a.readTeam(ctx, a.users.scope()) }

func (a Accounts) readTeam(ctx context.Context, scope document.Scope) ([]User, error) {
	team, err := users.All(ctx, scope, a.now())
	if err != nil {
		return nil, fmt.Errorf("list the users: %w", err)
	}
	if !slices.ContainsFunc(team, func(u User) bool { return ownerIfEmpty(u.ID) == Owner }) {
		team = append(team, User{})
	}
	for i, user := range team {
		team[i] = a.completed(user, ownerIfEmpty(user.ID))
	}
	team = slices.DeleteFunc(team, func(u User) bool { return u.Removed })
	slices.SortFunc(team, func(a, b User) int {
		byRole := cmp.Compare(slices.Index(role.All, b.Role), slices.Index(role.All, a.Role))
		return cmp.Or(byRole, cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)))
	})
	return team, nil
}

// FirstOwner is the user for whom the command line acts: the one whose desk it was at first, or else another owner.
func (a Accounts) FirstOwner(ctx context.Context) (User, error) {
	team, err := a.Team(ctx)
	if err != nil {
		return User{}, err
	}
	if i := slices.IndexFunc(team, func(u User) bool { return u.ID == Owner && u.Role == role.Owner }); i >= 0 {
		return team[i], nil
	}
	// There is always an owner, and owners are listed first.
	return team[0], nil
}

// Named finds the user who has this name or e-mail address.
func (a Accounts) Named(ctx context.Context, text string) (user User, found bool, err error) {
	team, err := a.Team(ctx)
	if i := slices.IndexFunc(team, func(u User) bool { return u.signsInAs(text) }); i >= 0 {
		return team[i], true, nil
	}
	return User{}, false, err
}

// roster is the team inside a transaction that changes it.
type roster struct {
	scope document.Scope
	team  []User
	by    Asker
}

func (a Accounts) changeTeam(ctx context.Context, by Asker, change func(roster) error) error {
	return a.users.atomically(ctx, func(scope document.Scope) error {
		team, err := a.readTeam(ctx, scope)
		if err != nil {
			return err
		}
		return change(roster{scope, team, by})
	})
}

func (r roster) find(id string) (User, error) {
	if i := slices.IndexFunc(r.team, func(u User) bool { return u.ID == id }); i >= 0 {
		return r.team[i], nil
	}
	return User{}, errNoUser
}

// requireOver refuses unless the asker may give and take these roles. Whatever touches
// an owner takes a fresh session, so that no token or forgotten browser can take the desk over.
func (r roster) requireOver(roles ...role.Role) error {
	asker, err := r.find(r.by.User)
	if err != nil {
		return err
	}
	for _, other := range roles {
		if !asker.Role.Manages(other) {
			return schcp.Refuse(schcp.CodeNotPermitted, "", "only an owner can add, change or remove an owner or a manager")
		}
		if other == role.Owner && !r.by.Fresh {
			return schcp.Refuse(schcp.CodeNotPermitted, "", "to add, change or remove an owner, first prove who you are by signing in to the desk again")
		}
	}
	return nil
}

func (r roster) requireAnotherOwner(leaving User) error {
	if slices.ContainsFunc(r.team, func(u User) bool { return u.Role == role.Owner && u.ID != leaving.ID }) {
		return nil
	}
	return schcp.Refuse(schcp.CodeConflict, "", "a desk needs an owner; make someone else one first")
}

// requireFree refuses a name or an address by which someone else signs in.
func (r roster) requireFree(field, text, userID string) error {
	if slices.ContainsFunc(r.team, func(u User) bool { return u.ID != userID && u.signsInAs(text) }) {
		return typing.Invalid(field, "someone in the team already signs in as “%s”; give another, so that they can be told apart", text)
	}
	return nil
}

func (r roster) check(p Position, userID string) error {
	switch {
	case !p.Role.Known():
		return typing.Invalid("role", "the role must be owner, manager, front_desk or staff")
	case !schcp.IsLine(p.Name) && (p.Name != "" || userID != Owner || p.Role != role.Owner):
		return typing.Invalid("name", "give a name of one short line; a booking's history shows it")
	case p.Role == role.Staff && p.Column == "":
		return typing.Invalid("column", "staff need a column of their own; choose whose bookings are theirs")
	}
	return r.requireFree("name", p.Name, userID)
}

// Cleanup ends what other packages keep for a user, in the transaction that changes the team.
// It is given the user as they were, and as they now are; the latter has no role if all their access ends.
type Cleanup func(scope document.Scope, was, is User) error

// ChangePosition edits a member's name, role and column. It takes effect with their next request.
func (a Accounts) ChangePosition(ctx context.Context, by Asker, id string, edit func(*Position) error, cleanup Cleanup) (is User, err error) {
	err = a.changeTeam(ctx, by, func(r roster) error {
		was, err := r.find(id)
		if err != nil {
			return err
		}
		p := was.Position()
		if err := edit(&p); err != nil {
			return err
		}
		if err := cmp.Or(r.requireOver(was.Role), r.check(p, id), r.requireOver(p.Role)); err != nil {
			return err
		}
		if p.Role != role.Owner {
			if err := r.requireAnotherOwner(was); err != nil {
				return err
			}
		}
		is = was
		is.Name, is.Role, is.Column = p.Name, p.Role, p.Column
		if err := PutUserIn(ctx, r.scope, is); err != nil {
			return err
		}
		// Whoever holds a link that was made for a lower role must not get the higher one.
		err = invitations.DeleteWhere(ctx, r.scope, func(i Invitation) bool {
			return i.User == id && is.Role != was.Role || i.By == id && !is.Role.Manages(i.Role)
		})
		if err != nil {
			return err
		}
		return cleanup(r.scope, was, is)
	})
	return is, err
}

// Remove takes a member out of the team, and ends their sessions, tokens, links and the invitations that they made.
func (a Accounts) Remove(ctx context.Context, by Asker, id string, cleanup Cleanup) (was User, err error) {
	err = a.changeTeam(ctx, by, func(r roster) (err error) {
		if was, err = r.find(id); err != nil {
			return err
		}
		if err := cmp.Or(r.requireOver(was.Role), r.requireAnotherOwner(was)); err != nil {
			return err
		}
		if err := endAccess(ctx, r.scope, was, cleanup); err != nil {
			return err
		}
		if id == Owner {
			return users.Put(ctx, r.scope, id, User{ID: id, Removed: true}, time.Time{})
		}
		return users.Delete(ctx, r.scope, id)
	})
	if err != nil {
		return User{}, err
	}
	return was, browsers.Delete(ctx, a.guesses.scope(), browsersKey(id))
}

func endAccess(ctx context.Context, scope document.Scope, user User, cleanup Cleanup) error {
	theirs := func(id string) bool { return ownerIfEmpty(id) == user.ID }
	return cmp.Or(
		sessions.DeleteWhere(ctx, scope, func(s Session) bool { return theirs(s.User) }),
		links.DeleteWhere(ctx, scope, func(l link) bool { return theirs(l.User) }),
		tokens.DeleteWhere(ctx, scope, func(t Token) bool { return theirs(t.User) }),
		invitations.DeleteWhere(ctx, scope, func(i Invitation) bool { return i.By == user.ID || i.User == user.ID }),
		cleanup(scope, user, User{ID: user.ID}),
	)
}
