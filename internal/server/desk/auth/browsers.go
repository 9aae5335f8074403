package auth

import (
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A browser that has signed in keeps a second secret, which outlasts its session.
// That secret opens nothing. It gives the browser tries of its own, so that
// strangers who use up theirs do not lock the owner out.
const (
	// BrowserLife is the longest that browsers keep a cookie.
	BrowserLife = 400 * 24 * time.Hour

	theBrowsers  = "known"
	mostBrowsers = 50
)

// browsers holds the hashes of those secrets, the last to sign in first.
const browsers document.Collection[[]string] = "desk_browsers"

// Visitor is someone who tries to sign in.
type Visitor struct {
	// Network is their address, or its /64.
	Network string
	// Browser is the secret that their browser has kept, if any.
	Browser string
}

// knownBrowser returns the hash of a browser's secret if it has signed in before, and else nothing.
func (k Keeper) knownBrowser(ctx context.Context, secret string) (string, error) {
	known, _, err := browsers.Get(ctx, k.scope(), theBrowsers, k.engine.Now())
	if id := schcp.Hash(secret); slices.Contains(known, id) {
		return id, nil
	}
	return "", err
}

// RememberBrowser notes that a browser has the session with a secret. It returns
// the secret for the browser to keep, which is the one that it has if that is known.
func (k Keeper) RememberBrowser(ctx context.Context, session, browser string) (string, error) {
	err := k.atomically(ctx, func(scope document.Scope) error {
		known, _, err := browsers.Get(ctx, scope, theBrowsers, k.engine.Now())
		if err != nil {
			return err
		}
		if !slices.Contains(known, schcp.Hash(browser)) {
			// Deriving it gives one session one place, even if its browser drops the cookie.
			browser = schcp.Hash("browser " + session)
		}
		id := schcp.Hash(browser)
		known = slices.DeleteFunc(known, func(other string) bool { return other == id })
		known = slices.Insert(known[:min(len(known), mostBrowsers-1)], 0, id)
		return browsers.Put(ctx, scope, theBrowsers, known, time.Time{})
	})
	return browser, err
}
