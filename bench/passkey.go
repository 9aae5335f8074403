package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"
	"github.com/go-webauthn/webauthn/protocol/webauthncose"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

// passkey is an authenticator in software, whose owner always says yes.
type passkey struct {
	id  []byte
	key *ecdsa.PrivateKey
}

func newPasskey() *passkey {
	return &passkey{[]byte(rand.Text()), must.Get(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
}

// answer returns the credential that a browser would, for the ceremony "create" or "get".
func (k *passkey) answer(ceremony string, page *url.URL, options []byte) string {
	challenge := parse[struct {
		PublicKey struct {
			Challenge string `json:"challenge"`
		} `json:"publicKey"`
	}](options).PublicKey.Challenge
	client := must.Get(json.Marshal(map[string]string{"type": "webauthn." + ceremony, "challenge": challenge, "origin": page.Scheme + "://" + page.Host}))
	response := map[string]string{"clientDataJSON": sig.EncodeBase64(client)}
	if ceremony == "create" {
		response["attestationObject"] = sig.EncodeBase64(k.attestation(page))
	} else {
		data, clientHash := authenticatorData(page, 0), sha256.Sum256(client)
		signed := sha256.Sum256(slices.Concat(data, clientHash[:]))
		response["authenticatorData"], response["signature"] = sig.EncodeBase64(data), sig.EncodeBase64(must.Get(ecdsa.SignASN1(rand.Reader, k.key, signed[:])))
	}
	return string(must.Get(json.Marshal(struct {
		ID       string            `json:"id"`
		RawID    string            `json:"rawId"`
		Type     string            `json:"type"`
		Response map[string]string `json:"response"`
	}{sig.EncodeBase64(k.id), sig.EncodeBase64(k.id), "public-key", response})))
}

// authenticatorData ends with a count of signatures that stays zero, as a synced passkey's does.
func authenticatorData(page *url.URL, flags protocol.AuthenticatorFlags) []byte {
	site := sha256.Sum256([]byte(page.Hostname()))
	return append(site[:], byte(flags|protocol.FlagUserPresent|protocol.FlagUserVerified), 0, 0, 0, 0)
}

func (k *passkey) attestation(page *url.URL) []byte {
	var model [16]byte
	point := must.Get(k.key.PublicKey.Bytes())
	public := must.Get(webauthncbor.Marshal(webauthncose.EC2PublicKeyData{
		PublicKeyData: webauthncose.PublicKeyData{KeyType: int64(webauthncose.EllipticKey), Algorithm: int64(webauthncose.AlgES256)},
		Curve:         int64(webauthncose.P256), XCoord: point[1:33], YCoord: point[33:],
	}))
	return must.Get(webauthncbor.Marshal(struct {
		Format    string   `cbor:"fmt"`
		Statement struct{} `cbor:"attStmt"`
		Data      []byte   `cbor:"authData"`
	}{Format: "none", Data: slices.Concat(authenticatorData(page, protocol.FlagAttestedCredentialData), model[:], []byte{0, byte(len(k.id))}, k.id, public)}))
}
