package schcp

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

// GrantClaims let a passkey sign in the place of a person's own key, their root.
// A grant is public, and is no credential.
type GrantClaims struct {
	Issuer string `json:"iss" is:"principal"`
	ID     string `json:"jti" is:"id"`
	// Serial orders a person's grants. A revocation ends all those below some serial.
	Serial    int64   `json:"serial" is:"min=1"`
	IssuedAt  Seconds `json:"iat"`
	Expires   Seconds `json:"exp"`
	IssuerJWK JWK     `json:"issuer_jwk"`
	DeviceJWK JWK     `json:"device_jwk"`
	// RPID and Origin are those of the one page that may ask the passkey to sign.
	RPID   string `json:"rp_id" is:"host"`
	Origin string `json:"origin" is:"url,max=300"`
}

func (g *GrantClaims) check() error { return checkLifetime(g.IssuedAt, g.Expires) }

// maxGrantSize bounds what each object under a grant carries in its header.
const maxGrantSize = 4 << 10

// ParseDeviceKey reads a new passkey's public key, as the browser's getPublicKey returns it.
func ParseDeviceKey(spki []byte) (PublicKey, error) { return sig.ParsePasskey(spki) }

// SignGrant signs a grant with the person's root key. It fills in iss and
// issuer_jwk, and jti if that is empty.
func SignGrant(root *PrivateKey, claims GrantClaims) (string, error) {
	return signedBy(root)(PrepareGrant(root.Public(), claims))
}

// PrepareGrant is the first half of [SignGrant]. It refuses a grant under which no browser could sign.
func PrepareGrant(root PublicKey, claims GrantClaims) (Prepared, error) {
	if _, err := claims.passkey(); err != nil {
		return "", err
	}
	page, err := url.Parse(claims.Origin)
	if err != nil || claims.Origin != page.Scheme+"://"+HostID(page) {
		return "", errors.New("origin must be as a browser writes it: in lower case, with no default port and no path")
	}
	if !strings.HasSuffix("."+page.Hostname(), "."+claims.RPID) {
		return "", errors.New("rp_id must be the origin's domain, or a parent of it")
	}
	claims.Issuer, claims.IssuerJWK = Principal(root), root.JWK()
	claims.ID = cmp.Or(claims.ID, rand.Text())
	return prepare(root, TypeGrant, &claims)
}

func (g *GrantClaims) passkey() (sig.Passkey, error) {
	key, err := g.DeviceJWK.PublicKey()
	if err != nil || key.Algorithm() != sig.ES256 {
		return sig.Passkey{}, errors.New("device_jwk must be a P-256 key")
	}
	return sig.Passkey{Key: key, RPID: g.RPID, Origin: g.Origin}, nil
}

// VerifiedGrant is a grant that its person's root key signed. Whether it has been
// revoked is known only to the hosts that were told.
type VerifiedGrant struct {
	signed[GrantClaims]
	passkey sig.Passkey
}

// VerifyGrant checks a grant's signature. InForce checks its time.
func VerifyGrant(jws string) (*VerifiedGrant, error) {
	grant, err := openGrant(jws)
	if err != nil {
		return nil, invalid(CodeUnauthenticated, ReasonBadSignature, "the grant", err)
	}
	return grant, nil
}

func openGrant(jws string) (*VerifiedGrant, error) {
	if len(jws) > maxGrantSize {
		return nil, fmt.Errorf("it is larger than %d KiB", maxGrantSize>>10)
	}
	opened, parsed, err := open[GrantClaims](jws, TypeGrant)
	if err != nil {
		return nil, err
	}
	if err := verifyRoot(parsed, opened.claims.IssuerJWK, opened.claims.Issuer); err != nil {
		return nil, err
	}
	passkey, err := opened.claims.passkey()
	return &VerifiedGrant{opened, passkey}, err
}

// InForce reports whether iat - ClockSkew <= at < exp.
func (g *VerifiedGrant) InForce(at time.Time) bool {
	return !at.Add(ClockSkew).Before(g.claims.IssuedAt.Time()) && at.Before(g.claims.Expires.Time())
}

// bound returns when an object that expires at a time stops being usable. The grant may be nil.
func (g *VerifiedGrant) bound(expires Seconds) time.Time {
	if g != nil {
		expires = min(expires, g.claims.Expires)
	}
	return expires.Time()
}
