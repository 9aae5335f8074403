package passkeytest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Where a Signer is used, unless a test changes that.
const (
	RPID   = "me.calendars.example"
	Origin = "https://" + RPID
)

// The flags of authenticator data.
const (
	Present  = 1 << 0
	Verified = 1 << 2
)

// Signer is a P-256 passkey that signs SchCP's objects under a grant. Its fields
// say what the browser and the authenticator report, so a copy can be made to lie.
type Signer struct {
	Grant              *schcp.VerifiedGrant
	Type, Origin, RPID string
	Flags              byte
	CrossOrigin        bool
	// Prompts counts the assertions that it has made.
	Prompts int

	key *ecdsa.PrivateKey
}

// NewSigner makes a passkey, which the root grants from now until a time.
func NewSigner(root *schcp.PrivateKey, serial int64, now, until time.Time) *Signer {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	public := must(schcp.ParseDeviceKey(must(x509.MarshalPKIXPublicKey(key.Public()))))
	grant := must(schcp.SignGrant(root, schcp.GrantClaims{
		Serial: serial, IssuedAt: schcp.SecondsAt(now), Expires: schcp.SecondsAt(until), DeviceJWK: public.JWK(), RPID: RPID, Origin: Origin,
	}))
	return &Signer{Grant: must(schcp.VerifyGrant(grant)), Type: "webauthn.get", Origin: Origin, RPID: RPID, Flags: Present | Verified, key: key}
}

// Assert answers a challenge as a browser does. Half of its signatures have a high s.
func (s *Signer) Assert(challenge []byte) schcp.Assertion {
	s.Prompts++
	client := fmt.Appendf(nil, `{"type":%q,"challenge":%q,"origin":%q,"crossOrigin":%t}`, s.Type, encode(challenge), s.Origin, s.CrossOrigin)
	rpIDHash, clientHash := sha256.Sum256([]byte(s.RPID)), sha256.Sum256(client)
	data := append(rpIDHash[:], s.Flags, 0, 0, 0, 0)
	digest := sha256.Sum256(slices.Concat(data, clientHash[:]))
	return schcp.Assertion{Signature: must(ecdsa.SignASN1(rand.Reader, s.key, digest[:])), AuthenticatorData: data, ClientDataJSON: client}
}

// Sign signs the objects at one prompt. It panics on what a passkey may not sign.
func (s *Signer) Sign(objects ...schcp.Prepared) []string {
	prompt := must(s.Grant.Prepare(objects...))
	return must(prompt.Attach(s.Assert(prompt.Challenge())))
}
