package sig

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"crypto/x509"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/go-json-experiment/json"
)

// WebAuthn is the alg of a JWS whose third part is a passkey's assertion. One
// assertion signs a list of hashes, and so several JWS at once. The third part is
//
//	r, s (64 bytes) | count (1) | list (32 each) | length (2) | authenticator data | clientDataJSON
const WebAuthn Algorithm = "WebAuthn"

// MaxAsserted is the most JWS that one assertion signs.
const MaxAsserted = 12

const (
	// maxAssertionSize bounds the decoded third part. Browsers make it well under 1 KiB.
	maxAssertionSize = 4 << 10
	// challengePrefix keeps an assertion that was made for anything else from signing.
	challengePrefix = "schcp-device."

	// Authenticator data starts with the hash of the rpId, a byte of flags and a counter.
	flagsOffset          = sha256.Size
	minAuthenticatorData = flagsOffset + 1 + 4
	userPresent          = 1 << 0
	userVerified         = 1 << 2
)

var (
	p256Order     = elliptic.P256().Params().N
	p256HalfOrder = new(big.Int).Rsh(p256Order, 1)
)

// Assertion is the response of navigator.credentials.get, as a browser gives it.
type Assertion struct {
	// Signature is ASN.1 DER.
	Signature         []byte
	AuthenticatorData []byte
	ClientDataJSON    []byte
}

// Passkey is a P-256 credential, with the one site where it may be used.
type Passkey struct {
	Key          PublicKey
	RPID, Origin string
}

// ParsePasskey reads a SubjectPublicKeyInfo, which is what a new credential's getPublicKey returns.
func ParsePasskey(spki []byte) (PublicKey, error) {
	parsed, err := x509.ParsePKIXPublicKey(spki)
	if err != nil {
		return PublicKey{}, fmt.Errorf("reading a passkey's public key: %w", err)
	}
	key, ok := parsed.(*ecdsa.PublicKey)
	if !ok || key.Curve != elliptic.P256() {
		return PublicKey{}, errors.New("a passkey that signs must be P-256 (ES256)")
	}
	return p256Public(key), nil
}

// PrepareAssertedJWS returns the first two parts of a JWS that a passkey is to sign under a grant.
func PrepareAssertedJWS(typ, grant string, payload []byte) string {
	header := Header{Alg: WebAuthn, Typ: typ, Device: must(json.Marshal(grant))}
	return EncodeBase64(must(json.Marshal(&header))) + "." + EncodeBase64(payload)
}

// Challenge is what a passkey is asked to sign for these prepared JWS.
func Challenge(prepared []string) []byte { return challengeOf(listOf(prepared)) }

func listOf(prepared []string) (list []byte) {
	for _, message := range prepared {
		sum := sha256.Sum256([]byte(message))
		list = append(list, sum[:]...)
	}
	return list
}

func challengeOf(list []byte) []byte {
	sum := sha256.Sum256(slices.Concat([]byte(challengePrefix), list))
	return sum[:]
}

// AttachAssertion completes each prepared JWS, and lowers a high s. It verifies nothing.
func AttachAssertion(prepared []string, a Assertion) ([]string, error) {
	if len(prepared) == 0 || len(prepared) > MaxAsserted {
		return nil, errAssertedCount
	}
	signature, err := lowSignature(a.Signature)
	if err != nil {
		return nil, err
	}
	length := binary.BigEndian.AppendUint16(nil, uint16(len(a.AuthenticatorData)))
	third := slices.Concat(signature, []byte{byte(len(prepared))}, listOf(prepared), length, a.AuthenticatorData, a.ClientDataJSON)
	if len(third) > maxAssertionSize {
		return nil, errAssertionSize
	}
	signed := make([]string, len(prepared))
	for i, message := range prepared {
		signed[i] = AttachJWS([]byte(message), third)
	}
	return signed, nil
}

// lowSignature turns DER into r and s. Both s and its negative verify, and only the lower one counts.
func lowSignature(der []byte) ([]byte, error) {
	var parsed struct{ R, S *big.Int }
	rest, err := asn1.Unmarshal(der, &parsed)
	inRange := func(n *big.Int) bool { return n.Sign() > 0 && n.Cmp(p256Order) < 0 }
	if err != nil || len(rest) > 0 || !inRange(parsed.R) || !inRange(parsed.S) {
		return nil, errors.New("the assertion's signature is not a P-256 signature in DER")
	}
	if parsed.S.Cmp(p256HalfOrder) > 0 {
		parsed.S.Sub(p256Order, parsed.S)
	}
	signature := make([]byte, 2*p256Size)
	parsed.R.FillBytes(signature[:p256Size])
	parsed.S.FillBytes(signature[p256Size:])
	return signature, nil
}

