package schcp

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

// Bounds on a chain of mandates.
const (
	MaxChainLinks = 4
	maxChainSize  = 48 << 10
)

// JoinChain writes links, root first, as SchCP-Mandate carries them.
func JoinChain(links ...string) string { return strings.Join(links, ",") }

// SignMandate signs a root mandate with the person's key. It fills in iss, sub
// and issuer_jwk, and jti if that is empty.
func SignMandate(person *PrivateKey, claims MandateClaims) (string, error) {
	return signedBy(person)(PrepareMandate(person.Public(), claims))
}

func (m *MandateClaims) issuedBy(principal string, key PublicKey) {
	m.Issuer, m.Subject, m.IssuerJWK = principal, principal, key.JWK()
	m.ID = cmp.Or(m.ID, rand.Text())
}

// Delegate adds a link, signed by the agent that the chain names, and returns
// the longer chain. It fills in what SignMandate does and parent, and keeps exp
// within the parent's.
func Delegate(chain *VerifiedMandate, agent *PrivateKey, claims MandateClaims) (string, error) {
	last := chain.last()
	if last.Claims.Cnf.JKT != agent.Public().Thumbprint() {
		return "", errors.New("only the key that a mandate names can delegate it")
	}
	if len(chain.links) == MaxChainLinks {
		return "", fmt.Errorf("a chain has at most %d links", MaxChainLinks)
	}
	claims.issuedBy(chain.Principal(), agent.Public())
	claims.Parent = last.Hash
	claims.Expires = min(cmp.Or(claims.Expires, last.Claims.Expires), last.Claims.Expires)
	link, err := signAsIssuer(agent, TypeMandate, &claims)
	if err != nil {
		return "", err
	}
	return JoinChain(chain.chain, link), nil
}

// Link is one mandate of a chain.
type Link struct {
	Claims MandateClaims
	// JWS is the link alone. An SD-JWT is without its disclosures.
	JWS string
	// Hash is what a child names as its parent.
	Hash string
	// Key is what the link is counted and revoked by. Unlike Hash, it is the same
	// for every way of writing the signature.
	Key string
	// Grant is that of the passkey which signed a root, or nil.
	Grant *VerifiedGrant
}

// VerifiedMandate is a chain whose signatures and links are good. That does not
// change with time, so it may be cached; Allows checks the time on each use.
type VerifiedMandate struct {
	chain     string
	links     []Link
	disclosed Guest
}

// VerifyMandate checks a chain, root first. Whoever takes it with a request must
// also call HeldBy. A link that is wider than its parent is good: every link
// binds every action, so it gains nothing.
func VerifyMandate(chain string) (*VerifiedMandate, error) {
	switch {
	case chain == "":
		return nil, Refuse(CodeUnauthenticated, ReasonMandateInvalid, "this request needs a mandate in %s", HeaderMandate).
			WithRemedy(RemedyAskPerson, "ask the person to sign a mandate for your key")
	case len(chain) > maxChainSize || strings.Count(chain, ",") >= MaxChainLinks:
		return nil, Refuse(CodeUnauthenticated, ReasonMandateInvalid, "a chain has at most %d mandates and %d KiB", MaxChainLinks, maxChainSize>>10)
	}
	m := &VerifiedMandate{chain: chain}
	for text := range strings.SplitSeq(chain, ",") {
		if err := m.add(strings.Trim(text, " ")); err != nil {
			what := "the mandate"
			if len(m.links) > 0 {
				what = fmt.Sprintf("link %d of the mandate", len(m.links)+1)
			}
			return nil, invalid(CodeUnauthenticated, ReasonMandateInvalid, what, err)
		}
	}
	return m, nil
}

