package account

import (
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A browser that has signed in keeps a second secret, which outlasts its session.
// That secret opens nothing. It gives the browser tries of its own, so that
// strangers who use up theirs do not lock the user out.
const (
	// browsers has one document: the hashes of those secrets, the last to sign in first.
	browsers document.Collection[[]string] = "desk_browsers"

	browsersKey = "known"

	mostBrowsers = 50
)

// Visitor is someone who tries to sign in.
type Visitor struct {
	// Network is their address, or its /64.
	Network string
	// Browser is the secret that their browser has kept, if any.
	Browser string
}

// knownBrowser returns the hash of the visitor's secret if their browser has signed
// in before, and else nothing. If the list cannot be read, everyone is counted as a
// stranger, which is stricter and still lets the user in.
func (a Accounts) knownBrowser(ctx context.Context, from Visitor) string {
	hash := schcp.Hash(from.Browser)
	known, _, err := browsers.Get(ctx, a.guesses.scope(), browsersKey, a.now())
	if err != nil || !slices.Contains(known, hash) {
		return ""
	}
	return hash
}

// rememberBrowser notes that a browser has the session with a secret. It returns
// the secret for the browser to keep, which is the one that it has if that is known.
func (a Accounts) rememberBrowser(ctx context.Context, session, browser string) (string, error) {
	err := a.guesses.atomically(ctx, func(scope document.Scope) error {
		known, _, err := browsers.Get(ctx, scope, browsersKey, a.now())
		if err != nil {
			return err
		}
		if !slices.Contains(known, schcp.Hash(browser)) {
			// It is derived, so that a browser which drops the cookie does not fill the list.
			browser = schcp.Hash("browser " + session)
		}
		hash := schcp.Hash(browser)
		known = slices.DeleteFunc(known, func(other string) bool { return other == hash })
		known = slices.Insert(known[:min(len(known), mostBrowsers-1)], 0, hash)
		return browsers.Put(ctx, scope, browsersKey, known, time.Time{})
	})
	return browser, err
}
