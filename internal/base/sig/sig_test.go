package sig

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
)

func seeded(d string) *PrivateKey { return Ed25519FromSeed([32]byte(must(DecodeBase64(d)))) }

// The key, thumbprint and signature are the examples of RFC 8037, appendix A.
func TestRFC8037Examples(t *testing.T) {
	key := seeded("nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A")
	if got := key.Public().Thumbprint(); got != "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k" {
		t.Errorf("thumbprint %s", got)
	}
	const want = "eyJhbGciOiJFZERTQSJ9.RXhhbXBsZSBvZiBFZDI1NTE5IHNpZ25pbmc.hgyY0il_MGCjP0JzlnLWG1PPOt7-09PGcvMg3AIbQR6dWbhijcNR4ki4iylGjg5BhVsPt9g7sVvpAr_MuM0KAg"
	if got := must(SignJWS(key, Header{}, []byte("Example of Ed25519 signing"))); got != want {
		t.Errorf("JWS %s", got)
	}
}

func TestAgreesWithGoJose(t *testing.T) {
	for _, key := range []*PrivateKey{NewEd25519(), NewP256()} {
		key = must(ParsePrivateKey(key.Export()))
		alg := jose.SignatureAlgorithm(key.Public().Algorithm())
		var theirs jose.JSONWebKey
		if err := theirs.UnmarshalJSON(must(json.Marshal(key.Public().JWK()))); err != nil {
			t.Fatal(err)
		}
		const sha256 = 5
		if got := EncodeBase64(must(theirs.Thumbprint(sha256))); got != key.Public().Thumbprint() {
			t.Errorf("%s: their thumbprint is %s", alg, got)
		}
		ours := must(SignJWS(key, Header{Typ: "test"}, []byte("hello")))
		if payload, err := must(jose.ParseSignedCompact(ours, []jose.SignatureAlgorithm{alg})).Verify(theirs); err != nil || string(payload) != "hello" {
			t.Errorf("%s: they read %q, %v", alg, payload, err)
		}
		var secret any = key.ed
		if key.ec != nil {
			secret = key.ec
		}
		signed := must(must(must(jose.NewSigner(jose.SigningKey{Algorithm: alg, Key: secret}, nil)).Sign([]byte("hello"))).CompactSerialize())
		if err := must(ParseJWS(signed)).Verify(key.Public()); err != nil {
			t.Errorf("%s: %v", alg, err)
		}
	}
}

func TestJWSHasOneSpelling(t *testing.T) {
	key := NewEd25519()
	withHeader := func(header string) string {
		signed := EncodeBase64([]byte(header)) + ".e30"
		return signed + "." + EncodeBase64(key.Sign([]byte(signed)))
	}
	good := withHeader(`{"alg":"EdDSA"}`)
	check := func(compact string, key PublicKey) error {
		parsed, err := ParseJWS(compact)
		if err != nil {
			return err
		}
		return parsed.Verify(key)
	}
	if err := check(good, key.Public()); err != nil {
		t.Fatal(err)
	}
	for name, compact := range map[string]string{
		"padding":        good + "==",
		"line break":     good[:len(good)-4] + "\n" + good[len(good)-4:],
		"spare bits":     good[:len(good)-1] + string(good[len(good)-1]+1),
		"four parts":     good + ".e30",
		"no signature":   good[:strings.LastIndex(good, ".")+1],
		"alg none":       withHeader(`{"alg":"none"}`),
		"another alg":    withHeader(`{"alg":"ES256"}`),
		"duplicate name": withHeader(`{"alg":"none","alg":"EdDSA"}`),
		"crit":           withHeader(`{"alg":"EdDSA","crit":["b64"],"b64":false}`),
		"too large":      must(SignJWS(key, Header{}, make([]byte, MaxJWSSize))),
	} {
		if check(compact, key.Public()) == nil {
			t.Errorf("%s: accepted", name)
		}
	}
	for _, other := range []PublicKey{NewEd25519().Public(), NewP256().Public(), {}} {
		if err := check(good, other); !errors.Is(err, ErrBadSignature) {
			t.Errorf("with another key: %v", err)
		}
	}
}

