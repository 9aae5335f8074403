package browsertest

import (
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/webauthn"
)

// Passkey is one as Chromium exports it, with its private key. It has fewer members
// than webauthn.Credential, some of which a plain authenticator refuses.
type Passkey struct {
	ID         []byte `json:"credentialId"`
	Resident   bool   `json:"isResidentCredential"`
	Site       string `json:"rpId"`
	PrivateKey []byte `json:"privateKey"`
	UserHandle []byte `json:"userHandle"`
	SignCount  int    `json:"signCount"`
}

// AddPasskeys gives the browser an authenticator that already has passkeys.
func (b *Browser) AddPasskeys(passkeys []Passkey) {
	b.t.Helper()
	type params struct {
		Authenticator webauthn.AuthenticatorID `json:"authenticatorId"`
		Passkey       Passkey                  `json:"credential"`
	}
	authenticator := b.AddAuthenticator()
	for _, passkey := range passkeys {
		call(b, cdp.Command[params, cdp.Empty]{Method: webauthn.CommandAddCredential}, params{authenticator, passkey})
	}
}
