package keyapp

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/schcp"
)

// guesses lets passphrases be tried one at a time, and ever more slowly.
type guesses struct {
	mu    sync.Mutex
	wrong int
	next  time.Time
}

func (g *guesses) try(now func() time.Time, guess func() error) error {
	const free, mostDoublings = 3, 9
	g.mu.Lock()
	defer g.mu.Unlock()
	if wait := g.next.Sub(now()); wait > 0 {
		return fmt.Errorf("the passphrase was wrong %d times; try again in %s", g.wrong, schcp.Duration(wait+time.Second-1).Words())
	}
	err := guess()
	switch {
	case err == nil:
		g.wrong = 0
	case errors.Is(err, keystore.ErrWrongPassphrase):
		g.wrong++
		if g.wrong >= free {
			g.next = now().Add(2 * time.Second << min(g.wrong-free, mostDoublings))
		}
	}
	return err
}

// Browser is the secret that a browser keeps once the person has proved their
// presence in it, or empty. It opens nothing. It has that browser's wrong
// passphrases counted apart, so that another program's do not lock the person out.
type Browser string

const mostBrowsers = 10

// guessesOf returns a known browser's own count, or the one that all others share.
func (a *App) guessesOf(browser Browser) *guesses {
	id := schcp.Hash(string(browser))
	// Notes that cannot be read must not keep the person from repairing the folder.
	if n, _ := a.notes(); !slices.Contains(n.Browsers, id) {
		return &a.guesses
	}
	own, _ := a.browserGuesses.LoadOrStore(id, new(guesses))
	return own.(*guesses)
}

// RememberBrowser notes a browser in which the person is present. It returns the
// secret for the browser to keep, which is the one that it has if that is known.
func (a *App) RememberBrowser(browser Browser) (Browser, error) {
	err := a.note(func(n *notes) {
		if !slices.Contains(n.Browsers, schcp.Hash(string(browser))) {
			browser = Browser(rand.Text())
		}
		id := schcp.Hash(string(browser))
		others := slices.DeleteFunc(n.Browsers, func(other string) bool { return other == id })
		n.Browsers = slices.Insert(others[:min(len(others), mostBrowsers-1)], 0, id)
	})
	return browser, err
}
