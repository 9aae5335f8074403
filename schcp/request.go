package schcp

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

// ClockSkew is how far a signer's clock may be from the checker's.
const ClockSkew = 120 * time.Second

const (
	signatureLabel    = "schcp"
	maxNonce          = 128
	maxIdempotencyKey = 255
	maxAgentKey       = 1 << 10
)

// The headers that a signature covers, in order, each only if it is there.
var (
	agentHeaders = []string{"schcp-agent-key", "schcp-mandate", "idempotency-key", "content-digest"}
	hostHeaders  = []string{"schcp-host", "content-digest"}
)

// HostID is the id of the host at a URL.
func HostID(u *url.URL) string { return sig.Authority(u.Scheme, u.Host) }

// SignRequest signs a request that will be sent with body. The mandate is a
// chain as JoinChain writes it; it and the idempotency key may be empty. A retry
// is signed again, with the same idempotency key.
func SignRequest(r *http.Request, body []byte, agent *PrivateKey, mandate, idempotencyKey string, now time.Time) error {
	jwk, err := json.Marshal(agent.Public().JWK())
	if err != nil {
		return err
	}
	r.Header.Set(HeaderAgentKey, sig.EncodeBase64(jwk))
	setOrDelete(r.Header, HeaderMandate, mandate)
	setOrDelete(r.Header, HeaderIdempotencyKey, idempotencyKey)
	return signMessage(r, body, agent, agentHeaders, now)
}

// SignHostRequest signs a host's own call, a webhook or a claim, with its discovery key.
func SignHostRequest(r *http.Request, body []byte, hostID string, key *PrivateKey, now time.Time) error {
	r.Header.Set(HeaderHost, hostID)
	return signMessage(r, body, key, hostHeaders, now)
}

func signMessage(r *http.Request, body []byte, key *PrivateKey, headers []string, now time.Time) error {
	r.Header.Set(HeaderVersion, Version)
	setOrDelete(r.Header, "Content-Digest", digestOf(body))
	params := signatureParams(r.Header, headers, key.Public(), key.Public().Thumbprint(), now, rand.Text())
	return sig.SignHTTP(key, sig.RequestMessage(r), signatureLabel, params)
}

func setOrDelete(header http.Header, name, value string) {
	if value == "" {
		header.Del(name)
	} else {
		header.Set(name, value)
	}
}

func digestOf(body []byte) string {
	if len(body) == 0 {
		return ""
	}
	return sig.ContentDigest(body)
}

func signatureParams(header http.Header, headers []string, key PublicKey, keyID string, created time.Time, nonce string) sig.Params {
	components := append(make([]string, 0, 8), "@method", "@authority", "@path", "@query")
	for _, name := range headers {
		if len(header.Values(name)) > 0 {
			components = append(components, name)
		}
	}
	return sig.Params{Components: components, Created: created, Nonce: nonce, KeyID: keyID, Alg: key.HTTPAlgorithm()}
}

// VerifiedRequest is a request whose signature is good and fresh. Its receiver
// must still see that the nonce is new.
type VerifiedRequest struct {
	key                            PublicKey
	nonce, mandate, idempotencyKey string
	created                        time.Time
}

// Key is the key that signed.
func (v *VerifiedRequest) Key() PublicKey { return v.key }

// Nonce may be used once by this key.
func (v *VerifiedRequest) Nonce() string { return v.nonce }

// NonceExpires is when the signature is stale everywhere, so that the nonce can be forgotten.
func (v *VerifiedRequest) NonceExpires() time.Time { return v.created.Add(2 * ClockSkew) }

// Mandate is the chain that came with the request, not yet checked; empty if none did.
func (v *VerifiedRequest) Mandate() string { return v.mandate }

// IdempotencyKey is empty if the request had none.
func (v *VerifiedRequest) IdempotencyKey() string { return v.idempotencyKey }

// IsSigned reports whether a request claims to be signed.
func IsSigned(header http.Header) bool {
	return header["Signature"] != nil || header["Signature-Input"] != nil || header["Schcp-Mandate"] != nil
}

// VerifyRequest checks an agent's request to a host, which must be signed in
// exactly the form that SignRequest writes. The key may be P-256 only so that
// the principal of an SD-JWT mandate can revoke it: no mandate is good for such a key.
func VerifyRequest(r *http.Request, body []byte, hostID string, now time.Time) (*VerifiedRequest, error) {
	encoded := r.Header.Get(HeaderAgentKey)
	jwk, err := sig.DecodeBase64(encoded)
	if err != nil || encoded == "" || len(encoded) > maxAgentKey {
		return nil, badSignature("this request must be signed, with the public JWK in " + HeaderAgentKey + " as unpadded base64url")
	}
	key, err := sig.ParseJWK(jwk)
	if err != nil {
		return nil, badSignature(HeaderAgentKey + ": " + printable(err.Error()))
	}
	message := sig.RequestMessage(r)
	message.Authority = hostID
	verified, err := verifyMessage(message, body, agentHeaders, key, key.Thumbprint(), now)
	if err != nil {
		return nil, err
	}
	verified.mandate = r.Header.Get(HeaderMandate)
	verified.idempotencyKey = r.Header.Get(HeaderIdempotencyKey)
	if len(verified.idempotencyKey) > maxIdempotencyKey {
		return nil, Refuse(CodeInvalidRequest, ReasonMalformed, "the %s is longer than %d bytes", HeaderIdempotencyKey, maxIdempotencyKey)
	}
	return verified, nil
}

