package account

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/pencil-scheduling/pencil/internal/text/typing"
)

// Site is where passkeys are made and used: WebAuthn's relying party.
type Site struct {
	// Origin is as a browser gives it, such as https://salon.example.
	Origin string
	// Name is what a browser's prompt calls the site.
	Name string
	// Secret is the key of the challenges' MAC. Every node must have the same.
	Secret []byte
	// Discoverable makes only passkeys that work without being named, as SignInByPasskey needs.
	Discoverable bool
	// Signs makes only passkeys that can sign SchCP's objects.
	Signs bool
	// Realm, if set, lets a challenge be answered in any scope that is given the same Site.
	Realm string
}

func (s Site) url() *url.URL {
	origin, err := url.Parse(s.Origin)
	if err != nil {
		return new(url.URL)
	}
	return origin
}

// TakesPasskeys reports whether a browser makes passkeys for the site. It does not for a bare address.
func (s Site) TakesPasskeys() bool {
	_, err := netip.ParseAddr(s.url().Hostname())
	return err != nil
}

// HasPasskey reports whether any of a user's passkeys works at the site.
func (s Site) HasPasskey(user User) bool { return len(webUser{user, s}.WebAuthnCredentials()) > 0 }

func (s Site) relyingParty() (*webauthn.WebAuthn, error) {
	if !s.TakesPasskeys() {
		return nil, typing.Invalid("credential", "passkeys need a host whose address is a name")
	}
	if len(s.Secret) == 0 {
		return nil, errors.New("set up passkeys: the site has no secret")
	}
	selection := protocol.AuthenticatorSelection{ResidentKey: protocol.ResidentKeyRequirementPreferred, UserVerification: protocol.VerificationRequired}
	if s.Discoverable {
		selection.ResidentKey, selection.RequireResidentKey = protocol.ResidentKeyRequirementRequired, new(true)
	}
	party, err := webauthn.New(&webauthn.Config{
		RPID: s.url().Hostname(), RPDisplayName: s.Name, RPOrigins: []string{s.Origin}, AuthenticatorSelection: selection,
	})
	if err != nil {
		return nil, fmt.Errorf("set up passkeys for %s: %w", s.Origin, err)
	}
	return party, nil
}

// webUser is a user at a site, as the WebAuthn library wants one.
type webUser struct {
	User
	site Site
}

func (u webUser) WebAuthnID() []byte          { return u.Handle }
func (u webUser) WebAuthnName() string        { return cmp.Or(u.Name, u.site.url().Host) }
func (u webUser) WebAuthnDisplayName() string { return cmp.Or(u.Name, u.site.Name) }

func (u webUser) WebAuthnCredentials() (credentials []webauthn.Credential) {
	for _, passkey := range u.Passkeys {
		if passkey.Hostname == "" || passkey.Hostname == u.site.url().Hostname() {
			credentials = append(credentials, passkey.Credential)
		}
	}
	return credentials
}
