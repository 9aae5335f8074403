package vectorgen

import (
	"cmp"
	"crypto/elliptic"
	"crypto/sha256"
	"math/big"
	"slices"
	"strings"
)

// grant is a root's grant of the key "passkey".
func grant(root string, patches ...string) string {
	return issued(root, "device", grantClaims(root, patches...))
}

func grantClaims(root string, patches ...string) string {
	return with(text(`{"iss":"$%s","jti":"d1","serial":1,"iat":$now-86400,"exp":$now+86400,"issuer_jwk":$%s.jwk,"device_jwk":$passkey.jwk,
		"rp_id":"me.calendars.example","origin":"https://me.calendars.example"}`, root, root), patches...)
}

// assertion says how a passkey signs. Its zero value is a good assertion over the object alone.
type assertion struct {
	// signer, prefix and rpID replace the usual ones, and client patches clientDataJSON.
	signer, prefix, rpID, client string
	// without are the flags that are left out, and extensions follow the counter.
	without    byte
	extensions string
	// before is how many other objects come first in the list.
	before          int
	unlisted, highS bool
}

func rawHash(data string) string {
	sum := sha256.Sum256([]byte(data))
	return string(sum[:])
}

func (a assertion) sign(kind, grant, claims string) string {
	signed := encode(`{"alg":"WebAuthn","typ":"schcp-`+kind+`+jwt","device":"`+grant+`"}`) + "." + encode(claims)
	list := strings.Repeat(rawHash("another object"), a.before)
	if !a.unlisted {
		list += rawHash(signed)
	}
	challenge := hash(cmp.Or(a.prefix, "schcp-device.") + list)
	client := with(`{"type":"webauthn.get","challenge":"`+challenge+`","origin":"https://me.calendars.example"}`, a.client)
	flags := byte(0x05)
	if a.extensions != "" {
		flags |= 0x80
	}
	data := rawHash(cmp.Or(a.rpID, "me.calendars.example")) + string([]byte{flags &^ a.without, 0, 0, 0, 7}) + a.extensions

	signature := keyNamed(cmp.Or(a.signer, "passkey")).sign(data + rawHash(client))
	s := new(big.Int).SetBytes(signature[32:])
	negative := new(big.Int).Sub(elliptic.P256().Params().N, s)
	if isHigh := s.Cmp(negative) > 0; isHigh != a.highS {
		negative.FillBytes(signature[32:])
	}
	third := slices.Concat(signature, []byte{byte(len(list) / 32)}, []byte(list), []byte{byte(len(data) >> 8), byte(len(data))}, []byte(data+client))
	return signed + "." + encode(string(third))
}

// asserted is an object that the passkey signs well.
func asserted(kind, grant, claims string) string { return assertion{}.sign(kind, grant, claims) }

func devices(f *file) {
	deviceMandates(f)
	deviceMeetings(f)
	deviceRevocations(f)
}

// year is 366 days, in seconds.
const year = "31622400"

