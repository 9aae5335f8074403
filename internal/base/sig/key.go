// Package sig makes and checks signatures: keys and their JWK form, compact
// JWS, passkeys' assertions over JWS, and HTTP message signatures (RFC 9421). No other
// package checks a signature. The algorithm always follows from the key, never from the message.
package sig

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
)

// Algorithm is a JOSE algorithm name. Each kind of key has exactly one.
type Algorithm string

// The algorithms of Ed25519 and P-256 keys.
const (
	EdDSA Algorithm = "EdDSA"
	ES256 Algorithm = "ES256"
)

// ErrBadSignature means that a well-formed signature was not made by the key.
var ErrBadSignature = errors.New("the signature does not verify")

const p256Size = 32

// PublicKey is an Ed25519 or P-256 key. The zero value verifies nothing.
type PublicKey struct {
	ed         ed25519.PublicKey
	ec         *ecdsa.PublicKey
	jwk        JWK
	thumbprint string
}

// PrivateKey signs. It has no JSON or text form, so that it cannot be logged or
// sent by accident; Export is the only way out.
type PrivateKey struct {
	ed     ed25519.PrivateKey
	ec     *ecdsa.PrivateKey
	public PublicKey
}

// NewEd25519 makes a fresh Ed25519 key.
func NewEd25519() *PrivateKey {
	var seed [ed25519.SeedSize]byte
	rand.Read(seed[:])
	return Ed25519FromSeed(seed)
}

// Ed25519FromSeed derives the key that a secret seed stands for.
func Ed25519FromSeed(seed [ed25519.SeedSize]byte) *PrivateKey {
	return ed25519Private(ed25519.NewKeyFromSeed(seed[:]))
}

func ed25519Private(key ed25519.PrivateKey) *PrivateKey {
	return &PrivateKey{ed: key, public: ed25519Public(key.Public().(ed25519.PublicKey))}
}

// NewP256 makes a fresh P-256 key.
func NewP256() *PrivateKey {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	return &PrivateKey{ec: key, public: p256Public(&key.PublicKey)}
}

// ParsePrivateKey reads what Export wrote.
func ParsePrivateKey(pkcs8 []byte) (*PrivateKey, error) {
	parsed, err := x509.ParsePKCS8PrivateKey(pkcs8)
	if err != nil {
		return nil, fmt.Errorf("reading a private key: %w", err)
	}
	switch key := parsed.(type) {
	case ed25519.PrivateKey:
		return ed25519Private(key), nil
	case *ecdsa.PrivateKey:
		if key.Curve == elliptic.P256() {
			return &PrivateKey{ec: key, public: p256Public(&key.PublicKey)}, nil
		}
	}
	return nil, errors.New("the private key is neither Ed25519 nor P-256")
}

// Export returns the secret as unencrypted PKCS #8.
func (k *PrivateKey) Export() []byte {
	if k.ec != nil {
		return must(x509.MarshalPKCS8PrivateKey(k.ec))
	}
	return must(x509.MarshalPKCS8PrivateKey(k.ed))
}

// Public returns the key that checks this one's signatures.
func (k *PrivateKey) Public() PublicKey { return k.public }

// String names the key without its secret.
func (k *PrivateKey) String() string { return "private key " + k.public.thumbprint }

// Sign signs a message. A P-256 signature is r then s, as JWS and RFC 9421 want it.
func (k *PrivateKey) Sign(message []byte) []byte {
	if k.ec == nil {
		return ed25519.Sign(k.ed, message)
	}
	digest := sha256.Sum256(message)
	r, s, err := ecdsa.Sign(rand.Reader, k.ec, digest[:])
	signature := must(make([]byte, 2*p256Size), err)
	r.FillBytes(signature[:p256Size])
	s.FillBytes(signature[p256Size:])
	return signature
}

// Verify returns ErrBadSignature unless this key signed the message.
func (k PublicKey) Verify(message, signature []byte) error {
	valid := false
	switch {
	case k.ed != nil:
		valid = ed25519.Verify(k.ed, message, signature)
	case k.ec != nil && len(signature) == 2*p256Size:
		digest := sha256.Sum256(message)
		r, s := new(big.Int).SetBytes(signature[:p256Size]), new(big.Int).SetBytes(signature[p256Size:])
		valid = ecdsa.Verify(k.ec, digest[:], r, s)
	}
	if !valid {
		return ErrBadSignature
	}
	return nil
}

// Algorithm is the one algorithm that the key is used with.
func (k PublicKey) Algorithm() Algorithm {
	if k.ec != nil {
		return ES256
	}
	return EdDSA
}

// JWK returns the key's required members.
func (k PublicKey) JWK() JWK { return k.jwk }

// NamedJWK returns the key as it is published, with its thumbprint as kid.
func (k PublicKey) NamedJWK() JWK {
	jwk := k.jwk
	jwk.Kid = k.thumbprint
	return jwk
}

// Thumbprint is the key's RFC 7638 SHA-256 thumbprint, in base64url.
func (k PublicKey) Thumbprint() string { return k.thumbprint }

// ThumbprintURIPrefix starts every RFC 9278 thumbprint URI.
const ThumbprintURIPrefix = "urn:ietf:params:oauth:jwk-thumbprint:sha-256:"

// ThumbprintURI is the key's RFC 9278 name.
func (k PublicKey) ThumbprintURI() string { return ThumbprintURIPrefix + k.thumbprint }

// must is for calls that fail only on a key which this package cannot have made.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
