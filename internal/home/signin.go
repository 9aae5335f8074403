package home

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

const signInSecrets document.Single[string] = "home_secret"

// ErrUnknownPasskey is for a passkey whose home has gone, or that has been replaced.
var ErrUnknownPasskey = schcp.Refuse(schcp.CodeUnauthenticated, "", "that passkey was not accepted. If you have replaced it, choose the newer one; if you have none, use your recovery code")

// signInSite is the same for everyone, since it is not yet known who will answer.
func (hs *Homes) signInSite(ctx context.Context) (account.Site, error) {
	secret := hs.signInSecret.Load()
	if secret == nil {
		err := hs.Engine.Documents().Atomically(ctx, document.Site, func(in document.Scope) error {
			return signInSecrets.Update(ctx, in, func(kept *string) error {
				if *kept == "" {
					*kept = rand.Text()
				}
				secret = kept
				return nil
			})
		})
		if err != nil {
			return account.Site{}, err
		}
		hs.signInSecret.Store(secret)
	}
	return account.Site{Origin: hs.URL.String(), Name: "Pencil", Secret: []byte(*secret), Discoverable: true, Realm: "homes"}, nil
}

// SignInOptions is what a browser needs to sign in to whichever home it has a passkey for.
func (hs *Homes) SignInOptions(ctx context.Context) (jsontext.Value, error) {
	site, err := hs.signInSite(ctx)
	if err != nil {
		return nil, err
	}
	return hs.siteAccounts().SignInOptions(site)
}

// SignIn checks a browser's answer to SignInOptions, and returns a new session's secret.
func (hs *Homes) SignIn(ctx context.Context, answer string) (h *Home, secret string, err error) {
	site, err := hs.signInSite(ctx)
	if err != nil {
		return nil, "", err
	}
	h, err = hs.ofPasskey(ctx, answer)
	if err == nil {
		secret, err = h.Person.Accounts().SignInByPasskey(ctx, site, answer)
	}
	if err == nil {
		h.Person.NotePresence(ctx)
	}
	return h, secret, unknownPasskey(err)
}

// ofPasskey returns the home that a browser's answer names. That proves nothing yet.
func (hs *Homes) ofPasskey(ctx context.Context, answer string) (*Home, error) {
	_, id, err := account.ReadAssertion(answer)
	if err != nil {
		return nil, err
	}
	return hs.Open(ctx, id)
}

// unknownPasskey words a missing home and a refused passkey alike.
func unknownPasskey(err error) error {
	if errors.Is(err, ErrNoHome) || errors.Is(err, account.ErrPasskeyRefused) {
		return ErrUnknownPasskey
	}
	return err
}
