package usp_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/usp"
)

// FuzzProof signs whatever it is given, and so reaches the checks behind the signature.
func FuzzProof(f *testing.F) {
	key, secret, now := sig.Ed25519FromSeed([32]byte{1}), usp.Issuer("a secret"), time.Unix(1800000000, 0)
	jwk, _ := json.Marshal(key.Public().JWK())
	issued := secret.Issue(usp.Grant{Resource: "bkg_1", Thumbprint: key.Public().Thumbprint(), Expires: now.Add(time.Hour)}).Value
	const claims = `{"htm":"GET","htu":"https://a.example/usp/x","iat":1800000000,"jti":"0123456789abcdefghijklmn"`
	f.Add([]byte(claims+`,"exp":1800000030}`), "")
	f.Add([]byte(claims+`,"ath":"`+sig.Hash(issued)+`"}`), issued)
	verifier := usp.Verifier{Target: usp.RESTTarget("GET", "https://a.example/usp/x"), Resource: "bkg_1", Credentials: secret.Open, Now: now}
	f.Fuzz(func(t *testing.T, payload []byte, credential string) {
		proof, err := sig.SignJWS(key, sig.Header{Typ: "dpop+jwt", JWK: jwk}, payload)
		if err != nil {
			t.Fatal(err)
		}
		shown, err := verifier.Verify(credential, proof)
		if err != nil {
			if !errors.As(err, new(*usp.Error)) {
				t.Errorf("%v is not one of the protocol's errors", err)
			}
			return
		}
		var said struct {
			Verb string  `json:"htm"`
			At   float64 `json:"iat"`
		}
		if json.Unmarshal(payload, &said) != nil || said.Verb != "GET" || said.At < 1800000000-61 || said.At > 1800000000+61 || shown.ProofID == "" {
			t.Errorf("%s proves the call", payload)
		}
		if credential != "" && credential != issued {
			t.Errorf("%q passes for a credential", credential)
		}
	})
}

func FuzzDocuments(f *testing.F) {
	profile, _ := json.Marshal(usp.GuestProfile())
	f.Add(profile)
	f.Add([]byte(`{"b":1e2,"_meta":{"usp":{"authorization":{"proof":"x"},"profile":"p"}}}`))
	f.Add([]byte(`{"ucp":{"version":"2026-01-11","services":{},"capabilities":{}},"signing_keys":[{"kid":"k"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, parse := range []func([]byte) (*usp.Profile, error){usp.ParseProfile, usp.ParseUCPProfile} {
			if p, err := parse(data); err == nil {
				_, _, _ = p.Endpoint("rest"), p.Policy(), p.Key("k")
			} else if !errors.As(err, new(*usp.Error)) {
				t.Errorf("%v is not one of the protocol's errors", err)
			}
		}
		if once, err := usp.CanonicalArguments(data); err == nil {
			if twice, err := usp.CanonicalArguments(once); err != nil || !bytes.Equal(once, twice) {
				t.Errorf("%s is not canonical: it becomes %s, %v", once, twice, err)
			}
		}
	})
}

func FuzzBitmap(f *testing.F) {
	for _, free := range [][]uint32{{1, 5}, {1, 2, 3, 4, 5, 6, 7, 8, 70000}} {
		var b usp.SlotBitmap
		if err := b.SetBits(free); err != nil {
			f.Fatal(err)
		}
		f.Add(b.Bitmap)
	}
	f.Fuzz(func(t *testing.T, text string) {
		b := usp.SlotBitmap{Encoding: "roaring32-portable-base64", SlotCount: 100_000, Bitmap: text}
		if bits, err := b.Bits(); err == nil {
			for _, bit := range bits.ToArray() {
				if int(bit) >= b.SlotCount {
					t.Fatalf("bit %d is beyond the slots", bit)
				}
			}
		}
	})
}
