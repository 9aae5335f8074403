// Package passkeytest is a passkey in software, for the demo and for tests that need no browser.
package passkeytest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"
)

// Device is an authenticator with one passkey, in a browser. It panics on options that it cannot read.
type Device struct {
	// Origin is that of the page which asks.
	Origin string
	// Unverified leaves out the flag that says that the user was verified.
	Unverified bool
	// Handle is the user handle that Create was given.
	Handle []byte

	// Prompts counts the times that it has been asked to sign.
	Prompts int

	key *ecdsa.PrivateKey
}

// New returns a device for a page at an origin.
func New(origin string) *Device {
	return &Device{Origin: origin, key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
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
	err := json.Unmarshal(encoded, &asked)
	return must(asked, err)
}

// Challenge returns the challenge in a site's options.
func Challenge(options []byte) []byte { return parse(options).PublicKey.Challenge }

// Create answers the options of navigator.credentials.create, as JSON.
func (d *Device) Create(options []byte) string {
	d.Handle = parse(options).PublicKey.User.ID
	// A P-256 key, under COSE's labels.
	point := must(d.key.PublicKey.Bytes())
	publicKey := must(webauthncbor.Marshal(map[int]any{1: 2, 3: -7, -1: 1, -2: point[1:33], -3: point[33:]}))
	const modelIDSize = 16
	data := slices.Concat(d.authenticatorData(protocol.FlagAttestedCredentialData),
		make([]byte, modelIDSize), []byte{0, byte(len(d.id()))}, d.id(), publicKey)
	object := must(webauthncbor.Marshal(map[string]any{"fmt": "none", "attStmt": struct{}{}, "authData": data}))
	return d.answer(fmt.Sprintf(`"clientDataJSON":%q,"attestationObject":%q`, encode(d.clientData("webauthn.create", options)), encode(object)))
}

// Sign answers the options of navigator.credentials.get, as JSON.
func (d *Device) Sign(options []byte) string {
	client, data := d.clientData("webauthn.get", options), d.authenticatorData(0)
	hash := sha256.Sum256(client)
	digest := sha256.Sum256(slices.Concat(data, hash[:]))
	signature := must(ecdsa.SignASN1(rand.Reader, d.key, digest[:]))
	d.Prompts++
	return d.answer(fmt.Sprintf(`"clientDataJSON":%q,"authenticatorData":%q,"signature":%q,"userHandle":%q`,
		encode(client), encode(data), encode(signature), encode(d.Handle)))
}

func (d *Device) id() []byte { return must(d.key.PublicKey.Bytes()) }

func (d *Device) clientData(ceremony string, options []byte) []byte {
	return fmt.Appendf(nil, `{"type":%q,"challenge":%q,"origin":%q}`, ceremony, encode(Challenge(options)), d.Origin)
}

// authenticatorData is the hash of the site's name, the flags, and a counter of zero.
func (d *Device) authenticatorData(flags protocol.AuthenticatorFlags) []byte {
	flags |= protocol.FlagUserPresent
	if !d.Unverified {
		flags |= protocol.FlagUserVerified
	}
	name := sha256.Sum256([]byte(must(url.Parse(d.Origin)).Hostname()))
	return append(name[:], byte(flags), 0, 0, 0, 0)
}

func (d *Device) answer(response string) string {
	return fmt.Sprintf(`{"type":"public-key","id":%[1]q,"rawId":%[1]q,"response":{%[2]s}}`, encode(d.id()), response)
}

func encode(data []byte) string { return base64.RawURLEncoding.EncodeToString(data) }

// must is here so that the demo does not link package testing.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
