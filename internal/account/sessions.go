package account

import (
	"context"
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	// SessionLife is how long a browser stays signed in.
	SessionLife = 30 * 24 * time.Hour
	// LinkLife is how long a sign-in link works.
	LinkLife = 30 * time.Minute

	freshFor = 30 * time.Minute
)

// Session is a signed-in browser.
type Session struct {
	// ID is the hash of the browser's secret.
	ID string `json:"id"`
	// User is the id of whoever signed in.
	User    string    `json:"user"`
	Started time.Time `json:"started"`
	// Admin is set if whoever runs the server made the session's link for themselves.
	Admin bool `json:"admin,omitzero"`
}

// Fresh reports whether the user proved who they are a moment ago.
func (s Session) Fresh(now time.Time) bool { return now.Sub(s.Started).Abs() < freshFor }

// link is what a sign-in link gives the session that it starts.
type link struct {
	User  string `json:"user"`
	Admin bool   `json:"admin,omitzero"`
}

const (
	sessions document.Collection[Session] = "desk_session"
	links    document.Collection[link]    = "desk_link"
)

// RequireFresh refuses a session that is too old to change how its user signs
// in, so that finding a browser left open is not enough to take the account.
func (a Accounts) RequireFresh(session Session) error {
	if !session.Fresh(a.now()) {
		return schcp.Refuse(schcp.CodeNotPermitted, "", "to change how you sign in, first prove who you are by signing in again")
	}
	return nil
}

// StartSession returns a new session's secret. The caller has checked who the user is.
func (a Accounts) StartSession(ctx context.Context, userID string) (secret string, err error) {
	return a.startSession(ctx, a.users.scope(), Session{User: userID})
}

func (a Accounts) startSession(ctx context.Context, scope document.Scope, session Session) (secret string, err error) {
	secret, session.ID = NewSecret(a.prefix)
	session.Started = a.now()
	if err := sessions.Put(ctx, scope, session.ID, session, session.Started.Add(SessionLife)); err != nil {
		return "", fmt.Errorf("start a session: %w", err)
	}
	return secret, nil
}

// Session finds the session that has this secret.
func (a Accounts) Session(ctx context.Context, secret string) (session Session, found bool, err error) {
	session, found, err = sessions.Get(ctx, a.users.scope(), schcp.Hash(secret), a.now())
	if found {
		session.User = ownerIfEmpty(session.User)
	}
	return session, found, err
}

// SignOutOthers ends every session of a user but this one.
func (a Accounts) SignOutOthers(ctx context.Context, kept Session) error {
	return a.users.atomically(ctx, func(scope document.Scope) error { return endOtherSessions(ctx, scope, kept) })
}

func endOtherSessions(ctx context.Context, scope document.Scope, kept Session) error {
	return sessions.DeleteWhere(ctx, scope, func(s Session) bool { return s.ID != kept.ID && ownerIfEmpty(s.User) == kept.User })
}

// NewLink returns the secret of a link that signs one browser in.
func (a Accounts) NewLink(ctx context.Context, userID string, admin bool) (secret string, err error) {
	secret, hash := NewSecret("")
	return secret, links.Put(ctx, a.users.scope(), hash, link{userID, admin}, a.now().Add(LinkLife))
}

// SignInByLink uses up a link, and returns a new session's secret.
func (a Accounts) SignInByLink(ctx context.Context, linkSecret string) (secret string, err error) {
	hash := schcp.Hash(linkSecret)
	err = a.users.atomically(ctx, func(scope document.Scope) error {
		used, found, err := links.GetWithin(ctx, scope, hash, a.now(), LinkLife)
		if err != nil {
			return err
		}
		if !found {
			return unauthenticated("this link has been used or has expired; ask for a new one")
		}
		secret, err = a.startSession(ctx, scope, Session{User: ownerIfEmpty(used.User), Admin: used.Admin})
		if err != nil {
			return err
		}
		return links.Delete(ctx, scope, hash)
	})
	return secret, err
}
