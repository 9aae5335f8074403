package account

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// InvitationLife is how long an invitation to a team can be accepted.
const InvitationLife = 7 * 24 * time.Hour

// Invitation is a link by which one person joins a desk's team, or chooses a new password.
type Invitation struct {
	// ID is the hash of the link's secret.
	ID       string `json:"id"`
	Position `json:"position"`
	Email    string `json:"email,omitzero"`
	// By is the id of the user who made it.
	By string `json:"by"`
	// User is set if it is for someone who is in the team already.
	User    string    `json:"user,omitzero"`
	Expires time.Time `json:"expires"`
}

const invitations document.Collection[Invitation] = "desk_team_invitation"

var errNoInvitation = schcp.Refuse(schcp.CodeNotFound, "", "this invitation has been used or withdrawn, or has expired; if you used it, sign in, and otherwise ask for a new one")

var invitationMails = limit{tries: 100, period: 24 * time.Hour, explain: func(int, time.Duration) string {
	return "a desk mails 100 invitations in a day at most"
}}

// CountInvitationMail counts an invitation that is to be mailed, or refuses it with schcp.ReasonRate.
func (a Accounts) CountInvitationMail(ctx context.Context) error {
	return a.count(ctx, []counter{{"invitation mail", invitationMails}})
}

// Invite returns a new invitation's secret. It replaces any that is open for the same name.
func (a Accounts) Invite(ctx context.Context, by Asker, p Position, email string) (secret string, made Invitation, err error) {
	if email, err = typing.Email(email); err != nil {
		return "", made, err
	}
	err = a.changeTeam(ctx, by, func(r roster) error {
		if err := cmp.Or(r.check(p, ""), r.requireOver(p.Role), r.requireFree("email", email, "")); err != nil {
			return err
		}
		open, err := invitations.All(ctx, r.scope, a.now())
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(open, func(i Invitation) bool { return strings.EqualFold(i.Name, p.Name) }); i >= 0 {
			if err := r.withdraw(ctx, open[i]); err != nil {
				return err
			}
		} else if len(open)+len(r.team) >= mostMembers {
			return typing.Invalid("name", "a team may have %d members and invitations; remove one first", mostMembers)
		}
		secret, made, err = a.putInvitation(ctx, r, Invitation{Position: p, Email: email})
		return err
	})
	return secret, made, err
}

func (a Accounts) putInvitation(ctx context.Context, r roster, i Invitation) (secret string, made Invitation, err error) {
	secret, i.ID = NewSecret("")
	i.By, i.Expires = r.by.User, a.now().Add(InvitationLife)
	return secret, i, invitations.Put(ctx, r.scope, i.ID, i, i.Expires)
}

// ResetSignIn ends all of a member's ways in, and returns the secret of an invitation by which
// they choose a new password. So whoever resets it cannot use the account unnoticed.
func (a Accounts) ResetSignIn(ctx context.Context, by Asker, id string, cleanup Cleanup) (secret string, made Invitation, err error) {
	if id == by.User {
		return "", made, typing.Invalid("id", "change your own password under Settings, Signing in")
	}
	err = a.changeTeam(ctx, by, func(r roster) error {
		user, err := r.find(id)
		if err != nil {
			return err
		}
		if err := r.requireOver(user.Role); err != nil {
			return err
		}
		if err := endAccess(ctx, r.scope, user, cleanup); err != nil {
			return err
		}
		// The right to the server's settings was not the asker's to pass on.
		user.Password, user.Passkeys, user.Admin = nil, nil, false
		if err := PutUserIn(ctx, r.scope, user); err != nil {
			return err
		}
		secret, made, err = a.putInvitation(ctx, r, Invitation{Position: user.Position(), Email: user.Email, User: id})
		return err
	})
	return secret, made, err
}

// Invitations lists those that are open, oldest first.
func (a Accounts) Invitations(ctx context.Context) ([]Invitation, error) {
	open, err := invitations.All(ctx, a.users.scope(), a.now())
	slices.SortStableFunc(open, func(a, b Invitation) int { return a.Expires.Compare(b.Expires) })
	return open, err
}

// Withdraw ends the invitation with this id, if there is one.
func (a Accounts) Withdraw(ctx context.Context, by Asker, id string) error {
	// Taking an invitation back gives nobody anything.
	by.Fresh = true
	return a.changeTeam(ctx, by, func(r roster) error {
		open, err := invitations.All(ctx, r.scope, a.now())
		if i := slices.IndexFunc(open, func(i Invitation) bool { return i.ID == id }); i >= 0 {
			return r.withdraw(ctx, open[i])
		}
		return err
	})
}

func (r roster) withdraw(ctx context.Context, i Invitation) error {
	if err := r.requireOver(i.Role); err != nil {
		return err
	}
	return invitations.Delete(ctx, r.scope, i.ID)
}

// Invitation finds the open invitation that has this secret, and uses nothing up.
func (a Accounts) Invitation(ctx context.Context, secret string) (Invitation, error) {
	return a.readInvitation(ctx, a.users.scope(), secret)
}

func (a Accounts) readInvitation(ctx context.Context, scope document.Scope, secret string) (Invitation, error) {
	i, found, err := invitations.GetWithin(ctx, scope, schcp.Hash(secret), a.now(), InvitationLife)
	if err == nil && !found {
		return i, errNoInvitation
	}
	return i, err
}

// Join uses up an invitation, and returns a new session's secret.
func (a Accounts) Join(ctx context.Context, invitationSecret, email, typedPassword string) (secret string, err error) {
	// This comes first, so that no stranger can have the server hash passwords.
	if _, err := a.Invitation(ctx, invitationSecret); err != nil {
		return "", err
	}
	if email, err = typing.Email(email); err != nil {
		return "", err
	}
	password, err := NewPassword(ctx, typedPassword)
	if err != nil {
		return "", err
	}
	err = a.changeTeam(ctx, Asker{}, func(r roster) error {
		i, err := a.readInvitation(ctx, r.scope, invitationSecret)
		if err != nil {
			return err
		}
		user := User{ID: "usr_" + rand.Text(), Name: i.Name, Role: i.Role, Column: i.Column}
		if i.User != "" {
			if user, err = r.find(i.User); err != nil {
				return err
			}
		}
		if err := cmp.Or(r.requireFree("name", user.Name, user.ID), r.requireFree("email", email, user.ID)); err != nil {
			return err
		}
		user.Email, user.Password = email, password
		if err := PutUserIn(ctx, r.scope, user); err != nil {
			return err
		}
		if secret, err = a.startSession(ctx, r.scope, Session{User: user.ID}); err != nil {
			return err
		}
		return invitations.Delete(ctx, r.scope, i.ID)
	})
	return secret, err
}
