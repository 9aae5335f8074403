package account

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// limit says how often something may be tried.
type limit struct {
	// tries may be made without waiting. They are forgotten a period after the first.
	tries  int
	period time.Duration
	// firstWait, if set, allows further tries: the next after this wait, and each
	// later one after twice as long, up to longestWait. Each try then restarts the period.
	firstWait, longestWait time.Duration
	// explain words the refusal.
	explain func(tries int, wait time.Duration) string
}

func perQuarterHour(tries int) limit {
	return limit{tries: tries, period: 15 * time.Minute, explain: func(int, time.Duration) string {
		return "that was tried too often; wait a quarter of an hour, or use a browser that has signed in here before"
	}}
}

var (
	passwordsEach     = perQuarterHour(10)
	passwordsTogether = perQuarterHour(100)
	linksEach         = perQuarterHour(3)
	passphrasesEach   = limit{
		tries: 3, period: 24 * time.Hour, firstWait: 2 * time.Second, longestWait: 1024 * time.Second,
		explain: func(tries int, wait time.Duration) string {
			roundedUp := schcp.Duration(wait + time.Second - 1)
			return fmt.Sprintf("the passphrase was wrong %d times; try again in %s", tries, roundedUp.Words())
		},
	}
)

// tally is the tries that have been counted under one key.
type tally struct {
	Count int       `json:"count"`
	Last  time.Time `json:"last,omitzero"`
	// Until is when they are forgotten.
	Until time.Time `json:"until"`
}

const tallies document.Collection[tally] = "desk_attempts"

// wait is how long it is until the next try is allowed; not above zero if it is now.
func (l limit) wait(tried tally, now time.Time) time.Duration {
	if tried.Count < l.tries {
		return 0
	}
	if l.firstWait == 0 {
		return tried.Until.Sub(now)
	}
	wait := l.firstWait
	for range tried.Count - l.tries {
		wait = min(2*wait, l.longestWait)
	}
	return tried.Last.Add(wait).Sub(now)
}

// counter is a limit on the tries under one key.
type counter struct {
	key string
	limit
}

// guessPassword stops one guesser long before it stops all strangers, and lets
// none of them stop a known browser.
func (a Accounts) guessPassword(ctx context.Context, from Visitor, check func() (bool, error)) (right bool, err error) {
	network := forUser(schcp.Hash(from.Network), from.User)
	if browser := a.knownBrowser(ctx, from); browser != "" {
		key := forUser("browser "+browser, from.User)
		return a.guess(ctx, []counter{{key, passwordsEach}}, []string{key, network}, check)
	}
	return a.guess(ctx, []counter{{network, passwordsEach}, {forUser("password", from.User), passwordsTogether}}, []string{network}, check)
}

// CountLinkRequest counts a request for a sign-in link by e-mail, or refuses it
// with schcp.ReasonRate. Browsers that have not signed in before share one count.
func (a Accounts) CountLinkRequest(ctx context.Context, from Visitor) error {
	return a.count(ctx, []counter{{forUser("link"+a.knownBrowser(ctx, from), from.User), linksEach}})
}

// GuessPassphrase runs check, which tries a passphrase, unless too many were wrong:
// then it refuses with schcp.ReasonRate. Browsers that have not signed in before
// share one count. A check that returns an error is not counted.
func (a Accounts) GuessPassphrase(ctx context.Context, from Visitor, check func() (right bool, err error)) (right bool, err error) {
	key := "passphrase" + a.knownBrowser(ctx, from)
	return a.guess(ctx, []counter{{key, passphrasesEach}}, []string{key}, check)
}

// guess counts a try before it runs check, so that tries made at once are limited
// too. A right guess clears the counts under the visitor's own keys.
func (a Accounts) guess(ctx context.Context, counters []counter, ownKeys []string, check func() (bool, error)) (right bool, err error) {
	if err := a.count(ctx, counters); err != nil {
		return false, err
	}
	right, err = check()
	if err != nil {
		return false, errors.Join(err, a.uncount(ctx, counters))
	}
	if !right {
		return false, nil
	}
	for _, key := range ownKeys {
		// The guess was right even if its visitor has gone.
		if err := tallies.Delete(context.WithoutCancel(ctx), a.guesses.scope(), key); err != nil {
			return false, fmt.Errorf("clear the count of tries: %w", err)
		}
	}
	return true, nil
}

// count adds one try to every counter, or to none if one of them refuses it.
func (a Accounts) count(ctx context.Context, counters []counter) error {
	return a.editTallies(ctx, counters, func(c counter, tried *tally, now time.Time) error {
		if wait := c.wait(*tried, now); wait > 0 {
			return schcp.Refuse(schcp.CodeLimited, schcp.ReasonRate, "%s", c.explain(tried.Count, wait))
		}
		tried.Count++
		tried.Last = now
		if c.firstWait > 0 {
			tried.Until = now.Add(c.period)
		}
		return nil
	})
}

// uncount takes back a try that could not be checked.
func (a Accounts) uncount(ctx context.Context, counters []counter) error {
	return a.editTallies(ctx, counters, func(_ counter, tried *tally, _ time.Time) error {
		tried.Count = max(tried.Count-1, 0)
		return nil
	})
}

// editTallies changes the counters' tallies in one transaction.
func (a Accounts) editTallies(ctx context.Context, counters []counter, edit func(counter, *tally, time.Time) error) error {
	return a.guesses.atomically(ctx, func(scope document.Scope) error {
		now := a.now()
		for _, c := range counters {
			tried, found, err := tallies.GetWithin(ctx, scope, c.key, now, c.period)
			if err != nil {
				return fmt.Errorf("read the count of tries: %w", err)
			}
			if !found {
				tried.Until = now.Add(c.period)
			}
			if err := edit(c, &tried, now); err != nil {
				return err
			}
			if err := tallies.Put(ctx, scope, c.key, tried, tried.Until); err != nil {
				return fmt.Errorf("store the count of tries: %w", err)
			}
		}
		return nil
	})
}
