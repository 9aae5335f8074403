package auth

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// How often something may be tried in attemptPeriod.
const (
	attemptPeriod = 15 * time.Minute

	passwordsEach     = 10
	passwordsTogether = 100
	linksEach         = 3
)

const attempts document.Collection[tally] = "desk_attempts"

// allowance is how many tries are counted under one key.
type allowance struct {
	key  string
	most int
}

type tally struct {
	Count int       `json:"count"`
	Until time.Time `json:"until"`
}

// rationPassword counts a try at the password, or refuses it. One guesser is
// stopped long before all strangers are, and none of them stops a known browser.
func (k Keeper) rationPassword(ctx context.Context, from Visitor) error {
	browser, err := k.knownBrowser(ctx, from.Browser)
	if err != nil {
		return err
	}
	if browser != "" {
		return k.ration(ctx, allowance{"browser " + browser, passwordsEach})
	}
	return k.ration(ctx, allowance{schcp.Hash(from.Network), passwordsEach}, allowance{"password", passwordsTogether})
}

// forgetTries clears the counts of a visitor who has given the right password.
func forgetTries(ctx context.Context, scope document.Scope, from Visitor) error {
	if err := attempts.Delete(ctx, scope, "browser "+schcp.Hash(from.Browser)); err != nil {
		return err
	}
	return attempts.Delete(ctx, scope, schcp.Hash(from.Network))
}

// RationLink counts a request for a link by e-mail, or refuses it. Browsers that
// have not signed in before share one count.
func (k Keeper) RationLink(ctx context.Context, from Visitor) error {
	browser, err := k.knownBrowser(ctx, from.Browser)
	if err != nil {
		return err
	}
	return k.ration(ctx, allowance{"link" + browser, linksEach})
}

// ration counts one try against each allowance, or refuses it. Every node shares the count.
func (k Keeper) ration(ctx context.Context, allowances ...allowance) error {
	now := k.engine.Now()
	return k.atomically(ctx, func(scope document.Scope) error {
		for _, allowance := range allowances {
			tried, found, err := attempts.GetWithin(ctx, scope, allowance.key, now, attemptPeriod)
			if err != nil {
				return err
			}
			if !found {
				tried.Until = now.Add(attemptPeriod)
			}
			tried.Count++
			if tried.Count > allowance.most {
				return schcp.Refuse(schcp.CodeLimited, schcp.ReasonRate, "that was tried too often; wait a quarter of an hour, or use a browser that has signed in here before")
			}
			if err := attempts.Put(ctx, scope, allowance.key, tried, tried.Until); err != nil {
				return err
			}
		}
		return nil
	})
}
