// Package schcp is SchCP 0.4 as data: its messages, their JSON Schema, the
// signing and checking of signed objects, and the consent text that a person
// reads. It does no I/O and never reads the clock.
//
// Read every message with [Decode]. A value whose type starts with Verified
// comes only from its verifier, so holding one proves that the check was made.
//
// The struct tags are the schema. A member is required unless its json tag says
// omitzero or omitempty, and the "is" tag names its format and bounds.
package schcp

import (
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

// Version is the protocol version, as SchCP-Version and documents carry it.
const Version = "0.4"

// Where a host's and an operator's documents are served.
const (
	DiscoveryPath = "/.well-known/schcp"
	OperatorPath  = "/.well-known/schcp-operator"
)

// The protocol's HTTP headers.
const (
	HeaderVersion        = "SchCP-Version"
	HeaderAgentKey       = "SchCP-Agent-Key"
	HeaderMandate        = "SchCP-Mandate"
	HeaderIdempotencyKey = "Idempotency-Key"
	// HeaderHost carries the id of the host that signed a webhook or a claim.
	HeaderHost = "SchCP-Host"
	// HeaderCapabilities lists what an agent understands, of the extensions that change what a host answers.
	HeaderCapabilities = "SchCP-Capabilities"
)

// The typ of each signed object.
const (
	TypeMandate    = "schcp-mandate+jwt"
	TypeMandateSD  = "schcp-mandate+sd-jwt"
	TypeOffer      = "schcp-offer+jwt"
	TypeReceipt    = "schcp-receipt+jwt"
	TypeMeeting    = "schcp-meeting+jwt"
	TypeAcceptance = "schcp-acceptance+jwt"
	TypeRule       = "schcp-rule+jwt"
	// TypeGrant and TypeRevocation are of the extension CapabilityDevices.
	TypeGrant      = "schcp-device+jwt"
	TypeRevocation = "schcp-revocation+jwt"
)

type (
	// PrivateKey is a person's, an agent's or a host's signing key.
	PrivateKey = sig.PrivateKey
	// PublicKey checks the signatures of a PrivateKey.
	PublicKey = sig.PublicKey
	// JWK is a public key as JSON.
	JWK = sig.JWK
)

// NewKey makes an Ed25519 key, the kind that signs everything but an SD-JWT mandate.
func NewKey() *PrivateKey { return sig.NewEd25519() }

// NewP256Key makes a key for the SD-JWT profile.
func NewP256Key() *PrivateKey { return sig.NewP256() }

// ParsePrivateKey reads what a key's Export method wrote.
func ParsePrivateKey(pkcs8 []byte) (*PrivateKey, error) { return sig.ParsePrivateKey(pkcs8) }

// Principal names the person who holds a key.
func Principal(key PublicKey) string { return key.ThumbprintURI() }

const hostPrincipalPrefix = "urn:schcp:host:"

// HostPrincipal names a business as a member of a meeting.
func HostPrincipal(hostID string) string { return hostPrincipalPrefix + hostID }

// IsPerson reports whether a text is a person's principal.
func IsPerson(principal string) bool {
	thumbprint, ok := strings.CutPrefix(principal, sig.ThumbprintURIPrefix)
	return ok && isHash(thumbprint)
}

func isHash(text string) bool {
	sum, err := sig.DecodeBase64(text)
	return err == nil && len(sum) == 32
}

// Hash names a signed object: the base64url SHA-256 of its compact JWS.
func Hash(jws string) string { return sig.Hash(jws) }