// VerifyHostRequest checks a webhook or a claim against the published keys of
// the host that its SchCP-Host header names. Behind a proxy, r.Host must be the
// public name.
func VerifyHostRequest(r *http.Request, body []byte, host HostKeys, now time.Time) (*VerifiedRequest, error) {
	if r.Header.Get(HeaderHost) != host.ID {
		return nil, badSignature(HeaderHost + " must be " + host.ID)
	}
	kid := between(r.Header.Get("Signature-Input"), `;keyid="`, `"`)
	key, err := host.key(kid)
	if err != nil {
		return nil, badSignature(err.Error())
	}
	return verifyMessage(sig.RequestMessage(r), body, hostHeaders, key, kid, now)
}

func verifyMessage(m sig.Message, body []byte, headers []string, key PublicKey, keyID string, now time.Time) (*VerifiedRequest, error) {
	for _, name := range headers {
		if len(m.Header.Values(name)) > 1 {
			return nil, badSignature("the header " + name + " is given more than once")
		}
	}
	signature, err := exactSignature(m.Header, headers, key, keyID)
	if err != nil {
		return nil, badSignature(err.Error())
	}
	if m.Header.Get("Content-Digest") != digestOf(body) || len(body) == 0 && signature.Covers("content-digest") {
		return nil, badSignature("Content-Digest must be the body's sha-256, and absent when the body is empty")
	}
	if err := signature.Verify(key, m); err != nil {
		return nil, badSignature("the request's signature does not verify")
	}
	if now.Truncate(time.Second).Sub(signature.Created).Abs() > ClockSkew {
		return nil, Refuse(CodeUnauthenticated, ReasonStaleSignature, "the signature's created is more than %.0f seconds from the time here, %s",
			ClockSkew.Seconds(), now.UTC().Format(time.RFC3339)).WithRemedy(RemedySignAgain, "check your clock and sign the request again")
	}
	return &VerifiedRequest{key: key, nonce: signature.Nonce, created: signature.Created}, nil
}

// exactSignature takes only the time and the nonce from what was sent, writes
// the one form that is allowed around them, and compares the two.
func exactSignature(header http.Header, headers []string, key PublicKey, keyID string) (sig.HTTPSignature, error) {
	inputs, values := header["Signature-Input"], header["Signature"]
	if len(inputs) != 1 || len(values) != 1 {
		return sig.HTTPSignature{}, errors.New("a signed request has one Signature-Input and one Signature")
	}
	encoded := between(values[0], signatureLabel+"=:", ":")
	value, err := base64.StdEncoding.Strict().DecodeString(encoded)
	if err != nil || values[0] != signatureLabel+"=:"+encoded+":" {
		return sig.HTTPSignature{}, errors.New("the Signature must be " + signatureLabel + "=:<base64>:")
	}
	created, err := strconv.ParseInt(between(inputs[0], ";created=", ";"), 10, 64)
	nonce := between(inputs[0], `;nonce="`, `"`)
	if err != nil || nonce == "" || len(nonce) > maxNonce {
		return sig.HTTPSignature{}, errors.New("the Signature-Input needs created, a nonce of up to 128 characters, keyid and alg, in that order")
	}
	params := signatureParams(header, headers, key, keyID, time.Unix(created, 0), nonce)
	signature, err := sig.NewHTTPSignature(signatureLabel, params, value)
	if err != nil {
		return sig.HTTPSignature{}, errors.New("the Signature-Input is malformed")
	}
	if want := signature.Input(); inputs[0] != want {
		return sig.HTTPSignature{}, errors.New("the Signature-Input must be exactly " + want)
	}
	return signature, nil
}

func between(text, before, after string) string {
	_, text, _ = strings.Cut(text, before)
	text, _, _ = strings.Cut(text, after)
	return text
}

func badSignature(detail string) *Refusal {
	return &Refusal{Code: CodeUnauthenticated, Reason: ReasonBadSignature, Detail: detail}
}

// ClaimsURL is where a host posts a ClaimRequest, given a mandate's status.
func ClaimsURL(status string) string { return strings.TrimSuffix(status, "/") + "/claims" }

// ClaimURL is what a host deletes to give a claim back.
func ClaimURL(status, claimID string) string {
	return ClaimsURL(status) + "/" + url.PathEscape(claimID)
}
