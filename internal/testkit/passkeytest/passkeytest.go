// Package passkeytest is a passkey in software, for tests that need no browser.
package passkeytest

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

// Device is an authenticator with one passkey, in a browser. It panics on options that it cannot read.
type Device struct {
	// Origin is that of the page which asks.
	Origin string
	// Unverified leaves out the flag that says that the user was verified.
	Unverified bool
	// Handle is the user handle that Create was given.
	Handle []byte

	key ed25519.PrivateKey
}

// New returns a device for a page at an origin.
func New(origin string) *Device {
	_, key, _ := ed25519.GenerateKey(nil)
	return &Device{Origin: origin, key: key}
}

type options struct {
	PublicKey struct {
		Challenge protocol.URLEncodedBase64 `json:"challenge"`
		User      struct {
			ID protocol.URLEncodedBase64 `json:"id"`
		} `json:"user"`
	} `json:"publicKey"`
}

func parse(encoded []byte) (asked options) {
	must.Do(json.Unmarshal(encoded, &asked))
	return asked
}

// Challenge returns the challenge in a site's options.
func Challenge(options []byte) []byte { return parse(options).PublicKey.Challenge }

// Create answers the options of navigator.credentials.create, as JSON.
func (d *Device) Create(options []byte) string {
	d.Handle = parse(options).PublicKey.User.ID
	// An Ed25519 key, under COSE's labels.
	publicKey := must.Get(webauthncbor.Marshal(map[int]any{1: 1, 3: -8, -1: 6, -2: d.id()}))
	const modelIDSize = 16
	data := slices.Concat(d.authenticatorData(protocol.FlagAttestedCredentialData),
		make([]byte, modelIDSize), []byte{0, byte(len(d.id()))}, d.id(), publicKey)
	object := must.Get(webauthncbor.Marshal(map[string]any{"fmt": "none", "attStmt": struct{}{}, "authData": data}))
	return d.answer(fmt.Sprintf(`"clientDataJSON":%q,"attestationObject":%q`, encode(d.clientData("webauthn.create", options)), encode(object)))
}

// Sign answers the options of navigator.credentials.get, as JSON.
func (d *Device) Sign(options []byte) string {
	client, data := d.clientData("webauthn.get", options), d.authenticatorData(0)
	hash := sha256.Sum256(client)
	signature := ed25519.Sign(d.key, slices.Concat(data, hash[:]))
	return d.answer(fmt.Sprintf(`"clientDataJSON":%q,"authenticatorData":%q,"signature":%q,"userHandle":%q`,
		encode(client), encode(data), encode(signature), encode(d.Handle)))
}

func (d *Device) id() []byte { return d.key.Public().(ed25519.PublicKey) }

func (d *Device) clientData(ceremony string, options []byte) []byte {
	return fmt.Appendf(nil, `{"type":%q,"challenge":%q,"origin":%q}`, ceremony, encode(Challenge(options)), d.Origin)
}

// authenticatorData is the hash of the site's name, the flags, and a counter of zero.
func (d *Device) authenticatorData(flags protocol.AuthenticatorFlags) []byte {
	flags |= protocol.FlagUserPresent
	if !d.Unverified {
		flags |= protocol.FlagUserVerified
	}
	name := sha256.Sum256([]byte(must.Get(url.Parse(d.Origin)).Hostname()))
	return append(name[:], byte(flags), 0, 0, 0, 0)
}

func (d *Device) answer(response string) string {
	return fmt.Sprintf(`{"type":"public-key","id":%[1]q,"rawId":%[1]q,"response":{%[2]s}}`, encode(d.id()), response)
}

func encode(data []byte) string { return base64.RawURLEncoding.EncodeToString(data) }