func deviceMandates(f *file) {
	f.section("verify_mandate", "host")
	open, bad := gives(`{"principal":"$guest","consent":{"approved":"limits","mandate":"m1"}}`), invalidMandate("")
	granted, standing := grant("guest"), with(mandateClaims, `{"constraints":{"actions":["read","hold"]}}`)
	// This is the CBOR of {"x": 300 zero bytes}.
	longExtension := "\xa1\x61x\x59\x01\x2c" + strings.Repeat("\x00", 300)
	for _, c := range []struct {
		rule, name, expect string
		assertion
	}{
		{"device.form", "one object", open, assertion{}},
		{"device.form", "the last of twelve", open, assertion{before: 11}},
		{"device.form", "the last of thirteen", bad, assertion{before: 12}},
		{"device.form", "an empty list", bad, assertion{unlisted: true}},
		{"device.form", "authenticator data of over 255 bytes", open, assertion{extensions: longExtension}},
		{"device.form", "an assertion of over 4 KiB", bad, assertion{client: `{"x":"` + strings.Repeat("x", 4096) + `"}`}},
		{"device.listed", "not in its own list", bad, assertion{before: 1, unlisted: true}},
		{"device.challenge", "more members in clientDataJSON", open, assertion{client: `{"crossOrigin":false,"other_keys_can_be_added_here":"yes"}`}},
		{"device.challenge", "the challenge for signing in", bad, assertion{prefix: "sign-in."}},
		{"device.challenge", "a registration", bad, assertion{client: `{"type":"webauthn.create"}`}},
		{"device.site", "a subdomain's origin", bad, assertion{client: `{"origin":"https://salon.me.calendars.example"}`}},
		{"device.site", "in a frame", bad, assertion{client: `{"crossOrigin":true}`}},
		{"device.site", "the parent's rpId", bad, assertion{rpID: "calendars.example"}},
		{"device.user", "not present", bad, assertion{without: 0x01}},
		{"device.user", "not verified", bad, assertion{without: 0x04}},
		{"device.signature", "a high s", bad, assertion{highS: true}},
		{"device.signature", "another passkey", bad, assertion{signer: "p256"}},
	} {
		f.chain(c.rule, c.name, c.expect, "agent", c.sign("mandate", granted, standing))
	}
	for _, c := range [][4]string{
		{"grant.root", "another root's grant", bad, grant("stranger")},
		{"grant.root", "a grant in the root's name, by another key", bad, issued("stranger", "device", grantClaims("guest", `{"issuer_jwk":$stranger.jwk}`))},
		{"grant.root", "a grant that its issuer_jwk did not sign", bad, issued("stranger", "device", grantClaims("guest"))},
		{"grant.root", "a grant that a passkey signed", bad, asserted("device", granted, grantClaims("guest"))},
		{"grant.form", "no grant", bad, ""},
		{"grant.form", "a grant with the typ of a rule", bad, issued("guest", "rule", grantClaims("guest"))},
		{"grant.form", "a grant without a serial", bad, grant("guest", `{"serial":null}`)},
		{"grant.form", "a grant of an Ed25519 key", bad, grant("guest", `{"device_jwk":{"kty":"OKP","crv":"Ed25519","y":null}}`)},
		{"device.in_force", "a grant with one second left", open, grant("guest", `{"exp":$now+1}`)},
		{"device.in_force", "a grant whose exp is now", refused("UNAUTHENTICATED", "mandate_expired", ""), grant("guest", `{"exp":$now}`)},
		{"device.in_force", "a grant issued 120 seconds ahead", open, grant("guest", `{"iat":$now+120}`)},
		{"device.in_force", "a grant issued 121 seconds ahead", bad, grant("guest", `{"iat":$now+121}`)},
	} {
		f.chain(c[0], c[1], c[2], "agent", asserted("mandate", c[3], standing))
	}

	widest := with(mandateClaims, `{"iat":$now,"exp":$now+`+year+`,"constraints":{"hosts":["salon.example"],"max_bookings":3,
		"window":{"from":"2027-03-01T00:00:00Z","to":"2028-03-01T00:00:00Z"}}}`)
	const overAYear, unlimited = `{"iat":$now-1}`, `{"constraints":{"hosts":null,"window":null,"max_bookings":null}}`
	for _, c := range [][3]string{
		{"booking for 366 days", open, widest},
		{"booking for a second more", bad, with(widest, overAYear)},
		{"booking at any host", bad, with(widest, `{"constraints":{"hosts":null}}`)},
		{"booking without a window", bad, with(widest, `{"constraints":{"window":null}}`)},
		{"booking without max_bookings", bad, with(widest, `{"constraints":{"max_bookings":null}}`)},
		{"cancelling at one host", open, with(widest, unlimited, `{"constraints":{"actions":["cancel"],"hosts":["salon.example"]}}`)},
		{"cancelling at any host", bad, with(widest, unlimited, `{"constraints":{"actions":["cancel"]}}`)},
		{"cancelling for over a year", bad, with(widest, overAYear, `{"constraints":{"actions":["cancel"]}}`)},
		{"meeting for over a year", open, with(widest, overAYear, `{"constraints":{"actions":["meet"],"max_bookings":null}}`)},
		{"meeting at any host", bad, with(widest, `{"constraints":{"actions":["meet"],"hosts":null}}`)},
		{"meeting without a window", bad, with(widest, `{"constraints":{"actions":["meet"],"window":null}}`)},
		{"meeting and cancelling for over a year", bad, with(widest, overAYear, `{"constraints":{"actions":["meet","cancel"]}}`)},
		{"holding anywhere for over a year", open, with(widest, overAYear, unlimited, `{"constraints":{"actions":["read","hold"]}}`)},
		{"a closed mandate without limits", gives(`{"principal":"$guest","consent":{"approved":"offer","mandate":"m1"}}`), with(widest, unlimited, text(`{"offer_hash":%q}`, hash(offer())))},
	} {
		f.chain("device.bounds", c[0], c[1], "agent", asserted("mandate", granted, c[2]))
	}

	root := asserted("mandate", granted, standing)
	link := with(standing, text(`{"issuer_jwk":$agent.jwk,"cnf":{"jkt":"$helper.jkt"},"parent":%q}`, hash(root)))
	f.chain("device.objects", "a child of a device-signed root", open, "helper", root, issued("agent", "mandate", link))
	f.chain("device.objects", "a device-signed child", bad, "helper", root, asserted("mandate", grant("agent"), link))
	f.chain("jws.form", "a device member beside the alg EdDSA", open, "agent", jws("guest", `{"alg":"EdDSA","typ":"schcp-mandate+jwt","device":1}`, standing))
}

