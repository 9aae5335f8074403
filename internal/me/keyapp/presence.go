package keyapp

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A Deed is something that only the person may do. What it does is fixed when it is made.
type Deed struct {
	// Title says in a few words what it is, and Verb what the button says.
	Title, Verb string
	// Text is exactly what the person agrees to, one fact to a line.
	Text string
	// Warnings are what they might otherwise assume wrongly.
	Warnings []string
	// Shares are the details that a host will be given, if any.
	Shares *schcp.Guest
	// Unchecked is what an agent says that it will send along. No signature covers it.
	Unchecked []string
	// Deadline is when it lapses; zero if it does not.
	Deadline time.Time

	// principal is whose contacts the text was made with, and subject the claims.
	principal, subject string
	do                 func(context.Context, *keystore.Key) (Result, error)
	done               atomic.Bool
}

// Result is what came of a deed.
type Result struct {
	Message string
	// Paste is a secret for the person to copy, and File one for them to save.
	Paste string
	File  []byte
}

// Digest stands for the deed's text and for the claims that it signs.
func (d *Deed) Digest() [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%q", []string{d.principal, d.subject, d.Title, d.Text}))
}

// signing makes a deed of a consent.
func signing(person keystore.Person, title string, consent *keystore.Consent, then func(context.Context, keystore.Signature) (Result, error)) *Deed {
	return &Deed{
		Title: title, Verb: "Approve", Text: consent.Text(), Deadline: consent.Deadline(), principal: person.Principal, subject: consent.Digest(),
		do: func(ctx context.Context, key *keystore.Key) (Result, error) {
			signature, err := key.Sign(consent)
			if err != nil {
				return Result{}, err
			}
			return then(ctx, signature)
		},
	}
}

// changing makes a deed that signs nothing for anyone else, and whose text says all of it.
func (a *App) changing(title, verb, text string, do func(context.Context, *keystore.Key) (Result, error)) (*Deed, error) {
	person, err := a.Person()
	return &Deed{Title: title, Verb: verb, Text: text, principal: person.Principal, do: do}, err
}

// Presence shows that the person is here and means this deed.
type Presence struct {
	prove func(*App, *Deed) (*keystore.Key, error)
}

// Approve does a deed, at most once.
func (a *App) Approve(ctx context.Context, deed *Deed, presence Presence) (Result, error) {
	result, _, err := a.Attempt(ctx, deed, presence)
	return result, err
}

// Attempt is Approve, and also reports whether presence was proven. If not, the deed may be tried again.
func (a *App) Attempt(ctx context.Context, deed *Deed, presence Presence) (result Result, proven bool, err error) {
	key, err := presence.prove(a, deed)
	switch {
	case err != nil:
		return result, false, err
	case key.Principal() != deed.principal:
		return result, false, keystore.ErrTampered
	case deed.done.Swap(true):
		return result, true, errors.New("this has been done already")
	}
	// Closing the tab must not leave a signature made and undelivered.
	result, err = deed.do(context.WithoutCancel(ctx), key)
	return result, true, err
}

// Passphrase proves presence, and unlocks the key app.
func Passphrase(typed string) Presence { return Browser("").Passphrase(typed) }

// Passphrase is for one that was typed in this browser.
func (b Browser) Passphrase(typed string) Presence {
	return Presence{func(a *App, _ *Deed) (*keystore.Key, error) {
		key, err := a.unseal(b, typed)
		if err != nil {
			return nil, err
		}
		return key, a.open(key)
	}}
}

// holding is the presence of someone who has just chosen or given the passphrase.
func holding(key *keystore.Key) Presence {
	return Presence{func(*App, *Deed) (*keystore.Key, error) { return key, nil }}
}

func (a *App) unseal(browser Browser, typed string) (key *keystore.Key, err error) {
	err = a.guessesOf(browser).try(a.Now, func() error {
		key, err = a.Store.Unlock(typed)
		return err
	})
	// Anyone who can write to the folder can put a key there whose passphrase they know.
	if held, _ := a.unlocked(); err == nil && held != nil && held.Principal() != key.Principal() {
		return nil, keystore.ErrTampered
	}
	return key, err
}

// open keeps the unsealed key, unless the folder fails its checks.
func (a *App) open(key *keystore.Key) error {
	if _, err := key.Person(); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.key != nil {
		return nil
	}
	var passkeys []Passkey
	var kept secrets
	if err := errors.Join(key.ReadSealed(passkeysName, &passkeys), key.ReadSealed(secretsName, &kept)); err != nil {
		return err
	}
	a.key, a.passkeys, a.secrets = key, passkeys, kept
	return nil
}

// SignIn is the deed of opening the key app's pages, which only reads.
func (a *App) SignIn() (*Deed, error) {
	return a.changing("Open your key app", "Open", "", func(context.Context, *keystore.Key) (Result, error) { return Result{}, nil })
}

// Unlock opens the key app without a browser. The presence that it returns
// stands for the person for as long as it is kept.
func (a *App) Unlock(passphrase string) (Presence, error) {
	key, err := Passphrase(passphrase).prove(a, nil)
	if err != nil {
		return Presence{}, err
	}
	return holding(key), nil
}
