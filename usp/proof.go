package usp

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

// ProofWindow is how far a proof's time may be from the verifier's, either way.
const ProofWindow = time.Minute

const maxProof = 4096

// Target is the call that a proof is for. Make one with RESTTarget or ToolTarget.
type Target struct {
	typ, method, address, arguments string
}

// RESTTarget is an HTTP request. The address has no query.
func RESTTarget(verb, address string) Target {
	return Target{typ: "dpop+jwt", method: verb, address: address}
}

// ToolTarget is an MCP tool call to the business whose profile is at audience.
func ToolTarget(tool, audience string, arguments jsontext.Value) (Target, error) {
	canonical, err := CanonicalArguments(arguments)
	return Target{typ: "usp-pop+jwt", method: tool, address: audience, arguments: sig.Hash(string(canonical))}, err
}

func (t Target) overMCP() bool { return t.arguments != "" }

// CanonicalArguments returns what a proof signs of a tool call: the RFC 8785
// form of its arguments, without the member that carries the proof.
func CanonicalArguments(arguments jsontext.Value) (jsontext.Value, error) {
	signed, err := without(arguments, "_meta", "usp", "authorization")
	if err != nil {
		return nil, err
	}
	err = signed.Canonicalize()
	return signed, err
}

// without returns a copy of a value that lacks the member at path.
func without(value jsontext.Value, path ...string) (jsontext.Value, error) {
	if value.Kind() != '{' {
		return value.Clone(), nil
	}
	var members map[string]jsontext.Value
	err := json.Unmarshal(value, &members)
	if inner, ok := members[path[0]]; err == nil && ok && len(path) > 1 {
		members[path[0]], err = without(inner, path[1:]...)
	} else {
		delete(members, path[0])
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(members)
}

// claims is closed: a member that is not here makes a proof invalid.
type claims struct {
	Verb       string  `json:"htm,omitempty"`
	Address    string  `json:"htu,omitempty"`
	Tool       string  `json:"usp_m,omitempty"`
	Audience   string  `json:"aud,omitempty"`
	Arguments  string  `json:"usp_p,omitempty"`
	IssuedAt   float64 `json:"iat"`
	Expires    float64 `json:"exp,omitzero"`
	ID         string  `json:"jti"`
	Credential string  `json:"ath,omitempty"`
	Nonce      string  `json:"nonce,omitempty"`
}

// Prove makes a proof of possession of key, good for one call. The credential
// and the nonce are empty unless the call presents one or was asked for one.
func Prove(key *sig.PrivateKey, target Target, credential, nonce string, now time.Time) (string, error) {
	c := claims{IssuedAt: float64(now.Unix()), ID: rand.Text(), Nonce: nonce}
	if target.overMCP() {
		c.Tool, c.Audience, c.Arguments = target.method, target.address, target.arguments
	} else {
		c.Verb, c.Address = target.method, target.address
	}
	if credential != "" {
		c.Credential = sig.Hash(credential)
	}
	payload, err := json.Marshal(c)
	if err != nil {
		return "", err
	}
	jwk, err := json.Marshal(key.Public().JWK())
	if err != nil {
		return "", err
	}
	return sig.SignJWS(key, sig.Header{Typ: target.typ, JWK: jwk}, payload)
}

// Verifier checks the credential and proof of one call.
type Verifier struct {
	Target Target
	// OtherAudience is a second profile URL of the same business, if it has one.
	OtherAudience string
	// Resource is the id that the call addresses; empty if it takes no credential.
	Resource string
	// Credentials reads those that the business issued; nil if it issues none.
	Credentials func(value string) (Grant, bool)
	// Nonces, if any, are those of which a proof must carry one. A challenge
	// offers the first.
	Nonces []string
	Now    time.Time
}

// Possession is what a call has shown.
type Possession struct {
	// Grant is zero if no credential was presented.
	Grant Grant
	// Thumbprint and ProofID are empty if a bearer credential came without a proof.
	Thumbprint, ProofID string
}

// Verify makes the first eleven of the protocol's twelve checks, in its order.
// The twelfth needs memory: refuse with Replayed unless this key's ProofID is
// new, and remember it for twice the ProofWindow. The error is an *Error.
func (v Verifier) Verify(credential, proof string) (Possession, error) {
	var p Possession
	if credential != "" {
		var known bool
		if v.Credentials != nil {
			p.Grant, known = v.Credentials(credential)
		}
		switch {
		case !known || !v.Now.Before(p.Grant.Expires):
			return Possession{}, &Error{Code: AuthenticationRequired, Mechanism: ScopedCredential, Content: "The credential is unknown or has expired."}
		case p.Grant.Thumbprint != "" && proof == "":
			return Possession{}, proofError(PopProofMissing, "This credential is bound to a key, and needs a proof by that key.")
		case p.Grant.Resource != v.Resource:
			return Possession{}, &Error{Code: AuthenticationRequired, Mechanism: ScopedCredential, Content: "The credential was issued for something else."}
		case proof == "":
			return p, nil
		}
	} else if proof == "" {
		return Possession{}, proofError(PopProofMissing, "The call needs a proof.")
	}
	key, c, err := v.open(proof, p.Grant.Thumbprint)
	if err == nil {
		err = v.match(c, credential)
	}
	if err == nil {
		err = v.fresh(c)
	}
	if err != nil {
		return Possession{}, err
	}
	p.Thumbprint, p.ProofID = key.Thumbprint(), c.ID
	return p, nil
}

// Replayed is the error for a proof that has been seen before.
func Replayed() *Error {
	return proofError(PopProofReplayed, "This proof has been used. Make a new one for every call, retries too.")
}

func proofError(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Mechanism: PlatformKeyPop, Content: fmt.Sprintf(format, args...)}
}

