package usp

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

// SignatureWindow is how far a signature's created time may be from the verifier's.
const SignatureWindow = 5 * time.Minute

// mustCover lists what a signature on this message has to cover.
func mustCover(m sig.Message, body []byte) []string {
	components := []string{"@method", "@authority", "@path"}
	if m.Query != "" {
		components = append(components, "@query")
	}
	for _, name := range []string{HeaderAgent, HeaderUCPAgent, HeaderIdempotencyKey, "Content-Digest", "Content-Type"} {
		if m.Header.Get(name) != "" || name == "Content-Digest" && len(body) > 0 {
			components = append(components, strings.ToLower(name))
		}
	}
	return components
}

// SignRequest signs a platform's request or a business's webhook, once its other
// headers are set. The key is named by its thumbprint.
func SignRequest(key *sig.PrivateKey, r *http.Request, body []byte, now time.Time) error {
	if len(body) > 0 {
		r.Header.Set("Content-Digest", sig.ContentDigest(body))
	}
	m := sig.RequestMessage(r)
	return sig.SignHTTP(key, m, "sig1", sig.Params{Components: mustCover(m, body), Created: now, KeyID: key.Public().Thumbprint()})
}

// Signed is what a request's signature has shown.
type Signed struct {
	// Thumbprint names the key that signed.
	Thumbprint string
	// Fingerprint is the same for every replay of the request.
	Fingerprint string
	// Created is zero if the signer left it out. A webhook must have it.
	Created time.Time
}

func signatureError(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Mechanism: HTTPMessageSignature, Content: fmt.Sprintf(format, args...)}
}

// VerifyRequest checks the first signature on a request that covers all it
// should. Lookup finds the signer's JWK by its id, as Profile.Key does; its
// errors are returned as they are, and all others are an *Error.
func VerifyRequest(m sig.Message, body []byte, now time.Time, lookup func(kid string) ([]byte, error)) (Signed, error) {
	s, err := pickSignature(m, body)
	if err != nil {
		return Signed{}, err
	}
	if digests := m.Header.Values("Content-Digest"); len(digests) > 0 {
		if err := sig.CheckContentDigest(digests, body); err != nil {
			return Signed{}, signatureError(DigestMismatch, "The body cannot be trusted: %v.", err)
		}
	}
	jwk, err := lookup(s.KeyID)
	if err != nil {
		return Signed{}, err
	}
	if jwk == nil {
		return Signed{}, signatureError(KeyNotFound, "The profile publishes no key with the signature's keyid.")
	}
	key, err := sig.ParseJWK(jwk)
	if err != nil || s.Alg != "" && s.Alg != "ed25519" && s.Alg != "ecdsa-p256-sha256" {
		return Signed{}, signatureError(AlgorithmUnsupported, "Sign with a P-256 or Ed25519 key, and publish only its public half.")
	}
	if err := s.Verify(key, m); err != nil {
		return Signed{}, signatureError(SignatureInvalid, "The request is not signed by that key: %v.", err)
	}
	if !s.Created.IsZero() && now.Sub(s.Created).Abs() > SignatureWindow || !s.Expires.IsZero() && now.After(s.Expires) {
		return Signed{}, signatureError(SignatureExpired, "The signature has expired, or was not created within %v of now.", SignatureWindow)
	}
	return Signed{Thumbprint: key.Thumbprint(), Fingerprint: s.Fingerprint(), Created: s.Created}, nil
}

func pickSignature(m sig.Message, body []byte) (sig.HTTPSignature, error) {
	signatures, err := sig.ParseHTTPSignatures(m.Header)
	if errors.Is(err, sig.ErrUnsigned) {
		return sig.HTTPSignature{}, signatureError(SignatureMissing, "A signed request has both Signature and Signature-Input.")
	}
	if err != nil {
		return sig.HTTPSignature{}, signatureError(SignatureInvalid, "The signature cannot be read: %v.", err)
	}
	required := mustCover(m, body)
	for _, s := range signatures {
		if s.KeyID != "" && !slices.ContainsFunc(required, func(name string) bool { return !s.Covers(name) }) {
			return s, nil
		}
	}
	return sig.HTTPSignature{}, signatureError(SignatureInvalid, "The signature must have a keyid and cover %s.", strings.Join(required, ", "))
}

// VerifyWebhook checks a call that the profile's business signed, and that it is recent.
func (p *Profile) VerifyWebhook(m sig.Message, body []byte, now time.Time) error {
	signed, err := VerifyRequest(m, body, now, func(kid string) ([]byte, error) { return p.Key(kid), nil })
	if err == nil && signed.Created.IsZero() {
		return signatureError(SignatureExpired, "A webhook's signature must say when it was created.")
	}
	return err
}
