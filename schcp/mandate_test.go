package schcp

import (
	"bytes"
	"crypto/elliptic"
	"math/big"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

func TestChainsThatDoNotVerify(t *testing.T) {
	root := must(SignMandate(noor, standing()))
	child := func(signer *PrivateKey, parent string, change func(*MandateClaims)) string {
		claims := standing()
		claims.issuedBy(who(noor), signer.Public())
		claims.Parent = Hash(parent)
		change(&claims)
		return forge(signer, TypeMandate, claims)
	}
	same := func(*MandateClaims) {}
	links := []string{root}
	for range MaxChainLinks {
		links = append(links, child(agent, links[len(links)-1], same))
	}
	wantReason(t, "four links", second(VerifyMandate(JoinChain(links[:MaxChainLinks]...))), "")
	claims := must(VerifyMandate(root)).Root().Claims
	payload := must(Encode(claims))
	for name, chain := range map[string]string{
		"empty":                    "",
		"five links":               JoinChain(links...),
		"a child alone":            links[1],
		"in the wrong order":       JoinChain(links[1], root),
		"two roots":                JoinChain(root, root),
		"a link left out":          JoinChain(root, links[2]),
		"signed by another":        forge(priya, TypeMandate, claims),
		"in another's name":        child(priya, "", func(m *MandateClaims) { m.Parent = "" }),
		"another typ":              forge(noor, TypeRule, claims),
		"a duplicate name":         forge(noor, TypeMandate, bytes.Replace(payload, []byte(`"jti"`), []byte(`"jti":"x","jti"`), 1)),
		"a private issuer_jwk":     forge(noor, TypeMandate, bytes.Replace(payload, []byte(`"kty"`), []byte(`"d":"AA","kty"`), 1)),
		"a child by a stranger":    JoinChain(root, child(helper, root, same)),
		"a child for another":      JoinChain(root, child(agent, root, func(m *MandateClaims) { m.Issuer, m.Subject = who(priya), who(priya) })),
		"a child with another sub": JoinChain(root, child(agent, root, func(m *MandateClaims) { m.Subject = who(priya) })),
		"a child that outlives":    JoinChain(root, child(agent, root, func(m *MandateClaims) { m.Expires++ })),
	} {
		wantReason(t, name, second(VerifyMandate(chain)), ReasonMandateInvalid)
	}
	wantReason(t, "held by another key", must(VerifyMandate(root)).HeldBy(helper.Public()), ReasonMandateInvalid)
}

func second[T any](_ T, err error) error { return err }

func TestEveryLinkBindsEveryAction(t *testing.T) {
	limited := standing(func(m *MandateClaims) {
		m.Constraints = Constraints{
			Actions: []Action{ActionBook}, Hosts: []string{"fades.example"}, Services: []string{"cut"},
			Window: &Window{anHour.Start, anHour.End}, MaxPrice: cad("45.20"),
		}
	})
	wide := standing(func(m *MandateClaims) { m.Constraints.Actions = append(m.Constraints.Actions, ActionCancel) })
	chain := func(root, child MandateClaims) *VerifiedMandate {
		return must(VerifyMandate(must(Delegate(must(VerifyMandate(must(SignMandate(noor, root)))), agent, child))))
	}
	for _, mandate := range []*VerifiedMandate{chain(limited, wide), chain(wide, limited)} {
		for name, c := range map[string]struct {
			change func(*Use)
			want   Reason
		}{
			"at every limit":   {func(*Use) {}, ""},
			"no price":         {func(u *Use) { u.Total = nil }, ""},
			"open, at the end": {func(u *Use) { u.Slot = Slot{Start: anHour.End, OpenEnd: true} }, ""},
			"at exp":           {func(u *Use) { u.Now = now.Add(time.Hour) }, ReasonMandateExpired},
			"before iat":       {func(u *Use) { u.Now = now.Add(-ClockSkew - time.Second) }, ReasonMandateInvalid},
			"action":           {func(u *Use) { u.Action = ActionCancel }, ReasonActions},
			"host":             {func(u *Use) { u.Host = "fades.example:8443" }, ReasonHosts},
			"service":          {func(u *Use) { u.Service = "dye" }, ReasonServices},
			"early":            {func(u *Use) { u.Slot.Start = saturday.Add(-time.Second) }, ReasonWindow},
			"ends late":        {func(u *Use) { u.Slot.End = anHour.End.Add(time.Second) }, ReasonWindow},
			"a cent more":      {func(u *Use) { u.Total = cad("45.21") }, ReasonMaxPrice},
			"other currency":   {func(u *Use) { u.Total = &Money{1, "USD"} }, ReasonMaxPrice},
		} {
			use := Use{Action: ActionBook, Host: "fades.example", Now: now, Service: "cut", Slot: anHour, Total: cad("45.20")}
			c.change(&use)
			wantReason(t, name, mandate.Allows(use), c.want)
		}
	}

	closed := standing(func(m *MandateClaims) { m.OfferHash = someHash })
	if byPerson, byAgent := chain(closed, wide), chain(wide, closed); byPerson.Consent().Approved != ApprovedOffer || byAgent.Consent().Approved != ApprovedLimits {
		t.Error("only the person's own link makes a mandate closed")
	}
	mandate := chain(closed, wide)
	wantReason(t, "read", mandate.Allows(Use{Action: ActionRead, Now: now, Offers: []string{someHash}}), "")
	wantReason(t, "release", mandate.Allows(Use{Action: ActionHold, Now: now, Offers: []string{someHash}, Release: true}), ReasonOfferHash)
	wantReason(t, "another offer", mandate.Allows(Use{Action: ActionBook, Now: now, Offers: []string{Hash("x")}}), ReasonOfferHash)
}

func TestSDJWTMandate(t *testing.T) {
	person, details := NewP256Key(), Guest{Name: "Noor", Email: "noor@example.com"}
	full := must(SignSDMandate(person, standing(), details))
	mandate := must(VerifyMandate(full))
	if mandate.Disclosed() != details || mandate.Principal() != who(person) || strings.Count(mandate.Root().JWS, "~") != 1 {
		t.Errorf("disclosed %v in %s", mandate.Disclosed(), mandate.Root().JWS)
	}
	wantReason(t, "delegated", second(VerifyMandate(must(Delegate(mandate, agent, standing())))), "")

	// Neither dropping disclosures nor negating s may make a mandate count as a new one.
	parts := strings.Split(full, "~")
	dot := strings.LastIndex(parts[0], ".") + 1
	signature := must(sig.DecodeBase64(parts[0][dot:]))
	new(big.Int).Sub(elliptic.P256().Params().N, new(big.Int).SetBytes(signature[32:])).FillBytes(signature[32:])
	twin := must(VerifyMandate(parts[0][:dot] + sig.EncodeBase64(signature) + "~"))
	if twin.Root().Key != mandate.Root().Key || twin.Disclosed() != (Guest{}) {
		t.Error("a respelled mandate has another key")
	}

	hidden := sig.EncodeBase64([]byte(`["salt","offer_hash","x"]`))
	claims := SDMandateClaims{MandateClaims: mandate.Root().Claims, Digests: []string{Hash(hidden)}}
	for name, chain := range map[string]string{
		"an unsigned disclosure": full + sig.EncodeBase64([]byte(`["salt","phone","1"]`)) + "~",
		"a disclosure twice":     full + parts[1] + "~",
		"a key-binding JWT":      full + "e30.e30.AA",
		"a hidden constraint":    forge(person, TypeMandateSD, claims) + "~" + hidden + "~",
		"P-256 without SD-JWT":   forge(person, TypeMandate, claims.MandateClaims),
	} {
		wantReason(t, name, second(VerifyMandate(chain)), ReasonMandateInvalid)
	}
}

func TestHostRequests(t *testing.T) {
	body := []byte(`{}`)
	r := httptest.NewRequest(http.MethodPost, "https://keys.example/claims", nil)
	must(0, SignHostRequest(r, body, "fades.example", hostKey, now))
	wantReason(t, "good", second(VerifyHostRequest(r, body, keysOf("fades.example"), now)), "")
	wantReason(t, "late", second(VerifyHostRequest(r, body, keysOf("fades.example"), now.Add(time.Hour))), ReasonStaleSignature)
	wantReason(t, "another body", second(VerifyHostRequest(r, nil, keysOf("fades.example"), now)), ReasonBadSignature)
	wantReason(t, "another host", second(VerifyHostRequest(r, body, keysOf("other.example"), now)), ReasonBadSignature)
	r.Host = "other.example"
	wantReason(t, "another receiver", second(VerifyHostRequest(r, body, keysOf("fades.example"), now)), ReasonBadSignature)
}

func FuzzVerifyMandate(f *testing.F) {
	root := must(SignMandate(noor, standing()))
	f.Add(root)
	f.Add(root + "~WyJzIiwibmFtZSIsIk4iXQ~," + root)
	f.Fuzz(func(t *testing.T, chain string) {
		if mandate, err := VerifyMandate(chain); err == nil && mandate.Root().JWS != root {
			t.Errorf("%q verifies", chain)
		}
	})
}

func FuzzVerifyRequest(f *testing.F) {
	r := httptest.NewRequest(http.MethodGet, "https://fades.example/schcp/bookings", nil)
	must(0, SignRequest(r, nil, agent, "", "", now))
	input, signature := r.Header.Get("Signature-Input"), r.Header.Get("Signature")
	f.Add(input, signature)
	f.Fuzz(func(t *testing.T, otherInput, otherSignature string) {
		r.Header["Signature-Input"], r.Header["Signature"] = []string{otherInput}, []string{otherSignature}
		_, err := VerifyRequest(r, nil, "fades.example", now)
		if err == nil && strings.Replace(otherInput, between(otherInput, `nonce="`, `"`), between(input, `nonce="`, `"`), 1) != input {
			t.Errorf("%q verifies", otherInput)
		}
	})
}

func BenchmarkVerifyMandate(b *testing.B) {
	chain := must(SignMandate(noor, standing(func(m *MandateClaims) { m.OfferHash, m.Constraints.Hosts = someHash, []string{"fades.example"} })))
	for b.Loop() {
		must(VerifyMandate(chain))
	}
}

func BenchmarkVerifyRequest(b *testing.B) {
	r, body := httptest.NewRequest(http.MethodPost, "https://fades.example/schcp/bookings", nil), []byte(confirmWith(""))
	must(0, SignRequest(r, body, agent, must(SignMandate(noor, standing())), "key", now))
	for b.Loop() {
		must(VerifyRequest(r, body, "fades.example", now))
	}
}

// BenchmarkBareSignature is the floor under the two above.
func BenchmarkBareSignature(b *testing.B) {
	message := make([]byte, 1000)
	signature := agent.Sign(message)
	for b.Loop() {
		must(0, agent.Public().Verify(message, signature))
	}
}
