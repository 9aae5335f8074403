package auth

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	// SessionLife is how long a browser stays signed in.
	SessionLife = 30 * 24 * time.Hour
	// LinkLife is how long a sign-in link works.
	LinkLife = 30 * time.Minute
	// LinkPath, with a link's secret after it, is where the link leads.
	LinkPath = "/desk/link/"

	freshFor = 30 * time.Minute
)

// Session is a signed-in browser.
type Session struct {
	// ID is the hash of the browser's secret.
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	// Admin is set if whoever runs the server made the session's link for themselves.
	Admin bool `json:"admin,omitzero"`
}

// Fresh reports whether the owner proved who they are a moment ago, which
// changing how they sign in takes: a browser left open is not enough.
func (s Session) Fresh(now time.Time) bool { return now.Sub(s.Started).Abs() < freshFor }

type link struct {
	Admin bool `json:"admin,omitzero"`
}

const (
	sessions document.Collection[Session] = "desk_session"
	links    document.Collection[link]    = "desk_link"
)

func refuseSignIn(detail string) error {
	return schcp.Refuse(schcp.CodeUnauthenticated, "", "%s", detail)
}

func (k Keeper) start(ctx context.Context, scope document.Scope, admin bool) (secret string, err error) {
	session := Session{Started: k.engine.Now(), Admin: admin}
	secret, session.ID = NewSecret("")
	return secret, sessions.Put(ctx, scope, session.ID, session, session.Started.Add(SessionLife))
}

// Session finds the session of the browser that has this secret.
func (k Keeper) Session(ctx context.Context, secret string) (session Session, found bool, err error) {
	return sessions.Get(ctx, k.scope(), schcp.Hash(secret), k.engine.Now())
}

// SignOut ends a session.
func (k Keeper) SignOut(ctx context.Context, session Session) error {
	return sessions.Delete(ctx, k.scope(), session.ID)
}

// SignOutOthers ends every session but one.
func (k Keeper) SignOutOthers(ctx context.Context, kept Session) error {
	return k.atomically(ctx, func(scope document.Scope) error { return k.endOthers(ctx, scope, kept) })
}

func (k Keeper) endOthers(ctx context.Context, scope document.Scope, kept Session) error {
	// Those that seem to have expired go too, since the clock may be ahead.
	all, err := sessions.All(ctx, scope, time.Time{})
	for i := 0; i < len(all) && err == nil; i++ {
		if all[i].ID != kept.ID {
			err = sessions.Delete(ctx, scope, all[i].ID)
		}
	}
	return err
}

// NewLink returns the path of a link that signs one browser in.
func (k Keeper) NewLink(ctx context.Context, admin bool) (path string, err error) {
	secret, hash := NewSecret("")
	return LinkPath + secret, links.Put(ctx, k.scope(), hash, link{admin}, k.engine.Now().Add(LinkLife))
}

// SignInByLink uses up a link, and returns a new session's secret.
func (k Keeper) SignInByLink(ctx context.Context, linkSecret string) (secret string, err error) {
	hash := schcp.Hash(linkSecret)
	err = k.atomically(ctx, func(scope document.Scope) error {
		used, found, err := links.GetWithin(ctx, scope, hash, k.engine.Now(), LinkLife)
		if err != nil {
			return err
		}
		if !found {
			return refuseSignIn("this link has been used or has expired; ask for a new one")
		}
		if secret, err = k.start(ctx, scope, used.Admin); err != nil {
			return err
		}
		return links.Delete(ctx, scope, hash)
	})
	return secret, err
}
