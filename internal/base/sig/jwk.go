package sig

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// JWK is a public key as JSON. It has no room for a private member.
type JWK struct {
	Kty string `json:"kty"`
	Crv string `json:"crv"`
	X   string `json:"x"`
	Y   string `json:"y,omitzero"`
	Kid string `json:"kid,omitzero"`
	Alg string `json:"alg,omitzero"`
	Use string `json:"use,omitzero"`
}

// ParseJWK reads a public key. It refuses duplicate names and private members,
// and ignores other members that it does not know, as RFC 7517 asks.
func ParseJWK(data []byte) (PublicKey, error) {
	var key struct {
		JWK
		D jsontext.Value `json:"d"`
	}
	if err := json.Unmarshal(data, &key); err != nil {
		return PublicKey{}, fmt.Errorf("the key is not a JWK: %w", err)
	}
	if key.D != nil {
		return PublicKey{}, errors.New(`the key has the private member "d"; send only the public key`)
	}
	return key.PublicKey()
}

// PublicKey checks the JWK and returns the key in it.
func (j JWK) PublicKey() (PublicKey, error) {
	x, errX := DecodeBase64(j.X)
	y, errY := DecodeBase64(j.Y)
	if errX != nil || errY != nil {
		return PublicKey{}, errors.New("the key's coordinates are not unpadded base64url")
	}
	switch {
	case j.Kty == "OKP" && j.Crv == "Ed25519":
		if len(x) != ed25519.PublicKeySize || len(y) != 0 {
			return PublicKey{}, errors.New("an Ed25519 key has an x of 32 bytes and no y")
		}
		return ed25519Public(x), nil
	case j.Kty == "EC" && j.Crv == "P-256":
		key, err := ecdsa.ParseUncompressedPublicKey(elliptic.P256(), slices.Concat([]byte{4}, x, y))
		if err != nil || len(x) != p256Size {
			return PublicKey{}, errors.New("the key is not a point on P-256")
		}
		return p256Public(key), nil
	}
	return PublicKey{}, errors.New("the key is neither Ed25519 nor P-256")
}

func ed25519Public(key ed25519.PublicKey) PublicKey {
	jwk := JWK{Kty: "OKP", Crv: "Ed25519", X: EncodeBase64(key)}
	return PublicKey{ed: key, jwk: jwk, thumbprint: Hash(`{"crv":"Ed25519","kty":"OKP","x":"` + jwk.X + `"}`)}
}

func p256Public(key *ecdsa.PublicKey) PublicKey {
	point := must(key.Bytes())[1:]
	jwk := JWK{Kty: "EC", Crv: "P-256", X: EncodeBase64(point[:p256Size]), Y: EncodeBase64(point[p256Size:])}
	return PublicKey{ec: key, jwk: jwk, thumbprint: Hash(`{"crv":"P-256","kty":"EC","x":"` + jwk.X + `","y":"` + jwk.Y + `"}`)}
}

// Hash is the base64url SHA-256 of a text.
func Hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return EncodeBase64(sum[:])
}

var base64url = base64.RawURLEncoding.Strict()

// EncodeBase64 writes unpadded base64url.
func EncodeBase64(data []byte) string { return base64url.EncodeToString(data) }

// DecodeBase64 accepts only what EncodeBase64 writes, so that a value has one spelling.
func DecodeBase64(text string) ([]byte, error) {
	// Even a strict encoding skips line breaks.
	if strings.IndexByte(text, '\n') >= 0 || strings.IndexByte(text, '\r') >= 0 {
		return nil, errors.New("base64url with a line break")
	}
	return base64url.DecodeString(text)
}