// open makes checks four to seven.
func (v Verifier) open(proof, thumbprint string) (key sig.PublicKey, c claims, err error) {
	if len(proof) > maxProof {
		return key, c, proofError(PopProofInvalid, "A proof may have at most %d bytes.", maxProof)
	}
	jws, err := sig.ParseJWS(proof)
	if err != nil {
		return key, c, proofError(PopProofInvalid, "The proof cannot be read: %v.", err)
	}
	if jws.Header.Typ != v.Target.typ {
		return key, c, proofError(PopProofInvalid, "The proof's typ must be %s.", v.Target.typ)
	}
	if err := json.Unmarshal(jws.Payload, &c, json.RejectUnknownMembers(true)); err != nil || c.ID == "" || c.IssuedAt == 0 {
		return key, c, proofError(PopProofInvalid, "The proof's claims must include jti and iat, and none that USP does not define.")
	}
	if jws.Header.Alg != sig.EdDSA && jws.Header.Alg != sig.ES256 {
		return key, c, proofError(PopProofInvalid, "The proof's alg must be EdDSA or ES256.")
	}
	if key, err = sig.ParseJWK(jws.Header.JWK); err != nil {
		return key, c, proofError(PopProofInvalid, "The proof's jwk cannot be used: %v.", err)
	}
	if thumbprint != "" && key.Thumbprint() != thumbprint {
		return key, c, proofError(PopKeyMismatch, "The credential was issued to another key.")
	}
	if err := jws.Verify(key); err != nil {
		return key, c, proofError(PopProofInvalid, "The proof is not signed by its own key: %v.", err)
	}
	return key, c, nil
}

// match makes checks eight to ten.
func (v Verifier) match(c claims, credential string) error {
	t := v.Target
	switch {
	case !t.overMCP() && (c.Verb != t.method || !sameAddress(c.Address, t.address)):
		return proofError(PopProofInvalid, "The proof's htm and htu must be %s and %s.", t.method, t.address)
	case t.overMCP() && !sameAddress(c.Audience, t.address) && !sameAddress(c.Audience, v.OtherAudience):
		return proofError(PopProofInvalid, "The proof's aud must be %s.", t.address)
	case t.overMCP() && c.Tool != t.method:
		return proofError(PopProofInvalid, "The proof's usp_m must be %s.", t.method)
	case t.overMCP() && c.Arguments != t.arguments:
		return proofError(PopProofInvalid, "The proof's usp_p is not the digest of these arguments.")
	case credential == "" && c.Credential != "", credential != "" && c.Credential != sig.Hash(credential):
		return proofError(PopProofInvalid, "The proof's ath must be the hash of the credential presented, and absent without one.")
	}
	return nil
}

// fresh makes check eleven.
func (v Verifier) fresh(c claims) error {
	now, window := float64(v.Now.Unix()), ProofWindow.Seconds()
	if c.IssuedAt < now-window || c.IssuedAt > now+window || c.Expires != 0 && c.Expires <= now {
		return proofError(SignatureExpired, "The proof's iat must be within %.0f seconds of %.0f.", window, now)
	}
	if len(v.Nonces) > 0 && !slices.Contains(v.Nonces, c.Nonce) {
		challenge := proofError(ProofNonceRequired, "Make a new proof that carries the nonce given here.")
		challenge.Nonce = v.Nonces[0]
		return challenge
	}
	return nil
}

// sameAddress compares URLs as RFC 9449 does: normalised, and without query or fragment.
func sameAddress(claimed, actual string) bool {
	if claimed == actual || actual == "" {
		return actual != ""
	}
	normal := func(address string) string {
		u, err := url.Parse(address)
		if err != nil {
			return address
		}
		defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
		return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort) + u.Path
	}
	return normal(claimed) == normal(actual)
}
