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
	// browsers has one document for each user: the hashes of those secrets, the last to sign in first.
	browsers document.Collection[[]string] = "desk_browsers"

	mostBrowsers = 50
)

func browsersKey(userID string) string { return forUser("known", userID) }

// forUser keeps each user's counts and browsers apart, so that signing in as oneself
// gives no more tries at a colleague's password. The owner's keys are those of format 1.
func forUser(key, userID string) string {
	if ownerIfEmpty(userID) == Owner {
		return key
	}
	return key + " " + userID
}

// Visitor is someone who tries to sign in.
type Visitor struct {
	// Network is their address, or its /64.
	Network string
	// Browser is the secret that their browser has kept, if any.
	Browser string
	// User is the id of whom they try to sign in as. Empty is the owner.
	User string
}

// knownBrowser returns the hash of the visitor's secret if their browser has signed
// in before, and else nothing. If the list cannot be read, everyone is counted as a
// stranger, which is stricter and still lets the user in.
func (a Accounts) knownBrowser(ctx context.Context, from Visitor) string {
	hash := schcp.Hash(from.Browser)
	known, _, err := browsers.Get(ctx, a.guesses.scope(), browsersKey(from.User), a.now())
	if err != nil || !slices.Contains(known, hash) {
		return ""
	}
	return hash
}

// rememberBrowser notes that a browser has the session with a secret. It returns
// the secret for the browser to keep, which is the one that it has if that is known.
func (a Accounts) rememberBrowser(ctx context.Context, session, browser string) (string, error) {
	signedIn, _, err := a.Session(ctx, session)
	if err != nil {
		return "", err
	}
	key := browsersKey(signedIn.User)
	err = a.guesses.atomically(ctx, func(scope document.Scope) error {
		known, _, err := browsers.Get(ctx, scope, key, a.now())
		if err != nil {
			return err
		}
		// Colleagues may share a browser.
		everyones, err := browsers.All(ctx, scope, a.now())
		if err != nil {
			return err
		}
		if !slices.Contains(slices.Concat(everyones...), schcp.Hash(browser)) {
			// It is derived, so that a browser which drops the cookie does not fill the list.
			browser = schcp.Hash("browser " + session)
		}
		hash := schcp.Hash(browser)
		known = slices.DeleteFunc(known, func(other string) bool { return other == hash })
		known = slices.Insert(known[:min(len(known), mostBrowsers-1)], 0, hash)
		return browsers.Put(ctx, scope, key, known, time.Time{})
	})
	return browser, err
}
