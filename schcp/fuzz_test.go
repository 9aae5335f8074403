package schcp

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

// FuzzSignedClaims signs whatever it is given, as anyone with a key can, and so
// reaches the checks that lie behind a signature.
func FuzzSignedClaims(f *testing.F) {
	payloadOf := func(jws string) []byte { return must(sig.DecodeBase64(strings.Split(jws, ".")[1])) }
	contract, _ := playdate()
	for _, jws := range []string{
		must(SignMandate(noor, standing())), must(SignOffer(noor, haircut())), must(SignRule(noor, weekendRule())),
		must(SignMeeting(noor, contract)), byRule(must(SignRule(priya, weekendRule())), someHash),
	} {
		f.Add(payloadOf(jws))
	}
	keys := HostKeys{ID: "fades.example", Keys: []JWK{noor.Public().NamedJWK()}}
	f.Fuzz(func(t *testing.T, payload []byte) {
		if mandate, err := VerifyMandate(forge(noor, TypeMandate, payload)); err == nil && mandate.Principal() != who(noor) {
			t.Errorf("Noor's key made a mandate of %s", mandate.Principal())
		}
		if offer, err := VerifyOffer(forge(noor, TypeOffer, payload), keys); err == nil {
			if text := OfferText(offer.Claims()); text == "" || strings.ContainsAny(text, "\x00\r\x1b") {
				t.Errorf("the offer reads %q", text)
			}
		}
		if rule, err := VerifyRule(forge(noor, TypeRule, payload)); err == nil && rule.Claims().Issuer != who(noor) {
			t.Errorf("Noor's key made a rule of %s", rule.Claims().Issuer)
		}
		if meeting, err := VerifyMeeting(forge(noor, TypeMeeting, payload)); err == nil && meeting.Claims().Issuer != who(noor) {
			t.Errorf("Noor's key made a contract of %s", meeting.Claims().Issuer)
		}
		if yes, err := VerifyAcceptance(forge(helper, TypeAcceptance, payload)); err == nil && yes.Rule() == nil && yes.Claims().Issuer != who(helper) {
			t.Errorf("another key said yes for %s, with no rule", yes.Claims().Issuer)
		}
	})
}

func FuzzDisclosures(f *testing.F) {
	f.Add([]byte(`["salt","name","Noor"]`), []byte(`["pepper","email","noor@example.org"]`), "")
	f.Add([]byte(`["salt","name","Noor"]`), []byte(`["pepper","name","Priya"]`), "WyJzIiwicGhvbmUiLCIxIl0~")
	f.Fuzz(func(t *testing.T, first, second []byte, added string) {
		a, b := sig.EncodeBase64(first), sig.EncodeBase64(second)
		guest, err := disclose([]string{sig.Hash(a), sig.Hash(b)}, a+"~"+b+"~"+added)
		if err != nil {
			return
		}
		var signed [2][]string
		if added != "" || json.Unmarshal(first, &signed[0]) != nil || json.Unmarshal(second, &signed[1]) != nil {
			t.Fatalf("took %s, %s and %q", first, second, added)
		}
		for name, value := range guest.disclosable() {
			says := func(parts []string) bool { return slices.Equal(parts[1:], []string{name, *value}) }
			if *value != "" && !slices.ContainsFunc(signed[:], says) {
				t.Errorf("the %s %q is in neither %s nor %s", name, *value, first, second)
			}
		}
	})
}

func FuzzDurationsAndMoney(f *testing.F) {
	for _, text := range []string{"PT1H30M", "P2W", "P1DT1S", "55.10", "0", "9999999999999.99"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := ParseDuration(text); err == nil {
			if again, err := ParseDuration(d.String()); err != nil || again != d || d < 0 {
				t.Errorf("%q is written %s, which reads as %s, %v", text, d, again, err)
			}
		}
		for _, currency := range []string{"JPY", "CAD", "KWD"} {
			if m, err := ParseMoney(text, currency); err == nil {
				if again, err := ParseMoney(m.Amount(), currency); err != nil || again != m {
					t.Errorf("%q is written %s, which reads as %s, %v", text, m, again, err)
				}
			}
		}
	})
}
