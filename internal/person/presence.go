package person

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Presence shows that the person is here and means a consent. Proving it gives the use of their key.
type Presence struct {
	prove func(context.Context, *Person, *Consent) (*Key, error)
	// passkey is a browser's answer, which is all that counts at a home.
	passkey string
}

// PresenceError means that presence was not proven, so nothing was signed or done.
type PresenceError struct{ Cause error }

func (e *PresenceError) Error() string { return e.Cause.Error() }
func (e *PresenceError) Unwrap() error { return e.Cause }

// Passphrase proves presence, and unlocks the key. Wrong ones are slowed.
func Passphrase(typed string) Presence { return PassphraseFrom(account.Visitor{}, typed) }

// PassphraseFrom is Passphrase for a browser, whose wrong ones may be counted apart.
func PassphraseFrom(visitor account.Visitor, typed string) Presence {
	return Presence{prove: func(ctx context.Context, p *Person, _ *Consent) (*Key, error) {
		key, err := p.guess(ctx, visitor, func() (*Key, error) { return p.unsealKeyFile(typed) })
		if err != nil {
			return nil, err
		}
		return key, p.unlock(ctx, key)
	}}
}

// PassphraseAtTerminal is Passphrase without the slowing, which would not hinder
// someone who can run a command on the key file.
func PassphraseAtTerminal(typed string) Presence {
	return Presence{prove: func(ctx context.Context, p *Person, _ *Consent) (*Key, error) {
		key, err := p.unsealKeyFile(typed)
		if err != nil {
			return nil, err
		}
		return key, p.unlock(ctx, key)
	}}
}

// holding is the presence of someone who has just chosen or given the passphrase.
func holding(key *Key) Presence {
	return Presence{prove: func(context.Context, *Person, *Consent) (*Key, error) { return key, nil }}
}

// Prove checks presence without approving anything, as for signing in. The presence
// that it returns stands for the person for as long as it is kept.
func (p *Person) Prove(ctx context.Context, presence Presence) (Presence, error) {
	key, err := presence.prove(ctx, p, SignIn())
	if err != nil {
		return Presence{}, &PresenceError{err}
	}
	return holding(key), nil
}

// Confirm checks presence for a consent without carrying that out.
func (p *Person) Confirm(ctx context.Context, consent *Consent, presence Presence) error {
	var err error
	if p.AtHome() {
		_, _, err = p.answerPrompt(ctx, consent, presence.passkey)
	} else {
		_, err = presence.prove(ctx, p, consent)
	}
	if err != nil {
		return &PresenceError{err}
	}
	return nil
}

// SignIn is what a passkey answers for to open the key app's pages, which only reads. It is for Prove.
func SignIn() *Consent { return &Consent{Title: "Open your key app", Verb: "Open"} }

func (p *Person) unsealKeyFile(passphrase string) (*Key, error) {
	sealed, err := p.readKeyFile()
	if err != nil {
		return nil, err
	}
	key, err := unseal(sealed, passphrase)
	if err != nil {
		return nil, err
	}
	// Anyone who can write to the folder can put a key there whose passphrase they know.
	if held := p.key.Load(); held != nil && held.Principal() != key.Principal() {
		return nil, ErrTampered
	}
	return key, nil
}

// guess tries a passphrase, unless too many have been wrong.
func (p *Person) guess(ctx context.Context, visitor account.Visitor, try func() (*Key, error)) (*Key, error) {
	var key *Key
	right, err := p.Accounts().GuessPassphrase(ctx, visitor, func() (right bool, err error) {
		key, err = try()
		if errors.Is(err, ErrWrongPassphrase) {
			return false, nil
		}
		return err == nil, err
	})
	if err != nil || !right {
		return nil, cmp.Or(err, ErrWrongPassphrase)
	}
	return key, nil
}

// ShownFor is how long a page can be left open and still be approved.
const ShownFor = time.Hour

// ErrStale means that what a page showed can no longer be approved.
var ErrStale = errors.New("that page has been used, or was open for too long. Nothing was signed just now; open it again")

// Transient is where a door keeps what it has shown, such as a consent, until the
// person answers. Nobody else can read or write there, even while the key is locked,
// so nothing can be put in its place between the reading and the yes. What another
// process wrote fails with ErrStale.
func (p *Person) Transient() document.Store { return p.transient() }

func (p *Person) transient() document.Encrypted { return p.underSecret("transient", ErrStale) }

const tickets document.Collection[bool] = "person_ticket"

// NewTicket turns presence into a secret that stands for it once, on the next page.
func (p *Person) NewTicket(ctx context.Context, presence Presence) (string, error) {
	if _, err := p.Prove(ctx, presence); err != nil {
		return "", err
	}
	secret, hash := account.NewSecret("")
	return secret, tickets.Put(ctx, p.Transient().Scope(p.Scope), hash, true, p.Now().Add(ShownFor))
}

// Ticket proves presence by what NewTicket returned.
func Ticket(secret string) Presence {
	return Presence{prove: func(ctx context.Context, p *Person, _ *Consent) (*Key, error) {
		err := p.Transient().Atomically(ctx, p.Scope, func(in document.Scope) error {
			_, found, err := tickets.GetWithin(ctx, in, schcp.Hash(secret), p.Now(), ShownFor)
			if err != nil || !found {
				return cmp.Or(err, ErrStale)
			}
			return tickets.Delete(ctx, in, schcp.Hash(secret))
		})
		if err != nil {
			return nil, err
		}
		return p.unlockedKey()
	}}
}