func deviceMeetings(f *file) {
	f.section("check_contract", "host")
	for _, c := range [][3]string{
		{"a contract", passes, ""},
		{"a contract whose grant has expired since", passes, `{"exp":$now-3599}`},
		{"a contract dated at its grant's exp", refused("CONFLICT", "meeting_invalid", ""), `{"exp":$now-3600}`},
		{"a contract dated before its grant", refused("CONFLICT", "meeting_invalid", ""), `{"iat":$now-3479}`},
	} {
		f.add("device.in_force", c[0], c[1], `{"contract":%q}`, asserted("meeting", grant("guest", c[2]), contractClaims()))
	}

	f.section("check_acceptances", "host")
	signed, bad := contract(), badAcceptance()
	own := with(text(`{"iss":"$priya","iat":$now-600,"issuer_jwk":$priya.jwk,"contract_hash":%q,"by":"person"}`, hash(signed)))
	f.commit("device.objects", "an acceptance", passes, signed, asserted("acceptance", grant("priya"), own))
	f.commit("grant.root", "an acceptance under the organizer's grant", bad, signed, asserted("acceptance", grant("guest"), own))
	f.commit("device.in_force", "an acceptance whose grant has expired since", passes, signed, asserted("acceptance", grant("priya", `{"exp":$now-599}`), own))
	f.commit("device.in_force", "an acceptance dated at its grant's exp", bad, signed, asserted("acceptance", grant("priya", `{"exp":$now-600}`), own))
	byRule := func(grantPatch, rulePatch string) string {
		rule := asserted("rule", grant("priya", grantPatch), with(ruleClaims, rulePatch))
		return with(own, text(`{"issuer_jwk":$answering.jwk,"by":"rule","rule":%q}`, rule))
	}
	for _, c := range [][4]string{
		{"device.bounds", "a rule for 366 days", passes, byRule("", `{"iat":$now-86400,"exp":$now+31536000}`)},
		{"device.bounds", "a rule for a second more", bad, byRule("", `{"iat":$now-86401,"exp":$now+31536000}`)},
		{"device.in_force", "a rule whose grant has expired since it answered", passes, byRule(`{"exp":$now-599}`, "")},
		{"device.in_force", "a rule that answered at its grant's exp", bad, byRule(`{"exp":$now-600}`, "")},
	} {
		f.commit(c[0], c[1], c[2], signed, issued("answering", "acceptance", c[3]))
	}
	f.commit("device.objects", "a rule's answer signed by a passkey", bad, signed, asserted("acceptance", grant("answering"), byRule("", "")))
}

func deviceRevocations(f *file) {
	f.section("verify_revocation", "host")
	const base = `{"iss":"$guest","jti":"v1","iat":$now,"issuer_jwk":$guest.jwk}`
	bad := refused("UNAUTHENTICATED", "bad_signature", "")
	ending, raising := with(base, text(`{"mandates":[%q]}`, mandate())), with(base, `{"serial":2}`)
	rule := issued("guest", "rule", with(ruleClaims, `{"iss":"$guest","issuer_jwk":$guest.jwk}`))
	for _, c := range [][4]string{
		{"device.revocation", "a mandate and a rule, by the root", passes, issued("guest", "revocation", with(ending, text(`{"rules":[%q]}`, rule)))},
		{"device.revocation", "a mandate, by a passkey", passes, asserted("revocation", grant("guest"), ending)},
		{"device.revocation", "someone else's rule", bad, issued("guest", "revocation", with(base, text(`{"rules":[%q]}`, issued("priya", "rule", with(ruleClaims)))))},
		{"device.revocation", "signed by an agent", bad, issued("agent", "revocation", with(ending, `{"issuer_jwk":$agent.jwk}`))},
		{"device.revocation", "nothing to end", bad, issued("guest", "revocation", with(base))},
		{"device.revocation", "both a mandate and a serial", bad, issued("guest", "revocation", with(ending, `{"serial":2}`))},
		{"device.in_force", "a revocation under a grant that has expired", bad, asserted("revocation", grant("guest", `{"exp":$now}`), with(ending, `{"iat":$now-60}`))},
		{"device.serial", "a serial, by the root", passes, issued("guest", "revocation", raising)},
		{"device.serial", "a serial, by a passkey", bad, asserted("revocation", grant("guest"), raising)},
	} {
		f.add(c[0], c[1], c[2], `{"jws":%q}`, c[3])
	}
	f.section("decode", "host")
	f.decode("revocation.request", "a signed revocation", passes, "RevocationRequest", `{"revocation":"a.b.c"}`)
	f.decode("revocation.request", "a signed revocation and a mandate", malformed(""), "RevocationRequest", `{"revocation":"a.b.c","mandate":"a.b.c"}`)
}
