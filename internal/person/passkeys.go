package person

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
)

// Accounts has the person's passkeys and sessions, under account.Owner. Those are in
// the vault, so reading them fails with ErrLocked until the passphrase is given.
func (p *Person) Accounts() account.Accounts { return p.accountsIn(p.vault()) }

func (p *Person) accountsIn(vault document.Store) account.Accounts {
	return account.New(vault, p.Scope, p.Now).WithGuessesIn(p.Documents).WithPrefix(p.idPrefix())
}

func (p *Person) passkeySite() account.Site {
	return account.Site{Origin: p.URL.String(), Name: "Pencil", Secret: p.secret, Discoverable: p.AtHome(), Signs: p.AtHome()}
}

// Passkeys lists the person's passkeys.
func (p *Person) Passkeys(ctx context.Context) ([]account.Passkey, error) {
	user, err := p.Accounts().User(ctx, account.Owner)
	return user.Passkeys, err
}

// TakesPasskey reports whether a passkey can approve just now.
func (p *Person) TakesPasskey(ctx context.Context) bool {
	user, err := p.Accounts().User(ctx, account.Owner)
	return err == nil && p.passkeySite().HasPasskey(user)
}

// PasskeyOptions is what a browser needs to have a passkey vouch for exactly this consent.
func (p *Person) PasskeyOptions(ctx context.Context, consent *Consent) (jsontext.Value, error) {
	if p.AtHome() {
		return p.promptOptions(ctx, consent)
	}
	if !p.TakesPasskey(ctx) {
		return nil, errors.New("no passkey can be used just now; give your passphrase")
	}
	digest, err := consent.Digest()
	if err != nil {
		return nil, err
	}
	return p.Accounts().ApprovalOptions(ctx, p.passkeySite(), account.Owner, digest)
}

// Passkey proves presence by a browser's answer to PasskeyOptions.
func Passkey(answer string) Presence {
	return Presence{passkey: answer, prove: func(ctx context.Context, p *Person, consent *Consent) (*Key, error) {
		key, err := p.unlockedKey()
		if err != nil {
			return nil, err
		}
		digest, err := consent.Digest()
		if err != nil {
			return nil, err
		}
		if err := p.Accounts().CheckApproval(ctx, p.passkeySite(), account.Owner, digest, answer); err != nil {
			return nil, err
		}
		return key, nil
	}}
}

// passkeyHandle tells a browser's passkeys for two people on one computer apart.
func passkeyHandle(principal string) []byte {
	handle := sha256.Sum256([]byte(principal))
	return handle[:]
}

// NewPasskeyOptions is what a browser needs to make a passkey. That counts for nothing until ReviewPasskey is approved.
func (p *Person) NewPasskeyOptions(ctx context.Context) (jsontext.Value, error) {
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	user, err := p.Accounts().User(ctx, account.Owner)
	if err != nil {
		return nil, err
	}
	user.Name, user.Handle = profile.Details.Name, passkeyHandle(profile.Principal)
	if err := p.Accounts().PutUser(ctx, user); err != nil {
		return nil, err
	}
	return p.Accounts().NewPasskeyOptions(ctx, p.passkeySite(), account.Owner)
}

// ReviewPasskey is for trusting the passkey that answered NewPasskeyOptions.
func (p *Person) ReviewPasskey(ctx context.Context, answer string) (*Consent, error) {
	passkey, err := p.Accounts().CheckNewPasskey(ctx, p.passkeySite(), account.Owner, answer)
	if err != nil {
		return nil, err
	}
	return p.consentTo(ctx, "Add a passkey", "Add", "This passkey may approve for me.", Action{AddPasskey: &addPasskey{passkey}})
}

type addPasskey struct{ Passkey account.Passkey }

func (a *addPasskey) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	return Result{Message: "The passkey is added."}, p.Accounts().AddPasskey(ctx, account.Owner, a.Passkey)
}

// ReviewRemovePasskey is for no longer trusting one.
func (p *Person) ReviewRemovePasskey(ctx context.Context, id string) (*Consent, error) {
	passkeys, err := p.Passkeys(ctx)
	i := slices.IndexFunc(passkeys, func(passkey account.Passkey) bool { return passkey.ID == id })
	if i < 0 {
		return nil, cmp.Or(err, errors.New("there is no such passkey"))
	}
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	text := "The passkey that I added on " + profile.TimeWords(passkeys[i].Created) + " may no longer approve for me."
	return p.consentTo(ctx, "Remove a passkey", "Remove", text, Action{RemovePasskey: &removePasskey{id}})
}

type removePasskey struct{ ID string }

func (a *removePasskey) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	return Result{Message: "The passkey is removed."}, p.Accounts().RemovePasskey(ctx, account.Owner, a.ID)
}
