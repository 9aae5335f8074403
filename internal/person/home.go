package person

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Home is a person's place at an operator. The server never has their key. It has
// a grant from that key, which lets one passkey sign.
type Home struct {
	// ID is random. It is also their passkey's user handle.
	ID string `json:"id"`
	// Secret stands in for their key wherever that only protects what is stored. It signs nothing.
	Secret []byte `json:"secret"`
}

// AtHome reports whether the person signs with a passkey, at an operator.
func (p *Person) AtHome() bool { return p.Home != nil }

const afterHomeID = "_"

func (p *Person) idPrefix() string {
	if !p.AtHome() {
		return ""
	}
	return p.Home.ID + afterHomeID
}

// NewID returns an id that cannot be guessed. At a home it also says whose it is.
func (p *Person) NewID() string { return p.idPrefix() + rand.Text() }

// HomeIn returns the id of the home that a result of NewID, or a session's secret, names.
func HomeIn(id string) (home string, named bool) {
	home, _, named = strings.Cut(id, afterHomeID)
	return home, named
}

// grantLife is long, since the person ends a grant by making the next.
const grantLife = 10 * 365 * 24 * time.Hour

// grants has the grant of the person's passkey.
const grants document.Single[string] = "person_grant"

// Device returns the grant under which the person's passkey signs.
func (p *Person) Device(ctx context.Context) (*schcp.VerifiedGrant, error) {
	grant, err := grants.Get(ctx, p.Read())
	if err != nil {
		return nil, err
	}
	return schcp.VerifyGrant(grant)
}

func (p *Person) homeUser(name string) account.User {
	return account.User{ID: account.Owner, Name: name, Handle: []byte(p.Home.ID)}
}

// NewDeviceOptions is what a browser needs to make the passkey of a home. The name is what the phone lists it under.
func (p *Person) NewDeviceOptions(name string) (jsontext.Value, error) {
	return p.Accounts().NewPasskeyOptionsFor(p.passkeySite(), p.homeUser(name))
}

// NewDevice is a passkey that waits for its grant.
type NewDevice struct {
	Name    string          `json:"name"`
	Passkey account.Passkey `json:"passkey"`
	// Grant is for the person's key to sign.
	Grant schcp.Prepared `json:"grant"`
}

// CheckDevice checks a browser's answer to NewDeviceOptions.
func (p *Person) CheckDevice(ctx context.Context, name, answer string) (device NewDevice, err error) {
	device.Name = name
	if device.Passkey, err = p.Accounts().CheckNewPasskeyFor(ctx, p.passkeySite(), p.homeUser(name), answer); err != nil {
		return device, err
	}
	_, err = device.Passkey.DeviceKey()
	return device, err
}

// PrepareDevice is CheckDevice, and writes the passkey's grant.
func (p *Person) PrepareDevice(ctx context.Context, root schcp.PublicKey, serial int64, name, answer string) (device NewDevice, err error) {
	if device, err = p.CheckDevice(ctx, name, answer); err != nil {
		return device, err
	}
	key, err := device.Passkey.DeviceKey()
	if err != nil {
		return device, err
	}
	device.Grant, err = p.prepareGrant(root, serial, key.JWK(), p.URL)
	return device, err
}

func (p *Person) prepareGrant(root schcp.PublicKey, serial int64, device schcp.JWK, homes *url.URL) (schcp.Prepared, error) {
	return schcp.PrepareGrant(root, schcp.GrantClaims{
		Serial: serial, IssuedAt: schcp.SecondsAt(p.Now()), Expires: schcp.SecondsAt(p.Now().Add(grantLife)),
		DeviceJWK: device, RPID: homes.Hostname(), Origin: homes.String(),
	})
}

// TrustDevice makes a passkey the home's only one, given its signed grant. The profile must name the person.
func (p *Person) TrustDevice(ctx context.Context, in document.Scope, device NewDevice, grant string) error {
	verified, err := schcp.VerifyGrant(grant)
	if err != nil {
		return err
	}
	profile, err := profiles.Get(ctx, in)
	if err != nil {
		return err
	}
	key, err := device.Passkey.DeviceKey()
	if err != nil {
		return err
	}
	if claims := verified.Claims(); claims.Issuer != profile.Principal || claims.DeviceJWK != key.JWK() {
		return errors.New("that grant is for another person or another passkey")
	}
	user := p.homeUser(device.Name)
	user.Passkeys = []account.Passkey{device.Passkey}
	if err := account.PutUserIn(ctx, p.vault().Over(in), user); err != nil {
		return fmt.Errorf("keep the passkey: %w", err)
	}
	return cmp.Or(noteNetwork(ctx, in), grants.Put(ctx, in, grant))
}
