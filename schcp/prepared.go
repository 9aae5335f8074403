package schcp

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

// Prepared is an object that lacks only a person's signature: the exact bytes
// that their key is to sign. The key may be elsewhere. Have it sign these bytes
// with Ed25519, and pass what comes back to [Prepared.Attach].
type Prepared string

// PrepareMandate is the first half of [SignMandate].
func PrepareMandate(person PublicKey, claims MandateClaims) (Prepared, error) {
	claims.issuedBy(Principal(person), person)
	return prepare(person, TypeMandate, &claims)
}

// PrepareMeeting is the first half of [SignMeeting].
func PrepareMeeting(organizer PublicKey, claims MeetingClaims) (Prepared, error) {
	claims.Issuer, claims.IssuerJWK = Principal(organizer), organizer.JWK()
	claims.Statement = meetingStatement(claims)
	return prepare(organizer, TypeMeeting, &claims)
}

// PrepareRule is the first half of [SignRule].
func PrepareRule(person PublicKey, claims RuleClaims) (Prepared, error) {
	claims.Issuer, claims.IssuerJWK = Principal(person), person.JWK()
	claims.ID = cmp.Or(claims.ID, rand.Text())
	return prepare(person, TypeRule, &claims)
}

// PrepareAcceptance is the first half of [SignAcceptance].
func PrepareAcceptance(person PublicKey, contractHash string, now time.Time) (Prepared, error) {
	return prepare(person, TypeAcceptance, &AcceptanceClaims{
		Issuer: Principal(person), IssuedAt: SecondsAt(now), IssuerJWK: person.JWK(), ContractHash: contractHash, By: ByPerson,
	})
}

// prepare refuses what no verifier would take.
func prepare(issuer PublicKey, typ string, claims any) (Prepared, error) {
	if issuer.Algorithm() != sig.EdDSA {
		return "", errNotEd25519
	}
	payload, err := Encode(claims)
	if err != nil {
		return "", err
	}
	message, err := sig.PrepareJWS(issuer, sig.Header{Typ: typ}, payload)
	return Prepared(message), err
}

// Attach returns the signed object. It fails unless the signature is the
// person's, over these very bytes.
func (p Prepared) Attach(person PublicKey, signature []byte) (string, error) {
	if err := person.Verify([]byte(p), signature); err != nil {
		return "", fmt.Errorf("attach a signature: %w", err)
	}
	return sig.AttachJWS([]byte(p), signature), nil
}

// signedBy completes what a Prepare function returned, with a key that is at hand.
func signedBy(key *PrivateKey) func(Prepared, error) (string, error) {
	return func(p Prepared, err error) (string, error) {
		if err != nil {
			return "", err
		}
		return sig.AttachJWS([]byte(p), key.Sign([]byte(p))), nil
	}
}
