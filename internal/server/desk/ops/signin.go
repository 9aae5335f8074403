package ops

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/engine"
)

// Accounts opens the accounts of a host's desk.
func Accounts(e *engine.Engine, hostID string) account.Accounts {
	return account.New(e.Documents(), hostID, e.Now)
}

// NewSignInLink returns the path of a link that signs one browser in as the first owner.
func NewSignInLink(ctx context.Context, accounts account.Accounts, admin bool) (path string, err error) {
	owner, err := accounts.FirstOwner(ctx)
	if err != nil {
		return "", err
	}
	return NewSignInLinkFor(ctx, accounts, owner.ID, admin)
}

// NewSignInLinkFor is NewSignInLink for any user.
func NewSignInLinkFor(ctx context.Context, accounts account.Accounts, userID string, admin bool) (path string, err error) {
	secret, err := accounts.NewLink(ctx, userID, admin)
	return "/desk/link/" + secret, err
}

// PasskeySite is the desk as passkeys see it.
func (d *Desk) PasskeySite() account.Site {
	return account.Site{Origin: d.Host.URL, Name: d.Host.Name, Secret: d.Host.Keys.Derive("desk passkey challenge", ""), Discoverable: true}
}

// NewPasskeyOptions is what the browser of a fresh session needs to make a passkey.
func (d *Desk) NewPasskeyOptions(ctx context.Context, by account.Session) (jsontext.Value, error) {
	if err := d.Accounts.RequireFresh(by); err != nil {
		return nil, err
	}
	return d.Accounts.NewPasskeyOptions(ctx, d.PasskeySite(), by.User)
}

// AddPasskey keeps the passkey that the browser of a fresh session made.
func (d *Desk) AddPasskey(ctx context.Context, by account.Session, answer string) error {
	if err := d.Accounts.RequireFresh(by); err != nil {
		return err
	}
	passkey, err := d.Accounts.CheckNewPasskey(ctx, d.PasskeySite(), by.User, answer)
	if err != nil {
		return err
	}
	return d.Accounts.AddPasskey(ctx, by.User, passkey)
}

// RemovePasskey forgets a passkey of a fresh session's user.
func (d *Desk) RemovePasskey(ctx context.Context, by account.Session, id string) error {
	if err := d.Accounts.RequireFresh(by); err != nil {
		return err
	}
	return d.Accounts.RemovePasskey(ctx, by.User, id)
}
