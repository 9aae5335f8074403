package schcp

import (
	"crypto/elliptic"
	"crypto/sha256"
	"encoding/asn1"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

var phone = NewP256Key()

func phoneGrant(change ...func(*GrantClaims)) GrantClaims {
	mandate := standing()
	claims := GrantClaims{
		Serial: 1, IssuedAt: mandate.IssuedAt, Expires: mandate.Expires,
		DeviceJWK: phone.Public().JWK(), RPID: "me.example", Origin: "https://me.example",
	}
	for _, edit := range change {
		edit(&claims)
	}
	return claims
}

func readingPrompt() Prompt {
	reading := standing(func(m *MandateClaims) { m.Constraints = Constraints{Actions: []Action{ActionRead}} })
	return must(must(VerifyGrant(must(SignGrant(noor, phoneGrant())))).Prepare(must(PrepareMandate(noor.Public(), reading))))
}

// twins are one assertion with each of the two values of s that verify.
func twins(prompt Prompt, clientPrefix string) (one, other Assertion) {
	client := fmt.Appendf(nil, `%s{"type":"webauthn.get","challenge":%q,"origin":"https://me.example"}`, clientPrefix, sig.EncodeBase64(prompt.Challenge()))
	site, clientHash := sha256.Sum256([]byte("me.example")), sha256.Sum256(client)
	data := append(site[:], 0x1d, 0, 0, 0, 0)
	raw := phone.Sign(slices.Concat(data, clientHash[:]))
	r, s := new(big.Int).SetBytes(raw[:32]), new(big.Int).SetBytes(raw[32:])
	with := func(s *big.Int) Assertion {
		return Assertion{Signature: must(asn1.Marshal(struct{ R, S *big.Int }{r, s})), AuthenticatorData: data, ClientDataJSON: client}
	}
	return with(s), with(new(big.Int).Sub(elliptic.P256().Params().N, s))
}

func TestAnAssertionGivesOneObjectWhicheverSItHas(t *testing.T) {
	prompt := readingPrompt()
	for _, byteOrderMark := range []string{"", "\ufeff"} {
		one, other := twins(prompt, byteOrderMark)
		signed := must(prompt.Attach(one))[0]
		if again := must(prompt.Attach(other))[0]; again != signed {
			t.Errorf("the two differ:\n%s\n%s", signed, again)
		}
		if mandate := must(VerifyMandate(signed)); mandate.Principal() != who(noor) || mandate.Grant() == nil || !DeviceSigned(signed) {
			t.Errorf("it is %s's, under the grant %v", mandate.Principal(), mandate.Grant())
		}
	}
}

func TestWhatCannotBeGrantedPreparedOrAttachedSaysWhy(t *testing.T) {
	granting := func(edit func(*GrantClaims)) error {
		_, err := SignGrant(noor, phoneGrant(edit))
		return err
	}
	preparing := func(objects ...Prepared) error {
		_, err := must(VerifyGrant(must(SignGrant(noor, phoneGrant())))).Prepare(objects...)
		return err
	}
	attaching := func(edit func(*Assertion)) error {
		prompt := readingPrompt()
		assertion, _ := twins(prompt, "")
		edit(&assertion)
		_, err := prompt.Attach(assertion)
		return err
	}
	yes := func(key *PrivateKey) Prepared {
		return must(PrepareAcceptance(key.Public(), someHash, standing().IssuedAt.Time()))
	}
	for _, c := range []struct {
		err  error
		want string
	}{
		{granting(func(g *GrantClaims) { g.DeviceJWK = priya.Public().JWK() }), "must be a P-256 key"},
		{granting(func(g *GrantClaims) { g.Origin += "/" }), "as a browser writes it"},
		{granting(func(g *GrantClaims) { g.Origin += ":443" }), "as a browser writes it"},
		{granting(func(g *GrantClaims) { g.RPID = "e.example" }), "the origin's domain"},
		{granting(func(g *GrantClaims) { g.Serial = 0 }), "serial must be a whole number from 1"},
		{preparing(), "1 to 12 objects"},
		{preparing(slices.Repeat([]Prepared{yes(noor)}, 13)...), "1 to 12 objects"},
		{preparing(yes(noor), yes(priya)), "object 2: its grant is from another key"},
		{preparing(must(PrepareGrant(noor.Public(), phoneGrant()))), "a passkey signs only"},
		{attaching(func(a *Assertion) { a.Signature = make([]byte, 64) }), "in DER"},
		{attaching(func(a *Assertion) { a.Signature = append(a.Signature, 0) }), "in DER"},
		{attaching(func(a *Assertion) { a.AuthenticatorData = a.AuthenticatorData[:36] }), "cut short"},
		{attaching(func(a *Assertion) { a.AuthenticatorData = make([]byte, 1<<16+37) }), "larger than 4 KiB"},
		{attaching(func(a *Assertion) { a.ClientDataJSON = []byte(`{"type":"a","type":"b"}`) }), "malformed"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v, want %q", c.err, c.want)
		}
	}
}

// FuzzAssertion shows that nobody without the passkey can give an object a second hash.
func FuzzAssertion(f *testing.F) {
	prompt := readingPrompt()
	assertion, _ := twins(prompt, "")
	third := must(sig.DecodeBase64(strings.Split(must(prompt.Attach(assertion))[0], ".")[2]))
	for i := range third {
		f.Add(uint(i), []byte{1}, uint(0))
		f.Add(uint(0), []byte{}, uint(i))
	}
	f.Fuzz(func(t *testing.T, at uint, flips []byte, cut uint) {
		altered := slices.Clone(third)
		for i, flip := range flips {
			altered[(at+uint(i))%uint(len(third))] ^= flip
		}
		altered = altered[:uint(len(third))-cut%uint(len(third))]
		_, err := VerifyMandate(prompt[0] + "." + sig.EncodeBase64(altered))
		if (err == nil) != slices.Equal(altered, third) {
			t.Errorf("%x gave %v", altered, err)
		}
	})
}

func BenchmarkVerifyDeviceMandate(b *testing.B) {
	prompt := readingPrompt()
	assertion, _ := twins(prompt, "")
	mandate := must(prompt.Attach(assertion))[0]
	for b.Loop() {
		must(VerifyMandate(mandate))
	}
	b.ReportMetric(float64(len(mandate)), "bytes")
}