func TestParseJWKRefuses(t *testing.T) {
	x, ec := NewEd25519().Public().JWK().X, NewP256().Public().JWK()
	if _, err := ParseJWK(fmt.Appendf(nil, `{"kty":"OKP","crv":"Ed25519","x":%q,"ext":true}`, x)); err != nil {
		t.Errorf("an unknown member: %v", err)
	}
	for name, jwk := range map[string]string{
		"private member": fmt.Sprintf(`{"kty":"OKP","crv":"Ed25519","x":%q,"d":%[1]q}`, x),
		"duplicate name": fmt.Sprintf(`{"kty":"OKP","crv":"Ed25519","x":%q,"x":%[1]q}`, x),
		"short":          `{"kty":"OKP","crv":"Ed25519","x":"AAAA"}`,
		"another curve":  fmt.Sprintf(`{"kty":"OKP","crv":"X25519","x":%q}`, x),
		"off the curve":  fmt.Sprintf(`{"kty":"EC","crv":"P-256","x":%q,"y":%[1]q}`, ec.X),
		"symmetric":      `{"kty":"oct","k":"AAAA"}`,
	} {
		if _, err := ParseJWK([]byte(jwk)); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestPrivateKeyIsNotPrintedOrMarshalled(t *testing.T) {
	key := NewEd25519()
	if got := fmt.Sprintf("%v %+v", key, key); strings.Contains(got, "[") {
		t.Errorf("printed %s", got)
	}
	if data, err := json.Marshal(key); err == nil {
		t.Errorf("marshalled %s", data)
	}
}

func verifyOnly(m Message, key PublicKey) error {
	signatures, err := ParseHTTPSignatures(m.Header)
	if err != nil {
		return err
	}
	return signatures[0].Verify(key, m)
}

// The keys, messages and signatures are the examples of RFC 9421, B.2.6 and B.2.4.
func TestRFC9421Examples(t *testing.T) {
	key := seeded("n4Ni-HpISpVObnQMW0wOhCKROaIKqKtW_2ZYb2p9KcU")
	r := httptest.NewRequest(http.MethodPost, "http://example.com/foo?param=Value&Pet=dog", nil)
	r.Header = http.Header{"Date": {"Tue, 20 Apr 2021 02:07:55 GMT"}, "Content-Type": {"application/json"}, "Content-Length": {"18"}}
	request := RequestMessage(r)
	err := SignHTTP(key, request, "sig-b26", Params{
		Components: []string{"date", "@method", "@path", "@authority", "content-type", "content-length"},
		Created:    time.Unix(1618884473, 0), KeyID: "test-key-ed25519",
	})
	const want = "sig-b26=:wqcAqbmYJ2ji2glfAMaRy4gruYYnx2nEFN2HN6jrnDnQCK1u02Gb04v9EDgwUPiu4A0w6vuQv5lIp5WPpBKRCw==:"
	if got := r.Header.Get("Signature"); err != nil || got != want {
		t.Errorf("signed %s, %v", got, err)
	}
	if err := verifyOnly(request, key.Public()); err != nil {
		t.Error(err)
	}
	request.Path = "/bar"
	if err := verifyOnly(request, key.Public()); !errors.Is(err, ErrBadSignature) {
		t.Errorf("another path: %v", err)
	}

	p256 := must(JWK{Kty: "EC", Crv: "P-256", X: "qIVYZVLCrPZHGHjP17CTW0_-D9Lfw0EkjqF7xB4FivA", Y: "Mc4nN9LTDOBhfoUeg8Ye9WedFRhnZXZJA12Qp0zZ6F0"}.PublicKey())
	response := Message{Status: 200, Header: http.Header{
		"Content-Type":    {"application/json"},
		"Content-Length":  {"23"},
		"Content-Digest":  {"sha-512=:mEWXIS7MaLRuGgxOBdODa3xqM1XdEvxoYhvlCFJ41QJgJc4GTsPp29l5oGX69wWdXymyU0rjJuahq4l5aGgfLQ==:"},
		"Signature-Input": {`sig-b24=("@status" "content-type" "content-digest" "content-length");created=1618884473;keyid="test-key-ecc-p256"`},
		"Signature":       {"sig-b24=:wNmSUAhwb5LxtOtOpNa6W5xj067m5hFrj0XQ4fvpaCLx0NKocgPquLgyahnzDnDAUy5eCdlYUEkLIj+32oiasw==:"},
	}}
	if err := errors.Join(verifyOnly(response, p256), CheckContentDigest(response.Header["Content-Digest"], []byte(`{"message": "good dog"}`))); err != nil {
		t.Error(err)
	}
}

func TestHTTPSignatureRefuses(t *testing.T) {
	key := NewP256()
	for name, change := range map[string][2]string{
		"a component twice":    {`"@method"`, `"@method" "@method"`},
		"a component's option": {`"@method"`, `"@method";req`},
		"a missing header":     {`"@method"`, `"date"`},
		"another alg":          {"ecdsa-p256-sha256", "ed25519"},
		"created as a string":  {"created=5", `created="5"`},
		"another label":        {"sig=", "other="},
	} {
		m := RequestMessage(httptest.NewRequest(http.MethodGet, "https://Example.com:443/", nil))
		params := Params{Components: []string{"@method", "@target-uri"}, Created: time.Unix(5, 0), Alg: key.Public().HTTPAlgorithm()}
		if err := errors.Join(SignHTTP(key, m, "sig", params), verifyOnly(m, key.Public())); err != nil || m.Authority != "example.com" {
			t.Fatal(m.Authority, err)
		}
		m.Header.Set("Signature-Input", strings.Replace(m.Header.Get("Signature-Input"), change[0], change[1], 1))
		if verifyOnly(m, key.Public()) == nil {
			t.Errorf("%s: accepted", name)
		}
	}
	if _, err := ParseHTTPSignatures(http.Header{}); !errors.Is(err, ErrUnsigned) {
		t.Errorf("unsigned: %v", err)
	}
}

func TestContentDigest(t *testing.T) {
	body := []byte(`{"hello": "world"}`)
	digest := ContentDigest(body)
	if digest != "sha-256=:X48E9qOokqqrvdts8nOJRJN3OWDUoyWxBf7kbu9DBPE=:" {
		t.Errorf("digest %s", digest)
	}
	for field, good := range map[string]bool{digest: true, "md5=:AAAA:, " + digest: true, "md5=:AAAA:": false, digest + ", sha-512=:AAAA:": false, "sha-256=1": false, "": false} {
		if err := CheckContentDigest([]string{field}, body); (err == nil) != good {
			t.Errorf("%q: %v", field, err)
		}
	}
}

func FuzzParseJWS(f *testing.F) {
	f.Add(must(SignJWS(seeded("nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A"), Header{Typ: "t"}, []byte("{}"))))
	f.Add("e30.e30.")
	f.Fuzz(func(t *testing.T, compact string) {
		if parsed, err := ParseJWS(compact); err == nil && parsed.Signed+"."+EncodeBase64(parsed.signature) != compact {
			t.Errorf("%q has a second spelling", compact)
		}
	})
}

func FuzzParseJWK(f *testing.F) {
	f.Add([]byte(`{"kty":"OKP","crv":"Ed25519","x":"11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if key, err := ParseJWK(data); err == nil && must(key.JWK().PublicKey()).Thumbprint() != key.Thumbprint() {
			t.Errorf("%s changes when it is written again", bytes.TrimSpace(data))
		}
	})
}

func FuzzParseHTTPSignatures(f *testing.F) {
	key := NewEd25519().Public()
	f.Add(`a=("@method" "date");created=1;nonce="n", b=();alg="x"`, "a=:AAAA:, b=:AAAA:")
	f.Fuzz(func(t *testing.T, input, signature string) {
		m := Message{Method: "GET", Header: http.Header{"Signature-Input": {input}, "Signature": {signature}, "Date": {"today"}}}
		signatures, _ := ParseHTTPSignatures(m.Header)
		for _, s := range signatures {
			if s.Verify(key, m) == nil {
				t.Error("verified a signature that the key never made")
			}
		}
	})
}
