package schcp

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

// signed is the part that every Verified type has.
type signed[C any] struct {
	claims    C
	jws, hash string
}

// Claims returns what was signed. Its slices and pointers are shared: do not change them.
func (s *signed[C]) Claims() C { return s.claims }

// JWS returns the object as it was signed.
func (s *signed[C]) JWS() string { return s.jws }

// Hash returns the hash by which other objects name this one.
func (s *signed[C]) Hash() string { return s.hash }

var errNotEd25519 = errors.New("the key must be Ed25519; P-256 is only for an SD-JWT mandate")

// signAsHost skips Encode's checks: a host's claims come from its checked
// definition, and it signs inside a transaction that others wait for.
func signAsHost(key *PrivateKey, typ string, claims any) (string, error) {
	payload, err := json.Marshal(claims)
	if err != nil {
		return "", fmt.Errorf("writing the claims of a %s: %w", typ, err)
	}
	return sig.SignJWS(key, sig.Header{Typ: typ, Kid: key.Public().Thumbprint()}, payload)
}

func signAsIssuer(key *PrivateKey, typ string, claims any) (string, error) {
	return signedBy(key)(prepare(key.Public(), typ, claims))
}

// open parses a signed object and decodes its claims. It checks no signature.
func open[C any](jws, typ string) (signed[C], sig.JWS, error) {
	s := signed[C]{jws: jws}
	parsed, err := sig.ParseJWS(jws)
	if err != nil {
		return s, parsed, err
	}
	if parsed.Header.Typ != typ {
		return s, parsed, fmt.Errorf("its typ must be %s", typ)
	}
	s.hash = Hash(jws)
	err = Decode(parsed.Payload, &s.claims)
	return s, parsed, err
}

// verifyIssuer checks an object against the key that it carries, and returns that key.
func verifyIssuer(parsed sig.JWS, issuer JWK) (PublicKey, error) {
	if parsed.Header.Alg == sig.WebAuthn {
		return PublicKey{}, errors.New("a passkey cannot sign it")
	}
	key, err := issuer.PublicKey()
	if err != nil {
		return key, fmt.Errorf("issuer_jwk: %w", err)
	}
	if (key.Algorithm() == sig.ES256) != (parsed.Header.Typ == TypeMandateSD) {
		return key, errors.New("issuer_jwk must be Ed25519, or P-256 in an SD-JWT mandate")
	}
	return key, parsed.Verify(key)
}

var errNotThePerson = errors.New("it is not signed by the key of its iss")

// verifyRoot checks that an object is signed by the own key of the person whom it names.
func verifyRoot(parsed sig.JWS, issuer JWK, principal string) error {
	key, err := verifyIssuer(parsed, issuer)
	if err == nil && Principal(key) != principal {
		return errNotThePerson
	}
	return err
}

// byDevice is the part that every Verified type has which a passkey may sign.
type byDevice struct{ grant *VerifiedGrant }

// Grant returns the grant of the passkey that signed, or nil if none did.
func (d byDevice) Grant() *VerifiedGrant { return d.grant }

// verifyPerson checks that an object is signed by the person whom it names, with
// their own key or with a passkey that it granted.
func verifyPerson(parsed sig.JWS, claims personal) (byDevice, error) {
	if parsed.Header.Alg == sig.WebAuthn {
		grant, err := verifyDevice(parsed, claims)
		return byDevice{grant}, err
	}
	principal, root := claims.person()
	return byDevice{}, verifyRoot(parsed, root, principal)
}

// openByPerson is open and then verifyPerson.
func openByPerson[C any, P interface {
	*C
	personal
}](jws, typ string) (signed[C], byDevice, error) {
	opened, parsed, err := open[C](jws, typ)
	if err != nil {
		return opened, byDevice{}, err
	}
	device, err := verifyPerson(parsed, P(&opened.claims))
	return opened, device, err
}

// key returns the one published key that kid names. A key without a kid goes by its thumbprint.
func (h HostKeys) key(kid string) (PublicKey, error) {
	for jwk := range slices.Values(h.Keys) {
		if jwk.Kid != "" && jwk.Kid != kid {
			continue
		}
		key, err := jwk.PublicKey()
		if err == nil && key.Algorithm() == sig.EdDSA && (jwk.Kid != "" || key.Thumbprint() == kid) {
			return key, nil
		}
	}
	return PublicKey{}, fmt.Errorf("its kid names no Ed25519 key that %s publishes", h.ID)
}

func (h HostKeys) verify(parsed sig.JWS, claimedHost string) error {
	if claimedHost != h.ID {
		return fmt.Errorf("host.id is %s, not %s", claimedHost, h.ID)
	}
	key, err := h.key(parsed.Header.Kid)
	if err != nil {
		return err
	}
	return parsed.Verify(key)
}

// invalid words the failure of a signed object's check as one kind of refusal.
func invalid(code Code, reason Reason, what string, cause error) *Refusal {
	refusal := &Refusal{Code: code, Reason: reason}
	detail := printable(cause.Error())
	if inner, ok := errors.AsType[*Refusal](cause); ok {
		if inner.Reason == ReasonPaymentData {
			return inner
		}
		detail, refusal.Details = inner.Detail, inner.Details
	}
	refusal.Detail = what + " is not valid: " + detail
	return refusal
}
