package schcp

import (
	"cmp"
	"crypto/rand"
	"errors"
	"time"
)

// RevocationRequest has exactly one member. With a mandate link or a rule, the
// request is signed with the principal's own key. It never needs a mandate.
type RevocationRequest struct {
	Mandate string `json:"mandate,omitzero" is:"jws"`
	Rule    string `json:"rule,omitzero" is:"jws"`
	// Revocation is the person's signed word, which any key may bring. It needs CapabilityDevices.
	Revocation string `json:"revocation,omitzero" is:"jws"`
}

func (r *RevocationRequest) check() error {
	given := 0
	for _, member := range []string{r.Mandate, r.Rule, r.Revocation} {
		if member != "" {
			given++
		}
	}
	if given != 1 {
		return errors.New("must have exactly one of mandate, rule and revocation")
	}
	return nil
}

// Revocation says that a host has carried out the withdrawal of the mandate or rule
// with this jti, or the signed revocation with it.
type Revocation struct {
	ID      string `json:"jti" is:"id"`
	Revoked bool   `json:"revoked"`
}

// RevocationClaims end mandates and rules, or else grants.
type RevocationClaims struct {
	Issuer    string  `json:"iss" is:"principal"`
	ID        string  `json:"jti" is:"id"`
	IssuedAt  Seconds `json:"iat"`
	IssuerJWK JWK     `json:"issuer_jwk"`
	// Mandates are single links. They and the rules are whole, so that a host learns when they expire.
	Mandates []string `json:"mandates,omitempty" is:"jws,nonempty,items=20"`
	Rules    []string `json:"rules,omitempty" is:"jws,nonempty,items=20"`
	// LowestSerial ends every grant whose serial is below it. Only the root key may sign it.
	LowestSerial int64 `json:"serial,omitzero" is:"min=1"`
}

func (r *RevocationClaims) check() error {
	if (len(r.Mandates)+len(r.Rules) > 0) == (r.LowestSerial != 0) {
		return errors.New("must have mandates or rules, or else a serial")
	}
	return nil
}

// SignRevocation signs a revocation with the person's root key. It fills in iss
// and issuer_jwk, and jti if that is empty.
func SignRevocation(person *PrivateKey, claims RevocationClaims) (string, error) {
	return signedBy(person)(PrepareRevocation(person.Public(), claims))
}

// PrepareRevocation is the first half of [SignRevocation].
func PrepareRevocation(person PublicKey, claims RevocationClaims) (Prepared, error) {
	claims.Issuer, claims.IssuerJWK = Principal(person), person.JWK()
	claims.ID = cmp.Or(claims.ID, rand.Text())
	return prepare(person, TypeRevocation, &claims)
}

// Revoked is a mandate link or a rule, as a host remembers its withdrawal.
type Revoked struct {
	Issuer, ID string
	// Key is a link's Key, or a rule's hash.
	Key     string
	Rule    bool
	Expires time.Time
}

// VerifyRevoked checks mandate links and rules that a person withdraws. All must be that person's.
func VerifyRevoked(principal string, mandates, rules []string) ([]Revoked, error) {
	var all []Revoked
	for _, jws := range mandates {
		link, err := VerifyLink(jws)
		if err != nil {
			return nil, err
		}
		all = append(all, Revoked{Issuer: link.Claims.Issuer, ID: link.Claims.ID, Key: link.Key, Expires: link.Claims.Expires.Time()})
	}
	for _, jws := range rules {
		rule, err := VerifyRule(jws)
		if err != nil {
			return nil, err
		}
		all = append(all, Revoked{Issuer: rule.claims.Issuer, ID: rule.claims.ID, Key: rule.hash, Rule: true, Expires: rule.claims.Expires.Time()})
	}
	for _, one := range all {
		if one.Issuer != principal {
			return nil, Refuse(CodeUnauthenticated, ReasonBadSignature, "only the person's own key can withdraw what they signed")
		}
	}
	return all, nil
}

// VerifiedRevocation is a revocation that its person signed, of what is theirs.
type VerifiedRevocation struct {
	signed[RevocationClaims]
	byDevice
	revoked []Revoked
}

// VerifyRevocation checks a revocation and all that it carries. Current checks its time.
func VerifyRevocation(jws string) (*VerifiedRevocation, error) {
	opened, device, err := openByPerson[RevocationClaims](jws, TypeRevocation)
	if err != nil {
		return nil, invalid(CodeUnauthenticated, ReasonBadSignature, "the revocation", err)
	}
	revoked, err := VerifyRevoked(opened.claims.Issuer, opened.claims.Mandates, opened.claims.Rules)
	if err != nil {
		return nil, err
	}
	return &VerifiedRevocation{opened, device, revoked}, nil
}

// Revoked returns the mandate links and rules that it ends.
func (r *VerifiedRevocation) Revoked() []Revoked { return r.revoked }

// Current refuses a revocation by a passkey whose grant is not in force.
func (r *VerifiedRevocation) Current(now time.Time) error {
	if r.grant != nil && !r.grant.InForce(now) {
		return Refuse(CodeUnauthenticated, ReasonBadSignature, "the revocation is signed by a passkey whose grant is not in force")
	}
	return nil
}
