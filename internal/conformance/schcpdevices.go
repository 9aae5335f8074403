package conformance

import (
	"cmp"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"math/big"
	"net/http"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A passkey is one in software. It writes its bytes from the specification, apart from
// the code that a Pencil host reads them with, and each field can be made wrong.
type passkey struct {
	key                            *schcp.PrivateKey
	claims                         schcp.GrantClaims
	root                           *schcp.PrivateKey
	ceremony, prefix, origin, rpID string
	flags                          byte
	crossOrigin, highS, unlisted   bool
	// grantedBy signs the grant in the root's place.
	grantedBy *passkey
}

const (
	passkeySite  = "me.conformance.example"
	userPresent  = 1 << 0
	userVerified = 1 << 2
)

func (s *schcpRun) passkeyOf(g *guest) *passkey {
	p := &passkey{
		key: schcp.NewP256Key(), root: g.person, ceremony: "webauthn.get", prefix: "schcp-device.",
		origin: "https://" + passkeySite, rpID: passkeySite, flags: userPresent | userVerified,
	}
	p.claims = schcp.GrantClaims{
		Issuer: g.principal, ID: rand.Text(), Serial: 1, IssuedAt: schcp.SecondsAt(s.Now().Add(-time.Hour)), Expires: schcp.SecondsAt(s.Now().Add(week)),
		IssuerJWK: g.person.Public().JWK(), DeviceJWK: p.key.Public().JWK(), RPID: p.rpID, Origin: p.origin,
	}
	return p
}

func (p *passkey) grant() string {
	if p.grantedBy != nil {
		return p.grantedBy.sign(schcp.TypeGrant, p.claims)
	}
	return must(sig.SignJWS(p.root, sig.Header{Typ: schcp.TypeGrant}, encode(p.claims)))
}

// sign makes the object the second of two that one assertion covers.
func (p *passkey) sign(typ string, claims any) string {
	header := fmt.Appendf(nil, `{"alg":"WebAuthn","typ":%q,"device":%q}`, typ, p.grant())
	signed := sig.EncodeBase64(header) + "." + sig.EncodeBase64(encode(claims))
	list := slices.Concat(sum("another object"), sum(signed))
	if p.unlisted {
		list = slices.Concat(sum("another object"), sum("a third"))
	}
	client := fmt.Sprintf(`{"type":%q,"challenge":%q,"origin":%q,"crossOrigin":%t,"added_by_a_browser":"ignore this"}`,
		p.ceremony, sig.EncodeBase64(sum(p.prefix+string(list))), p.origin, p.crossOrigin)
	data := append(sum(p.rpID), p.flags, 0, 0, 0, 0)
	signature := p.key.Sign(slices.Concat(data, sum(client)))
	s := new(big.Int).SetBytes(signature[32:])
	negative := new(big.Int).Sub(elliptic.P256().Params().N, s)
	if isHigh := s.Cmp(negative) > 0; isHigh != p.highS {
		negative.FillBytes(signature[32:])
	}
	return signed + "." + sig.EncodeBase64(slices.Concat(signature, []byte{2}, list, []byte{0, byte(len(data))}, data, []byte(client)))
}

func sum(text string) []byte {
	hash := sha256.Sum256([]byte(text))
	return hash[:]
}

// mandateBy has a passkey sign a short mandate to read, after any edit.
func (s *schcpRun) mandateBy(p *passkey, g *guest, edit func(*claims)) string {
	m := s.claims(g)
	m.Expires, m.Constraints.Actions = schcp.SecondsAt(s.Now().Add(10*time.Minute)), []schcp.Action{schcp.ActionRead}
	if edit != nil {
		edit(&m)
	}
	return p.sign(schcp.TypeMandate, m)
}

const deviceAccepted = "device.accepted"

func (s *schcpRun) deviceReadChecks() []check {
	g := s.guest
	under := func(bend func(*passkey), edit func(*claims)) reply {
		p := s.passkeyOf(g)
		bend(p)
		return s.send(s.probe().under(s.mandateBy(p, g, edit)))
	}
	invalid := func(bend func(*passkey)) error {
		return under(bend, nil).refused(schcp.CodeUnauthenticated, schcp.ReasonMandateInvalid)
	}
	unbent := func(*passkey) {}
	booking := func(edit func(*claims)) reply {
		return under(unbent, func(m *claims) {
			m.Constraints.Actions = append(m.Constraints.Actions, schcp.ActionBook)
			m.Constraints.Window, m.Constraints.MaxBookings = &schcp.Window{From: s.Now(), To: s.Now().Add(week)}, 1
			edit(m)
		})
	}
	tooWide := func(edit func(*claims)) error {
		return booking(edit).refused(schcp.CodeUnauthenticated, schcp.ReasonMandateInvalid)
	}
	return []check{
		{deviceAccepted, "A mandate that a granted passkey signed is accepted.", "signature.accepted", func() error {
			s.needsCapability(schcp.CapabilityDevices)
			return under(unbent, nil).into(http.StatusOK, new(schcp.BookingList))
		}},
		{"device.user", "An assertion without user verification, or without presence, is refused.", deviceAccepted, func() error {
			return cmp.Or(about("unverified", invalid(func(p *passkey) { p.flags = userPresent })),
				about("not present", invalid(func(p *passkey) { p.flags = userVerified })))
		}},
		{"device.site", "An assertion from another origin, in a frame, or for another rpId is refused.", deviceAccepted, func() error {
			return cmp.Or(about("another origin", invalid(func(p *passkey) { p.origin = "https://other." + passkeySite })),
				about("a frame", invalid(func(p *passkey) { p.crossOrigin = true })),
				about("another rpId", invalid(func(p *passkey) { p.rpID = "conformance.example" })))
		}},
		{"device.challenge", "An assertion that was made for signing in or registering is refused.", deviceAccepted, func() error {
			return cmp.Or(about("another prefix", invalid(func(p *passkey) { p.prefix = "sign-in." })),
				about("another type", invalid(func(p *passkey) { p.ceremony = "webauthn.create" })))
		}},
		{"device.listed", "An object that is not in its assertion's list is refused.", deviceAccepted, func() error {
			return invalid(func(p *passkey) { p.unlisted = true })
		}},
		{"device.signature", "An assertion by another key, or with a high s, is refused.", deviceAccepted, func() error {
			return cmp.Or(about("another key", invalid(func(p *passkey) { p.key = schcp.NewP256Key() })),
				about("a high s", invalid(func(p *passkey) { p.highS = true })))
		}},
		{"device.grant", "A grant of another root, a forged one, and one that a passkey signed are refused.", deviceAccepted, func() error {
			return cmp.Or(about("another root's", invalid(func(p *passkey) { *p = *s.passkeyOf(s.newGuest()) })),
				about("forged", invalid(func(p *passkey) { p.root = schcp.NewKey() })),
				about("signed by a passkey", invalid(func(p *passkey) { p.grantedBy = s.passkeyOf(g) })))
		}},
		{"device.in_force", "A mandate under a grant that has expired is refused as expired.", deviceAccepted, func() error {
			expired := func(p *passkey) { p.claims.Expires = schcp.SecondsAt(s.Now().Add(-5 * time.Minute)) }
			return under(expired, nil).refused(schcp.CodeUnauthenticated, schcp.ReasonMandateExpired)
		}},
		{"device.bounds", "A passkey's open mandate to book needs hosts, a window and max_bookings, and lasts a year at most.", deviceAccepted, func() error {
			return cmp.Or(about("within the bounds", booking(func(*claims) {}).into(http.StatusOK, new(schcp.BookingList))),
				about("without hosts", tooWide(func(m *claims) { m.Constraints.Hosts = nil })),
				about("without a window", tooWide(func(m *claims) { m.Constraints.Window = nil })),
				about("without max_bookings", tooWide(func(m *claims) { m.Constraints.MaxBookings = 0 })),
				about("for 400 days", tooWide(func(m *claims) { m.Expires = schcp.SecondsAt(s.Now().Add(400 * day)) })))
		}},
	}
}

func (s *schcpRun) deviceWriteChecks() []check {
	revocation := func(g *guest) schcp.RevocationClaims {
		return schcp.RevocationClaims{Issuer: g.principal, ID: rand.Text(), IssuedAt: schcp.SecondsAt(s.Now()), IssuerJWK: g.person.Public().JWK()}
	}
	bring := func(jws string) reply {
		return s.send(s.guest.post("/revocations", schcp.RevocationRequest{Revocation: jws}).under(""))
	}
	return []check{
		{"device.revocation", "A passkey's revocation, brought by any agent, ends the mandate that it carries.", deviceAccepted, func() error {
			g := s.newGuest()
			p, ending := s.passkeyOf(g), revocation(g)
			ending.Mandates = []string{s.mandateBy(p, g, nil)}
			decoded[schcp.Revocation](bring(p.sign(schcp.TypeRevocation, ending)), http.StatusOK)
			return s.send(g.read("/bookings").under(ending.Mandates[0])).refused(schcp.CodeUnauthenticated, schcp.ReasonMandateRevoked)
		}},
		{"device.serial", "The root, and only the root, can end every grant below a serial.", deviceAccepted, func() error {
			g := s.newGuest()
			old, present, ending := s.passkeyOf(g), s.passkeyOf(g), revocation(g)
			present.claims.Serial, ending.LowestSerial = 2, 2
			inUse := s.mandateBy(old, g, nil)
			require(about("signed by a passkey", bring(present.sign(schcp.TypeRevocation, ending)).refused(schcp.CodeUnauthenticated)))
			require(s.accepted(g.read("/bookings").under(inUse)))
			decoded[schcp.Revocation](bring(must(sig.SignJWS(g.person, sig.Header{Typ: schcp.TypeRevocation}, encode(ending)))), http.StatusOK)
			return cmp.Or(about("the old grant", s.send(g.read("/bookings").under(inUse)).refused(schcp.CodeUnauthenticated, schcp.ReasonMandateRevoked)),
				about("the new grant", s.accepted(g.read("/bookings").under(s.mandateBy(present, g, nil)))))
		}},
	}
}