var (
	errAssertedCount = fmt.Errorf("an assertion signs 1 to %d objects", MaxAsserted)
	errAssertionSize = fmt.Errorf("the assertion is larger than %d KiB", maxAssertionSize>>10)
	errAssertionCut  = errors.New("the assertion is cut short")
)

// asserted is a third part, taken apart.
type asserted struct{ signature, list, authenticatorData, clientData []byte }

func parseAsserted(third []byte) (asserted, error) {
	const listOffset = 2*p256Size + 1
	if len(third) > maxAssertionSize {
		return asserted{}, errAssertionSize
	}
	if len(third) < listOffset {
		return asserted{}, errAssertionCut
	}
	count := int(third[listOffset-1])
	if count == 0 || count > MaxAsserted {
		return asserted{}, errAssertedCount
	}
	listEnd := listOffset + count*sha256.Size
	if len(third) < listEnd+2 {
		return asserted{}, errAssertionCut
	}
	length, rest := int(binary.BigEndian.Uint16(third[listEnd:])), third[listEnd+2:]
	if length < minAuthenticatorData || length > len(rest) {
		return asserted{}, errAssertionCut
	}
	return asserted{third[:listOffset-1], third[listOffset:listEnd], rest[:length], rest[length:]}, nil
}

// Grant returns the header's device member, which names the passkey that signed.
func (j JWS) Grant() (string, error) {
	var grant string
	if json.Unmarshal(j.Header.Device, &grant) != nil || grant == "" {
		return "", errors.New("its header has no grant in device")
	}
	return grant, nil
}

// VerifyAsserted checks that the passkey signed the JWS, at its own site and with
// its user verified. It ignores the counter, since a verifier keeps no state.
func (j JWS) VerifyAsserted(passkey Passkey) error {
	if j.Header.Alg != WebAuthn || passkey.Key.Algorithm() != ES256 {
		return fmt.Errorf("%w: only a P-256 passkey signs with the alg %s", ErrBadSignature, WebAuthn)
	}
	a, err := parseAsserted(j.signature)
	if err != nil {
		return err
	}
	own := sha256.Sum256([]byte(j.Signed))
	if !slices.ContainsFunc(slices.Collect(slices.Chunk(a.list, sha256.Size)), func(hash []byte) bool { return bytes.Equal(hash, own[:]) }) {
		return errors.New("it is not in the list that its assertion signed")
	}
	if err := a.checkClientData(passkey.Origin); err != nil {
		return err
	}
	if err := a.checkAuthenticatorData(passkey.RPID); err != nil {
		return err
	}
	if new(big.Int).SetBytes(a.signature[p256Size:]).Cmp(p256HalfOrder) > 0 {
		return errors.New("the assertion's signature has a high s")
	}
	clientHash := sha256.Sum256(a.clientData)
	return passkey.Key.Verify(slices.Concat(a.authenticatorData, clientHash[:]), a.signature)
}

// checkClientData ignores members that it does not know, since browsers add some.
func (a asserted) checkClientData(origin string) error {
	var client struct {
		Type        string `json:"type"`
		Challenge   string `json:"challenge"`
		Origin      string `json:"origin"`
		CrossOrigin bool   `json:"crossOrigin"`
	}
	// WebAuthn has a verifier strip a byte order mark.
	err := json.Unmarshal(bytes.TrimPrefix(a.clientData, []byte("\ufeff")), &client)
	switch {
	case err != nil:
		return fmt.Errorf("the assertion's clientDataJSON is malformed: %w", err)
	case client.Type != "webauthn.get":
		return errors.New("the assertion's type is not webauthn.get")
	case client.Challenge != EncodeBase64(challengeOf(a.list)):
		return errors.New("the assertion's challenge is not that of its list")
	case client.Origin != origin:
		return errors.New("the assertion was made at another origin than the grant's")
	case client.CrossOrigin:
		return errors.New("the assertion was made in a frame of another origin")
	}
	return nil
}

func (a asserted) checkAuthenticatorData(rpID string) error {
	rpIDHash, flags := sha256.Sum256([]byte(rpID)), a.authenticatorData[flagsOffset]
	switch {
	case !bytes.HasPrefix(a.authenticatorData, rpIDHash[:]):
		return errors.New("the assertion is for another rp_id than the grant's")
	case flags&userPresent == 0:
		return errors.New("the assertion was made without the user present")
	case flags&userVerified == 0:
		return errors.New("the assertion was made without user verification")
	}
	return nil
}
