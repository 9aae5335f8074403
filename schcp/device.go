package schcp

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

const (
	// MaxPrompt is the most objects that a passkey signs at one prompt.
	MaxPrompt = sig.MaxAsserted
	// MaxDeviceLife is how long a device-signed rule may last, or an open mandate that can book or cancel.
	MaxDeviceLife = 366 * 24 * time.Hour
)

// Assertion is what a browser returns from navigator.credentials.get: the
// signature in DER, the authenticator data and clientDataJSON.
type Assertion = sig.Assertion

// A Prompt is the objects that a passkey is to sign at once. It is plain data,
// to be kept on the server while the browser asks the person.
type Prompt []string

// Prepare puts objects before the grant's passkey in place of the root key. Each
// comes from a Prepare function, called with the root's public key. It refuses
// what no host would take from a passkey, so that nobody is asked in vain.
func (g *VerifiedGrant) Prepare(objects ...Prepared) (Prompt, error) {
	if len(objects) == 0 || len(objects) > MaxPrompt {
		return nil, fmt.Errorf("a passkey signs 1 to %d objects at once, not %d", MaxPrompt, len(objects))
	}
	prompt := make(Prompt, len(objects))
	for i, object := range objects {
		parsed, claims, err := openPersonal(string(object) + ".")
		if err == nil {
			err = g.covers(claims)
		}
		if err != nil {
			return nil, fmt.Errorf("the passkey cannot sign object %d: %w", i+1, err)
		}
		prompt[i] = sig.PrepareAssertedJWS(parsed.Header.Typ, g.jws, parsed.Payload)
	}
	return prompt, nil
}

// Challenge is for navigator.credentials.get, which must require user
// verification and allow only the grant's credential.
func (p Prompt) Challenge() []byte { return sig.Challenge(p) }

// Attach returns the signed objects, in order. It fails unless the assertion is
// the granted passkey's, over this very prompt.
func (p Prompt) Attach(assertion Assertion) ([]string, error) {
	objects, err := sig.AttachAssertion(p, assertion)
	if err != nil {
		return nil, fmt.Errorf("attach an assertion: %w", err)
	}
	for _, jws := range objects {
		parsed, claims, err := openPersonal(jws)
		if err == nil {
			_, err = verifyDevice(parsed, claims)
		}
		if err != nil {
			return nil, fmt.Errorf("attach an assertion: %w", err)
		}
	}
	return objects, nil
}

// DeviceSigned reports whether an object, or the root of a chain, says that a
// passkey signed it. It checks no signature.
func DeviceSigned(jws string) bool {
	header, _, _ := strings.Cut(jws, ".")
	parsed, err := sig.ParseJWS(header + "..")
	return err == nil && parsed.Header.Alg == sig.WebAuthn
}

// personal are the claims of an object that a person signs, with their root key or a passkey.
type personal interface {
	person() (principal string, root JWK)
	// checkByDevice refuses what only the root may sign.
	checkByDevice(*VerifiedGrant) error
}

func openPersonal(jws string) (sig.JWS, personal, error) {
	parsed, err := sig.ParseJWS(jws)
	if err != nil {
		return parsed, nil, err
	}
	var claims personal
	switch parsed.Header.Typ {
	case TypeMandate:
		claims = new(MandateClaims)
	case TypeMeeting:
		claims = new(MeetingClaims)
	case TypeAcceptance:
		claims = new(AcceptanceClaims)
	case TypeRule:
		claims = new(RuleClaims)
	case TypeRevocation:
		claims = new(RevocationClaims)
	default:
		return parsed, nil, errors.New("a passkey signs only a mandate, a contract, an acceptance, a rule or a revocation")
	}
	return parsed, claims, Decode(parsed.Payload, claims)
}

// verifyDevice checks an object against the grant in its header, and returns that grant.
func verifyDevice(parsed sig.JWS, claims personal) (*VerifiedGrant, error) {
	jws, err := parsed.Grant()
	if err != nil {
		return nil, err
	}
	grant, err := openGrant(jws)
	if err != nil {
		return nil, errors.New(invalid(CodeUnauthenticated, ReasonBadSignature, "its grant", err).Detail)
	}
	if err := grant.covers(claims); err != nil {
		return nil, err
	}
	return grant, parsed.VerifyAsserted(grant.passkey)
}

// covers checks all that the grant and the claims decide between them.
func (g *VerifiedGrant) covers(claims personal) error {
	principal, jwk := claims.person()
	root, err := jwk.PublicKey()
	if err != nil {
		return fmt.Errorf("issuer_jwk: %w", err)
	}
	if Principal(root) != g.claims.Issuer || principal != g.claims.Issuer {
		return errors.New("its grant is from another key than its iss and issuer_jwk")
	}
	return claims.checkByDevice(g)
}

func (m *MandateClaims) person() (string, JWK)    { return m.Issuer, m.IssuerJWK }
func (m *MeetingClaims) person() (string, JWK)    { return m.Issuer, m.IssuerJWK }
func (a *AcceptanceClaims) person() (string, JWK) { return a.Issuer, a.IssuerJWK }
func (r *RuleClaims) person() (string, JWK)       { return r.Issuer, r.IssuerJWK }
func (r *RevocationClaims) person() (string, JWK) { return r.Issuer, r.IssuerJWK }

// A passkey signs whatever its page asks, unseen, so a mandate that acts unasked is bounded.
func (m *MandateClaims) checkByDevice(*VerifiedGrant) error {
	limits := &m.Constraints
	books, cancels := slices.Contains(limits.Actions, ActionBook), slices.Contains(limits.Actions, ActionCancel)
	meets := slices.Contains(limits.Actions, ActionMeet)
	switch {
	case m.Parent != "":
		return errors.New("only the root of a chain may be signed by a passkey")
	case m.OfferHash != "":
		return nil
	case meets && (limits.Hosts == nil || limits.Window == nil):
		return errors.New("a passkey's open mandate to meet must name its hosts and needs a window")
	case !books && !cancels:
		// One to meet must last until its meeting, which may be over a year ahead.
		return nil
	case limits.Hosts == nil:
		return errors.New("a passkey's open mandate to book or cancel must name its hosts")
	case books && (limits.Window == nil || limits.MaxBookings == 0):
		return errors.New("a passkey's open mandate to book needs a window and max_bookings")
	}
	return checkDeviceLife("open mandate to book or cancel", m.IssuedAt, m.Expires)
}

func (r *RuleClaims) checkByDevice(*VerifiedGrant) error {
	return checkDeviceLife("rule", r.IssuedAt, r.Expires)
}

func checkDeviceLife(what string, issued, expires Seconds) error {
	if expires.Time().After(issued.Time().Add(MaxDeviceLife)) {
		return fmt.Errorf("a passkey's %s may last a year at most", what)
	}
	return nil
}

func (m *MeetingClaims) checkByDevice(grant *VerifiedGrant) error {
	return grant.checkSignedAt(m.IssuedAt)
}

func (a *AcceptanceClaims) checkByDevice(grant *VerifiedGrant) error {
	if a.By != ByPerson {
		return errors.New("a passkey signs only the person's own acceptance")
	}
	return grant.checkSignedAt(a.IssuedAt)
}

func (r *RevocationClaims) checkByDevice(*VerifiedGrant) error {
	if r.LowestSerial != 0 {
		return errors.New("only the root key may raise the lowest serial")
	}
	return nil
}

func (g *VerifiedGrant) checkSignedAt(issued Seconds) error {
	if !g.InForce(issued.Time()) {
		return errors.New("its grant was not in force at its iat")
	}
	return nil
}