func (m *VerifiedMandate) add(text string) error {
	link, signer, disclosed, err := openLink(text)
	if err != nil {
		return err
	}
	claims := &link.Claims
	if len(m.links) == 0 {
		if claims.Parent != "" {
			return errors.New("it has a parent, so it cannot be the root")
		}
		m.links, m.disclosed = []Link{link}, disclosed
		return nil
	}
	switch parent := m.last(); {
	case claims.Parent != parent.Hash:
		return errors.New("its parent is not the hash of the link before it")
	case signer.Thumbprint() != parent.Claims.Cnf.JKT:
		return errors.New("it is not signed by the key that its parent names")
	case claims.Issuer != parent.Claims.Issuer:
		return errors.New("its iss and sub are not its parent's")
	case claims.Expires > parent.Claims.Expires:
		return errors.New("its exp is later than its parent's")
	}
	m.links = append(m.links, link)
	return nil
}

// VerifyLink checks one link apart from its chain, as a revocation or a claim
// carries it. Only a link without a parent is thereby known to be its principal's.
func VerifyLink(jws string) (Link, error) {
	link, _, _, err := openLink(jws)
	if err != nil {
		return Link{}, invalid(CodeUnauthenticated, ReasonMandateInvalid, "the mandate", err)
	}
	return link, nil
}

// openLink returns the signer only of a link that has a parent.
func openLink(text string) (link Link, signer PublicKey, disclosed Guest, err error) {
	var parsed sig.JWS
	if jwt, disclosures, selective := strings.Cut(text, "~"); selective {
		link, parsed, disclosed, err = openSDMandate(jwt, disclosures)
	} else {
		var plain signed[MandateClaims]
		plain, parsed, err = open[MandateClaims](text, TypeMandate)
		link = Link{Claims: plain.claims, JWS: text, Hash: plain.hash}
	}
	link.Key = sig.Hash(parsed.Signed)
	switch {
	case err != nil:
	case link.Claims.Parent != "":
		signer, err = verifyIssuer(parsed, link.Claims.IssuerJWK)
	case parsed.Header.Alg == sig.WebAuthn && parsed.Header.Typ == TypeMandate:
		link.Grant, err = verifyDevice(parsed, new(link.Claims))
	default:
		err = verifyRoot(parsed, link.Claims.IssuerJWK, link.Claims.Issuer)
	}
	return link, signer, disclosed, err
}

// HeldBy refuses unless the chain ends at the key that signed the request.
func (m *VerifiedMandate) HeldBy(agent PublicKey) error {
	if agent.Algorithm() != sig.EdDSA || m.last().Claims.Cnf.JKT != agent.Thumbprint() {
		return Refuse(CodeUnauthenticated, ReasonMandateInvalid, "the mandate is not for the Ed25519 key that signed this request")
	}
	return nil
}

func (m *VerifiedMandate) last() *Link { return &m.links[len(m.links)-1] }

// Chain returns the chain as it was given.
func (m *VerifiedMandate) Chain() string { return m.chain }

// Links returns the links, root first. They are shared: do not change them.
func (m *VerifiedMandate) Links() []Link { return m.links }

// Root is the link that the person signed.
func (m *VerifiedMandate) Root() Link { return m.links[0] }

// Principal is the person for whom the chain acts.
func (m *VerifiedMandate) Principal() string { return m.links[0].Claims.Issuer }

// Expires is when the first of the links expires, or the root's grant if that is sooner.
func (m *VerifiedMandate) Expires() time.Time { return m.Grant().bound(m.last().Claims.Expires) }

// Grant returns the grant of the passkey that signed the root, or nil if none did.
func (m *VerifiedMandate) Grant() *VerifiedGrant { return m.links[0].Grant }

// Closed reports whether the person signed one exact offer. An offer_hash that
// an agent adds limits the chain, but is never the person's signature.
func (m *VerifiedMandate) Closed() bool { return m.links[0].Claims.OfferHash != "" }

// Disclosed returns what an SD-JWT root disclosed of the guest's details.
func (m *VerifiedMandate) Disclosed() Guest { return m.disclosed }

// Consent is how a receipt words a booking made under this chain. In a meeting,
// Approved is ApprovedContract instead.
func (m *VerifiedMandate) Consent() Consent {
	root := &m.links[0].Claims
	consent := Consent{Approved: ApprovedLimits, Mandate: root.ID}
	if m.Closed() {
		consent.Approved = ApprovedOffer
	}
	if root.Consent != nil {
		consent.Mode = root.Consent.Mode
	}
	return consent
}
